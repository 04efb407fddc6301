"""The embedded matcher: chooses a field for each column, with no chat model."""

import math
import re
from collections.abc import Sequence
from itertools import compress

from skills.recipe import Layout, Reading, Records
from workboard.claims import Claim
from workboard.job import Job
from workers.extract.cuts import WHOLE
from workers.extract.records import Record
from workers.extract.replay import read_record
from workers.induction.assignment import (
    PINNED,
    Choices,
    Option,
    assign,
    doubt_about,
    key_fallback,
    reading_of,
)
from workers.induction.capped import capped_drafts, capped_fill_gaps, capped_refit
from workers.induction.draft import Draft, Sample, narrowed, records_of, rough_text
from workers.induction.evidence import Judge, Signs
from workers.induction.field import Field, field_name, place_name
from workers.induction.record_sets import PAGE, record_rules, roomiest
from workers.induction.subsets import fragments, headings_in, opening_test, section_test
from workers.induction.survey import SAMPLE, spread, survey
from workers.induction.trims import tailored, variants
from workers.induction.wants import Want, key_examples, key_words, wants_of
from workers.induction.weights import NO_FIELD
from workers.limits.deadline import checkpoint

_DIGIT = re.compile(r"\d")
SHORTLIST = 10
GLANCE = 5  # records sampled to rank a page's record sets
FINALISTS = 3


class Matcher:
    def __init__(self, job: Job, judge: Judge) -> None:
        self._job = job
        self._wants = wants_of(job)
        self._judge = judge
        self._limits = judge.matching
        self._openings = tuple(fragments(job.query, key_examples(self._wants)))
        self._known_keys = [*key_examples(self._wants), *self._openings]

    @property
    def clues(self) -> list[str]:
        return [*(clue for want in self._wants for clue in (want.name, *want.examples)), *self._openings]

    @capped_drafts
    def drafts(self, sample: Sample, to_beat: float = 0.0) -> list[Draft]:
        page = self._fit(PAGE, [sample], thorough=False)
        to_beat = max(to_beat, page.score - 0.1) if page else to_beat
        rules, ranked = self.glance(sample)
        # A glance sees no cuts, so it scores lower than a close look would.
        close = [draft for draft in ranked if draft.score >= max(to_beat - 0.3, ranked[0].score - 0.2)]
        finalists = [draft.layout.records for draft in close[:FINALISTS]]
        # What holds a description's example, or is the page's most regular structure, may show only when cut.
        blocks = [rule for rule in rules if rule.kind != "table"]
        finalists += [rule for rule in blocks if self._holds_an_example(rule, sample)][:3]
        finalists += blocks[:1] if ranked and ranked[0].score >= to_beat - 0.3 else []
        if page and page.score >= max(to_beat - 0.3, ranked[0].score - 0.2 if ranked else 0.0):
            finalists.append(PAGE)
        tried = {rule: self.refit(rule, [sample]) for rule in dict.fromkeys(finalists)}
        best = max(filter(None, tried.values()), key=lambda draft: draft.score, default=None)
        if best and best.score >= to_beat - 0.2 and self._is_wanting(best):
            # What the records lack may stand just outside them.
            tried |= {
                r: self.refit(r, [sample]) for r in roomiest(blocks, sample, best.rows) if r not in tried
            }
        return sorted(filter(None, tried.values()), key=lambda draft: -draft.score)

    def _is_wanting(self, draft: Draft) -> bool:
        return len({r.column for r in draft.layout.readings if not r.doubt}) < len(self._wants)

    def glance(self, sample: Sample) -> tuple[list[Records], list[Draft]]:
        """The page's record sets, and rough drafts of the distinct ones, best first."""
        rules = record_rules(sample.document, 18, key_words(self._wants), self._known_keys)
        glances = filter(None, (self._fit(rule, [sample], thorough=False) for rule in rules))
        return rules, _unlike(sorted(glances, key=lambda draft: -draft.score - 0.02 * math.log(draft.rows)))

    def _holds_an_example(self, rule: Records, sample: Sample) -> bool:
        examples = [example for example in self._known_keys if len(example) > 3]
        records = records_of(rule, [sample]) if examples else []
        openings = (" ".join(record.nodes[0].text().split())[:80] for record in records if record.nodes)
        return any(example in opening for opening in openings for example in examples)

    @capped_refit
    def refit(self, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        return self._fit(rule, samples, thorough=True)

    @capped_fill_gaps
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
        choices = assign(options, self._limits.leave_empty_below)
        return layout.model_copy(update={"readings": layout.readings + self._readings(choices, options)})

    def options(
        self, want: Want, fields: Sequence[Field], thorough: bool = True, only: Sequence[bool] = ()
    ) -> list[Option]:
        """The fields that could feed the column, best first. `only` marks the records that need a value."""
        if only:
            fields = [field for field in fields if any(compress(field.values, only))]
        if want.column.field:
            return self._pinned(want, fields)
        found = self.candidates(want, fields, thorough, SHORTLIST)
        return sorted(
            (Option(self._judge.weigh(signs), field) for field, signs in found), key=lambda o: -o.score
        )

    def candidates(
        self, want: Want, fields: Sequence[Field], thorough: bool = True, limit: int = 20
    ) -> list[tuple[Field, Signs]]:
        found = []
        for field in self._shortlist(want, fields, thorough):
            checkpoint()
            plain = not thorough and want.column.type == "text"
            cut = [field] if plain else variants(field, want.column.type)
            if thorough and want.examples and want.column.type == "text":
                cut = [*cut, *tailored(field, want.examples)]
            for variant in cut:
                if (signs := self._judge.signs(want, variant)) is not None:
                    found.append((variant, signs))
        # Where a record offers few fields of the type, each is likelier to be the one.
        rivals = {
            field.origin
            for field, signs in found
            if field.place.scope == "record"
            and signs["empty"] < 0.3
            and not signs["above"]
            and not signs.get("cut_of_long_text")
        }
        to_be_cut = {field.origin for field, signs in found if signs.get("cut_asked_for", 0) > 0.7}
        elements = {field.values for field in fields}
        for field, signs in found:
            signs["cut_is_element"] = float(field.values != field.origin.values and field.values in elements)
            signs["cut_left_out"] = float(field.cut == WHOLE and field.origin in to_be_cut)
            signs["few_rivals" if want.column.type == "text" else "few_typed_rivals"] = (
                field.origin in rivals and field.place.kind not in ("cell", "label")
            ) / max(len(rivals), 1)
        found = sorted(found, key=lambda pair: -self._judge.weigh(pair[1]))[:limit]
        for variant, signs in found if thorough else ():
            signs.update(self._judge.value_signs(want, variant))
        return found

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
        count = 20 if thorough else 5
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
                    found.append(Option(PINNED + self._judge.weigh(signs) / 10, variant))
        return sorted(found, key=lambda option: -option.score)

    def _fit(self, rule: Records, samples: Sequence[Sample], thorough: bool) -> Draft | None:
        records = records_of(rule, samples)
        if not records:
            return None
        named = [record for record in records if _mentions(record, self._openings)] if self._openings else []
        sample = self.sample_of(named or records, SAMPLE if thorough else GLANCE)
        fields = survey(sample, records, glance=not thorough)
        options = {want: self.options(want, fields, thorough) for want in self._wants}
        choices = assign(options, self._limits.leave_empty_below)
        if not any(
            o.field.place.scope == "record" and o.field.place.kind != "heading" for o in choices.values()
        ):
            return None
        readings = self._readings(choices, options)
        required = tuple(want.column.name for want in choices if want.is_key)
        keys = {want: option.field for want, option in choices.items() if want.is_key}
        opened = [
            want for want, field in keys.items() if any(v.startswith(self._openings) for v in field.filled)
        ]
        tests = [
            opening_test(r, self._openings) for r in readings if opened and r.column == opened[0].column.name
        ][:1]
        wider = narrowed(rule, readings, [want.column.name for want in self._wants if want.may_be_empty])
        known = [
            record
            for want, field in keys.items()
            for record, value in zip(sample, field.values, strict=True)
            if value in want.examples
        ]
        if thorough and wider != rule:
            if len(everything := records_of(wider, samples)) < len(records):
                return self._fit(wider, samples, thorough)
            records = everything
        if thorough:
            tests += section_test(self._job.query, records, known[:2], headings_in(readings))
        layout = Layout(records=wider, readings=readings, required=required, only=tuple(tests))
        return Draft(
            layout,
            self._score(choices, sample),
            len(named if opened and named else records),
            has_known_key=bool(opened or known) if self._known_keys else None,
        )

    def _readings(self, choices: Choices, options: dict[Want, list[Option]]) -> tuple[Reading, ...]:
        readings = []
        for want in filter(choices.get, self._wants):
            choice = choices[want]
            reading = reading_of(
                want, choice.field, doubt_about(choice, options[want], choices, self._limits)
            )
            readings += [reading, *key_fallback(want, choice.field, reading)]
        return tuple(readings)

    def sample_of(self, records: list[Record], count: int) -> list[Record]:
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
        """The mean chance that a column is right, with the key counting double."""
        shares = {want: 1.0 + want.is_key for want in self._wants}
        chances = {want: 1 / (1 + math.exp(-4 * (option.score - 0.3))) for want, option in choices.items()}
        for want, option in choices.items():
            chances[want] *= 0.7 if _misses_its_example(want, option.field, sample) else 1.0
        total = sum(share * chances.get(want, 0.1) for want, share in shares.items()) / sum(shares.values())
        own = [option.field for option in choices.values() if option.field.place.scope == "record"]
        # Where most values are the first of many, the record is really a list of records.
        crowded = sorted((field.crowding for field in own), reverse=True)[: (len(own) + 1) // 2]
        total *= 1 - 0.45 * min(crowded, default=0.0) - 0.15 * max(crowded, default=0.0)
        keys = [choices.get(want) for want in self._wants if want.is_key]
        if not all(keys):
            return total * 0.6
        rows = [row for row in zip(*(key.field.values for key in keys if key), strict=True) if all(row)]
        return total * (0.7 + 0.3 * len(set(rows)) / len(sample)) if keys else total


def _mentions(record: Record, openings: tuple[str, ...]) -> bool:
    return record.is_page or any(word.startswith(openings) for word in rough_text(record)[:120].split()[:4])


def _misses_its_example(want: Want, field: Field, sample: list[Record]) -> bool:
    """Whether the one page shows a key's example, and these records do not give it."""
    document = sample[0].document
    is_own = field.place.scope == "record" and field.place.kind != "heading" and not sample[0].is_page
    if not (want.is_key and want.examples and is_own) or sample[-1].document is not document:
        return False
    shown = [example for example in want.examples if len(example) > 3 and example in document.visible_text]
    return bool(shown) and not any(example in value for example in shown for value in field.values)


def _unlike(drafts: list[Draft]) -> list[Draft]:
    """Without those that only wrap or unwrap the records of a better one."""
    kinds: dict[tuple[int, float], Draft] = {}
    for draft in drafts:
        kinds.setdefault((draft.rows, round(draft.score, 2)), draft)
    return list(kinds.values())


def _adds_to(field: Field, column: str, rows: list[dict[str, Claim]]) -> bool:
    """Whether the field is there only where the column's value is not, and feeds no other column."""
    pairs = [(value, row) for value, row in zip(field.values, rows, strict=True) if value]
    if all(column in row for _, row in pairs) or any(
        column in row and row[column].text != value for value, row in pairs
    ):
        return False
    added = [(value, row) for value, row in pairs if column not in row]
    return 2 * sum(any(value == claim.text for claim in row.values()) for value, row in added) < len(added)


def _is_stand_in(option: Option, signs: Signs | None) -> bool:
    """An empty cell is often right, so a second place for a column must plainly carry the column's name."""
    if option.field.cut.span and not option.field.cut.after:
        return False  # with the value gone, the nth number is some other
    return (
        signs is not None and option.score >= NO_FIELD and signs["name_meaning"] + signs["name_words"] >= 1.0
    )
