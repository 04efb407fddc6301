"""How well a field suits a column: the signs that are measured, and their weighted sum."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from skills.library import Lesson
from skills.profile import Matching
from workboard.job import Column
from workboard.values import is_blank, rejection
from workers.extract.cuts import WHOLE
from workers.induction.field import Field
from workers.induction.kinds import PROSE, kind_shares
from workers.induction.meaning import Meanings
from workers.induction.setting import NOWHERE
from workers.induction.wants import Want, likeness, share_in, stems
from workers.induction.weights import WEIGHTS
from workers.llm.encoder import Encoder

Signs = dict[str, float]

_NUMBER = re.compile(r"[\W\d]+")
_COUNT = re.compile(r"(?<=[^\W\d] )\d{1,4}$")
_LABEL = re.compile(r"[^\W\d]{2}: ")
_UNCUT = (
    "whole",
    "full",
    "complete",
    "as it is shown",
    "as it is listed",
    "as written",
    "exactly as given",
    "with all of them",
)
_RELATED = ("name_meaning", "description_meaning", "name_words", "description_words", "lesson")
_TITLE = {"title": 1.0, "name": 1.0}
_HAS_DIGIT = re.compile(r"\d")


class Judge:
    def __init__(
        self, encoder: Encoder, matching: Matching | None = None, lessons: Sequence[Lesson] = ()
    ) -> None:
        self.matching = matching or Matching()
        self.weights = WEIGHTS | self.matching.weights
        self._lessons = {(stems(lesson.column), stems(lesson.label)): lesson.weight for lesson in lessons}
        self._meanings = Meanings(encoder)

    def weigh(self, signs: Signs) -> float:
        return sum(self.weights[name] * value for name, value in signs.items())

    def signs(self, want: Want, field: Field, trusted: bool = False) -> Signs | None:
        """All but `value_signs`, which cost more. None when the field cannot hold the column's type.

        A `trusted` field has already given known values.
        """
        asked = self._meanings.asks_for(want, field.gloss)
        if field.only_if_asked and asked < 0.3:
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
        kinds = kind_shares(
            filled if column.type == "text" or field.cut.span else field.origin.filled or filled
        )
        return {
            **naming,
            **_example_signs(want, filled),
            **_place_signs(want, field),
            **_value_signs(want, field, filled),
            **_cut_signs(want, field, filled, asked),
            **_setting_signs(want, field),
            "prose": kinds.get(PROSE, 0.0),
            "holds_a_label": sum(bool(_LABEL.search(value[:40])) for value in filled) / len(filled),
            "expected_form": self._meanings.of_form(want, filled) * _guesswork(want),
            "prominent_title": field.prominence
            * self._meanings.of_names(want, _TITLE)[-1]
            * (column.type == "text"),
            "cut_unwanted": (field.cut != WHOLE or bool(field.place.inner) or field.place.part == "own")
            * self._meanings.asks_for(want, _UNCUT),
            "mistyped": mistyped,
            "prose_key": _naming_share(want) * kinds.get(PROSE, 0.0),
            "unrelated_label": (field.place.kind in ("cell", "label") and not want.is_key)
            * max(1 - max(naming["expected_label"] - 0.2, *(naming[sign] for sign in _RELATED)) / 0.15, 0.0),
            "kind_meaning": sum(share * self._meanings.of_kind(want, kind) for kind, share in kinds.items()),
        }

    def promise(self, want: Want, field: Field) -> float:
        """A rough score for a field before any cut is tried on it."""
        said = share_in(stems(want.name), stems(" ".join(value[:200] for value in field.filled[:4])))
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
        named = self.weigh(self._naming(want, field))
        return named + 0.2 * (said + field.prominence - flaws - constant) + 0.5 * holds_example

    def value_signs(self, want: Want, field: Field) -> Signs:
        """Whether the values read like the thing that the column describes."""
        if want.column.type != "text":
            return {}
        # A heading about parameters is not a parameter, so the column's own words do not count.
        own = stems(f"{want.name} {want.meaning}")
        shown = [
            " ".join(w for w in value[:50].split() if " " not in value or share_in(stems(w), own) < 1)
            for value in list(dict.fromkeys(field.filled))[:3]
        ]
        plain, expected = self._meanings.of_values(want, shown)
        return {"value_meaning": plain, "expected_text": expected * _guesswork(want)}

    def _naming(self, want: Want, field: Field) -> Signs:
        own = self._meanings.of_names(want, field.names)
        cut = self._meanings.of_names(want, field.cut_names)
        name, description, name_words, description_words, exact, expected = map(max, own, cut)
        lessons = (
            self._lessons.get((stems(want.name), stems(each)), 0.0) for each in field.names if self._lessons
        )
        return {
            "name_meaning": name,
            "description_meaning": description,
            "name_words": name_words,
            "description_words": description_words,
            "same_name": exact,
            "expected_label": expected,
            "lesson": max(lessons, key=abs, default=0.0),
        }


def _naming_share(want: Want) -> float:
    """A key is mostly a short name. Of several key columns, a later one may be any text."""
    return 1.0 if want.is_whole_key or (want.is_key and want.is_first) else 0.4 * want.is_key


def _guesswork(want: Want) -> float:
    """What values are expected to look like matters little where the job shows some."""
    return 0.4 if want.examples else 1.0


def _place_signs(want: Want, field: Field) -> Signs:
    place = field.place
    is_text = want.column.type == "text"
    names_the_row = is_text and (want.is_key or want.is_first)
    return {
        "text": float(is_text),
        "typed": float(not is_text),
        "cell": float(place.kind == "cell"),
        "labelled": float(place.kind in ("label", "json") and not field.origin.fragility),
        "loosely_labelled": float(place.kind == "label" and field.origin.fragility > 0),
        "above": float(place.kind in ("heading", "group", "parent")),
        "elsewhere_on_page": float(place.scope == "page"),
        "in_entry": float(place.scope == "entry"),
        "own_address": float(
            place.kind == "address" and want.column.type == "url" and place.scope == "record"
        ),
        "unseen": float(bool(place.attribute) and want.column.type != "url"),
        "titled_key": names_the_row * field.of_page * field.in_title,
        "prominent_key": names_the_row * field.prominence,
        "prominent_other": (is_text and not names_the_row) * field.prominence,
        "fragile": field.fragility,
        "crowded": field.crowding,
        "composite": field.composite * (field.cut == WHOLE),
    }


def _setting_signs(want: Want, field: Field) -> Signs:
    setting, place = field.setting, field.place
    in_record = place.scope == "record" and not field.of_page and field.setting is not NOWHERE
    return {
        "has_examples": float(bool(want.examples)),
        "whole_page": float(field.of_page),
        "out_of_order": abs(setting.order - 0.85 * want.order) - 0.3 if in_record else 0.0,
        "far_from_heading": setting.distance / 7,
        "in_margin": float(setting.in_margin),
        "copies": math.log(field.copies),
        "own_text": float(place.part == "own"),
        "struck": float(place.part == "struck"),
        "narrowed": float(bool(place.inner)),
        "whole_record": float(place.kind == "element" and not place.css),
        "json": float(place.kind == "json"),
    }


def _value_signs(want: Want, field: Field, filled: list[str]) -> Signs:
    distinct = len(set(filled))
    empty = 1 - len(filled) / len(field.values)
    is_outside = field.place.scope == "page" or field.place.kind == "heading"
    length = sum(map(len, filled)) / len(filled)
    is_shown = filled[0].rstrip(".") in want.examples and not want.is_key
    is_wordy = want.column.type == "text" and not want.is_key and length > 15
    return {
        "numbers_as_text": (want.column.type == "text")
        * sum(bool(_NUMBER.fullmatch(v)) for v in filled)
        / len(filled),
        "empty": empty * (not want.may_be_empty),
        "empty_as_allowed": empty * want.may_be_empty,
        "empty_key": empty * want.is_key,
        "constant": float(
            distinct == 1 and len(filled) > 2 and not (field.cut.mark or is_outside or is_shown)
        ),
        "repeated_wording": float(is_wordy and not is_outside and len(filled) > 4)
        * (1 - distinct / len(filled)),
        "constant_outside": float(distinct == 1 and len(filled) > 2 and is_outside),
        "counter": float(
            want.column.type == "text"
            and field.place.scope == "entry"
            and not want.examples
            and distinct > 2
            and _only_count(filled)
        ),
        "is_a_label": float(
            distinct == 1
            and len(filled[0]) < 30
            and share_in(stems(filled[0]), stems(f"{want.name} {want.meaning}")) == 1
        ),
        "repeated_key": (want.is_whole_key or 0.4 * (want.is_key and not is_outside))
        * (1 - distinct / len(filled)),
        "lone_value": float(len(filled) == 1 < len(field.values)),
        "long": min(math.log(max(length / 40, 1)), 2),
        "long_key": _naming_share(want) * min(math.log(max(length / 25, 1)), 2),
        "many_lines": sum(
            value not in whole for value, whole in zip(field.values, field.origin.values, strict=True)
        )
        / len(filled),
    }


def _only_count(values: list[str]) -> bool:
    """Texts such as "Item 1" and "Item 2" number the records, and say nothing about them."""
    return len({_COUNT.sub("", value) for value in values}) == 1


def _cut_signs(want: Want, field: Field, filled: list[str], asked: float) -> Signs:
    cut, whole = field.cut, field.origin
    if cut == WHOLE or cut.mark:
        # What every page's title repeats is the name of the site.
        return {
            "untidy": float(field.untidy),
            "site_name": float(
                field.untidy and field.place.css.endswith("title") and "." not in field.place.css
            ),
        }
    if field.only_if_asked and field.values == tuple(value.replace("\n", " ") for value in whole.values):
        # It changes nothing here, so it says nothing about the field; it only guards the records not seen.
        return {"cut_asked_for": 0.03 * asked, "composite": field.composite}
    length = sum(map(len, whole.filled)) / max(len(whole.filled), 1)
    is_text = want.column.type == "text"
    pairs = [(value, uncut) for value, uncut in zip(field.values, whole.values, strict=True) if value]
    return {
        "text_cut": float(is_text),
        "typed_cut": float(not is_text),
        "cut_tidies": float(field.tidies),
        "cut_by_line": float(cut.line is not None),
        "cut_is_idle": sum(v == w for v, w in pairs) / len(pairs),
        # That a cut is asked for speaks for a field only as far as it leaves a value of ordinary length.
        "cut_asked_for": asked * sum(len(v) < max(len(w), 60) for v, w in pairs) / len(pairs),
        "cut_of_long_text": min(math.log(max(length / 40, 1)), 2),
        "cut_of_labelled": float(
            is_text and not field.tidies and not asked and field.place.kind in ("cell", "label")
        ),
        "cut_loses": max(1 - len(filled) / max(len(whole.filled), 1), 0.0) * (not (cut.span and cut.after)),
        "cut_leaves_bracket": sum(v.count("(") != v.count(")") or v[-1] in ":,;" for v in filled)
        / len(filled),
    }


@lru_cache(maxsize=50_000)
def _is_rejected(text: str, column: Column) -> bool:
    if column.type in ("integer", "number", "date") and (len(text) > 80 or not _HAS_DIGIT.search(text)):
        return True
    return bool(rejection(text, column))


def _mistyped(column: Column, field: Field, filled: list[str]) -> float:
    if column.type == "text":
        is_address = (
            field.place.attribute in ("href", "src")
            or field.place.kind == "address"
            or "://" in filled[0][:12]
        )
        return 0.45 * is_address
    if column.type != "url" and field.place.kind == "address":
        return 1.0
    return sum(_is_rejected(value, column) for value in filled) / len(filled)


def _example_signs(want: Want, filled: list[str]) -> Signs:
    description = want.column.description
    mentioned = [
        value
        for value in filled
        if len(value) > 2
        and value in description
        and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", description)
    ]
    signs = {
        "value_mentioned": float(bool(mentioned) and len(set(filled)) > 1),
        # A description may list all the values that there are.
        "values_listed": len(mentioned) / len(filled) * (len(set(mentioned)) > 1 or want.may_be_empty),
    }
    if want.examples:
        folded = {value.casefold().rstrip(".") for value in filled}
        alike = [likeness(want.examples, value) for value in filled]
        signs["example_found"] = float(
            any(example.casefold().rstrip(".") in folded for example in want.examples)
        )
        signs["example_shape"] = (sum(alike) / len(alike) + max(alike)) / 2 - 0.5
        # Where a value is the example with more around it, or only a part of it, the cut is wrong.
        signs["example_missed"] = (not signs["example_found"]) * any(
            len(example) > 3 and len(value) > 3 and (example in value or value in example)
            for example in want.examples
            for value in filled
        )
        openings = tuple(example[:3] for example in want.examples if len(example) > 3)
        signs["example_opening"] = sum(value.startswith(openings) for value in filled) / len(filled)
    return signs
