"""The author that learns from examples: the most general layout that gives the known rows."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from skills.recipe import Cut, Layout, Reading, Records
from workboard.job import Job
from workboard.values import Value
from workers.matching.draft import Draft, Sample, narrowed, records_of, rough_text
from workers.matching.evidence import Judge
from workers.matching.examples import Example, agrees, folded
from workers.matching.field import Field
from workers.matching.matcher import Matcher
from workers.matching.record_sets import PAGE, record_rules
from workers.matching.survey import SAMPLE, spread, survey
from workers.matching.tailoring import cuts_to
from workers.matching.trims import variants
from workers.matching.wants import Want, likeness, wants_of
from workers.reading.cuts import WHOLE, apply_cut
from workers.reading.records import Record
from workers.reading.replay import read_record

PRESENT = 0.55  # of an example, for a page to be worth a closer look
RULES_TRIED = 7
MAX_TAUGHT = 12

_WORDS = re.compile(r"[\w.-]*\w")

Pairs = list[tuple[Example, Record]]


class Choice(NamedTuple):
    right: int
    worth: float
    field: Field


class Teacher:
    def __init__(self, job: Job, examples: Sequence[Example], judge: Judge) -> None:
        self.examples = list(examples)
        self.located: list[Sample] = []  # pages known to hold examples; every refit learns from them too
        self._job = job
        self._wants = wants_of(job)
        self._judge = judge
        self._matcher = Matcher(job, judge)

    @property
    def clues(self) -> list[str]:
        values = (value for example in self.examples[:MAX_TAUGHT] for value in example.cells.values())
        return [
            *self._matcher.clues,
            *(value for value in values if isinstance(value, str) and len(value) < 60),
        ]

    def on_page(self, sample: Sample) -> dict[Example, float]:
        """The examples that the page, with its entry, seems to hold."""
        text = _page_text(sample)
        return {example: share for example in self.examples if (share := example.presence(text)) >= PRESENT}

    def drafts(self, sample: Sample, to_beat: float = 0.0) -> list[Draft]:
        present = self.on_page(sample)
        if not present:
            return []
        ranked = []
        for order, rule in enumerate(record_rules(sample.document, limit=80)):
            records = records_of(rule, [sample])
            if pairs := self._pairs(records, list(present)):
                texts = [_text(record) for _, record in pairs]
                held = sum(example.presence(text) for (example, _), text in zip(pairs, texts, strict=True))
                ranked.append(
                    (-round(held, 1), min(sum(map(len, texts)) // len(texts) // 1500, 3), order, rule)
                )
        rules = [each[-1] for each in sorted(ranked, key=lambda each: each[:3])]
        # The record may hold only part of the row, the rest being in a heading; so the tightest are tried too.
        tightest = [each[-1] for each in sorted(ranked, key=lambda each: each[1:3])]
        tried = dict.fromkeys([*rules[: RULES_TRIED - 3], *tightest[:3], PAGE])
        return sorted(filter(None, (self.refit(rule, [sample]) for rule in tried)), key=lambda d: -d.score)

    def refit(self, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        urls = {sample.document.url for sample in samples}
        records = records_of(rule, samples)
        everything = records + records_of(rule, [s for s in self.located if s.document.url not in urls])
        pairs = self._pairs(everything, self.examples)[:MAX_TAUGHT]
        if not pairs or not records:
            return None
        taught = [record for _, record in pairs]
        sample = taught + [record for record in spread(everything, SAMPLE + 12) if record not in taught]
        fields = survey(sample, everything, first=len(taught))
        readings = [r for want in self._wants for r in self._readings(want, fields, pairs)]
        if not any(
            reading.place.scope == "record" and reading.place.kind != "heading" for reading in readings
        ):
            return None
        headers = [r.place.name for r in readings if r.place.kind == "cell" and r.place.scope == "record"]
        required = tuple(name for name in self._job.key if any(r.column == name for r in readings))
        layout = Layout(records=narrowed(rule, headers), readings=tuple(readings), required=required)
        return self._draft(layout, pairs, sample, len(records))

    def holds(self, layout: Layout, sample: Sample, example: Example) -> float:
        """How fully a page has the example as one of the layout's records; 0 if it has no such record."""
        pairs = self._pairs(records_of(layout.records, [sample]), [example])
        if not pairs:
            return 0.0
        row = read_record(pairs[0][1], layout.readings)
        right = sum(agrees(row[n].text, v, self._job.column(n)) for n, v in example.cells.items() if n in row)
        return right + self._fit(example, pairs[0][1], _text(pairs[0][1]))[0]

    def fill_gaps(self, layout: Layout, samples: Sequence[Sample]) -> Layout:
        """Examples say nothing about other templates, so there the embedded matcher takes over."""
        mended = self._matcher.fill_gaps(layout, samples)
        stated_empty = {n for n in self._names if all(e.cells.get(n, "") is None for e in self.examples)}
        return mended.model_copy(
            update={
                "readings": tuple(
                    r for r in mended.readings if r in layout.readings or r.column not in stated_empty
                )
            }
        )

    @property
    def _names(self) -> list[str]:
        return [column.name for column in self._job.columns]

    def _pairs(self, records: Sequence[Record], examples: Sequence[Example]) -> Pairs:
        """Each example with the record that holds most of it, earliest."""
        pairs: Pairs = []
        texts = [_text(record) for record in records]
        for example in examples if records else ():
            shares = [example.presence(text) for text in texts]
            best = max(shares)
            near = [i for i, share in enumerate(shares) if share >= 0.6 * best and share > 0][:400]
            if best >= (PRESENT if records[0].is_page else 0.2):
                index = max(near, key=lambda i: self._fit(example, records[i], texts[i]))
                if (
                    example.presence(_page_text(Sample(records[index].document, records[index].entry)))
                    >= PRESENT
                ):
                    pairs.append((example, records[index]))
        return pairs

    def _fit(self, example: Example, record: Record, text: str) -> tuple[float, int]:
        """Values that stand as whole words near the start are the record's own, not mentions in its prose."""
        opening = " ".join(node.text(separator=" ") for node in record.nodes[:6])[:400] or str(record.data)
        words = {folded(word) for word in _WORDS.findall(opening)}
        whole = sum(weight for weight, forms in example.marks if words.intersection(forms))
        total = sum(weight for weight, _ in example.marks)
        page = example.presence(_page_text(Sample(record.document, record.entry)))
        return round(example.presence(text) + example.presence(text[:200]) + whole / total + page, 3), -len(
            text
        )

    def _readings(self, want: Want, fields: list[Field], pairs: Pairs) -> list[Reading]:
        name = want.column.name
        known = {i: example.cells[name] for i, (example, _) in enumerate(pairs) if name in example.cells}
        if all(value is None for value in known.values()):
            options = [
                o for o in self._matcher.options(want, fields) if not any(o.field.values[i] for i in known)
            ]
            if not options or options[0].score < 0.55:
                return []
            field = options[0].field
            return [
                Reading(column=name, place=field.place, cut=field.cut, doubt="no example shows this column")
            ]
        choices = sorted(self._choices(want, fields, known), key=lambda choice: choice[:2], reverse=True)
        if not choices:
            return []
        chosen = [choices[0].field]
        # Where the first place is empty for an example, a second may hold that kind of record's value.
        for index, value in known.items():
            if value is not None and not any(field.values[index] for field in chosen):
                fits = (c.field for c in choices if agrees(c.field.values[index], value, want.column))
                harmless = (f for f in fits if not any(f.values[i] for i, v in known.items() if v is None))
                chosen += filter(None, [next(harmless, None)])
        return [Reading(column=name, place=field.place, cut=field.cut) for field in chosen]

    def _choices(self, want: Want, fields: list[Field], known: dict[int, Value | None]) -> Iterator[Choice]:
        column = want.column
        for field in fields:
            for variant in self._variants(want, field, known):
                texts = {i: _said(variant, i) for i in known}
                right = [i for i, value in known.items() if agrees(texts[i], value, column)]
                if any(known[i] is not None for i in right):
                    signs = self._judge.signs(want, variant, trusted=True)
                    if signs is not None:
                        worth = self._judge.weigh(signs) + _generality(
                            want, variant, [texts[i] for i in right if texts[i]]
                        )
                        # A wrong value is worse than none, which another place may still supply.
                        wrong = sum(bool(texts[i]) for i in known if i not in right)
                        yield Choice(2 * len(right) - wrong, worth, variant)

    def _variants(self, want: Want, field: Field, known: dict[int, Value | None]) -> list[Field]:
        wanted = {i: value for i, value in known.items() if value is not None}
        if want.column.type == "boolean":
            return (
                [field, replace(field, cut=Cut(mark=True), whole=field)] if len(set(field.values)) < 6 else []
            )
        if want.column.type != "text":
            return variants(field, want.column.type) if any(field.values[i] for i in wanted) else []
        holding = [
            i for i, value in wanted.items() if folded(str(value)).rstrip(".") in folded(field.values[i])
        ]
        if not holding:
            return []
        usual = variants(field, "text")
        found = {variant.values: variant for variant in usual if not variant.only_if_asked}
        cuts = (cut for i in holding[:4] for cut in cuts_to(str(wanted[i]), field.values[i]))
        for order, cut in enumerate(dict.fromkeys(cuts)):
            if cut != WHOLE and any(
                agrees(apply_cut(field.values[i], cut), wanted[i], want.column) for i in holding
            ):
                values = tuple(apply_cut(value, cut) for value in field.values)
                fragility = field.fragility + 0.1 + 0.005 * order
                found.setdefault(
                    values, replace(field, values=values, cut=cut, whole=field, fragility=fragility)
                )
        return [*found.values(), *(variant for variant in usual if variant.only_if_asked)]

    def _draft(self, layout: Layout, pairs: Pairs, sample: list[Record], records: int) -> Draft:
        """Mostly how much of the examples comes out; then how much the other rows look like them."""
        rows = [read_record(record, layout.readings) for record in sample]
        right = total = 0
        for (example, _), row in zip(pairs, rows, strict=False):
            for name, value in example.cells.items():
                total += 1 + (name in self._job.key)
                said = row[name].text if name in row else ""
                right += (1 + (name in self._job.key)) * agrees(said, value, self._job.column(name))
        kept = [row for row in rows if row and all(name in row for name in layout.required)]
        usual = [name for name in self._names if all(name in row for row in rows[: len(pairs)])]
        alike = [
            likeness([row[name].text for row in rows[: len(pairs)]], row[name].text) if name in row else 0.0
            for row in kept[len(pairs) :]
            for name in usual
        ]
        keys = {tuple(row[name].text for name in layout.required) for row in kept}
        unique = len(keys) / len(kept) if layout.required and kept else 1.0
        plain = 1 - sum(r.cut != WHOLE or r.place.nth > 0 for r in layout.readings) / len(layout.readings) / 2
        quality = (sum(alike) / len(alike) if alike else 0.4) * unique
        score = 0.8 * right / total + 0.2 * quality + 0.04 * plain + 0.1 * math.log(len(pairs))
        rows_expected = max(round(records * len(kept) / len(rows)), 1)
        return Draft(layout, score, rows_expected, examples=len(pairs), explained=right / total)


def _said(field: Field, index: int) -> str:
    return str(bool(field.values[index])).lower() if field.cut.mark else field.values[index]


def _generality(want: Want, field: Field, examples: list[str]) -> float:
    """Other records should get values that look like the examples', and a key should tell them apart."""
    if field.cut.mark or want.column.type != "text":
        return 0.0
    return 0.9 * sum(likeness(examples, value) - 0.45 for value in field.filled) / len(field.values)


def _text(record: Record) -> str:
    if record.is_page:
        return _page_text(Sample(record.document, record.entry))
    if "folded" not in record.memo:
        record.memo["folded"] = folded(rough_text(record))
    text: str = record.memo["folded"]
    return text


def _page_text(sample: Sample) -> str:
    document = sample.document
    if "folded" not in document.memo:
        attributes = " ".join(node.attributes.get("content") or "" for node in document.select("[content]"))
        document.memo["folded"] = folded(document.root.text() + attributes + str(document.data or ""))
    entry = sample.entry
    said = (
        rough_text(entry) if isinstance(entry, Record) else " ".join(f.text for f in (entry or {}).values())
    )
    return f"{folded(said)}{document.memo['folded']}"
