"""A page as a model sees it: structure with samples, within a budget, and never cut in silence."""

import json
import math
from collections.abc import Iterator

from pydantic import BaseModel

from skills.recipe import Records
from workers.extract.document import Document, squash
from workers.extract.links import Link, entries, link_lists
from workers.extract.paging import next_pages
from workers.extract.records import Record
from workers.induction.draft import Sample, records_of, rough_text
from workers.induction.field import Field
from workers.induction.record_sets import PAGE, record_rules
from workers.induction.survey import spread, survey
from workers.induction.wants import share_in, stems

CHARACTERS_PER_TOKEN = 3.5
FIELDS_SHOWN = 14


def as_json(part: BaseModel) -> str:
    return part.model_dump_json(exclude_defaults=True)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def in_parts(blocks: list[str], part: int, tokens: int) -> str:
    """One budget's worth of the blocks, saying how to get the rest."""
    size = int(tokens * CHARACTERS_PER_TOKEN)
    parts = [""]
    for block in blocks:
        for start in range(0, len(block), size):
            piece = block[start : start + size]
            if parts[-1] and len(parts[-1]) + len(piece) > size:
                parts.append("")
            parts[-1] += piece + "\n"
    part = min(max(part, 1), len(parts))
    more = (
        f"[Part {part} of {len(parts)}. Ask again with another `part` for the rest.]"
        if len(parts) > 1
        else ""
    )
    return parts[part - 1] + more


def outline(document: Document, topic: str) -> list[str]:
    """Blocks of text, those likeliest to matter for the topic first."""
    asked = stems(topic)
    opening = clip(squash(document.visible_text), 400)
    head = f"Page {document.url}\nTitle: {document.title}\nOpening text: {opening}"
    if later := [page.url for page in next_pages(document) if page.same_list]:
        head += f"\nThe list goes on (recipes follow this by themselves): {later[0]}"
    sets = _record_sets(document, asked)
    lists = sorted(link_lists(document).items(), key=lambda pair: -_list_worth(pair[1], asked))
    shown_sets = [_describe_set(rule, records, asked) for rule, records in sets]
    shown_lists = [
        _describe_list(document, css, links, asked, rank < 2) for rank, (css, links) in enumerate(lists[:20])
    ]
    page = _describe_set(PAGE, records_of(PAGE, [Sample(document)]), asked, 30)
    return [head, *shown_sets[:2], *shown_lists[:3], page, *shown_sets[2:], *shown_lists[3:]]


def _record_sets(document: Document, asked: tuple[str, ...]) -> list[tuple[Records, list[Record]]]:
    scored = []
    for order, rule in enumerate(record_rules(document, limit=12)):
        if records := records_of(rule, [Sample(document)]):
            said = " ".join(
                [*rule.headers, rule.css, *(rough_text(each)[:200] for each in spread(records, 4))]
            )
            worth = (
                share_in(asked, stems(said))
                + 0.1 * (rule.kind == "table")
                - 0.3 * rule.transposed
                - 0.05 * (rule.arrangement == "cross")
            )
            scored.append((worth + 0.03 * min(len(records).bit_length(), 6) - 0.004 * order, rule, records))
    kept: list[tuple[Records, list[Record]]] = []
    for _, rule, records in sorted(scored, key=lambda each: -each[0]):
        opening = rough_text(records[0])[:60]
        if not any(
            len(others) == len(records) and rough_text(others[0])[:60] == opening for _, others in kept
        ):
            kept.append((rule, records))
    return kept[:8]


def _describe_set(
    rule: Records, records: list[Record], asked: tuple[str, ...], count: int = FIELDS_SHOWN
) -> str:
    fields = [
        f for f in survey(spread(records, 8)) if f.filled and (rule.kind != "page" or f.fragility < 0.6)
    ]
    columns = [field for field in fields if field.place.kind == "cell" and not field.place.inner]
    others = sorted((f for f in fields if f not in columns), key=lambda field: -_field_worth(field, asked))
    lines = [f"  {_describe_field(field)}" for field in [*columns[:40], *others[: count - 6 * bool(columns)]]]
    if (left := len(fields) - len(lines)) > 0:
        lines.append(f"  ({left} more places; `find` a value to see where it is)")
    return "\n".join([f"Records {as_json(rule)}: {len(records)}", *lines])


def _describe_field(field: Field) -> str:
    values = [clip(value, 70) for value in list(dict.fromkeys(field.filled))[:2]]
    share = (
        f" (in {len(field.filled)} of {len(field.values)})" if len(field.filled) < len(field.values) else ""
    )
    return f"{as_json(field.place)} = {json.dumps(values, ensure_ascii=False)}{share}"


def _field_worth(field: Field, asked: tuple[str, ...]) -> float:
    named = max((trust * share_in(stems(name), asked) for name, trust in field.names.items()), default=0.0)
    constant = len(field.filled) > 2 and len(set(field.filled)) == 1 and field.place.kind == "element"
    labelled = field.place.kind in ("label", "heading", "group")
    flaws = field.fragility + field.crowding + 0.6 * constant + 0.3 * bool(field.place.attribute)
    return named + 0.5 * (labelled + field.prominence + len(field.filled) / len(field.values)) - flaws


def _link_worth(link: Link, asked: tuple[str, ...]) -> float:
    said = stems(link.text)
    return share_in(said, asked) * math.sqrt(len(said))


def _list_worth(links: list[Link], asked: tuple[str, ...]) -> float:
    return max(_link_worth(link, asked) for link in links[:400]) + 0.15 * min(len(links).bit_length(), 7)


def _describe_list(
    document: Document, css: str, links: list[Link], asked: tuple[str, ...], in_full: bool
) -> str:
    likeliest = sorted(links[2:400], key=lambda link: -_link_worth(link, asked))[: 6 if in_full else 3]
    lines = [f"  {clip(link.text, 60)} -> {link.url}" for link in [*links[:2], *likeliest]]
    if len(links) > len(lines):
        lines.append(f"  ({len(links) - len(lines)} more; `find` words to see them)")
    if in_full and len(links) > 3:
        records = entries(document, links)
        fields = [
            f
            for f in survey(spread(records, 8))
            if f.filled and not f.place.attribute and f.place.scope == "record"
        ]
        if len(fields) > 2:
            best = sorted(fields, key=lambda field: -_field_worth(field, asked))[:6]
            lines += [
                '  Their entries, for "scope":"entry":',
                *(f"  {_describe_field(field)}" for field in best),
            ]
    return "\n".join([f"Links {json.dumps(css)}: {len(links)}", *lines])


def findings(document: Document, text: str) -> list[str]:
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
    return [head, *_places_holding(document, needle), *found[:15], *passages, *found[15:]]


def _near(line: str, needle: str) -> str:
    start = max(line.casefold().find(needle) - 250, 0)
    return ("…" if start else "") + clip(line[start:], 700 if needle in line.casefold() else 160)


def _places_holding(document: Document, needle: str) -> Iterator[str]:
    shown = 0
    for rule in [*record_rules(document, limit=12), PAGE]:
        records = records_of(rule, [Sample(document)])
        record = next((each for each in records if needle in rough_text(each).casefold()), None)
        if record and (shown < 3 or rule == PAGE):
            fields = [f for f in survey([record], first=1) if needle in squash(f.values[0]).casefold()]
            for field in sorted(fields, key=lambda each: len(each.values[0]) / 200 + each.fragility)[:2]:
                yield f"In records {as_json(rule)} ({len(records)}): {_describe_field(field)}"
            shown += bool(fields)
