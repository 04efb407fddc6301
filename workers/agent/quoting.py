"""The rows that a model typed, checked cell by cell against their pages."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

import polars as pl

from workboard.claims import Claim
from workboard.job import Job
from workers.agent.steps import QuotedCell, Step
from workers.agent.wording import clip
from workers.extract.document import Document
from workers.extract.quotes import claim_from_quote
from workers.extract.subject import Name
from workers.page import FetchFailed


class CheckedRows(NamedTuple):
    rows: list[list[Claim]]
    problems: list[str]


async def check_rows(
    step: Step, job: Job, table: pl.DataFrame, open_page: Callable[[str], Awaitable[Document]]
) -> CheckedRows:
    """`table` has the rows so far, to which a quote may belong instead."""

    async def claim(cell: QuotedCell, names: list[Name]) -> Claim | str:
        column = next((each for each in job.columns if each.name == cell.column), None)
        if column is None:
            return "there is no such column"
        try:
            document = await open_page(cell.url or step.url)
        except FetchFailed as failure:
            return str(failure)
        return claim_from_quote(
            column, cell.value, cell.quote, document, () if cell.column in job.key else names
        )

    known = {name: table[name].drop_nulls().cast(pl.String).to_list() for name in job.key}
    for cell in (cell for row in step.rows for cell in row.cells if cell.column in known):
        known[cell.column].append(cell.value)
    checked = CheckedRows([], [])
    for number, row in enumerate(step.rows, 1):
        cells = [cell for cell in row.cells if cell.value.strip()]
        names = [Name(cell.value, known[cell.column]) for cell in cells if cell.column in known]
        label = f"Row {number}" + "".join(f" ({clip(name.text, 60)})" for name in names[:1])
        claims = []
        for cell in cells:
            if isinstance(outcome := await claim(cell, names), Claim):
                claims.append(outcome)
            else:
                checked.problems.append(f"{label}, {cell.column} {clip(cell.value, 60)!r}: {outcome}")
        if claims and {each.column for each in claims}.issuperset(job.key):
            checked.rows.append(claims)
        else:
            checked.problems.append(f"{label} was not written: every row needs its key, {job.key}.")
    return checked
