"""A run: every source read within the budgets, and the table written whatever happens."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from orchestrator.examples import load_examples
from orchestrator.outcome import Outcome, SourceReport, StopReason, stated_total
from orchestrator.settings import Settings
from orchestrator.sources import SourceReader
from skills.library import Library
from workboard.board import Board
from workboard.errors import BadInput, RowcallError
from workboard.export import export, write_summary
from workboard.job import Job
from workboard.merge import merge
from workboard.trace import Trace
from workers.context import Context
from workers.matching.examples import Example
from workers.models.encoder import Encoder
from workers.pages import Pages
from workers.web.addresses import source_url
from workers.web.client import Web
from workers.web.page import OutOfPages

PULSE_SECONDS = 0.5


class Progress(NamedTuple):
    doing: str
    pages: int
    rows: int
    failed: int


async def run_job(
    job: Job, folder: Path, settings: Settings, on_progress: Callable[[Progress], None] = lambda _: None
) -> Outcome:
    """Cancelling it ends the run in good order, with the table so far and the reason `interrupted`."""
    if not job.sources:
        raise BadInput("The job names no source. Add one with --from, or under 'sources' in the job file.")
    started = time.monotonic()
    sources = list(dict.fromkeys(map(source_url, job.sources)))
    examples = load_examples(settings.examples, job) if settings.examples else []
    reports = [SourceReport(source) for source in sources]
    with Board.open(folder, job) as board, Trace(folder) as trace:
        trace.step("orchestrator", "start", query=job.query, sources=sources)
        async with Web(sources, folder, settings.home, settings.web) as web:
            context = Context(Pages(web), board, trace)
            pulse = asyncio.create_task(_pulse(context, on_progress))
            try:
                stopped = await _read_sources(context, reports, settings, examples)
            finally:
                pulse.cancel()
        for subtask in board.subtasks():
            if subtask.state in ("planned", "running"):
                board.set_state(subtask.id, "stopped")
        merged = merge(board)
        reason = stopped or _judge(board, reports, merged.table.height, settings)
        outcome = Outcome(
            merged, reason, reports, board.failures(), web.stats, board.row_count, time.monotonic() - started
        )
        export(merged, folder, settings.formats)
        write_summary(folder, outcome.summary())
        board.write_markdown(merged)
        trace.step("orchestrator", "stop", reason=reason, rows=merged.table.height)
    return outcome


async def _read_sources(
    context: Context, reports: list[SourceReport], settings: Settings, examples: list[Example]
) -> StopReason | None:
    reader = SourceReader(
        context, Library(settings.library), Encoder(settings.encoder), settings.preview, examples
    )
    reason: StopReason | None = None
    try:
        async with asyncio.timeout(settings.max_seconds):
            for number, report in enumerate(reports, 1):
                await reader.read(number, report)
    except* OutOfPages:
        reason = "page_budget"
    except* TimeoutError:
        reason = "time_budget"
    except* asyncio.CancelledError:
        reason = "interrupted"
    except* RowcallError as errors:
        raise _first(errors) from None
    return reason


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _judge(board: Board, reports: list[SourceReport], rows: int, settings: Settings) -> StopReason:
    if not rows:
        return "nothing_found"
    if board.failures():
        return "pages_lost"
    if not settings.preview and board.row_count < (stated_total(reports) or 0):
        return "rows_missing"
    return "finished"


async def _pulse(context: Context, on_progress: Callable[[Progress], None]) -> None:
    board, stats = context.board, context.pages.web.stats
    while True:
        started = time.monotonic()
        running = [subtask.title for subtask in board.subtasks() if subtask.state == "running"]
        on_progress(
            Progress(
                running[-1] if running else "Starting",
                stats.pages_fetched,
                board.row_count,
                len(board.failures()),
            )
        )
        board.write_markdown()
        # On a large board, keeping the view current must not take over from the work.
        await asyncio.sleep(max(PULSE_SECONDS, 50 * (time.monotonic() - started)))
