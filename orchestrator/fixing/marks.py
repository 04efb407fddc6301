"""What a person has said about the pages. Every later change to a recipe must agree with all of it."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from skills.recipe import Records
from workboard.errors import BadInput
from workboard.job import Column, Job
from workboard.records import Record as Stored
from workboard.values import Value, find_dates, find_numbers
from workboard.values.dates import lacks_year
from workers.extract.document import Document
from workers.extract.embedded import paths
from workers.extract.nodes import Node, squash
from workers.extract.places import ADDRESS_ATTRIBUTES
from workers.extract.records import Record, find_records
from workers.induction.anchors import Anchor, Spot, holds, innermost, upwards
from workers.induction.examples import Example, example_of, meanings_of

_SAYING = ("content", "datetime", "alt", "title", "value", "aria-label")


class Mark(BaseModel):
    """With no column, the record is unwanted. With no text, it has no value for the column."""

    model_config = ConfigDict(frozen=True)

    anchor: Anchor
    column: str = ""
    text: str = ""
    spot: Spot | None = None


class Marks(Stored):
    """They name elements of the saved pages, so a refresh leaves them behind."""

    kind = "marks"
    marks: tuple[Mark, ...] = ()


def anchor_of(record: Record, rule: Records, node: Node | None = None) -> Anchor:
    """At the node, if that is in the record."""
    document = record.document
    same = ([each.mem_id for each in record.nodes], record.data_at)
    records = find_records(document, rule)
    number = next(at for at, r in enumerate(records) if ([n.mem_id for n in r.nodes], r.data_at) == same)
    inside = node if node and holds(record, node) else next(iter(record.nodes), document.root)
    return Anchor(url=document.url, element=document.order.get(inside.mem_id, 0), rule=rule, number=number)


def record_at(records: Sequence[Record], node: Node, text: str) -> Record | None:
    """Data has no elements to point at, so there the text says which record is meant."""
    if records and records[0].data_at:
        return next(
            (each for each in records if any(text == squash(str(v)) for _, v in paths(each.data))), None
        )
    return innermost(records, node)


def examples_from(marks: Sequence[Mark], job: Job) -> list[Example]:
    """One for each record, and the one that was marked last comes last."""
    names = {column.name for column in job.columns}
    by_record: dict[object, list[Mark]] = {}
    for mark in (each for each in marks if each.column in names):
        anchor = mark.anchor
        record = (anchor.url, anchor.rule, anchor.number if anchor.rule else anchor.element)
        by_record[record] = [*by_record.pop(record, []), mark]
    examples = []
    for own in by_record.values():
        cells = {mark.column: value_of(mark.text, job.column(mark.column)) for mark in own}
        example = example_of("a row that you pointed at", cells, job)
        example.anchor = own[-1].anchor
        example.spots = {mark.column: mark.spot for mark in own if mark.spot}
        examples.append(example)
    return examples


def value_of(text: str, column: Column) -> Value | None:
    """Under either convention for numbers and dates: the site's own is settled by the whole column."""
    if column.type == "boolean":
        return next(filter(lambda each: each is not None, meanings_of(text, column)), True) if text else False
    if column.type in ("text", "url") or not text:
        return text or None
    dated = f"{text} 2000" if column.type == "date" and lacks_year(text) else text
    return min((each for each in meanings_of(dated, column) if each is not None), key=str, default=None)


def text_at(document: Document, node: Node, selected: str, column: Column) -> str:
    """The value that a person means by pointing at an element, and perhaps selecting a part of it."""
    if column.type == "url" and not selected:
        for each in (*node.css("img, a")[:1] * (node.tag != "a"), *upwards(node)):
            if address := next(filter(None, map(each.attributes.get, ADDRESS_ATTRIBUTES)), None):
                return document.resolve(address)
    said = (node.attributes.get(name) or "" for name in _SAYING)
    text = squash(selected or document.text([node]) or next(filter(None, said), ""))
    if column.type == "boolean":
        return text or "true"
    if not text:
        raise BadInput("There is no text there. Point at the value itself.")
    if value_of(text, column) is not None:
        return text
    spans = find_dates(text) if column.type == "date" else find_numbers(text)
    found = [text[start:end] for start, end in spans if value_of(text[start:end], column) is not None]
    if stamp := next(filter(None, (each.attributes.get("datetime") for each in upwards(node))), None):
        found = found or [stamp]
    if len(found) != 1:
        what = "Select the one that you mean" if found else f"{column.name} takes a {column.type}"
        raise BadInput(f"{text[:60]!r} holds {len(found) or 'no'} such values. {what}.")
    return found[0]
