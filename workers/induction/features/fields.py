"""Features of the likelier places as cut. The cuts of a place share its features."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from workers.extract.cuts import WHOLE
from workers.extract.words import share_in, stems
from workers.induction.candidates.field import Field, Survey
from workers.induction.columns import ColumnSpec, Question
from workers.induction.features.expectation import as_shown
from workers.induction.features.known import Known, example_features
from workers.induction.features.meaning import BY_CHANCE, NAME_MEASURES, Meanings
from workers.induction.features.places import PlaceFeatures
from workers.induction.features.relations import Relations
from workers.induction.features.shapes import (
    SHAPES,
    magnitude,
    mean_of,
    mean_shape,
)
from workers.induction.scorer import Features, Scores, by_name

_CUT_SHAPES = [f"cut_{name}" for name in SHAPES]
_COMPARED = (
    *(
        "cut_asked_for",
        "cut_like_literal",
        "cut_gives_literal",
        "cut_is_tidy",
        "cut_fits_type",
        "cut_expected_form",
    ),
    *(
        "words_before_words",
        "words_before_concept",
        "words_after_words",
        "like_examples",
        "cut_keeps_records",
    ),
)
_UNCUT = ("in full", "complete", "as it is shown", "exactly as written", "with all of them")
_LAST_WORDS = re.compile(r"([^\W\d_]+(?: [^\W\d_]+)?)[\W_]{0,4}$")
_LETTER = re.compile(r"\w")
_SIGN = re.compile("[$€£¥]")
_FIGURES = re.compile(r"\d+")
_FIRST_WORDS = re.compile(r"\W{0,2}([^\W\d_]+²?)")


class FieldFeatures(PlaceFeatures):
    def __init__(self, survey: Survey, question: Question, meanings: Meanings) -> None:
        super().__init__(survey, question, meanings)
        self._shared: dict[tuple[ColumnSpec, tuple[str, ...]], dict[str, float]] = {}  # by a place's cuts

    def of_cuts(
        self, spec: ColumnSpec, fields: Sequence[Field], places: Mapping[ColumnSpec, Scores], known: Known
    ) -> Features:
        """`places` has each column's score for each of `self.fields`."""
        at = [self._numbers[field.origin] for field in fields]
        others = [scores for other, scores in places.items() if other is not spec]
        features = self.of_places(spec, fields)
        features["place_score"] = places[spec][at]
        features["place_below_best"] = places[spec].max() - places[spec][at]
        features["place_for_other_column"] = np.max(others, axis=0)[at] if others else np.full(len(at), -20.0)
        beside = Relations(spec, self._question, self.fields, places)
        is_number = spec.column.type in ("integer", "number")
        wordings = [_wording(field.values, field.origin.values, is_number) for field in fields]
        of_values = by_name([self._of_values(spec, field) for field in fields])
        features |= {f"cut_{name}": values for name, values in of_values.items()}
        for part in (
            [each.features for each in wordings],
            [self._of_cut(spec, *pair) for pair in zip(fields, wordings, strict=True)],
            [self._of_origin(spec, field.origin) for field in fields],
            [beside.of(field) for field in fields],
            [example_features(spec, field, known) for field in fields],
        ):
            features |= by_name(part)
        # The words that a cut starts after name its values, as a label does.
        for measure in NAME_MEASURES[:-1]:
            said = features[f"words_before_{measure}"] * features["cut_by_words"] * features["cut_is_tidy"]
            for name in (f"name_{measure}", f"shown_name_{measure}"):
                features[name] = np.maximum(features[name], said)
        # A field is judged alone, so it must be told when another cut of its place does better.
        for name in _COMPARED:
            best = np.full(len(self.fields), -np.inf)
            np.maximum.at(best, at, features[name])
            features[f"{name}_below_best_cut"] = best[at] - features[name]
        features["cut_like_literal_below_best_cut"] *= 1 - features["cut_gives_literal"]
        return features

    def _of_cut(self, spec: ColumnSpec, field: Field, wording: "_Wording") -> dict[str, float]:
        cut, meanings = field.cut, self._meanings
        is_cut, before, after = cut != WHOLE, wording.before, wording.after
        shown = zip(field.values, (own.text for own in self._texts[:2]), strict=False)
        return {
            **dict(zip(_named("before"), meanings.best_of(spec, before), strict=True)),
            **dict(zip(_named("after"), meanings.best_of(spec, after), strict=True)),
            "is_cut": is_cut,
            "cut_is_tailored": field.is_tailored,
            "cut_by_line": cut.line is not None,
            "cut_by_words": bool(_LETTER.search(cut.after + cut.before)),
            "cut_parts": sum(map(bool, (cut.after, cut.before, cut.pattern, cut.span, cut.line is not None))),
            "cut_nth": cut.nth,
            "cut_is_mark": cut.mark,
            "cut_is_other_field": is_cut and field.values in self._whole_values,
            "cut_repeated_on_page": mean_of(
                [math.log1p(text.count(value)) for value, text in shown if value]
            ),
            "cut_asked_for": max(meanings.asks_for(spec, field.gloss if is_cut else _UNCUT) - BY_CHANCE, 0),
            "removed_in_description": share_in(
                stems(" ".join([*before, *after])), stems(spec.column.description)
            ),
        }

    def _of_origin(self, spec: ColumnSpec, origin: Field) -> dict[str, float]:
        if (spec, origin.values) not in self._shared:
            self._shared[spec, origin.values] = self._of_text(spec, origin) | {
                "uncut_asked_for": self._meanings.asks_for(spec, _UNCUT),
                "could_lose_wording": self._constant_wording(origin, spec.column.type),
            }
        return self._shared[spec, origin.values]

    def _of_text(self, spec: ColumnSpec, field: Field) -> dict[str, float]:
        """Whether the values read like what the column describes. Costly, and much the same for all cuts."""
        if spec.column.type != "text" or not field.filled:
            return {"values_meaning": 0.0, "values_expected": 0.0, "values_topic": 0.0}
        meanings = self._meanings
        vector = meanings.sentence(as_shown(field.filled))
        return {
            "values_meaning": float(vector @ meanings.sentence(f"{spec.name}: {spec.meaning}")),
            "values_expected": meanings.expectation(spec).of_text(vector),
            "values_topic": float(vector @ meanings.sentence(self._question.query)),
        }

    @cached_property
    def _whole_values(self) -> set[tuple[str, ...]]:
        return {field.values for field in self._survey.fields}

    @staticmethod
    def _constant_wording(field: Field, column_type: str) -> float:
        """How many characters all of its values open or end with."""
        values = list(dict.fromkeys(field.filled))
        if column_type != "text" or len(values) < 3:
            return 0.0
        ends = (zip(*(value[::way][:20] for value in values), strict=False) for way in (1, -1))
        return max(next((at for at, chars in enumerate(end) if len(set(chars)) > 1), 0) for end in ends)


class _Wording(NamedTuple):
    """What a cut keeps and drops, whichever column it is for."""

    features: dict[str, float]
    before: list[str]  # the words that usually stand before its values, if any
    after: list[str]


@lru_cache(maxsize=4096)
def _wording(values: tuple[str, ...], wholes: tuple[str, ...], is_number: bool) -> _Wording:
    filled = list(filter(None, values))
    pairs = [(v, w) for v, w in zip(values, wholes, strict=True) if v]
    changes, count = sum(v != w for v, w in pairs), len(pairs)
    pairs = [(v, w.replace("\n", " ")) for v, w in pairs[:: 1 + count // 9]]
    sides = [whole.partition(value)[::2] for value, whole in pairs]
    if is_number:  # a whole text has words around its number too
        sides = [_around_number(value, *side) for (value, _), side in zip(pairs, sides, strict=True)]
    lefts, rights = ([side[at] for side in sides] for at in (0, 1))
    untidy = [not (v[0].isalnum() or v[0] in "-$(.") or v[-1] in ",:;|-–·¶»" for v, _ in pairs]
    features = {
        **dict(zip(_CUT_SHAPES, mean_shape(filled), strict=True)),
        "cut_keeps_records": count / max(sum(map(bool, wholes)), 1),
        "cut_keeps_text": mean_of([len(value) / len(whole) for value, whole in pairs]),
        "cut_changes": changes / max(count, 1),
        "cut_distinct": len(set(filled)) / max(count, 1),
        "cut_is_tidy": 1 - mean_of(untidy),
        "cut_magnitude": magnitude(filled),
        "money_beside": mean_of([bool(_SIGN.search(left[-2:] + right[:2])) for left, right in sides]),
        **_of_side("left", lefts),
        **_of_side("right", rights),
    }
    return _Wording(
        features,
        _usual([said for left in lefts if (said := _last_words(left[-40:]))], len(pairs)),
        _usual([found[1] for right in rights if (found := _FIRST_WORDS.match(right))], len(pairs)),
    )


@lru_cache(maxsize=4096)
def _last_words(text: str) -> str:
    return found[1] if (found := _LAST_WORDS.search(text)) else ""


@cache
def _named(side: str) -> list[str]:
    return [f"words_{side}_{measure}" for measure in NAME_MEASURES]


def _around_number(value: str, left: str, right: str) -> tuple[str, str]:
    found = re.search(r"\d(?:[\d,.]*\d)?", value)
    return (left + value[: found.start()], value[found.end() :] + right) if found else (left, right)


def _usual(texts: list[str], records: int) -> list[str]:
    return [text for text, count in Counter(texts).most_common(1) if count >= 0.4 * records] if texts else []


def _of_side(side: str, removed: list[str]) -> dict[str, float]:
    """Of what a cut leaves out on one side of the values."""
    some = [text for text in removed if text.strip()]
    plain = Counter(_FIGURES.sub("0", text) for text in some)
    touching = (text[-1] if side == "left" else text[0] for text in some)
    return {
        f"{side}_removed": len(some) / max(len(removed), 1),
        f"{side}_length": mean_of([math.log(len(text)) for text in some]),
        f"{side}_same": max(plain.values(), default=0) / max(len(some), 1) * (len(some) > 1),
        f"{side}_words": mean_of([any(map(str.isalpha, text)) for text in some]),
        f"{side}_digits": mean_of([any(map(str.isdigit, text)) for text in some]),
        f"{side}_mark": mean_of(
            [not (t.rstrip()[-1] if side == "left" else t.lstrip()[0]).isalnum() for t in some]
        ),
        f"{side}_splits_word": mean_of([char.isalnum() for char in touching]),
    }
