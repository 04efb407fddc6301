"""What workers return, taken in: rows and losses go to the board, and the rest is kept for the follow-up."""

import time
from collections import defaultdict
from itertools import chain
from typing import assert_never

from orchestrator.tasks.kinds import ReadTask
from workboard.board import Board
from workboard.claims import PageRows
from workboard.trace import Trace
from workers.crawl.listing import Target
from workers.crawl.reader import Misfit, NearMiss, PageLost, PageOpened, PageResult, RowsRead, StatedTotal
from workers.fetch.pages import Pages
from workers.fetch.store import PageStore

# A save costs three syncs of the disk. After a kill, unsaved rows are read again from their saved pages.
SAVE_ROWS = 1000
FIRST_SAVE_SECONDS = 0.25  # between saves; it doubles, up to the longest
LONGEST_SAVE_SECONDS = 8.0
GAP_SAMPLES = 4


class Collector:
    """For the pages of one replay."""

    def __init__(self, board: Board, trace: Trace, store: PageStore) -> None:
        self._board = board
        self._trace = trace
        self._store = store
        self._unsaved: dict[str, list[PageRows]] = defaultdict(list)  # by worker
        self._unsaved_rows = 0
        self._ended: list[ReadTask] = []
        self._interval = FIRST_SAVE_SECONDS
        self._save_at = 0.0  # the first rows are saved at once, so that they can be shown
        self.misfits: list[tuple[ReadTask, Misfit]] = []
        self.unreached: list[tuple[ReadTask, Target]] = []
        # For each column, the first few pages on which some row lacks it.
        self.gaps: dict[str, list[Target]] = defaultdict(list)
        self.by_gaps: dict[tuple[str, ...], Target] = {}  # the first one-row page with just these, or none
        self.near_misses: set[NearMiss] = set()
        self.stated_totals: list[int | None] = []

    def unsaved_rows(self) -> int:
        return sum(len(page.rows) for pages in self._unsaved.values() for page in pages)

    def take(self, worker: str, task: ReadTask, recipe: str, result: PageResult) -> None:
        """`recipe` is the digest of the one that the worker used."""
        match result:
            case RowsRead():
                self._add(worker, task, recipe, result)
            case PageOpened(url):
                self._board.recovered(task.id, url)
            case PageLost(target, failure):
                self.lose(worker, task.id, failure.url, failure.reason)
                if failure.kind == "unreachable":
                    self.unreached.append((task, target))
            case Misfit():
                self.misfits.append((task, result))
            case NearMiss():
                self.near_misses.add(result)
            case StatedTotal(rows):
                self.stated_totals.append(rows)
            case _:
                assert_never(result)

    def lose(self, actor: str, task_id: str, url: str, reason: str) -> None:
        self.save()  # rows that came later would clear the failure of their page
        lose_page(self._board, self._trace, actor, task_id, url, reason)

    def end(self, task: ReadTask) -> None:
        """It is done once its rows are saved."""
        self._ended.append(task)
        if not self._unsaved:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._save_at = time.monotonic() + self._interval
            self._interval = min(2 * self._interval, LONGEST_SAVE_SECONDS)
            self._store.flush()  # a page is on disk before anything quotes it
        while self._unsaved:
            self._board.add(*self._unsaved.popitem(), sync=not self._unsaved)
        self._unsaved_rows = 0
        while self._ended:
            self._board.set_state(self._ended.pop(0).id, "done")

    def _add(self, worker: str, task: ReadTask, recipe: str, found: RowsRead) -> None:
        first = self.by_gaps.get(found.gaps)
        if len(found.rows) == 1 and (first is None or found.target.position < first.position):
            self.by_gaps[found.gaps] = found.target
        for column in found.gaps:
            targets = sorted([*self.gaps[column], found.target], key=lambda target: target.position)
            self.gaps[column] = targets[:GAP_SAMPLES]
        known = 0 if found.is_mended else self._board.cells_read(task.id, found.url)
        if known and known == sum(map(len, found.rows)):
            return  # a resumed run has this page already
        self._unsaved[worker].append(
            PageRows(task.id, found.url, recipe, found.position, found.rows, found.language, found.totals)
        )
        self._trace.step(worker, "read page", task.id, url=found.url, rows=len(found.rows), recipe=recipe)
        self._unsaved_rows += len(found.rows) or 1
        if self._unsaved_rows >= SAVE_ROWS or time.monotonic() >= self._save_at:
            self.save()


def has_partly_read_pages(board: Board, pages: Pages, under: str | None = None) -> bool:
    """Among the pages with rows, and the lists that led to them."""
    lists = (task.listed_on for task in board.tasks(ReadTask, under) if task.listed_on)
    return any(map(pages.is_partly_read, chain(lists, (page.url for page in board.each_page(under)))))


def lose_page(board: Board, trace: Trace, actor: str, task_id: str, url: str, reason: str) -> None:
    """Record a page that should hold rows and gave none."""
    board.fail(actor, task_id, url, reason)
    trace.step(actor, "lose page", task_id, url=url, reason=reason)
