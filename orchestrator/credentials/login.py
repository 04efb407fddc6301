"""A table that was read with a login is never replaced by, or mixed with, what the public sees."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from orchestrator.credentials.use import credentials_used
from orchestrator.tasks.kinds import CrawlTask
from orchestrator.tasks.recipes import last_recipe
from skills.recipe import Recipe
from workboard.board import Board
from workboard.errors import BadInput
from workboard.records import Record
from workboard.redaction.tokens import PLACEHOLDER
from workers.addresses import origin
from workers.extract.document import Document
from workers.extract.links import hop_links, links
from workers.extract.records import find_records
from workers.extract.replay import read_record
from workers.fetch.client import Web
from workers.fetch.guard.action_addresses import shape_of
from workers.fetch.guard.actions import acting_links
from workers.fetch.limits import HostLimits
from workers.fetch.pages import Pages, document_of
from workers.fetch.store import PageStore
from workers.limits.deadline import TooCostly
from workers.page import FetchFailed, Page

PAGES_COMPARED = 3  # beside a recipe's start page
_OPTIONS = {"cookie": "--cookie", "header": "--header", "login": "--login"}
_TOKEN_PARAMETER = re.compile(rf"([?&;])[^=?&;#/]+={PLACEHOLDER.pattern}(?:&|(?=[?;]|$))")


class LoginLost(BadInput):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} The table was left as it is. To start afresh, run the job into a new folder."
        )


class MembersPages(Record):
    """The sampled pages that gave other values without the run's credentials than with them."""

    kind = "members pages"
    urls: tuple[str, ...]


class LoginCheck:
    """A site answers an expired session as it does a stranger, often with no error.

    Only a comparison tells that from a real change, so these checks ask for a few pages without credentials.
    """

    def __init__(self, web: Web, home: Path, limits: HostLimits) -> None:
        self._web = web
        self._home = home
        self._limits = limits

    async def require_login_of(self, board: Board, store: PageStore) -> None:
        """Before a resume or a refresh adds to the rows on `board`, whose pages are in `store`."""
        for site, kinds in credentials_used(board).origins.items():
            options = [_OPTIONS[kind] for kind in kinds if kind in _OPTIONS]
            if options and not self._logs_in(site):
                raise LoginLost(
                    f"This run read {site} with {' and '.join(options)}, which is never saved. Give it again."
                )
        known = board.get(MembersPages)
        urls = [url for url in (known.urls if known else self._sample(board)) if self._can_compare(url)]
        if known is None:  # many a key changes nothing but the rate that is allowed
            urls = [url for url in urls if self._logs_in(origin(url))]
        ours = await self._fetch_values(board, urls, logged_in=True)
        if known is None:  # then only a page that has changed can tell
            ours = {url: values for url, values in ours.items() if values != _saved_values(board, store, url)}
        public = await self._fetch_values(board, list(ours), logged_in=False)
        still_differ = {origin(url) for url, values in public.items() if ours[url] != values}
        if lost := sorted(set(map(origin, public)) - still_differ):
            raise LoginLost(
                f"{lost[0]} now gives the same with your credentials as without them, "
                "so they have most likely expired. Log in again."
            )

    async def learn_members_pages(self, board: Board) -> None:
        """After a plan has run to its end, once for each folder."""
        if board.get(MembersPages) is not None:
            return
        was_idle = not self._web.stats.pages_fetched
        urls = [url for url in self._sample(board) if self._logs_in(origin(url)) or not was_idle]
        if public := await self._fetch_values(board, urls, logged_in=False):
            # Where a token is required, an expired one loses its pages, and their rows are kept.
            shown = (url for url in public if public[url] or self._logs_in(origin(url)))
            differ = (url for url in shown if public[url] != _saved_values(board, self._web.store, url))
            board.put(MembersPages(urls=tuple(differ)))

    def _logs_in(self, site: str) -> bool:
        return any(kind in _OPTIONS for kind in self._web.credential_kinds(site))

    def _sample(self, board: Board) -> list[str]:
        settings = self._web.settings
        if not (settings.cookies or settings.headers or settings.login or settings.tokens):
            return []
        return list(filter(self._can_compare, _sample(board)))

    def _can_compare(self, url: str) -> bool:
        has_token = "token" in self._web.credential_kinds(origin(url)) and _without_tokens(url) != url
        return has_token or self._logs_in(origin(url))

    async def _fetch_values(self, board: Board, urls: list[str], logged_in: bool) -> dict[str, list[str]]:
        """From the pages as they are now. Leaves out those that cannot be had, as when the site is down."""
        if not urls:
            return {}
        settings = replace(self._web.settings, cache_bytes=0, max_pages=None)
        if not logged_in:
            settings = replace(settings, headers={}, cookies={}, login=None, credentials_for=None)
        recipes, found = _recipes(board), {}
        async with Web(self._web.sources, None, self._home, settings, limits=self._limits) as web:
            pages = Pages(web).rendered() if any(recipe.rendered for recipe in recipes) else Pages(web)
            for url in urls:
                asked = url if logged_in or self._logs_in(origin(url)) else _without_tokens(url)
                pages.trust([asked])
                try:
                    found[url] = _values(await pages.open(asked), recipes)
                except FetchFailed as failure:
                    if failure.kind == "blocked" or (failure.kind == "missing" and not logged_in):
                        found[url] = []
        return found


def require_same_account_links(earlier: Board, before: PageStore, now: PageStore) -> None:
    """For a run that did not record its credentials: it was logged in if it saw links such as Log out."""
    if credentials_used(earlier).is_complete or earlier.get(MembersPages):
        return
    for url in _sample(earlier):
        old, new = before.get(url), now.get(url)
        if old and new and (had := _account_links(old)) and had.isdisjoint(_account_links(new)):
            raise LoginLost(
                f"{url} had the links of a logged-in page, and has lost them. "
                "If this run used --cookie, --header or --login, give one that is still valid."
            )


def _without_tokens(url: str) -> str:
    """The address that a stranger would ask for."""
    while found := _TOKEN_PARAMETER.search(url):
        is_last = not found[0].endswith("&")
        url = url[: found.start()] + ("" if is_last else found[1]) + url[found.end() :]
    return url


def _recipes(board: Board) -> list[Recipe]:
    return [recipe for task in board.tasks(CrawlTask) if (recipe := last_recipe(board, task))]


def _sample(board: Board) -> list[str]:
    """Of each site, the first page that a recipe starts from, and pages with rows from first to last."""
    starts = {origin(url): url for recipe in reversed(_recipes(board)) for url in recipe.start[:1]}
    by_site: dict[str, list[str]] = {}
    for page in board.pages():
        if page.rows:
            by_site.setdefault(origin(page.url), []).append(page.url.partition("#")[0])
    last = PAGES_COMPARED - 1
    spread = (urls[n * (len(urls) - 1) // last] for urls in by_site.values() for n in range(PAGES_COMPARED))
    return list(dict.fromkeys([*starts.values(), *spread]))


def _saved_values(board: Board, store: PageStore, url: str) -> list[str]:
    page = store.get(url)
    try:
        return _values(document_of(page), _recipes(board)) if page else []
    except FetchFailed:
        return []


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


def _account_links(page: Page) -> set[str]:
    """The links that act and that no record repeats."""
    try:
        document = document_of(page)
    except FetchFailed:
        return set()
    shapes = Counter(map(shape_of, acting_links(document, links(document), True)[0]))
    return {shape for shape, count in shapes.items() if count == 1}
