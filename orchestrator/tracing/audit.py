"""The checks between reading and the table: read suspect pages again, and doubt what still does not fit."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from orchestrator.checking.saved import copies_of, open_store
from skills.recipe import Recipe
from workboard.board import Board
from workboard.checking import check_page
from workboard.claims import PageRows
from workboard.merge import Merged, merge
from workboard.state import StoredPage
from workers.context import Context
from workers.deadline import TooCostly
from workers.guards import Doubt, Listing, outliers, unlike_their_entries, with_doubts
from workers.reading.replay import read_page
from workers.web.store import PageStore

ACTOR = "checker"
SPOT_CHECKS = 12
SUSPECTS = 24
ROWS_READ_AGAIN = 2000  # for each of those two, so that a few huge pages are not read twice
_DOUBTS = "doubts"


class Audit(NamedTuple):
    merged: Merged
    notes: list[str]


def audit(context: Context, prefer: Sequence[str] = (), hurry: bool = False) -> Audit:
    """The board's claims, checked and merged. It sends no request, and in a `hurry` reads no page again."""
    board = context.board
    merged = merge(board, prefer)
    # Rows that a model quoted were checked against their page when they were taken.
    pages = [page for page in board.pages() if page.subtask in context.listed]
    with open_store(board.folder) as store:
        doubts = _doubts(context, store, merged)
        reader = _Rereader(context, store)
        chosen = [*_some(_suspects(pages, merged, doubts), SUSPECTS), *_some(pages, SPOT_CHECKS)]
        if not context.preview and not hurry and reader.mend(chosen):
            reader.mend(pages)  # what damaged one page may have damaged any
            merged = merge(board, prefer)
            doubts = _doubts(context, store, merged)
    if [list(doubt) for doubt in doubts] != (board.recall(_DOUBTS) or []):
        board.remember(_DOUBTS, doubts)
    context.trace.step(ACTOR, "check", read_again=len(reader.seen), doubts=len(doubts))
    notes = [
        f"{page.url} gave {page.rows} rows where the other pages of its list give {usual}."
        for page, usual in short_pages(board.pages())
    ]
    if len(notes) > 5:
        notes[5:] = [f"{len(notes) - 5} more pages gave fewer rows than the others of their list."]
    if reader.mended:
        notes.append(
            f"Pages whose rows differed from their saved copy, and were read again: {reader.mended}."
        )
    return Audit(with_doubts(merged, doubts), notes)


def as_audited(merged: Merged, board: Board) -> Merged:
    """With the doubts that the run recorded, whatever the checks would say today."""
    return with_doubts(merged, board.recall(_DOUBTS) or [])


def short_pages(pages: Sequence[StoredPage]) -> Iterator[tuple[StoredPage, int]]:
    """Pages in the middle of a list that have fewer rows than its page size, each with that size."""
    lists = defaultdict(list)
    for page in pages:
        lists[page.subtask, page.position[:-1]].append(page)
    for *inner, _ in lists.values():
        if len(inner) >= 3:
            [(usual, count)] = Counter(page.rows for page in inner).most_common(1)
            if 2 * count > len(inner) and usual == max(page.rows for page in inner):
                yield from ((page, usual) for page in inner if page.rows < usual)


def _doubts(context: Context, store: PageStore, merged: Merged) -> list[Doubt]:
    # A page that holds many records is not described by the entry that links to it.
    cells = merged.evidence.filter(status="chosen").filter(pl.len().over("url", "column") == 1)
    by_subtask = cells.select("subtask", "column", "url", "text", "quote").partition_by(
        "subtask", as_dict=True, include_key=False
    )
    by_recipe = defaultdict(list)
    for (subtask,), part in by_subtask.items():
        if (listed := context.listed.get(str(subtask))) and listed.url != listed.targets[0].url:
            by_recipe[str(subtask).rsplit("-", 2)[0]].append((listed.url, part))
    doubts = outliers(merged, context.board.job)
    for lists in by_recipe.values():
        saved = ((store.get(url), part) for url, part in lists)
        doubts += unlike_their_entries([Listing(page.text, part) for page, part in saved if page])
    return sorted(set(doubts))


def _suspects(pages: list[StoredPage], merged: Merged, doubts: list[Doubt]) -> list[StoredPage]:
    disputed = merged.evidence.filter(status="conflict")["url"]
    odd = {url.partition("#")[0] for url in (*(d.url for d in doubts), *merged.rejected["url"], *disputed)}
    odd |= {page.url for page, _ in short_pages(pages)}
    usually_filled = [name for name, rate in merged.fill_rate.items() if 0.9 <= rate < 1]
    return [
        page
        for page in pages
        if not page.rows
        or page.url.partition("#")[0] in odd
        or any(page.filled.get(name, 0) < page.rows for name in usually_filled)
    ]


def _some(pages: list[StoredPage], most: int) -> Iterator[StoredPage]:
    """Evenly spread, from first to last."""
    rows, count = 0, min(most, len(pages))
    for number in range(count):
        page = pages[number * len(pages) // count]
        if rows + page.rows <= ROWS_READ_AGAIN:
            rows += page.rows
            yield page


class _Rereader:
    """Compares what is on the board with what the page's recipe reads from its saved copy."""

    def __init__(self, context: Context, store: PageStore) -> None:
        self._context = context
        self._store = store
        self._columns = {column.name: column for column in context.board.job.columns}
        self._recipes: dict[str, Recipe | None] = {}
        self.seen: set[int] = set()
        self.mended = 0

    def mend(self, pages: Sequence[StoredPage]) -> bool:
        """Whether any page had to be replaced."""
        board, fresh = self._context.board, []
        for page, claims in zip(pages, board.claims(pages), strict=True):
            if page.offset not in self.seen:
                self.seen.add(page.offset)
                readings = list(self._readings(page))
                if readings and all(self._differs(reading, claims) for reading in readings):
                    fresh.append(readings[0])
        board.add(ACTOR, fresh)
        for page_rows in fresh:
            details = {"url": page_rows.url, "rows": len(page_rows.rows), "recipe": page_rows.recipe}
            self._context.trace.step(ACTOR, "mend page", page_rows.subtask, **details)
        self.mended += len(fresh)
        return bool(fresh)

    def _differs(self, reading: PageRows, claims: list[list[object]]) -> bool:
        again = check_page(reading, self._columns).claims
        return [claim[:3] for claim in again] != [tuple(claim[:3]) for claim in claims]

    def _readings(self, page: StoredPage) -> Iterator[PageRows]:
        """One for each saved copy: the worker may have read the page as fetched or as drawn."""
        if page.recipe not in self._recipes:
            stored = self._context.board.recall(f"recipe {page.recipe}")
            self._recipes[page.recipe] = Recipe.model_validate(stored) if stored else None
        recipe = self._recipes[page.recipe]
        targets = self._context.listed[page.subtask].targets
        target = next((each for each in targets if each.position == page.position[:-1]), None)
        if recipe is None or target is None or page.url in self._context.pages.web.failures:
            return
        copies = copies_of(self._store, page.url)
        for copy in [] if isinstance(copies, str) else copies:
            document = copy.text.document
            try:
                reading = read_page(document, recipe.layouts, target.entry)
            except TooCostly:
                continue
            rows = reading.rows + reading.incomplete
            yield PageRows(page.subtask, page.url, page.recipe, page.position, rows, document.language)
