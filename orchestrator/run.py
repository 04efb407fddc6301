"""A run: every source read within the budgets, and the table written whatever happens."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from orchestrator.checking.seal import seal
from orchestrator.credentials import record_credentials, take_tokens
from orchestrator.examples import load_examples, none_met, unmet
from orchestrator.outcome import Findings, Outcome, Report, StopReason
from orchestrator.redacting import redact_folder
from orchestrator.settings import Settings, Shared, sharing
from orchestrator.sources import SourceReader
from orchestrator.tracing.audit import audit
from orchestrator.turns import Turns
from skills.library import Library
from workboard.board import Board
from workboard.correcting import corrected
from workboard.edits import keep_edits
from workboard.errors import BadInput, RowcallError
from workboard.export import export, write_summary
from workboard.filling import fill_in
from workboard.job import Column, Job
from workboard.merge import Merged
from workboard.shaping import shape
from workboard.trace import Trace
from workboard.unrecorded import adopt_run
from workboard.usertable import UserTable, read_user_table
from workers.context import Context
from workers.deadline import within_limits
from workers.models.budget import OutOfBudget
from workers.pages import Pages
from workers.web.addresses import source_url
from workers.web.client import Web
from workers.web.page import OutOfPages

PULSE_SECONDS = 0.5
SOURCES_ONLY = "sources only"


class Progress(NamedTuple):
    doing: str
    pages: int
    rows: int
    failed: int


class Rerun(NamedTuple):
    """What a refresh has in place of scouting or planning, and of the user's file of rows."""

    work: Callable[[Context, Findings], Awaitable[None]]
    given: UserTable | None


async def run_job(
    job: Job,
    folder: Path,
    settings: Settings,
    on_progress: Callable[[Progress], None] = lambda _: None,
    shared: Shared | None = None,
    rerun: Rerun | None = None,
) -> Outcome:
    """Cancelling it ends the run in good order, with the table so far and the reason `interrupted`."""
    if not job.sources and ((settings.chat or rerun) is None or settings.web.sources_only):
        raise BadInput(
            "The job names no source. Add one with --from or under 'sources', or search the web with --model."
        )
    if shared is None:
        async with sharing(settings) as shared:
            return await run_job(job, folder, settings, on_progress, shared, rerun)
    started = time.monotonic()
    job, access = take_tokens(_with_users_columns(job, settings), settings.web)
    sources = list(dict.fromkeys(map(source_url, job.sources)))
    findings = Findings(job.shaping, load_examples(settings.examples, job) if settings.examples else [])
    given = read_user_table(settings.rows, job.columns) if settings.rows else rerun.given if rerun else None
    redact_folder(folder, job)
    with Board.open(folder, job) as board, Trace(folder) as trace:
        adopt_run(folder)
        trace.step("orchestrator", "start", query=job.query, sources=sources)
        board.remember(SOURCES_ONLY, settings.web.sources_only)
        async with Web(
            sources, folder, settings.home, access, limits=shared.limits, budget=shared.pages
        ) as web:
            record_credentials(board, web)
            library = Library(settings.library, shared.encoder.embed)
            context = Context(
                Pages(web, settings.mcp_config, job.query),
                board,
                trace,
                library,
                shared.encoder,
                settings.profile,
                settings.preview,
                shared.crew,
            )
            pulse = asyncio.create_task(_pulse(context, on_progress))
            try:
                stopped = await _within_budgets(context, findings, settings, shared, rerun)
            finally:
                pulse.cancel()
                await context.pages.outside.close()
            findings.notes += [*context.pages.warnings, *library.skipped.values(), *library.store.notes]
        for subtask in board.subtasks():
            if subtask.state in ("planned", "running"):
                board.set_state(subtask.id, "stopped")
        merged, noticed = audit(context, findings.shaping.prefer, stopped in ("time_budget", "interrupted"))
        findings.notes += noticed
        merged = corrected(merged, board)
        if not settings.preview and not stopped:
            findings.notes += unmet(findings.examples, merged.table)
            if none_met(findings.examples, merged.table):
                for report in findings.reports:
                    report.suspect = True
        if board.job.columns:
            merged = shape(merged, board.job, findings.shaping)
        reason = stopped or _judge(context, findings, merged)
        if given:
            merged = fill_in(merged, board.job, given)
        seconds = time.monotonic() - started
        fruitful = len({page.url.partition("#")[0] for page in board.pages() if page.rows})
        outcome = Outcome(
            merged, reason, findings, board.failures(), web.stats, board.row_count, seconds, fruitful
        )
        seal(board, findings.shaping, given)
        findings.edits += keep_edits(folder, board, given)
        export(merged, folder, settings.formats)
        write_summary(folder, outcome.summary())
        board.write_markdown(merged)
        trace.step("orchestrator", "stop", reason=reason, rows=merged.table.height)
    return outcome


def _with_users_columns(job: Job, settings: Settings) -> Job:
    """A job that names no columns takes them from the user's own table."""
    path = settings.examples or settings.rows
    if job.columns or path is None:
        return job
    return job.model_copy(update={"columns": [Column(name=name) for name in read_user_table(path).header]})


async def _within_budgets(
    context: Context, findings: Findings, settings: Settings, shared: Shared, rerun: Rerun | None
) -> StopReason | None:
    reason: StopReason | None = None

    async def work() -> None:
        await context.pages.outside.start()
        await (rerun.work(context, findings) if rerun else _work(context, findings, settings, shared))

    try:
        await within_limits(work(), settings.max_seconds, partial(context.lose, "scout", "limits"))
    except* OutOfPages:
        reason = "page_budget"
    except* OutOfBudget:
        reason = "model_budget"
    except* TimeoutError:
        reason = "time_budget"
    except* asyncio.CancelledError:
        reason = "interrupted"
    except* RowcallError as errors:
        raise _first(errors) from None
    return reason


async def _work(context: Context, findings: Findings, settings: Settings, shared: Shared) -> None:
    sources = context.pages.web.sources
    if settings.chat is None:
        context.withdraw("t")
        findings.reports += [Report(source) for source in sources]
        turns = Turns(sources)

        async def read(number: int) -> None:
            reader = SourceReader(replace(context, rank=number), turns, findings.examples)
            await reader.read(findings.reports[number - 1])

        await turns.each(read)
        return
    # Imported here because a run with no chat model should not pay for them.
    from orchestrator.team import Team
    from workers.models.chat import Chat
    from workers.search import open_searcher
    from workers.search.sites import SiteSearch

    context.withdraw("s")
    context.withdraw("find ")
    folder = context.board.folder
    on_web = not sources or (bool(settings.search or settings.search_url) and not settings.web.sources_only)
    searcher = (
        open_searcher(settings.search, settings.search_url, folder, settings.web.proxy)
        if on_web
        else SiteSearch(context.pages)
    )
    async with Chat(settings.chat, folder, shared.budget) as chat:
        findings.usage = chat.usage
        await Team(context, chat, searcher, findings).run()


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _judge(context: Context, findings: Findings, merged: Merged) -> StopReason:
    if not merged.table.height:
        return "nothing_found"
    board = context.board
    partly_read = context.pages.warnings and any(
        context.pages.is_partly_read(page.url) for page in board.pages()
    )
    if board.failures() or partly_read:
        return "pages_lost"
    short = any(report.short for report in findings.reports)
    if not context.preview and (short or context.board.row_count < (findings.stated_total or 0)):
        return "rows_missing"
    return "unfinished" if any(report.suspect for report in findings.reports) else "finished"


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
