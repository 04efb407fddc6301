"""Going through the pages of one list."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable

from workers.pages import Pages
from workers.reading.document import Document
from workers.reading.paging import NextPage, next_pages, same_title
from workers.web.page import FetchFailed

AHEAD = 4  # numbered pages fetched side by side


class Pager:
    """Yields a list's pages with their numbers. It goes on from a page only if told that it had news."""

    def __init__(self, pages: Pages, seen: set[str], on_lost: Callable[[FetchFailed], None]) -> None:
        self._pages = pages
        self._seen = seen
        self._on_lost = on_lost
        self._waiting: dict[str, tuple[int, NextPage, str]] = {}
        self._asked: set[str] = set()
        self._contents: set[int] = set()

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
        for link in next_pages(document):
            known = link.url in self._seen or link.url in self._asked
            if not known and self._pages.may_follow(link.url, document.url):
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
        return document
