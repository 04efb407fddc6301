from contextlib import ExitStack

import pytest

from tests.site import Site


@pytest.fixture(autouse=True)
def rowcall_home(tmp_path_factory, monkeypatch):
    """Keep each test's skills and cached pages away from the user's and from other tests'."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ROWCALL_HOME", str(home))
    return home


@pytest.fixture
def make_site():
    with ExitStack() as sites:
        yield lambda host="127.0.0.1": sites.enter_context(Site(host))


@pytest.fixture
def site(make_site):
    return make_site()
