"""Whether a value on a page is about a given row, and not about its neighbour."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from workboard.values.folding import fold_case
from workers.extract.claim_places import page_text
from workers.extract.document import Document
from workers.extract.headers_over import headers_over
from workers.extract.words import words

Span = tuple[int, int]
LONGEST_SENTENCE = 1500
FEWEST_CODE_DIGITS = 5  # more than a year has
# Braces part the records of a JSON document.
_SENTENCE_END = re.compile(r"[\n{}。！？]|[.!?] (?![a-z])")
_TITLE_PARTS = re.compile(r" [-–—·»] |[|｜()（）：]|: ")


class Name(NamedTuple):
    """One part of a row's key."""

    text: str
    others: Sequence[str] = ()  # what other rows have in its place


class Tie(IntEnum):
    """How well a page ties a value to a row."""

    OTHER_ROW = 0
    NONE = 1
    LOOSE = 2  # the row is named, but so is something else that the value may belong to
    FIRM = 3


def tie_of(document: Document, names: Sequence[Name], quote: Span, value: Span) -> Tie:
    """The spans count in `page_text`."""
    ties = [_tie(document, name, quote, value) for name in names]
    if Tie.OTHER_ROW in ties:
        return Tie.OTHER_ROW
    # One part of a longer key, such as a year, is often stated only once, in a long title.
    return min(max(ties), Tie.LOOSE) if Tie.NONE in ties else max(ties)


def _tie(document: Document, name: Name, quote: Span, value: Span) -> Tie:
    if name.text == document.url:
        return Tie.FIRM
    # The same characters as `page_text`, with the line breaks kept.
    text, (start, end) = document.visible_text or page_text(document), value
    row = _Row(name)
    # The value's first letter shows whether the full stop before it ends a sentence.
    before = _SENTENCE_END.split(text[max(start - LONGEST_SENTENCE, 0) : start + 1])[-1][:-1]
    after = _SENTENCE_END.split(text[end : quote[1]])[0]
    quoted_before = text[quote[0] : start]
    if row.is_in(text[max(quote[0], start - len(before)) : end] + after):
        return Tie.LOOSE if row.other_is_last_in(before) else Tie.FIRM
    if row.other_is_last_in(before):
        return Tie.OTHER_ROW
    # After another number, a number may belong to a name that no row has yet.
    if row.is_in(before) and not (_has_digit(text[start:end]) and _has_digit(row.words_after_it(before))):
        return Tie.FIRM
    headed = _by_headers(row, headers_over(document, start))
    if headed != Tie.OTHER_ROW and row.is_in(quoted_before):
        return headed if row.other_is_last_in(quoted_before) else Tie.FIRM
    return Tie.FIRM if headed != Tie.OTHER_ROW and _is_the_only_code(name.text, text) else headed


def _is_the_only_code(name: str, text: str) -> bool:
    """An ISBN or a part number is seldom in a title. A page with no other of its form is about that one."""
    if " " in name or sum(map(str.isdigit, name)) < FEWEST_CODE_DIGITS:
        return False
    form = "".join(r"\d" if c.isdigit() else r"[^\W\d]" if c.isalpha() else re.escape(c) for c in name)
    return set(re.findall(rf"(?<![0-9A-Za-z]){form}(?![0-9A-Za-z])", text)) == {name}


def _by_headers(row: "_Row", headers: Iterable[str]) -> Tie:
    """The nearest header that names some row decides."""
    best = Tie.NONE
    for header in headers:
        if row.others_in(header):
            return Tie.LOOSE if row.is_in(header) or best == Tie.LOOSE else Tie.OTHER_ROW
        if row.is_title_of(header):
            return Tie.FIRM
        if row.is_in(header):
            best = Tie.LOOSE
    return best


class _Row:
    """Finds a row's name, and those of the other rows, in a text."""

    def __init__(self, name: Name) -> None:
        self._own = _spelled(name.text)
        # A small number, such as a rank, turns up anywhere.
        telling = (other for other in name.others if len(other) > 3 or not other.isdigit())
        self._others = set(map(_spelled, telling)) - {self._own}

    def is_in(self, text: str) -> bool:
        """Not as part of a longer name: "New Guinea" does not name Guinea."""
        spelled = _spelled(text)
        for other in self.others_in(text):
            if self._own in other:
                spelled = spelled.replace(other, " | ")
        return self._own in spelled

    def others_in(self, text: str) -> list[str]:
        spelled = _spelled(text)
        rest = spelled.replace(self._own, " | ")
        return [other for other in self._others if other in (spelled if self._own in other else rest)]

    def other_is_last_in(self, text: str) -> bool:
        spelled = _spelled(text)
        return any(self._own not in f" {spelled.rpartition(other)[2]}" for other in self.others_in(text))

    def words_after_it(self, text: str) -> str:
        return _spelled(text).rpartition(self._own)[2]

    def is_title_of(self, header: str) -> bool:
        """Whether a part of it is the name and little else, as in "Mount Everest | Atlas"."""
        own = set(self._own.split())
        parts = _TITLE_PARTS.split(header)
        # The name may have a separator of its own.
        for part in [*parts, *map(" ".join, pairwise(parts))]:
            said = {*_spelled(part).split(), *re.findall("[&/]", part)}
            if self.is_in(part) and len(said) <= 2 * len(own):
                return True
            # Without its year or number, a name is that of other things too.
            is_short_form = said < own and 2 * len(said) >= len(own) and not any(map(_has_digit, own - said))
            if is_short_form and not any(said <= set(other.split()) for other in self._others):
                return True
        return False


@lru_cache(maxsize=20_000)
def _spelled(text: str) -> str:
    """Its words between spaces, so that a name is found only as whole words."""
    return f" {' '.join(words(fold_case(text))) or text} "


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
