"""The real ddgs package, with a web engine and an encyclopaedia that are served from loopback."""

import json

import pytest
from ddgs.engines import ENGINES

from workers.search import SearchUnavailable, fused, open_searcher

ARTICLE = json.dumps({"results": [{"title": "Andes", "snippet": "Andes\n\nPeaks", "slug": "Andes"}]})
RESULT = '<li><h2><a href="https://peaks.example/{}">Peaks</a></h2><p class="s">High</p></li>'
RESULTS = f'<ul class="results">{"".join(map(RESULT.format, range(10)))}</ul>'


@pytest.fixture
def search(site, monkeypatch, tmp_path):
    engines = {name: ENGINES["text"][name] for name in ("grokipedia", "mojeek")}
    monkeypatch.setitem(ENGINES, "text", engines)
    for name, engine in engines.items():
        monkeypatch.setattr(engine, "search_url", site.url(f"/{name}"))
    monkeypatch.setattr("workers.search.keyless.INTERVAL", 0)
    return lambda limit: fused(open_searcher("ddgs", None, tmp_path), ["peaks"], limit)


@pytest.mark.parametrize("limit", [1, 8])
async def test_an_encyclopaedias_hit_alone_is_no_complete_search(site, search, limit):
    site.serve("/grokipedia", ARTICLE)
    site.serve("/mojeek", "Prove that you are human", 403)
    found = await search(limit)
    assert len(found.hits) == 1 and "may be blocked" in found.failures["peaks"]

    site.serve("/mojeek", RESULTS)
    for _ in range(2):
        found = await search(limit)
        assert (len(found.hits), found.failures) == (limit, {})
    assert sum(path.startswith("/mojeek") for path in site.requests) == 2


async def test_an_empty_answer_is_never_believed(search):
    with pytest.raises(SearchUnavailable, match="may be blocked"):
        await search(8)


async def test_the_engines_are_asked_through_the_proxy(search, site, make_site):
    proxy = make_site()
    proxy.serve(site.url("/mojeek"), RESULTS)
    assert len(await open_searcher("ddgs", proxy=proxy.url("")).search("peaks", 8)) == 8
    assert site.requests == []
