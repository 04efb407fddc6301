"""Waits are checked from below only, which a slow machine cannot break."""

import asyncio
import gzip
import time

import pytest

from tests.workers.fetch.conftest import failure, in_turn, redirect
from workers.fetch.client import HostLimits
from workers.page import OutOfPages


async def seconds_for(web, urls):
    started = time.monotonic()
    await asyncio.gather(*map(web.get, urls))
    return time.monotonic() - started


async def test_robots_is_read_once_and_obeyed_also_after_a_redirect(site, open_web):
    site.serve("/robots.txt", "\ufeffUser-agent: rowcall\nDisallow: /private\n")
    async with open_web(site) as web:
        await asyncio.gather(web.get(site.serve("/a", "a")), web.get(site.serve("/b", "b")))
        for url in (site.serve("/private/x", "x"), redirect(site, "/to", "/private/x")):
            assert (await failure(web, url)).kind == "refused"
    assert sorted(site.requests) == ["/a", "/b", "/robots.txt", "/to"]
    assert site.headers[0]["User-Agent"].startswith("rowcall/")


async def test_nothing_is_fetched_while_robots_cannot_be_read(site, open_web):
    site.serve("/robots.txt", "", 500)
    async with open_web(site, retries=0) as web:
        for path in ("/a", "/b"):
            error = await failure(web, site.serve(path, "fine"))
            assert (error.kind, error.url) == ("unreachable", site.url(path))
    assert site.requests == ["/robots.txt"]


async def test_crawl_delay_spaces_requests(site, open_web):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.2\n")
    async with open_web(site) as web:
        assert await seconds_for(web, [site.serve(f"/{n}", "x") for n in range(4)]) >= 0.6


async def test_a_crawl_delay_of_a_day_allows_one_page_and_does_not_hang(site, open_web):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 86400\n")
    async with open_web(site) as web:
        await web.get(site.serve("/a", "a"))
        assert "86400 s" in (await failure(web, site.serve("/b", "b"))).reason


async def test_a_host_that_is_not_loopback_gets_a_polite_rate(site, open_web, names):
    names["shop.test"] = "127.0.0.1"
    site.serve("/p", "x")
    async with open_web(f"http://shop.test:{site.port}/") as web:
        assert await seconds_for(web, [f"{web.sources[0]}p?{n}" for n in range(3)]) >= 1.5


async def test_retry_after_pauses_the_whole_host(site, open_web):
    site.route("/busy", in_turn(lambda _: ("", 429, {"Retry-After": 1}), lambda _: "fine"))
    async with open_web(site) as web:
        started = time.monotonic()
        busy = asyncio.create_task(web.get(site.url("/busy")))
        while not web.stats.retries:
            await asyncio.sleep(0.01)
        await web.get(site.serve("/other", "x"))
        assert time.monotonic() - started >= 1
        assert (await busy).text == "fine"


async def test_webs_that_share_limits_keep_to_them_together(site, open_web):
    active, peaks = [], []

    def slow(_):
        active.append(1)
        peaks.append(len(active))
        time.sleep(0.1)
        active.pop()
        return "x"

    site.route("/p", slow)
    shared = {"limits": HostLimits(), "concurrency": 2, "rate": 100}
    async with open_web(site, run="a", **shared) as one, open_web(site, run="b", **shared) as two:
        await asyncio.gather(*(web.get(site.url(f"/p?{n}")) for n in range(5) for web in (one, two)))
    assert max(peaks) == 2


async def test_runs_on_separate_threads_keep_to_a_hosts_rate_together(site, open_web):
    async def run(name):
        async with open_web(site, run=name, rate=10, cache_bytes=0) as web:
            await web.get(site.serve("/", "x"))

    started = time.monotonic()
    await asyncio.gather(*(asyncio.to_thread(asyncio.run, run(name)) for name in "abcd"))
    assert len(site.requests) == 8 and time.monotonic() - started >= 0.7


async def test_callers_of_one_address_share_a_request_and_its_failure(site, open_web):
    site.serve("/p", "x")
    site.serve("/bad", "", 500)
    async with open_web(site, retries=0) as web:
        await asyncio.gather(*(web.get(site.url(f"/p?utm_id={n}#{n}")) for n in range(5)))
        await asyncio.gather(*(failure(web, site.url("/bad")) for _ in range(5)))
    assert site.requests == ["/robots.txt", "/p", "/bad"]


async def test_a_cancelled_caller_does_not_take_the_others_with_it(site, open_web):
    url = site.serve("/", "x")
    async with open_web(site, concurrency=1) as web:
        first, second = asyncio.create_task(web.get(url)), asyncio.create_task(web.get(url))
        await asyncio.sleep(0)
        first.cancel()
        assert (await second).text == "x"


async def test_the_page_budget_is_exact_and_stored_pages_are_free(site, open_web):
    urls = [site.serve(f"/{n}", "x") for n in range(7)]
    for left_over in (4, 1):
        async with open_web(site, max_pages=3) as web:
            results = await asyncio.gather(*map(web.get, urls), return_exceptions=True)
        assert sum(isinstance(result, OutOfPages) for result in results) == left_over


def sitemap(kind, *urls):
    return f"<?xml version='1.0'?><{kind}>{''.join(f'<a><loc> {url} </loc></a>' for url in urls)}</{kind}>"


async def test_sitemaps_are_followed_through_indexes_and_gzip(site, make_site, open_web):
    other = make_site()
    site.serve("/robots.txt", f"Sitemap: {site.url('/index.xml')}\n")
    children = [*map(site.url, ["/index.xml", "/a.xml.gz", "/b.txt", "/broken.gz"]), other.url("/c.xml")]
    site.serve("/index.xml", sitemap("sitemapindex", *children))
    listed = [site.url("/1?a=1&amp;b=2"), f"<![CDATA[{site.url('/2?a&copy=1')}]]>", other.url(), "file:///x"]
    site.serve(
        "/a.xml.gz", gzip.compress(sitemap("urlset", *listed).encode()), content_type="application/gzip"
    )
    site.serve("/b.txt", site.url("/3") + "\r\n", content_type="text/plain")
    site.serve("/broken.gz", gzip.compress(b"x" * 99)[:-9])
    async with open_web(site, sources_only=True, max_pages=0) as web:
        assert await web.sitemap(site.url()) == [*map(site.url, ["/1?a=1&b=2", "/2?a&copy=1", "/3"])]
    assert (web.stats.sitemaps_lost, other.requests) == (1, [])


@pytest.mark.parametrize("paths", [[], ["/1"]])
async def test_the_usual_sitemap_address_is_tried(site, open_web, paths):
    if paths:
        site.serve("/sitemap.xml", sitemap("urlset", *map(site.url, paths)))
    async with open_web(site) as web:
        assert await web.sitemap(site.url("/deep/page")) == [*map(site.url, paths)]


async def test_endless_sitemap_indexes_end(site, open_web):
    site.route(
        "/sitemap.xml", lambda _: sitemap("sitemapindex", site.url(f"/sitemap.xml?{len(site.requests)}"))
    )
    async with open_web(site) as web:
        assert await web.sitemap(site.url()) == []
    assert (len(site.requests), web.stats.sitemaps_lost) == (51, 1)
