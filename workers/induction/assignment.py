"""Giving each column its own field, or none."""

import math
from functools import cache
from itertools import islice
from typing import NamedTuple

from workers.extract.cuts import WHOLE
from workers.induction.candidates.field import Field
from workers.induction.columns import ColumnSpec
from workers.induction.scorer import chance

CONSIDERED = 12  # of a column's options
BRANCHES = 3
BEAM = 10
_SIGNS = "$€£¥% "


class Option(NamedTuple):
    score: float  # the log odds that the field gives the column's value
    field: Field
    is_fixed: bool = False  # by a pin, or by examples that it gives
    name: float = 0.0  # how well the page's name for it matches the column's

    @property
    def chance(self) -> float:
        return chance(self.score)


Options = dict[ColumnSpec, list[Option]]  # the best first
Choices = dict[ColumnSpec, Option]


def assign(options: Options, least: float) -> Choices:
    """The whole that is expected to give most right cells. Below the chance `least`, a column gets none."""
    clashing = cache(clash)
    beam: list[Choices] = [{}]
    keys: list[ColumnSpec] = []
    for spec in sorted(options, key=lambda spec: not spec.is_key):
        keys += [spec] * spec.is_key
        # Without its key a row is lost altogether, so a key takes even an unlikely field.
        wanted = [o for o in options[spec][:CONSIDERED] if o.chance >= least or spec.is_key or o.is_fixed]
        grown = []
        for choices in beam:
            free = (o for o in wanted if not any(clashing(o.field, held.field) for held in choices.values()))
            # The user may well pin one field to two columns, or give examples in which two agree.
            allowed = list(islice(free, BRANCHES)) or [option for option in wanted[:1] if option.is_fixed]
            grown += [choices | {spec: option} for option in allowed]
            if not allowed or not (spec.is_key or allowed[0].is_fixed):
                grown.append(choices)
        beam = sorted(grown, key=lambda choices: -_worth(choices, keys, least))[:BEAM]
    return {spec: beam[0][spec] for spec in options if spec in beam[0]}


def _worth(choices: Choices, keys: list[ColumnSpec], least: float) -> float:
    """A wrong key costs its whole row, and a wrong value costs more than an empty cell."""
    keyed = math.prod(choices[spec].chance if spec in choices else 1e-6 for spec in keys)
    return keyed * (
        1 + sum(max(option.chance - least, 0) for spec, option in choices.items() if not spec.is_key)
    )


def clash(field: Field, other: Field) -> bool:
    """Whether two fields read the same stretch of the page."""
    if field.origin is other.origin and field.cut == other.cut:
        return True
    names = {field.place.name, other.place.name}
    are_peers = (field.place.kind, field.place.scope) == (other.place.kind, other.place.scope)
    if len(names) == 2 and "" not in names and are_peers:
        return False  # two headers or labels, whose values only happen to agree
    pairs = [(a, b) for a, b in zip(field.values, other.values, strict=True) if a and b]
    in_part = field.cut.span or other.cut.span  # "$5" and "5" are one number
    same = sum(a == b or bool(in_part and a.strip(_SIGNS) == b.strip(_SIGNS)) for a, b in pairs)
    if field.origin is other.origin and not (field.cut.span and other.cut.span):
        if WHOLE in (field.cut, other.cut):
            same = sum(min(len(a), len(b)) > 0.75 * max(len(a), len(b)) for a, b in pairs)
        else:
            same = sum(a in b or b in a for a, b in pairs)
    return bool(pairs) and same >= 0.8 * max(len(field.filled), len(other.filled))


def runners_up(choice: Option, options: list[Option], choices: Choices) -> list[Option]:
    """The options that would give other values, and that no other column has taken."""
    taken = [held.field for held in choices.values() if held is not choice]
    return [
        option
        for option in options[:CONSIDERED]
        if not agree(option.field, choice.field) and not any(clash(option.field, field) for field in taken)
    ]


def agree(field: Field, other: Field) -> bool:
    pairs = [(a, b) for a, b in zip(field.values, other.values, strict=True) if a or b]
    in_part = field.cut.span or other.cut.span  # "$5" and "5" are one number
    same = sum(a == b or bool(in_part and a and b and (a in b or b in a)) for a, b in pairs)
    return same >= 0.85 * len(pairs)
