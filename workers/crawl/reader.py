"""The crawl's worker: reads pages with a recipe, and says what it found. It writes nothing."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import NamedTuple

from skills.recipe import Recipe
from workboard.claims import Claim
from workers.crawl.divided import DividedList
from workers.crawl.listing import Target
from workers.crawl.mending import Mender
from workers.extract.document import Document
from workers.extract.paging import stated_total
from workers.extract.records import near_misses
from workers.extract.replay import PageReading, read_page
from workers.extract.reworded import forms_of, has_other_headers, match_headers
from workers.fetch.pages import Pages
from workers.limits.deadline import TooCostly
from workers.page import FetchFailed

LANES = 8  # pages that one worker has in flight


class RowsRead(NamedTuple):
    """All that one page gives."""

    target: Target  # with the page's final address
    url: str  # the page's name on the board
    position: tuple[int, ...]
    rows: list[list[Claim]]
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
    def __init__(self, pages: Pages, recipe: Recipe, columns: Sequence[str], seen: set[str]) -> None:
        """`seen` holds the addresses read so far with this recipe, and grows: a page gives its rows once."""
        self.pages = pages.for_recipe(recipe)
        self.recipe = recipe
        self.columns = columns
        self.seen = seen
        self._mender = Mender(self.pages)
        self._key_columns = {column for layout in recipe.layouts for column in layout.required}
        self._one_record_each = all(layout.records.kind == "page" for layout in recipe.layouts)

    async def read_all(
        self, targets: Sequence[Target], take: Callable[[PageResult], None], last_try: bool = False
    ) -> None:
        """Hands over each result as it comes, since one list can be longer than memory or the budget.

        On the `last_try`, a page that does not fit gives what it can instead of a `Misfit`.
        """
        pending = iter(targets)

        async def lane() -> None:
            for target in pending:
                async for result in self._read(target, last_try):
                    take(result)

        async with asyncio.TaskGroup() as lanes:
            for _ in range(min(LANES, len(targets))):
                lanes.create_task(lane())

    async def _read(self, target: Target, last_try: bool) -> AsyncIterator[PageResult]:
        try:
            first = await self.pages.open(target.url)
        except FetchFailed as failure:
            if target.entry:
                # What the list said about the item is still known.
                blank = Document(target.url, "")
                known = self._rows(target, blank, read_page(blank, self.recipe.layouts, target.entry), 1)
                for each_result in await self._mended(target, blank, known):
                    yield each_result
            yield PageLost(target, failure)
            return
        yield PageOpened(target.url)
        if first.url in self.seen and not (target.again or last_try):
            return
        failures: list[FetchFailed] = []
        divided = DividedList(self.pages, set() if last_try else self.seen, failures.append)
        async for number, document in divided.walk(first, target.url, is_start=not self.recipe.route):
            try:
                if document is not first and has_other_headers(
                    document, rule := self.recipe.layouts[0].records
                ):
                    match_headers(document, rule, forms_of(first, rule))
                results = list(self._read_one(target, document, number, document is first, divided, last_try))
            except TooCostly as error:
                results = [PageLost(target, FetchFailed(document.url, str(error), "too_large"))]
            for result in results:
                for each_result in await self._mended(target, document, result):
                    yield each_result
        for each in failures:
            yield PageLost(target, each)

    async def _mended(self, target: Target, document: Document, result: PageResult) -> list[PageResult]:
        if not isinstance(result, RowsRead):
            return [result]
        mended = await self._mender.mend(document, result.rows, self._one_record_each)
        return [
            result._replace(rows=mended.rows, is_mended=mended.is_new),
            *map(PageOpened, mended.opened),
            *(PageLost(target, failure) for failure in mended.unreached),
        ]

    def _is_news(self, divided: DividedList, document: Document, rows: list[list[Claim]]) -> bool:
        content = tuple(tuple(claim.text for claim in row) for row in rows)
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
        reading = read_page(document, self.recipe.layouts, target.entry)
        for table in near_misses(document, self.recipe.layouts[0].records):
            yield NearMiss(document.url, " | ".join(table.headers))
        if is_first and not reading.fitted and not last_try:
            text = document.visible_text.encode(errors="replace")
            yield Misfit(target, len(text), zlib.crc32(text.translate(None, b"0123456789")))
        elif self._one_record_each:
            yield self._rows(target, document, reading, number)
        elif not (reading.fitted or reading.incomplete or is_first):
            yield PageOpened(document.url)
            divided.pager.found_nothing(document, number)
        elif not reading.rows or self._is_news(divided, document, reading.rows):
            # A source in the middle of a list leads to a page 1 that is not the target.
            yield self._rows(
                target if is_first else target._replace(url=document.url), document, reading, number
            )
            if reading.fitted and self.recipe.paged:
                divided.pager.go_on_from(document, number)
            if is_first and not self.recipe.route:
                yield StatedTotal(stated_total(document))

    def _rows(self, target: Target, document: Document, reading: PageReading, number: int) -> RowsRead:
        url = target.url if number == 1 else document.url
        short = [{claim.column for claim in row} for row in reading.rows if len(row) < len(self.columns)]
        return RowsRead(
            target._replace(url=document.url),
            f"{url}#{target.again}" if target.again else url,
            (*target.position, number),
            reading.rows + reading.incomplete,  # the merge sets rows with no key aside, and counts them
            document.language,
            tuple(name for name in self.columns if any(name not in row for row in short)),
            reading.totals,
        )
