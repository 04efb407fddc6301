"""Search over the job's own sources, which are crawled into a full-text index at the first query."""

import asyncio
from collections import deque

from workers.addresses import origin
from workers.extract.document import Document
from workers.extract.links import is_readable, links
from workers.fetch.pages import Pages
from workers.fetch.scope import is_local
from workers.page import FetchFailed
from workers.search.fulltext import TextIndex
from workers.search.hits import Hit, SearchUnavailable
from workers.search.local import LocalSearch

MAX_PAGES = 1500
MAX_SECONDS = 90.0  # at a polite rate, this is the limit that a public site meets
MAX_TEXT = 60_000
MAX_FORMS = 4


class SiteSearch:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._index = TextIndex()
        self._texts: dict[str, tuple[str, str]] = {}
        self._waiting: deque[str] = deque()
        self._formless: set[str] = set()
        self._crawled = False
        self._lock = asyncio.Lock()

    @property
    def left_pages_out(self) -> bool:
        return bool(self._waiting)

    @property
    def coverage(self) -> str:
        left = f"; {len(self._waiting)} more were not indexed" if self._waiting else ""
        return f"Searched {len(self._texts)} pages of the sources{left}."

    async def search(self, query: str, limit: int, page: int = 1, site: str = "") -> list[Hit]:
        async with self._lock:
            if not self._crawled:
                await self._crawl()
                self._crawled = True
            if self._waiting:
                await self._ask_sites(query, page * limit)
        if not self._texts:
            raise SearchUnavailable("No page of the sources could be read.")
        return await LocalSearch(self._index, self._texts.__getitem__).search(query, limit, page, site)

    async def _crawl(self) -> None:
        web = self._pages.web
        listed = [url for source in web.sources for url in await self._pages.sitemap(source)]
        self._waiting.extend(dict.fromkeys([*web.sources, *listed]))
        seen = set(self._waiting)
        clock = asyncio.get_running_loop().time
        deadline = clock() + MAX_SECONDS
        while self._waiting and len(self._texts) < MAX_PAGES and clock() < deadline:
            wave = [self._waiting.popleft() for _ in range(min(8, len(self._waiting)))]
            for found in await asyncio.gather(*map(self._add, wave)):
                self._waiting.extend(url for url in found if url not in seen)
                seen.update(found)

    async def _ask_sites(self, query: str, limit: int) -> None:
        """What the index lacks, a site's own search form may find."""
        web = self._pages.web
        one_of_each = {origin(source): source for source in reversed(web.sources) if not is_local(source)}
        for source in list(one_of_each.values())[-MAX_FORMS:]:
            if source in self._formless:
                continue
            try:
                menus = {link.url for link in links(await self._pages.open(source))}
                results = await self._pages.search_site(source, query)
            except FetchFailed:
                self._formless.add(source)
                continue
            new = [url for url in self._links(results) if url not in menus and url not in self._texts][:limit]
            await asyncio.gather(*map(self._add, new))
        self._waiting = deque(url for url in self._waiting if url not in self._texts)

    async def _add(self, url: str) -> list[str]:
        try:
            document = await self._pages.open(url)
        except FetchFailed:
            return []
        text = document.visible_text[:MAX_TEXT]
        self._texts[document.url] = (document.title, text)
        self._index.add(document.url, document.title, text)
        return self._links(document)

    def _links(self, document: Document) -> list[str]:
        found = dict.fromkeys(link.url for link in links(document) if is_readable(link.url))
        return [
            each
            for each in found
            if self._pages.web.on_sources(each) and self._pages.may_follow(each, document.url)
        ]
