"""Ways to keep only some of a list's records, from what they show and what the query spells out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from skills.recipe import Comparison, Cut, Place, Test
from workboard.values import find_dates, find_numbers, read_column
from workers.extract.cuts import WHOLE
from workers.extract.filters import DATE, NUMBER, OPERATIONS
from workers.extract.words import stems

MAX_SECTIONS = 80
_WORD = re.compile(r"\w[\w.+#-]*\w|\w")
Span = tuple[int, int]


class Facet(NamedTuple):
    """One thing that each record of a list shows."""

    place: Place
    values: tuple[str, ...]
    names: tuple[str, ...] = ()
    cut: Cut = WHOLE
    kind: str = "text"  # a column's type
    is_column: bool = False
    is_key: bool = False


class Condition(NamedTuple):
    facet: Facet
    kind: str  # section, word, opening, or how a value is compared
    tests: tuple[Test, ...]
    kept: frozenset[int]  # by the record's number
    mentions: tuple[Span, ...]  # where the query has it
    said: tuple[str, ...] = ()  # the values that it names


def conditions(query: str, facet: Facet) -> Iterator[Condition]:
    found = _on_text(query, facet) if facet.kind == "text" else _on_quantity(query, facet)
    return (each for each in found if 0 < len(each.kept) < len(facet.values))


def _on_text(query: str, facet: Facet) -> Iterator[Condition]:
    words = [(found.span(), found[0]) for found in _WORD.finditer(query)]
    sizes = Counter(filter(None, facet.values))
    if len(sizes) <= min(MAX_SECTIONS, 0.7 * len(facet.values)) and not facet.is_key:
        shared = Counter(stem for value in sizes for stem in stems(value[:100]))
        # The words that set each value apart from the others.
        own = {
            v: {s for s in stems(v[:100]) if shared[s] <= max(len(sizes) / 2, 1)}
            for v in sizes
            if len(v) < 150
        }
        named = {v: tuple(span for span, word in words if stems(word) & own[v]) for v in own}
        named = {value: spans for value, spans in named.items() if spans}
        in_full = tuple(value for value in named if own[value] <= stems(query))
        choices = [
            *((value,) for value in list(named)[:8]),
            *combinations(in_full[:4], 2),
            in_full,
            tuple(named),
        ]
        for values in filter(None, dict.fromkeys(choices)):
            pattern = f"^(?:{'|'.join(map(re.escape, sorted(values)))})$"
            spans = tuple(sorted({span for value in values for span in named[value]}))
            yield from _either_way(facet, "section", pattern, spans, values)
    for span, word in words:
        if len(word) > 2:
            yield from _either_way(
                facet, "word", rf"(?i)\b{re.escape(word.removesuffix('s'))}s?\b", (span,), (word,)
            )
        # The query's first word has its capital for another reason.
        if facet.is_key and (len(word) > 2 or word.isupper()) and (span[0] or not word.istitle()):
            yield from _either_way(facet, "opening", f"^{re.escape(word)}", (span,), (word,))


def _either_way(
    facet: Facet, kind: str, pattern: str, mentions: tuple[Span, ...], said: tuple[str, ...]
) -> Iterator[Condition]:
    matching = frozenset(at for at, value in enumerate(facet.values) if re.search(pattern, value))
    for negate in (False, True) if matching else ():
        test = Test(place=facet.place, cut=facet.cut, matches=pattern, negate=negate)
        kept = frozenset(range(len(facet.values))) - matching if negate else matching
        yield Condition(facet, kind, (test,), kept, mentions, said)


def _on_quantity(query: str, facet: Facet) -> Iterator[Condition]:
    column = DATE if facet.kind == "date" else NUMBER
    values = [reading.value for reading in read_column(facet.values, column)]
    literals = list(_dates_in(query) if facet.kind == "date" else _numbers_in(query))

    def condition(kind: str, mentions: Sequence[Span], *bounds: tuple[Comparison, Any]) -> Condition:
        tests = (
            Test(place=facet.place, cut=facet.cut, compare=how, value=_spelled(limit))
            for how, limit in bounds
        )
        present = (at for at, value in enumerate(values) if value is not None)
        kept = (at for at in present if all(OPERATIONS[how](values[at], limit) for how, limit in bounds))
        return Condition(facet, kind, tuple(tests), frozenset(kept), tuple(mentions))

    for span, first, last in literals:
        yield from (condition(how, [span], (how, first)) for how in ("<", ">="))
        yield from (condition(how, [span], (how, last)) for how in (">", "<="))
        if first == last:
            yield condition("=", [span], ("=", first))
        else:
            yield condition("=", [span], (">=", first), ("<=", last))
    for (span, first, _), (later, _, last) in pairwise(literals):
        yield condition("between", [span, later], (">=", first), ("<=", last))


def _spelled(limit: float | date) -> str:
    return f"{limit:.15g}" if isinstance(limit, float) else limit.isoformat()


def _numbers_in(query: str) -> Iterator[tuple[Span, Any, Any]]:
    """Each with the first and last value that it stands for: "1990s" is ten years."""
    for start, end in find_numbers(query)[:4]:
        [reading] = read_column([query[start:end]], NUMBER)
        if isinstance(value := reading.value, float):
            is_decade = re.match(r"\d{3}0(?:s|er)\b", query[start:])
            yield (start, end), value, value + 9 * bool(is_decade)


def _dates_in(query: str) -> Iterator[tuple[Span, Any, Any]]:
    days = find_dates(query)
    for start, end in days:
        [reading] = read_column([query[start:end]], DATE)
        if reading.value:
            yield (start, end), reading.value, reading.value
    for span, first, last in () if days else _numbers_in(query):
        if 1000 < first < 2200:
            yield span, date(int(first), 1, 1), date(int(last), 12, 31)
