import pytest

from tests.workers.fetch.conftest import names

__all__ = ["names"]


@pytest.fixture(autouse=True)
def fresh_paces(monkeypatch):
    """A test must not wait for an earlier one that had the same port."""
    monkeypatch.setattr("workers.fetch.pace._paces", {})
