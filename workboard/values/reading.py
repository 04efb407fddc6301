"""The result of reading one cell, and what the readers share."""

from datetime import date
from typing import NamedTuple

Value = str | int | float | bool | date

# A longer text is prose, not one number or date. The bound also keeps the caches small.
MAX_TYPED_CHARS = 300
CACHED_TEXTS = 16_384
AMBIGUOUS = "ambiguous: "


class Reading(NamedTuple):
    value: Value | None  # None for a blank cell, and for one with a problem
    problem: str = ""  # why the text was rejected
    doubt: str = ""  # why a person should look at the value

    @property
    def guessed(self) -> bool:
        """Whether another decimal mark or day order would have given another value."""
        return self.doubt.startswith(AMBIGUOUS)


class Context(NamedTuple):
    """Words outside a text that say what it means."""

    quote: str = ""  # what the text was cut from, if that is more than the text
    scale: str = ""  # as "dollars in thousands"
    unit: str = ""  # a header that names a unit or a currency
    year: str = ""


NO_CONTEXT = Context()


class Options(NamedTuple):
    """One text under each of two conventions: point or comma, month first or day first."""

    first: Reading | None  # None where the convention cannot read it
    second: Reading | None

    @classmethod
    def either_way(cls, reading: Reading) -> "Options":
        return cls(reading, reading)


def rejected(problem: str) -> Options:
    return Options.either_way(Reading(None, problem))


# One character for one, so that a span in the folded text is a span in the original.
_PLAIN = (
    {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
    | {ord(space): ord(" ") for space in "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"}
    | {ord(dash): ord("-") for dash in "−‐‑‒–﹣"}
    | {ord("’"): ord("'"), ord("٫"): ord("."), ord("٬"): ord(",")}
)
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"))


def fold(text: str) -> str:
    """Typographic and full-width forms as their plain ones, at the same positions."""
    return text if text.isascii() else text.translate(_PLAIN)


def tidy(text: str) -> str:
    """As `fold`, also without invisible marks and surplus whitespace."""
    return " ".join(fold(text if text.isascii() else text.translate(_INVISIBLE)).split())
