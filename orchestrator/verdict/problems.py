"""What is known to speak against a table, the worst first."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from orchestrator.tasks.choose import NOTHING_FOUND
from orchestrator.tasks.kinds import CrawlTask
from orchestrator.tasks.pins import ignored_pins
from orchestrator.tasks.recipes import ChosenRecipe, last_recipe
from orchestrator.verdict.emptiness import why_none_is_left
from orchestrator.verdict.stopping import Results, StopReason
from orchestrator.verdict.wide import are_rows_missing, wide_problems
from workboard.board import Board
from workboard.merge.cells import FILLING, NO_KEY, MergedTable
from workboard.problems import FOLDER, GIVE_EXAMPLES, Problem, Verdict
from workboard.records import Record
from workboard.stand_ins import is_placeholder
from workboard.transform.result import Stages, shaping_of
from workboard.wording import counted
from workers.fetch.forms.addresses import FormAddress

UNSURE = ("unsure_rows", "unsure_column")
FEW = 0.02  # up to this share of a column, odd cells are only marked
_AGAIN = "Run the same command again."
_MEND_CAUSE = "Run the same command again when that has passed or been put right."
_CHECK_EXAMPLE = "Compare that example with the site. If it is right, give two more beside it."
_STOPS = {
    "nothing_found": ("No rows were found.", GIVE_EXAMPLES),
    "pages_lost": ("Pages that should hold rows were lost or only partly read.", _AGAIN),
    "rows_missing": (
        "The site states more rows than were found.",
        f"Read the notes in {FOLDER}/summary.json.",
    ),
    "unfinished": ("A part of the work was not finished.", _AGAIN),
    "login_expired": ("The login expired during the run.", "Run the same command with a fresh login."),
    "model_budget": ("The model budget is spent.", _AGAIN),
    "page_budget": ("The page budget is spent.", _AGAIN),
    "time_budget": ("The time budget is spent.", _AGAIN),
    "interrupted": ("The run was interrupted.", _AGAIN),
}
_WORST_FIRST = (
    *(reason for reason in _STOPS if reason != "unfinished"),
    *("drift", "subtask_unfinished", "example_missed", "unfinished", "unsure_rows", "condition_not_applied"),
    *("empty_column", "unsure_column", "placeholder", "records_not_read", "rows_merged", "rows_without_key"),
    *("authority_not_found", "rows_not_found", "cells_not_found"),
    *("values_rejected", "conflicts", "doubtful_cells"),
)
# These belong to one run, so accepting a table says nothing about the next time that they come up.
PASSING = ("drift", "example_missed")


class Accepted(Record):
    """The problems that a person has accepted in this very table. A refresh does not carry them over."""

    kind = "accepted"
    names: tuple[str, ...]
    rows: int  # that had been read by then


def verdict_of(stop_reason: StopReason, problems: Sequence[Problem]) -> Verdict:
    return "partial" if stop_reason != "finished" else "review" if problems else "trusted"


def problems_of(
    board: Board, results: Results, stages: Stages, stop_reason: StopReason, missed_examples: Sequence[str]
) -> list[Problem]:
    """Without those that a person has accepted in all of the table's recipes."""
    recipes = [recipe for task in board.tasks(CrawlTask) if (recipe := last_recipe(board, task))]
    is_taught = any(
        (own := board.get(ChosenRecipe, t.id)) and own.is_by_person for t in board.tasks(CrawlTask)
    )
    current = {task.id for task in board.subtasks() if task.state != "withdrawn"}
    none_left = why_none_is_left(board, stages) if stop_reason == "nothing_found" else None
    found = [
        *([none_left] if none_left else _of_stop(board, stop_reason)),
        *(each for id, result in results.items() if id in current for each in result.problems),
        *(Problem(kind="example_missed", message=said, fix=_CHECK_EXAMPLE) for said in missed_examples),
        *(each for recipe in recipes for each in recipe.cautions),
        *(() if is_taught else ignored_pins(board.job, recipes)),
        *wide_problems(board, stages.final),
    ]
    if shaping_of(board).where:
        found = [each for each in found if each.kind != "condition_not_applied"]
    if stages.read.table.height:
        found += _of_table(board, stages.read, stages.shaped, found)
    # The user's own list may fill a column that no page has.
    filled = {column.name: column.count() for column in stages.final.table}
    found = [each for each in found if each.kind != "empty_column" or not filled.get(each.column)] + [
        each.model_copy(update={"message": f"No page gave a value for the empty cells of {each.column}."})
        for each in found
        if each.kind == "empty_column" and 0 < filled.get(each.column, 0) < stages.final.table.height
    ]
    if recipes and not any(each.kind == "drift" for each in found):
        found = [each for each in found if not all(each.name in recipe.accepted for recipe in recipes)]
    if (accepted := board.get(Accepted)) and accepted.rows == board.row_count() and stop_reason == "finished":
        found = [each for each in found if each.name not in accepted.names]
    return sorted(_one_of_each(found), key=lambda each: _WORST_FIRST.index(each.kind))


def _one_of_each(problems: Iterable[Problem]) -> Iterator[Problem]:
    by_name: dict[str, list[Problem]] = {}
    for each in dict.fromkeys(problems):
        by_name.setdefault(each.name, []).append(each)
    for first, *others in by_name.values():
        more = f"{first.message.removesuffix('.')} (and {len(others)} more like it)."
        yield first.model_copy(update={"message": more}) if others else first


def _of_stop(board: Board, reason: StopReason) -> Iterator[Problem]:
    if reason == "finished":
        return
    message, fix = _STOPS[reason]
    if reason == "rows_missing" and are_rows_missing(board):
        message, fix = (
            "The searches have probably missed some rows.",
            "Split the question, or add sources with --from.",
        )
    if (lost := board.failures()) and reason in ("pages_lost", "nothing_found"):
        first = f"{lost[0].url} ({lost[0].reason.rstrip('.')})"
        some = first if len(lost) == 1 else f"{len(lost):,} pages, such as {first}"
        message = f"Nothing was read from {some}."
        # Examples help only on a page that could be read, and asking again only on one that could not.
        fix = GIVE_EXAMPLES if lost[0].reason == NOTHING_FOUND else _MEND_CAUSE
        if not (address := FormAddress.of(lost[0].url)).is_plain:
            message = (
                f"A pager or control on {address.base} could not be worked: {lost[0].reason.rstrip('.')}."
            )
            fix = "Run again, into another folder, with: --browser always"
    yield Problem(kind=reason, message=message, fix=fix)


def _of_table(
    board: Board, read: MergedTable, shaped: MergedTable, known: Sequence[Problem]
) -> list[Problem]:
    """Conditions hide rows, and with them the cells that were misread, so most is judged before those."""
    job, rows = board.job, read.table.height
    computed = {each.name for each in shaping_of(board).compute}
    unsure = {each.column for each in known if each.kind in UNSURE}
    found = []
    for column in (each for each in job.columns if each.name not in computed):
        if problem := _of_column(column.name, read, shaped, is_explained=bool(unsure & {"", column.name})):
            found.append(problem)
    if read.key_clashes > FEW * rows:
        spare = next((each.name for each in job.columns if each.name not in job.key), "COLUMN")
        found.append(
            Problem(
                kind="rows_merged",
                message=f"{counted(read.key_clashes, 'row')} had the key of another, and merged with it.",
                fix=f"Add a column, as in: key: {json.dumps([*job.key, spare], ensure_ascii=False)}",
            )
        )
    elif not shaping_of(board).prefer and (disputed := _disputed(shaped)) > FEW * rows:
        message = f"The pages disagree on {counted(disputed, 'cell')}."
        fix = f"See them in the report, and name the better source under 'prefer': rowcall report {FOLDER}"
        found.append(Problem(kind="conflicts", message=message, fix=fix))
    if read.keyless_rows > FEW * rows:
        message = f"{counted(read.keyless_rows, 'record')} had no {' or '.join(job.key)}, and so gave no row."
        found.append(Problem(kind="rows_without_key", message=message, fix=f"See {FOLDER}/rejected.csv."))
    return found


def _disputed(table: MergedTable) -> int:
    """A cell is settled if the user has set it, or if a worker has corrected its own quote of a page."""
    if not table.conflicts:
        return 0
    claims = table.claims.select("row", "column", "status", "url", "worker")
    pairs = claims.filter(status="chosen").join(claims.filter(status="conflict"), ["row", "column"])
    is_other = (pl.col("url") != pl.col("url_right")) | (pl.col("worker") != pl.col("worker_right"))
    return pairs.filter(is_other).n_unique(["row", "column"])


def _of_column(name: str, read: MergedTable, shaped: MergedTable, is_explained: bool) -> Problem | None:
    """Its worst problem. The doubts of a column that `is_explained` have been reported with their cause."""
    rows = read.table.height
    rejected = read.rejected.filter(pl.col("column") == name, pl.col("reason") != NO_KEY)
    filled = read.table[name].count()

    def problem(kind: str, message: str, fix: str) -> Problem:
        return Problem(kind=kind, message=message, fix=fix, column=name)

    if min(rejected.height, rows - filled) > FEW * rows:
        text, reason = rejected.select("text", "reason").row(0)
        message = f"{name} is empty where {counted(rejected.height, 'value')} did not fit, such as "
        fix = f"See {FOLDER}/rejected.csv. Give such a row with --examples, or keep them as text with: "
        fix += f"--column {_typed(name)}"
        return problem("values_rejected", f"{message}{text[:60]!r}: {reason}.", fix)
    if not filled:
        return problem("empty_column", f"{name} is empty in every row.", GIVE_EXAMPLES)
    cells = shaped.claims.lazy().filter(pl.col("column") == name, pl.col("status").is_in(FILLING))
    if read.table[name].dtype == pl.Boolean and read.table[name].all():
        marks = cells.filter(pl.col("text") == "true", pl.col("quote").str.len_chars() < 40)
        said = marks.select(pl.col("quote").unique(maintain_order=True)).collect()["quote"]
        if len(said) > 1:
            message = f"{name} is true in every row, though the page says both {said[0]!r} and {said[1]!r}."
            return problem("unsure_column", message, GIVE_EXAMPLES.replace("rows", "rows, true and false,"))
    short = cells.filter(pl.col("text").str.len_chars() < 30).select(pl.col("text").unique()).collect()
    if stand_in := next(filter(is_placeholder, short["text"]), ""):
        message = f"{name} holds the placeholder {stand_in!r}, which a script replaces."
        return problem("placeholder", message, "Run again, into another folder, with: --browser always")
    doubts = (
        cells.filter(pl.col("doubt") != "")
        .unique("row", maintain_order=True)
        .select(pl.col("doubt").cast(pl.String))
        .collect()
    )
    if doubts.height > FEW * shaped.table.height and not is_explained:
        usual = doubts["doubt"].mode().sort()[0]
        message = f"{name} has {counted(doubts.height, 'doubtful cell')}: {usual.rstrip('.')}."
        return problem("doubtful_cells", message, f"See them marked in the report: rowcall report {FOLDER}")
    return None


def _typed(name: str) -> str:
    return shlex.quote(f"{name}:text")
