"""All the distinct fields of some sample records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from skills.recipe import Place
from workers.extract.document import Node
from workers.extract.embedded import items_at
from workers.extract.labels import labels_in
from workers.extract.places import read_place
from workers.extract.records import Record, whole_page
from workers.induction.field import Field, add_names
from workers.induction.ideas import Idea, ideas_around, ideas_in
from workers.induction.setting import NOWHERE, Surroundings

SAMPLE = 24


def spread(records: Sequence[Record], count: int) -> list[Record]:
    """Up to `count` records, evenly from first to last."""
    if len(records) <= count:
        return list(records)
    return [records[index * (len(records) - 1) // (count - 1)] for index in range(count)]


def survey(
    sample: Sequence[Record], all_records: Sequence[Record] = (), glance: bool = False, first: int = 0
) -> list[Field]:
    """Each idea is tried through the code that will replay it. Those that read the same values are one field.

    The `first` records of the sample must be explained, so even the places that only they have are kept.
    """
    ideas: dict[Place, Idea] = {}
    times: Counter[Place] = Counter()
    own = [ideas_in(record, deep=True) for record in sample[:first]]
    for index, group in enumerate([*own, *_idea_groups(sample, all_records, glance, first)]):
        found = {idea.place: idea for idea in reversed(list(group))}
        times.update(
            {place: 2 if index < first and not idea.needs_repeating else 1 for place, idea in found.items()}
        )
        for place, idea in reversed(found.items()):
            ideas.setdefault(place, idea)
    fields: dict[object, Field] = {}
    kinds: dict[Field, set[tuple[str, str, str]]] = defaultdict(set)
    surroundings = Surroundings(sample)
    for place, idea in sorted(ideas.items(), key=lambda pair: _rank(pair[1])):
        inside = place.scope == "record" and place.kind in ("element", "label")
        rare = glance or (len(sample) > 8 and idea.fragility >= 0.3)
        if times[place] < 2 and (idea.needs_repeating or (inside and rare and len(sample) > 1)):
            continue
        if place.kind == "heading" and idea.fragility > 0.3 and _is_one_of_each(place, all_records):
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
            field = Field(place, values, fragility=idea.fragility, crowding=_crowding(sample, place))
            field.of_page = sample[0].is_page
            titled = sum(len(v) > 1 and v in r.document.title for v, r in zip(values, sample, strict=True))
            field.in_title = titled / len(sample)
            fields[(place, values) if values in fields else values] = field
        elif (field.crowding > 0.4 and place.scope == "entry") or (
            field.crowding > 0.1
            and place.kind == field.place.kind == "element"
            and place.scope == field.place.scope
        ):
            crowding = _crowding(sample, place)
            if crowding + idea.fragility < field.crowding + field.fragility:
                field.place, field.crowding, field.fragility = place, crowding, idea.fragility
        if field.setting is NOWHERE and idea.node is not None:
            field.setting = surroundings.of(idea.node)
        kinds[field].add((place.kind, place.scope, place.attribute))
        field.copies = len(kinds[field])
        add_names(field.names, idea.names, 1.0 if place.scope == field.place.scope else 0.8)
        field.prominence = max(field.prominence, idea.prominence)
    # The first of many on a page belongs to the first record, not to them all.
    kept = [field for field in fields.values() if field.place.scope != "page" or field.crowding < 0.55]
    if not first and len({record.document.url for record in sample}) > 2:
        kept = [
            f
            for f in kept
            if len(set(f.values)) > 1 or not (f.place.scope == "page" or f.place.kind == "heading")
        ]
    if not glance:
        _mark_composites(kept)
        _share_names(kept)
    return kept


def _is_one_of_each(place: Place, records: Sequence[Record]) -> bool:
    """What stands by every record heads none: a record that lacks it would get its neighbour's."""
    on_page = sum(record.document is records[0].document for record in records)
    return on_page > 3 and len(records[0].document.select(place.css)) > 0.6 * on_page


def _share_names(fields: list[Field]) -> None:
    """A label that is one of many names the value, but a steadier place that agrees holds it better."""
    steady = [field for field in fields if field.crowding < 0.1 and field.fragility < 0.3]
    for field in fields:
        if field.crowding > 0.4 and field.place.kind == "label" and len(set(field.filled)) > 2:
            for other in steady:
                agreed = sum(a == b for a, b in zip(field.values, other.values, strict=True) if a)
                if agreed >= 0.7 * len(field.filled):
                    add_names(other.names, field.names)


def _mark_composites(fields: list[Field]) -> None:
    parts = [
        f
        for f in fields
        if f.place.kind in ("element", "label") and f.fragility < 0.3 and not f.place.attribute
    ]
    for field in fields:
        if field.place.kind in ("element", "cell") and not field.place.attribute:
            shown = [i for i, value in enumerate(field.values) if value][:5]
            field.composite = sum(
                _covered(field.values[i], [p.values[i] for p in parts if p.place.scope == field.place.scope])
                for i in shown
            ) / max(len(shown), 1)


def _covered(text: str, parts: list[str]) -> float:
    """The share of a text's letters and digits that two or more shorter texts make up."""
    rest, count = text, 0
    for part in sorted({part for part in parts if 1 < len(part) < len(text) - 1}, key=len, reverse=True):
        if part in rest:
            rest, count = rest.replace(part, "", 1), count + 1
    return 1 - sum(map(str.isalnum, rest)) / max(sum(map(str.isalnum, text)), 1) if count > 1 else 0.0


def _crowding(sample: Sequence[Record], place: Place) -> float:
    """0 for a place that is one of a kind, or one of a fixed set; towards 1 for one among a varying many."""
    if place.kind == "json" and sample[0].is_page:
        return 1 - 1 / max(len(items_at(sample[0].document.data, place.name)), 1)
    if place.kind not in ("element", "label") or not place.css:
        return 0.0
    counts = []
    for record in spread(sample, 6):
        scope = (
            record.entry
            if place.scope == "entry"
            else whole_page(record.document)
            if place.scope == "page"
            else record
        )
        if not isinstance(scope, Record):
            continue
        if place.kind == "element":
            counts.append(len(scope.select(place.css)))
        else:
            counts.append(_label_counts(scope, place.css)[place.name])
    counts = [count for count in counts if count]
    crowding = sum(1 - 1 / count for count in counts) / max(len(counts), 1)
    return crowding * (
        0.3
        if len(counts) > 2
        and len(set(counts)) == 1
        and place.scope != "page"
        and not sample[0].is_page
        and place.kind == "element"
        else 1.0
    )


def _label_counts(record: Record, css: str) -> Counter[str]:
    """How often each label occurs. One that first stands in the opening box of facts counts once."""
    key = ("label counts", css)
    if key not in record.memo:
        labels = [label for node in record.select(css)[:300] for label in labels_in(record.document, node)]
        counts = Counter(label.text for label in labels)
        firsts = {label.text: _box(label.node) for label in reversed(labels)}
        singular = {box for text, box in firsts.items() if counts[text] == 1}
        opening = _box(labels[0].node) if labels else 0
        is_own = opening in singular and sum(_box(label.node) == opening for label in labels) <= len(counts)
        record.memo[key] = Counter(
            {t: 1 if is_own and firsts[t] == opening else n for t, n in counts.items()}
        )
    found: Counter[str] = record.memo[key]
    return found


def _box(node: Node | None) -> int:
    while node is not None and node.tag not in ("table", "dl", "ul"):
        node = node.parent
    return node.mem_id if node else 0


def _rank(idea: Idea) -> tuple[bool, float]:
    """Of places that agree, prefer the record's own, what a person sees, and what has a name."""
    place = idea.place
    unseen = place.kind == "json" or bool(place.attribute)
    unnamed = place.kind not in ("cell", "label")
    return place.scope != "record", idea.fragility + 0.12 * unseen + 0.01 * unnamed


def _idea_groups(
    sample: Sequence[Record], all_records: Sequence[Record], glance: bool, first: int
) -> Iterator[Iterable[Idea]]:
    is_page = sample[0].is_page
    for record in spread(sample[first:], 2 if first else 3 if is_page or glance else 12):
        yield ideas_in(record, glance=glance)
    yield ideas_around(sample[0])
    if not glance and not is_page:
        yield ideas_around(sample[-1])
    if glance:
        return
    for record in spread(sample, 3):
        if isinstance(record.entry, Record):
            yield _in_scope(ideas_in(record.entry), "entry")
            yield _in_scope((i for i in ideas_around(record.entry) if i.place.kind != "address"), "entry")
    # What else is on the page can describe its records only if it differs between pages.
    if not is_page and first:
        # An example can show that it does even so.
        document = sample[0].document
        inside = frozenset(n.mem_id for r in all_records if r.document is document for n in r.nodes)
        yield _in_scope(ideas_in(whole_page(document), inside), "page")
    elif not is_page and len({record.document.url for record in sample}) > 1:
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
