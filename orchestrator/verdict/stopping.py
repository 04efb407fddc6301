"""Why a run stopped, and so whether its table is complete."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from orchestrator.credentials.expiry import expired_logins
from orchestrator.scheduler import TaskResult
from orchestrator.tasks.collect import has_partly_read_pages
from orchestrator.tasks.crawl import CrawlResult
from orchestrator.tasks.kinds import CrawlTask, ExploreTask, GatherTask, LookupTask, QuoteTask
from orchestrator.tasks.replay import ReplayResult
from orchestrator.verdict.wide import are_rows_missing, gather_notes
from workboard.board import Board
from workboard.records import Task
from workers.fetch.pages import Pages

# The scheduler was stopped with work still to do.
Interruption = Literal["page_budget", "time_budget", "model_budget", "interrupted"]
StopReason = (
    Literal["finished", "nothing_found", "pages_lost", "rows_missing", "unfinished", "login_expired"]
    | Interruption
)
Results = Mapping[str, TaskResult]

REASONS_SHOWN = 2


def stop_reason(board: Board, results: Results, pages: Pages, rows: int, examples_missed: bool) -> StopReason:
    """For a plan that ran to its end. `examples_missed` says that none of the user's examples came out."""
    if expired_logins(board):
        return "login_expired"
    if not rows:
        return "nothing_found"
    if board.failures() or (pages.warnings and has_partly_read_pages(board, pages)):
        return "pages_lost"
    if _is_short(board, results) or are_rows_missing(board):
        return "rows_missing"
    return "unfinished" if _stopped(board) or examples_missed else "finished"


def task_notes(board: Board, results: Results, ran_to_its_end: bool) -> Iterator[str]:
    for task in board.subtasks():
        if task.state != "withdrawn" and task.id in results:
            yield from results[task.id].notes
    yield from gather_notes(board)
    for explore in board.tasks(ExploreTask):
        yield from _search_notes(board, explore)
    for left in _stopped(board) if ran_to_its_end else ():
        if left.id not in results:
            yield f"An earlier command left the subtask {left.title!r} unfinished."


def stated_total(board: Board, results: Results) -> int | None:
    """Only if every source, or every task of a chat model, states one."""
    totals: dict[str, list[int | None]] = {task.id: [] for task in board.tasks(ExploreTask)}
    for task, replayed in _replays(board, results):
        if not task.partner_of:
            totals.setdefault(task.parent or task.id, []).append(replayed.stated_total if replayed else None)
    stated = [each[0] if len(each) == 1 else None for each in totals.values()]
    return sum(filter(None, stated)) if stated and all(stated) else None


def _search_notes(board: Board, task: ExploreTask) -> Iterator[str]:
    """Without the queries: notes are shared, and a model may have copied words from a private page."""
    # Imported here because a run with no chat model should not pay for them.
    from workers.agent.searches import Searches
    from workers.agent.workspace import TurnTaken

    searches = Searches(board.all(TurnTaken, task.id))
    if faults := searches.faults:
        reasons = list(dict.fromkeys(fault.reason for fault in faults))[:REASONS_SHOWN]
        yield (
            f"{len(faults)} of {len(searches.outcomes)} searches for the subtask {task.goal!r} failed "
            f"or were incomplete, so rows may be missing. {' '.join(reasons)}"
        )


def _stopped(board: Board) -> list[Task]:
    kinds: tuple[type[Task], ...] = (CrawlTask, ExploreTask, QuoteTask, GatherTask, LookupTask)
    tasks = [task for kind in kinds for task in board.tasks(kind)]
    return [task for task in tasks if board.state_of(task) == "stopped"]


def _is_short(board: Board, results: Results) -> bool:
    """Whether a list gave fewer rows than it states. A model may read one list with several recipes."""
    lists = defaultdict(list)
    for task, replayed in _replays(board, results):
        if replayed:
            lists[task.parent or task.id, replayed.recipe.start].append(replayed)
    return any(
        each.missing > sum(other.rows for other in replays if other is not each)
        for replays in lists.values()
        for each in replays
    )


def _replays(board: Board, results: Results) -> Iterator[tuple[CrawlTask, ReplayResult | None]]:
    for task in board.tasks(CrawlTask):
        result = results.get(task.id)
        yield task, result.replayed if isinstance(result, CrawlResult) else None
