"""Places worth trying in a record, each with the names that the markup around it suggests."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from skills.recipe import Place
from workers.extract.document import BLOCKS, NEVER_SHOWN, Node
from workers.extract.embedded import paths
from workers.extract.labels import labels_in, value_nodes
from workers.extract.records import HEADINGS, Record
from workers.extract.selectors import context, meaning_of, step
from workers.extract.tables import HEADER_JOIN
from workers.extract.words import words
from workers.induction.field import Names, add_names
from workers.induction.markup import (
    first_text,
    header_twin,
    markup_names,
    names_of,
    prominence_of,
    selectors_for,
)
from workers.limits.deadline import checkpoint

MAX_ELEMENTS = 1300
MAX_TEXT = 600
PROSE = 200  # a paragraph this long is running text, whose markup names no fields
_SKIPPED = NEVER_SHOWN | {"select", "button", "nav", "textarea", "footer"}
_VALUE_ATTRIBUTES = ("content", "datetime", "alt", "title", "aria-label")
_WHOLES = frozenset([*HEADINGS, "td", "th", "dt", "dd", "li", "p"])
_LINK = {"link": 0.8, "address url": 0.8}


class Idea(NamedTuple):
    place: Place
    names: Names
    fragility: float = 0.0
    prominence: float = 0.0
    needs_repeating: bool = False  # text that is a label only if other records have it too
    node: Node | None = None  # where it was found


def ideas_in(
    record: Record, leave_out: frozenset[int] = frozenset(), glance: bool = False, deep: bool = False
) -> Iterator[Idea]:
    """`leave_out` names elements to skip, with all that they hold. A `glance` tries only the plainest.

    A `deep` look goes into prose too, which pays only when the values to be found are known.
    """
    if record.is_page or not record.nodes:
        yield from _json_ideas(record.document.data if record.is_page else record.data)
    if record.table and record.row:
        yield from _cell_ideas(record)
    elif record.nodes and not record.is_page:
        yield Idea(Place(kind="element"), markup_names(record.nodes[0], 0.5), 0.2, 0.3, node=record.nodes[0])
    if not record.table or len(record.table.headers) == 1:
        yield from _element_ideas(record, leave_out, glance, deep)


def ideas_around(record: Record) -> Iterator[Idea]:
    """The places outside a record that can say something about it."""
    yield Idea(Place(kind="element", scope="page", css="title"), {"page title": 0.6, "name": 0.5}, 0.3, 0.5)
    yield Idea(Place(kind="address"), dict(_LINK), 0.2)
    if record.is_page or not record.nodes:
        return
    section = {"section title": 0.6, "category": 0.5}
    if record.row:
        yield Idea(Place(kind="group"), {"group": 0.7, "category": 0.7, "class": 0.6})
        yield Idea(Place(kind="heading", css="caption"), {"table title": 0.6}, 0.3)
    for tag in HEADINGS[:5]:
        yield Idea(Place(kind="heading", css=tag), dict(section), 0.1)
    yield Idea(Place(kind="heading", css=", ".join(HEADINGS)), dict(section), 0.15)
    for node in _titles_before(record.row.anchor if record.row else record.nodes[0]):
        css = step(node) if step(node) != node.tag else context(node, reach=2) + step(node)
        matches = record.document.select(css)
        if not record.select(css) and all(map(_stands_alone, matches[:: max(len(matches) // 12, 1)])):
            yield Idea(Place(kind="heading", css=css), section | markup_names(node, 0.7), 0.35)
    if record.nodes[0].tag in ("li", "a"):
        yield Idea(Place(kind="parent", css="li:has(li)"), {"parent": 0.5, "category": 0.5}, 0.3)


def _titles_before(node: Node | None) -> Iterator[Node]:
    """Short texts just above the record's list or table, which may head it though they are no headings."""
    for _ in range(4):
        if node is None or node.tag == "body":
            return
        before = node.prev
        while before is not None and (step(before) == step(node) or not before.text(strip=True)):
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


def _json_ideas(data: Any) -> Iterator[Idea]:
    for path, value in dict(paths(data)).items():
        first = value[0] if isinstance(value, list) and value else value
        if not isinstance(first, dict | list) and "@" not in path:
            keys = [" ".join(words(key)) for key in path.split("/")]
            # "brand/name" is a brand, and a long path leads to something other than the record itself.
            names = {keys[-1]: 0.95 if len(keys) < 3 else 0.75, " ".join(keys[-2:]): 0.95}
            named = keys[-1] in ("name", "title") and len(keys) < 3
            yield Idea(Place(kind="json", name=path), names, 0.1 * max(len(keys) - 3, 0), 0.5 * named)


def _cell_ideas(record: Record) -> Iterator[Idea]:
    assert record.table and record.row
    for index, (header, cell) in enumerate(zip(record.table.headers, record.row.cells, strict=True)):
        levels = header.split(HEADER_JOIN)
        names = {" ".join(levels): 1.0, levels[-1]: 1.0 if len(levels) == 1 else 0.95}
        idea = Idea(Place(kind="cell", name=header), names, 0.0, 0.6 if index == 0 else 0.0, node=cell)
        yield idea
        if cell is not None:
            yield from _inner_ideas(record, idea, [cell])


def _inner_ideas(record: Record, outer: Idea, nodes: list[Node]) -> Iterator[Idea]:
    def narrowed(names: Names, fragility: float, **change: str) -> Idea:
        place = outer.place.model_copy(update=change)
        return Idea(place, add_names(names, outer.names, 0.95), fragility, node=node)

    inside = [each for node in nodes if node.is_element_node for each in node.traverse()]
    for node in inside[:20]:
        if node.tag == "a" and node.attributes.get("href"):
            yield narrowed(dict(_LINK), 0.0, inner="a[href]", attribute="href")
        if node.tag == "img":
            yield narrowed({"image": 0.8}, 0.2, inner="img", attribute="src")
        if record.document.is_struck(node):
            yield narrowed({"old price before": 0.8}, 0.3, part="struck")
        elif not node.text(strip=True) or node.tag == "time":
            for name in _VALUE_ATTRIBUTES:
                if node.attributes.get(name):
                    yield narrowed({}, 0.2, inner=f"[{name}]", attribute=name)
        elif node.tag not in ("td", "th", "dd") and node.is_element_node:
            yield narrowed(markup_names(node, 0.7), 0.4, inner=step(node))


def _walk(record: Record, leave_out: frozenset[int], limit: int, deep: bool) -> Iterator[Node]:
    """The elements in reading order, without the insides of prose and the tails of long lists."""
    pending = [node for node in reversed(record.nodes[:40]) if node.is_element_node]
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


def _element_ideas(record: Record, leave_out: frozenset[int], glance: bool, deep: bool) -> Iterator[Idea]:
    used: Counter[str] = Counter()
    opening = (
        "" if record.is_page else next(filter(None, (first_text(node) for node in record.nodes[:3])), "")
    )
    limit = MAX_ELEMENTS if record.is_page else 45 if glance else 140
    for node in _walk(record, leave_out, limit, deep):
        kind = f"{step(node.parent) if node.parent else ''} {step(node)}"
        used[kind] += 1
        has_own = bool(node.text(deep=False, strip=True))
        if (has_own or node.tag in ("th", "dt")) and node.tag != "title" and used[kind] <= 60:
            yield from _label_ideas(record, node, glance)
        in_row = node.tag == "td" and not record.is_page
        if used[kind] > (12 if in_row else 8 if deep else 2 if glance else 3 if record.is_page else 5):
            continue
        length = len(node.text(strip=True))
        has_text = 0 < length <= (4 * MAX_TEXT if deep else MAX_TEXT)
        children = (
            len([c for c in node.iter() if c.is_element_node and c.text(strip=True)]) if has_text else 0
        )
        has_text = has_text and (has_own or children > 1 or step(node) != node.tag or node.tag in _WHOLES)
        attributes = _useful_attributes(node, bool(length), glance)
        if not has_text and not attributes:
            continue
        prominence = prominence_of(node, bool(opening) and length < 150 and first_text(node) == opening)
        names = names_of(node) | header_twin(record, node)
        for css, nth, fragility in islice(selectors_for(record, node), 1 if glance else None):
            if has_text and record.document.is_struck(node):
                struck = Place(kind="element", css=css, nth=nth, part="struck")
                yield Idea(
                    struck, add_names({"old price before": 0.9}, names, 0.6), fragility + 0.3, node=node
                )
            elif has_text:
                yield Idea(Place(kind="element", css=css, nth=nth), names, fragility, prominence, node=node)
                if has_own and children and not glance:
                    own = Place(kind="element", css=css, nth=nth, part="own")
                    yield Idea(own, names, fragility + 0.3, prominence, node=node)
            for name, called in attributes.items():
                extra = 0.0 if name in ("content", "href", "src", "datetime") else 0.4
                place = Place(kind="element", css=css, nth=nth, attribute=name)
                yield Idea(place, names | called, fragility + extra, node=node)


def _useful_attributes(node: Node, has_text: bool, glance: bool) -> dict[str, Names]:
    found: dict[str, Names] = {}
    for name, value in node.attributes.items():
        if not value or len(value) > 300 or (glance and name not in ("href", "content")):
            continue
        if name == "href" and node.tag == "a":
            found[name] = _LINK
        elif name == "src" and node.tag == "img":
            found[name] = {"image": 0.8}
        elif name in _VALUE_ATTRIBUTES and (name != "content" or meaning_of(node)):
            if not has_text or name in ("content", "datetime", "title"):
                found[name] = {}
        elif name.startswith("data-") and len(value) < 60 and len(found) < 6:
            found[name] = {" ".join(words(name[5:])): 0.7}
    return found


def _opens_a_pair(node: Node) -> bool:
    cells = list(node.parent.iter()) if node.tag == "td" and node.parent else []
    return len(cells) == 2 and cells[0].mem_id == node.mem_id


def _label_ideas(record: Record, node: Node, glance: bool) -> Iterator[Idea]:
    if (
        node.parent
        and node.parent.tag in ("th", "dt")
        and node.parent.text(strip=True) == node.text(strip=True)
    ):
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
        place = Place(kind="label", css=css, name=label.text)
        trust = 1.0 if marked else 0.9 if hinted else 0.7
        idea = Idea(place, {label.text: trust}, 0.0 if marked else 0.2, 0.0, not marked and not hinted, node)
        yield idea
        if marked and not glance:
            yield from _inner_ideas(record, idea, value_nodes(record, label))
