"""The browser presses nothing that acts, and sends no request that does."""

import pytest

from tests.workers.fetch.browser.conftest import LOAD, PROSE, birds, items, page, serve_birds, texts
from workers.page import FetchFailed

LOGIN = {"cookies": {"session": "opensesame"}, "browser": "always"}


async def test_controls_that_act_are_passed_over_and_the_list_is_still_read(site, open_pages):
    serve_birds(site, 10)
    arrows = "".join(f"<p>Job {n} <button onclick=\"fetch('/go/{n}')\">▶</button>" for n in range(3))
    body = f"""<ul id=list>{items(birds(5))}</ul><button id=more>Load more</button>{arrows}
      <div class=tabs><button>Birds</button><button onclick="fetch('/a')">Abmelden</button></div>
      <button class=next onclick="fetch('/b')">Delete and go on</button>
      <form method=post action=/basket/empty><button>Next</button></form>
      <div style="position:fixed;top:0">Withdraw your consent?
        <button onclick="fetch('/c')">Close account</button></div>
      <a id=bin href=/d onclick="return confirm('Ziur?')">Ezabatu</a>"""
    script = """number = 1; fetch('/inbox/mark-all-read');
      more.onclick = async () => {
        fetch('/graphql', {method: 'POST', body: JSON.stringify({query: 'mutation { seen }'})});
        fetch('/ikusita', {method: 'POST', body: 'id=4'});
        if (!await load()) more.remove() }"""
    url = site.serve("/", page(body, LOAD + script))
    async with open_pages(site, **LOGIN) as pages:
        assert texts(await pages.open(url), "li") == birds(10)
        assert not pages.web.cut_short
        assert any("were not sent" in note and "/graphql" in note for note in pages.warnings)
        with pytest.raises(FetchFailed, match="asks for a confirmation"):
            await pages.open(site.url("/d"))
    assert set(site.requests) == {"/robots.txt", "/", "/api?page=2"}


async def test_with_credentials_a_pager_may_post_but_a_next_step_may_not(site, open_pages):
    def answer(request):
        number = int(request.body.partition(b"=")[2] or 1)
        form = f"<form method=post><button name=n value={number + 1}>Next</button></form>"
        return page(f"{PROSE}<ul>{items(birds(3, number * 3 - 3))}</ul>{form if number < 2 else ''}")

    form = "<form method=post action=/urratsa><input hidden name=saskia value=77><button>Next</button></form>"
    step = site.serve("/step", page(f"{PROSE}<ul>{items(birds(3))}</ul>{form}"))
    async with open_pages(site.route("/", answer), step, **LOGIN) as pages:
        assert texts(await pages.open(site.url()), "li") == birds(6)
        await pages.open(step)
        assert list(pages.web.cut_short) == [step]
        assert "/urratsa" in pages.web.cut_short[step]
    assert "/urratsa" not in site.requests


async def test_with_credentials_a_button_among_tabs_may_ask_only_for_rows(site, open_pages):
    site.serve("/rows?tab=land", "Wren")
    body = f"""{PROSE}<div class=tabs><button id=land>Land</button>
      <button onclick="fetch('/irten')">Irten</button></div><p id=out>"""
    script = "land.onclick = async () => out.textContent = await (await fetch('/rows?tab=land')).text()"
    async with open_pages(site, **LOGIN) as pages:
        assert "Wren" in (await pages.open(site.serve("/", page(body, script)))).visible_text
    assert "/irten" not in site.requests


async def test_words_to_search_for_go_into_no_form_that_acts(site, open_pages):
    forms = """<form action=/zeregina><input name=izena><button>Gehitu</button></form>
      <form action=/rows><input name=q><button>Delete all</button></form>"""
    url = site.serve("/", page(PROSE + forms))
    async with open_pages(site, **LOGIN) as pages:
        with pytest.raises(FetchFailed, match="no search box"):
            await pages.search_site(url, "wren")
    assert set(site.requests) == {"/robots.txt", "/"}
