"""Features of each place of a record, as it is, for a column."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from workers.extract.words import share_in, stems
from workers.induction.candidates.field import MAX_NAMES, Field, Names, Survey
from workers.induction.candidates.markup import TAG_KINDS
from workers.induction.columns import ColumnSpec, Question
from workers.induction.features.concepts import CONCEPTS
from workers.induction.features.meaning import NAME_MEASURES, Meanings
from workers.induction.features.shapes import (
    QUANTITY,
    SHAPES,
    fits_type,
    likeness,
    magnitude,
    mean_of,
    mean_shape,
    rising,
)
from workers.induction.scorer import Features, by_name

_TRAITS = (
    *(f"tag_{kind}" for kind in TAG_KINDS),
    *(
        f"in_{kind}"
        for kind in ("menu", "edge", "extra", "main", "hidden", "heading", "link", "control", "title")
    ),
    *(f"also_{kind}" for kind in ("alt", "title", "content", "json", "label", "link", "heading", "element")),
    *("rank", "look_alikes", "position", "elements_before", "after_main_heading", "holds_heading"),
    *("parts", "has_own_text", "has_property", "struck_out", "share_of_named"),
)
_NO_TRAITS = dict.fromkeys(_TRAITS, 0.0)
_HOLDERS = (
    "title",
    "person",
    "organisation",
    "price",
    "old_price",
    "image",
    "description",
    "rating",
    "action",
)
_KINDS = ("element", "cell", "label", "json", "address")
_TYPES = {
    "text": "text",
    "integer": "number",
    "number": "number",
    "date": "date",
    "url": "url",
    "boolean": "boolean",
}
_UNRELATED = 0.25
_WAY = attrgetter("kind", "scope", "attribute", "nth", "part")


def can_hold(field: Field, column_type: str) -> bool:
    is_address = field.place.attribute in ("href", "src", "data-src") or field.place.kind == "address"
    if field.is_mark:
        return column_type == "boolean"
    if column_type == "url":
        return is_address or any("://" in value[:12] for value in field.filled)
    if column_type == "boolean":
        return (len(set(field.values)) < 6 or bool(field.spots)) and field.place.scope != "page"
    if column_type == "text":
        return bool(field.filled) and field.place.attribute not in ("src", "data-src", "href")
    return any(map(QUANTITY.search, field.filled)) and not (is_address and column_type != "date")


def _of_markup(field: Field) -> dict[str, float]:
    place, said = field.place, field.link_words
    return {
        **_NO_TRAITS,
        **{name: value for name, value in field.traits.items() if name in _NO_TRAITS},
        "narrowed": bool(place.inner),
        "whole_record": place.kind == "element" and not place.css,
        "path_length": place.name.count("/") if place.kind == "json" else 0,
        "is_mark": field.is_mark,
        "has_shown_name": bool(field.names.shown),
        "link_words": math.log1p(mean_of(list(map(len, said)))) if said else 0.0,
        "link_words_distinct": len(set(said)) / len(field.values),
    }


@lru_cache(maxsize=1024)
def _of_place(kind: str, scope: str, attribute: str, nth: int, part: str) -> dict[str, float]:
    return {
        **{f"place_{each}": kind == each for each in _KINDS},
        "above": kind in ("heading", "group", "parent"),
        "in_record": scope == "record" and kind in ("element", "cell", "label", "json"),
        "in_entry": scope == "entry",
        "elsewhere_on_page": scope == "page",
        "visible": not attribute and kind != "json",
        "is_href": attribute == "href",
        "is_data_attribute": attribute.startswith("data-"),
        "nth": nth,
        "own_text": part == "own",
    }


class _Together(NamedTuple):
    """All the values of one record."""

    ordered: list[str]
    text: str
    address_words: frozenset[str]

    def opens_several(self, opening: str) -> bool:
        second = bisect_left(self.ordered, opening) + 1
        return not opening or (second < len(self.ordered) and self.ordered[second].startswith(opening))


class PlaceFeatures:
    """For the fields of one survey."""

    def __init__(self, survey: Survey, question: Question, meanings: Meanings) -> None:
        self._survey = survey
        self._question = question
        self._meanings = meanings
        kinds = {spec.column.type for spec in question.columns}
        holding = {kind: {field for field in survey.fields if can_hold(field, kind)} for kind in kinds}
        usable = set().union(*holding.values())
        self.fields = [field for field in survey.fields if field in usable]
        self.can_hold = {kind: [field in holding[kind] for field in self.fields] for kind in kinds}
        self._numbers = {field: number for number, field in enumerate(self.fields)}
        # By values, which many places share.
        self._described: dict[tuple[ColumnSpec, tuple[str, ...]], dict[str, float]] = {}
        self._named: dict[ColumnSpec, Features] = {}
        self._stacks: dict[ColumnSpec, tuple[list[str], NDArray[np.float64]]] = {}

    def of_places(self, spec: ColumnSpec, fields: Sequence[Field]) -> Features:
        at = np.array([self._numbers[field.origin] for field in fields], np.intp)
        named = self._names(spec)
        names, matrix = self._stacked(spec)
        features = dict(zip(names, matrix[:, at], strict=True))
        others = [self._names(other)["name_best"] for other in self._question.columns if other is not spec]
        features["name_below_best_field"] = named["name_best"].max() - features["name_best"]
        features["name_above_other_columns"] = features["name_best"] - (
            np.max(others, 0)[at] if others else 0
        )
        features["order_gap"] = features["order"] - spec.order
        return features | by_name([self._of_values(spec, field.origin) for field in fields])

    def is_misnamed(self, spec: ColumnSpec, field: Field) -> bool:
        """One number looks like another, so a header that plainly names something else rules it out."""
        named, at = self._names(spec), self._numbers[field.origin]
        is_other = named["name_best"][at] < _UNRELATED and named["name_other_concept"][at] > 0.5
        return bool(is_other and field.place.kind == "cell" and _TYPES[spec.column.type] == "number")

    def name_match(self, spec: ColumnSpec, field: Field) -> float:
        return float(self._names(spec)["name_best"][self._numbers[field.origin]])

    def _stacked(self, spec: ColumnSpec) -> tuple[list[str], NDArray[np.float64]]:
        """A line for each feature, so that some of the fields are taken in one step."""
        if spec not in self._stacks:
            varying, fixed = self._own | self._names(spec), self._of_column(spec)
            same = np.array([*fixed.values()], np.float64)[:, None].repeat(len(self.fields), axis=1)
            self._stacks[spec] = [*varying, *fixed], np.concatenate([np.array([*varying.values()]), same])
        return self._stacks[spec]

    @cached_property
    def _own(self) -> Features:
        """What holds whatever the column is."""
        survey = self._survey
        looks = {values: self._of_looks(f) for values, f in {f.values: f for f in self.fields}.items()}
        features = by_name([looks[field.values] for field in self.fields])
        features |= by_name([_of_markup(field) for field in self.fields])
        features |= by_name([_of_place(*_WAY(field.place)) for field in self.fields])
        names, numbers = self._name_numbers
        of_names = np.array([self._meanings.concepts(name) for name in names])
        concepts = of_names[numbers[:, :2]].max(axis=(1, 2))
        features |= {f"named_{concept}": concepts[:, at] for at, concept in enumerate(CONCEPTS)}
        around = of_names[numbers[:, 2]].max(axis=1)
        features |= {f"within_{c}": around[:, at] for at, c in enumerate(CONCEPTS) if c in _HOLDERS}
        topics = np.array([share_in(stems(name), self._question.stems) for name in names])
        features["name_in_query"] = topics[numbers].max(axis=(1, 2))
        shown = np.flatnonzero(features["visible"] * features["in_record"] * (features["filled"] > 0.5))
        features["order"] = np.searchsorted(np.sort(features["position"][shown]), features["position"]) / max(
            len(shown) - 1, 1
        )
        leaves = shown[features["parts"][shown] < 2]
        features["length_below_longest"] = features["length"][leaves].max(initial=0) - features["length"]
        is_price = (features["money"] > 0.5) * (features["numbers"] < 1.5) * (features["in_record"] > 0)
        prices = np.unique(features["magnitude"][is_price])
        features["prices_below"] = np.searchsorted(prices, features["magnitude"]) * features["money"]
        features["prices_above"] = (len(prices) - 1) * features["money"] - features["prices_below"]
        for name in ("money", "date", "address"):
            holders = np.sort(features["position"][(features[name] > 0.5) * (features["parts"] < 2)])
            features[f"{name}_fields_before"] = (
                np.searchsorted(holders, features["position"]) * features[name]
            )
        constants = {
            "whole_page": survey.rule.kind == "page",
            "is_table": survey.rule.kind == "table",
            "sample": math.log(survey.size),
            "fields": math.log(len(self.fields)),
        }
        return features | {name: np.full(len(self.fields), float(value)) for name, value in constants.items()}

    @cached_property
    def _texts(self) -> list["_Together"]:
        """Of a few records."""
        found = []
        for index in range(min(self._survey.size, 4)):
            values = [field.values[index] for field in self._survey.fields]
            links = " ".join(unquote(value).split("/", 3)[-1] for value in values if "://" in value[:12])
            openings = sorted(value[:300] for value in values if value)
            found.append(_Together(openings, "\0".join(openings), stems(links[:3000])))
        return found

    def _of_looks(self, field: Field) -> dict[str, float]:
        filled = field.filled
        shown = [(value[:200], self._texts[i]) for i, value in enumerate(field.values[:4]) if value]
        return {
            **dict(zip(SHAPES, mean_shape(filled), strict=True)),
            "filled": len(filled) / len(field.values),
            "distinct": len(set(filled)) / max(len(filled), 1),
            "magnitude": magnitude(filled),
            "rising": rising(filled),
            "in_other_fields": mean_of([math.log(max(own.text.count(value), 1)) for value, own in shown]),
            "opens_other_field": mean_of([own.opens_several(value.rstrip(".… ")) for value, own in shown]),
            "in_addresses": mean_of([share_in(stems(value[:80]), own.address_words) for value, own in shown]),
            "opens_title": bool(filled) and len(filled[0]) > 3 and self._title.startswith(filled[0]),
            "ends_title": bool(filled) and len(filled[0]) > 3 and self._title.endswith(filled[0]),
            "in_query": mean_of([share_in(stems(value[:80]), self._question.stems) for value, *_ in shown]),
        }

    @cached_property
    def _name_numbers(self) -> tuple[list[str], NDArray[np.int64]]:
        """All the fields' names, and for each field and group the numbers of its own. 0 is no name."""
        numbers = {"": 0}
        table = np.zeros((len(self.fields), len(Names._fields), MAX_NAMES), np.int64)
        for at, field in enumerate(self.fields):
            for group, names in enumerate(field.names):
                own = [numbers.setdefault(name, len(numbers)) for name in names[:MAX_NAMES]]
                table[at, group, : len(own)] = own
        return list(numbers), table

    def _name_measures(self, spec: ColumnSpec) -> NDArray[np.float64]:
        named = (self._meanings.of_name(spec, name) for name in self._name_numbers[0][1:])
        return np.array([(0.0,) * len(NAME_MEASURES), *named])

    def _names_spelled(self, spec: ColumnSpec) -> NDArray[np.float64]:
        """For each name, how many of the words in the column's own name it has, less half of its others."""
        ours = stems(spec.name)
        return np.array(
            [
                len(ours & (theirs := stems(name))) - len(theirs - ours) / 2 if name else -3.0
                for name in self._name_numbers[0]
            ]
        )

    def _names(self, spec: ColumnSpec) -> Features:
        if spec not in self._named:
            measures = self._name_measures(spec)[self._name_numbers[1]].max(axis=2)
            features = {
                f"{group}_name_{measure}": measures[:, g, m]
                for g, group in enumerate(Names._fields)
                for m, measure in enumerate(NAME_MEASURES)
            }
            direct = measures[:, :2].max(axis=1)
            features |= {f"name_{measure}": direct[:, m] for m, measure in enumerate(NAME_MEASURES)}
            features["name_in_column"] = self._names_spelled(spec)[self._name_numbers[1][:, 0]].max(axis=1)
            features["name_best"] = direct[:, [0, 2, 5]].max(axis=1) + direct[:, 2] / 4
            self._named[spec] = features
        return self._named[spec]

    @cached_property
    def _keys(self) -> tuple[ColumnSpec, ...]:
        """The scorer learned only from jobs with a key. With none, a first column of text stands in."""
        keys = self._question.keys
        return keys if keys[0].is_key or keys[0].column.type == "text" else ()

    def _of_column(self, spec: ColumnSpec) -> dict[str, float]:
        concepts = self._meanings.column_concepts(spec).tolist()
        return {
            **{f"wants_{kind}": float(_TYPES[spec.column.type] == kind) for kind in _TYPES.values()},
            **{f"asks_{concept}": close for concept, close in zip(CONCEPTS, concepts, strict=True)},
            "wants_integer": spec.column.type == "integer",
            "is_key": (spec in self._keys) + (self._keys == (spec,)),
            "column_order": spec.order,
            "has_literals": bool(spec.literals),
        }

    def _of_values(self, spec: ColumnSpec, field: Field) -> dict[str, float]:
        if (spec, field.values) not in self._described:
            self._described[spec, field.values] = self._describe(spec, field)
        return self._described[spec, field.values]

    def _describe(self, spec: ColumnSpec, field: Field) -> dict[str, float]:
        values, description = field.filled[:3], spec.column.description
        if spec.column.type in ("integer", "number"):
            forms = [found[0] for value in values if (found := re.search(r"\d(?:[\d,.]*\d)?", value[:200]))]
        else:
            forms = values if spec.column.type == "text" else []
        mentioned = [
            value for value in field.filled if description and len(value) > 2 and value in description
        ]
        return {
            "fits_type": mean_of([fits_type(value, spec.column.type) for value in values]),
            "expected_form": self._meanings.expectation(spec).of_form(forms) if forms else 0.0,
            "column_in_values": mean_of([share_in(stems(spec.name), stems(value[:150])) for value in values]),
            "values_in_description": len(mentioned) / max(len(field.filled), 1),
            "holds_literal": any(literal in value for literal in spec.literals for value in field.filled),
            "gives_literal": not set(spec.literals).isdisjoint(field.filled),
            "like_literal": mean_of([likeness(spec.literals, value) for value in values])
            if spec.literals
            else 0,
        }

    @cached_property
    def _title(self) -> str:
        return next((f.values[0] for f in self._survey.fields if "page title" in f.names.own), "")
