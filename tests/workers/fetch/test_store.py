import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.workers.fetch.conftest import failure, redirect
from workboard.errors import RowcallError
from workers.fetch import cache
from workers.fetch.store import PageStore
from workers.page import Page

FETCH = """
import asyncio, os, pathlib, resource, signal, sys
from workboard.errors import RowcallError
from workers.fetch.client import Web
import workers.fetch.remote

async def main(url, run, home, ending):
    if ending == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    async with Web([url], pathlib.Path(run), pathlib.Path(home)) as web:
        for number in range(70):
            await web.get(f"{url}?{number}")
        web.flush()
        if ending == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
try:
    asyncio.run(main(*sys.argv[1:]))
except RowcallError as error:
    print(error)
"""


def fetcher(url, run, home, ending="close"):
    command = [sys.executable, "-B", "-c", FETCH, url, run, home, ending]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def versioned(body, etag):
    def handler(request):
        unchanged = request.headers["If-None-Match"] == etag
        return (b"", 304) if unchanged else (body, 200, {"ETag": etag})

    return handler


async def test_a_rerun_asks_only_for_what_failed(site, open_web):
    urls = [site.serve("/good", "good"), site.serve("/bad", "", 500)]
    async with open_web(site, retries=0) as web:
        await web.get(urls[0])
        await failure(web, urls[1])
    site.serve("/bad", "mended")
    site.clear()
    async with open_web(site) as web:
        assert [(await web.get(url)).text for url in urls] == ["good", "mended"]
    assert site.requests == ["/robots.txt", "/bad"]
    assert (web.stats.from_store, web.stats.pages_fetched) == (1, 1)


async def test_evidence_finds_the_copy_that_was_read_under_either_address(site, open_web, tmp_path):
    site.route("/new", lambda _: f"visit {len(site.requests)}")
    async with open_web(site) as web:
        page = await web.get(site.url("/new"))
        assert await web.get(redirect(site, "/old", "/new")) == page
        web.flush()
        with PageStore.open(tmp_path / "run") as store:
            assert store.get(site.url("/old")) == store.get(site.url("/new#part")) == page
            assert store.get(site.url("/NEW")) is None


async def test_flushed_pages_survive_a_kill(site, open_web, tmp_path, rowcall_home):
    url = site.route("/p", lambda request: request.path)
    with fetcher(url, tmp_path / "run", rowcall_home, "kill") as process:
        assert process.wait() == -signal.SIGKILL
    site.clear()
    async with open_web(site) as web:
        assert [(await web.get(f"{url}?{n}")).text for n in range(70)] == [f"/p?{n}" for n in range(70)]
    assert site.requests == []


def test_a_full_disk_is_one_clear_line(site, tmp_path, rowcall_home):
    url = site.serve("/p", random.Random(1).randbytes(20_000))
    output, _ = fetcher(url, tmp_path / "run", rowcall_home, "full").communicate()
    assert "Check that the disk has room" in output


def test_a_newer_or_damaged_store_is_refused_and_left_alone(tmp_path):
    with PageStore.open(tmp_path) as store:
        store.put(Page("http://a.test/", b"x"))
    with closing(sqlite3.connect(tmp_path / "pages.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(RowcallError, match="format 99"):
        PageStore.open(tmp_path)
    (tmp_path / "pages.sqlite").write_bytes(b"not a store" * 99)
    with pytest.raises(RowcallError, match="damaged"):
        PageStore.open(tmp_path)
    assert (tmp_path / "pages.sqlite").read_bytes() == b"not a store" * 99


async def test_a_new_run_asks_the_site_before_it_uses_the_cache(site, open_web):
    seen = []
    for run, version in enumerate(["one", "one", "two", "two"]):
        async with open_web(site, run=str(run)) as web:
            page = await web.get(site.route("/", versioned(version, f'"{version}"')))
        seen.append((page.text, page.is_html, web.stats.not_modified))
    assert seen == [("one", True, 0), ("one", True, 1), ("two", True, 0), ("two", True, 1)]
    assert site.requests.count("/") == 4


@pytest.mark.parametrize(
    ("control", "expected"), [(None, "Mon, 01 Jan 2001 00:00:00 GMT"), ("no-store", None)]
)
async def test_a_date_serves_as_validator_unless_storing_is_forbidden(site, open_web, control, expected):
    site.serve("/", "x", headers={"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT", "Cache-Control": control})
    for run in "ab":
        async with open_web(site, run=run) as web:
            await web.get(site.url())
    assert site.headers[-1]["If-Modified-Since"] == expected


async def test_the_cache_drops_its_oldest_pages_and_can_be_cleared(site, open_web, rowcall_home):
    url = site.route("/p", versioned(random.Random(1).randbytes(50_000), '"1"'))

    async def not_modified(run, *numbers):
        async with open_web(site, run=run, cache_bytes=300_000) as web:
            for number in numbers:
                await web.get(f"{url}?{number}")
        return web.stats.not_modified

    await not_modified("fill", *range(20))
    assert (await not_modified("new", 18, 19), await not_modified("old", 0, 1)) == (2, 0)
    assert cache.clear(rowcall_home) > 200_000
    assert await not_modified("cleared", 1) == 0


async def test_processes_can_share_one_cache(site, open_web, tmp_path, rowcall_home):
    url = site.route("/p", versioned("x", '"1"'))
    processes = [fetcher(url, tmp_path / name, rowcall_home) for name in "abc"]
    assert [(process.communicate()[0], process.returncode) for process in processes] == [("", 0)] * 3
    async with open_web(site) as web:
        for number in range(70):
            await web.get(f"{url}?{number}")
    assert web.stats.not_modified == 70
