"""Places worth trying in a record, each with the names that the page gives it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from skills.recipe import Place
from workers.extract.embedded import paths
from workers.extract.labels import labels_in, value_nodes
from workers.extract.nodes import BLOCKS, NEVER_SHOWN, Node, squash
from workers.extract.records import HEADINGS, Record
from workers.extract.selectors import context, meaning_of, step
from workers.extract.tables import HEADER_JOIN
from workers.induction.candidates.field import Names
from workers.induction.candidates.markup import (
    first_text,
    is_box,
    label_of,
    markup_names,
    names_of,
    readable,
    selectors_for,
)
from workers.limits.deadline import checkpoint

MAX_ELEMENTS = 1300  # of a page that is one record
MAX_RECORD_ELEMENTS = 140
MAX_TEXT = 1500
PROSE = 200  # a paragraph this long is running text, whose markup names no fields
_SKIPPED = NEVER_SHOWN | {"select", "nav", "textarea", "link"}
_VALUE_ATTRIBUTES = ("content", "datetime", "alt", "title", "aria-label", "value")
_WHOLES = frozenset([*HEADINGS, "td", "th", "dt", "dd", "li", "p"])


# In a byline, a lone preposition is the label of what follows it.
_PREPOSITIONS = {
    word: (meaning,)
    for meaning, listed in {
        "category": "in under unter dans sous en em",
        "author": "by von par por door di av",
        "date": "on am le el il op",
    }.items()
    for word in listed.split()
}


class Proposal(NamedTuple):
    place: Place
    names: Names
    rank: int = 0  # of places that give the same values, the lowest is kept
    node: Node | None = None  # where it was found
    needs_repeating: bool = False  # text that is a label only if other records have it too


def places_in(
    record: Record, leave_out: frozenset[int] = frozenset(), deep: bool = False
) -> Iterator[Proposal]:
    """`leave_out` names elements to skip, with all that they hold.

    A `deep` look goes into prose too, which pays only when the values to be found are known.
    """
    if record.is_page or not record.nodes:
        yield from _in_json(record.document.data if record.is_page else record.data)
    if record.table and record.row:
        yield from in_cells(record)
    elif record.nodes and not record.is_page:
        first = record.nodes[0]
        names = Names(
            label_of(record.document, first.parent if first.tag == "option" else None), markup_names(first)
        )
        yield Proposal(Place(kind="element"), names, 4, first)
    if not record.table or len(record.table.headers) == 1:
        yield from _in_elements(record, leave_out, deep)


def places_around(record: Record) -> Iterator[Proposal]:
    """The places outside a record that can say something about it."""
    yield Proposal(Place(kind="element", scope="page", css="title"), Names(own=("page title",)), 5)
    yield Proposal(Place(kind="address"), Names(own=("page address",)), 4)
    if record.is_page or not record.nodes:
        return
    section = Names(own=("section",))
    yield Proposal(Place(kind="group"), Names(own=("group", "section")))
    if record.row:
        yield Proposal(Place(kind="heading", css="caption"), Names(own=("table title",)), 5)
    for tag in HEADINGS[:5]:
        yield Proposal(Place(kind="heading", css=tag), section, 2)
    yield Proposal(Place(kind="heading", css=", ".join(HEADINGS)), section, 3)
    for node in _titles_before(record.row.anchor if record.row else record.nodes[0]):
        css = step(node) if step(node) != node.tag else context(node, reach=2) + step(node)
        matches = record.document.select(css)
        if not record.select(css) and all(map(_stands_alone, matches[:: max(len(matches) // 12, 1)])):
            yield Proposal(Place(kind="heading", css=css), section.merged(Names(own=markup_names(node))), 7)
    if record.nodes[0].tag in ("li", "a"):
        yield Proposal(Place(kind="parent", css="li:has(li)"), Names(own=("parent",)), 5)


def _titles_before(node: Node | None) -> Iterator[Node]:
    """Short texts just above the record's list or table, which may head it though they are no headings."""
    for _ in range(4):
        if node is None or node.tag == "body":
            return
        before, kind = node.prev, step(node)
        while before is not None and (step(before) == kind or not before.text(strip=True)):
            before = before.prev
        if before is not None and before.is_element_node and len(before.text(strip=True)) < 100:
            inside = (each for each in before.traverse() if each.text(deep=False, strip=True))
            if before.tag not in HEADINGS:
                yield from islice(inside, 2)
        node = node.parent


def _stands_alone(node: Node) -> bool:
    """Whether it is on a short line of its own, and in no list or table of records."""
    line: Node | None = node
    while line is not None and line.tag not in BLOCKS:
        line = line.parent
    in_list = line is not None and any(
        each and each.tag in ("li", "dt", "dd", "td", "th") for each in (line, line.parent)
    )
    return line is not None and not in_list and len(line.text(strip=True)) < 100


def _in_json(data: Any) -> Iterator[Proposal]:
    for path, value in islice(dict(paths(data)).items(), 400):
        first = value[0] if isinstance(value, list) and value else value
        if not isinstance(first, dict | list) and "@" not in path:
            keys = [readable(key) or key for key in path.split("/")]
            names = Names(
                own=tuple(dict.fromkeys([keys[-1], " ".join(keys[-2:])])), around=tuple(keys[-3:-1])
            )
            yield Proposal(Place(kind="json", name=path), names, 1 + 2 * max(len(keys) - 3, 0))


def in_cells(record: Record) -> Iterator[Proposal]:
    assert record.table and record.row
    for header, cell in zip(record.table.headers, record.row.cells, strict=True):
        levels = header.split(HEADER_JOIN)
        names = Names(tuple(dict.fromkeys([" ".join(levels), levels[-1]])), markup_names(cell))
        proposal = Proposal(Place(kind="cell", name=header), names, 0, cell)
        yield proposal
        if cell is not None:
            yield from _within(record, proposal, [cell])


def _within(record: Record, outer: Proposal, nodes: list[Node]) -> Iterator[Proposal]:
    def narrowed(node: Node, rank: int, names: Names, **change: str) -> Proposal:
        return Proposal(outer.place.model_copy(update=change), outer.names.merged(names), rank, node)

    inside = [each for node in nodes if node.is_element_node for each in node.traverse()]
    for node in inside[:30]:
        names = Names(own=markup_names(node))
        if node.tag == "a" and node.attributes.get("href"):
            yield narrowed(node, 1, names, inner="a[href]", attribute="href")
            for css, nth, _ in selectors_for(Record(record.document, nodes), node):
                if not nth and ">" not in css:
                    yield narrowed(node, 5, names.merged(_link_words(node)), inner=css, attribute="href")
                    yield narrowed(node, 8, names, inner=css)
        if node.tag == "img":
            yield narrowed(node, 4, names, inner="img", attribute="src")
        if record.document.is_struck(node):
            yield narrowed(node, 5, Names(own=("old price",)), part="struck")
        elif not node.text(strip=True) or node.tag == "time" or "title" in node.attributes:
            for name in _VALUE_ATTRIBUTES:
                if node.attributes.get(name):
                    yield narrowed(node, 4, names, inner=f"[{name}]", attribute=name)
        if node.text(strip=True) and node.is_element_node and not record.document.is_struck(node):
            if node.tag not in ("td", "th", "dd"):
                yield narrowed(node, 7, names, inner=step(node))
            elif node.text(deep=False, strip=True) and next(node.iter(), None) is not None:
                yield narrowed(node, 8, names, part="own")


def _link_words(link: Node) -> Names:
    said = squash(link.text())
    return Names(shown=(said,) if 0 < len(said) < 25 else ())


def _walk(record: Record, leave_out: frozenset[int], deep: bool) -> Iterator[Node]:
    """The elements in reading order, without the insides of prose and the tails of long lists."""
    pending = [node for node in reversed(record.nodes[:40]) if node.is_element_node]
    limit = MAX_ELEMENTS if record.is_page else MAX_RECORD_ELEMENTS
    while pending and limit:
        node = pending.pop()
        if node.tag in _SKIPPED or node.mem_id in leave_out:
            continue
        checkpoint()
        limit -= 1
        yield node
        if not deep and (node.tag == "pre" or (node.tag == "p" and _is_prose(node))):
            continue
        children = [child for child in node.iter() if child.is_element_node]
        is_long = node.tag in ("ul", "ol", "tbody") and len(children) > (
            12 if deep else 4 if record.is_page else 7
        )
        if is_long and not _holds_pairs(children):
            children = children[:2]
        pending.extend(children[::-1])


def _is_prose(node: Node) -> bool:
    return len(" ".join(node.text(deep=False).split())) > PROSE and not node.css_first("br")


def _is_a_link(item: Node) -> bool:
    link = item.css_first("a[href]")
    return (
        item.tag == "li"
        and link is not None
        and first_text(link) == first_text(item)
        and ":" not in item.text()[:60]
    )


def _holds_pairs(items: list[Node]) -> bool:
    if len(items) > 80 or all(_is_a_link(item) for item in items[:4]):
        return False
    pieces = [item.text(separator="\0", strip=True, skip_empty=True) for item in items[:8]]
    pairs = sum(
        ("\0" in text or ":" in text) and len(list(item.iter())) <= 4
        for text, item in zip(pieces, items, strict=False)
    )
    return pairs >= 2


def _in_elements(record: Record, leave_out: frozenset[int], deep: bool) -> Iterator[Proposal]:
    used: Counter[str] = Counter()
    for node in _walk(record, leave_out, deep):
        kind = f"{step(node.parent) if node.parent else ''} {step(node)}"
        used[kind] += 1
        has_own = bool(node.text(deep=False, strip=True))
        if (has_own or node.tag in ("th", "dt")) and node.tag not in ("title", "pre") and used[kind] <= 60:
            yield from after_labels(record, node)
        in_row = node.tag == "td" and not record.is_page
        most = 12 if in_row else 8 if deep else 3 if record.is_page else 5
        if used[kind] > most and not meaning_of(node) and not is_box(node):
            continue
        length = len(node.text(strip=True))
        has_text = node.tag != "html" and 0 < length <= (2 * MAX_TEXT if deep else MAX_TEXT)
        children = sum(bool(child.text(strip=True)) for child in node.iter()) if has_text else 0
        has_text = has_text and (has_own or children > 1 or step(node) != node.tag or node.tag in _WHOLES)
        attributes = list(_useful_attributes(node, record.is_page))
        is_drawn = not length and (is_box(node) or record.text([node]).endswith("★"))
        has_text = has_text or is_drawn
        if not has_text and not attributes:
            continue
        names = names_of(record, node)
        for css, nth, rank in selectors_for(record, node):
            if has_text and record.document.is_struck(node):
                struck = Place(kind="element", css=css, nth=nth, part="struck")
                yield Proposal(struck, Names(own=("old price",)).merged(names), rank + 5, node)
            elif has_text:
                yield Proposal(Place(kind="element", css=css, nth=nth), names, rank, node)
                if has_own and children:
                    yield Proposal(Place(kind="element", css=css, nth=nth, part="own"), names, rank + 6, node)
            for name, called in attributes:
                place = Place(kind="element", css=css, nth=nth, attribute=name)
                plain = name in ("content", "href", "src", "datetime")
                yield Proposal(place, called.merged(names), rank + (2 if plain else 9), node)


def _useful_attributes(node: Node, of_page: bool) -> Iterator[tuple[str, Names]]:
    for name, value in islice(node.attributes.items(), 14):
        is_address = name in ("href", "src", "data-src")
        if not value or len(value) > (2000 if is_address or name == "content" else 300):
            continue
        if name == "href" and node.tag == "a":
            yield name, _link_words(node)
        elif is_address and node.tag == "img":
            yield name, Names(own=("image",))
        elif name in _VALUE_ATTRIBUTES and (name != "content" or meaning_of(node)):
            if name != "value" or not of_page:
                yield name, Names()
        elif name.startswith("data-") and len(value) < (40 if of_page else 200) and value[0] not in "{[":
            yield name, Names(own=(readable(name[5:]) or name,))


def _opens_a_pair(node: Node) -> bool:
    cells = list(node.parent.iter()) if node.tag == "td" and node.parent else []
    return len(cells) == 2 and cells[0].mem_id == node.mem_id


def after_labels(record: Record, node: Node) -> Iterator[Proposal]:
    parent = node.parent
    if parent and parent.tag in ("th", "dt") and parent.text(strip=True) == node.text(strip=True):
        return  # the header itself is the label
    for label in labels_in(record.document, node):
        if not any(map(str.isalpha, label.text)) or len(label.text.split()) > 6 or "(" in label.text[-2:]:
            continue
        following = node.next
        marked = (
            label.marked
            or label.text.endswith("#")
            or (following is not None and following.text().lstrip()[:1] in (":", "："))
        )
        if not marked and node.tag == "a":
            continue
        hinted = (
            node.tag in ("b", "strong", "label", *HEADINGS[1:])
            or "label" in step(node).lower()
            or _opens_a_pair(node)
        )
        css = step(node)
        if css == node.tag and node.tag not in ("th", "dt"):
            css = context(node, reach=1) + css
        said = (label.text, *(() if marked else _PREPOSITIONS.get(label.text.casefold(), ())))
        names = Names(said, around=markup_names(node) + markup_names(parent))
        place = Place(kind="label", css=css, name=label.text)
        proposal = Proposal(place, names, 0 if marked else 4 if hinted else 5, node, not (marked or hinted))
        yield proposal
        if marked or node.tag in HEADINGS or len(said) > 1:
            yield from _within(record, proposal, value_nodes(record, label))
