from workers.fetch.client import Web, WebSettings
from workers.fetch.pages import Pages
from workers.search import sites


async def test_a_sites_own_form_finds_what_the_index_left_out(site, tmp_path, rowcall_home, monkeypatch):
    monkeypatch.setattr(sites, "MAX_PAGES", 1)
    home = site.serve("/", '<a href="/birds">Birds</a><form action="/find"><input type=search name=q></form>')
    site.serve("/birds", "<title>Birds</title><p>Many pages lie behind this one.")
    site.serve("/find", '<a href="/birds">Birds</a><p>One result: <a href="/birds/77">Number 77</a>')
    wren = site.serve("/birds/77", "<title>Wren</title><p>The wren weighs nine grams.")

    async with Web([home], tmp_path, rowcall_home, WebSettings(sources_only=True, browser="never")) as web:
        search = sites.SiteSearch(Pages(web))
        assert [hit.url for hit in await search.search("wren", 5)] == [wren]
    assert "/find?q=wren" in site.requests
    assert search.coverage == "Searched 2 pages of the sources; 1 more were not indexed."
