"""From a fetched page to the page that a person would see, as static HTML."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from playwright.async_api import BrowserContext, Error
from playwright.async_api import Page as Tab

from workers.addresses import normalise
from workers.extract.document import Document
from workers.fetch import control_words as words
from workers.fetch import walls
from workers.fetch.browser.chromium import Chromium, NoBrowser
from workers.fetch.browser.data import row_data
from workers.fetch.browser.forms import search_boxes
from workers.fetch.browser.traffic import Traffic, real_address, shown_address, with_real_addresses
from workers.fetch.browser.tree import Element, Node, to_html
from workers.fetch.browser.visit import LONGEST_VISIT, Bounds, Visit
from workers.fetch.guard.actions import form_acts
from workers.fetch.remote import Remote
from workers.fetch.requester import Reply
from workers.fetch.scope import Scope
from workers.fetch.settings import USER_AGENT, Stats, WebSettings
from workers.page import FetchFailed, Page, too_large


class Rendering(NamedTuple):
    page: Page
    data: list[Page]  # the JSON that it links to
    lost: list[FetchFailed]  # scripts and data that it asked for in vain


class Renderer:
    def __init__(
        self, scope: Scope, remote: Remote, settings: WebSettings, stats: Stats, warn: Callable[[str], None]
    ) -> None:
        self._scope = scope
        self._remote = remote
        self._settings = settings
        self._stats = stats
        self._chromium = Chromium(settings.chromium, warn)
        self._assets: dict[str, Reply] = {}

    async def render(self, page: Page, search: str | None = None) -> Rendering:
        """Draw a page, or what it shows after a search. Raises FetchFailed."""
        try:
            try:
                rendering = await self._draw(page, search)
            except Error:
                # A tab or the whole browser has crashed, perhaps over another page.
                self._stats.retries["browser crash"] += 1
                rendering = await self._draw(page, search)
        except Error as error:
            raise FetchFailed(
                page.url, f"the browser failed twice: {error.message.splitlines()[0]}"
            ) from error
        except NoBrowser as error:
            raise FetchFailed(page.url, f"it needs a browser, and {error}") from error
        except TimeoutError:
            raise FetchFailed(page.url, "its scripts keep the browser from answering") from None
        self._stats.pages_rendered += 1
        rendering = self._redacted(rendering)
        self._check(page.url, rendering.page)
        return rendering

    @property
    def is_usable(self) -> bool:
        return not self._chromium.fault

    async def close(self) -> None:
        await self._chromium.close()

    async def _draw(self, page: Page, search: str | None) -> Rendering:
        settings, login = self._settings, self._scope.login
        traffic = Traffic(page, self._scope, self._remote, self._assets, settings.max_body_bytes)
        async with self._chromium.context(
            user_agent=USER_AGENT,
            viewport={"width": 1400, "height": 1600},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
            storage_state=login.model_dump() if login else None,
        ) as context:
            tab = await _open(context, traffic, page.url)
            bounds = Bounds(settings.browser_steps, settings.timeout, time.monotonic() + LONGEST_VISIT)
            visit = Visit(tab.main_frame, traffic, bounds)
            await visit.arrive()
            url = page.url
            if search is not None:
                await _type(tab, page.url, search, self._scope.link_guard.is_logged_in(page.url))
                await visit.search()
            if search is not None or traffic.navigations > 1:
                url = normalise(real_address(tab.url))
            traffic.may_navigate = False
            tree = await visit.gather()
        # The request after a list's last page often gets a 404.
        lost = [failure for failure in traffic.lost_data if failure.kind != "missing"]
        cut = bounds.cut or (f"it asked in vain for {lost[0]}" if lost else "")
        data = row_data(traffic.data, " ".join(tree.words))
        markup = "<!doctype html>" + with_real_addresses(to_html(_annotated(tree, data, cut)))
        drawn = Page(url, markup.encode(errors="replace"), "text/html; charset=utf-8", time.time())
        return Rendering(drawn, data, traffic.lost_data + traffic.lost_others)

    def _redacted(self, rendering: Rendering) -> Rendering:
        """Scripts can read a login's cookies and storage, and show them."""
        hide = self._scope.credentials.redactor
        page, *data = (
            replace(each, url=hide.text(each.url), body=hide.body(each.body))
            for each in (rendering.page, *rendering.data)
        )
        lost = [
            FetchFailed(hide.text(each.url), hide.text(each.reason), each.kind) for each in rendering.lost
        ]
        return Rendering(page, data, lost)

    def _check(self, asked: str, page: Page) -> None:
        if len(page.body) > self._settings.max_body_bytes:
            raise too_large(asked, self._settings.max_body_bytes)
        if walls.is_challenge({}, page.body):
            raise FetchFailed(
                asked, "the site shows a bot challenge, which rowcall does not try to pass", "blocked"
            )
        if walls.is_login_wall(asked, page):
            raise FetchFailed(asked, "the site wants a login; give a saved one with --login", "blocked")


async def _open(context: BrowserContext, traffic: Traffic, url: str) -> Tab:
    await context.add_init_script(_script())
    await traffic.attach(context)
    tab = await context.new_page()
    await tab.goto(shown_address(url), wait_until="commit")
    return tab


async def _type(tab: Tab, url: str, text: str, logged_in: bool) -> None:
    for css in search_boxes(logged_in):
        boxes = tab.locator(css).filter(visible=True)
        if not await boxes.count():
            continue
        around = Document(url, await boxes.first.evaluate("box => box.form?.outerHTML ?? ''"))
        if not any(form_acts(around, form) for form in around.select("form")):
            await boxes.first.fill(text)
            return
    raise FetchFailed(url, "it has no search box", "missing")


def _annotated(root: Element, data: list[Page], cut: str) -> Element:
    """With links to its data, and a note that outlasts the run if it was cut short."""
    links: list[Node] = [
        Element("a", {"rel": "data", "href": page.url, "title": "Data"}, ()) for page in data
    ]
    children = [
        child.holding([*child.children, *links])
        if isinstance(child, Element) and child.tag == "body"
        else child
        for child in root.children
    ]
    attributes = {name: value for name, value in root.attributes.items() if name != "data-cut-short"}
    return Element("html", attributes | ({"data-cut-short": cut} if cut else {}), tuple(children))


@cache
def _script() -> str:
    here = files(__package__)
    parts = "\n".join((here / f"{name}.js").read_text("utf-8") for name in ("watch", "snapshot", "controls"))
    patterns = json.dumps({name: getattr(words, name) for name in ("MORE", "NEXT", "LOADING", "NOT_A_LIST")})
    return f"((api, words) => {{\n{parts}\n}})(window.__rowcall = {{}}, {patterns});"
