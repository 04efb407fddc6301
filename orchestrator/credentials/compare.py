"""A page three ways: as it was saved, as it is now with the credentials, and as a stranger gets it.

A site answers an expired session as it does a stranger, often with no error. Only a comparison can tell.
"""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from orchestrator.tasks.kinds import CrawlTask
from orchestrator.tasks.recipes import last_recipe
from skills.recipe import Recipe
from workboard.board import Board
from workboard.redaction.tokens import PLACEHOLDER
from workers.addresses import origin
from workers.extract.document import Document
from workers.extract.links import hop_links
from workers.extract.records import find_records
from workers.extract.replay import read_record
from workers.fetch.client import Web
from workers.fetch.limits import HostLimits
from workers.fetch.pages import Pages, document_of
from workers.fetch.store import PageStore
from workers.limits.deadline import TooCostly
from workers.page import FetchFailed

PAGES_COMPARED = 3  # beside a recipe's start page
_TOKEN_PARAMETER = re.compile(rf"([?&;])[^=?&;#/]+={PLACEHOLDER.pattern}(?:&|(?=[?;]|$))")


class Visitor:
    """Asks for pages apart from the run, each once: they are not saved, and spend no page budget."""

    def __init__(self, web: Web, run: Web, recipes: Sequence[Recipe], is_stranger: bool) -> None:
        self.refused: set[str] = set()
        self._pages = Pages(web).rendered() if any(recipe.rendered for recipe in recipes) else Pages(web)
        self._run = run
        self._recipes = recipes
        self._is_stranger = is_stranger
        self._documents: dict[str, Document | None] = {}

    async def document(self, url: str) -> Document | None:
        if url not in self._documents:
            asked = _without_tokens(url) if self._is_stranger and not logs_in(self._run, origin(url)) else url
            self._pages.trust([asked])
            try:
                self._documents[url] = await self._pages.open(asked)
            except FetchFailed as failure:
                self._documents[url] = None
                if failure.kind == "blocked" or (failure.kind == "missing" and self._is_stranger):
                    self.refused.add(url)
        return self._documents[url]

    async def values(self, url: str) -> list[str] | None:
        """None if the page cannot be had, as when the site is down."""
        if document := await self.document(url):
            return _values(document, self._recipes)
        return [] if url in self.refused else None


class Comparison:
    """For the rows on `board`, whose pages are in `store`."""

    def __init__(self, board: Board, store: PageStore, run: Web, ours: Web, public: Web) -> None:
        self.board = board
        self.store = store
        self._recipes = [recipe for task in board.tasks(CrawlTask) if (recipe := last_recipe(board, task))]
        self.ours = Visitor(ours, run, self._recipes, is_stranger=False)
        self.public = Visitor(public, run, self._recipes, is_stranger=True)

    def sample(self) -> dict[str, list[str]]:
        """By site: the first page that a recipe starts from, and pages with rows from first to last."""
        found = {origin(url): [url] for recipe in reversed(self._recipes) for url in recipe.start[:1]}
        for site, urls in self.pages_with_rows().items():
            spread = (urls[n * (len(urls) - 1) // (PAGES_COMPARED - 1)] for n in range(PAGES_COMPARED))
            found[site] = list(dict.fromkeys([*found.get(site, []), *spread]))
        return found

    def pages_with_rows(self) -> dict[str, list[str]]:
        by_site: dict[str, list[str]] = {}
        for page in self.board.pages():
            if page.rows:
                by_site.setdefault(origin(page.url), []).append(page.url.partition("#")[0])
        return by_site

    def saved_document(self, url: str) -> Document | None:
        page = self.store.get(url)
        try:
            return document_of(page) if page else None
        except FetchFailed:
            return None

    def saved(self, url: str) -> list[str]:
        document = self.saved_document(url)
        return self.values(document) if document else []

    def values(self, document: Document) -> list[str]:
        return _values(document, self._recipes)

    async def differs(self, url: str) -> bool | None:
        """Whether the credentials change the page's values now. None if it cannot be had both ways."""
        if (ours := await self.ours.values(url)) is None or (public := await self.public.values(url)) is None:
            return None
        return ours != public

    async def all_same(self, urls: Sequence[str]) -> bool:
        """Whether the credentials change none of these pages now, and at least one could be had."""
        compared = False
        for url in urls:
            if differs := await self.differs(url):
                return False
            compared |= differs is not None
        return compared


@asynccontextmanager
async def comparing(
    board: Board, store: PageStore, run: Web, limits: HostLimits, cache_home: Path | None = None
) -> AsyncIterator[Comparison]:
    """`cache_home` gets a cache of what is asked for with the run's settings."""
    ours = replace(run.settings, max_pages=None, cache_bytes=run.settings.cache_bytes if cache_home else 0)
    public = replace(ours, headers={}, cookies={}, login=None, credentials_for=None, cache_bytes=0)
    home = cache_home or run.home
    async with (
        Web(run.sources, None, home, ours, limits=limits) as member,
        Web(run.sources, None, home, public, limits=limits) as stranger,
    ):
        # A site that renews its session's cookie may no longer take the one that the user gave.
        member.cookie_jars.update(run.cookie_jars)
        yield Comparison(board, store, run, member, stranger)
        run.cookie_jars.update(member.cookie_jars)


def logs_in(web: Web, site: str) -> bool:
    return any(kind != "token" for kind in web.credential_kinds(site))


def can_compare(web: Web, url: str) -> bool:
    """Whether a stranger would ask for the page in another way."""
    has_token = "token" in web.credential_kinds(origin(url)) and _without_tokens(url) != url
    return has_token or logs_in(web, origin(url))


def _without_tokens(url: str) -> str:
    """The address that a stranger would ask for."""
    while found := _TOKEN_PARAMETER.search(url):
        is_last = not found[0].endswith("&")
        url = url[: found.start()] + ("" if is_last else found[1]) + url[found.end() :]
    return url


def _values(document: Document, recipes: Sequence[Recipe]) -> list[str]:
    """What the recipes see on a page. The rest of it, such as the time or an advert, may differ freely."""
    if not recipes:  # a model that only quoted may have read anything
        return [document.visible_text]
    values = [link.url for recipe in recipes for hop in recipe.route for link in hop_links(document, hop)]
    with suppress(TooCostly):
        for layout in (layout for recipe in recipes for layout in recipe.layouts):
            for record in find_records(document, layout.records):
                values += (claim.text for claim in read_record(record, layout.readings).values())
    # The links of a page that was asked for with a token often carry it on.
    return sorted(map(_without_tokens, values))
