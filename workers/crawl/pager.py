"""Going through the pages of one list."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Hashable
from typing import NamedTuple

from workers.extract.document import Document
from workers.extract.paging import NextPage, next_pages, same_title
from workers.fetch.forms.addresses import FormAddress
from workers.fetch.forms.pagers import turns
from workers.fetch.pages import Pages
from workers.page import FetchFailed

AHEAD = 4  # numbered pages fetched side by side
EMPTY_PAGES = 3  # in a row, before a list is taken to have ended
NOTICE_LINES = 4  # the most that a page needs to say that the list is over
NOTICE_CHARACTERS = 300
MAX_PAGES = 10_000  # of one list in one command, unless the user sets a page budget


class _Waiting(NamedTuple):
    number: int
    link: NextPage
    title: str  # of the page that has the link


class _Empty(NamedTuple):
    document: Document
    number: int
    filtered: bool


class Pager:
    """Yields a list's pages with their numbers. It goes on from a page only if told that it had news."""

    def __init__(
        self, pages: Pages, seen: set[str], on_lost: Callable[[FetchFailed], None], before: int = 0
    ) -> None:
        """`before` is added to the page numbers, for a later part of a list."""
        self._before = before
        self._pages = pages
        self._seen = seen
        self._on_lost = on_lost
        self._waiting: dict[str, _Waiting] = {}
        self._asked: set[str] = set()
        self._guessed: set[str] = set()
        self._contents: set[int] = set()
        self._same_list: set[str] = set()
        self._last_full: Document | None = None
        self._just_empty: _Empty | None = None
        self._empty: list[tuple[int, str]] = []  # since then; with no address, there is nothing to report
        self._fetched = 0
        self._posted: dict[str, bool] = {}  # and whether the pager shows that there is such a page
        self._in_hand = ""

    @property
    def has_gone_on(self) -> bool:
        return self._last_full is not None

    async def walk(self, first: Document) -> AsyncIterator[tuple[int, Document]]:
        self._seen.add(first.url)
        yield self._before + 1, first
        while self._waiting:
            wave = sorted(self._waiting.values(), key=lambda each: each.number)[:AHEAD]
            if self._fetched >= MAX_PAGES and self._pages.web.settings.max_pages is None:
                reason = f"its list may never end: {MAX_PAGES:,} pages were fetched, and this one comes next"
                self._on_lost(FetchFailed(wave[0].link.url, reason, "too_large"))
                return
            for waiting, document in zip(wave, await asyncio.gather(*map(self._open, wave)), strict=True):
                del self._waiting[waiting.link.url]
                if document is None:
                    continue
                self._in_hand = document.url
                yield waiting.number, document
                if fresh := await self._second_look(waiting.link.url):
                    yield waiting.number, fresh
                if self._just_empty:
                    self._settle(*self._just_empty)
                    self._just_empty = None

    def is_news(self, content: Hashable) -> bool:
        """False for the same list under another address, which is also how most endless pagers end."""
        digest = hash(content)
        known = digest in self._contents
        self._contents.add(digest)
        if known and self._posted.get(self._in_hand):
            reason = "the pager names this page, but the site answered with an earlier one"
            self._on_lost(FetchFailed(self._in_hand, reason, "missing"))
        return not known

    def go_on_from(self, document: Document, number: int) -> None:
        for earlier, url in self._empty:
            if url and earlier < number:
                self._lose(url)
        self._last_full, self._empty = document, []
        self._follow(document, number, self._later_pages(document))

    def found_nothing(self, document: Document, number: int, filtered: bool = False) -> None:
        """`filtered` says that the page has records, and none of them is wanted."""
        if self._last_full and document.url in self._same_list:
            self._just_empty = _Empty(document, number, filtered)

    def _later_pages(self, document: Document) -> list[NextPage]:
        """By its links or, with no such pager, by its other controls."""
        links = next_pages(document)
        if any(link.same_list for link in links) or self._pages.is_drawn(document):
            return links
        address = FormAddress.of(document.url)
        offered = turns(document, self._pages.web.link_guard.is_logged_in(document.url))
        for number, (sent, is_named, refusal) in sorted(offered.items()):
            url = address._replace(page=number).url
            if sent is None:
                self._on_lost(FetchFailed(url, refusal, "refused"))
                break
            if sent.is_post:
                # One at a time, since each is sent from the page before it.
                self._posted[url] = is_named
                return [*links, NextPage(url, number, True)]
            self._pages.trust([sent.url])
            links.append(NextPage(sent.url, number if is_named else None, True))
        return links

    async def _second_look(self, url: str) -> Document | None:
        """A passing fault is often served as an ordinary page."""
        if self._just_empty is None or self._just_empty.filtered or url in self._guessed:
            return None
        try:
            fresh = await self._pages.open_again(url)
        except FetchFailed as failure:
            self._on_lost(failure)
            self._just_empty = None
            return None
        if fresh:
            self._just_empty = None
        return fresh

    def _settle(self, document: Document, number: int, filtered: bool) -> None:
        """A later page with no records is the list's end, unless it holds other matter or rows follow."""
        if self._last_full is None or document.url in self._guessed:
            return
        lines = set(document.visible_text.split("\n")) - set(self._last_full.visible_text.split("\n"))
        wordy = sum(any(map(str.isalpha, line)) for line in lines) > NOTICE_LINES
        is_named = self._posted.get(document.url, False)
        lost = not filtered and (wordy or is_named or not same_title(self._last_full.title, document.title))
        if lost:
            self._lose(document.url)
        self._empty.append((number, "" if lost or filtered else document.url))
        if len(self._empty) >= EMPTY_PAGES:
            return
        links = self._later_pages(document)
        # An apology has no pager, and only the page after it can show that the list goes on.
        if not (links or self._waiting or filtered or document.url in self._posted) and (
            guess := _following(document.url, self._last_full.url)
        ):
            self._guessed.add(guess)
            self._pages.trust([guess])  # it differs from a page of the list only by its number
            links = [NextPage(guess, None, True)]
        self._follow(document, number, links)

    def _lose(self, url: str) -> None:
        self._on_lost(
            FetchFailed(url, "it is a page of the list, but no row could be read from it", "missing")
        )

    def _follow(self, document: Document, number: int, links: list[NextPage]) -> None:
        for link in links:
            if link.url in self._seen or link.url in self._asked:
                continue
            waiting = _Waiting(
                self._before + link.number if link.number else number + 1, link, document.title
            )
            if link.url in self._posted:
                self._asked.add(link.url)
                self._waiting[link.url] = waiting
            elif link.same_list and (refusal := self._pages.link_refusal(link.url, document.url)):
                self._asked.add(link.url)
                self._on_lost(FetchFailed(link.url, refusal.reason, "refused"))
            elif self._pages.may_follow(link.url, document.url):
                self._asked.add(link.url)
                self._waiting[link.url] = waiting

    async def _open(self, waiting: _Waiting) -> Document | None:
        number, link, title = waiting
        self._fetched += not self._pages.web.store.has(link.url)
        try:
            document = await self._pages.open(link.url)
            is_foreign = not (link.same_list or same_title(title, document.title))
            if is_foreign and (number > 2 or len(document.visible_text) < NOTICE_CHARACTERS):
                document = await self._pages.open_again(link.url) or document
        except FetchFailed as failure:
            is_beside_the_list = failure.kind == "missing" and not (link.same_list or link.says_next)
            if link.url not in self._guessed and not is_beside_the_list:
                self._on_lost(failure)
            return None
        if document.url in self._seen or not (link.same_list or same_title(title, document.title)):
            return None
        self._seen.update((link.url, document.url))
        if link.same_list:
            self._same_list.add(document.url)
        return document


def _following(url: str, previous: str) -> str | None:
    """The address one step further than `previous` and `url`, as `?page=5` after `?page=3` and `?page=4`."""
    parts, before = re.split(r"(\d{1,9})", url), re.split(r"(\d{1,9})", previous)
    if len(parts) == len(before):
        changed = [index for index, pair in enumerate(zip(parts, before, strict=True)) if pair[0] != pair[1]]
        if len(changed) != 1 or not changed[0] % 2:
            return None
        index, step = changed[0], int(parts[changed[0]]) - int(before[changed[0]])
    elif len(parts) == len(before) + 2:
        # A first page has no number: the second is page 2, or starts at an offset of one page's rows.
        index = -2
        step = int(parts[index]) if int(parts[index]) > 2 else 1
    else:
        return None
    parts[index] = str(int(parts[index]) + step).zfill(len(parts[index]))
    return "".join(parts) if step > 0 else None
