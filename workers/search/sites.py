"""Search over the job's own sources, which are crawled into a full-text index at the first query."""

import asyncio
from collections import deque

from workers.models.fulltext import TextIndex
from workers.pages import Pages
from workers.reading.links import is_readable, links
from workers.search.hits import Hit, SearchUnavailable
from workers.search.local import LocalSearch
from workers.web.page import FetchFailed

MAX_PAGES = 1500
MAX_SECONDS = 90.0  # at a polite rate, this is the limit that a public site meets
MAX_TEXT = 60_000


class SiteSearch:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._index = TextIndex()
        self._texts: dict[str, tuple[str, str]] = {}
        self._waiting: deque[str] = deque()
        self._crawled = False
        self._lock = asyncio.Lock()

    @property
    def coverage(self) -> str:
        left = f"; {len(self._waiting)} more were not indexed" if self._waiting else ""
        return f"Searched {len(self._texts)} pages of the sources{left}."

    async def search(self, query: str, limit: int) -> list[Hit]:
        async with self._lock:
            if not self._crawled:
                await self._crawl()
                self._crawled = True
        if not self._texts:
            raise SearchUnavailable("No page of the sources could be read.")
        return await LocalSearch(self._index, self._texts.__getitem__).search(query, limit)

    async def _crawl(self) -> None:
        web = self._pages.web
        listed = [url for source in web.sources for url in await web.sitemap(source)]
        self._waiting.extend(dict.fromkeys([*web.sources, *listed]))
        seen = set(self._waiting)
        clock = asyncio.get_running_loop().time
        deadline = clock() + MAX_SECONDS
        while self._waiting and len(self._texts) < MAX_PAGES and clock() < deadline:
            wave = [self._waiting.popleft() for _ in range(min(8, len(self._waiting)))]
            for found in await asyncio.gather(*map(self._add, wave)):
                self._waiting.extend(url for url in found if url not in seen)
                seen.update(found)

    async def _add(self, url: str) -> list[str]:
        try:
            document = await self._pages.open(url)
        except FetchFailed:
            return []
        text = document.visible_text[:MAX_TEXT]
        self._texts[document.url] = (document.title, text)
        self._index.add(document.url, document.title, text)
        found = dict.fromkeys(link.url for link in links(document) if is_readable(link.url))
        return [
            each for each in found if self._pages.web.on_sources(each) and self._pages.may_follow(each, url)
        ]
