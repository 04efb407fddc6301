"""Whether a record passes a layout's tests."""

import operator
from collections.abc import Callable
from typing import Any

from skills.recipe import Comparison, Layout, Test
from workboard.job import Column
from workboard.values import read_column
from workers.extract.cuts import apply_cut, search
from workers.extract.places import read_place
from workers.extract.records import Record

OPERATIONS: dict[Comparison, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
NUMBER, DATE = Column(name="number", type="number"), Column(name="date", type="date")
_PLAIN_NUMBER = Column(name="number", type="number", decimal=".")


def belongs(record: Record, layout: Layout, scope: str = "") -> bool:
    """For all the tests, or those of one scope."""
    return all(_passes(record, test) for test in layout.only if scope in ("", test.place.scope))


def _passes(record: Record, test: Test) -> bool:
    found = read_place(record, test.place)
    text = apply_cut(found.text, test.cut) if found else ""
    if not test.compare:
        return bool(search(test.matches, text)) != test.negate
    is_date = test.value.count("-") == 2
    [limit] = read_column([test.value], DATE if is_date else _PLAIN_NUMBER)
    [own] = read_column([text], DATE if is_date else NUMBER, record.document.language)
    holds = (
        own.value is not None and limit.value is not None and OPERATIONS[test.compare](own.value, limit.value)
    )
    return holds != test.negate
