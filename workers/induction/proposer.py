"""Columns for a job that names none: those of the fullest set of records."""

import math
import re
from collections.abc import Sequence

from skills.recipe import Layout, Reading, Records
from workboard.job import Column, ColumnType
from workboard.values import is_blank, rejection
from workers.extract.records import Record
from workers.induction.capped import capped_drafts, capped_refit
from workers.induction.draft import Draft, Sample, records_of
from workers.induction.field import Field
from workers.induction.record_sets import PAGE, record_rules
from workers.induction.survey import SAMPLE, spread, survey

MAX_COLUMNS = 40
# Only what is plainly a quantity: "007" is a code, and "Room 4" a name.
_QUANTITY = re.compile(r"[-−+]?[$€£¥]?\s?(?!0\d)\d[\d,.\s]{0,11}(?:\s?[%€$£])?")
_WHOLE = re.compile(r"-?\d{1,3}(?:,\d{3})*|-?\d+")


class Proposer:
    @property
    def clues(self) -> list[str]:
        return []

    @capped_drafts
    def drafts(self, sample: Sample, to_beat: float = 0.0) -> list[Draft]:
        found = (self.refit(rule, [sample]) for rule in [*record_rules(sample.document, limit=8), PAGE])
        return sorted(filter(None, found), key=lambda draft: -draft.score)

    @capped_refit
    def refit(self, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        records = records_of(rule, samples)
        fields = _distinct(survey(spread(records, SAMPLE)), rule) if records else []
        if not fields:
            return None
        columns: dict[str, Column] = {}
        for index, field in enumerate(fields):
            name = base = _name(field) or f"field {index + 1}"
            while name.casefold() in columns:
                name = f"{base} {index + 1}" if name == base else name + "_"
            columns[name.casefold()] = Column(name=name, type=_type(field, records_seen=len(records)))
        readings = tuple(
            Reading(column=c.name, place=f.place) for c, f in zip(columns.values(), fields, strict=True)
        )
        named = sum(1.0 if field.place.kind in ("cell", "label", "json") else 0.5 for field in fields)
        score = 0.9 * math.tanh(named / 3) * (1.0 if rule == PAGE else min(len(records) / 4, 1.0))
        if rule != PAGE and len(samples) > 1 and _are_labels(records, len(samples)):
            score *= 0.5
        return Draft(Layout(records=rule, readings=readings), score, len(records), tuple(columns.values()))

    def fill_gaps(self, layout: Layout, samples: Sequence[Sample]) -> Layout:
        return layout


def _are_labels(records: list[Record], pages: int) -> bool:
    """Records that open with the same words on every page are the facts of their page, not things."""
    openings = {
        record.document.text(record.nodes[:1]).partition("\n")[0].partition(":")[0] for record in records
    }
    return len(openings) <= 1.3 * len(records) / pages


def _distinct(fields: list[Field], rule: Records) -> list[Field]:
    own = [field for field in fields if field.place.scope == "record" and field.place.part == "text"]
    if rule.kind == "table":
        return [f for f in own if f.place.kind in ("cell", "group") and not f.place.inner]
    if rule.kind == "json":
        return [field for field in own if field.place.kind == "json"][:MAX_COLUMNS]
    labelled = [f for f in own if f.place.kind == "label" and not f.place.inner and not f.fragility]
    others = [
        field
        for field in own
        if field.place.kind == "element"
        and not field.place.attribute
        and len(field.filled) >= 0.5 * len(field.values)
        and not any("\n" in value for value in field.values)
        and (field.prominence == 1.0 or (len(set(field.filled)) > 1 and field.fragility < 0.5))
    ]
    kept: list[Field] = []
    for field in [*labelled, *sorted(others, key=lambda each: sum(map(len, each.values)) / len(each.filled))]:
        if field in labelled or not any(_holds(field, other) for other in kept):
            kept.append(field)
    return sorted(kept, key=lambda field: -field.prominence)[:MAX_COLUMNS]


def _holds(field: Field, other: Field) -> bool:
    pairs = [(value, part) for value, part in zip(field.values, other.values, strict=True) if value and part]
    return bool(pairs) and all(part in value for value, part in pairs)


def _name(field: Field) -> str:
    return field.place.name or max(field.names, key=field.names.__getitem__, default="")


def _type(field: Field, records_seen: int) -> ColumnType:
    probe = Column(name="probe", type="date")
    values = [value for value in field.filled if not is_blank(value, probe)]
    if not values or records_seen < 2:
        return "text"
    number = Column(name="probe", type="number")
    if all(
        _QUANTITY.fullmatch(value) and rejection(value, probe) and not rejection(value, number)
        for value in values
    ):
        return "integer" if all(_WHOLE.fullmatch(value) for value in values) else "number"
    return "text" if any(rejection(value, probe) for value in values) else "date"
