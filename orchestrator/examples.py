"""The user's example rows."""

from pathlib import Path

from workboard.job import Job
from workboard.usertable import read_user_table, typed_rows
from workers.matching.examples import Example, example_of


def load_examples(path: Path, job: Job) -> list[Example]:
    table = read_user_table(path, job.columns)
    rows = typed_rows(table, job.columns)
    return [
        example_of(f"line {line} of {path.name}", row, job)
        for line, row in zip(table.lines, rows, strict=True)
    ]
