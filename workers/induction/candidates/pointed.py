"""Places that lead to an element at which a person pointed. With the element known, many more ways pay."""

from collections.abc import Iterator
from itertools import islice

from skills.recipe import Place
from workers.extract.document import Document
from workers.extract.nodes import Node, squash
from workers.extract.records import Record, whole_page
from workers.extract.selectors import classes_of, context, id_of, step, tag_of
from workers.induction.anchors import Spot, holds, upwards
from workers.induction.candidates.field import Names
from workers.induction.candidates.markup import names_of, previous_element, selectors_for
from workers.induction.candidates.places import Proposal, after_labels, in_cells

LEVELS = 4  # the element, and those around it
_ATTRIBUTES = ("href", "src", "data-src", "datetime", "content", "title", "alt", "value", "aria-label")
_MAX_NTH = 40


def places_to(record: Record, spot: Spot) -> Iterator[tuple[Record, Proposal]]:
    """Each with the record or entry in which it was found."""
    entry = record.entry if isinstance(record.entry, Record) else None
    for scope, own in (("record", record), ("entry", entry)):
        if own is None or (node := spot.node_on(own.document)) is None:
            continue
        if holds(own, node):
            found = _inside(own, node)
        else:
            found = _above(own, node)
            # One of many such on the page belongs to one record, and not to them all.
            if scope == "record" and look_alikes(own.document, node) < 3:
                page = whole_page(own.document)
                yield from ((page, _in_scope(each, "page")) for each in _inside(page, node))
        yield from ((own, _in_scope(each, scope)) for each in found)


def look_alikes(document: Document, node: Node) -> int:
    """How many elements of the page stand as this one does."""
    return len(document.select(context(node) + step(node)))


def _in_scope(proposal: Proposal, scope: str) -> Proposal:
    return proposal._replace(place=proposal.place.model_copy(update={"scope": scope}))


def _inside(record: Record, pointed: Node) -> Iterator[Proposal]:
    around = [node for node in islice(upwards(pointed), LEVELS) if holds(record, node)]
    if record.table and record.row:
        yield from _in_cell(record, pointed)
    for node in around:
        for near in _may_label(node):
            yield from after_labels(record, near) if holds(record, near) else ()
        if node.tag in ("body", "html"):
            break
        names = names_of(record, node)
        for css, nth, rank in _selectors(record, node):
            place = Place(kind="element", css=css, nth=nth)
            yield from _readings_of(record, Proposal(place, names, rank, node), node)
    if not record.is_page and not record.table:
        yield Proposal(Place(kind="element"), Names(), 4, record.nodes[0])


def _in_cell(record: Record, pointed: Node) -> Iterator[Proposal]:
    ids = [node.mem_id for node in upwards(pointed)]
    cells = (each for each in in_cells(record) if each.node is not None and each.node.mem_id in ids)
    for whole in (each for each in cells if each.place == Place(kind="cell", name=each.place.name)):
        assert whole.node is not None
        yield from _readings_of(record, whole, whole.node)
        for node in islice(upwards(pointed), ids.index(whole.node.mem_id)):
            for css, nth, rank in _selectors(Record(record.document, [whole.node]), node):
                inner = whole._replace(place=whole.place.model_copy(update={"inner": css}), rank=rank + 3)
                yield from _readings_of(record, inner, node) if not nth else ()


def _readings_of(record: Record, proposal: Proposal, node: Node) -> Iterator[Proposal]:
    def but(rank: int, **change: str) -> Proposal:
        return proposal._replace(place=proposal.place.model_copy(update=change), rank=proposal.rank + rank)

    yield but(0, part="struck") if record.document.is_struck(node) else proposal
    if node.text(deep=False, strip=True) and next(node.iter(), None) is not None:
        yield but(6, part="own")
    yield from (but(2, attribute=name) for name in _ATTRIBUTES if node.attributes.get(name))


def _selectors(record: Record, node: Node) -> Iterator[tuple[str, int, int]]:
    """As `selectors_for`, and also by what stands before and around the element."""
    yield from selectors_for(record, node)
    own, tag = step(node), tag_of(node)
    options = [(own, 5), (f"{tag}:not([class])" if "class" not in node.attributes else tag, 7)]
    if len(classes := classes_of(node)) > 1:
        options += [(".".join([tag, *classes]), 3), (f"{tag}.{classes[-1]}", 2)]
    if before := previous_element(node):
        options.append((f"{step(before)} + {own}", 5))
        if 0 < len(said := squash(before.text()).rstrip(":： ")) < 30 and said.replace(" ", "").isalpha():
            options.append((f'{step(before)}:lexbor-contains("{said}") + {own}', 4))
    for level, outer in enumerate(islice(upwards(node.parent), 6)):
        if holds(record, outer) and (classes_of(outer) or id_of(outer) or level < 2):
            options.append((f"{step(outer, ids=record.is_page)} {own}", 4 + level))
    path = context(node, ids=record.is_page, reach=4) + own
    options += [(path, 6), (f"{path}:first-child", 8), (f"{path}:last-child", 8)]
    for css, rank in options:
        matches = record.select(css)
        ids = [each.mem_id for each in matches[:_MAX_NTH] if record.document.is_current(each) or each == node]
        if node.mem_id in ids:
            nth = ids.index(node.mem_id)
            yield css, nth, rank + (6 + nth if nth else 0)
            if len(matches) <= _MAX_NTH and len(ids) - nth <= 3 and len(ids) > 1:
                yield css, nth - len(ids), rank + 8 + len(ids) - nth


def _may_label(node: Node) -> Iterator[Node]:
    yield node
    if before := previous_element(node):
        yield from islice(before.traverse(), 4)


def _above(record: Record, pointed: Node) -> Iterator[Proposal]:
    """A value outside the record heads it, as its section's title does."""
    if not record.nodes:
        return
    names = Names(own=("section",))
    yield Proposal(Place(kind="group"), names)
    for node in islice(upwards(pointed), LEVELS):
        if holds(Record(record.document, [node]), record.nodes[0]):
            yield Proposal(Place(kind="parent", css=step(node)), names, 6, node)
            break
        for rank, css in enumerate(
            (step(node), context(node, reach=1) + step(node), context(node) + step(node))
        ):
            heading = Proposal(
                Place(kind="heading", css=css), names.merged(names_of(record, node)), 3 + rank, node
            )
            yield from _readings_of(record, heading, node)
