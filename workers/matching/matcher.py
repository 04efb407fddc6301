"""The embedded matcher: chooses a field for each column, with no chat model."""

import math
import re
from collections.abc import Sequence
from itertools import combinations, compress
from typing import NamedTuple

from skills.recipe import Layout, Reading, Records
from workboard.claims import Claim
from workboard.job import Job
from workers.matching.draft import Draft, Sample, narrowed, records_of, rough_text
from workers.matching.evidence import WEIGHTS, Judge, Signs, weigh
from workers.matching.field import Field, field_name, place_name
from workers.matching.record_sets import PAGE, record_rules
from workers.matching.survey import SAMPLE, spread, survey
from workers.matching.trims import variants
from workers.matching.wants import Want, wants_of
from workers.models.encoder import Encoder
from workers.reading.cuts import WHOLE
from workers.reading.records import Record
from workers.reading.replay import read_record

LEAVE_EMPTY_BELOW = 0.3
DOUBT_BELOW = 0.55
DOUBT_MARGIN = 0.08
PINNED = 3.0
_DIGIT = re.compile(r"\d")
SHORTLIST = 8
GLANCE = 5  # records sampled to rank a page's record sets
FINALISTS = 3


class Option(NamedTuple):
    score: float
    field: Field


Choices = dict[Want, Option]


class Matcher:
    def __init__(self, job: Job, encoder: Encoder) -> None:
        self._job = job
        self._wants = wants_of(job)
        self._judge = Judge(encoder)

    @property
    def clues(self) -> list[str]:
        return [clue for want in self._wants for clue in (want.name, *want.examples)]

    def drafts(self, sample: Sample, to_beat: float = 0.0) -> list[Draft]:
        glances = [
            self._fit(rule, [sample], thorough=False) for rule in record_rules(sample.document, limit=16)
        ]
        best = sorted(filter(None, glances), key=lambda draft: -draft.score)[:FINALISTS]
        # A glance sees no cuts, so it scores lower than a close look would.
        rules = [
            draft.layout.records for draft in best if draft.score >= max(to_beat - 0.3, best[0].score - 0.2)
        ]
        page = self._fit(PAGE, [sample], thorough=False)
        if page and page.score >= to_beat - 0.35:
            rules.append(PAGE)
        return sorted(filter(None, (self.refit(rule, [sample]) for rule in rules)), key=lambda d: -d.score)

    def refit(self, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        return self._fit(rule, samples, thorough=True)

    def fill_gaps(self, layout: Layout, samples: Sequence[Sample]) -> Layout:
        read = [
            (record, read_record(record, layout.readings)) for record in records_of(layout.records, samples)
        ]
        read = [
            (r, claims) for r, claims in read if r.is_page or all(key in claims for key in layout.required)
        ]
        lacking = {want: [r for r, claims in read if want.column.name not in claims] for want in self._wants}
        sample = list(
            dict.fromkeys(r for rs in (*lacking.values(), [r for r, _ in read]) for r in spread(rs, 8))
        )
        if not sample:
            return layout
        claims = dict(read)
        fields = survey(sample)
        options = {}
        for want in filter(lacking.get, self._wants):
            name = want.column.name
            known = name in {reading.column for reading in layout.readings}
            options[want] = [
                option
                for option in self.options(
                    want, fields, only=[name not in claims[record] for record in sample]
                )
                if _adds_to(option.field, name, [claims[record] for record in sample])
                and (not known or _is_stand_in(option, self._judge.signs(want, option.field)))
            ]
        choices = assign(options)
        return layout.model_copy(update={"readings": layout.readings + self._readings(choices, options)})

    def options(
        self, want: Want, fields: Sequence[Field], thorough: bool = True, only: Sequence[bool] = ()
    ) -> list[Option]:
        """The fields that could feed the column, best first. `only` marks the records that need a value."""
        if only:
            fields = [field for field in fields if any(compress(field.values, only))]
        if want.column.field:
            return self._pinned(want, fields)
        found = []
        for field in self._shortlist(want, fields, thorough):
            plain = not thorough and want.column.type == "text"
            for variant in [field] if plain else variants(field, want.column.type):
                if (signs := self._judge.signs(want, variant)) is not None:
                    found.append(Option(weigh(signs), variant))
        found.sort(key=lambda option: -option.score)
        if not thorough:
            return found
        weight = WEIGHTS["value_meaning"]
        found = [Option(s + weight * self._judge.value_meaning(want, f), f) for s, f in found[:SHORTLIST]]
        return sorted(found, key=lambda option: -option.score)

    def _shortlist(self, want: Want, fields: Sequence[Field], thorough: bool) -> Sequence[Field]:
        """Cuts multiply the work, so only the likelier fields get them."""
        if want.column.type == "url":
            return [f for f in fields if f.place.attribute or any("://" in value for value in f.values)]
        if want.column.type == "boolean":
            return [field for field in fields if len(set(field.values)) < 5]
        if want.column.type != "text":
            fields = [f for f in fields if f.place.attribute != "href" and any(map(_DIGIT.search, f.filled))]
        elif not thorough:
            return fields
        count = 14 if thorough else 5
        if len(fields) <= count:
            return fields
        return sorted(fields, key=lambda field: -self._judge.promise(want, field))[:count]

    def _pinned(self, want: Want, fields: Sequence[Field]) -> list[Option]:
        pin = (want.column.field or "").strip().casefold()
        found = []
        for field in fields:
            whole_name = place_name(field.place).casefold()
            for variant in variants(field, want.column.type) if pin.startswith(whole_name) else ():
                signs = self._judge.signs(want, variant)
                if field_name(variant.place, variant.cut).casefold() == pin:
                    found.append(Option(PINNED + (1 if signs else -1), variant))
                elif whole_name == pin and signs:
                    found.append(Option(PINNED + weigh(signs) / 10, variant))
        return sorted(found, key=lambda option: -option.score)

    def _fit(self, rule: Records, samples: Sequence[Sample], thorough: bool) -> Draft | None:
        records = records_of(rule, samples)
        if not records:
            return None
        sample = self._sample(records, SAMPLE if thorough else GLANCE)
        fields = survey(sample, records, glance=not thorough)
        options = {want: self.options(want, fields, thorough) for want in self._wants}
        choices = assign(options)
        if not any(
            o.field.place.scope == "record" and o.field.place.kind != "heading" for o in choices.values()
        ):
            return None
        readings = self._readings(choices, options)
        headers = [r.place.name for r in readings if r.place.kind == "cell" and r.place.scope == "record"]
        required = tuple(want.column.name for want in choices if want.is_key)
        layout = Layout(records=narrowed(rule, headers), readings=readings, required=required)
        return Draft(layout, self._score(choices, sample), len(records))

    def _readings(self, choices: Choices, options: dict[Want, list[Option]]) -> tuple[Reading, ...]:
        return tuple(
            Reading(
                column=want.column.name,
                place=choice.field.place,
                cut=choice.field.cut,
                doubt=_doubt(choice, options[want], choices),
            )
            for want in self._wants
            if (choice := choices.get(want))
        )

    def _sample(self, records: list[Record], count: int) -> list[Record]:
        sample = spread(records, count)
        examples = [example for want in self._wants for example in want.examples]
        if examples and len(records) > count:
            texts = [(record, rough_text(record)) for record in records[:3000]]
            for example in examples:
                holders = [pair for pair in texts if example in pair[1]]
                holders.sort(key=lambda pair: (pair[1].index(example), len(pair[1])))
                sample += [record for record, _ in holders[:1] if record not in sample]
        return sample

    def _score(self, choices: Choices, sample: list[Record]) -> float:
        total = sum(math.tanh(option.score) for option in choices.values()) / len(self._wants)
        keys = [choices.get(want) for want in self._wants if want.is_key]
        if not all(keys):
            return total * 0.6
        rows = [row for row in zip(*(key.field.values for key in keys if key), strict=True) if all(row)]
        return total * (0.7 + 0.3 * len(set(rows)) / len(sample)) if keys else total


def assign(options: dict[Want, list[Option]]) -> Choices:
    """One field to one column: the surest pairs first, then any exchange that improves the whole."""
    choices = _greedy(options, {})
    for first, second in combinations(options, 2):
        for mover, other in ((first, second), (second, first)):
            held = choices.get(other)
            wish = next((o for o in options[mover][:4] if held and _clash(o.field, held.field)), None)
            if wish and wish.score >= LEAVE_EMPTY_BELOW:
                kept = {w: o for w, o in choices.items() if w not in (mover, other)}
                if not any(_clash(wish.field, option.field) for option in kept.values()):
                    choices = max(choices, _greedy(options, {**kept, mover: wish}), key=_worth)
    return choices


def _worth(choices: Choices) -> float:
    return sum(option.score - LEAVE_EMPTY_BELOW / 2 + 0.3 * want.is_key for want, option in choices.items())


def _greedy(options: dict[Want, list[Option]], choices: Choices) -> Choices:
    pairs = [
        (want, option)
        for want, listed in options.items()
        if want not in choices
        for option in listed[:SHORTLIST]
    ]
    for want, option in sorted(pairs, key=lambda pair: -pair[1].score):
        # Without its key a row is lost altogether, so a key takes a weaker field, and is marked as doubtful.
        floor = LEAVE_EMPTY_BELOW / 2 if want.is_key else LEAVE_EMPTY_BELOW
        if want in choices or option.score < floor:
            continue
        if option.score >= PINNED or not any(_clash(option.field, held.field) for held in choices.values()):
            choices[want] = option
    return choices


def _clash(field: Field, other: Field) -> bool:
    """Whether two fields read the same stretch of the page."""
    if field.origin is other.origin and field.cut == other.cut:
        return True
    if field.origin is not other.origin and field.place.name and other.place.name:
        if field.place.name != other.place.name:
            return False
    if bool(field.place.attribute) != bool(other.place.attribute) and "href" in (
        field.place.attribute,
        other.place.attribute,
    ):
        return False
    pairs = [(a, b) for a, b in zip(field.values, other.values, strict=True) if a and b]
    if field.origin is other.origin and field.cut.span and other.cut.span:
        return all(a == b for a, b in pairs)
    same = sum(a == b for a, b in pairs)
    if field.origin is other.origin and WHOLE not in (field.cut, other.cut):
        same = sum(a in b or b in a for a, b in pairs)
    return bool(pairs) and same >= 0.8 * len(pairs)


def _doubt(choice: Option, options: list[Option], choices: Choices) -> str:
    if choice.score >= PINNED - 1:
        return ""
    if choice.score < DOUBT_BELOW:
        return "the field only loosely matches the column"
    taken = [held.field for held in choices.values()]
    rival = next((o for o in options if not any(_clash(o.field, field) for field in taken)), None)
    if rival and choice.score - rival.score < DOUBT_MARGIN:
        return f"the field {field_name(rival.field.place, rival.field.cut)} matches about as well"
    return ""


def _adds_to(field: Field, column: str, rows: list[dict[str, Claim]]) -> bool:
    """Whether the field is there only where the column's value is not, and feeds no other column."""
    pairs = [(value, row) for value, row in zip(field.values, rows, strict=True) if value]
    if any(column in row and row[column].text != value for value, row in pairs):
        return False
    return not all(
        any(value == claim.text for claim in row.values() if claim.column != column) for value, row in pairs
    )


def _is_stand_in(option: Option, signs: Signs | None) -> bool:
    """An empty cell is often right, so a second place for a column must plainly carry the column's name."""
    return (
        signs is not None
        and option.score >= DOUBT_BELOW
        and signs["name_meaning"] + signs["name_words"] >= 1.0
    )
