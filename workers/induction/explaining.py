"""Which field best explains the known values of one column."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from skills.recipe import Cut
from workboard.values import Value
from workers.extract.cuts import WHOLE, apply_cut
from workers.induction.assignment import Option, assign
from workers.induction.evidence import Judge
from workers.induction.examples import agrees, folded
from workers.induction.field import Field
from workers.induction.tailoring import cuts_to
from workers.induction.trims import variants
from workers.induction.wants import Want, likeness

Known = dict[int, Value | None]  # by the record's index in the sample
STAND_IN_TRUST = 0.75


class Explanation(NamedTuple):
    worth: float
    # With enough cutting, any long text gives any value that it mentions. Near 1 for a plain reading.
    trust: float
    field: Field
    plausible: float  # as the embedded matcher sees it


def explain(knowns: dict[Want, Known], fields: list[Field], judge: Judge) -> dict[Want, list[Explanation]]:
    """Each column's best explanation. Where a few examples cannot tell fields apart, columns get one each."""
    found = {
        want: sorted(_explanations(want, fields, known, judge), key=lambda each: -each.worth)
        for want, known in knowns.items()
    }
    close = {
        want: [
            Option(min(each.worth, 10) / 5, each.field)
            for each in listed
            if each.worth >= listed[0].worth - 0.4
        ]
        for want, listed in found.items()
    }
    own = assign(close, floor=-1.0)
    for want, option in own.items():
        found[want].sort(key=lambda each: each.field is not option.field)
    return {want: _with_stand_ins(want, listed, knowns[want]) for want, listed in found.items()}


def _with_stand_ins(want: Want, found: list[Explanation], known: Known) -> list[Explanation]:
    """The first explanation, and after it those for examples on which its place is empty."""
    chosen = found[:1]
    for index, value in known.items():
        if chosen and value is not None and not any(each.field.values[index] for each in chosen):
            fits = (
                e
                for e in found
                if e.trust >= STAND_IN_TRUST and agrees(e.field.values[index], value, want.column)
            )
            harmless = (e for e in fits if not any(e.field.values[i] for i, v in known.items() if v is None))
            chosen += filter(None, [next(harmless, None)])
    return chosen


def _explanations(want: Want, fields: list[Field], known: Known, judge: Judge) -> Iterator[Explanation]:
    for field in fields:
        if field.place.scope == "page" and want.column.type == "boolean":
            continue
        for variant in _variants(want, field, known):
            texts = {
                i: str(bool(variant.values[i])).lower() if variant.cut.mark else variant.values[i]
                for i in known
            }
            right = [i for i, value in known.items() if agrees(texts[i], value, want.column)]
            shown = [i for i in right if known[i] is not None]
            signs = judge.signs(want, variant, trusted=True) if shown else None
            if signs is None:
                continue
            cost = _cost(variant, shown, signs["name_meaning"] + signs["name_words"], want.is_key)
            # A wrong value is worse than none, which another place may still supply.
            wrong = sum(bool(texts[i]) for i in known if i not in right)
            fit = (len(right) - 0.5 * wrong) / len(known)
            general = _generality(want, variant, [texts[i] for i in shown])
            worth = 3 * fit - 1.2 * cost + 0.8 * judge.weigh(signs) + general
            yield Explanation(
                worth,
                max(1 - cost / math.sqrt(len({texts[i] for i in shown})), 0.1),
                variant,
                judge.weigh(signs),
            )


def _cost(field: Field, shown: list[int], named: float, is_key: bool) -> float:
    """How much had to be assumed to get the values out."""
    cut = field.cut
    cost = (0.6 if is_key else 0.35) * field.crowding + 0.15 * field.origin.fragility
    if (
        field.place.kind == "heading"
        and not is_key
        and len(set(field.filled)) > max(0.5 * len(field.values), 6)
    ):
        cost += 0.3  # a value that each record has for itself belongs in the record
    if cut.mark:
        return cost + (0.0 if named > 0.5 else 0.3 if field.place.kind == "cell" else 0.9)
    if cut == WHOLE:
        return cost
    left_over = max(len(field.origin.values[i]) - len(field.values[i]) for i in shown)
    cost += 0.2 * math.log10(max(left_over / 15, 1))
    # Words around a value are a template only if other records have them too.
    words = [part.strip() for part in (cut.after, cut.before) if re.search(r"\w", part)]
    others = [value for i, value in enumerate(field.origin.values) if value and i not in shown]
    for part in words:
        share = sum(part in value for value in others) / len(others) if others else 0.3
        cost += 0.3 * (1 - min(3 * share, 1))
    return cost + (field.fragility - field.origin.fragility)


def _generality(want: Want, field: Field, examples: list[str]) -> float:
    """Other records should get values that look like the examples'."""
    if field.cut.mark or want.column.type != "text":
        return 0.0
    return 0.9 * sum(likeness(examples, value) - 0.4 for value in field.filled) / len(field.values)


def _variants(want: Want, field: Field, known: Known) -> list[Field]:
    wanted = {i: value for i, value in known.items() if value is not None}
    if want.column.type == "boolean":
        return [field, replace(field, cut=Cut(mark=True), whole=field)] if len(set(field.values)) < 6 else []
    if want.column.type != "text":
        return (
            variants(field, want.column.type) if any(0 < len(field.values[i]) < 400 for i in wanted) else []
        )
    holding = [i for i, value in wanted.items() if folded(str(value)).rstrip(".") in folded(field.values[i])]
    if not holding:
        return []
    usual = variants(field, "text")
    if all(agrees(field.values[i], value, want.column) for i, value in known.items()):
        return [variant for variant in usual if variant.cut == WHOLE or variant.gloss]
    found = {variant.values: variant for variant in usual if not variant.only_if_asked}
    cuts = (cut for i in holding[:4] for cut in cuts_to(str(wanted[i]), field.values[i]))
    for cut in dict.fromkeys(cuts):
        if cut != WHOLE and any(
            agrees(apply_cut(field.values[i], cut, timed=False), wanted[i], want.column) for i in holding
        ):
            values = tuple(apply_cut(value, cut, timed=False) for value in field.values)
            parts = sum(
                map(
                    bool,
                    (cut.after, cut.before, cut.pattern, cut.line is not None, cut.line and cut.line > 0),
                )
            )
            fragility = field.fragility + 0.04 * parts + 0.001 * len(cut.after + cut.before)
            if values not in found or found[values].fragility > fragility:
                found[values] = replace(field, values=values, cut=cut, whole=field, fragility=fragility)
    return [*found.values(), *(variant for variant in usual if variant.only_if_asked)]
