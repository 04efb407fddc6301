"""Replies that browsers accept, though their headers or bodies are unusual."""

import gzip
import json
import random
import zlib

import pytest

from tests.workers.fetch.conftest import failure, redirect

PAGE = b"<html>" + random.Random(0).randbytes(40_000).hex().encode() + b"</html>"
RAW = zlib.compress(PAGE, wbits=-15)


def on_wire(text, encoding="utf-8"):
    """The test server reads and writes headers as Latin-1."""
    return text.encode(encoding).decode("latin-1")


@pytest.mark.parametrize(
    ("cookie", "returned"),
    [
        (on_wire("city=Köln"), on_wire("city=Köln")),
        (on_wire("都市=東京"), on_wire("都市=東京")),
        (on_wire("city=Köln", "latin-1"), "city=K%F6ln"),
        ("city=a\x01b", "city=a%01b"),
        ('prefs={"a": [1, 2]}', 'prefs={"a": [1, 2]}'),
    ],
)
async def test_an_unusual_cookie_goes_back_and_costs_no_page(site, open_web, cookie, returned):
    async with open_web(site) as web:
        await web.get(site.serve("/first", "one", headers={"Set-Cookie": f"{cookie}; Path=/"}))
        assert (await web.get(site.serve("/second", "two"))).text == "two"
    assert site.headers[-1]["Cookie"] == returned


async def test_each_of_several_cookies_keeps_to_its_path_and_can_be_deleted(site, open_web):
    def greet(request):
        lines = ["a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "b=2; Path=/shop", "c=3"]
        cookies = "".join(f"Set-Cookie: {line}\r\n" for line in lines)
        request.wfile.write(f"HTTP/1.1 200 OK\r\n{cookies}Content-Length: 2\r\n\r\nhi".encode())

    async with open_web(site) as web:
        await web.get(site.route("/", greet))
        await web.get(site.serve("/shop/tea", "x", headers={"Set-Cookie": "c=; Path=/; Max-Age=0"}))
        await web.get(site.serve("/news", "x"))
    assert [seen["Cookie"] for seen in site.headers[-2:]] == ["b=2; a=1; c=3", "a=1"]


async def test_the_users_cookies_and_headers_may_be_in_any_script(site, open_web, tmp_path):
    saved = {"name": "town", "value": "Århus", "domain": site.host}
    (login := tmp_path / "login.json").write_text(json.dumps({"cookies": [saved]}))
    async with open_web(site, login=login, cookies={"city": "Köln"}, headers={"X-API-user": "Zoë"}) as web:
        await web.get(site.serve("/", "x"))
    assert site.headers[-1]["Cookie"] == on_wire("city=Köln; town=Århus")
    assert ("X-API-user", on_wire("Zoë")) in site.headers[-1].items()


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
async def test_other_headers_outside_ascii_cost_no_page_in_a_later_run(site, open_web, encoding):
    headers = {"ETag": on_wire('"März"', encoding), "Last-Modified": on_wire("1 März 2020", encoding)}
    site.serve("/", "x", headers=headers, content_type=on_wire("text/html; name=März", encoding))
    for run in "ab":
        async with open_web(site, run=run) as web:
            assert (await web.get(site.url())).text == "x"


async def test_a_redirect_keeps_the_bytes_of_its_target(site, open_web):
    site.serve("/K%F6ln", "found")
    async with open_web(site) as web:
        assert (await web.get(redirect(site, "/", on_wire("/Köln", "latin-1")))).text == "found"


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("deflate", RAW),
        ("deflate", RAW + b"\r\n"),
        ("deflate", zlib.compress(PAGE) + b"\r\n"),
        ("deflate", gzip.compress(PAGE)),
        ("gzip", gzip.compress(PAGE) + b"\n<!-- served in 3 ms -->"),
        ("gzip", gzip.compress(PAGE[:99]) + b"\0\0" + gzip.compress(PAGE[99:]) + b"\n"),
        ("deflate, gzip", gzip.compress(RAW)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_whole_compressed_body_is_read_and_half_of_it_is_not(site, open_web, encoding, body):
    headers = {"Content-Encoding": encoding}
    async with open_web(site, retries=0, max_body_bytes=len(PAGE)) as web:
        assert (await web.get(site.serve("/", body, headers=headers))).body == PAGE
        half = site.serve("/half", body[: len(body) // 2], headers=headers)
        assert "cut short" in (await failure(web, half)).reason
    async with open_web(site, run="small", max_body_bytes=len(PAGE) - 1) as web:
        assert (await failure(web, site.url())).kind == "too_large"


async def test_a_damaged_body_is_not_taken_for_a_page(site, open_web):
    body = gzip.compress(PAGE)
    url = site.serve("/", body[:-8] + b"\0\0\0\0" + body[-4:], headers={"Content-Encoding": "gzip"})
    async with open_web(site, retries=0) as web:
        assert "cut short" in (await failure(web, url)).reason


async def test_headers_copied_from_a_browser_ask_for_no_unknown_encoding(site, open_web):
    async with open_web(site, headers={"accept-encoding": "gzip, deflate, br, zstd"}) as web:
        await web.get(site.serve("/", "x"))
    assert site.headers[-1].get_all("Accept-Encoding") == ["gzip"]
