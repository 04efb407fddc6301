"""Going through a list that a drop-down list may divide: its own pages, and then those of each other part."""

from collections.abc import AsyncIterator, Callable, Hashable, Iterable

from workers.addresses import origin
from workers.crawl.pager import Pager
from workers.crawl.parts import Parts, other_parts
from workers.extract.document import Document
from workers.extract.paging import next_pages
from workers.fetch.forms.addresses import FormAddress
from workers.fetch.pages import Pages
from workers.page import FetchFailed

IDLE_PARTS = 2  # that repeat known rows, before a drop-down list is taken for a setting
COMBINED = "several drop-down lists divide the list, and their combinations were not read"
SHARED_PAGES = "its later pages have the same addresses as those of another choice"


class DividedList:
    """Another order or currency looks like another part, until it shows only keys that are known."""

    def __init__(self, pages: Pages, seen: set[str], on_lost: Callable[[FetchFailed], None]) -> None:
        self._pages = pages
        self._seen = seen
        self._on_lost = on_lost
        self._keys: set[int] | None = None  # of the rows so far, if the list may have other parts
        self._part: Document | None = None  # the first page of the part in hand
        self._repeats = 0  # parts of the control in hand that had only known keys
        self.pager = Pager(pages, seen, on_lost)  # of the part in hand

    async def walk(self, first: Document, asked: str, is_start: bool) -> AsyncIterator[tuple[int, Document]]:
        """`asked` is the address that gave `first`, and `is_start` says that no link led there."""
        if first.tree.css_first("select") or FormAddress.of(asked).choice:
            self._keys = set()
        last = 0
        async for number, document in self.pager.walk(first):
            last = max(last, number)
            yield number, document
        if not self.pager.has_gone_on or self._keys is None:
            return
        try:
            controls = await other_parts(self._pages, first, asked, is_start)
        except FetchFailed as failure:
            self._on_lost(failure)
            return
        fruitful = 0
        for parts in controls:
            known = len(self._keys)
            async for part in self._first_pages(parts, first, self._keys):
                before = last
                self._part, self.pager = part, Pager(self._pages, self._seen, self._on_lost, before)
                async for number, document in self.pager.walk(part):
                    last = max(last, number)
                    yield number, document
            fruitful += len(self._keys) > known
        if fruitful > 1:
            self._on_lost(FetchFailed(FormAddress(first.url, "combinations").url, COMBINED, "refused"))

    def repeats(self, document: Document, keys: Iterable[Hashable]) -> bool:
        """Whether a drop-down list led to the page, and its rows are known. Ask once of each with rows."""
        if self._keys is None:
            return False
        known = len(self._keys)
        self._keys.update(map(hash, keys))
        repeats = document is self._part and len(self._keys) == known
        self._repeats += repeats
        return repeats

    async def _first_pages(self, parts: Parts, first: Document, keys: set[int]) -> AsyncIterator[Document]:
        """Of each part in turn, for as long as the control may be more than a setting."""
        control, known, self._repeats = (origin(first.url), parts.control), len(keys), 0
        for url in parts.urls:
            if control in self._pages.settings_lists:
                return
            part = await self._open(url, is_wanted=parts.is_certain or len(keys) > known)
            if part and part.language not in ("", first.language):
                self._repeats += 1
            elif part:
                yield part
            if self._repeats >= IDLE_PARTS and len(keys) == known and not parts.is_certain:
                self._pages.settings_lists.add(control)
        if parts.is_certain and self._repeats and len(keys) == known:
            self._pages.web.warn(
                f"The other choices of a drop-down list on {first.url} gave the same keys, and were left out."
            )

    async def _open(self, url: str, is_wanted: bool) -> Document | None:
        if url in self._seen:
            return None
        try:
            part = await self._pages.open(url)
        except FetchFailed as failure:
            if is_wanted or failure.kind != "missing":
                self._on_lost(failure)
            return None
        address = FormAddress.of(part.url)
        # Such a site keeps the choice in its session, and a page is saved only once.
        if address.choice and any(link.same_list and link.url in self._seen for link in next_pages(part)):
            self._on_lost(FetchFailed(address._replace(page=2).url, SHARED_PAGES, "refused"))
        return None if part.url in self._seen else part
