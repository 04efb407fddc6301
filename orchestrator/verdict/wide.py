"""What speaks against rows that were gathered and cells that were looked up."""

from collections.abc import Iterator, Sequence

from orchestrator.tasks.kinds import CrawlTask, GatherTask, LookupTask
from orchestrator.wide.records import Gap, Gathered, Wave, gaps_left, templates_of
from orchestrator.wide.rows import key_columns
from workboard.board import Board
from workboard.merge.cells import MergedTable
from workboard.merge.rows import key_texts
from workboard.problems import FOLDER, Problem
from workboard.wording import counted

FEW_MISSING = 0.05  # of the gathered rows
FEW_GAPS = 0.05  # of a column
CONFIRMING = 2  # of the user's cells
_SEE_GAPS = f"See the pages that were looked at in {FOLDER}/gaps.csv."


def lookup_gaps(board: Board, final: MergedTable) -> list[tuple[int, Gap]]:
    """The cells that a Lookup left empty and that still are, each with its row in the table."""
    gaps = {cell: gap for task in board.tasks(LookupTask) for cell, gap in gaps_left(board, task).items()}
    table = final.table
    if not gaps or not set(key := key_columns(board)) <= set(table.columns):
        return []
    keys = key_texts(table, key)
    empty = ((row, column.name) for column in table for row in column.is_null().arg_true())
    return [(row, gaps[keys[row], name]) for row, name in empty if (keys[row], name) in gaps]


def estimated_missing(board: Board) -> float | None:
    """None unless rows were gathered, and every Gather has an estimate."""
    estimates = [each.missing for each in _gathered(board)]
    return None if not estimates or None in estimates else sum(filter(None, estimates))


def are_rows_missing(board: Board) -> bool:
    return any(
        not each.is_whole and (not each.ran_dry or (each.missing or 0) > max(1, FEW_MISSING * each.rows))
        for each in _gathered(board)
    )


def gather_notes(board: Board) -> list[str]:
    return [each.words for each in _gathered(board)]


def wide_problems(board: Board, final: MergedTable) -> Iterator[Problem]:
    if any(each.missing is None and each.rows for each in _gathered(board)):
        message = "Only one search found rows, so nothing says how many are missing."
        yield Problem(kind="unsure_rows", message=message, fix="Name a page that lists them with --from.")
    for crawl in board.tasks(CrawlTask) if not board.job.sources else ():
        if crawl.source and not crawl.partner_of:
            message = f"The rows are from {crawl.source}, which a search suggested and no model has checked."
            yield Problem(
                kind="unsure_rows", message=message, fix="If it is the wrong page, name one with --from."
            )
    yield from _of_gaps(lookup_gaps(board, final), final.table.height)
    for task in board.tasks(LookupTask):
        if not all(wave.has_model for wave in board.all(Wave, task.id)):
            yield from _unconfirmed(board, task)


def _of_gaps(gaps: Sequence[tuple[int, Gap]], rows: int) -> Iterator[Problem]:
    if lost := {row: gap for row, gap in gaps if gap.kind == "no_page"}:
        first = ", ".join(next(iter(lost.values())).key)[:80]
        if len(lost) > FEW_GAPS * rows:
            message = f"No page was found about {counted(len(lost), 'row')}, such as {first!r}."
            yield Problem(kind="rows_not_found", message=message, fix=_SEE_GAPS)
    for column in dict.fromkeys(gap.column for _, gap in gaps):
        count = sum(gap.column == column and gap.kind in ("unstated", "refused") for _, gap in gaps)
        if count > FEW_GAPS * rows:
            message = f"{column} was not found for {counted(count, 'row')} whose pages were read."
            yield Problem(kind="cells_not_found", message=message, fix=_SEE_GAPS, column=column)


def _unconfirmed(board: Board, task: LookupTask) -> Iterator[Problem]:
    """With no chat model, only the user's cells or an earlier check can vouch for a field."""
    for template in templates_of(board, task).values():
        for name, record in template.columns.items() if template.used else ():
            if record.readings and not record.is_saved and (record.checks < CONFIRMING or record.wrong):
                message = f"{name} was read from a field of {template.shape} that nothing has confirmed."
                fix = "Fill in three of your rows and run again into another folder, or add: --model MODEL"
                yield Problem(kind="unsure_column", message=message, fix=fix, column=name)


def _gathered(board: Board) -> list[Gathered]:
    return [ended for task in board.tasks(GatherTask) if (ended := board.get(Gathered, task.id))]
