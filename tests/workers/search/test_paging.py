"""Later pages and the site filter, against servers that page as each service does."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from workers.search import LocalSearch, open_searcher
from workers.search.fulltext import TextIndex
from workers.search.site_filter import is_on_site

URLS = [f"https://{host}.example/{number}" for number in range(9) for host in ("peaks", "lakes")]
SERVICES = ["serper", "brave", "tavily", "searxng"]


def serve(site, name, obeys_site=True):
    def handle(request):
        asked = json.loads(request.body) if request.body else dict(parse_qsl(urlsplit(request.path).query))
        hosts = [word[5:] for word in asked.get("q", "").split() if word.startswith("site:")]
        hosts = asked.get("include_domains", hosts) if obeys_site else []
        urls = [url for url in URLS if not hosts or urlsplit(url).netloc in hosts]
        size = int(asked.get("num") or asked.get("count") or asked.get("max_results") or 7)
        before = int(asked.get("offset") or int(asked.get("page") or asked.get("pageno") or 1) - 1)
        results = [{"url": url, "link": url} for url in urls[before * size :][:size]]
        replies = {"serper": {"organic": results}, "brave": {"web": {"results": results}}}
        return json.dumps(replies.get(name, {"results": results}))

    site.route("/res/v1/web/search" if name == "brave" else "/search", handle)
    return site.url()


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    monkeypatch.setattr("workers.search.services.Brave.first_interval", 0)


async def every_page(searcher, limit, site=""):
    found = []
    for page in range(1, 10):
        if not (hits := await searcher.search("high", limit, page, site)):
            break
        found += [hit.url for hit in hits]
    return found


@pytest.mark.parametrize("limit", [5, 10])
@pytest.mark.parametrize("name", SERVICES)
async def test_pages_give_every_hit_once_and_are_replayed(name, limit, site, tmp_path):
    url = serve(site, name)
    for _ in range(2):
        site.clear()
        searcher = open_searcher(name, url, tmp_path)
        assert await every_page(searcher, limit) == URLS
        assert await every_page(searcher, limit, "https://Lakes.example/") == URLS[1::2]
    assert site.requests == []


async def test_hits_elsewhere_are_dropped_when_an_engine_ignores_the_site(site):
    searcher = open_searcher("searxng", serve(site, "searxng", obeys_site=False))
    assert await every_page(searcher, 10, "lakes.example") == URLS[1::2]


async def test_the_local_index_pages_and_keeps_to_a_site():
    index = TextIndex()
    for url in URLS:
        index.add(url, "", "high")
    assert await every_page(LocalSearch(index), 4) == URLS
    assert await every_page(LocalSearch(index), 4, "lakes.example") == URLS[1::2]


@pytest.mark.parametrize(
    ("url", "site", "is_on"),
    [
        ("https://en.peaks.example/a", "www.peaks.example", True),
        ("https://twinpeaks.example/a", "peaks.example", False),
        ("https://peaks.example/andes/1", "peaks.example/andes/", True),
        ("https://peaks.example/alps/1", "peaks.example/andes", False),
        ("http://127.0.0.1:8001/a", "127.0.0.1:800", False),
        ("http://127.0.0.1:8001/a", "127.0.0.1", True),
        ("https://xn--kln-sna.example/", "köln.example", True),
    ],
)
def test_what_lies_on_a_site(url, site, is_on):
    assert is_on_site(url, site) == is_on
