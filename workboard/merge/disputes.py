"""Conflicts that neither the user's priority nor agreement among sources has settled."""

from typing import NamedTuple

from workboard.job import Job
from workboard.merge.cells import MergedTable


class Statement(NamedTuple):
    text: str
    quote: str
    url: str


class Dispute(NamedTuple):
    key: tuple[str, ...]
    column: str
    claims: list[Statement]  # of the values that are level, one for each source; the first fills the cell


def open_disputes(merged: MergedTable, job: Job) -> list[Dispute]:
    """`Board.settle` closes one. Without a key a row has no lasting name, so such a job has none."""
    computed = {each.name for each in job.compute}
    cells: dict[tuple[tuple[str, ...], str], list[Statement]] = {}
    for key, column, *statement in merged.disputed:
        if column not in computed:
            cells.setdefault((key, column), []).append(Statement(*statement))
    return [Dispute(key, column, claims) for (key, column), claims in cells.items()]
