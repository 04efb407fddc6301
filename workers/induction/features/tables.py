"""Features of a whole table: a record set with a field for each column."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from skills.recipe import Place
from workers.induction.assignment import Choices, Options
from workers.induction.candidates.field import Field, Survey
from workers.induction.columns import ColumnSpec, Question
from workers.induction.examples import Example, agrees, text_of
from workers.induction.features.shapes import likeness


class Table(NamedTuple):
    survey: Survey
    options: Options
    choices: Choices
    known: dict[int, Example]  # by the record's number in the sample

    @property
    def has_own_field(self) -> bool:
        return any(_is_own(option.field) for option in self.choices.values())

    def kept(self, question: Question) -> list[int]:
        """The records of the sample that have their key."""
        keys = self._key_fields(question)
        return [index for index in range(self.survey.size) if all(key.values[index] for key in keys)]

    def is_redundant(self, tables: Sequence["Table"], question: Question) -> bool:
        """Whether another rules it out: by a sample key, or as a better view of the same records."""
        keys = self._keys(question)
        # A sample key in the job's description is as good as an example.
        giving = (other for other in tables if other.gives_sample_key(question))
        rivals = (
            other
            for other in giving
            if other._chances > 0.6 * self._chances and len(other._keys(question)) > 2
        )
        if (
            len(keys) > 2
            and not self.gives_sample_key(question)
            and any(_overlap(self.survey, each.survey) < 0.1 for each in rivals)
        ):
            return True
        if self.survey.rule.kind not in ("block", "run"):
            return False
        if not self.known and not question.records and self._has_pairs_as_rows(question):
            return True
        # Records that hold the examples beat parts of them, which borrow from their neighbours.
        taught = (other for other in tables if 1 < len(self.known) <= len(other.known))
        if any(other._own > self._own and other.explained() >= self.explained() for other in taught):
            return True
        for other in tables:
            kind, size = other.survey.rule.kind, other.survey.records / self.survey.records
            if kind == "page" and len(keys) < 2 and other.kept(question):
                return True
            # Chosen by a part that they have, records may be just the fullest of their kind.
            is_picky = (
                ":has" in self.survey.rule.css and ":has" not in other.survey.rule.css and kind != "page"
            )
            holds = is_picky and size >= 1 and _overlap(self.survey, other.survey) > 0.9
            if holds and other._chances > 0.7 * self._chances and other.explained() >= self.explained():
                return True
            is_twin = kind == "table" and 0.65 < size < 1.2 and _overlap(other.survey, self.survey) > 0.9
            if is_twin and other._chances > 0.8 * self._chances and other.explained() >= self.explained():
                return True
        return False

    def _has_pairs_as_rows(self, question: Question) -> bool:
        """Whether the records are the lines "Price: £5" and "Light: sun" of one thing, each with one cell."""
        whole = next((f for f in self.survey.fields if f.place == Place(kind="element")), None)
        others = [option.field for spec, option in self.choices.items() if spec not in question.keys]
        opening = sum(
            field.place.kind == "label"
            and not field.cut.mark  # a badge may well open its record
            and 2 * len(field.filled) <= self.survey.size
            and all(
                text.startswith(field.place.name)
                for text, value in zip(whole.values, field.values, strict=True)
                if value
            )
            for field in others
            if whole
        )
        return opening > 1 or opening == len(others) == 1

    def gives_sample_key(self, question: Question) -> bool:
        keys = self._key_fields(question)
        return any(value in question.key_literals for key in keys for value in key.values)

    def _key_fields(self, question: Question) -> list[Field]:
        return [self.choices[spec].field for spec in question.keys if spec in self.choices]

    def _keys(self, question: Question) -> set[tuple[str, ...]]:
        keys = self._key_fields(question)
        return {tuple(key.values[index] for key in keys) for index in self.kept(question)}

    @property
    def _own(self) -> int:
        return sum(_is_own(option.field) for option in self.choices.values())

    @property
    def _chances(self) -> float:
        return sum(option.chance for option in self.choices.values())

    def explained(self) -> float:
        """The share of the examples' cells that it gives, with the key counting double."""
        right = total = 0
        for index, example in self.known.items():
            for spec in self.options:
                if spec.column.name in example.cells:
                    text = text_of(self.choices[spec].field, index) if spec in self.choices else ""
                    total += 1 + spec.is_key
                    right += (1 + spec.is_key) * agrees(text, example.cells[spec.column.name], spec.column)
        return right / total if total else 0.0


def _is_own(field: Field) -> bool:
    return field.place.scope == "record" and field.place.kind not in ("heading", "group", "parent")


def table_features(table: Table, question: Question) -> dict[str, float]:
    survey, choices = table.survey, table.choices
    kept = table.kept(question)
    chances = [choices[spec].chance if spec in choices else 0.0 for spec in question.columns]
    keys = [choices[spec] for spec in question.keys if spec in choices]
    fields = [option.field for option in choices.values()]
    own = list(filter(_is_own, fields))
    distinct = len({tuple(key.field.values[index] for key in keys) for index in kept})
    rows = survey.records / survey.pages * len(kept) / survey.size
    fill = [sum(bool(field.values[index]) for index in kept) / max(len(kept), 1) for field in fields] or [0.0]
    key_chance = min((key.chance for key in keys), default=0.0) * (len(keys) == len(question.keys))
    return survey.features | {
        "key_chance": key_chance,
        "mean_chance": fmean(chances),
        "least_chance": min(chances),
        "expected_cells": key_chance * fmean(chances),
        "columns_found": len(choices) / len(question.columns),
        "rows": math.log(rows + 0.1),
        "with_key": len(kept) / survey.size,
        "distinct_keys": distinct / max(len(kept), 1),
        "mean_fill": fmean(fill),
        "least_fill": min(fill),
        "own_fields": len(own) / max(len(fields), 1),
        "key_is_own": fmean(key.field in own for key in keys) if keys else 0.0,
        "look_alikes": fmean(field.traits["look_alikes"] for field in own) if own else 0.0,
        "key_look_alikes": max((key.field.traits["look_alikes"] for key in keys), default=0.0),
        "key_hidden": max((key.field.traits.get("in_hidden", 0.0) for key in keys), default=0.0),
        "key_length": math.log1p(fmean([len(v) for key in keys for v in key.field.filled] or [0])),
        "gives_key_literal": float(table.gives_sample_key(question)),
        "literals_given": fmean(_gives_literal(spec, choices) for spec in question.columns if spec.literals)
        if any(spec.literals for spec in question.columns)
        else 0.5,
        "mean_name": sum(option.name for option in choices.values()) / len(question.columns),
        "has_key_literals": float(bool(question.key_literals)),
        "examples": len(table.known),
        "examples_explained": table.explained(),
    }


def _gives_literal(spec: ColumnSpec, choices: Choices) -> float:
    """How like the description's sample values the column's are."""
    values = choices[spec].field.filled if spec in choices else []
    return (
        max((likeness(spec.literals, value) + (value in spec.literals) for value in values), default=0.0) / 2
    )


def with_rivals(tables: Sequence[Table], features: Sequence[dict[str, float]]) -> None:
    """Adds how each table compares with the others of its page, above all with those that hold its rows."""
    for table, own in zip(tables, features, strict=True):
        others = [(t, f) for t, f in zip(tables, features, strict=True) if f is not own]
        own["rivals"] = len(others)
        own["cells_above_rivals"] = own["expected_cells"] - max(
            (f["expected_cells"] for _, f in others), default=0
        )
        own["volume_above_rivals"] = _volume(own) - max((_volume(f) for _, f in others), default=0.0)
        holders = [f for t, f in others if _overlap(table.survey, t.survey) > 0.8]
        able = [f for f in holders if f["expected_cells"] > 0.7 * own["expected_cells"]]
        own["rows_below_holder"] = max((f["rows"] - own["rows"] for f in able), default=0.0)
        own["cells_below_holder"] = max(
            (f["expected_cells"] - own["expected_cells"] for f in holders), default=0
        )
        own["holders"] = len(able)


def _volume(features: dict[str, float]) -> float:
    return features["expected_cells"] * max(
        features["rows"] + math.log(features["distinct_keys"] + 0.01), 0.5
    )


def _overlap(survey: Survey, other: Survey) -> float:
    """The share of one set's records that lie in, or around, one of the other's."""
    if not survey.extents or not other.extents:
        return 0.0
    theirs = sorted(other.extents)
    starts = [start for start, _ in theirs]
    before = ((start, bisect_right(starts, end) - 1) for start, end in survey.extents)
    return sum(at >= 0 and theirs[at][1] >= start for start, at in before) / len(survey.extents)
