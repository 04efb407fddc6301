"""The user's example rows: reading them, and saying which of their cells the table does not give."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from workboard.errors import BadInput, suggest
from workboard.io.usertable import read_user_table, typed_rows
from workboard.job import Job
from workboard.redaction.secrets import map_texts
from workboard.redaction.tokens import PLACEHOLDER, without_tokens
from workboard.values import Value
from workers.induction.examples import Example, example_of, folded

MAX_EXAMPLES = 12
Cells = Mapping[str, Value | None]


def load_examples(path: Path, job: Job) -> tuple[list[Example], list[str]]:
    """Also a note on each header that was not used: a misspelt one would pass for a lesson learned."""
    table = read_user_table(path, job.columns)
    if not table.rows:
        raise BadInput(f"{path} has no rows. Put a few right rows under its header.")
    rows = typed_rows(table, job.columns)
    if any(map(PLACEHOLDER.search, job.sources)):  # a link copied from such a site holds the token
        rows = map_texts(rows, without_tokens)
    found = [
        example_of(f"line {line} of {path.name}", row, job)
        for line, row in zip(table.lines, rows, strict=True)
    ]
    names = [column.name for column in job.columns]
    unused = [
        f"{path.name}: {name!r} is not a column, and was not used. {suggest(name, names)}"
        for name in table.header
        if name not in names
    ]
    return found[:: -(-len(found) // MAX_EXAMPLES)], unused


def none_met(examples: Sequence[Example], table: pl.DataFrame) -> bool:
    """Then nothing says that the table is the one that the user meant."""
    return bool(examples) and all(any(unmet([example], table)) for example in examples)


def unmet(examples: Sequence[Example], table: pl.DataFrame) -> Iterator[str]:
    """A message for each example cell that did not come out. An example never fills a cell itself."""
    rows = table.rows(named=True) if examples else []
    for example in examples:
        stated = {name: value for name, value in example.cells.items() if name in table.columns}
        wrong = wrong_cells(stated, rows)
        if 2 * len(wrong) > len(stated) or not rows:
            cells = ", ".join(f"{name} {str(value)!r}" for name, value in stated.items() if value is not None)
            yield f"The example on {example.label} was found on no page: {cells}."
            continue
        for name, value in wrong.items():
            got = "nothing" if value is None else repr(str(value))
            said = "empty" if stated[name] is None else repr(str(stated[name]))
            yield f"The example on {example.label} has {name} {said}, but the site gives {got}."


def wrong_cells(stated: Cells, rows: Sequence[Cells]) -> Cells:
    """What the row that is most like an example has, in the columns where the two differ."""
    nearest = max(
        rows,
        key=lambda row: sum(_same(row.get(n), v) for n, v in stated.items() if v is not None),
        default={},
    )
    return {name: nearest.get(name) for name, value in stated.items() if not _same(nearest.get(name), value)}


def _same(got: Value | None, wanted: Value | None) -> bool:
    if isinstance(got, str) and isinstance(wanted, str):
        return folded(got).rstrip(".") == folded(wanted).rstrip(".")
    return got == wanted
