"""Fetched pages, opened for reading."""

import asyncio
from collections.abc import Iterable
from copy import copy
from pathlib import Path
from weakref import WeakValueDictionary

from skills.recipe import Recipe
from workers.documents.convert import convert, format_of
from workers.documents.html import LARGE, parse_html
from workers.documents.long_table import abridged
from workers.documents.markup import Unreadable
from workers.extract.document import Document
from workers.extract.embedded import parse_json
from workers.extract.links import Link, in_menu, item_around
from workers.fetch.browser.forms import search_address
from workers.fetch.browser.signs import sign_of
from workers.fetch.browser_choice import DRAWN, BrowserChoice
from workers.fetch.client import Web
from workers.fetch.forms.addresses import FormAddress
from workers.fetch.guard.action_addresses import address_evidence, shape_of
from workers.fetch.guard.action_words import Evidence
from workers.fetch.guard.link_guard import Refusal
from workers.fetch.outside_tools import OutsideTools, is_tool_address
from workers.fetch.scope import is_local
from workers.limits.deadline import TooCostly, page_limits
from workers.page import FetchFailed, Page

_OUT_OF_SCOPE = "it is no address, or is out of scope"


class Pages:
    def __init__(self, web: Web, mcp_config: Path | None = None, query: str = "") -> None:
        """With credentials, a menu's link is followed if it is named as the rows of the `query` are."""
        self.web = web
        self._guard = web.link_guard
        self.query = self._guard.query = query
        self.settings_lists: set[tuple[str, str]] = set()  # drop-down lists that gave no other rows, by site
        self._chosen: set[str] = set()  # by a model
        self.outside = OutsideTools(web, mcp_config)
        self._choice = BrowserChoice(web, document_of)
        self._unread: list[str] = []
        self._large: WeakValueDictionary[tuple[str, int, bool], Document] = WeakValueDictionary()
        self.fetches_again = True  # whether a page that gave nothing gets a second request
        self._abridges = False
        self._always = web.settings.browser == "always"

    async def open(self, url: str) -> Document:
        """Raises FetchFailed or OutOfPages. No link that may change something on its site is opened."""
        self._refuse_if_acting(url)
        document = await self._read(url)
        # A model may go on to any link that it was shown, without saying where it saw it.
        self._guard.saw(document, examine=url in self._chosen or self._guard.is_source(url))
        return document

    async def plain(self, url: str) -> Page | None:
        """As `open`, but unparsed, for a caller that follows none of its links.

        None unless it is small HTML of a template that has needed no browser.
        """
        if (
            self._always
            or url in self._chosen
            or self._guard.is_source(url)
            or not self._choice.is_plain(url)
        ):
            return None
        self._refuse_if_acting(url)
        page = await self.web.get(url)
        return page if len(page.body) <= LARGE and format_of(page) == "html" else None

    def is_usual(self, page: Page) -> bool:
        return self._choice.is_usual(page)

    def _refuse_if_acting(self, url: str) -> None:
        # A form is judged when it is sent.
        if not is_tool_address(url) and (refusal := self._guard.refusal(FormAddress.of(url).base)):
            raise FetchFailed(url, refusal.reason, "refused")

    async def _read(self, url: str) -> Document:
        from_tool = is_tool_address(url)
        page = await (self.outside.result(url) if from_tool else self.web.get(url))
        if from_tool or format_of(page) != "html":
            document = await self._read_aside(page)
            self._unread += (f"{page.url}: {warning}" for warning in document.warnings)
            is_encoded = format_of(page) in ("pdf", "ics")
            return self._redacted(page, document) if is_encoded else document
        if self._always:
            return await self._choice.drawn(page)
        plain = document_of(page) if len(page.body) <= LARGE else await self._read_aside(page)
        if plain.slices and sign_of(plain):  # it is to be compared with what the browser shows
            plain = await self.abridged(False)._read_aside(page)
        return await self._choice.better(page, plain)

    def _redacted(self, page: Page, document: Document) -> Document:
        """Secrets in a PDF or in folded lines show only once converted. Quotes are from a clean copy."""
        hide = self.web.redactor
        if not hide or hide.text(document.visible_text) == document.visible_text:
            return document
        html = hide.text(document.tree.html or "")
        self.web.store.put_rendered(
            Page(page.url, html.encode(), "text/html; charset=utf-8", page.fetched_at), page.url
        )
        return parse_html(page.url, html, converted=True)

    async def _read_aside(self, page: Page) -> Document:
        """On a thread, since other pages would time out meanwhile. A large page is in memory only once."""
        key = (page.url, hash(page.body))
        document = self._large.get((*key, False)) or self._large.get((*key, self._abridges))
        if document is None:
            document = await asyncio.to_thread(document_of, page, self.query if self._abridges else None)
            if document.size > LARGE:
                self._large[*key, document.slices is not None] = document
        return document

    async def open_again(self, url: str) -> Document | None:
        """Fetch a page that gave nothing a second time. None if it is the same, or had its second time."""
        store = self.web.store
        before = store.get(url)
        if not self.fetches_again:
            return None
        if before is None or is_local(url) or is_tool_address(url) or store.was_set_aside(before.url):
            return None
        store.set_aside(url)
        document = await self.open(url)
        after = store.get(url)
        return document if after is None or after.body != before.body else None

    @property
    def can_render(self) -> bool:
        """False with --browser never, and once Chromium has turned out to be missing."""
        return self._choice.can_render

    def rendered(self) -> "Pages":
        """A view that draws every page in the browser."""
        view = copy(self)
        view._always = True
        return view

    def abridged(self, is_on: bool = True) -> "Pages":
        """A view in which a very long table may come with a sample of its rows, and the rest in slices."""
        view = copy(self)
        # Secrets are looked for in all the text of a converted document.
        view._abridges = is_on and not self.web.redactor
        return view

    async def search_site(self, url: str, words: str) -> Document:
        """What the search form at `url` finds. Raises FetchFailed, of kind `missing` if there is no form."""
        page = await self.web.get(url)
        plain = document_of(page)
        address = search_address(plain, words, self._guard.is_logged_in(page.url))
        if address and self.web.in_scope(address, page.url):
            self.trust([address])
            found = await self.open(address)
            if found.visible_text != plain.visible_text:  # or else a script does the searching
                return found
        if plain.tree.css_first("script, form") is None:
            raise FetchFailed(url, "it has no search box", "missing")
        found = await self._choice.drawn(page, search=words)
        self._guard.saw(found)
        return found

    async def sitemap(self, source: str) -> list[str]:
        """The addresses in a site's sitemaps that may be followed."""
        return [url for url in await self.web.sitemap(source) if not self._guard.skip(url)]

    def trust(self, urls: Iterable[str]) -> None:
        """For pages that have given rows before, and are opened again without the links that led there."""
        self._guard.trust(FormAddress.of(url).base for url in urls)

    def is_drawn(self, document: Document) -> bool:
        """Whether it is a page as the browser showed it, which has been through its controls."""
        return DRAWN in document.memo

    def is_partly_read(self, url: str) -> bool:
        return url in self.web.cut_short or any(warning.startswith(f"{url}: ") for warning in self._unread)

    def for_recipe(self, recipe: Recipe) -> "Pages":
        # A recipe may come from someone else.
        self.trust(url for url in recipe.start if address_evidence(url) < Evidence.LIKELY)
        return self.rendered() if recipe.rendered else self

    def may_open(self, url: str) -> bool:
        return not self.refusal(url)

    def refusal(self, url: str) -> str:
        """Why a model's or a search's address is not opened. Private networks are refused on connecting."""
        if is_tool_address(url):
            return "" if self.outside.has(url) else _OUT_OF_SCOPE
        is_file = url.strip().lower().startswith("file:")
        if not self.web.in_scope(url, found_on=url if is_file else "http://unknown.invalid/"):
            return _OUT_OF_SCOPE
        self._chosen.add(url)
        refusal = self._guard.skip(url)
        return refusal.reason if refusal else ""

    @property
    def warnings(self) -> list[str]:
        """What was left unread on pages that did open."""
        return list(dict.fromkeys([*self.web.warnings, *self._unread, *self._guard.notes]))

    def may_follow(self, url: str, found_on: str) -> bool:
        """Ask while the page at `found_on` is in hand: its links are the evidence."""
        return self.web.in_scope(url, found_on) and not self._guard.skip(url, found_on)

    def sift(self, document: Document, listed: list[Link]) -> tuple[list[Link], list[FetchFailed]]:
        """A list's links without those that may act, and the records that this leaves with no link."""
        judged = [(link, self.link_refusal(link.url, document.url)) for link in listed]
        kept = [link for link, refusal in judged if not refusal]
        unproven = [(link, refusal) for link, refusal in judged if refusal and not refusal.acts]
        if not unproven:
            return kept, []
        reached = {item_around(link.node).mem_id for link in kept}
        shapes = {shape_of(link.url) for link in kept or listed}
        return kept, [
            FetchFailed(link.url, refusal.reason, "refused")
            for link, refusal in unproven
            if item_around(link.node).mem_id not in reached
            and shape_of(link.url) in shapes
            and not in_menu(document, link.node)
        ]

    def link_refusal(self, url: str, found_on: str) -> Refusal | None:
        """Why a link within the scope is not followed."""
        return self._guard.skip(url, found_on) if self.web.in_scope(url, found_on) else None


def document_of(page: Page, abridged_for: str | None = None) -> Document:
    """Raises FetchFailed for what cannot be read. Given a query, it abridges a very long table."""
    kind = format_of(page)
    if not kind:
        raise FetchFailed(page.url, f"its type, {page.media_type}, cannot be read", "refused")
    try:
        with page_limits(page.url, len(page.body)):
            if kind == "json":
                return _json_document(page)
            html, warnings = (page.text, ()) if kind == "html" else convert(page, kind)
            is_converted, document = kind != "html", None
            if abridged_for is not None and len(html) > LARGE:
                document = abridged(page.url, html, abridged_for, converted=is_converted)
            document = document or parse_html(page.url, html, converted=is_converted)
    except Unreadable as error:
        raise FetchFailed(page.url, str(error), error.kind) from None
    except TooCostly as error:
        raise FetchFailed(page.url, str(error), "too_large") from None
    document.warnings += warnings
    return document


def _json_document(page: Page) -> Document:
    try:
        document = Document(page.url, "", data=parse_json(page.text))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not valid JSON: {error}") from None
    document.size = len(page.text)
    return document
