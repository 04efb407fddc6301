"""Cuts worth trying on a field, found from what its values have in common."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, takewhile
from typing import Literal

from skills.recipe import Cut
from workboard.job import Column
from workboard.values import rejection
from workers.extract.cuts import WHOLE, apply_cut
from workers.induction.field import Field, Trim, add_names
from workers.induction.spans import YEAR, date_trims, number_trims
from workers.induction.tailoring import cuts_to

MAX_CUT_TEXT = 250
_TOKEN = re.compile(r"\w+|\W")
_LINE_LABEL = re.compile(r"[^\W\d][\w /.-]{1,30}: ")
_DASHES = ("-", "--", "–", "—", ":")
_SOME_BOOLEAN = Column(name="boolean", type="boolean")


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
        Cut(pattern=r"^(?:\(?(?:[A-Z]\.)?\d[\d.]*[.):]\s+(?!\d{3}-))?(.+)"),
        ("without the number", "without numbering"),
        tidies=True,
    ),
    Trim(
        _UNNUMBERED,
        ("without the number", "without the section number"),
    ),
    Trim(Cut(pattern=r"^(?:[•·▪◦*–—-]\s+)?(.+)"), ("without the bullet",), tidies=True),
    Trim(Cut(pattern=rf"^(?:{YEAR}\s+)?(.+?)(?:\s*\({YEAR}\).*)?$"), ("without the year",)),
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
    Trim(Cut(before="<"), ("without the e-mail address",)),
    Trim(
        Cut(pattern=r"^(?:[\w:]+\.|\w+::)*([\w-]+)(?:\(.*)?$|^(.*)$"),
        ("without the package", "without the module"),
    ),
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
        trims = list(number_trims(texts))
    elif column_type == "date":
        trims = list(date_trims(texts))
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
    if column_type in ("text", "number", "date"):
        trims = [*(trims or [Trim(WHOLE)]), *_line_trims(field.filled, column_type)]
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


def _line_trims(values: list[str], column_type: str) -> Iterator[Trim]:
    """In a text of several lines, each line may be a value: under its own label, or by its position."""
    texts = [value.split("\n") for value in values if "\n" in value]
    if 2 * len(texts) <= len(values):
        return
    span: Literal["", "number", "date"] = (
        "number" if column_type == "number" else "date" if column_type == "date" else ""
    )
    labels = Counter(pair[0] for lines in texts for line in lines[:20] if (pair := _LINE_LABEL.match(line)))
    for label, count in labels.most_common(10):
        if count >= 0.25 * len(texts):
            yield Trim(
                Cut(line_with=label, after=label, span=span), (), {label.rstrip(": "): 1.0}, True, 0.05
            )
    if max(map(len, texts)) <= 5:
        yield from (Trim(Cut(line=line, span=span), fragility=0.2) for line in (1, -1))


def tailored(field: Field, examples: Sequence[str]) -> Iterator[Field]:
    """The field, cut so that a value which holds one of the examples gives just that."""
    found = {variant.values for variant in variants(field, "text")}
    pairs = ((example, value) for example in examples for value in field.filled if len(value) < 400)
    for example, value in islice((pair for pair in pairs if pair[0] in pair[1] and pair[0] != pair[1]), 2):
        for cut in islice(dict.fromkeys(cuts_to(example, value)), 40):
            if apply_cut(value, cut, timed=False) == example:
                values = tuple(each and apply_cut(each, cut, timed=False) for each in field.values)
                if values not in found:
                    found.add(values)
                    said = " ".join(re.findall(r"[^\W\d_]+", cut.after)[-2:])
                    names = {said: 0.85} if said else {}
                    yield replace(
                        field,
                        values=values,
                        cut=cut,
                        cut_names=names,
                        whole=field,
                        variants={},
                        fragility=field.fragility + 0.1,
                    )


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
                if (left, right) == ("", "."):
                    continue  # it would only cut prose short
                if left.strip() in _DASHES and right in ("", "."):
                    # A name, a dash, and what the thing is.
                    yield Trim(
                        Cut(after=left),
                        ("after the name", "follows the name"),
                        {"summary": 0.8, "short description": 0.8},
                    )
                    continue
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
