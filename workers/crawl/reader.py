"""The crawl's worker: reads pages with a recipe, and says what it found. It writes nothing."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from skills.recipe import Recipe
from workboard.claims import Rows
from workers.crawl.divided import DividedList
from workers.crawl.listing import Target
from workers.crawl.mending import Mender
from workers.crawl.pool import ReadingPool
from workers.crawl.record_pages import Fitted, RecordPage, Unfitted, read_record_pages
from workers.crawl.sliced import PackedRows, read_slices, reads_in_slices
from workers.extract.document import Document
from workers.extract.paging import stated_total
from workers.extract.records import near_misses
from workers.extract.replay import PageReading, read_page
from workers.extract.reworded import forms_of, has_other_headers, match_headers
from workers.fetch.pages import Pages
from workers.limits.deadline import Stopped, TooCostly
from workers.page import FetchFailed

LANES = 8  # pages that one worker has in flight
PAGES_TOGETHER = 25  # in a quick crawl: one kind of work at a time is faster, and can go to another process
PAGES_TIMED = 150
QUICK_RATE = 40  # pages a second

_Unread = list[tuple[Target, RecordPage]]


class RowsRead(NamedTuple):
    """All that one page gives."""

    target: Target  # with the page's final address
    url: str  # the page's name on the board
    position: tuple[int, ...]
    rows: Rows
    language: str
    gaps: tuple[str, ...]  # the columns that some row lacks
    totals: int = 0  # rows that were left out for summing others up
    is_mended: bool = False  # with pages that an earlier reading of it did not have


class PageOpened(NamedTuple):
    """The page was there, so an earlier failure no longer counts."""

    url: str


class PageLost(NamedTuple):
    target: Target
    failure: FetchFailed  # of the target's own page, or of a later page of its list


class Misfit(NamedTuple):
    """A page that no layout fits: another template, or an apology served as a page."""

    target: Target
    length: int  # of its text
    checksum: int


class NearMiss(NamedTuple):
    """A table that was left out for a header or two."""

    url: str
    headers: str


class StatedTotal(NamedTuple):
    rows: int | None  # None if the list states none


PageResult = RowsRead | PageOpened | PageLost | Misfit | NearMiss | StatedTotal


class PageReader:
    def __init__(
        self,
        pages: Pages,
        recipe: Recipe,
        columns: Sequence[str],
        seen: set[str],
        pool: ReadingPool | None = None,
    ) -> None:
        """`seen` holds the addresses read so far with this recipe, and grows: a page gives its rows once."""
        self.pages = pages.for_recipe(recipe).abridged(reads_in_slices(recipe.layouts))
        self.recipe = recipe
        self.columns = columns
        self.seen = seen
        self._mender = Mender(self.pages.abridged(False))
        self._key_columns = {column for layout in recipe.layouts for column in layout.required}
        self._one_record_each = all(layout.records.kind == "page" for layout in recipe.layouts)
        self._pool = pool if self._one_record_each else None
        self._turns: deque[float] = deque(maxlen=PAGES_TIMED)  # when the last pages were taken up

    async def read_all(
        self, targets: Sequence[Target], take: Callable[[PageResult], None], last_try: bool = False
    ) -> None:
        """Hands over each result as it comes, since one list can be longer than memory or the budget.

        On the `last_try`, a page that does not fit gives what it can instead of a `Misfit`.
        """
        pending, pool = iter(targets), None if last_try else self._pool
        parts: list[_Unread] = [[]]

        async def lane() -> None:
            for target in pending:
                try:
                    page = await self.pages.plain(target.url) if pool and self._is_quick() else None
                except FetchFailed as failure:
                    for result in await self._lost(target, failure):
                        take(result)
                    continue
                if pool and page:
                    parts[-1].append((target, RecordPage(page, target.entry, self.pages.is_usual(page))))
                    if len(parts[-1]) == PAGES_TOGETHER:
                        group.create_task(self._read_together(pool, parts[-1], take))
                        parts.append([])
                else:
                    async for result in self._read(target, last_try):
                        take(result)

        try:
            async with asyncio.TaskGroup() as group:
                if targets:
                    await asyncio.wait([group.create_task(lane()) for _ in targets[:LANES]])
                if pool and parts[-1]:
                    await self._read_together(pool, parts[-1], take)
        finally:
            # What was fetched before the page budget ran out belongs in the table.
            for part in filter(None, parts):
                with suppress(Stopped):
                    self._take_all(part, read_record_pages(self.recipe.layouts, [p for _, p in part]), take)

    def _is_quick(self) -> bool:
        """Ask once for each page. Those of a slow site are read as they come, so that its rows show."""
        self._turns.append(time.monotonic())
        return len(self._turns) == PAGES_TIMED and self._turns[-1] - self._turns[0] < PAGES_TIMED / QUICK_RATE

    async def _read_together(
        self, pool: ReadingPool, part: _Unread, take: Callable[[PageResult], None]
    ) -> None:
        found = await pool.read(self.recipe.layouts, [page for _, page in part])
        for target in self._take_all(part, found, take):
            async for result in self._read(target, last_try=False):
                take(result)

    def _take_all(
        self, part: _Unread, found: Sequence[Fitted | Unfitted | None], take: Callable[[PageResult], None]
    ) -> list[Target]:
        """Empties `part`, and gives the pages that have yet to be read."""
        left, pages = [], part.copy()
        part.clear()
        for (target, (page, _, _)), result in zip(pages, found, strict=True):
            if result is None:
                left.append(target)
                continue
            take(PageOpened(target.url))
            if page.url in self.seen and not target.again:
                continue
            self.seen.add(page.url)
            if isinstance(result, Unfitted):
                take(Misfit(target, *result))
            else:
                reading = PageReading(result.rows, result.incomplete, fitted=True)
                take(self._rows(target, page.url, result.language, reading, 1))
        return left

    async def _lost(self, target: Target, failure: FetchFailed) -> list[PageResult]:
        if not target.entry:
            return [PageLost(target, failure)]
        # What the list said about the item is still known.
        blank = Document(target.url, "")
        known = self._rows(target, target.url, "", read_page(blank, self.recipe.layouts, target.entry), 1)
        return [*await self._mended(target, blank, known), PageLost(target, failure)]

    async def _read(self, target: Target, last_try: bool) -> AsyncIterator[PageResult]:
        try:
            first = await self.pages.open(target.url)
        except FetchFailed as failure:
            for result in await self._lost(target, failure):
                yield result
            return
        yield PageOpened(target.url)
        if first.url in self.seen and not (target.again or last_try):
            return
        failures: list[FetchFailed] = []
        rule = self.recipe.layouts[0].records
        divided = DividedList(self.pages, set() if last_try else self.seen, failures.append)
        async for number, document in divided.walk(first, target.url, is_start=not self.recipe.route):
            try:
                if document is not first and has_other_headers(document, rule):
                    if document.slices:  # each would be parsed with its headers unmatched
                        document = await self.pages.abridged(False).open(document.url)
                    match_headers(document, rule, forms_of(first, rule))
                results = list(self._read_one(target, document, number, document is first, divided, last_try))
            except FetchFailed as failure:
                results = [PageLost(target, failure)]
            except TooCostly as error:
                results = [PageLost(target, FetchFailed(document.url, str(error), "too_large"))]
            for result in results:
                for each_result in await self._mended(target, document, result):
                    yield each_result
        for each in failures:
            yield PageLost(target, each)

    async def _mended(self, target: Target, document: Document, result: PageResult) -> list[PageResult]:
        # Slices have no clipped text, and their placeholders are in doubt already.
        if not (isinstance(result, RowsRead) and isinstance(result.rows, list)):
            return [result]
        mended = await self._mender.mend(document, result.rows, self._one_record_each)
        return [
            result._replace(rows=mended.rows, is_mended=mended.is_new),
            *map(PageOpened, mended.opened),
            *(PageLost(target, failure) for failure in mended.unreached),
        ]

    def _is_news(self, divided: DividedList, document: Document, rows: Rows) -> bool:
        content = tuple(hash(tuple([claim.text for claim in row])) for row in rows)
        keys = (tuple(c.text for c in row if c.column in self._key_columns) or row[0].text for row in rows)
        return not divided.repeats(document, keys) and divided.pager.is_news(content)

    def _read_one(
        self,
        target: Target,
        document: Document,
        number: int,
        is_first: bool,
        divided: DividedList,
        last_try: bool,
    ) -> Iterator[PageResult]:
        layouts, packed = self.recipe.layouts, None
        if document.slices:
            reading, packed = read_slices(document.slices(), layouts, target.entry)
        else:
            reading = read_page(document, layouts, target.entry)
        rows: Rows = packed or reading.rows
        for table in near_misses(document, layouts[0].records):
            yield NearMiss(document.url, " | ".join(table.headers))
        if is_first and not reading.fitted and not last_try:
            yield Misfit(target, *Unfitted.of(document))
        elif self._one_record_each:
            yield self._rows(target, document.url, document.language, reading, number)
        elif not (reading.fitted or reading.incomplete or is_first):
            yield PageOpened(document.url)
            divided.pager.found_nothing(document, number)
        elif not rows or self._is_news(divided, document, rows):
            # A source in the middle of a list leads to a page 1 that is not the target.
            own = target if is_first else target._replace(url=document.url)
            yield self._rows(own, document.url, document.language, reading, number, packed)
            if reading.fitted and self.recipe.paged:
                divided.pager.go_on_from(document, number)
            if is_first and not self.recipe.route:
                yield StatedTotal(stated_total(document))

    def _rows(
        self,
        target: Target,
        final_url: str,
        language: str,
        reading: PageReading,
        number: int,
        packed: PackedRows | None = None,
    ) -> RowsRead:
        url = target.url if number == 1 else final_url
        keyed, columns = packed or reading.rows, len(self.columns)
        short = {frozenset(claim.column for claim in row) for row in keyed if len(row) < columns}
        # The merge sets rows with no key aside, and counts them.
        rows = packed or reading.rows.copy()
        rows.extend(reading.incomplete)
        return RowsRead(
            target if final_url == target.url else target._replace(url=final_url),
            f"{url}#{target.again}" if target.again else url,
            (*target.position, number),
            rows,
            language,
            tuple(name for name in self.columns if any(name not in row for row in short)) if short else (),
            reading.totals,
        )
