"""How values look, whatever they say."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from workboard.job import Column
from workboard.values import find_dates, is_blank, rejection
from workboard.values.dates import lacks_year

MONEY = re.compile(r"[$€£¥₹₽₺円]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč|руб|Rs)\b")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
QUANTITY = re.compile(r"[\d★⭐]")
_PATTERNS = {
    "money": MONEY,
    "percent": re.compile("%"),
    "only_number": re.compile(r"^[\W\d]+$"),
    "year": re.compile(r"\b(?:1[5-9]|20)\d\d\b"),
    "clock": re.compile(r"\d:\d\d"),
    "decimals": re.compile(r"\d[.,]\d\d?(?!\d)"),
    "address": re.compile(r"^(?:\w+:)?//|^/\w|^\S+\.(?:com|org|net)\b"),
    "picture": re.compile(r"(?i)\.(?:jpe?g|png|webp|avif)\b"),
    "icon": re.compile(r"(?i)\.(?:gif|svg)\b|^data:"),
    "file": re.compile(r"(?i)\.(?:pdf|docx?)\b"),
    "query_string": re.compile(r"\?\w+=|#\w"),
    "identifier": re.compile(r"\w(?:_|::|\.)[A-Za-z]|[a-z][A-Z]|^--?\w"),
    "label": re.compile(r"^[^\d:]{2,30}[:：]"),
    "comma": re.compile(", "),
    "separator": re.compile(r" [-–—|·•/»] "),
    "brackets": re.compile(r"[(\[]"),
    "opens_with_digit": re.compile(r"^\W?\d"),
    "opens_with_mark": re.compile(r"^[^\w$€£\"“]"),
    "ends_sentence": re.compile(r"[^.][.!?。]$"),
    "ends_with_mark": re.compile(r"[:,;|(»›→-]$"),
    "clipped": re.compile(r"(?:\.\.\.|…)\W?$"),
}
SHAPES = (
    *("length", "words", "lines", "numbers", "digit_share", "capital_share", "capitalised_words"),
    *("opens_with_capital", "unbalanced", "date", *_PATTERNS),
)
_SHOWN = 5  # values


@lru_cache(maxsize=50_000)
def shape(value: str) -> tuple[float, ...]:
    text = value if len(value) <= 160 else f"{value[:120]} {value[-30:]}"
    said, letters = text.split(), sum(map(str.isalpha, text))
    numbers = len(_DIGITS.findall(text))
    return (
        math.log1p(len(value)),
        math.log1p(value.count(" ")),
        min(value.count("\n"), 6),
        min(numbers, 5),
        sum(map(str.isdigit, text)) / len(text),
        sum(map(str.isupper, text)) / max(letters, 1),
        sum(word[0].isupper() for word in said) / max(len(said), 1),
        text[0].isupper(),
        value.count("(") != value.count(")"),
        numbers > 0 and "//" not in text and bool(find_dates(text)),
        *(pattern.search(text) is not None for pattern in _PATTERNS.values()),
    )


def mean_of(values: Sequence[float]) -> float:
    """0 for no values."""
    return sum(values) / len(values) if values else 0.0


def mean_shape(values: Sequence[str]) -> list[float]:
    shown = [shape(value) for value in values[:: max(len(values) // _SHOWN, 1)][:_SHOWN]]
    if len(shown) < 2:
        return list(shown[0]) if shown else [0.0] * len(SHAPES)
    return [sum(each) / len(shown) for each in zip(*shown, strict=True)]


def magnitude(values: Sequence[str]) -> float:
    """The median size of the first number in each value, as a logarithm; -1 if there is none."""
    firsts = (found[0] for value in values[:9] if (found := _DIGITS.search(value[:200])))
    sizes = sorted(math.log10(1 + float(_plain(number))) for number in firsts)
    return sizes[len(sizes) // 2] if sizes else -1.0


def rising(values: Sequence[str]) -> float:
    """How steadily short numbers grow from record to record, as ranks and counters do."""
    found = (_DIGITS.search(value) for value in values if len(value) < 12)
    numbers = [float(_plain(each[0])) for each in found if each]
    return sum(a < b for a, b in pairwise(numbers)) / (len(values) - 1) if len(numbers) > 2 else 0.0


def _plain(number: str) -> str:
    whole, mark, rest = re.sub("[.,]", ".", number[:30]).rpartition(".")
    return f"{whole.replace('.', '')}.{rest}" if mark and len(rest) != 3 else whole.replace(".", "") + rest


@lru_cache(maxsize=50_000)
def fits_type(text: str, column_type: str) -> bool:
    if column_type in ("integer", "number", "date") and (len(text) > 120 or not QUANTITY.search(text)):
        return False
    if column_type == "date" and lacks_year(text):
        return True
    column = _column_of(column_type)
    return not is_blank(text, column) and not rejection(text, column)


@lru_cache
def _column_of(column_type: str) -> Column:
    return Column.model_validate({"name": "any", "type": column_type})


def likeness(known: Iterable[str], text: str) -> float:
    """From 0 to 1: how much the text looks like the nearest of the known values."""
    form = _form(text)
    return max((len(form & each) / len(form | each) for each in map(_form, known)), default=0.0)


@lru_cache(maxsize=20_000)
def _form(text: str) -> frozenset[str]:
    """Pairs of kinds of character, and roughly how many words."""
    kinds = "".join(
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text[:80]
    )
    runs = "^" + re.sub(r"(.)\1+", r"\1", kinds) + "$"
    size = f"words {min(text.count(' '), 8).bit_length()}"
    return frozenset([size, *runs[1:-1], *(runs[i : i + 2] for i in range(len(runs) - 1))])
