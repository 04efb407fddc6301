"""The browser is used where it is needed, and its absence is never silent."""

import os
import signal
import subprocess
import sys

import pytest

from tests.workers.fetch.browser.conftest import PROSE, birds, items, page, texts
from workers.extract.document import Document
from workers.fetch.browser import chromium
from workers.fetch.browser.signs import Sign, sign_of
from workers.page import FetchFailed

LIST = f"{PROSE}<ul>{items(birds(5))}</ul>"
SHELL = page("<ul id=list></ul>", f"list.innerHTML = '{items(birds(3))}'")


@pytest.mark.parametrize(
    ("body", "sign"),
    [
        ("<div id=root></div><noscript>Please turn on JavaScript to see this page.</noscript>", Sign.EMPTY),
        (f"<nav>{LIST}</nav><h1>Birds</h1><div></div>", Sign.LITTLE),
        (f"{PROSE}<table><thead><tr><th>Name<th>Eggs<tbody></table>", Sign.UNFILLED),
        (f"{LIST}<button>Show 20 more</button>", Sign.MORE),
        (f"{LIST}<button>加载更多</button>", Sign.MORE),
        (f"{LIST}<a href='#'>Next ›</a>", Sign.MORE),
        (f"{LIST}<div id=sentinel></div>", Sign.MORE),
        (LIST, None),
        (f"{LIST}<a href='#rest'>More...</a><h2 id=rest>Habits</h2>", None),
        (f"{PROSE}<table><tr><td></table>", None),
        (f"{LIST}<a href='?page=2'>Next</a><button>Load more</button>", None),
        (f"{LIST}<div class=carousel><button>Next</button></div>", None),
        (f"{PROSE}<button>Show more</button>", None),
    ],
)
def test_plain_html_tells_whether_scripts_hold_rows_back(body, sign):
    assert sign_of(Document("https://birds.test/", page(body, "start()"))) is sign


def test_ordinary_pages_do_not_import_playwright(site, tmp_path):
    program = """if True:
        import asyncio, pathlib, sys
        from workers.fetch.pages import Pages
        from workers.fetch.client import Web
        async def main():
            async with Web([sys.argv[1]], None, pathlib.Path(sys.argv[2])) as web:
                pages = Pages(web)
                print((await pages.open(sys.argv[1])).title, pages.can_render, "playwright" in sys.modules)
        asyncio.run(main())"""
    url = site.serve("/", page(LIST, "count()"))
    done = subprocess.run([sys.executable, "-c", program, url, tmp_path], capture_output=True, text=True)
    assert done.stdout.split() == ["Birds", "True", "False"]


async def test_a_template_that_gains_nothing_is_not_drawn_page_by_page(site, open_pages):
    async with open_pages(site) as pages:
        for number in range(8):
            await pages.open(site.serve(f"/bird/{number}", page(f"{PROSE}<div id=app></div>")))
        assert pages.web.stats.pages_rendered == 2
        assert texts(await pages.open(site.serve("/bird/all", SHELL)), "li") == birds(3)


async def test_the_rendered_view_draws_a_page_with_no_sign_and_both_copies_are_kept(tmp_path, open_pages):
    folder = tmp_path / "saved"
    folder.mkdir()
    (folder / "birds.json").write_text('"Wren"')
    script = "fetch('birds.json').then(r => r.json()).then(name => link.textContent = name)"
    (folder / "index.html").write_text(page(f"{PROSE}<a id=link href=wren.html>None</a>", script))
    url = (folder / "index.html").as_uri()
    async with open_pages(folder) as pages:
        assert texts(await pages.open(url), "a") == ["None"]
        drawn = await pages.rendered().open(url)
        assert texts(drawn, "a") == ["Wren"]
        assert drawn.select("a")[0].attributes["href"] == (folder / "wren.html").as_uri()
        assert [">Wren<" in copy.text for copy in pages.web.store.copies(url)] == [True, False]


async def test_without_a_browser_a_shell_fails_and_a_longer_list_is_flagged(site, open_pages):
    async with open_pages(site, browser="never") as pages:
        assert not pages.can_render
        with pytest.raises(FetchFailed, match="--browser never"):
            await pages.open(site.serve("/", SHELL))
        url = site.serve("/list", page(f"{LIST}<button>Load more</button>"))
        assert texts(await pages.open(url), "li") == birds(5)
        assert list(pages.web.cut_short) == [url]


async def test_a_missing_chromium_names_the_command_that_installs_it(site, open_pages, monkeypatch, tmp_path):
    monkeypatch.setattr(chromium, "_NAMES", ())
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    async with open_pages(site) as pages:
        with pytest.raises(FetchFailed, match=r"not installed.*playwright install"):
            await pages.open(site.serve("/", SHELL))
        assert not pages.can_render


async def test_a_browser_that_dies_over_a_page_is_started_again(site, open_pages):
    async with open_pages(site) as pages:
        await pages.open(site.serve("/first", SHELL))
        session = await pages.web.renderer._chromium._browser.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        doomed = [process["id"] for process in processes if process["type"] == "browser"]

        def answer(_):
            if doomed:
                os.kill(doomed.pop(), signal.SIGKILL)
            return items(birds(3))

        site.route("/rows", answer)
        script = "fetch('/rows').then(r => r.text()).then(rows => list.innerHTML = rows)"
        assert texts(await pages.open(site.serve("/", page("<ul id=list></ul>", script))), "li") == birds(3)
        assert pages.web.stats.retries["browser crash"] == 1
