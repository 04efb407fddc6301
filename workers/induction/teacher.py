"""The author that learns from examples: the most general layout that gives the known rows."""

import math
import re
from collections.abc import Sequence

from skills.recipe import Layout, Reading, Records, Test
from workboard.job import Job
from workers.extract.records import Record
from workers.extract.replay import read_record
from workers.extract.selectors import same_template
from workers.induction.assignment import key_fallback, reading_of
from workers.induction.capped import capped_drafts, capped_fill_gaps, capped_refit
from workers.induction.draft import Draft, Sample, narrowed, records_of, rough_text
from workers.induction.evidence import Judge
from workers.induction.examples import Example, agrees, folded
from workers.induction.explaining import Explanation, Known, explain
from workers.induction.field import Field
from workers.induction.matcher import Matcher
from workers.induction.record_sets import PAGE, record_rules, roomiest
from workers.induction.subsets import fragments, headings_in, opening_test, section_test
from workers.induction.survey import SAMPLE, spread, survey
from workers.induction.wants import Want, key_words, likeness, wants_of
from workers.induction.weights import NO_FIELD

PRESENT = 0.55  # of an example, for a page to be worth a closer look
MAX_TAUGHT = 12
CONTRIVED = "the examples come out only with a contrived cut"

UNMET = "the field gives no more than half of the examples"

_WORDS = re.compile(r"[\w.-]*\w")

Pairs = list[tuple[Example, Record]]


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

    @capped_drafts
    def drafts(self, sample: Sample, to_beat: float = 0.0) -> list[Draft]:
        present = self.on_page(sample)
        if not present:
            return []
        ranked = []
        keys = [
            str(value) for example in present for value in example.cells.values() if isinstance(value, str)
        ]
        for order, rule in enumerate(record_rules(sample.document, 40, key_words(self._wants), keys)):
            records = records_of(rule, [sample])
            if pairs := self._pairs(records, list(present)):
                held = sum(self._fit(example, record, _text(record))[0] for example, record in pairs)
                size = sum(len(_text(record)) for _, record in pairs) // len(pairs)
                ranked.append((-round(held, 1), min(size // 1500, 3), order, rule))
        rules = [each[-1] for each in sorted(ranked, key=lambda each: each[:3])]
        # Part of the row may be in a heading, so the tightest records are tried too.
        tightest = [each[-1] for each in sorted(ranked, key=lambda each: each[1:3])]
        regular = [each[-1] for each in sorted(ranked, key=lambda each: each[2]) if each[1] == 0]
        tried = dict.fromkeys([*rules[:3], *tightest[:2], *regular[:3], PAGE])
        drafts = sorted(filter(None, (self.refit(rule, [sample]) for rule in tried)), key=lambda d: -d.score)
        if drafts and any(reading.place.kind == "heading" for reading in drafts[0].layout.readings):
            # What seems to head the records may be a part of wider ones.
            blocks = [rule for rule in rules if rule.kind == "block"]
            wider = dict.fromkeys(rule for each in drafts[:2] for rule in roomiest(blocks, sample, each.rows))
            drafts += filter(None, (self.refit(rule, [sample]) for rule in wider if rule not in tried))
        return sorted(drafts, key=lambda draft: -draft.score)

    @capped_refit
    def refit(self, rule: Records, samples: Sequence[Sample]) -> Draft | None:
        urls = {sample.document.url for sample in samples}
        records = records_of(rule, samples)
        others = [sample for sample in self.located if sample.document.url not in urls]
        if rule == PAGE:
            others = [
                sample for sample in others if same_template(sample.document, samples[0].document) >= 0.4
            ]
        everything = records + records_of(rule, others)
        pairs = self._pairs(everything, self.examples)[:MAX_TAUGHT]
        if not pairs or not records:
            return None
        taught = [record for _, record in pairs]
        sample = taught + [record for record in spread(everything, SAMPLE + 6) if record not in taught]
        fields = survey(sample, everything, first=len(taught))
        knowns = {
            want: {
                i: e.cells[want.column.name] for i, (e, _) in enumerate(pairs) if want.column.name in e.cells
            }
            for want in self._wants
        }
        explained = explain(knowns, fields, self._judge)
        found = {
            want.column.name: self._readings(want, fields, knowns[want], explained[want]) for want in knowns
        }
        readings = [reading for listed, _ in found.values() for reading in listed]
        if not any(
            reading.place.scope == "record" and reading.place.kind != "heading" for reading in readings
        ):
            return None
        required = tuple(name for name in self._job.key if any(r.column == name for r in readings))
        optional = [w.column.name for w in self._wants if w.may_be_empty or None in knowns[w].values()]
        wider = narrowed(rule, readings, optional)
        if wider != rule:
            everything = records_of(wider, [*samples, *others])
        layout = Layout(
            records=wider,
            readings=tuple(readings),
            required=required,
            only=self._tests(readings)
            + section_test(self._job.query, everything, taught, headings_in(readings)),
        )
        return self._draft(
            layout, pairs, sample, len(records), {name: trust for name, (_, trust) in found.items()}
        )

    def _tests(self, readings: list[Reading]) -> tuple[Test, ...]:
        """An opening that the examples' keys share, if the query spells it out, says which rows belong."""
        for reading in readings:
            keys = [str(example.cells.get(reading.column)) for example in self.examples]
            if reading.column in self._job.key and (openings := fragments(self._job.query, keys)):
                return (opening_test(reading, openings),)
        return ()

    def holds(self, layout: Layout, sample: Sample, example: Example) -> float:
        """How fully a page has the example as one of the layout's records; 0 if it has no such record."""
        pairs = self._pairs(records_of(layout.records, [sample]), [example])
        if not pairs:
            return 0.0
        row = read_record(pairs[0][1], layout.readings)
        right = sum(agrees(row[n].text, v, self._job.column(n)) for n, v in example.cells.items() if n in row)
        return right + self._fit(example, pairs[0][1], _text(pairs[0][1]))[0]

    @capped_fill_gaps
    def fill_gaps(self, layout: Layout, samples: Sequence[Sample]) -> Layout:
        """Examples say nothing about other templates, so there the embedded matcher takes over."""
        is_new = all(reading.place.scope == "entry" for reading in layout.readings)
        if (
            is_new
            and self.on_page(samples[0])
            and (draft := self.refit(PAGE, samples))
            and draft.explained > 0.6
        ):
            own = tuple(
                r for r in draft.layout.readings if r.column not in {k.column for k in layout.readings}
            )
            return layout.model_copy(update={"readings": layout.readings + own})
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
            near = sorted(
                (i for i, share in enumerate(shares) if share >= 0.6 * best and share > 0),
                key=lambda i: -shares[i] - example.presence(texts[i][:200]),
            )[:30]
            if best >= (PRESENT if records[0].is_page else 0.2):
                index = max(near, key=lambda i: self._fit(example, records[i], texts[i]))
                if self._presence(example, records[index]) >= PRESENT:
                    pairs.append((example, records[index]))
        return pairs

    def _presence(self, example: Example, record: Record) -> float:
        memo = record.document.memo
        if (example, id(record.entry)) not in memo:
            memo[example, id(record.entry)] = example.presence(
                _page_text(Sample(record.document, record.entry))
            )
        share: float = memo[example, id(record.entry)]
        return share

    def _fit(self, example: Example, record: Record, text: str) -> tuple[float, int]:
        """Values that stand as whole words near the start are the record's own, not mentions in its prose."""
        opening = " ".join(node.text(separator=" ") for node in record.nodes[:6])[:400] or str(record.data)
        words = {folded(word) for word in _WORDS.findall(opening)}
        whole = sum(weight for weight, forms in example.marks if words.intersection(forms))
        # "SHARE" is a word of many cells, and the whole of one.
        cells = {folded(node.text()) for node in record.nodes[:12]} if record.row else set()
        whole += sum(weight for weight, forms in example.marks if cells.intersection(forms))
        total = sum(weight for weight, _ in example.marks)
        page = self._presence(example, record)
        return round(example.presence(text) + example.presence(text[:200]) + whole / total + page, 3), -len(
            text
        )

    def _readings(
        self, want: Want, fields: list[Field], known: Known, found: list[Explanation]
    ) -> tuple[list[Reading], float]:
        """With how far they can be trusted."""
        name = want.column.name
        if all(value is None for value in known.values()):
            options = [
                o for o in self._matcher.options(want, fields) if not any(o.field.values[i] for i in known)
            ]
            if not options or options[0].score < NO_FIELD:
                return [], 0.8
            field = options[0].field
            return [
                Reading(column=name, place=field.place, cut=field.cut, doubt="no example shows this column")
            ], 1.0
        right = sum(any(agrees(e.field.values[i], v, want.column) for e in found) for i, v in known.items())
        doubt = UNMET if 2 * right <= len(known) and want.column.type != "boolean" else ""
        readings = [reading_of(want, each.field, CONTRIVED if each.trust < 0.7 else doubt) for each in found]
        if not found:
            return [], 0.0
        readings += key_fallback(want, found[0].field, readings[0])
        trust = min(each.trust for each in found) - 0.1 * (len(found) > 1)
        return readings, trust * (0.9 + 0.1 * min(max(found[0].plausible, -1), 1))

    def _draft(
        self, layout: Layout, pairs: Pairs, sample: list[Record], records: int, trust: dict[str, float]
    ) -> Draft:
        """Mostly how much of the examples comes out; then how much the other rows look like them."""
        rows = [read_record(record, layout.readings) for record in sample]
        right = total = 0.0
        for (example, _), row in zip(pairs, rows, strict=False):
            for name, value in example.cells.items():
                total += 1 + (name in self._job.key)
                said = row[name].text if name in row else ""
                right += (
                    (1 + (name in self._job.key)) * agrees(said, value, self._job.column(name)) * trust[name]
                )
        kept = [row for row in rows if row and all(name in row for name in layout.required)]
        usual = [name for name in self._names if all(name in row for row in rows[: len(pairs)])]
        alike = [
            likeness([row[name].text for row in rows[: len(pairs)]], row[name].text) if name in row else 0.0
            for row in kept[len(pairs) :]
            for name in usual
        ]
        keys = {tuple(row[name].text for name in layout.required) for row in kept}
        unique = len(keys) / len(kept) if layout.required and kept else 1.0
        quality = (sum(alike) / len(alike) if alike else 0.4) * unique
        # An example that is on these pages but is no record of theirs counts against the layout.
        present = sum(any(self._presence(e, record) == 1 for _, record in pairs) for e in self.examples)
        placed = 1.0 if layout.records == PAGE else min(len(pairs) / max(present, 1), 1.0)
        score = 0.8 * right / total * (0.7 + 0.3 * placed) + 0.2 * quality + 0.1 * math.log(len(pairs))
        rows_expected = max(round(records * len(kept) / len(rows)), 1)
        return Draft(layout, score, rows_expected, examples=len(pairs), explained=right / total)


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
