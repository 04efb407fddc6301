"""Places worth trying in a record, each with the names that the markup around it suggests."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from skills.recipe import Place
from workers.matching.field import Names, add_names
from workers.models.fulltext import words
from workers.reading.document import BLOCKS, NEVER_SHOWN, TEXT, Node, squash
from workers.reading.embedded import paths
from workers.reading.labels import labels_in, value_nodes
from workers.reading.records import HEADINGS, Record
from workers.reading.selectors import classes_of, context, id_of, meaning_of, step, tag_of
from workers.reading.tables import HEADER_JOIN

MAX_ELEMENTS = 2500
MAX_TEXT = 600
_SKIPPED = NEVER_SHOWN | {"select", "button", "nav", "textarea"}
_VALUE_ATTRIBUTES = ("content", "datetime", "alt", "title", "aria-label")
_LINK = {"link": 0.8, "address url": 0.8}


class Idea(NamedTuple):
    place: Place
    names: Names
    fragility: float = 0.0
    prominence: float = 0.0
    needs_repeating: bool = False  # text that is a label only if other records have it too


def ideas_in(record: Record, leave_out: frozenset[int] = frozenset()) -> Iterator[Idea]:
    """`leave_out` names elements to skip, with all that they hold."""
    if record.is_page or not record.nodes:
        yield from _json_ideas(record.document.data if record.is_page else record.data)
    if record.table and record.row:
        yield from _cell_ideas(record)
    elif record.nodes and not record.is_page:
        yield Idea(Place(kind="element"), _markup_names(record.nodes[0], 0.5), 0.2, 0.3)
    if not record.table or len(record.table.headers) == 1:
        yield from _element_ideas(record, leave_out)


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
    if record.nodes[0].tag in ("li", "a"):
        yield Idea(Place(kind="parent", css="li:has(li)"), {"parent": 0.5, "category": 0.5}, 0.3)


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
        idea = Idea(Place(kind="cell", name=header), names, 0.0, 0.6 if index == 0 else 0.0)
        yield idea
        if cell is not None:
            yield from _inner_ideas(record, idea, [cell])


def _inner_ideas(record: Record, outer: Idea, nodes: list[Node]) -> Iterator[Idea]:
    def narrowed(names: Names, fragility: float, **change: str) -> Idea:
        return Idea(outer.place.model_copy(update=change), add_names(names, outer.names, 0.95), fragility)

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
            yield narrowed(_markup_names(node, 0.7), 0.4, inner=step(node))


def _walk(record: Record, leave_out: frozenset[int]) -> Iterator[Node]:
    pending = record.nodes[::-1]
    for _ in range(MAX_ELEMENTS if record.is_page else MAX_ELEMENTS // 10):
        while pending and not pending[-1].is_element_node:
            pending.pop()
        if not pending:
            return
        node = pending.pop()
        if node.tag not in _SKIPPED and node.mem_id not in leave_out:
            yield node
            pending.extend(list(node.iter())[::-1])


def _element_ideas(record: Record, leave_out: frozenset[int]) -> Iterator[Idea]:
    used: Counter[str] = Counter()
    first_text = not record.is_page
    for node in _walk(record, leave_out):
        kind = context(node, reach=2) + step(node)
        used[kind] += 1
        own = [
            t for c in node.iter(include_text=True) if c.tag == TEXT and (t := squash(c.text_content or ""))
        ]
        if (own or node.tag in ("th", "dt")) and used[kind] <= 60:
            yield from _label_ideas(record, node)
        if used[kind] > (12 if node.tag == "td" else 4):
            continue
        children = sum(1 for child in node.iter() if child.is_element_node and child.text(strip=True))
        has_text = (
            bool(own) or children > 1 or (children == 1 and (node.tag in BLOCKS or step(node) != node.tag))
        )
        has_text = has_text and len(node.text(strip=True)) <= MAX_TEXT
        attributes = _useful_attributes(node, has_text)
        if not has_text and not attributes:
            continue
        prominence = _prominence(node, first_text and bool(own))
        first_text = first_text and not own
        names = _names(node)
        for css, nth, fragility in _selectors(record, node):
            place = Place(kind="element", css=css, nth=nth)
            if has_text and record.document.is_struck(node):
                struck = place.model_copy(update={"part": "struck"})
                yield Idea(struck, add_names({"old price before": 0.8}, names), fragility)
            elif has_text:
                yield Idea(place, names, fragility, prominence)
                if own and children:
                    yield Idea(place.model_copy(update={"part": "own"}), names, fragility + 0.3, prominence)
            for name, called in attributes.items():
                extra = 0.0 if name in ("content", "href", "src", "datetime") else 0.4
                yield Idea(
                    place.model_copy(update={"attribute": name}), {**names, **called}, fragility + extra
                )


def _useful_attributes(node: Node, has_text: bool) -> dict[str, Names]:
    found: dict[str, Names] = {}
    for name, value in node.attributes.items():
        if not value or len(value) > 300:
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


def _prominence(node: Node, first_text: bool) -> float:
    parent = node.parent
    for each in (node, parent):
        if each is not None and each.tag in (*HEADINGS, "dt"):
            return 1.0 if each.tag == "h1" or first_text else 0.6
    return 0.6 if first_text else 0.3 if node.tag == "a" else 0.0


def _selectors(record: Record, node: Node) -> Iterator[tuple[str, int, float]]:
    tag = tag_of(node)
    options = [(f"{tag}.{name}", 0.05) for name in classes_of(node)[:3]]
    if meaning := meaning_of(node):
        options.insert(0, (f'[{meaning[0]}="{meaning[1]}"]', 0.0))
    if record.is_page and id_of(node):
        options.append((step(node, ids=True), 0.05))
    if not options:
        plain = 0.1 if tag in (*HEADINGS, "dt", "dd", "time") else 0.5 if record.is_page else 0.3
        options.append((f"{tag}[color]" if "color" in node.attributes else tag, plain))
    around = context(node, ids=record.is_page, reach=3)
    options.append((around + options[0][0], 0.15 if re.search("[.#]", around) else 0.4))
    for css, fragility in options:
        matches = record.select(css)[:13]
        if record.document.is_current(node):
            matches = [each for each in matches if record.document.is_current(each)]
        ids = [each.mem_id for each in matches]
        if node.mem_id in ids and (nth := ids.index(node.mem_id)) < (12 if tag == "td" else 4):
            # One of many alike is more likely an item of some list than a field of this record.
            yield css, nth, fragility + (0.3 + 0.05 * nth if nth else 0) + (0.15 if len(ids) > 3 else 0)


def _markup_names(node: Node, trust: float) -> Names:
    names = {" ".join(words(name)): trust for name in [*classes_of(node)[:3], id_of(node)] if name}
    if meaning := meaning_of(node):
        names[" ".join(words(meaning[1].removeprefix("og:")))] = min(trust + 0.15, 1.0)
    return names


def _names(node: Node) -> Names:
    own = _markup_names(node, 0.8)
    names = dict(own)
    parent = node.parent
    for trust in (0.65, 0.5):
        if parent is None or not parent.is_element_node:
            break
        for outer in _markup_names(parent, 1.0):
            add_names(names, {outer: trust if not own else trust - 0.15})
            add_names(names, {f"{outer} {name}": own[name] * (trust + 0.3) for name in list(own)[-1:]})
        parent = parent.parent
    if node.tag in HEADINGS:
        add_names(names, {"title": 0.6, "name": 0.6})
    return names


def _label_ideas(record: Record, node: Node) -> Iterator[Idea]:
    for label in labels_in(record.document, node):
        if not any(map(str.isalpha, label.text)) or len(label.text.split()) > 6:
            continue
        following = node.next
        marked = label.marked or (following is not None and following.text().lstrip()[:1] in (":", "："))
        if not marked and node.tag == "a":
            continue
        hinted = node.tag in ("b", "strong", "td", "label") or "label" in step(node).lower()
        css = step(node)
        if css == node.tag and node.tag not in ("th", "dt"):
            css = context(node, reach=1) + css
        place = Place(kind="label", css=css, name=label.text)
        trust = 1.0 if marked else 0.9 if hinted else 0.7
        idea = Idea(place, {label.text: trust}, 0.0 if marked else 0.2, 0.0, not marked and not hinted)
        yield idea
        if marked:
            yield from _inner_ideas(record, idea, value_nodes(record, label))
