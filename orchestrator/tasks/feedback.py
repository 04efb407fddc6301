"""What an agent's rows did to the table, in words for its model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from workboard.board import Board
from workboard.merge.cells import MergedTable
from workboard.merge.rows import Key, key_texts
from workboard.state import Failure
from workboard.transform.result import shaping_of
from workboard.transform.shaping import shape
from workers.agent.wording import clip

REASONS_SHOWN = 5
PAGES_SHOWN = 15  # for each reason


class Disagreement(NamedTuple):
    """A cell for which one task's claim differs from another's."""

    key: Key
    column: str
    text: str
    other_text: str
    other_url: str
    other_tasks: set[str]
    is_chosen: bool

    @property
    def cell(self) -> str:
        return f"{self.column} of {clip(' | '.join(self.key), 80)}"


def tasks_under(board: Board, task_id: str) -> set[str]:
    """Those that have rows."""
    return {page.subtask for page in board.pages(task_id)}


def effect_of(board: Board, merged: MergedTable, task_id: str) -> str:
    """How many of the task's rows no other task has, and how many the conditions keep."""
    is_own = pl.col("subtask").is_in(list(tasks_under(board, task_id)))
    rows = merged.evidence.group_by("row").agg(own=is_own.any(), new=is_own.all())
    own, new = int(rows["own"].sum()), int(rows["new"].sum())
    text = f"In the table they are {own} rows: {new} new, {own - new} there already."
    shaping = shaping_of(board)
    if shaping.where or shaping.found_on:
        shaped = shape(merged, board.job, shaping)
        text += f" {shaped.evidence.filter(is_own)['row'].n_unique()} pass the conditions so far."
        if notes := shaped.notes[len(merged.notes) :]:
            text += f" For the whole table: {' '.join(notes)}"
    return text


def disagreements(merged: MergedTable, key: Sequence[str], task_id: str) -> Iterator[Disagreement]:
    cell = "row", "column"
    contested = merged.evidence.filter(
        ~pl.col("column").is_in(list(key)),
        (pl.col("status") == "conflict").any().over(cell),
        (pl.col("subtask") == task_id).any().over(cell),
    )
    keys = key_texts(merged.table, key)
    for (row, column), group in contested.group_by(cell, maintain_order=True):
        claims = group.to_dicts()
        own = next(claim for claim in claims if claim["subtask"] == task_id)
        is_chosen = own["status"] != "conflict"
        others = [
            claim
            for claim in claims
            if claim["text"] != own["text"] and (claim["status"] == "conflict" or not is_chosen)
        ]
        if others:
            first, tasks = others[0], {claim["subtask"] for claim in others}
            yield Disagreement(keys[row], column, own["text"], first["text"], first["url"], tasks, is_chosen)


def describe_disagreement(found: Disagreement, own_tasks: Collection[str]) -> str:
    new, old = repr(clip(found.text, 80)), repr(clip(found.other_text, 80))
    if found.is_chosen and found.other_tasks.issubset(own_tasks):
        return f"Corrected {found.cell}: it is now {new}, not {old}."
    return (
        f"Disputed, not corrected: {found.cell} is {old} on {found.other_url}, and you gave {new}. "
        f"The table has {new if found.is_chosen else old}. Preferred sources decide, then the majority, "
        "then a judge."
    )


def describe_lost(lost: Sequence[Failure]) -> list[str]:
    by_reason = defaultdict(list)
    for failure in lost:
        by_reason[failure.reason].append(failure.url)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    lines = [f"{len(lost)} pages gave nothing. `open` one to see how it differs."]
    for reason, urls in groups[:REASONS_SHOWN]:
        more = f" and {len(urls) - PAGES_SHOWN} more" if len(urls) > PAGES_SHOWN else ""
        lines.append(f"- {len(urls)}, {reason}: {' '.join(urls[:PAGES_SHOWN])}{more}")
    if rest := sum(len(urls) for _, urls in groups[REASONS_SHOWN:]):
        lines.append(f"- {rest} for other reasons")
    return lines
