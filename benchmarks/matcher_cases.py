"""Training cases for the embedded matcher: record sets from saved pages, lined up with gold.

A task folder holds job.json, gold.csv, site/ (saved pages) and pages.json, which has paths under site/:
"row_pages" hold gold rows, "list_page" links to them, and "other_pages" hold none.
"""

import csv
import json
from dataclasses import dataclass

from skills.recipe import Records
from workboard.io.jobfile import load_job
from workboard.values import is_blank, read_column
from workers.extract.links import entries, link_lists
from workers.extract.selectors import same_template
from workers.fetch.pages import document_of
from workers.induction.draft import Sample, records_of, rough_text
from workers.induction.examples import agrees, folded
from workers.induction.matcher import Matcher
from workers.induction.record_sets import PAGE, record_rules
from workers.induction.survey import SAMPLE, survey
from workers.induction.trims import tailored, variants
from workers.induction.wants import key_examples, key_words, wants_of
from workers.page import Page

ORIGIN = "http://127.0.0.1/"
SETS_PER_PAGE = 6


@dataclass
class RecordSet:
    rule: Records
    fields: list
    rows: list  # for each sampled record, its gold row or None
    records: int
    pages: int
    on_row_page: bool


def record_sets(folder, judge):
    """The job, its gold, and the sets that the matcher would look at, right or wrong."""
    job = load_job(folder / "job.json")
    with (folder / "gold.csv").open(encoding="utf-8-sig", newline="") as file:
        gold = list(csv.DictReader(file))
    pages = json.loads((folder / "pages.json").read_text())
    matcher, wants = Matcher(job, judge), wants_of(job)
    hub = _document(folder, pages["list_page"]) if pages.get("list_page") else None
    samples = [_sample(_document(folder, path), hub) for path in pages["row_pages"]]
    alike = [each for each in samples if same_template(each.document, samples[0].document) >= 0.3][:6]

    def likeliest(sample, count):
        return [draft.layout.records for draft in matcher.glance(sample)[1][:count]]

    def surveyed(rule, on, on_row_page=True):
        records = records_of(rule, on)
        wanted = (
            [r for r in records if any(key in rough_text(r)[:300] for key in keys)]
            if len(records) > 300
            else []
        )
        # Where gold is a small part of a long list, an even sample would miss it.
        part = wanted if 10 <= len(wanted) < len(records) / 3 and len(gold) < len(records) / 3 else records
        fields = survey(matcher.sample_of(part, SAMPLE), records) if records else []
        rows = lined_up(fields, gold, wants) if fields else []
        return RecordSet(rule, fields, rows, len(records), len(on), on_row_page)

    keys = [row[job.key[0]] for row in gold[:: max(len(gold) // 40, 1)]]
    first = samples[0]
    liked = likeliest(first, SETS_PER_PAGE)
    keyed = [
        r for r in record_rules(first.document, 3, key_words(wants), keys + key_examples(wants)) if r.css
    ]
    found = [surveyed(rule, [first]) for rule in dict.fromkeys([*liked, *keyed, PAGE])]
    best = max(found, key=lambda each: _lined_up_cells(each, wants))
    if len(alike) > 1:
        found += [surveyed(rule, alike) for rule in {best.rule, *[PAGE] * bool(hub)}]
    if best.rule == PAGE or len(alike) < len(samples) / 2:
        found += [surveyed(PAGE, [each]) for each in samples[1:] if each is samples[1] or each not in alike]
    for path in pages["other_pages"]:
        other = Sample(_document(folder, path))
        found += [surveyed(rule, [other], False) for rule in [*likeliest(other, 1), PAGE]]
    return job, gold, [each for each in found if each.fields]


def _document(folder, path):
    return document_of(Page(ORIGIN + path, (folder / "site" / path).read_bytes(), "text/html"))


def _sample(document, hub):
    lists = [list(each) for each in link_lists(hub).values()] if hub else []
    for listed in sorted(lists, key=len, reverse=True):
        for link, entry in zip(listed, entries(hub, listed), strict=True):
            if link.url == document.url:
                return Sample(document, entry)
    return Sample(document)


def plain(text):
    return folded(text).rstrip(".")


def lined_up(fields, gold, wants):
    """Each record's gold row: of those whose key it can give, the one of which it can give most."""
    cuts = [variant for field in fields for kind in ("text", "number") for variant in variants(field, kind)]
    cuts += [variant for want in wants for field in fields for variant in tailored(field, want.examples)]
    keys = [want.column.name for want in wants if want.is_key and want.column.type not in ("date", "url")]
    rows = [({name: plain(text) for name, text in row.items() if text}, row) for row in gold]
    found = []
    for values in zip(*(variant.values for variant in cuts), strict=True):
        said = set(map(plain, values))
        # A page may show its neighbours' rows too, but is headed by its own.
        heads = {
            plain(v)
            for v, cut in zip(values, cuts, strict=True)
            if cut.in_title or cut.place.scope == "entry"
        }
        shares = [
            (len(said.intersection(cells.values())) + 2.5 * bool(heads.intersection(cells.values())), index)
            for index, (cells, _) in enumerate(rows)
            if all(cells.get(name) in said for name in keys)
        ]
        found.append(gold[max(shares)[1]] if shares else None)
    return found


def _lined_up_cells(record_set, wants):
    """About how many gold cells the set can give."""
    share = len({id(row) for row in record_set.rows if row}) / max(len(record_set.rows), 1)
    best = (
        max(
            (
                accuracy(v, want.column, record_set.rows)
                for f in record_set.fields
                for v in variants(f, want.column.type)
            ),
            default=0.0,
        )
        for want in wants
    )
    return sum(best) ** 3 * share * record_set.records


def accuracy(field, column, rows):
    """Over the records that have a gold row, and a value in it or in the field."""
    values = [str(bool(value)).lower() for value in field.values] if field.cut.mark else field.values
    marks = [
        _same(value, row[column.name], column)
        for value, row in zip(values, rows, strict=True)
        if row and (value or row[column.name])
    ]
    return sum(marks) / len(marks) if marks else 0.0


def _same(text, wanted, column):
    if not text or not wanted:
        return text == wanted or (not wanted and is_blank(text, column))
    if column.type == "text":
        return plain(text) == plain(wanted)
    if column.type == "url":
        return text.endswith(wanted.rpartition("}")[2])
    return agrees(text, read_column([wanted], column)[0].value, column)
