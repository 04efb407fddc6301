"""From the text on a page to typed values. Nothing is coerced or guessed in silence."""

from workboard.values.conventions import is_blank, read_column, rejection
from workboard.values.dates import find_dates
from workboard.values.numbers import find_numbers
from workboard.values.reading import Context, Reading, Value

__all__ = [
    "Context",
    "Reading",
    "Value",
    "find_dates",
    "find_numbers",
    "is_blank",
    "read_column",
    "rejection",
]
