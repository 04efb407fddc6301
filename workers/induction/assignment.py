"""Giving each column its own field, and saying where the choice was close."""

import math
import re
from itertools import combinations
from typing import NamedTuple

from skills.profile import Matching
from skills.recipe import Reading
from workers.extract.cuts import WHOLE, apply_cut
from workers.induction.field import Field, field_name
from workers.induction.wants import Want, likeness
from workers.induction.weights import NO_FIELD, SHARPNESS

PINNED = 5.0
RIVALS = 12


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
    are_peers = (field.place.kind, field.place.scope) == (other.place.kind, other.place.scope)
    if (len(names) == 2 and "" not in names and are_peers) or len(is_link) == 2:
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
    elif field.origin is other.origin:
        same = sum(min(len(a), len(b)) > 0.75 * max(len(a), len(b)) for a, b in pairs)
    return bool(pairs) and same >= 0.8 * len(pairs)


def reading_of(want: Want, field: Field, doubt: str) -> Reading:
    cut = field.cut
    is_outside = field.place.scope == "page" or field.place.kind == "heading"
    if want.is_key and is_outside and re.search(r"\w", cut.before) and not cut.pattern:
        # A page whose title lacks the wording is about something else, and must not give rows.
        cut = cut.model_copy(update={"before": "", "pattern": rf"^(.+?){re.escape(cut.before)}"})
    return Reading(column=want.column.name, place=field.place, cut=cut, doubt=doubt)


def key_fallback(want: Want, field: Field, reading: Reading) -> list[Reading]:
    """Where only some keys have the wording that is cut off before them, the others keep their rows."""
    if not (want.is_key and field.cut.after and field.place.scope == "record") or field.of_page:
        return []
    cut = field.cut.model_copy(update={"after": ""})
    lost = [
        apply_cut(whole, cut)
        for value, whole in zip(field.values, field.origin.values, strict=True)
        if whole and not value
    ]
    are_alike = lost and sum(likeness(field.filled, value) for value in lost) >= 0.6 * len(lost)
    return [reading.model_copy(update={"cut": cut})] if are_alike else []


def rivals_of(choice: Option, options: list[Option], choices: Choices) -> list[Option]:
    """The options that would give other values, and that no other column has taken."""
    taken = [held.field for held in choices.values() if held is not choice]
    return [
        option
        for option in options[:RIVALS]
        if not _agree(option.field, choice.field) and not any(_clash(option.field, field) for field in taken)
    ]


def _agree(field: Field, other: Field) -> bool:
    pairs = [(a, b) for a, b in zip(field.values, other.values, strict=True) if a or b]
    # "$5" and "5" are one number.
    in_part = field.cut.span or other.cut.span
    return sum(a == b or bool(in_part and a and b and (a in b or b in a)) for a, b in pairs) >= 0.85 * len(
        pairs
    )


def chance_of(choice: Option, rivals: list[Option]) -> float:
    """That the choice is right: its share of the odds, among its rivals and the column having no field."""
    others = [NO_FIELD, *(rival.score for rival in rivals)]
    return 1 / (1 + sum(math.exp(min(SHARPNESS * (score - choice.score), 50)) for score in others))


def doubt_about(choice: Option, options: list[Option], choices: Choices, limits: Matching) -> str:
    if choice.score >= PINNED - 1:
        return ""
    rivals = rivals_of(choice, options, choices)
    if chance_of(choice, rivals) >= limits.doubt_below:
        return ""
    if rivals and rivals[0].score > NO_FIELD:
        return f"the field {field_name(rivals[0].field.place, rivals[0].field.cut)} matches about as well"
    return "the field only loosely matches the column"
