import asyncio
import gzip
import random
import time
import zlib

import pytest

from tests.workers.fetch.conftest import failure, in_turn, redirect

WHOLE = b"<html><p>all of it</p></html>"
GZIP = {"Content-Encoding": "gzip"}


def cut_short(request):
    request.reply(WHOLE[:9], headers={"Content-Length": len(WHOLE)})
    request.hang_up()


def chunks_cut_short(request):
    request.reply(b"3\r\n<ht\r\n", headers={"Content-Length": None, "Transfer-Encoding": "chunked"})
    request.hang_up()


def unmeasured(body):
    def handler(request):
        request.reply(body, headers={"Content-Length": None})
        request.hang_up()

    return handler


def drip(request):
    request.reply(b"", headers={"Content-Length": 1000})
    for _ in range(1000):
        request.wfile.write(b"x")
        time.sleep(0.02)


FAULTS = [
    ("HTTP 429", lambda _: ("", 429, {"Retry-After": 0})),
    ("HTTP 503", lambda _: ("", 503, {"Retry-After": "soon"})),
    ("HTTP 502", lambda _: ("", 502)),
    ("connection reset", lambda request: request.hang_up()),
    ("body cut short", cut_short),
    ("body cut short", chunks_cut_short),
    ("body cut short", lambda _: (gzip.compress(WHOLE)[:-9], 200, GZIP)),
    ("body cut short", unmeasured(WHOLE[:12])),
]


@pytest.mark.parametrize(("reason", "fault"), [*FAULTS, ("timed out", drip)])
async def test_a_passing_fault_is_retried_and_counted(site, open_web, reason, fault):
    async with open_web(site, timeout=1 if fault is drip else 30) as web:
        page = await web.get(site.route("/", in_turn(fault, lambda _: WHOLE)))
    assert page.body == WHOLE
    assert web.stats.retries == {reason: 1}
    assert web.stats.requests == len(site.requests) == 3


async def test_a_site_that_fails_a_fifth_of_first_requests_loses_nothing(site, open_web):
    chance = random.Random(5)
    for number in range(150):
        faults = [chance.choice(FAULTS)[1]] if number % 5 == 0 else []
        site.route(f"/{number}", in_turn(*faults, lambda request: request.path))
    async with open_web(site) as web:
        pages = await asyncio.gather(*(web.get(site.url(f"/{number}")) for number in range(150)))
    assert [page.text for page in pages] == [f"/{number}" for number in range(150)]
    assert web.stats.retries.total() == 30


async def test_a_page_without_closing_tags_is_accepted_when_it_comes_twice_alike(site, open_web):
    async with open_web(site, retries=0) as web:
        assert (await web.get(site.route("/", unmeasured(b"<html><p>old")))).text == "<html><p>old"


@pytest.mark.parametrize(
    ("status", "kind", "tries"),
    [
        (404, "missing", 1),
        (410, "missing", 1),
        (401, "blocked", 1),
        (403, "blocked", 1),
        (500, "unreachable", 4),
    ],
)
async def test_a_lasting_failure_has_its_kind(site, open_web, status, kind, tries):
    async with open_web(site) as web:
        assert (await failure(web, site.serve("/", "no", status))).kind == kind
    assert site.requests.count("/") == tries
    assert str(status) in web.failures[site.url()].reason


async def test_an_unknown_host_or_failed_handshake_is_not_retried(site, open_web):
    async with open_web(site, rate=1000) as web:
        assert "no host of that name" in (await failure(web, "http://nowhere.test/")).reason
        assert "TLS" in (await failure(web, f"https://127.0.0.1:{site.port}/")).reason
    assert not web.stats.retries


async def test_a_host_that_is_down_gets_no_retries_until_it_answers(site, open_web):
    async with open_web(site, retries=1) as web:
        for number in range(11):
            await failure(web, site.serve(f"/{number}", "", 500))
        await web.get(site.serve("/up", "fine"))
        await failure(web, site.serve("/last", "", 500))
    assert [site.requests.count(path) for path in ("/9", "/10", "/last")] == [2, 1, 2]


async def test_a_long_retry_after_stops_requests_to_the_host(site, open_web):
    dates = {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}
    async with open_web(site) as web:
        assert "pause" in (await failure(web, site.serve("/a", "", 429, dates))).reason
        assert "pause" in (await failure(web, site.serve("/b", "fine"))).reason
    assert site.requests == ["/robots.txt", "/a"]


async def test_redirects_end_at_the_final_address_or_in_a_named_loop(site, open_web):
    site.serve("/new/caf%C3%A9", "here")
    site.serve("/refresh", '<meta http-equiv="refresh" content="0; url=/old">')
    redirect(site, "/old", "new/café?utm_source=old".encode().decode("latin-1"), 301)
    async with open_web(site) as web:
        assert (await web.get(site.url("/refresh"))).url == site.url("/new/caf%C3%A9")
        assert "loop" in (await failure(web, redirect(site, "/loop", "/loop"))).reason


async def test_the_size_limit_counts_bytes_after_decompression(site, open_web, tmp_path):
    site.serve("/packed", gzip.compress(b"x" * 1_000_000), headers=GZIP)
    site.serve("/plain", b"x" * 5001)
    site.route("/unmeasured", unmeasured(b"x" * 5001))
    site.serve("/gzip", gzip.compress(b"x" * 2500) * 2, headers=GZIP)
    site.serve("/deflate", zlib.compress(b"x" * 5000), headers={"Content-Encoding": "deflate"})
    (tmp_path / "big.html").write_bytes(b"x" * 5001)
    async with open_web(site, tmp_path / "big.html", max_body_bytes=5000) as web:
        for url in (*map(site.url, ["/packed", "/plain", "/unmeasured"]), web.sources[1]):
            assert (await failure(web, url)).kind == "too_large"
        for path in ("/gzip", "/deflate"):
            assert (await web.get(site.url(path))).body == b"x" * 5000


async def test_a_login_wall_or_challenge_is_reported_and_not_retried(site, open_web):
    form = '<form><input type="password"></form>'
    challenge = b'<title>Just a moment...</title><div id="challenge-form"></div>'
    site.serve("/enter", form)
    redirect(site, "/orders", "/enter?then=%2Forders")
    site.serve("/in-place", "<title>Sign in</title>" + form)
    site.serve("/challenge", challenge)
    site.serve("/busy", gzip.compress(challenge), 503, GZIP)
    async with open_web(site) as web:
        for path in ("/orders", "/in-place", "/challenge", "/busy"):
            assert (await failure(web, site.url(path))).kind == "blocked"
    assert not web.stats.retries


async def test_a_soft_404_is_missing(site, open_web):
    for name in ("gone", "rowcall-checks-for-a-missing-page"):
        site.serve(f"/a/{name}", f"<title>Page not found</title>We have no /a/{name}.")
        redirect(site, f"/b/{name}", site.serve("/", "home"))
    async with open_web(site) as web:
        for path in ("/a/gone", "/b/gone"):
            assert (await failure(web, site.url(path))).kind == "missing"


async def test_a_real_page_that_resembles_a_wall_is_kept(site, open_web):
    site.serve("/rowcall-checks-for-a-missing-page", "<title>Not found</title>Sorry.")
    urls = [
        site.serve("/film", "<title>Not found</title>1999."),
        site.serve("/song", "<title>Just a moment</title>A song."),
        site.serve("/shop", '<title>Shop</title><a>Log in</a><input type="password"><p>Kettle, 12'),
        redirect(site, "/store", "/shop"),
        redirect(site, "/shop/all", "/shop"),
    ]
    async with open_web(site) as web:
        assert [(await web.get(url)).url for url in urls] == [*urls[:3], urls[2], urls[2]]
