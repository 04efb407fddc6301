"""A page as a model sees it: the embedded reader's candidates, with samples, and never cut in silence."""

import json
import math
from collections.abc import Iterator

from workers.agent.wording import as_json, clip
from workers.extract.cuts import WHOLE
from workers.extract.document import Document
from workers.extract.links import Link, entries, link_lists
from workers.extract.nodes import squash
from workers.extract.paging import next_pages
from workers.extract.words import share_in, stems
from workers.induction.assignment import agree
from workers.induction.candidates.field import Field, Survey
from workers.induction.candidates.record_sets import PAGE
from workers.induction.candidates.survey import fields_of, spread
from workers.induction.draft import Sample, records_of, rough_text
from workers.induction.features.tables import Table
from workers.induction.reader import Reader, RecordSet

SETS_SHOWN = 5
OPTIONS_SHOWN = 3  # for each column
OTHERS_SHOWN = 6
UNLIKELY = 0.01


def outline(document: Document, topic: str, reader: Reader) -> list[str]:
    """Blocks of text, those likeliest to matter first."""
    asked = stems(topic)
    opening = clip(squash(document.visible_text), 400)
    head = f"Page {document.url}\nTitle: {document.title}\nOpening text: {opening}"
    if later := [page.url for page in next_pages(document) if page.same_list]:
        head += f"\nThe list goes on (recipes follow this by themselves): {later[0]}"
    sample = Sample(document)
    ranked = [each for _, each in reader.ranked_sets(sample)]
    page = [each for each in ranked if each.rule == PAGE]
    shown = [each for at, each in enumerate(ranked) if at < SETS_SHOWN or each in page]
    sets = [_describe_set(each._replace(records=records_of(each.rule, [sample])), reader) for each in shown]
    lists = sorted(link_lists(document).items(), key=lambda pair: -_list_worth(pair[1], asked))
    shown_lists = [
        _describe_list(document, css, links, asked, rank < 2) for rank, (css, links) in enumerate(lists[:20])
    ]
    return [head, *sets[:2], *shown_lists[:3], *sets[2:], *shown_lists[3:]]


def _describe_set(found: RecordSet, reader: Reader) -> str:
    survey = reader.survey(found)
    lines, shown = [f"Records {as_json(found.rule)}: {survey.records}"], []
    for name, fields in _candidates(reader.table(survey)) if survey.fields else ():
        lines += [f"  For {name}:", *(f"    {_describe_field(field)}" for field in fields)]
        shown += [field.origin for field in fields]
    others = [field for field in _plainest_first(survey) if field not in shown]
    cells = sum(field.place.kind == "cell" and not field.place.inner for field in others)
    count = max(min(cells, 40), OTHERS_SHOWN * (3 if found.rule == PAGE else 1))
    if others:
        lines += ["  Other places:", *(f"    {_describe_field(field)}" for field in others[:count])]
    if len(others) > count:
        lines.append(f"  ({len(others) - count} more places; `find` a value to see where it is)")
    return "\n".join(lines)


def _candidates(table: Table) -> Iterator[tuple[str, list[Field]]]:
    """For each column, the likeliest fields that give different values."""
    for spec, options in table.options.items():
        fields: list[Field] = []
        for option in options:
            is_wanted = len(fields) < OPTIONS_SHOWN and (
                option.chance > UNLIKELY or (spec.is_key and not fields)
            )
            if is_wanted and not any(agree(option.field, field) for field in fields):
                fields.append(option.field)
        if fields:
            yield spec.column.name, fields


def _plainest_first(survey: Survey) -> list[Field]:
    def flaws(field: Field) -> float:
        traits = field.traits
        in_margin = any(traits.get(f"in_{kind}") for kind in ("menu", "edge", "hidden", "control"))
        is_constant = len(field.filled) > 2 and len(set(field.filled)) == 1
        is_column = field.place.kind == "cell" and not field.place.inner
        return traits["rank"] + traits["look_alikes"] + 6 * (in_margin + is_constant) - 20 * is_column

    return sorted((field for field in survey.fields if field.filled), key=flaws)


def _describe_field(field: Field) -> str:
    values = [clip(value, 70) for value in list(dict.fromkeys(field.filled))[:2]]
    cut = "" if field.cut == WHOLE else f" cut {as_json(field.cut)}"
    share = (
        f" (in {len(field.filled)} of {len(field.values)})" if len(field.filled) < len(field.values) else ""
    )
    return f"{as_json(field.place)}{cut} = {json.dumps(values, ensure_ascii=False)}{share}"


def _link_worth(link: Link, asked: frozenset[str]) -> float:
    said = stems(link.text)
    return share_in(said, asked) * math.sqrt(len(said))


def _list_worth(links: list[Link], asked: frozenset[str]) -> float:
    return max(_link_worth(link, asked) for link in links[:400]) + 0.15 * min(len(links).bit_length(), 7)


def _describe_list(
    document: Document, css: str, links: list[Link], asked: frozenset[str], in_full: bool
) -> str:
    likeliest = sorted(links[2:400], key=lambda link: -_link_worth(link, asked))[: 6 if in_full else 3]
    lines = [f"  {clip(link.text, 60)} -> {link.url}" for link in [*links[:2], *likeliest]]
    if len(links) > len(lines):
        lines.append(f"  ({len(links) - len(lines)} more; `find` words to see them)")
    if in_full and len(links) > 3:
        found = fields_of(spread(entries(document, links), 8))
        fields = [
            f for f in found if len(set(f.filled)) > 1 and not f.place.attribute and f.place.scope == "record"
        ]
        if len(fields) > 2:
            lines.append('  Their entries, for "scope":"entry":')
            lines += (f"  {_describe_field(field)}" for field in fields[:OTHERS_SHOWN])
    return "\n".join([f"Links {json.dumps(css)}: {len(links)}", *lines])


def findings(document: Document, text: str, reader: Reader) -> list[str]:
    """Where on the page some words are: in which passages, links and places."""
    needle, asked = squash(text).casefold(), stems(text)
    lines = document.visible_text.split("\n")
    hits = [i for i, line in enumerate(lines) if needle in line.casefold()]
    hits = hits or [i for i, line in enumerate(lines) if asked and share_in(asked, stems(line)) >= 0.75]
    passages = [" | ".join(_near(line, needle) for line in lines[max(i - 2, 0) : i + 5]) for i in hits[:200]]
    found = [
        f"Link in {json.dumps(css)}: {clip(link.text, 80)} -> {link.url}"
        for css, links in link_lists(document).items()
        for link in links
        if needle in f"{link.text} {link.url}".casefold()
    ]
    head = f"{len(hits)} passages and {len(found)} links of {document.url} hold {text!r}."
    return [head, *_places_holding(Sample(document), needle, reader), *found[:15], *passages, *found[15:]]


def _near(line: str, needle: str) -> str:
    start = max(line.casefold().find(needle) - 250, 0)
    return ("…" if start else "") + clip(line[start:], 700 if needle in line.casefold() else 160)


def _places_holding(sample: Sample, needle: str, reader: Reader) -> Iterator[str]:
    shown, rules = 0, [each.rule for _, each in reader.ranked_sets(sample)[:15] if each.rule != PAGE]
    for rule in [*rules, PAGE]:
        records = records_of(rule, [sample]) if shown < 3 or rule == PAGE else []
        if record := next((each for each in records if needle in rough_text(each).casefold()), None):
            fields = [f for f in fields_of([record], first=1) if needle in squash(f.values[0]).casefold()]
            for field in sorted(fields, key=lambda each: len(each.values[0]) / 20 + each.traits["rank"])[:2]:
                yield f"In records {as_json(rule)} ({len(records)}): {_describe_field(field)}"
            shown += bool(fields)
