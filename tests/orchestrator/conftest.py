import asyncio

import pytest

from benchmarks import shop
from benchmarks.damage import read, serve_tables
from tests.site import Site

ROWS = 60


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    """A run of a paged table. Its site is gone, so nothing can be fetched again."""
    with Site() as site:
        url = serve_tables(site, shop.Shop(ROWS).products)
        return asyncio.run(read(url, tmp_path_factory.mktemp("tables")))


@pytest.fixture(scope="session")
def details(tmp_path_factory):
    with shop.serving(ROWS) as url:
        return asyncio.run(read(url, tmp_path_factory.mktemp("details")))
