"""Rows that are known to be right, and how to recognise their values on a page."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from workboard.job import Column, Job
from workboard.values import Value, read_column

_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")


def folded(text: str) -> str:
    """Without the differences that a person typing a value would not keep."""
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return "".join(text.casefold().split())


@dataclass(eq=False)
class Example:
    label: str  # how a message names it
    cells: Mapping[str, Value | None]  # a column that is left out says nothing; None says that it is empty
    # For each cell that can be looked for as plain text, its weight and the forms it may take.
    marks: list[tuple[float, tuple[str, ...]]] = field(default_factory=list)

    def presence(self, text: str) -> float:
        """The share of the example that is in a folded text, its key counting most."""
        total = sum(weight for weight, _ in self.marks)
        return sum(weight for weight, forms in self.marks if any(form in text for form in forms)) / (
            total or 1
        )


def example_of(label: str, cells: Mapping[str, Value | None], job: Job) -> Example:
    example = Example(label, {c.name: cells[c.name] for c in job.columns if c.name in cells})
    for name, value in example.cells.items():
        column = job.column(name)
        if value is not None and (forms := _forms(value, column)):
            # "1" is on every page, and a long name on few.
            example.marks.append((min(len(forms[0]), 12) * (2.0 if name in job.key else 1.0), forms))
    return example


def _forms(value: Value, column: Column) -> tuple[str, ...]:
    if column.type == "text":
        return (folded(str(value)).rstrip("."),)
    if column.type in ("integer", "number"):
        plain = f"{abs(float(str(value))):.15g}"
        grouped = f"{abs(float(str(value))):,.15g}"
        return plain, grouped, plain.replace(".", ","), grouped.translate(str.maketrans(",.", ".,"))
    return (str(value)[2:4],) if column.type == "date" else ()


def agrees(text: str, value: Value | None, column: Column) -> bool:
    """Whether a page's text says what the example does."""
    if column.type == "text" and value is not None:
        return folded(text).rstrip(".") == folded(str(value)).rstrip(".")
    return value in _meanings(text, column)


@lru_cache(maxsize=50_000)
def _meanings(text: str, column: Column) -> frozenset[Value | None]:
    """Under each convention, since one cell cannot tell which the site uses."""
    if len(text) > 300 or (column.type in ("integer", "number", "date") and not re.search(r"\d", text)):
        return frozenset([None] if len(text) < 12 else [])
    conventions: list[dict[str, object]] = [{}]
    if column.type in ("integer", "number") and re.search(r"\d[.,]\d", text):
        conventions = [{"decimal": "."}, {"decimal": ","}]
    elif column.type == "date":
        conventions = [{"day_first": True}, {"day_first": False}]
    readings = [read_column([text], column.model_copy(update=each))[0] for each in conventions]
    return frozenset(reading.value for reading in readings if not reading.problem)
