"""Cuts worth trying on a field, found from what its values have in common."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from skills.recipe import Cut
from workboard.job import Column
from workboard.values import find_dates, find_numbers, rejection
from workers.matching.field import Field, Names, add_names
from workers.reading.cuts import WHOLE, apply_cut

MAX_CUT_TEXT = 250
_TOKEN = re.compile(r"\w+|\W")
_WORDS_BEFORE = re.compile(r"([^\W\d_]+(?: [^\W\d_]+)?)[\s:：=#.$€£¥]{0,3}$")
_WORDS_AFTER = re.compile(r"\s?([^\W\d_]+(?: [^\W\d_]+)?)")
_YEAR = r"(?:1[5-9]|20)\d\d"
_MONEY = re.compile(r"[$€£¥₹₽]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b")
_SOME_NUMBER = Column(name="number", type="number")
_SOME_BOOLEAN = Column(name="boolean", type="boolean")


class Trim(NamedTuple):
    cut: Cut
    gloss: tuple[str, ...] = ()
    names: Names = {}  # noqa: RUF012
    tidies: bool = False
    fragility: float = 0.0


_FIRST = ("the first only", "first-named only", "first-listed", "the first if several")
_UP_TO_A_JOIN = r"^(.+?)\s*(?:[,;/&]| and |$)"
_UNNUMBERED = Cut(pattern=r"^(?:(?:[A-Z]|\d+)(?:\.\d+)+\s+)?(.+)")
_COMMON_TRIMS = (
    Trim(
        Cut(pattern=r'^["“„«‘]\s*(.*?)\s*["”“»’](?:\s*\[.*\])?$|^(.*)$'),
        ("without quotation marks",),
        tidies=True,
    ),
    Trim(
        Cut(pattern=r"^(?:\(?(?:[A-Z]\.)?\d[\d.]*[.):]\s+)?(.+)"),
        ("without the number", "without numbering"),
        tidies=True,
    ),
    Trim(
        _UNNUMBERED,
        ("without the number", "without the section number"),
    ),
    Trim(Cut(pattern=r"^(?:[•·▪◦*–-]\s+)?(.+)"), ("without the bullet",), tidies=True),
    Trim(Cut(pattern=rf"^(?:{_YEAR}\s+)?(.+?)(?:\s*\({_YEAR}\).*)?$"), ("without the year",)),
    Trim(Cut(before="("), ("without parentheses", "without the note in brackets")),
    Trim(Cut(before="["), ("without square brackets", "without array size")),
    Trim(Cut(before=":"), ("stop at the colon", "without the subtitle")),
    Trim(
        Cut(pattern=r"^(?:\S+\s?[:–—]\s+)?(.+)"),
        ("without the code", "without the prefix", "without the number"),
    ),
    Trim(
        Cut(pattern=r"^(.+?)\s*(?:[:(].*)?$"),
        ("stop at the first colon and leave out the rest", "main title"),
    ),
    Trim(Cut(pattern=_UP_TO_A_JOIN), _FIRST),
    Trim(Cut(pattern=r"\(([^()]+)\)\W*$"), ("the part in the last parentheses",)),
    Trim(Cut(pattern=r"^(.+?)\s*(?:\([^()]*\))?$"), ("without the last parentheses",)),
    Trim(Cut(line=0), ("the first line only",)),
    Trim(Cut(after="(", before=")"), ("the part in parentheses",)),
)


def variants(field: Field, column_type: str) -> list[Field]:
    """The field as it is and cut in each way that could suit the type; no two alike, unless asked for."""
    kind = "number" if column_type == "integer" else column_type
    if kind not in field.variants:
        field.variants[kind] = _variants(field, kind)
    return field.variants[kind]


def _variants(field: Field, column_type: str) -> list[Field]:
    texts = [value.replace("\n", " ") for value in field.filled if len(value) <= MAX_CUT_TEXT]
    if column_type == "number":
        trims = list(_number_trims(texts))
    elif column_type == "date":
        trims = list(_date_trims(texts))
    elif column_type == "boolean":
        return [replace(field, cut=Cut(mark=True), whole=field) if _is_mark(field) else field]
    elif column_type == "text" and texts and field.place.attribute not in ("href", "src"):
        shared = list(_template_trims(texts))
        if field.place.kind == "cell":
            # A header names its whole cell, even if every bridge under it is called Bridge.
            shared = [trim._replace(tidies=trim.tidies and not trim.gloss) for trim in shared]
        opened = [trim for trim in shared if trim.cut.after and not trim.cut.before][:1]
        firsts = [
            trim._replace(cut=Cut(after=trim.cut.after, pattern=_UP_TO_A_JOIN), gloss=_FIRST)
            for trim in opened
        ]
        trims = [Trim(WHOLE), *_COMMON_TRIMS, *shared, *firsts]
        if field.prominence == 1 or field.place.kind == "heading":
            # In a heading, "3.2" before the words is numbering. Elsewhere it may be a size.
            trims.append(Trim(_UNNUMBERED, tidies=True))
    else:
        trims = []
    found: dict[tuple[str, ...], Field] = {}
    idle = []
    for trim in trims or [Trim(WHOLE)]:
        values = tuple(value and apply_cut(value, trim.cut, timed=False) for value in field.values)
        cut = replace(
            field,
            values=values,
            cut_names=dict(trim.names),
            cut=trim.cut,
            gloss=trim.gloss,
            tidies=trim.tidies,
            fragility=field.fragility + trim.fragility,
            whole=field,
        )
        same = found.get(values)
        if same is None:
            if any(values) or trim.cut == WHOLE:
                found[values] = cut
            continue
        add_names(same.cut_names, trim.names)
        same.tidies = same.cut != WHOLE and (same.tidies or trim.tidies)
        if trim.gloss and column_type == "text":
            idle.append(replace(cut, tidies=same.tidies, cut_names=same.cut_names, only_if_asked=True))
        elif same.cut != WHOLE:
            same.gloss += trim.gloss
    if column_type == "text" and (
        whole := next((each for each in found.values() if each.cut == WHOLE), None)
    ):
        changed = (
            sum(a != b for a, b in zip(each.values, whole.values, strict=True))
            for each in found.values()
            if each.tidies
        )
        whole.untidy = max(changed, default=0) >= 0.8 * len(whole.filled)
    return [*found.values(), *idle]


def _is_mark(field: Field) -> bool:
    marks = set(field.filled)
    if len(marks) != 1:
        return not marks
    mark = marks.pop()
    # A lone X among empty cells ticks a box; it does not say no.
    return mark in ("x", "X", "×") or (bool(rejection(mark, _SOME_BOOLEAN)) and len(mark) < 30)


def _template_trims(texts: list[str]) -> Iterator[Trim]:
    """Wording that most values share is a template, and each gap in it is a value."""
    distinct = list(dict.fromkeys(texts))
    tokens = [_TOKEN.findall(text) for text in distinct]
    counts = Counter(token for each in tokens for token in set(each))
    enough = max(0.7 * len(distinct), 2 if len(distinct) > 1 else 1)
    # In running text any common word is shared, so a word counts only in short values.
    wordy = len(distinct) == 1 or sum(map(len, tokens)) > 18 * len(tokens)
    fixed = {
        t
        for t, count in counts.items()
        if count >= enough and not t.isdigit() and not (wordy and t[0].isalnum())
    }
    if len(distinct) > 2:
        fixed |= _shared_opening(tokens) | _shared_opening([each[::-1] for each in tokens])
        fixed = {token for token in fixed if not token.isdigit()}
    for each in sorted(tokens, key=len)[len(tokens) // 4 :][:2]:
        separators = _separators(each, fixed)
        for left, right in pairwise(separators[:6]):
            # "main.py" is one word, however many others end the same way.
            if re.search(r"\w", right) and sum(right in text for text in texts) < 0.85 * len(texts):
                continue
            if (left or right) and not re.match(r"[./_-]\w", right) and not re.search(r"\w[./_+-]$", left):
                said = re.findall(r"[^\W\d_]+", left)[-2:]
                only_gap = len(separators) == 2
                names = {" ".join(said): 0.85} if said else {}
                if only_gap:
                    add_names(names, {" ".join(re.findall(r"[^\W\d_]+", right)[:2]): 0.8})
                if said[-1:] == ["by"]:
                    names = {"author": 0.7, "maker": 0.7}
                everywhere = sum(left in text and right in text for text in texts) >= 0.8 * len(texts)
                dropped = " ".join(re.findall(r"[^\W\d_]+", f"{left} {right}"))
                gloss = (f"without {dropped}",) if dropped and only_gap else ()
                yield Trim(
                    Cut(after=left, before=right), gloss, names, only_gap and everywhere and len(distinct) > 1
                )
                if left and right and not only_gap:
                    yield Trim(Cut(after=left), (), names)


def _shared_opening(tokens: list[list[str]]) -> set[str]:
    columns = zip(*(each[:8] for each in tokens), strict=False)
    return {column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)}


def _separators(tokens: list[str], fixed: set[str]) -> list[str]:
    """The fixed stretches around each gap; "" at an end that has none."""
    stretches = [""]
    in_gap = False
    pending = ""
    for token in tokens:
        if token in fixed or token == " ":
            pending += token
            continue
        # A space, or a dot or hyphen inside a word, does not end a value.
        if not in_gap:
            stretches[0], in_gap = pending, True
        elif pending.strip() and pending not in (".", "-", "'", "’", "/"):
            stretches.append(pending)
        pending = ""
    return [*stretches, pending] if in_gap else []


def _number_names(text: str, start: int, end: int) -> Names:
    names: Names = {}
    if before := _WORDS_BEFORE.search(text[:start]):
        names[before[1]] = names[before[1].split()[-1]] = 0.85
    if after := _WORDS_AFTER.match(text[end:]):
        names[after[1].split()[0]] = 0.8
    if _MONEY.search(text[max(start - 4, 0) : end + 4]):
        names["price"] = 0.65
    if re.fullmatch(_YEAR, text[start:end]):
        names["year"] = 0.75
    return names


def _shared(names: list[Names]) -> Names:
    counts = Counter(name for each in names for name in each)
    return {name: trust for each in names for name, trust in each.items() if counts[name] >= 0.6 * len(names)}


def _number_trims(texts: list[str]) -> Iterator[Trim]:
    spans = [(text, found) for text in texts if (found := find_numbers(text))]
    if not spans:
        return
    most = max(len(found) for _, found in spans)
    if most == 1:
        names = _shared([_number_names(text, *found[0]) for text, found in spans])
        yield Trim(WHOLE, (), names)
        if not any(rejection(text, _SOME_NUMBER) for text, _ in spans):
            return
    else:
        yield Trim(WHOLE)
    leads = Counter(
        text[lead.end(1) - len(lead[1].split()[-1]) : start].rstrip("$€£¥")
        for text, found in spans
        for start, _ in found[:6]
        if (lead := _WORDS_BEFORE.search(text[:start]))
    )
    for lead_in, count in leads.most_common(4):
        if count >= 0.4 * len(spans) and most > 1:
            yield Trim(
                Cut(after=lead_in, span="number"), (), {re.sub(r"\W+$", "", lead_in): 0.9}, tidies=True
            )
    is_range = any(re.search(r"\d\s*(?:[-–—]|to)\s*\D?\d", text) for text in texts)
    # Where some values have fewer numbers than others, counting may pick the wrong one.
    shifting = 0.8 * (len({len(found) for _, found in spans}) > 1 and bool(leads) and not is_range)
    for nth in (0, -1) if most == 2 else range(min(most, 4)):
        names = _shared([_number_names(text, *found[nth]) for text, found in spans if nth < len(found)])
        ends = ("lowest", "from", "minimum") if nth == 0 else ("highest", "to", "maximum")
        yield Trim(
            Cut(span="number", nth=nth), ends if is_range and most == 2 else (), names, nth == 0, shifting
        )
    if sum(bool(re.search(rf"\b{_YEAR}\b", text)) for text in texts) >= 0.5 * len(texts):
        yield Trim(Cut(pattern=rf"(?r)\b({_YEAR})\b"), (), {"year": 0.75})


def _date_trims(texts: list[str]) -> Iterator[Trim]:
    spans = [(text, find_dates(text)) for text in texts if any(map(str.isdigit, text))]
    yield Trim(WHOLE, (), {"date": 0.6})
    for nth in range(min(max((len(found) for _, found in spans), default=0), 3)):
        names = _shared([_number_names(text, *found[nth]) for text, found in spans if nth < len(found)])
        yield Trim(
            Cut(span="date", nth=nth), (("start", "from"), ("end", "to"), ())[nth], {"date": 0.6, **names}
        )
