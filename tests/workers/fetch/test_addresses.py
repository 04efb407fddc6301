import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace
from urllib.parse import unquote, urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workboard.errors import BadInput
from workboard.job.sources import covers
from workers.addresses import local_path, normalise, origin, source_url
from workers.fetch.browser.traffic import real_address, shown_address
from workers.fetch.networks import is_private
from workers.fetch.scope import Scope
from workers.fetch.settings import WebSettings
from workers.page import Page


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTP://Example.TEST:80", "http://example.test/"),
        ("https://a.test/Item/aB?b=2&a=1#top", "https://a.test/Item/aB?b=2&a=1"),
        ("https://a.test/p?utm_source=x&id=3&fbclid=y&ref=7", "https://a.test/p?id=3&ref=7"),
        ("https://a.test/p;jsessionid=AB12?PHPSESSID=9", "https://a.test/p"),
        ("https://a.test/a/../b/./c/..", "https://a.test/b/"),
        ("https://a.test/café menu?q=%c3%a9", "https://a.test/caf%C3%A9%20menu?q=%C3%A9"),
        ("https://a.test/%7Eann/a%2fb/100%", "https://a.test/~ann/a%2Fb/100%25"),
        ("https://ann:secret@bücher.test:8443/", "https://xn--bcher-kva.test:8443/"),
        ("mailto:ann@a.test", "mailto:ann@a.test"),
    ],
)
def test_an_address_has_one_spelling(url, expected):
    assert normalise(url) == expected


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"/.%?&#=; é\n[]:@\\a2F", "%2e", "..", "utm_x"])).map("".join))
def test_normalising_twice_changes_nothing(tail):
    once = normalise("http://a.test/" + tail)
    assert normalise(once) == once
    assert origin(once) == "http://a.test"


def test_a_source_is_an_address_a_host_or_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my page.html").touch()
    (tmp_path / "saved.test").mkdir()
    assert source_url("shop.test/Books") == "https://shop.test/Books"
    assert source_url("localhost:8000") == "http://localhost:8000/"
    assert source_url("my page.html") == (tmp_path / "my page.html").as_uri()
    assert source_url("saved.test") == (tmp_path / "saved.test").as_uri() + "/"
    assert source_url(source_url("my page.html")) == source_url("my page.html")


@pytest.mark.parametrize(
    "text",
    ["", "prices.csv", "no/such/folder", "ftp://a.test/", "http://", "http://a.test:x/", "a\0b", "x" * 999],
)
def test_a_source_that_cannot_be_used_is_bad_input(text):
    with pytest.raises(BadInput):
        source_url(text)


def test_a_password_in_a_source_is_refused_without_being_repeated():
    with pytest.raises(BadInput, match="Authorization") as caught:
        source_url("https://ann:hunter2@a.test/")
    assert "hunter2" not in str(caught.value)


def test_private_addresses_are_known_in_every_form():
    private = ["127.0.0.2", "10.1.2.3", "192.168.0.9", "100.64.0.1", "0.0.0.0", "::1", "fe80::1", "fd00::1"]
    wrapped = ["::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "app.localhost"]
    assert [host for host in private + wrapped if not is_private(host)] == []
    assert [host for host in ["93.184.216.34", "64:ff9b::5db8:d822", "a.test"] if is_private(host)] == []


@pytest.mark.parametrize(
    ("body", "content_type", "word"),
    [
        ("<meta charset=gb2312>镕".encode("gbk"), "text/html", "镕"),
        ("€5".encode("cp1252"), "text/html; charset=ISO-8859-1", "€5"),
        ("naïve".encode("utf-16"), "text/html", "naïve"),
    ],
)
def test_text_is_decoded_as_a_browser_does(body, content_type, word):
    assert word in Page("http://a.test/", body, content_type).text


@pytest.fixture
def windows(monkeypatch):
    """Windows' own path rules, on a machine whose one share is \\\\nas\\share. Gives the paths looked at."""
    looked_at = []

    class Shared(PureWindowsPath):
        def exists(self):
            return str(self).lower().startswith(r"\\nas\share")

        def is_dir(self):
            return not self.suffix

        def resolve(self):
            return self

    for module in ("addresses", "fetch.scope"):
        monkeypatch.setattr(f"workers.{module}.Path", Shared)
    monkeypatch.setattr("urllib.request.url2pathname", lambda path: unquote(path).replace("/", "\\"))
    real_path = SimpleNamespace(realpath=lambda path: looked_at.append(str(path)) or path)
    monkeypatch.setattr("workers.fetch.scope.os", SimpleNamespace(path=real_path))
    return looked_at


@pytest.mark.parametrize("typed", [r"\\nas\share\price lists", "file://nas/share/price%20lists"])
def test_a_windows_share_is_a_source_and_no_other_share_is_looked_at(windows, typed):
    scope, page = Scope([typed], WebSettings()), "file://nas/share/price%20lists/a.html"
    assert scope.sources == ["file://nas/share/price%20lists/"]
    assert str(local_path(page)) == r"\\nas\share\price lists\a.html"
    assert scope.refusal(page, found_on=scope.sources[0]) is None
    assert covers(typed, page) and not covers(typed, "file://nas/share/other/a.html")
    assert real_address(urljoin(shown_address(page), "?page=2")) == f"{page}?page=2"

    windows.clear()
    for url in ("file://other/share/a.html", "file:////other/share/a.html", "file://nas/private/a.html"):
        assert scope.refusal(url, found_on=page)
    assert windows == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reaches shares by such addresses")
def test_a_file_on_another_machine_is_not_taken_for_the_one_here(tmp_path):
    assert source_url(f"file://localhost{tmp_path}") == source_url(str(tmp_path))
    with pytest.raises(BadInput, match="another machine"):
        source_url(f"file://nas{tmp_path}")
