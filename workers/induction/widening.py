"""Other records in a layout's place, read as before as far as that goes."""

from collections import Counter

from skills.recipe import Layout
from workers.extract.nodes import Node
from workers.extract.records import Record
from workers.extract.replay import read_layout, read_record
from workers.extract.selectors import context, step
from workers.induction.anchors import innermost, upwards
from workers.induction.draft import Sample, records_of
from workers.induction.examples import agrees
from workers.induction.reader import Reader


def widened(reader: Reader, layout: Layout, sample: Sample, node: Node) -> Layout | None:
    """`node` is where the reader's one example was pointed at. None if the layout cannot read it."""
    old, [example] = layout.records, reader.examples
    columns = {spec.column.name: spec.column for spec in reader.question.columns}

    def row_of(record: Record) -> tuple[tuple[str, str], ...]:
        claims = read_record(record, layout.readings)
        return (
            tuple((name, each.text) for name, each in claims.items())
            if claims.keys() >= set(layout.required)
            else ()
        )

    before = set(filter(None, map(row_of, records_of(old, [sample]))))
    rules = [each.rule for _, each in reader.ranked_sets(sample, varied=False) if each.rule.kind == old.kind]
    if old.kind in ("block", "run"):
        own = [context(each) + step(each) for each in upwards(node) if each.tag not in ("body", "html")]
        joined = (f"{old.css}, {css}" for css in (*(each.css for each in rules), *own))
        rules += (old.model_copy(update={"css": css}) for css in joined)
    found = []
    for rule in rules:
        records = records_of(rule, [sample])
        if not (record := innermost(records, node)) or not (row := dict(row_of(record))):
            continue
        if all(agrees(row.get(name, ""), value, columns[name]) for name, value in example.cells.items()):
            rows = set(filter(None, map(row_of, records)))
            if len(before & rows) >= 0.95 * len(before):
                found.append((len(row), rule))
                if len(found) > 2:
                    break
    if not found:
        return None
    cells, rule = max(found, key=lambda pair: pair[0])
    wider = layout.model_copy(update={"records": rule})
    if cells >= max(map(len, before), default=0):
        return wider
    # The new records may keep some values elsewhere. The old ones must stay as they are.
    fuller = reader.fill_gaps(wider, [sample])
    read = read_layout(sample.document, fuller.model_copy(update={"only": ()}), sample.entry).rows
    return fuller if before <= {tuple((c.column, c.text) for c in row) for row in read} else wider


def with_old_readings(new: Layout, old: Layout, sample: Sample, but: str) -> Layout:
    """Where the new records hold the old rows, each column `but` one is read as before if it can be."""

    def values(layout: Layout, name: str) -> Counter[str]:
        own = [each for each in old.readings if each.column == name]
        claims = (read_record(record, own) for record in records_of(layout.records, [sample]))
        return Counter(each[name].text for each in claims if each)

    def stays(name: str) -> bool:
        before = values(old, name)
        return before.total() > 2 and (before & values(new, name)).total() >= 0.9 * before.total()

    names = {each.column for each in old.readings} - {but}
    kept = {name for name in names if stays(name)} if all(map(stays, set(old.required) - {but})) else set()
    readings = [each for each in new.readings if each.column not in kept]
    return new.model_copy(update={"readings": (*readings, *(r for r in old.readings if r.column in kept))})
