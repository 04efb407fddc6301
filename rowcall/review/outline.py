"""A saved page as a list of harmless elements and texts, from which the script builds it node by node.

No markup of the site reaches the browser. So nothing in it can run or load, and the browser's parser cannot
nest an element otherwise than ours did, which would change its number.
"""

import re
from collections.abc import Iterator
from typing import Any

from workers.extract.claim_places import nodes_at
from workers.extract.document import Document
from workers.extract.marks import control_text, picture_text
from workers.extract.nodes import BLOCKS, NEVER_SHOWN, TEXT, Node, squash
from workers.extract.styles import OWN_LINE, STRUCK

WHOLE = 12_000  # elements; a browser takes seconds to lay out many more
PART = 4_000  # of a larger page, this many are shown at a time
OVERLAP = 300  # so that a value at the edge of a part has its neighbours
_KEPT = frozenset(
    "a address article aside b blockquote br caption cite code dd del dl dt em figcaption figure footer "  # noqa: SIM905
    "h1 h2 h3 h4 h5 h6 header hr i ins kbd li main nav ol p pre s section small strong sub sup table tbody "
    "td tfoot th thead tr u ul".split()
)
_RENAMED = {"html": "div", "head": "div", "title": "p", "meta": "p", "link": "p", "strike": "s", "tt": "code"}
_PICTURES = frozenset(["img", "svg", "video", "audio", "canvas", "iframe", "embed"])
_CONTROLS = frozenset(["input", "select", "button", "textarea"])
_RATING = re.compile("star|rating", re.IGNORECASE)
_CLOSE = 0


def parts_of(document: Document) -> int:
    count = len(document.order)
    return 1 if count <= WHOLE else -(-count // PART)


def part_with(document: Document, element: int) -> int:
    return min(element // PART, parts_of(document) - 1)


def outline(document: Document, part: int) -> list[Any]:
    """`[number, tag, attributes]` opens an element, `[child number, text]` is a text, and 0 closes."""
    numbers = range(len(document.order))
    if parts_of(document) > 1:
        numbers = numbers[max(part * PART - OVERLAP, 0) : (part + 1) * PART + OVERLAP]
    above = {node.mem_id for node in _ancestors(nodes_at(document, str(numbers[0]))[0])}
    items: list[Any] = [_opening(document, document.root)]
    pending = [_children(document, document.root, numbers, above)]
    while pending:
        at, node = next(pending[-1], (0, None))
        if node is None:
            pending.pop()
            items.append(_CLOSE)
        elif node.tag == TEXT:
            items.append([at, node.text_content or ""])
        elif node.tag in NEVER_SHOWN:
            items += (_opening(document, node), _CLOSE) if node.tag in _PICTURES else ()
        else:
            items.append(_opening(document, node))
            shown = range(len(document.order)) if _is_heading_row(node) else numbers
            pending.append(_children(document, node, shown, above))
    return items


def _ancestors(node: Node | None) -> Iterator[Node]:
    while node is not None:
        yield node
        node = node.parent


def _children(
    document: Document, parent: Node, numbers: range, above: set[int]
) -> Iterator[tuple[int, Node]]:
    """Those in the part. A table keeps its headings, and a row all its cells, so that columns line up."""
    is_shown, is_first = True, True
    for at, node in enumerate(parent.iter(include_text=True)):
        if (number := document.order.get(node.mem_id)) is not None:
            if number >= numbers.stop and parent.tag != "tr":
                return
            is_shown = number in numbers or node.mem_id in above or parent.tag == "tr" or node.tag == "thead"
            is_shown = is_shown or parent.tag == "thead" or (is_first and _is_heading_row(node))
            is_first = False
        if is_shown:
            yield at, node


def _is_heading_row(node: Node) -> bool:
    return node.tag == "tr" and all(cell.tag == "th" for cell in node.iter() if cell.is_element_node)


def _opening(document: Document, node: Node) -> list[Any]:
    tag, stated, effects = node.tag or "", node.attributes, document.effects(node)
    looks = {
        "unseen": tag in ("head", "meta", "link")
        or (tag not in ("html", "body") and document.is_hidden(node)),
        "struck": effects & STRUCK,
        "line": effects & OWN_LINE and tag not in BLOCKS,
        "picture": tag in _PICTURES,
        "control": tag in _CONTROLS and (stated.get("type") or "").lower() != "hidden",
        "option": tag == "option",
        "headings": _is_heading_row(node),
        "menu": stated.get("role") in ("navigation", "menu", "menubar"),
    }
    spans = {name: stated.get(name) or "" for name in ("colspan", "rowspan")}
    attributes = {
        "class": " ".join(name for name, holds in looks.items() if holds),
        "dir": stated.get("dir") if stated.get("dir") in ("ltr", "rtl") else "",
        "data-link": document.resolve(stated.get("href") or "") if tag == "a" and "href" in stated else "",
        "data-says": squash(_words_for(document, node))[:300],
        **{name: span for name, span in spans.items() if span.isdecimal()},
    }
    shown = tag if tag in _KEPT else _RENAMED.get(tag, "div" if tag in BLOCKS and tag != "option" else "span")
    return [document.order[node.mem_id], shown, {name: value for name, value in attributes.items() if value}]


def _words_for(document: Document, node: Node) -> str:
    """What stands in for an element that has no text of its own."""
    stated = node.attributes
    if node.tag == "meta":
        name = stated.get("name") or stated.get("property") or stated.get("itemprop")
        return f"{name}: {stated.get('content') or ''}" if name else ""
    if node.tag == "link":
        return f"canonical: {stated.get('href') or ''}" if stated.get("rel") == "canonical" else ""
    if node.tag == "input":
        return control_text(node) or picture_text(node) or stated.get("placeholder") or ""
    if node.tag in _PICTURES:
        return picture_text(node) or ("picture" if node.tag == "img" else "")
    # Stars that a style sheet draws.
    if "class" in stated and _RATING.search(stated["class"] or "") and not node.text().strip():
        return document.text([node])
    return picture_text(node) if node.tag in ("i", "span") and node.first_child is None else ""
