"""How well a field suits a column: a few measured signs, and their weights."""

import re
from collections.abc import Sequence
from functools import lru_cache

from skills.library import Lesson
from skills.profile import Matching
from workboard.job import Column
from workboard.values import is_blank, rejection
from workers.matching.field import Field, Names
from workers.matching.wants import Want, likeness, share_in, stems
from workers.models.encoder import Encoder
from workers.reading.cuts import WHOLE

Signs = dict[str, float]

WEIGHTS: Signs = {
    "name_meaning": 0.45,
    "description_meaning": 0.45,
    "name_words": 0.35,
    "description_words": 0.2,
    "cut_name_meaning": 0.35,
    "cut_name_words": 0.25,
    "lesson": 0.6,
    "value_meaning": 0.5,
    "example_found": 0.45,
    "example_shape": 0.35,
    "value_mentioned": 0.15,
    "typed": 0.15,
    "mistyped": -1.0,
    "numbers_as_text": -0.12,
    "empty": -0.2,
    "empty_key": -0.5,
    "constant": -0.35,
    "repeated_key": -0.6,
    "prominent_key": 0.25,
    "labelled": 0.08,
    "fragile": -0.2,
    "crowded": -0.3,
    "cut_loses": -0.3,
    "outside": -0.08,
    "long": -0.25,
    "many_lines": -0.2,
    "cut": -0.14,
    "cut_tidies": 0.2,
    "cut_asked_for": 0.4,
}
_NUMBER = re.compile(r"[\W\d]+")
_UNKNOWN_SCRIPT = re.compile("[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")
_HAS_DIGIT = re.compile(r"\d")


class Judge:
    def __init__(
        self, encoder: Encoder, matching: Matching | None = None, lessons: Sequence[Lesson] = ()
    ) -> None:
        self.matching = matching or Matching()
        self.weights = WEIGHTS | self.matching.weights
        self._lessons = {(stems(lesson.column), stems(lesson.label)): lesson.weight for lesson in lessons}
        self._encoder = encoder
        self._closeness: dict[tuple[str, str], float] = {}
        self._asked: dict[tuple[str, tuple[str, ...]], float] = {}
        self._name_signs: dict[tuple[str, str], tuple[float, float, float, float]] = {}

    def weigh(self, signs: Signs) -> float:
        return sum(self.weights[name] * value for name, value in signs.items())

    def closeness(self, text: str, other: str) -> float:
        if (text, other) not in self._closeness:
            if _UNKNOWN_SCRIPT.search(text) and _UNKNOWN_SCRIPT.search(other):
                # The encoder finds all such texts alike; shared characters say more.
                ours, theirs = ({c for c in each if c.isalnum()} for each in (text, other))
                self._closeness[text, other] = len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5
            else:
                first, second = self._encoder.embed([text, other])
                self._closeness[text, other] = float(first @ second)
        return self._closeness[text, other]

    def signs(self, want: Want, field: Field, trusted: bool = False) -> Signs | None:
        """All but `value_meaning`, which costs more. None when the field cannot hold the column's type.

        A `trusted` field has already given known values.
        """
        if field.only_if_asked and self._asked_for(want, field.gloss) < 0.3:
            return None
        column = want.column
        filled = [value for value in field.filled if len(value) > 12 or not is_blank(value, column)]
        if field.cut.mark:
            filled = ["true"] * len(field.values)
        if not filled:
            return None
        mistyped = _mistyped(column, field, filled)
        if mistyped > 0.5 and not trusted:
            return None
        naming = self._naming(want, field)
        if field.cut.mark and not trusted and naming["name_meaning"] + naming["name_words"] < 0.6:
            return None  # anything at all is either there or not
        place = field.place
        distinct = len(set(filled))
        empty = 1 - len(filled) / len(field.values)
        own = place.scope == "record" and place.kind not in ("heading", "group", "parent")
        named = place.kind in ("cell", "label", "json")
        is_text = column.type == "text"
        return {
            **naming,
            **_example_signs(want, filled),
            "typed": float(not is_text),
            "mistyped": mistyped,
            "numbers_as_text": is_text
            * sum(bool(_NUMBER.fullmatch(value)) for value in filled)
            / len(filled),
            "empty": empty,
            "empty_key": empty * want.is_key,
            "constant": (distinct == 1 and len(filled) > 2 and not field.cut.mark) * (0.3 if named else 1.0),
            "repeated_key": want.is_whole_key * (1 - distinct / len(filled)),
            "prominent_key": (is_text and (want.is_key or want.is_first)) * field.prominence,
            "labelled": float(named),
            "fragile": field.fragility,
            "crowded": field.crowding,
            "cut_loses": max(1 - len(filled) / max(len(field.origin.filled), 1), 0.0) * (field.cut != WHOLE),
            "outside": float(not own),
            "long": min(max(sum(map(len, filled)) / len(filled) - 70, 0) / 200, 1.5),
            "many_lines": (field.cut.line is None)
            * sum("\n" in v for v in field.origin.values)
            / len(filled),
            "cut": float(field.cut != WHOLE and not field.cut.mark),
            "cut_tidies": float(field.tidies),
            "cut_asked_for": self._asked_for(want, field.gloss),
        }

    def promise(self, want: Want, field: Field) -> float:
        """A rough score for a field before any cut is tried on it."""
        naming = self._naming(want, field)
        shown = " ".join(value[:200] for value in field.filled[:4])
        said = share_in(stems(want.name), stems(shown))
        holds_example = any(example in value for example in want.examples for value in field.values)
        length = sum(map(len, field.filled)) / max(len(field.filled), 1)
        flaws = (
            field.fragility
            + field.crowding
            + min(length / 150, 2)
            + 1
            - len(field.filled) / len(field.values)
        )
        constant = len(field.filled) > 2 and len(set(field.filled)) == 1
        return self.weigh(naming) + 0.2 * (said + field.prominence - flaws - constant) + 0.5 * holds_example

    def value_meaning(self, want: Want, field: Field) -> float:
        """Whether the values read like the thing that the column describes."""
        if want.column.type != "text":
            return 0.0
        shown = [value[:50] for value in list(dict.fromkeys(field.filled))[:3]]
        about = f"{want.name}: {want.meaning} {', '.join(want.examples)}".strip()
        return self.closeness(about, ", ".join(shown)) - 0.1

    def _naming(self, want: Want, field: Field) -> Signs:
        name, description, name_words, description_words = self._best_name(want, field.names)
        cut = self._best_name(want, field.cut_names)
        return {
            "name_meaning": name,
            "description_meaning": description,
            "name_words": name_words,
            "description_words": description_words,
            "lesson": max(
                (self._lessons.get((stems(want.name), stems(each)), 0.0) for each in field.names),
                key=abs,
                default=0.0,
            )
            if self._lessons
            else 0.0,
            "cut_name_meaning": max(cut[:2]),
            "cut_name_words": max(cut[2:]),
        }

    def _best_name(self, want: Want, names: Names) -> list[float]:
        best = [0.0] * 4
        for name, trust in names.items():
            best = [
                max(so_far, trust * value) for so_far, value in zip(best, self._name(want, name), strict=True)
            ]
        return best

    def _name(self, want: Want, name: str) -> tuple[float, float, float, float]:
        key = (want.column.name, name)
        if key not in self._name_signs:
            theirs, ours = stems(name), stems(want.name)
            recall, precision = share_in(ours, theirs), share_in(theirs, ours)
            self._name_signs[key] = (
                _above_chance(self.closeness(want.name, name)),
                _above_chance(self.closeness(want.meaning, name)),
                2 * recall * precision / (recall + precision or 1),
                share_in(theirs, ours + stems(want.meaning)),
            )
        return self._name_signs[key]

    def _asked_for(self, want: Want, gloss: tuple[str, ...]) -> float:
        """Whether a clause of the description says what the cut does."""
        if (want.column.name, gloss) in self._asked:
            return self._asked[want.column.name, gloss]
        best = 0.0
        for phrase in gloss:
            if " " not in phrase:
                best = max(best, 0.5 * (phrase in f"{want.name} {want.meaning}".lower().split()))
                continue
            for clause in want.clauses:
                tail = " ".join(clause.split()[-len(phrase.split()) :])
                close = max(self.closeness(phrase, clause), self.closeness(phrase, tail))
                best = max(best, min((close - 0.5) / 0.3, 1.0))
        self._asked[want.column.name, gloss] = best
        return best


def _above_chance(cosine: float) -> float:
    return max(cosine - 0.15, 0.0) / 0.85


@lru_cache(maxsize=50_000)
def _is_rejected(text: str, column: Column) -> bool:
    if column.type in ("integer", "number", "date") and (len(text) > 80 or not _HAS_DIGIT.search(text)):
        return True
    return bool(rejection(text, column))


def _mistyped(column: Column, field: Field, filled: list[str]) -> float:
    is_address = field.place.attribute in ("href", "src") or field.place.kind == "address"
    if column.type != "url" and is_address:
        return 0.45
    if column.type == "text":
        return 0.0
    return sum(_is_rejected(value, column) for value in filled) / len(filled)


def _example_signs(want: Want, filled: list[str]) -> Signs:
    description = want.column.description
    mentioned = any(
        len(value) > 2
        and value in description
        and re.search(rf"(?<=\W){re.escape(value)}(?!\w)", description)
        for value in filled
    )
    signs = {"value_mentioned": float(mentioned and len(set(filled)) > 1)}
    if want.examples:
        folded = {value.casefold() for value in filled}
        alike = [likeness(want.examples, value) for value in filled]
        signs["example_found"] = float(any(example.casefold() in folded for example in want.examples))
        signs["example_shape"] = (sum(alike) / len(alike) + max(alike)) / 2 - 0.5
    return signs
