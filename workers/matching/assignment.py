"""Giving each column its own field, and saying where the choice was close."""

import re
from itertools import combinations
from typing import NamedTuple

from skills.profile import Matching
from skills.recipe import Reading
from workers.matching.field import Field, field_name
from workers.matching.wants import Want
from workers.reading.cuts import WHOLE

PINNED = 3.0


class Option(NamedTuple):
    score: float
    field: Field


Choices = dict[Want, Option]


def assign(options: dict[Want, list[Option]], floor: float) -> Choices:
    """One field to one column: the surest pairs first, then any exchange that improves the whole."""
    choices = _greedy(options, {}, floor)
    for first, second in combinations(options, 2):
        for mover, other in ((first, second), (second, first)):
            held = choices.get(other)
            wish = next((o for o in options[mover][:4] if held and _clash(o.field, held.field)), None)
            if wish and wish.score >= floor:
                kept = {w: o for w, o in choices.items() if w not in (mover, other)}
                if not any(_clash(wish.field, option.field) for option in kept.values()):
                    choices = max(choices, _greedy(options, {**kept, mover: wish}, floor), key=_worth)
    return choices


def _worth(choices: Choices) -> float:
    return sum(option.score - 0.1 + 0.4 * want.is_key for want, option in choices.items())


def _greedy(options: dict[Want, list[Option]], choices: Choices, floor: float) -> Choices:
    pairs = [
        (want, option) for want, listed in options.items() if want not in choices for option in listed[:12]
    ]
    for want, option in sorted(pairs, key=lambda pair: -pair[1].score):
        # Without its key a row is lost altogether, so a key takes a weaker field, and is marked as doubtful.
        least = floor - 0.4 * want.is_key
        if want in choices or option.score < least:
            continue
        if option.score >= PINNED or not any(_clash(option.field, held.field) for held in choices.values()):
            choices[want] = option
    return choices


def _clash(field: Field, other: Field) -> bool:
    """Whether two fields read the same stretch of the page."""
    if field.origin is other.origin and field.cut == other.cut:
        return True
    names = {field.place.name, other.place.name}
    is_link = {"href" in each.place.attribute for each in (field, other)}
    if (len(names) == 2 and "" not in names) or len(is_link) == 2:
        return False
    pairs = [(a, b) for a, b in zip(field.values, other.values, strict=True) if a and b]
    if field.origin is other.origin and field.cut.span and other.cut.span:
        return all(a == b for a, b in pairs)
    same = sum(a == b for a, b in pairs)
    for outer, inner in ((field, other), (other, field)):
        if outer.composite > 0.7 and outer.values == outer.origin.values and outer.origin is not inner.origin:
            same = max(same, sum(b in a for a, b in zip(outer.values, inner.values, strict=True) if a and b))
    if field.origin is other.origin and WHOLE not in (field.cut, other.cut):
        same = sum(a in b or b in a for a, b in pairs)
    return bool(pairs) and same >= 0.8 * len(pairs)


def reading_of(want: Want, field: Field, doubt: str) -> Reading:
    cut = field.cut
    is_outside = field.place.scope == "page" or field.place.kind == "heading"
    if want.is_key and is_outside and re.search(r"\w", cut.before) and not cut.pattern:
        # A page whose title lacks the wording is about something else, and must not give rows.
        cut = cut.model_copy(update={"before": "", "pattern": rf"^(.+?){re.escape(cut.before)}"})
    return Reading(column=want.column.name, place=field.place, cut=cut, doubt=doubt)


def doubt_about(choice: Option, options: list[Option], choices: Choices, limits: Matching) -> str:
    if choice.score >= PINNED - 1:
        return ""
    if choice.score < limits.doubt_below:
        return "the field only loosely matches the column"
    cut = choice.field.cut
    if (
        choice.field.tidies
        and not cut.span
        and (dropped := re.findall(r"[^\W\d_]+", f"{cut.after} {cut.before}"))
    ):
        return f"the wording {' '.join(dropped)!r}, which the values share, was cut off"
    taken = [held.field for held in choices.values()]
    rival = next((o for o in options if not any(_clash(o.field, field) for field in taken)), None)
    if rival and choice.score - rival.score < limits.doubt_margin:
        return f"the field {field_name(rival.field.place, rival.field.cut)} matches about as well"
    return ""
