"""A run again, with its recipes and no chat model, and what changed since."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from orchestrator.checking.saved import open_store
from orchestrator.checking.seal import PAGES, rebuild, sealed_rows
from orchestrator.outcome import Findings, Outcome
from orchestrator.refreshing import swap
from orchestrator.refreshing.diff import VERSION, Diff, compare
from orchestrator.refreshing.keeping import NOT_CHECKED, Earlier
from orchestrator.refreshing.rereading import Rereader
from orchestrator.run import SOURCES_ONLY, Progress, Rerun, run_job
from orchestrator.settings import Settings
from workboard import correcting
from workboard.board import Board
from workboard.edits import keep_edits
from workboard.errors import BadInput
from workboard.export import EXTRA_FORMATS, write_summary
from workboard.files import DIFF, REPORT, SUMMARY, TABLES
from workboard.job import Job
from workboard.journal import Journal, Record, encode
from workboard.written import rewrite
from workers.context import Context

_STOPPED = ("interrupted", "page_budget", "time_budget")


class Refreshed(NamedTuple):
    outcome: Outcome
    # Neither if the refresh was stopped: the folder then holds the earlier run still.
    diff: Diff | None
    earlier: Path | None


async def refresh(
    folder: Path,
    settings: Settings,
    corrections: Path | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Refreshed:
    """A file of `corrections` takes the place of any that was given before."""
    if not swap.is_swapping(folder):
        Board.read(folder)  # refuses what is no run folder, before anything is written there
    with swap.held(folder):
        board = Board.read(folder)
        if not (folder / SUMMARY).exists():
            raise BadInput(f"The run in {folder} has no table yet. Finish it with `rowcall run` first.")
        given = correcting.read_corrections(corrections, board.job) if corrections else None
        before = rebuild(board).table
        draft = swap.new_draft(folder)
        job = _begin_journal(folder, draft)
        if given is not None:
            Board.read(draft).remember(correcting.MEMORY, given)
        with open_store(folder) as store:

            async def work(context: Context, findings: Findings) -> None:
                await Rereader(context, Earlier(board, store, set()), findings).run()

            rerun = Rerun(work, sealed_rows(board))
            outcome = await run_job(job, draft, _as_before(settings, board), on_progress, rerun=rerun)
        if outcome.stop_reason in _STOPPED:
            return Refreshed(outcome, None, None)
        diff, earlier = _diff(before, outcome, Board.read(draft).job), swap.next_earlier(folder)
        saved = {"version": VERSION, "earlier": earlier.relative_to(folder).as_posix(), **asdict(diff)}
        text = json.dumps(saved, ensure_ascii=False, indent=2, default=str)
        rewrite(draft / DIFF, f"{text}\n".encode(errors="replace"))
        # They would also move to the earlier run's folder, but that may be deleted at any time.
        if edits := keep_edits(folder, Board.read(draft), rerun.given, also=(DIFF, REPORT)):
            outcome.findings.edits += edits
            write_summary(draft, outcome.summary())
        swap.swap(draft, earlier)
    return Refreshed(outcome, diff, earlier)


def _begin_journal(folder: Path, draft: Path) -> Job:
    """The draft gets all that was decided, and nothing that was read. Gives the job as it was asked."""
    decided: dict[int | str, Record] = {}
    for offset, record in Journal(folder).unread():
        if record["kind"] in ("job", "columns", "helpers", "verdict"):
            decided[offset] = record
        elif record["kind"] == "remember" and record["name"] != PAGES:
            decided[record["name"]] = record
    first, *others = decided.values()
    journal = Journal(draft)
    journal.create(first)
    journal.append([encode(record) for record in others])
    return Job.model_validate([record for record in decided.values() if record["kind"] == "job"][-1]["job"])


def _as_before(settings: Settings, board: Board) -> Settings:
    formats = (kind for kind in EXTRA_FORMATS if (board.folder / TABLES[kind]).exists())
    confined = settings.web.sources_only or bool(board.recall(SOURCES_ONLY))
    web = replace(settings.web, sources_only=confined)
    return replace(settings, web=web, chat=None, formats=(*settings.formats, *formats))


def _diff(before: pl.DataFrame, outcome: Outcome, job: Job) -> Diff:
    evidence = outcome.merged.evidence
    kept = pl.col("doubt").str.contains(NOT_CHECKED, literal=True)
    stale = evidence.filter(kept, pl.col("status").is_in(["chosen", "computed"]))["row"].unique().sort()
    diff = compare(before, outcome.merged.table, evidence, job, stale.to_list())
    if outcome.failures and not job.key:
        # Such a row may only have moved to a page that was lost.
        diff.unchecked, diff.removed = diff.unchecked + diff.removed, []
    return diff
