"""Cuts worth trying on a field: common ones, and those that follow from what its values share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal

from skills.recipe import Cut
from workboard.job import Column
from workboard.values import find_dates, find_numbers, rejection
from workers.extract.cuts import WHOLE, apply_cut
from workers.extract.words import words
from workers.induction.candidates.field import Field
from workers.induction.candidates.tailoring import cuts_to, general_cuts
from workers.induction.candidates.templates import gap_cuts
from workers.induction.naming.patterns import YEAR, pattern

Span = Literal["", "number", "date"]
# By the values that they leave: the first cut to do so, and its gloss.
_Results = dict[tuple[str, ...], tuple[Cut, tuple[str, ...]]]
MAX_CUT_TEXT = 400
_LINE_LABEL = re.compile(r"[^\W\d][\w /.-]{1,30}: ")
_SEPARATOR = re.compile(r" [-–—|·•/»]+ |[,;:，、] ")
_WORD_BEFORE = re.compile(r"[^\W\d_]{2,}[\s:：=#.]{0,3}(?=[$€£¥]?\s?$)")
_WORD_AFTER = re.compile(r" ?(?:[^\W\d_]{1,3} [^\W\d_]{3,}|[^\W\d_]{2,}|[%€]|m²)")
_SOME_BOOLEAN = Column(name="boolean", type="boolean")
# Each with what it does. The scorer compares those words with the column's description.
_COMMON = {
    Cut(pattern=pattern("without quotation marks")): (
        "without quotation marks",
        "no quotes",
    ),
    Cut(pattern=pattern("without its number")): ("without the number",),
    Cut(pattern=pattern("without its section number")): ("without the section number",),
    Cut(pattern=pattern("without marks at its ends")): (),
    Cut(pattern=pattern("without the year")): ("without the year",),
    Cut(pattern=pattern("without the word by")): ("without the word by",),
    Cut(before="("): (
        "without parentheses",
        "without arguments",
        "without the part in brackets",
        "without the note",
    ),
    Cut(before="["): ("without square brackets", "no footnote marks"),
    Cut(before=":"): ("stop at the colon", "without the subtitle"),
    Cut(pattern=pattern("without its prefix")): ("without the code", "without the prefix"),
    Cut(pattern=pattern("without its subtitle")): ("main title",),
    Cut(pattern=pattern("the first of several")): ("the first only", "the first if several"),
    Cut(pattern=pattern("within the last parentheses")): ("the part in the last parentheses",),
    Cut(pattern=pattern("without the last parentheses")): ("without the last parentheses",),
    Cut(line=0): ("the first line only",),
    Cut(before=" - "): ("only the part before the dash",),
    Cut(before="<"): ("without the e-mail address",),
    Cut(pattern=pattern("without its module")): ("without the package or module",),
    Cut(after="(", before=")"): ("the part in parentheses",),
    Cut(pattern=pattern("the first sentence")): ("the first sentence", "one sentence"),
    Cut(pattern=pattern("up to the first space")): (),
    Cut(pattern=pattern("without the first word")): (),
    Cut(pattern=pattern("the name before a parenthesis")): ("the function's name",),
    Cut(pattern=pattern("the version with its letters")): ("the version",),
}


def variants(field: Field, column_type: str) -> list[Field]:
    """The field as it is and cut in each way that could suit the type. No two give the same values."""
    kind = "number" if column_type == "integer" else column_type
    if kind not in field.variants:
        if kind == "boolean":
            marked = Field(field.place, field.values, field.names, field.traits, Cut(mark=True), whole=field)
            says_no = not (field.is_mark or _is_mark(field)) and not any(
                rejection(value, _SOME_BOOLEAN) for value in field.filled
            )
            field.variants[kind] = [field] if says_no else [marked]
        else:
            is_address = kind == "text" and field.place.attribute in ("href", "src")
            field.variants[kind] = _as_fields(
                field, _usual_cuts(field.values, "address" if is_address else kind)
            )
    return field.variants[kind]


def tailored(field: Field, wanted: Iterable[tuple[int, str]], is_thorough: bool = False) -> list[Field]:
    """The field, cut so that some records, given by their numbers, yield these values."""
    cuts: dict[Cut, None] = {}
    for index, value in wanted:
        fitting = (cut for cut in islice(cuts_to(value, field.values[index]), 60) if cut not in cuts)
        cuts |= dict.fromkeys(fitting)
        if is_thorough and len(field.values[index]) < 2000:
            cuts |= dict.fromkeys(islice(general_cuts(value, field.values[index]), 20))
    known = {variant.values for variant in variants(field, "text")}
    found = [each for each in _distinct(field, cuts) if each.values not in known]
    for each in found:
        each.is_tailored = True
    return found


def marked_by(field: Field, index: int) -> list[Field]:
    """For a boolean: true where the field says what it does in this record."""
    said = field.values[index].replace("\n", " ")
    if not 0 < len(said) < 60:
        return []
    cut = Cut(pattern=pattern("just {}", said), mark=True)
    values = tuple(apply_cut(value, cut, timed=False) for value in field.values)
    return [Field(field.place, values, field.names, field.traits, cut, whole=field, is_tailored=True)]


def record_saying(field: Field, name: str) -> int | None:
    """The first whose own text is just the name. What stands above a record may be its neighbour's badge."""
    if field.is_mark or field.place.kind not in ("element", "cell", "label", "json"):
        return None
    return next((at for at, v in enumerate(field.values) if len(v) < 60 and words(v) == words(name)), None)


def as_flag(field: Field, name: str) -> list[Field]:
    """For a boolean. Where the page says the column's very name, as "In stock", any other wording is a no."""
    at = record_saying(field, name)
    return variants(field, "boolean") if at is None else marked_by(field, at)


def without_described(field: Field, description: str) -> list[Field]:
    """The field without the wording at its values' ends that the column's description spells out."""
    said = [found.span() for found in re.finditer(r"[^\s,;\"'“”‘’]+", description[:200])]
    phrases = {description[a:b].rstrip(".") for at, (a, _) in enumerate(said) for _, b in said[at : at + 4]}
    phrases = {each for each in phrases if len(each) > 1 and not re.fullmatch("[a-z]{2,3}", each)}
    values = [value.replace("\n", " ") for value in field.filled]
    ends = []
    for has in (str.startswith, str.endswith):
        own = (max((p for p in phrases if has(v, p) and v != p), key=len, default="") for v in values)
        ends.append(sorted(set(filter(None, own)), key=lambda each: (-len(each), each))[:4])
    known, found = {variant.values for variant in variants(field, "text")}, []
    for wording, removed in zip(("without an opening {}", "without a closing {}"), ends, strict=True):
        for each in _distinct(field, [Cut(pattern=pattern(wording, *removed))])[1:] if removed else ():
            each.gloss = (f"without {removed[0]}", f"without the {removed[0]} prefix")
            found += [each] if each.values not in known else []
    return found


def _distinct(field: Field, cuts: Iterable[Cut]) -> list[Field]:
    return _as_fields(field, _results(field.values, cuts))


def _as_fields(field: Field, results: _Results) -> list[Field]:
    return [
        Field(field.place, values, field.names, field.traits, cut, gloss, field)
        for values, (cut, gloss) in results.items()
    ]


@lru_cache(maxsize=1024)
def _usual_cuts(values: tuple[str, ...], kind: str) -> _Results:
    """Many places of a page hold the same values."""
    return _results(values, _cuts_for(list(filter(None, values)), kind), 0.25)


def _results(wholes: tuple[str, ...], cuts: Iterable[Cut], least: float = 0.0) -> _Results:
    """Without the cuts that leave a value in less than the share `least` of the records."""
    found: _Results = {}
    texts, needed = set(filter(None, wholes)), max(least * sum(map(bool, wholes)), 1)
    for cut in dict.fromkeys([WHOLE, *cuts]):
        left = {text: apply_cut(text, cut, timed=False) for text in texts}
        values = tuple([left.get(text, "") for text in wholes])
        if values in found:
            first, gloss = found[values]
            found[values] = first, gloss if first is WHOLE else gloss + _COMMON.get(cut, ())
        elif cut is WHOLE or sum(map(bool, values)) >= needed:
            found[values] = cut, _COMMON.get(cut, ())
    return found


def _cuts_for(filled: list[str], kind: str) -> Iterator[Cut]:
    texts = [value.replace("\n", " ") for value in filled if len(value) <= MAX_CUT_TEXT]
    if kind != "url":
        yield from _line_cuts(filled, "number" if kind == "number" else "date" if kind == "date" else "")
    if kind == "number":
        yield from _number_cuts(texts)
    elif kind == "date":
        dates = max((len(find_dates(text)) for text in texts), default=0)
        yield from (Cut(span="date", nth=nth) for nth in range(min(dates, 3)))
    elif kind == "text":
        yield from _COMMON if texts else ()
        yield from _separator_cuts(texts)
        yield from gap_cuts(texts) if texts else ()


def _separator_cuts(texts: list[str]) -> Iterator[Cut]:
    counts = Counter(mark for text in texts for mark in dict.fromkeys(_SEPARATOR.findall(text)))
    for mark, count in counts.most_common(2):
        if count >= 0.4 * len(texts):
            yield from (Cut(before=mark), Cut(after=mark), Cut(after=mark, before=mark))
            yield Cut(pattern=pattern("before the last {}", mark))
            yield Cut(pattern=pattern("after the last {}", mark))


def _number_cuts(texts: list[str]) -> Iterator[Cut]:
    spans = [(text, found[:8]) for text in texts if (found := find_numbers(text))]
    most = max((len(found) for _, found in spans), default=0)
    if most > 1:
        before = (_WORD_BEFORE.search(text[max(a - 40, 0) : a]) for text, found in spans for a, _ in found)
        for said, count in Counter(word[0] for word in before if word).most_common(4):
            if count >= 0.3 * len(spans):
                yield Cut(after=said, span="number")
        after = (_WORD_AFTER.match(text, end) for text, found in spans for _, end in found)
        for said, count in Counter(word[0].removesuffix("s") for word in after if word).most_common(4):
            if count >= 0.3 * len(spans):
                yield Cut(pattern=pattern("the number before {}", said))
        yield from (Cut(after=sign, span="number") for sign in "$£" if any(sign in text for text in texts))
    yield from (Cut(span="number", nth=nth) for nth in [*range(min(most, 4)), -1])
    if any(re.search(rf"\b{YEAR}\b", text) for text in texts):
        yield from (Cut(pattern=pattern("the first year")), Cut(pattern=pattern("the last year")))
    yield Cut(pattern=pattern("the first figure"))  # digits that a code or an address holds


def _line_cuts(values: Sequence[str], span: Span) -> Iterator[Cut]:
    """In a text of several lines, each line may be a value: under its own label, or by its position."""
    texts = [value.split("\n") for value in values if "\n" in value]
    if 2 * len(texts) <= len(values):
        return
    labels = Counter(pair[0] for lines in texts for line in lines[:20] if (pair := _LINE_LABEL.match(line)))
    for label, count in labels.most_common(8):
        if count >= 0.25 * len(texts):
            yield Cut(line_with=label, after=label, span=span)
    if min(map(len, texts)) <= 6:
        yield from (Cut(line=line, span=span) for line in (0, 1, 2, -1, -2))


def _is_mark(field: Field) -> bool:
    marks = set(field.filled)
    if len(marks) != 1:
        return not marks
    mark = marks.pop()
    # A lone X among empty cells ticks a box; it does not say no.
    return mark in ("x", "X", "×") or (bool(rejection(mark, _SOME_BOOLEAN)) and len(mark) < 30)
