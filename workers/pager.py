"""Going through the pages of one list."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable

from workers.pages import Pages
from workers.reading.document import Document
from workers.reading.paging import NextPage, next_pages, same_title
from workers.web.page import FetchFailed

AHEAD = 4  # numbered pages fetched side by side
EMPTY_PAGES = 3  # in a row, before a list is taken to have ended
NOTICE_LINES = 4  # the most that a page needs to say that the list is over


class Pager:
    """Yields a list's pages with their numbers. It goes on from a page only if told that it had news."""

    def __init__(self, pages: Pages, seen: set[str], on_lost: Callable[[FetchFailed], None]) -> None:
        self._pages = pages
        self._seen = seen
        self._on_lost = on_lost
        self._waiting: dict[str, tuple[int, NextPage, str]] = {}
        self._asked: set[str] = set()
        self._contents: set[int] = set()
        self._same_list: set[str] = set()
        self._last_full: Document | None = None
        self._empty: list[tuple[int, str]] = []  # since then; with no address, there is nothing to report

    async def walk(self, first: Document) -> AsyncIterator[tuple[int, Document]]:
        self._seen.add(first.url)
        yield 1, first
        while self._waiting:
            wave = sorted(self._waiting.values(), key=lambda item: item[0])[:AHEAD]
            opened = await asyncio.gather(*(self._open(link, title) for _, link, title in wave))
            for (number, link, _), document in zip(wave, opened, strict=True):
                del self._waiting[link.url]
                if document is not None:
                    yield number, document

    def is_news(self, content: Hashable) -> bool:
        """False for the same list under another address, which is also how endless pagers end."""
        digest = hash(content)
        known = digest in self._contents
        self._contents.add(digest)
        return not known

    def go_on_from(self, document: Document, number: int) -> None:
        for earlier, url in self._empty:
            if url and earlier < number:
                self._lose(url)
        self._last_full, self._empty = document, []
        self._follow(document, number)

    def found_nothing(self, document: Document, number: int, filtered: bool = False) -> None:
        """A later page with no records is the list's end, unless it holds other matter or rows follow."""
        if self._last_full is None or document.url not in self._same_list:
            return
        lines = set(document.visible_text.split("\n")) - set(self._last_full.visible_text.split("\n"))
        wordy = sum(any(map(str.isalpha, line)) for line in lines) > NOTICE_LINES
        lost = not filtered and (wordy or not same_title(self._last_full.title, document.title))
        if lost:
            self._lose(document.url)
        self._empty.append((number, "" if lost or filtered else document.url))
        if len(self._empty) < EMPTY_PAGES:
            self._follow(document, number)

    def _lose(self, url: str) -> None:
        self._on_lost(
            FetchFailed(url, "it is a page of the list, but no row could be read from it", "missing")
        )

    def _follow(self, document: Document, number: int) -> None:
        for link in next_pages(document):
            known = link.url in self._seen or link.url in self._asked
            if known:
                continue
            if link.same_list and (refusal := self._pages.link_refusal(link.url, document.url)):
                self._asked.add(link.url)
                self._on_lost(FetchFailed(link.url, refusal.reason, "refused"))
            elif self._pages.may_follow(link.url, document.url):
                self._asked.add(link.url)
                self._waiting[link.url] = (link.number or number + 1, link, document.title)

    async def _open(self, link: NextPage, title: str) -> Document | None:
        try:
            document = await self._pages.open(link.url)
        except FetchFailed as failure:
            self._on_lost(failure)
            return None
        if document.url in self._seen or not (link.same_list or same_title(title, document.title)):
            return None
        self._seen.update((link.url, document.url))
        if link.same_list:
            self._same_list.add(document.url)
        return document
