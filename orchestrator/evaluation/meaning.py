"""What a cell means, so that two spellings of one value compare equal and two values never do."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import NamedTuple

from workboard.job import Column
from workboard.values import Reading, Value, find_dates, is_blank, read_column
from workboard.values.folding import fold_spelling
from workboard.values.reading import MAX_TYPED_CHARS, tidy

_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_TYPOGRAPHY = str.maketrans("‘“”—", '\'""-')
_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_ORIGIN = re.compile(r"(https?://[^/?#\s]+)(\S*)", re.I)
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w\w)", re.I)
# A leading zero makes a code, and so does an exponent without a sign ("12E3").
_AMOUNT = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$£€¥₹]?) ?"
    r"(?P<digits>-?(?!0\d)[.]?\d+(?:[.,']\d+| \d{3})*(?:[eE][-+]\d+)?) ?(?P<after>[%$£€¥₹]?)"
)
_ACCOUNTING = re.compile(r"^\(([$£€¥₹]?\d[\d.,]*)\)$|^(\d[\d.,]*)-$")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
_DECIMAL_POINT = re.compile(r"-?[\d,]+\.\d\d?")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER, _DATE = Column(name="number", type="number"), Column(name="date", type="date")


class Cell(NamedTuple):
    text: str
    meaning: Hashable  # None for an empty cell
    guessed: bool = False  # another decimal mark or day order would give another meaning


def as_text(value: Value | None) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # Fifteen digits hide the noise of binary arithmetic.
        return format(Decimal(f"{value:.15g}" if abs(value) < 1e15 else repr(value)), "f")
    return "" if value is None else _FORMULA_GUARD.sub("", str(value).strip())


def writes_decimal_comma(values: Iterable[Value | None]) -> bool:
    """Whether a whole table does, which settles a column that has only numbers such as 1.200."""
    seen = False
    for value in values:
        if isinstance(value, float) or _DECIMAL_POINT.fullmatch(str(value)):
            return False
        seen = seen or bool(_DECIMAL_COMMA.fullmatch(str(value)))
    return seen


def read_cells(texts: Iterable[str], column: Column | None, decimal_comma: bool) -> dict[str, Cell]:
    """One table's column, read together. With no stated type, each text is what it looks like."""
    distinct = list(dict.fromkeys(texts))
    cells = {text: Cell(text, _wording(text)) for text in distinct}
    if column is None or column.type != "text":
        cells |= _by_shape(distinct, column, decimal_comma)
    if column is not None and column.type not in ("text", "url"):
        # The column's settings describe the site. A file may write otherwise, so its own shapes come first.
        rest = [text for text in distinct if not _is_settled(cells[text], column)]
        for text, reading in zip(rest, read_column(rest, column), strict=True):
            if is_blank(text, column):
                cells[text] = Cell(text, None)
            elif reading.value is not None and (reading.guessed or not reading.doubt):
                cells[text] = _typed(text, reading)
    return cells


def as_answer(cell: Cell) -> Cell:
    """A lone answer is also compared without accents, punctuation and a leading article."""
    if not isinstance(cell.meaning, str) or _ORIGIN.fullmatch(cell.text):
        return cell
    return cell._replace(meaning=fold_spelling(_ARTICLE.sub("", tidy(cell.text))))


def _wording(text: str) -> str | None:
    plain = tidy(unicodedata.normalize("NFC", text)).translate(_TYPOGRAPHY)
    if address := _ORIGIN.fullmatch(plain):
        return address[1].lower() + (address[2] or "/")
    plain = _IDLE_SPACE.sub("", plain.casefold())
    return None if plain in ("", "-") else plain.removesuffix(".") or plain


def _is_settled(cell: Cell, column: Column) -> bool:
    # 1.125 is how rowcall itself writes a number, so no setting makes 1125 of it.
    if cell.guessed and (column.day_first or (column.decimal == "," and "," in cell.text)):
        return False
    if cell.guessed and column.type == "integer":
        return False
    kind = "number" if column.type == "integer" else column.type
    return isinstance(cell.meaning, tuple) and cell.meaning[0] == kind


def _typed(text: str, reading: Reading, unit: str = "") -> Cell:
    value = reading.value
    if isinstance(value, bool):
        return Cell(text, ("boolean", value))
    if isinstance(value, int | float):
        return Cell(text, ("number", Decimal(as_text(value)), unit), reading.guessed)
    return Cell(text, ("date", value), reading.guessed)


def _by_shape(texts: list[str], column: Column | None, decimal_comma: bool) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    amounts: dict[str, re.Match[str]] = {}
    dates = []
    for text in texts:
        plain = tidy(text)
        if len(plain) > MAX_TYPED_CHARS:
            continue
        if plain.lower() in _TRUTHS:
            cells[text] = _typed(text, Reading(_TRUTHS[plain.lower()]))
        elif find_dates(day := re.sub(r"[ T]00:00(:00)?$", "", plain)) == [(0, len(day))]:
            dates.append(text)
        elif amount := _AMOUNT.fullmatch(_ACCOUNTING.sub(r"-\1\2", plain)):
            amounts[text] = amount
    for text, reading in zip(dates, read_column(dates, _DATE), strict=True):
        if reading.value is not None:
            cells[text] = _typed(text, reading)
    numbers = [amount["sign"].strip("+") + amount["digits"] for amount in amounts.values()]
    readings = read_column(numbers, _NUMBER, language="de" if decimal_comma else "")
    for (text, amount), number, reading in zip(amounts.items(), numbers, readings, strict=True):
        # In a column of numbers the job has settled the unit; elsewhere $5 is not €5.
        unit = "" if column else amount["before"] + amount["after"]
        if reading.value is None:
            continue
        if (
            len(digits := re.sub(r"\.0+$|[ ']|,(?=\d{3})", "", number)) > 15
            and digits.lstrip("-").isdecimal()
        ):
            cells[text] = Cell(text, ("number", Decimal(digits), unit))  # a float would round it
        else:
            cells[text] = _typed(text, reading, unit)
    return cells
