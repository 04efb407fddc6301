"""The edits in a copy of the table, as a file for `rowcall refresh --corrections`."""

import math
from collections.abc import Iterable
from datetime import date
from pathlib import Path

import polars as pl

from workboard.errors import BadInput
from workboard.files import replacing
from workboard.io.usertable import read_user_table
from workboard.job import Column, Job
from workboard.merge.rows import Key
from workboard.transform.correcting import ACTION, ADD, EMPTY, REMOVE, Correction, correctable
from workboard.values import Reading, Value, read_column
from workboard.views.export import WRITERS

# A spreadsheet saves a number to CSV with about ten digits.
_SAME_NUMBER = 1e-9


class CorrectionsFile:
    """Starts with the corrections that the run has, because a new file takes their place."""

    def __init__(self, job: Job, earlier: Iterable[Correction]) -> None:
        self._job = job
        self._cells: dict[Key, dict[str, str]] = {}
        self._added: set[Key] = set()
        self._removed: set[Key] = set()
        for each in earlier:
            key = tuple(
                _text(float(part)) if part and job.column(name).type == "number" else part
                for name, part in zip(job.key, each.key, strict=True)
            )
            if not each.column:
                self._removed.add(key)
            elif each.column in job.key:
                self._added.add(key)
            else:
                self._cells.setdefault(key, {})[each.column] = _text(each.value) or EMPTY

    def take_edits(self, before: pl.DataFrame, edited: Path) -> tuple[int, int, int]:
        """Gives the numbers of cells changed, rows added and rows removed. Raises BadInput."""
        key = self._job.key
        table = read_user_table(edited, self._job.columns)
        if missing := [name for name in key if name not in table.header]:
            raise BadInput(f"it has no column {missing[0]!r}, which is in the key")
        columns = [c for c in correctable(self._job) if c.name in table.header and c.name in before.columns]
        cells = {c.name: _values([row[c.name] for row in table.rows], c, before[c.name]) for c in columns}
        old = {tuple(_text(row[name]) for name in key): row for row in before.iter_rows(named=True)}
        new: dict[Key, dict[str, Value | None]] = {}
        for index, line in enumerate(table.lines):
            row = {name: values[index] for name, values in cells.items()}
            named = tuple(_text(row.pop(name)) for name in key)
            if not any(named) or new.setdefault(named, row) != row:
                raise BadInput(f"line {line} has no key of its own")
        changed = 0
        for named, row in new.items():
            for name, value in row.items():
                if not _same(value, old[named][name] if named in old else None):
                    self._cells.setdefault(named, {})[name] = _text(value) or EMPTY
                    changed += named in old
        added, removed = new.keys() - old.keys(), old.keys() - new.keys()
        for named in removed:
            self._cells.pop(named, None)
        self._added = (self._added | added) - removed
        self._removed = (self._removed | removed) - added
        return changed, len(added), len(removed)

    def write(self, path: Path) -> None:
        key = self._job.key
        lines = [(named, {ACTION: REMOVE}) for named in sorted(self._removed)]
        for named in dict.fromkeys([*self._cells, *sorted(self._added)]):
            action = {ACTION: ADD} if named in self._added else {}
            lines.append((named, self._cells.get(named, {}) | action))
        rows = [dict(zip(key, named, strict=True)) | cells for named, cells in lines]
        used = {name for row in rows for name in row}
        header = [name for name in (*(c.name for c in self._job.columns), ACTION) if name in used]
        with replacing(path) as draft:
            WRITERS["csv"](pl.DataFrame(rows, dict.fromkeys(header, pl.String)), draft)


def _values(texts: list[str], column: Column, before: pl.Series) -> list[Value | None]:
    """A spreadsheet rewrites every date and number in its own way: the one that gives most old values.

    A text that cannot be read stays as it is, and `refresh` then names its line and the fix.
    """
    ways: list[dict[str, object]] = [{}]
    if column.type == "date":
        ways = [{"day_first": False}, {"day_first": True}]
    elif column.type in ("integer", "number"):
        ways = [{"decimal": "."}, {"decimal": ","}]
    known = set(before)
    options = [read_column(texts, column.model_copy(update=way)) for way in ways]
    if column.type == "date":
        by_short_form = {f"{day:%y%m%d}": day for day in known if day}
        options = [[_in_known_century(each, by_short_form) for each in readings] for readings in options]
    fits = [sum(reading.value in known for reading in readings) for readings in options]
    best = [readings for readings, fit in zip(options, fits, strict=True) if fit == max(fits)]
    values: list[Value | None] = []
    for text, (reading, *others) in zip(texts, zip(*best, strict=True), strict=True):
        is_new_date = column.type == "date" and reading.value not in known
        is_open = is_new_date and any(other != reading for other in others)
        values.append(text if is_open or reading.problem else reading.value)
    return values


def _in_known_century(reading: Reading, known: dict[str, date]) -> Reading:
    if reading.doubt and isinstance(reading.value, date):
        return Reading(known.get(f"{reading.value:%y%m%d}", reading.value))
    return reading


def _same(value: Value | None, before: Value | None) -> bool:
    if isinstance(value, float) and isinstance(before, float):
        return math.isclose(value, before, rel_tol=_SAME_NUMBER)
    return value == before


def _text(value: Value | None) -> str:
    if isinstance(value, float):
        # 1.234 could be a thousand and more, and 1.2340 cannot.
        return f"{value}0" if str(value)[-4:-3] == "." and str(value)[-3:].isdigit() else str(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
