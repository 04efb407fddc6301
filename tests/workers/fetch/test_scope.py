import os
import re

import pytest

from tests.workers.fetch.conftest import failure, redirect
from workboard.errors import BadInput
from workers.fetch.client import WebSettings


async def test_sources_only_holds_for_links_and_redirects(site, make_site, open_web):
    other = make_site()
    away = redirect(site, "/away", other.serve("/page", "elsewhere"))
    async with open_web(site, sources_only=True) as web:
        assert not web.in_scope(other.url("/page"))
        assert (await failure(web, other.url("/page"))).kind == "refused"
        assert "add " + other.url("") in (await failure(web, away)).reason
    assert other.requests == []


async def test_a_source_that_moved_is_followed_also_on_resume(site, make_site, open_web):
    new = make_site()
    redirect(site, "/", new.serve("/", "home"))
    for _ in range(2):
        async with open_web(site) as web:
            assert not web.on_sources(new.url("/list"))
            await web.get(site.url())
            assert web.on_sources(new.url("/list"))


async def test_a_private_host_that_was_not_named_is_never_connected_to(site, make_site, open_web, names):
    inner = make_site()
    inner.serve("/", "inside")
    names["shop.test"] = names["innocent.test"] = "127.0.0.1"
    shop = f"http://shop.test:{site.port}"
    targets = [f"http://{host}:{inner.port}/" for host in ("127.0.0.1", "localhost", "innocent.test")]
    async with open_web(shop, rate=1000) as web:
        for number, target in enumerate(targets):
            redirect(site, f"/{number}", target)
            for url in (target, f"{shop}/{number}"):
                error = await failure(web, url)
                assert (error.kind, "private network" in error.reason) == ("refused", True)
    assert inner.connections == []
    async with open_web(shop, allow_hosts=("innocent.test",), rate=1000) as web:
        assert (await web.get(targets[2])).text == "inside"


async def test_a_proxy_carries_requests_but_not_to_private_hosts(site, open_web, names):
    site.serve("http://far.test/page", "by proxy")
    names["innocent.test"] = "127.0.0.1"
    async with open_web(proxy=f"http://ann:hunter2@127.0.0.1:{site.port}", rate=1000) as web:
        assert (await web.get("http://far.test/page")).text == "by proxy"
        assert (await failure(web, "http://innocent.test/")).kind == "refused"
        assert "hunter2" not in str(await failure(web, "https://far.test/page"))
    assert site.requests == ["http://far.test/robots.txt", "http://far.test/page"]
    assert site.headers[0]["Proxy-Authorization"].startswith("Basic ")


async def test_the_environments_proxy_is_used_except_for_loopback(site, make_site, open_web, monkeypatch):
    proxy = make_site()
    proxy.serve("http://far.test/", "by proxy")
    monkeypatch.setenv("http_proxy", proxy.url())
    async with open_web(site, rate=1000) as web:
        assert (await web.get("http://far.test/")).text == "by proxy"
        assert (await web.get(site.serve("/", "direct"))).text == "direct"


async def test_credentials_reach_only_their_site_and_no_file(
    site, make_site, open_web, tmp_path, rowcall_home
):
    other = make_site()
    site.serve("/mine", "my orders", headers={"ETag": '"1"'})
    redirect(site, "/away", other.serve("/page", "elsewhere"))
    async with open_web(site, headers={"X-Key": "hunter2"}, cookies={"session": "hunter3"}) as web:
        await web.get(site.url("/mine"))
        await web.get(site.url("/away"))
    assert {(seen["X-Key"], seen["Cookie"]) for seen in site.headers} == {("hunter2", "session=hunter3")}
    assert {(seen["X-Key"], seen["Cookie"]) for seen in other.headers} == {(None, None)}
    assert "hunter" not in repr(web.settings)
    assert b"hunter" not in (tmp_path / "run/pages.sqlite").read_bytes()
    assert b"/mine" not in (rowcall_home / "cache/pages-1.sqlite").read_bytes()


async def test_with_several_sites_credentials_must_name_theirs(site, make_site, open_web):
    other = make_site()
    with pytest.raises(BadInput, match="--credentials-for"):
        open_web(site, other, cookies={"a": "1"})
    async with open_web(site, other, cookies={"a": "1"}, credentials_for=other.url()) as web:
        await web.get(site.serve("/", "one"))
        await web.get(other.serve("/", "two"))
    assert (site.headers[-1]["Cookie"], other.headers[-1]["Cookie"]) == (None, "a=1")


async def test_a_cookie_that_the_site_sets_goes_back_to_it_alone(site, make_site, open_web):
    def door(request):
        if "pass=new" in request.headers["Cookie"]:
            return request.headers["Cookie"]
        return "", 302, {"Location": "/door", "Set-Cookie": "pass=new"}

    other = make_site()
    async with open_web(site, cookies={"pass": "old", "name": "ann"}) as web:
        assert (await web.get(site.route("/door", door))).text == "pass=new; name=ann"
        await web.get(other.serve("/", "two"))
    assert other.headers[-1]["Cookie"] is None


@pytest.mark.parametrize(
    "settings",
    [
        {"rate": 0},
        {"max_pages": -1},
        {"headers": {"A": "1\r\nB: 2"}},
        {"cookies": {"a": "1; b=2"}},
        {"proxy": "x"},
    ],
)
def test_a_bad_setting_is_bad_input(settings):
    with pytest.raises(BadInput):
        WebSettings(**settings)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "saved"
    (folder / "more").mkdir(parents=True)
    for name in ("p10.html", "p2.html", "more/a <b> #1.csv", "more/index.html", "logo.png", ".env"):
        (folder / name).write_text(name)
    (tmp_path / "secret.html").write_text("secret")
    (folder / "link.html").symlink_to(tmp_path / "secret.html")
    return folder


async def test_a_folder_is_a_page_that_links_its_files(folder, open_web):
    async with open_web(folder, run="saved/out") as web:
        index = await web.get(web.sources[0])
        pages = [await web.get(url) for url in re.findall('href="(.*?)"', index.text)]
        assert (await web.get(index.url + "more")).text == "more/index.html"
    assert [page.text for page in pages] == ["more/a <b> #1.csv", "more/index.html", "p2.html", "p10.html"]
    assert [page.is_html for page in pages] == [False, True, True, True]
    assert "<b>" not in index.text


async def test_a_local_page_cannot_lead_outside_its_folder(folder, open_web):
    os.mkfifo(folder / "pipe.html")
    page = (folder / "p2.html").as_uri()
    async with open_web(folder / "p2.html") as web:
        assert web.in_scope(f"{folder.as_uri()}/p10.html", found_on=page)
        assert not web.in_scope("https://far.test/", found_on=page)
        for name in ("../secret.html", "%2e%2e/secret.html", "..%2Fsecret.html", "link.html", ".env", "%00"):
            assert not web.in_scope(f"{folder.as_uri()}/{name}", found_on=page)
            assert (await failure(web, f"{folder.as_uri()}/{name}")).kind == "refused"
        assert (await failure(web, folder.as_uri())).kind == "refused"
        assert (await failure(web, f"{folder.as_uri()}/pipe.html")).kind == "missing"


async def test_a_web_page_cannot_lead_to_a_file(folder, open_web, site):
    file = (folder / "p2.html").as_uri()
    async with open_web(site, folder) as web:
        for number, url in enumerate([file, "javascript:void(0)", "mailto:a@a.test", "http://[x/"]):
            assert not web.in_scope(url, found_on=site.url())
            assert (await failure(web, redirect(site, f"/{number}", url))).kind in ("refused", "unreachable")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (("User-agent: *\nDisallow: /", 203), "robots.txt forbids it"),
        (("", 501), "HTTP 501 (asking for robots.txt)"),
        (("", 503, {"cf-mitigated": "challenge"}), "bot challenge"),
        (("", 302, {"Location": "http://[broken"}), "malformed"),
        (("Disallow: /\n" * 1000,), "larger than the limit"),
    ],
)
async def test_robots_txt_that_forbids_or_cannot_be_read_allows_nothing(site, open_web, answer, reason):
    site.serve("/robots.txt", *answer)
    async with open_web(site, max_body_bytes=5000) as web:
        assert reason in (await failure(web, site.serve("/page", "text"))).reason
    assert "/page" not in site.requests


@pytest.mark.parametrize("answer", [("", 204), ("", 401), ("", 403), ("", 302, {"Location": "/robots.txt"})])
async def test_robots_txt_that_is_unavailable_allows_everything(site, open_web, answer):
    site.serve("/robots.txt", *answer)
    async with open_web(site) as web:
        assert (await web.get(site.serve("/page", "text"))).body == b"text"


async def test_robots_txt_on_another_site_is_obeyed_or_else_nothing_is_fetched(site, make_site, open_web):
    other = make_site()
    redirect(site, "/robots.txt", other.serve("/rules", "User-agent: *\nDisallow: /private"))
    async with open_web(site, sources_only=True) as web:
        assert "add " + other.url("") in (await failure(web, site.serve("/page", "text"))).reason
    assert (site.requests, other.requests) == (["/robots.txt"], [])
    async with open_web(site) as web:
        assert (await web.get(site.url("/page"))).body == b"text"
        assert "forbids" in (await failure(web, site.url("/private"))).reason
