"""A run: a plan carried out within the budgets, and the table written whatever happens."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from orchestrator import resume
from orchestrator.carrying import JobChange, change_notes
from orchestrator.changing import board_for
from orchestrator.citations import CitesInCsv
from orchestrator.credentials.expiry import read_late_pages_again
from orchestrator.credentials.login import LoginCheck, login_notes
from orchestrator.credentials.use import record_credentials, take_tokens
from orchestrator.outcome import Outcome, conclude, write_outcome
from orchestrator.pipeline import Pipeline
from orchestrator.progress import Progress, reporting_progress
from orchestrator.settings import Settings, SharedResources, sharing
from orchestrator.skill_uses import count_skill_uses
from orchestrator.tasks.collect import lose_page
from orchestrator.tasks.examples import load_examples
from orchestrator.tasks.keep import EarlierRun
from orchestrator.tasks.recipe_files import has_newer_files
from orchestrator.verdict.stopping import Interruption
from orchestrator.wide.estimate import cost_estimate
from skills.library import Library
from workboard.board import Board
from workboard.errors import BadInput, RowcallError
from workboard.files import SUMMARY, quoted
from workboard.io.usertable import UserTable, read_user_table
from workboard.job import Column, Job
from workboard.records import Record
from workboard.trace import Trace
from workboard.transform.filling import key_of
from workboard.transform.result import AppliedShaping, GivenRows, given_rows
from workboard.views.edits import keep_edits
from workboard.views.unrecorded import adopt_run
from workers.addresses import source_url
from workers.extras import require_readers
from workers.fetch.client import Web
from workers.fetch.pages import Pages
from workers.limits.deadline import within_limits
from workers.llm.budget import OutOfBudget
from workers.page import OutOfPages

__all__ = ["Progress", "SavedScope", "run_job"]


class SavedScope(Record):
    """A refresh keeps to it."""

    kind = "scope"
    sources_only: bool
    skills: str = ""  # the library, if one was named: it holds the recipe files that the run names


async def run_job(
    job: Job,
    folder: Path,
    settings: Settings,
    on_progress: Callable[[Progress], None] = lambda _: None,
    shared: SharedResources | None = None,
    earlier: EarlierRun | None = None,
) -> Outcome:
    """Cancelling it ends the run in good order, with the table so far and the reason `interrupted`.

    With an `earlier` run this is a refresh, and the plan is that run's.
    """
    if not job.sources and settings.web.sources_only:
        raise BadInput(
            "The job names no source. Add one with --from or under 'sources', "
            "or leave out --sources-only to search the web."
        )
    if shared is None:
        async with sharing(settings) as shared:
            return await run_job(job, folder, settings, on_progress, shared, earlier)
    started = time.monotonic()
    job, access = take_tokens(_with_users_columns(job, settings), settings.web)
    sources = list(dict.fromkeys(map(source_url, job.sources)))
    require_readers(sources)
    examples, unused = load_examples(settings.examples, job) if settings.examples else ([], [])
    given = read_user_table(settings.rows, job.columns) if settings.rows else None
    library = Library(settings.library, shared.encoder.embed, access.tokens)
    with board_for(folder, job, library) as (board, is_changed), Trace(folder) as trace:
        is_edited = has_newer_files(earlier.board if earlier else board, library)
        # The user is trying something out, and is not made to wait for pages that gave nothing.
        is_reread = earlier is None and (is_changed or is_edited)
        change = None if (folder / SUMMARY).exists() else board.get(JobChange)
        adopt_run(folder)
        trace.step("orchestrator", "start", query=job.query, sources=sources)
        skills = str(settings.skills.absolute()) if settings.skills else ""
        board.put(SavedScope(sources_only=settings.web.sources_only, skills=skills))
        if settings.cite is not None:
            board.put(CitesInCsv(is_on=settings.cite))
        if earlier is None:
            board.put(AppliedShaping(shaping=job.shaping))
            board.put(GivenRows.of(given))
        async with Web(
            sources, folder, settings.home, access, limits=shared.limits, budget=shared.pages
        ) as web:
            pages = Pages(web, settings.mcp_config, job.query)
            shared.on_open(pages)
            pages.fetches_again = not (is_reread or resume.was_read_to_the_end(folder))
            pipeline = Pipeline(board, trace, pages, settings, shared, examples, earlier, library)
            record_credentials(board, web)
            login, command = LoginCheck(board, web, shared.limits), resume.LastCommand.of(settings, examples)
            work = (
                _refresh(pipeline, login, earlier)
                if earlier
                else _run_pipeline(pipeline, board, web, login, command, is_edited, not is_reread)
            )
            if estimate := _estimate(board, given, settings):
                on_progress(Progress("Starting", 0, 0, 0, notice=estimate))
            async with reporting_progress(board, web.stats, pipeline, on_progress):
                try:
                    interruption = await _within_budgets(
                        work, settings.max_seconds, partial(lose_page, board, trace)
                    )
                except BadInput as error:
                    if change is None:
                        raise
                    raise BadInput(f"{error} The earlier table is in {folder / change.earlier}.") from None
            outcome = conclude(
                board, trace, pages, pipeline.results, interruption, () if settings.preview else examples
            )
            outcome = resume.with_age_of_pages(outcome, web.store, folder, is_reread)
        outcome = replace(
            outcome,
            remarks=[
                *(change_notes(board, change, examples) if change else ()),
                *unused,
                *login_notes(board),
                *outcome.remarks,
                *pipeline.notes(),
            ],
            edits=keep_edits(folder, board, given_rows(board)),
            model=pipeline.model_use(),
            seconds=time.monotonic() - started,
        ).kept_in("DIR" if settings.is_passing else quoted(earlier.board.folder if earlier else folder))
        write_outcome(outcome, board, trace, (*settings.formats, *(change.formats if change else ())))
        if not (settings.preview or earlier):  # a refresh uses only recipes, which its crawls count
            count_skill_uses(board, library, outcome)
    return outcome


async def _run_pipeline(
    pipeline: Pipeline,
    board: Board,
    web: Web,
    login: LoginCheck,
    command: resume.LastCommand,
    is_edited: bool,
    fetches_again: bool,
) -> None:
    """With the checks that keep the public's pages out of a member's table."""
    if command.repeats_finished(board) and not (login.may_bring_more or is_edited):
        await pipeline.run()
        return
    await login.before_run()
    board.put(command.model_copy(update={"has_ended": False}))
    read_late_pages_again(board, web.store)
    if fetches_again:
        resume.fetch_fruitless_pages_again(board, web.store)
        if web.settings.browser != "never":
            resume.draw_cut_pages_again(board, web.store)
    await pipeline.run()
    await login.after_run()
    board.put(command)


async def _refresh(pipeline: Pipeline, login: LoginCheck, earlier: EarlierRun) -> None:
    await login.before_refresh(*earlier)
    await pipeline.run()
    await login.after_refresh(*earlier)


def _estimate(board: Board, given: UserTable | None, settings: Settings) -> str:
    """Only before a run's first command has planned anything."""
    job = board.job
    if settings.chat is None or board.subtasks():
        return ""
    rows = len(given.rows) if given else None
    return cost_estimate(settings.chat, rows, len(job.columns) - len(job.key), bool(job.sources))


def _with_users_columns(job: Job, settings: Settings) -> Job:
    """A job that names no columns takes them from the user's own table."""
    path = settings.examples or settings.rows
    if job.columns or path is None:
        return job
    table = read_user_table(path)
    job = job.model_copy(update={"columns": [Column(name=name) for name in table.header]})
    if not settings.examples and len(key_of(table, job)) == len(job.columns) and not job.key:
        raise BadInput(
            f"{path}: has no empty cell to fill in. Add a header to it for each column that you want."
        )
    return job


async def _within_budgets(
    work: Awaitable[None], max_seconds: float | None, lose_page: Callable[[str, str, str, str], None]
) -> Interruption | None:
    reason: Interruption | None = None
    try:
        await within_limits(work, max_seconds, partial(lose_page, "scout", "too costly"))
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


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
