import json
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from workers.search import LocalSearch, SearchUnavailable, fused, open_searcher
from workers.search.fulltext import TextIndex


def service(site, rankings, before=lambda: None):
    def handle(request):
        before()
        query = parse_qs(urlsplit(request.path).query)["q"][0]
        if query not in rankings:
            return "", 400
        return json.dumps({"results": [{"url": f"https://x.example/{page}"} for page in rankings[query]]})

    return open_searcher("searxng", site.route("/search", handle))


def pages(found):
    return [hit.url.removeprefix("https://x.example/") for hit in found.hits]


async def test_wordings_run_side_by_side_and_agreement_comes_first(site):
    together = threading.Barrier(2, timeout=10)
    searcher = service(site, {"one": ["a", "b", "c"], "two": ["d", "d#top", "c?utm_source=x"]}, together.wait)

    found = await fused(searcher, ["one", "two", " one ", ""], 3)

    assert pages(found) == ["c", "a", "d", "b"]
    assert (found.failures, len(site.requests)) == ({}, 2)


async def test_a_failed_wording_is_reported_beside_the_others_hits(site):
    found = await fused(service(site, {"two": ["a"]}), ["one", "two"], 5)
    assert pages(found) == ["a"]
    assert list(found.failures) == ["one"] and "400" in found.failures["one"]


async def test_with_no_search_made_there_is_no_result(site):
    with pytest.raises(SearchUnavailable):
        await fused(service(site, {}), ["one", "two"], 5)


async def test_local_search_shows_the_passage_that_matches():
    texts = {
        "file:///a": ("Rivers", "Water flows. " * 50),
        "file:///b": ("Peaks", "Rock and ice. " * 80 + "Aconcagua is 6,961 m high. " + "Snow. " * 80),
    }
    index = TextIndex()
    for url, (title, text) in texts.items():
        index.add(url, title, text)

    [hit] = await LocalSearch(index, texts.get).search("how high is Aconcagua", 5)

    assert (hit.url, hit.title) == ("file:///b", "Peaks")
    assert "Aconcagua is 6,961 m high" in hit.snippet and len(hit.snippet) <= 300
    assert await LocalSearch(index).search("volcano", 5) == []
