"""What a run tells of itself while it goes."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import islice
from typing import NamedTuple

from orchestrator.pipeline import Pipeline
from workboard.board import Board
from workboard.views.markdown import write_markdown
from workers.fetch.settings import Stats

PULSE_SECONDS = 0.25
MARKDOWN_SECONDS = 2.0
FIRST_ROWS = 8
SETTLED_ROWS = 500  # until there are as many, the first rows may still change


class Progress(NamedTuple):
    doing: str
    pages: int
    rows: int
    failed: int
    cost: float | None = None  # so far, of a priced model
    notice: str = ""  # to be shown once, and to stay
    expected_rows: int | None = None  # if the sites state it
    first_rows: tuple[dict[str, str], ...] = ()  # as the pages spell them, before merging and conditions


@asynccontextmanager
async def reporting_progress(
    board: Board, stats: Stats, pipeline: Pipeline, on_progress: Callable[[Progress], None]
) -> AsyncIterator[None]:
    """Also keeps workboard.md current."""
    first_rows: tuple[dict[str, str], ...] = ()
    read = 0

    def report() -> None:
        nonlocal first_rows, read
        before, read = read, board.row_count()
        own = (
            board.last_running() or ("Checking" if read else "Starting"),
            read + pipeline.replayer.unsaved_rows(),
        )
        doing, rows = pipeline.wide_progress() or own
        if read != before and (read < SETTLED_ROWS or not first_rows):
            first_rows = _first_rows(board)
        counts = Progress(doing, stats.pages_fetched, rows, len(board.failures()), pipeline.cost())
        on_progress(counts._replace(expected_rows=pipeline.replayer.expected_rows(), first_rows=first_rows))

    tasks = [
        asyncio.create_task(_repeat(report, PULSE_SECONDS)),
        asyncio.create_task(_repeat(lambda: write_markdown(board), MARKDOWN_SECONDS)),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()


async def _repeat(update: Callable[[], None], seconds: float) -> None:
    while True:
        started = time.thread_time()
        update()
        # On a large board, keeping a view current must not take over from the work.
        await asyncio.sleep(max(seconds, 50 * (time.thread_time() - started)))


def _first_rows(board: Board) -> tuple[dict[str, str], ...]:
    empty = {column.name: "" for column in board.job.columns if not column.hidden}
    rows = islice(board.each_row(), FIRST_ROWS)
    return tuple(empty | {claim.column: claim.text for claim in row if claim.column in empty} for row in rows)
