"""Reads a column's texts together, so that one convention holds for all of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from workboard.values.column import Column
from workboard.values.dates import read_date
from workboard.values.languages import writes_day_first, writes_decimal_comma
from workboard.values.numbers import read_number
from workboard.values.reading import AMBIGUOUS, MAX_TYPED_CHARS, Options, Reading, tidy
from workboard.values.words import means_unknown, read_boolean, read_url

_BLANK_TEXTS = frozenset(["", *"-‐‑‒–—―−－"])


class _Convention(NamedTuple):
    names: tuple[str, str]
    settings: tuple[str, str]
    language_takes_second: Callable[[str], bool]


_DECIMAL = _Convention(
    ("a decimal point", "a decimal comma"), ('decimal: "."', 'decimal: ","'), writes_decimal_comma
)
_ORDER = _Convention(
    ("the month first", "the day first"), ("day_first: false", "day_first: true"), writes_day_first
)


def is_blank(text: str, column: Column) -> bool:
    """Whether the text says that the value is unknown. As text, "NA" may well be Namibia."""
    if column.type == "text":
        return text.strip() in _BLANK_TEXTS
    return len(text.strip()) <= MAX_TYPED_CHARS and means_unknown(text)


def rejection(text: str, column: Column) -> str:
    """Why no convention can read the text as the column's type; empty if one can, or if it is blank."""
    if column.type == "text":
        return ""
    if column.type == "url":
        return "" if is_blank(text, column) else read_url(text).problem
    if column.type == "boolean" or len(text) > MAX_TYPED_CHARS:
        return read_column([text], column)[0].problem
    options = read_date(text, "") if column.type == "date" else read_number(text, column.type == "integer")[0]
    possible = [reading for reading in options if reading is not None]
    if any(not reading.problem for reading in possible) or means_unknown(text):
        return ""
    return possible[0].problem


def read_column(texts: Sequence[str], column: Column, language: str = "") -> list[Reading]:
    """One reading for each text.

    The decimal mark and the order of day and month come from the column's settings, else from the texts
    that only one convention can read, else from the language; then cells that this decided have a doubt.
    """
    if column.type == "text":
        squashed = (" ".join(text.split()) for text in texts)
        return [Reading(None if text in _BLANK_TEXTS else text) for text in squashed]
    readings: dict[str, Reading] = {}
    filled = []
    for text in dict.fromkeys(texts):
        if is_blank(text, column):
            readings[text] = Reading(None)
        elif column.type == "url":
            readings[text] = read_url(text)
        elif len(text) > MAX_TYPED_CHARS and len(tidy(text)) > MAX_TYPED_CHARS:
            readings[text] = Reading(None, f"over {MAX_TYPED_CHARS} characters, too long for one value")
        elif column.type == "boolean":
            readings[text] = read_boolean(text)
        else:
            filled.append(text)
    if column.type == "date":
        options = [read_date(text, language) for text in filled]
        readings.update(zip(filled, _settle(options, _ORDER, column.day_first, language), strict=True))
    elif filled:
        readings.update(zip(filled, _read_numbers(filled, column, language), strict=True))
    return [readings[text] for text in texts]


def _settle(
    cells: Sequence[Options], convention: _Convention, stated: bool | None, language: str
) -> Iterable[Reading]:
    """Chooses between the conventions. Where they differ, True stands for the second."""
    votes = _votes(cells)
    if stated is not None:
        chosen = stated
    elif votes[True] != votes[False]:
        chosen = votes[True] > votes[False]
    else:
        chosen = any(cell.first != cell.second for cell in cells) and convention.language_takes_second(
            language
        )
    certain = stated is not None or len(votes) == 1
    name, other_name = convention.names[chosen], convention.names[not chosen]
    guess = (
        f"{AMBIGUOUS}read with {name}, but could have {other_name}; "
        f"set {' or '.join(convention.settings)} on the column"
    )
    for cell in cells:
        reading, other = cell[chosen], cell[not chosen]
        if reading is not None:
            guessed = not certain and other is not None and other != reading and not reading.problem
            yield reading._replace(doubt=guess) if guessed else reading
        elif stated is not None or other is None:
            yield Reading(None, f"does not fit the column's setting {convention.settings[chosen]}")
        elif other.problem:
            yield other
        else:
            yield other._replace(doubt=f"written with {other_name}, where other cells have {name}")


def _votes(cells: Sequence[Options]) -> Counter[bool]:
    return Counter(cell.first is None for cell in cells if cell.first is None or cell.second is None)


def _read_numbers(texts: list[str], column: Column, language: str) -> Iterable[Reading]:
    whole = column.type == "integer"
    cells, units, brackets = zip(*(read_number(text, whole) for text in texts), strict=True)
    stated = None if column.decimal is None else column.decimal == ","
    if whole and stated is None and not _votes(cells):
        readings = [_as_grouped(cell, language) for cell in cells]
    else:
        readings = list(_settle(cells, _DECIMAL, stated, language))
    read = [index for index, reading in enumerate(readings) if reading.value is not None]
    has_plain = any(not brackets[index] for index in read)
    unit_counts = Counter(units[index] for index in read if units[index])
    usual_unit = max(unit_counts, key=lambda unit: (unit_counts[unit], unit), default="")
    for reading, unit, bracketed in zip(readings, units, brackets, strict=True):
        value, doubt = reading.value, reading.doubt
        if not isinstance(value, int | float):
            yield reading
            continue
        if bracketed and has_plain:
            value = 0 - value
        elif bracketed:
            doubt = doubt or "every number here is in brackets, so they were not read as negative"
        if unit and unit.lower().rstrip("s") != usual_unit.lower().rstrip("s"):
            doubt = doubt or f"given in {unit!r}, where other cells have {usual_unit!r}"
        yield Reading(value, "", doubt)


def _as_grouped(cell: Options, language: str) -> Reading:
    """In a column of whole numbers "1,200" and "1.200" are both 1200, unless the language says otherwise."""
    point, comma = (reading or Reading(None) for reading in cell)
    if point == comma:
        return point
    # A mark that groups digits always gives the larger number.
    sizes = [abs(each.value) if isinstance(each.value, int) else -1 for each in (point, comma)]
    takes_comma = sizes[1] > sizes[0]
    reading = comma if takes_comma else point
    if reading.problem or takes_comma == writes_decimal_comma(language):
        return reading
    settings = " or ".join(_DECIMAL.settings)
    return reading._replace(doubt=f"{AMBIGUOUS}the mark was read as grouping; set {settings} on the column")
