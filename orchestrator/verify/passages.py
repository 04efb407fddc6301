"""Where on its page each quote stands. A short one is in many places, and its row tells which is meant."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from orchestrator.verify.quotes import Cited, Lines, PageText, Part
from workers.extract.document import squash

_REACH = 20_000  # characters around a row's anchor in which its other quotes are looked for
_CANDIDATES = 60


class Place(NamedTuple):
    part: Part
    lines: Lines
    start: int


def locate(cited: Sequence[Cited], copies: Sequence[PageText]) -> list[Place | None]:
    """One for each line of evidence; None where no copy has the quote."""
    quotes = [squash(each.quote) for each in cited]
    homes = {quote: _home(quote, copies) for quote in dict.fromkeys(quotes)}
    groups: dict[tuple[Part, Lines], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, quote in enumerate(quotes):
        if home := homes[quote]:
            groups[home][cited[index].row].append(index)
    places: list[Place | None] = [None] * len(cited)
    for (part, lines), rows in groups.items():
        for index, start in _Finder(lines).place(list(rows.values()), quotes):
            places[index] = Place(part, lines, start)
    return places


def _home(quote: str, copies: Sequence[PageText]) -> tuple[Part, Lines] | None:
    return next(((part, copy.lines(part)) for copy in copies if (part := copy.part_with(quote))), None)


class _Finder:
    def __init__(self, lines: Lines) -> None:
        self._text, self._flat = lines.text, lines.flat
        self._whole: dict[str, list[int]] = defaultdict(list)
        at = 0
        for line in lines.text.split("\n"):
            self._whole[line].append(at)
            at += len(line) + 1

    def place(self, rows: list[list[int]], quotes: list[str]) -> Iterator[tuple[int, int]]:
        """Each row is anchored by the quote that the fewest others share, and the rest are found near it."""
        shared = Counter(quotes[index] for row in rows for index in row)
        anchored, cursor = [], 0
        for row in rows:
            anchor = min((quotes[index] for index in row), key=lambda quote: (shared[quote], -len(quote)))
            at = self._next(anchor, cursor)
            anchored.append((at, anchor, row))
            cursor = at + len(anchor)
        anchored.sort()
        floor = 0
        for number, (at, anchor, row) in enumerate(anchored):
            ceiling = anchored[number + 1][0] if number + 1 < len(anchored) else len(self._flat)
            taken: dict[int, int] = {}
            low, high = max(min(floor, at), at - _REACH), min(max(ceiling, at + len(anchor)), at + _REACH)
            for index in row:
                quote = quotes[index]
                start = at if quote == anchor else self._near(quote, at, low, high, taken)
                taken[start] = len(quote)
                yield index, start
            floor = max(start + length for start, length in taken.items() if start <= max(high, at))

    def _next(self, quote: str, cursor: int) -> int:
        if starts := self._whole.get(quote):
            return starts[bisect_left(starts, cursor) % len(starts)]
        for low in (cursor, 0):
            if found := self._within(quote, low, low + _REACH):
                return min(found, key=lambda at: self._flaws(at, quote))
            if (at := self._flat.find(quote, low)) >= 0:
                return min(self._within(quote, at, at + _REACH), key=lambda at: self._flaws(at, quote))
        return 0

    def _near(self, quote: str, anchor: int, low: int, high: int, taken: dict[int, int]) -> int:
        starts = self._whole.get(quote, [])
        middle = bisect_left(starts, anchor)
        found = [at for at in starts[max(middle - 9, 0) : middle + _CANDIDATES] if low <= at < high]
        found = found or [*self._within(quote, low, anchor), *self._within(quote, anchor, high)]
        if starts and all(self._flaws(at, quote) > 1 for at in found):
            return starts[max(middle - 1, 0)]  # a heading, or a cell that spans rows
        if found:
            return min(found, key=lambda at: (self._flaws(at, quote), at in taken, abs(at - anchor)))
        above = self._flat.rfind(quote, 0, anchor + len(quote))
        return above if above >= 0 else self._flat.find(quote)

    def _within(self, quote: str, low: int, high: int) -> list[int]:
        def starts() -> Iterator[int]:
            at = low - 1
            while (at := self._flat.find(quote, at + 1, high + len(quote))) >= 0:
                yield at

        return list(islice(starts(), _CANDIDATES))

    def _flaws(self, start: int, quote: str) -> int:
        """0 for whole lines, 1 for whole words, 2 for a part of a word or number."""
        sides = self._text[start - 1 : start] + self._text[start + len(quote) : start + len(quote) + 1]
        return 0 if not sides.strip("\n") else 2 if any(map(str.isalnum, sides)) else 1
