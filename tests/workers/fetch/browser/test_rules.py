"""The browser keeps to the rules of every other request, and secrets go only where they belong."""

import json
import random

import pytest
from click.testing import CliRunner

from rowcall.cli import commands
from rowcall.settings import web_settings
from tests.workers.fetch.browser.conftest import page, texts
from workboard.errors import BadInput
from workers.page import FetchFailed


async def test_with_sources_only_no_connection_leaves_and_robots_txt_holds(site, make_site, open_pages):
    other = make_site()
    away = other.url("/x")
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private")
    site.serve("/bounce", "", 302, {"Location": away})
    hints = "".join(
        f"<link rel={rel} href={away} as=script>" for rel in ("prefetch", "preconnect", "preload")
    )
    rules = json.dumps({"prefetch": [{"urls": [away]}], "prerender": [{"urls": [away]}]})
    body = f"""{hints}<script type=speculationrules>{rules}</script><script src={away}></script>
      <img src={away}><iframe src={away}></iframe><p id=out></p>"""
    script = f"""const away = '{away}';
      navigator.sendBeacon(away); new EventSource(away); open(away);
      const socket = new Promise(done => new WebSocket(away.replace('http', 'ws')).onclose = done);
      const worker = new Promise(done => new Worker(URL.createObjectURL(
        new Blob([`fetch('${{away}}').finally(() => postMessage(0))`]))).onmessage = done);
      Promise.allSettled([socket, worker, fetch(away), fetch('/bounce'), fetch('/private')])
        .then(() => out.textContent = 'Everything has been tried by now')"""
    async with open_pages(site, browser="always") as pages:
        document = await pages.open(site.serve("/", page(body, script)))
    assert texts(document, "p") == ["Everything has been tried by now"]
    assert other.connections == []
    assert "/private" not in site.requests


async def test_a_shell_whose_script_is_out_of_scope_says_which(site, make_site, open_pages):
    library = make_site().serve("/app.js", "document.write('Wren')")
    async with open_pages(site) as pages:
        with pytest.raises(FetchFailed, match=f"stays empty.*{library}.*--sources-only"):
            await pages.open(site.serve("/", f"<script src={library}></script>"))


async def test_credentials_reach_their_own_host_and_no_file(site, make_site, open_pages, tmp_path):
    other = make_site("127.0.0.2")
    login = tmp_path / "login.json"
    storage = {"origin": site.url(""), "localStorage": [{"name": "token", "value": "secret-token"}]}
    cookie = {"name": "saved", "value": "secret-saved", "domain": site.host}
    login.write_text(json.dumps({"cookies": [cookie], "origins": [storage]}))
    other.serve("/open", "", headers={"Access-Control-Allow-Origin": "*"})
    site.route("/rows", lambda request: request.body)
    script = f"""fetch('{other.url("/open")}').then(() => fetch('/rows', {{method: 'POST', body: 'Wren',
        headers: {{Authorization: localStorage.token, 'X-Form': document.cookie.match(/form=(\\w+)/)[1]}}}}))
      .then(r => r.text()).then(name => out.textContent = name)"""
    url = site.serve("/", page("<p id=out></p>", script), headers={"Set-Cookie": "form=f1"})
    given = {"headers": {"X-Key": "secret-key"}, "cookies": {"given": "secret-given"}}
    async with open_pages(site, other, login=login, credentials_for=url, **given) as pages:
        assert texts(await pages.open(url), "p") == ["Wren"]
        saved = [copy.text for copy in pages.web.store.copies(url)]
    sent = site.headers[site.requests.index("/rows")]
    assert (sent["X-Key"], sent["Authorization"], sent["X-Form"]) == ("secret-key", "secret-token", "f1")
    assert set(sent["Cookie"].split("; ")) == {"given=secret-given", "saved=secret-saved", "form=f1"}
    assert "saved=secret-saved" in site.headers[site.requests.index("/")]["Cookie"]
    assert "/open" in other.requests
    assert "secret" not in str([dict(headers) for headers in other.headers] + saved)


async def test_a_login_file_of_another_kind_is_refused_without_being_quoted(site, open_pages, tmp_path):
    login = tmp_path / "login.json"
    login.write_text('{"cookies": "secret"}')
    with pytest.raises(BadInput, match="not a saved login") as caught:
        await open_pages(site, login=login).__aenter__()
    assert "secret" not in str(caught.value)


def test_headers_and_cookies_are_taken_as_a_browser_shows_them():
    settings = web_settings({"header": ["Referer: https://a.test/"], "cookie": ["a=1; b=x==", "c=3"]})
    assert settings.headers == {"Referer": "https://a.test/"}
    assert settings.cookies == {"a": "1", "b": "x==", "c": "3"}
    with pytest.raises(BadInput, match=r"^Give each --header as NAME:VALUE\.$"):
        web_settings({"header": ["secret"]})


async def test_the_cache_command_shows_and_clears_the_cache(site, open_pages):
    async with open_pages(site) as pages:
        await pages.web.get(site.serve("/", random.Random(1).randbytes(2**20), headers={"ETag": '"1"'}))
    assert CliRunner().invoke(commands, ["cache"]).output.startswith("1.0 MB in ")
    assert CliRunner().invoke(commands, ["cache", "clear"]).output.startswith("Freed 1.0 MB.\n0.0 MB in ")
