"""From the fields of one record set to a table. Pins and examples narrow the candidates that are scored."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from skills.library import Lesson
from workboard.values import rejection
from workboard.values.measures import asks_for_unit, is_money
from workers.extract.cuts import WHOLE, apply_cut
from workers.extract.words import stems
from workers.induction.adapted import Adapted
from workers.induction.assignment import Option, agree, assign
from workers.induction.candidates.cuts import (
    as_flag,
    marked_by,
    record_saying,
    tailored,
    variants,
    without_described,
)
from workers.induction.candidates.field import Field, Survey
from workers.induction.candidates.templates import phrase_cuts
from workers.induction.columns import ColumnSpec, Question
from workers.induction.examples import PRESENT, Example, agrees, folded, presences, text_of
from workers.induction.features.concepts import CONCEPTS
from workers.induction.features.fields import FieldFeatures
from workers.induction.features.known import Known
from workers.induction.features.meaning import Meanings
from workers.induction.features.places import can_hold
from workers.induction.features.tables import Table
from workers.induction.scorer import Features, Scorer, Scores
from workers.induction.variants import may_hold_variants, without_prices, without_the_selected
from workers.limits.deadline import checkpoint

PLACES_CUT = 5  # for each column; cuts multiply the work, so only the likelier places get them
PLACES_WHOLE = 10
PLACES_TAILORED = 10
FAR_BEHIND = 4.0  # in log odds
LEEWAY = 0.8
_ENDS = ("lowest", "highest", "minimum", "maximum", "of a range")
_MEASURES = ("weight", "height", "size", "duration")
ASKED_FOR = 0.45  # how close a clause of the description comes to one of those
CANNOT_HOLD = -20.0
CERTAIN = 10.0
POINTED = 2.0  # for the very element, over another that has the same value
LESSON_ODDS = 6.0  # what a lesson of weight 1 adds


class FieldChooser:
    """For one survey. Training calls the stages one by one."""

    def __init__(
        self,
        survey: Survey,
        question: Question,
        meanings: Meanings,
        examples: Sequence[Example] = (),
        lessons: Sequence[Lesson] = (),
        adapted: Adapted | None = None,
    ) -> None:
        self.adapted = adapted
        self.survey = survey
        self.features = FieldFeatures(survey, question, meanings)
        self.known = pair_up(survey, examples)
        self.places: dict[ColumnSpec, Scores] = {}  # for each field of the survey
        self.question, self._meanings = question, meanings
        self._own_names: dict[ColumnSpec, frozenset[str]] = {}
        self._lessons = {(stems(each.column), stems(each.label)): each.weight for each in lessons}
        self._taught = {column for column, _ in self._lessons}

    def table(self, scorer: Scorer, least: float) -> Table:
        """A column whose best field has less than the chance `least` stays empty."""
        self.score_places(scorer)
        options = {spec: self.scored(spec, self.candidates(spec), scorer) for spec in self.question.columns}
        return Table(self.survey, options, assign(options, least), self.known)

    def score_places(self, scorer: Scorer) -> None:
        for spec in self.question.columns:
            if fields := self.possible(spec):
                self.take_place_scores(spec, scorer.score("place", self.features.of_places(spec, fields)))

    def scored(self, spec: ColumnSpec, fields: Sequence[Field], scorer: Scorer) -> list[Option]:
        if spec.pin and not all(can_hold(each.origin, spec.column.type) for each in fields):
            return [Option(CERTAIN, each, True) for each in fields[:1]]
        return (
            self.options(spec, fields, scorer.score("field", self.describe(spec, fields))) if fields else []
        )

    def possible(self, spec: ColumnSpec) -> list[Field]:
        return list(compress(self.features.fields, self.features.can_hold[spec.column.type]))

    def take_place_scores(self, spec: ColumnSpec, scores: Scores) -> None:
        """Of the `possible` fields."""
        possible = self.features.can_hold[spec.column.type]
        self.places[spec] = np.full(len(possible), CANNOT_HOLD)
        self.places[spec][possible] = scores

    def candidates(self, spec: ColumnSpec, known: Known | None = None) -> list[Field]:
        """The likelier places with their cuts, or those that a pin or the `known` values allow."""
        checkpoint()
        if spec not in self.places:
            return spec.pin.fields(self.survey.fields, ()) if spec.pin else []
        scores = self.places[spec] + [self._lesson(spec, field) for field in self.features.fields]
        if self.known:
            scores += [POINTED * self._is_pointed_at(spec, field) for field in self.features.fields]
        by_score = np.argsort(-scores, kind="stable")
        order = by_score[self.places[spec][by_score] > CANNOT_HOLD].tolist()
        ranked = [self.features.fields[at] for at in order]
        known = self.known_values(spec) if known is None else known
        if spec.pin and not any(spec.column.name in each.cells for each in self.survey.pointed.values()):
            return spec.pin.fields(self.survey.fields, ranked)
        if giving := _giving(spec, ranked, known, bool(self.survey.pointed)):
            return self._distinct(giving, ranked)
        likely = [
            (field, scores[at] > scores[order[0]] - FAR_BEHIND)
            for at, field in zip(order[:PLACES_WHOLE], ranked, strict=False)
            if self._lesson(spec, field) > 0 or not self.features.is_misnamed(spec, field)
        ]
        found: list[Field] = []
        for rank, (field, is_close) in enumerate(likely):
            if is_close and rank < PLACES_CUT:
                is_whole = _has_odd_ranges(spec, field) and self._meanings.asks_for(spec, _ENDS) < ASKED_FOR
                found += [field] if is_whole else _cuts_of(spec, field)
            elif is_close or rank < 3:  # so that a clear winner too has a runner-up
                found += as_flag(field, spec.name) if spec.column.type == "boolean" else [field]
        found += [each for field in _prose(spec, ranked) for each in _in_sentences(spec, field)]
        empty = [index for index, value in known.items() if value is None]
        found = [
            field for field in found if field.cut.mark or not any(field.values[index] for index in empty)
        ]
        found = [field for field in found if not _marks_all(field)]
        found = [field for field in found if not _are_prices(field)] if self._is_a_measure(spec) else found
        return self._distinct(found, ranked)

    def offered(self, spec: ColumnSpec, places: int = PLACES_WHOLE) -> list[Field]:
        """For a person to choose from: more places than `candidates`, whatever is pinned."""
        scores = self.places.get(spec, np.zeros(0))
        order = [at for at in np.argsort(-scores, kind="stable") if scores[at] > CANNOT_HOLD]
        ranked = [self.features.fields[at] for at in order[:places]]
        return self._distinct([cut for field in ranked for cut in _cuts_of(spec, field)], ranked)

    @staticmethod
    def _distinct(fields: list[Field], places: list[Field]) -> list[Field]:
        """One for each set of values. A place that has them as they are lasts better than a cut."""
        wholes = {place.values: place for place in reversed(places)}
        found: dict[object, Field] = {}
        for field in fields:
            is_own = field.cut == WHOLE or field.cut.mark
            own = field if is_own else wholes.get(field.values, field)
            found.setdefault((own.origin, own.cut) if is_own or own is not field else own.values, own)
        return list(found.values())

    def describe(self, spec: ColumnSpec, fields: Sequence[Field]) -> Features:
        return self.features.of_cuts(spec, fields, self.places, self.known_values(spec))

    def options(self, spec: ColumnSpec, fields: Sequence[Field], scores: Scores) -> list[Option]:
        if not fields:
            return []
        known, best = self.known_values(spec), self.places[spec].max()
        behind = {field.origin.values: np.inf for field in fields}
        for place, score in zip(self.features.fields, self.places[spec].tolist(), strict=True):
            if place.values in behind:
                behind[place.values] = min(behind[place.values], best - score)
        found = []
        for field, score in zip(fields, scores.tolist(), strict=True):
            shown = [
                i for i, v in known.items() if v is not None and agrees(text_of(field, i), v, spec.column)
            ]
            lesson = self._lesson(spec, field)
            # The first stage compared all places. The second may not lift one from far behind on little.
            score -= 0.0 if shown or lesson else max(behind[field.origin.values] - LEEWAY, 0)
            score += lesson + CERTAIN * bool(spec.pin) + POINTED * self._is_pointed_at(spec, field)
            found.append(Option(score, field, bool(shown or spec.pin), self.features.name_match(spec, field)))
        if self.adapted and not known:
            scores = self.adapted.rescored(spec, fields, np.array([each.score for each in found]))
            found = [each._replace(score=new) for each, new in zip(found, scores.tolist(), strict=True)]
        # A row's own page is the better source, and its list can then be checked against it.
        own = [each.field for each in found if each.field.place.scope == "record" and each.score > 0]
        found = [
            o for o in found if o.field.place.scope != "entry" or not any(agree(o.field, f) for f in own)
        ]
        found.sort(key=lambda option: -option.score)
        if may_hold_variants(self.survey.rule):
            found = without_prices(found) or found if spec.is_key else found
            return sorted(without_the_selected(found, spec.column), key=lambda option: -option.score)
        return found

    def known_values(self, spec: ColumnSpec) -> Known:
        name = spec.column.name
        return {index: example.cells[name] for index, example in self.known.items() if name in example.cells}

    def _is_a_measure(self, spec: ColumnSpec) -> bool:
        """As `weight_kg` is, and `rent_m2` is not."""
        if spec.column.type not in ("integer", "number") or not asks_for_unit(spec.column):
            return False
        asked = dict(zip(CONCEPTS, self._meanings.column_concepts(spec), strict=True))
        return bool(max(asked[each] for each in _MEASURES) > 0.5 and asked["price"] < 0.25)

    def _is_pointed_at(self, spec: ColumnSpec, field: Field) -> bool:
        spots = field.origin.spots
        return bool(spots) and any(each.spots.get(spec.column.name) in spots for each in self.known.values())

    def _lesson(self, spec: ColumnSpec, field: Field) -> float:
        """A header, label or line that has the column's very name counts as a small lesson of its own."""
        asked = stems(spec.name)
        names = (*field.names.shown, *field.names.own) if asked in self._taught else ()
        if names and (weight := max((self._lessons.get((asked, stems(n)), 0.0) for n in names), key=abs)):
            return LESSON_ODDS * weight
        if field.cut.line_with and stems(field.cut.line_with) == asked:
            return LESSON_ODDS / 2
        if spec.column.type == "boolean" and _says_name_or_other(spec, field.origin):
            return LESSON_ODDS / 2
        if _is_named(field) and stems(field.place.name) == self._own_name(spec):
            return LESSON_ODDS / 4
        return self.adapted.of_label(spec, field) if self.adapted else 0.0

    def _own_name(self, spec: ColumnSpec) -> frozenset[str]:
        """For "isbn", described as "13-digit ISBN", that is the label "ISBN-13" if the page has one."""
        if spec not in self._own_names:
            asked, described = stems(spec.name), stems(f"{spec.name} {spec.meaning}")
            labels = (stems(field.place.name) for field in self.features.fields if _is_named(field))
            fuller = (each for each in labels if asked < each <= described)
            self._own_names[spec] = max(fuller, key=len, default=asked)
        return self._own_names[spec]


def _is_named(field: Field) -> bool:
    return field.place.kind in ("cell", "label")


def _says_name_or_other(spec: ColumnSpec, field: Field) -> bool:
    """As "In stock" or "Sold out". A label says the same in each record, and badges may be none or many."""
    said = set(field.values)
    is_status = len(said) == 2 and all(said) and not field.traits.get("look_alikes")
    return is_status and record_saying(field, spec.name) is not None


def pair_up(survey: Survey, examples: Sequence[Example]) -> dict[int, Example]:
    """Each example with the record that shows most of it."""
    examples = [each for each in examples if not each.anchor]
    shares = presences(survey, examples) if examples else []
    pairs = [(-share, index, at) for index, row in enumerate(shares) for at, share in enumerate(row)]
    found: dict[int, Example] = dict(survey.pointed)
    for share, index, at in sorted(pair for pair in pairs if -pair[0] >= PRESENT):
        is_its_best = share == -max(row[at] for row in shares)
        if is_its_best and index not in found and examples[at] not in found.values():
            found[index] = examples[at]
    return found


def _marks_all(field: Field) -> bool:
    """What every record has tells none from another."""
    return field.cut.mark and not field.is_mark and len(field.values) > 3 and all(field.values)


def _are_prices(field: Field) -> bool:
    pairs = zip(field.values, field.origin.values, strict=True)
    return 2 * sum(is_money(value, whole) for value, whole in pairs if value) > len(field.filled)


def _cuts_of(spec: ColumnSpec, field: Field) -> list[Field]:
    if spec.column.type == "boolean":
        return as_flag(field, spec.name)
    found = variants(field, spec.column.type)
    if spec.column.type != "text":
        return found
    shown = [
        (i, each) for each in spec.literals for i, value in enumerate(field.values) if each in value != each
    ]
    made = tailored(field, [(index, each) for index, each in shown if len(field.values[index]) < 400][:2])
    found = found + without_described(field, spec.column.description) if spec.column.description else found
    return found + [each for each in made if not set(spec.literals).isdisjoint(each.values)][:4]


def _has_odd_ranges(spec: ColumnSpec, field: Field) -> bool:
    """Among plain numbers, a cut that nobody asked for would pass off one end of a range as the value."""
    if not _is_named(field) or spec.column.type not in ("integer", "number"):
        return False
    reasons = [reason for value in field.filled if (reason := rejection(value, spec.column))]
    return 0 < len(reasons) < len(field.filled) / 4 and all("range" in reason for reason in reasons)


def _prose(spec: ColumnSpec, ranked: list[Field]) -> list[Field]:
    if spec.is_key or spec.column.type not in ("text", "integer", "number"):
        return []
    said = stems(spec.name)
    long = (field for field in ranked if sum(map(len, field.filled)) > 100 * len(field.values) > 200)
    return [field for field in long if any(stem in value for stem in said for value in field.filled)][:2]


def _in_sentences(spec: ColumnSpec, field: Field) -> list[Field]:
    cuts = phrase_cuts([value.replace("\n", " ") for value in field.filled], stems(spec.name))
    return [
        Field(
            field.place,
            tuple(apply_cut(v, cut) for v in field.values),
            field.names,
            field.traits,
            cut,
            (),
            field,
        )
        for cut in cuts
    ][:4]


def _giving(spec: ColumnSpec, ranked: list[Field], known: Known, is_thorough: bool) -> list[Field]:
    """The fields that give the most of the known values. Not all need come out: one may be a typo."""
    wanted = {index: value for index, value in known.items() if value is not None}
    if not wanted:
        return []
    column, found, places = spec.column, [], 0
    for field in ranked:
        if column.type == "text":
            holding = [i for i, v in wanted.items() if folded(str(v)).rstrip(".") in folded(field.values[i])]
            whole = all(agrees(field.values[index], wanted[index], column) for index in holding)
            values = [(index, str(wanted[index])) for index in holding[:3]]
            cuts = [] if whole else tailored(field, values, is_thorough)
            cuts = [*variants(field, "text"), *cuts] if holding else []
        else:
            short = any(0 < len(field.values[index]) < 400 for index in wanted) or column.type == "boolean"
            cuts = variants(field, column.type) if short else []
            if column.type == "boolean" and (field.spots or all(field.values[at] for at in wanted)):
                cuts = [*cuts, *(each for at in wanted if wanted[at] for each in marked_by(field, at))]
        scored = [({i for i, v in known.items() if agrees(text_of(cut, i), v, column)}, cut) for cut in cuts]
        giving = [(len(right), cut) for right, cut in scored if not right.isdisjoint(wanted)]
        found += sorted(giving, key=lambda pair: -pair[0])[: 40 if is_thorough else 8]
        if (places := places + bool(giving)) >= PLACES_TAILORED:
            break
    most = max((count for count, _ in found), default=0)
    return [field for count, field in found if count == most]
