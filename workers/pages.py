"""Fetched pages, opened for reading."""

import asyncio
from copy import copy
from pathlib import Path
from weakref import WeakValueDictionary

from skills.recipe import Recipe
from workers.deadline import TooCostly, page_limits
from workers.documents.convert import convert, format_of
from workers.documents.markup import Unreadable
from workers.outside_tools import OutsideTools, is_tool_address
from workers.parsing import LARGE, parse_html
from workers.reading.document import Document
from workers.reading.embedded import parse_json
from workers.web.browser.choice import Choice
from workers.web.browser.forms import search_address
from workers.web.client import Web
from workers.web.page import FetchFailed, Page


class Pages:
    def __init__(self, web: Web, mcp_config: Path | None = None) -> None:
        self.web = web
        self.outside = OutsideTools(web, mcp_config)
        self._choice = Choice(web, document_of)
        self._unread: list[str] = []
        self._large: WeakValueDictionary[tuple[str, int], Document] = WeakValueDictionary()
        self._always = web.settings.browser == "always"

    async def open(self, url: str) -> Document:
        """Raises FetchFailed or OutOfPages."""
        from_tool = is_tool_address(url)
        page = await (self.outside.result(url) if from_tool else self.web.get(url))
        if from_tool or format_of(page) != "html":
            document = await self._read_aside(page)
            self._unread += (f"{page.url}: {warning}" for warning in document.warnings)
            return document
        if self._always:
            return await self._choice.drawn(page)
        plain = document_of(page) if len(page.body) <= LARGE else await self._read_aside(page)
        return await self._choice.better(page, plain)

    async def _read_aside(self, page: Page) -> Document:
        """On a thread, since other pages would time out meanwhile. A large page is in memory only once."""
        key = (page.url, hash(page.body))
        if (document := self._large.get(key)) is None:
            document = await asyncio.to_thread(document_of, page)
            if document.size > LARGE:
                self._large[key] = document
        return document

    @property
    def can_render(self) -> bool:
        """False with --browser never, and once Chromium has turned out to be missing."""
        return self._choice.can_render

    def rendered(self) -> "Pages":
        """A view that draws every page in the browser."""
        view = copy(self)
        view._always = True
        return view

    async def search_site(self, url: str, words: str) -> Document:
        """What the search form at `url` finds. Raises FetchFailed, of kind `missing` if there is no form."""
        page = await self.web.get(url)
        plain = document_of(page)
        address = search_address(plain, words)
        if address and self.may_follow(address, page.url):
            found = await self.open(address)
            if found.visible_text != plain.visible_text:  # or else a script does the searching
                return found
        if plain.tree.css_first("script, form") is None:
            raise FetchFailed(url, "it has no search box", "missing")
        return await self._choice.drawn(page, search=words)

    def is_partly_read(self, url: str) -> bool:
        return url in self.web.cut_short or any(warning.startswith(f"{url}: ") for warning in self._unread)

    def for_recipe(self, recipe: Recipe) -> "Pages":
        return self.rendered() if recipe.rendered else self

    def may_open(self, url: str) -> bool:
        """For an address that came from a model or a search. Private networks are refused on connecting."""
        if is_tool_address(url):
            return self.outside.has(url)
        is_file = url.strip().lower().startswith("file:")
        return self.web.in_scope(url, found_on=url if is_file else "http://unknown.invalid/")

    @property
    def warnings(self) -> list[str]:
        """What was left unread on pages that did open."""
        return list(dict.fromkeys([*self.web.warnings, *self._unread]))

    def may_follow(self, url: str, found_on: str) -> bool:
        return self.web.in_scope(url, found_on)


def document_of(page: Page) -> Document:
    """Raises FetchFailed for what cannot be read."""
    kind = format_of(page)
    if not kind:
        raise FetchFailed(page.url, f"its type, {page.media_type}, cannot be read", "refused")
    try:
        with page_limits(page.url, len(page.body)):
            if kind == "json":
                return _json_document(page)
            html, warnings = (page.text, ()) if kind == "html" else convert(page, kind)
            document = parse_html(page.url, html, converted=kind != "html")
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
