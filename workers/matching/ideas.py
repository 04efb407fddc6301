"""Places worth trying in a record, each with the names that the markup around it suggests."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from skills.recipe import Place
from workers.matching.field import Names, add_names
from workers.models.fulltext import words
from workers.reading.document import NEVER_SHOWN, Node
from workers.reading.embedded import paths
from workers.reading.labels import labels_in, value_nodes
from workers.reading.records import HEADINGS, Record
from workers.reading.selectors import classes_of, context, id_of, meaning_of, step, tag_of
from workers.reading.tables import HEADER_JOIN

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
        yield Idea(Place(kind="element"), _markup_names(record.nodes[0], 0.5), 0.2, 0.3)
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


def _walk(record: Record, leave_out: frozenset[int], limit: int, deep: bool) -> Iterator[Node]:
    """The elements in reading order, without the insides of prose and the tails of long lists."""
    pending = [node for node in reversed(record.nodes[:40]) if node.is_element_node]
    while pending and limit:
        node = pending.pop()
        if node.tag in _SKIPPED or node.mem_id in leave_out:
            continue
        limit -= 1
        yield node
        if not deep and (node.tag == "pre" or (node.tag == "p" and _is_prose(node))):
            continue
        children = [child for child in node.iter() if child.is_element_node]
        if node.tag in ("ul", "ol", "tbody") and len(children) > 4 and not _holds_pairs(children):
            children = children[:2]
        pending.extend(children[::-1])


def _is_prose(node: Node) -> bool:
    return len(" ".join(node.text(deep=False).split())) > PROSE and not node.css_first("br")


def _is_a_link(item: Node) -> bool:
    link = item.css_first("a[href]")
    return (
        item.tag == "li"
        and link is not None
        and _first_text(link) == _first_text(item)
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
        "" if record.is_page else next(filter(None, (_first_text(node) for node in record.nodes[:3])), "")
    )
    limit = MAX_ELEMENTS if record.is_page else 45 if glance else 140
    for node in _walk(record, leave_out, limit, deep):
        kind = f"{step(node.parent) if node.parent else ''} {step(node)}"
        used[kind] += 1
        has_own = bool(node.text(deep=False, strip=True))
        if (has_own or node.tag in ("th", "dt")) and node.tag != "title" and used[kind] <= 60:
            yield from _label_ideas(record, node, glance)
        if used[kind] > (
            12 if node.tag == "td" and not record.is_page else 2 if glance or record.is_page else 4
        ):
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
        prominence = _prominence(node, bool(opening) and length < 150 and _first_text(node) == opening)
        names = _names(node) | _header_twin(record, node)
        for css, nth, fragility in islice(_selectors(record, node), 1 if glance else None):
            if has_text and record.document.is_struck(node):
                struck = Place(kind="element", css=css, nth=nth, part="struck")
                yield Idea(struck, add_names({"old price before": 0.9}, names, 0.6), fragility + 0.3)
            elif has_text:
                yield Idea(Place(kind="element", css=css, nth=nth), names, fragility, prominence)
                if has_own and children and not glance:
                    yield Idea(
                        Place(kind="element", css=css, nth=nth, part="own"),
                        names,
                        fragility + 0.3,
                        prominence,
                    )
            for name, called in attributes.items():
                extra = 0.0 if name in ("content", "href", "src", "datetime") else 0.4
                yield Idea(
                    Place(kind="element", css=css, nth=nth, attribute=name), names | called, fragility + extra
                )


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


def _first_text(node: Node) -> str:
    """The first words, past any number or bullet."""
    pieces = node.text(separator="\0", strip=True, skip_empty=True)[:200].split("\0")
    return next((piece for piece in pieces if any(map(str.isalpha, piece))), "")


def _prominence(node: Node, first_text: bool) -> float:
    parent = node.parent
    for each in (node, parent):
        if each is not None and each.tag in (*HEADINGS, "dt"):
            return 1.0 if each.tag == "h1" or first_text else 0.6
    return 0.8 if first_text else 0.3 if node.tag == "a" else 0.0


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
        ids = [each.mem_id for each in record.select(css)[:12]]
        if node.mem_id in ids and (nth := ids.index(node.mem_id)) < (12 if tag == "td" else 4):
            yield css, nth, fragility + (0.3 + 0.05 * nth if nth else 0)


def _markup_names(node: Node, trust: float) -> Names:
    names = {" ".join(words(name)): trust for name in [*classes_of(node)[:3], id_of(node)] if name}
    # In "item_list_price" the last word says what it is, and the others where.
    names = {name.split()[-1]: 0.85 * trust for name in names if name.count(" ") > 1} | names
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


def _header_twin(record: Record, node: Node) -> Names:
    """In a table made of plain blocks, a cell shares its class with its header."""
    for name in () if record.is_page else classes_of(node)[:2]:
        key = ("header twin", name)
        document = record.document
        if key not in document.memo:
            twins = document.select(f'.{name}[class*="head" i], [class*="head" i] > .{name}')[:1]
            many = twins and len(document.select(f".{name}")) > 2 * len(twins)
            document.memo[key] = document.text(twins) if many and "head" not in name.lower() else ""
        if 0 < len(text := document.memo[key]) < 40 and text != document.text([node]):
            return {text: 0.95}
    return {}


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
        hinted = node.tag in ("b", "strong", "label") or "label" in step(node).lower() or _opens_a_pair(node)
        css = step(node)
        if css == node.tag and node.tag not in ("th", "dt"):
            css = context(node, reach=1) + css
        place = Place(kind="label", css=css, name=label.text)
        trust = 1.0 if marked else 0.9 if hinted else 0.7
        idea = Idea(place, {label.text: trust}, 0.0 if marked else 0.2, 0.0, not marked and not hinted)
        yield idea
        if marked and not glance:
            yield from _inner_ideas(record, idea, value_nodes(record, label))
