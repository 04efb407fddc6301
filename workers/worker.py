"""The worker: replays a recipe on the pages of one subtask and writes the rows to the board."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from skills.recipe import Recipe
from workboard.claims import PageRows
from workers.context import Context
from workers.deadline import TooCostly
from workers.listing import Target
from workers.pager import Pager
from workers.reading.document import Document
from workers.reading.paging import stated_total
from workers.reading.records import near_misses
from workers.reading.replay import PageReading, read_page
from workers.web.page import FetchFailed

LANES = 8  # pages that one worker has in flight
BATCH_ROWS = 50
GAP_SAMPLES = 4


class Subtask(NamedTuple):
    id: str
    title: str
    targets: list[Target]


@dataclass
class Findings:
    """What the workers of one recipe noticed, for the orchestrator to follow up."""

    seen: set[str] = field(default_factory=set)
    misfits: list[tuple[str, Target]] = field(default_factory=list)  # each with its subtask
    unreached: list[tuple[str, Target]] = field(default_factory=list)
    # For each column, the first few pages on which some row lacks it.
    gaps: dict[str, list[Target]] = field(default_factory=lambda: defaultdict(list))
    # The rows of tables that were left out for a header or two, by page and headers.
    near_misses: dict[tuple[str, str], int] = field(default_factory=dict)
    stated_totals: list[int | None] = field(default_factory=list)


class Worker:
    def __init__(self, name: str, context: Context, recipe: Recipe, findings: Findings) -> None:
        self._name = name
        self._context = context
        self._recipe = recipe
        self._pages = context.pages.for_recipe(recipe)
        self._digest = recipe.digest
        self._findings = findings
        self._columns = [column.name for column in context.board.job.columns]
        self._one_record_each = all(layout.records.kind == "page" for layout in recipe.layouts)
        self._unsaved: list[PageRows] = []
        self._unsaved_rows = 0

    async def work(self, subtask: Subtask, last_try: bool = False) -> None:
        """On the `last_try`, a page that does not fit gives what it can instead of going back as a misfit."""
        pending = iter(subtask.targets)

        async def lane() -> None:
            for target in pending:
                await self._read_target(subtask.id, target, last_try)

        try:
            async with asyncio.TaskGroup() as lanes:
                for _ in range(min(LANES, len(subtask.targets))):
                    lanes.create_task(lane())
        finally:
            self._save()

    async def _read_target(self, subtask: str, target: Target, last_try: bool) -> None:
        def lost(failure: FetchFailed) -> None:
            self._context.lose(self._name, subtask, failure.url, failure.reason)
            if failure.kind == "unreachable":
                self._findings.unreached.append((subtask, target))

        try:
            first = await self._pages.open(target.url)
        except FetchFailed as failure:
            if target.entry:
                # What the list said about the item is still known.
                blank = Document(target.url, "")
                self._keep(subtask, target, blank, read_page(blank, self._recipe.layouts, target.entry), 1)
                self._save()
            lost(failure)
            return
        self._context.board.recovered(subtask, target.url)
        if first.url in self._findings.seen and not (target.again or last_try):
            return
        pager = Pager(self._pages, set() if last_try else self._findings.seen, lost)
        async for number, document in pager.walk(first):
            try:
                reading = read_page(document, self._recipe.layouts, target.entry)
            except TooCostly as error:
                self._context.lose(self._name, subtask, document.url, str(error))
                continue
            for table in near_misses(document, self._recipe.layouts[0].records):
                self._findings.near_misses[document.url, " | ".join(table.headers)] = len(table.rows)
            if not reading.fitted and document is first and not last_try:
                self._findings.misfits.append((subtask, target))
            elif self._one_record_each:
                self._keep(subtask, target, document, reading, number)
            elif not (reading.fitted or reading.incomplete or document is first):
                self._context.board.recovered(subtask, document.url)
                pager.found_nothing(document, number)
            elif (
                pager.is_news(tuple(tuple(claim.text for claim in row) for row in reading.rows))
                or not reading.rows
            ):
                # A source in the middle of a list leads to a page 1 that is not the target.
                page = target if document is first else target._replace(url=document.url)
                self._keep(subtask, page, document, reading, number)
                if reading.fitted and self._recipe.paged:
                    pager.go_on_from(document, number)
                if document is first and not self._recipe.route:
                    self._findings.stated_totals.append(stated_total(document))

    def _keep(
        self, subtask: str, target: Target, document: Document, reading: PageReading, number: int
    ) -> None:
        rows = reading.rows + reading.incomplete  # the merge sets rows with no key aside, and counts them
        if any(len(row) < len(self._columns) for row in reading.rows):
            self._note_gaps(target._replace(url=document.url), reading)
        url = (target.url if number == 1 else document.url) + (f"#{target.again}" if target.again else "")
        if self._context.board.cells_read(subtask, url) == sum(map(len, rows)) > 0:
            return  # a resumed run has this page already
        position = (*target.position, number)
        self._unsaved.append(PageRows(subtask, url, self._digest, position, rows, document.language))
        self._context.trace.step(
            self._name, "read page", subtask, url=url, rows=len(rows), recipe=self._digest
        )
        self._unsaved_rows += len(rows) or 1
        if self._unsaved_rows >= BATCH_ROWS:
            self._save()

    def _note_gaps(self, target: Target, reading: PageReading) -> None:
        everywhere = set.intersection(*({claim.column for claim in row} for row in reading.rows))
        for column in self._columns:
            if column not in everywhere:
                gaps = self._findings.gaps[column]
                gaps[:] = sorted([*gaps, target], key=lambda each: each.position)[:GAP_SAMPLES]

    def _save(self) -> None:
        if self._unsaved:
            pages, self._unsaved, self._unsaved_rows = self._unsaved, [], 0
            self._context.pages.web.flush()
            self._context.board.add(self._name, pages)
