import pytest

from tests.invented import InventedWeb


@pytest.fixture
def web():
    with InventedWeb() as own:
        yield own
