"""All the distinct fields of some sample records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from skills.recipe import Place
from workers.matching.field import Field, add_names
from workers.matching.ideas import Idea, ideas_around, ideas_in
from workers.reading.places import read_place
from workers.reading.records import Record, whole_page

SAMPLE = 24


def spread(records: Sequence[Record], count: int) -> list[Record]:
    """Up to `count` records, evenly from first to last."""
    if len(records) <= count:
        return list(records)
    return [records[index * (len(records) - 1) // (count - 1)] for index in range(count)]


def survey(sample: Sequence[Record], all_records: Sequence[Record] = ()) -> list[Field]:
    """Each idea is tried through the code that will replay it. Those that read the same values are one field."""
    ideas: dict[Place, Idea] = {}
    times: Counter[Place] = Counter()
    for group in _idea_groups(sample, all_records):
        found = {idea.place: idea for idea in reversed(list(group))}
        times.update(found.keys())
        for place, idea in reversed(found.items()):
            ideas.setdefault(place, idea)
    fields: dict[object, Field] = {}
    for place, idea in sorted(ideas.items(), key=lambda pair: _rank(pair[1])):
        if idea.needs_repeating and times[place] < 2:
            continue
        readings = [read_place(record, place) for record in sample]
        values = tuple(found.text if found else "" for found in readings)
        is_column = place.kind == "cell" and not place.inner and place.part == "text"
        if not any(values) and not is_column:
            continue
        # Two columns or labels stay two fields even if they happen to agree on the sample.
        named = place.kind in ("cell", "label") and not place.inner and not idea.fragility
        field = fields.get(values)
        if field is None or (named and field.place.name != place.name):
            field = Field(place, values, fragility=idea.fragility)
            fields[(place, values) if values in fields else values] = field
        add_names(field.names, idea.names, 1.0 if place.scope == field.place.scope else 0.8)
        field.prominence = max(field.prominence, idea.prominence)
    return list(fields.values())


def _rank(idea: Idea) -> tuple[bool, float]:
    """Of places that agree, prefer the record's own, what a person sees, and what has a name."""
    place = idea.place
    unseen = place.kind == "json" or bool(place.attribute)
    unnamed = place.kind not in ("cell", "label")
    return place.scope != "record", idea.fragility + 0.12 * unseen + 0.01 * unnamed


def _idea_groups(sample: Sequence[Record], all_records: Sequence[Record]) -> Iterator[Iterable[Idea]]:
    is_page = sample[0].is_page
    for record in spread(sample, 4 if is_page else SAMPLE):
        yield ideas_in(record)
    yield ideas_around(sample[0])
    for record in spread(sample, 4):
        if isinstance(record.entry, Record):
            yield _in_scope(ideas_in(record.entry), "entry")
            yield _in_scope((i for i in ideas_around(record.entry) if i.place.kind != "address"), "entry")
    # What else is on the page can describe its records only if it differs between pages.
    if not is_page and len({record.document.url for record in sample}) > 1:
        document = sample[0].document
        inside = frozenset(n.mem_id for r in all_records if r.document is document for n in r.nodes)
        others = list({r.document.url: whole_page(r.document) for r in sample}.values())[:4]
        yield (
            idea
            for idea in _in_scope(ideas_in(whole_page(document), inside), "page")
            if len({(found := read_place(page, idea.place)) and found.text for page in others} - {None}) > 1
        )


def _in_scope(ideas: Iterable[Idea], scope: str) -> Iterator[Idea]:
    for idea in ideas:
        if idea.place.scope == "record":
            yield idea._replace(place=idea.place.model_copy(update={"scope": scope}))
