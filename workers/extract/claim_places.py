"""A claim's place on its saved page: written down when the value is read, and looked up afterwards.

Elements are numbered in document order, from 0 for <html>.

    41              element 41
    41.2            child 2 of element 41, counting text nodes
    41+3            element 41 and the three nodes after it
    41,57           two stretches that are read as one text
    41.0;42         a label's own text node, then the nodes that continue its value
    41@href         an attribute
    text:120        from this character of the page's text
    data:[...]      a JSON value: the records' path, the record, the value's path, and which of its values
    address         the page's address and title
    recipe          nowhere: the recipe sets the value

Notes may follow, as in `41^scale@30=in thousands`: see `workboard.claims`.
"""

import json
from collections.abc import Sequence

from workers.extract.document import Document
from workers.extract.embedded import items_at, text_at
from workers.extract.nodes import Node, squash

ADDRESS = "address"
IN_TEXT = "text:"
IN_DATA = "data:"


def place_of(document: Document, nodes: Sequence[Node]) -> str:
    if len(nodes) == 1:
        return _name(document, nodes[0])
    stretches: list[list[Node]] = []
    for node in nodes:
        if stretches and (following := stretches[-1][-1].next) and following.mem_id == node.mem_id:
            stretches[-1].append(node)
        else:
            stretches.append([node])
    return ",".join(
        _name(document, first) + (f"+{len(others)}" if others else "") for first, *others in stretches
    )


def place_in_data(records_path: str, record: int | None, path: str, nth: int) -> str:
    """`record` is None for a value of the whole page."""
    return IN_DATA + json.dumps([records_path, record, path, nth], ensure_ascii=False)


def page_text(document: Document) -> str:
    """What `text:` places count in. A model that is shown a JSON document quotes it as printed."""
    if "page text" not in document.memo:
        document.memo["page text"] = squash(document.visible_text or str(document.data))
    text: str = document.memo["page text"]
    return text


def text_at_place(document: Document, place: str, length: int) -> str | None:
    """None if this page has no such place. `length` is that of the quote."""
    try:
        if place == ADDRESS:
            return f"{document.url} {document.title}"
        if place.startswith(IN_TEXT):
            start = int(place.removeprefix(IN_TEXT))
            return page_text(document)[start : start + length]
        if place.startswith(IN_DATA):
            return _in_data(document, *json.loads(place.removeprefix(IN_DATA)))
        nodes, _, attribute = place.partition("@")
        if attribute:
            return nodes_at(document, nodes)[0].attributes.get(attribute)
        return " ".join(_text_of(document, part) for part in nodes.split(";"))
    except LookupError:
        return None


def nodes_at(document: Document, place: str) -> list[Node]:
    """Raises LookupError if this page has no such nodes."""
    nodes = []
    for stretch in place.split(","):
        first, _, more = stretch.partition("+")
        element, _, child = first.partition(".")
        node: Node | None = _elements(document)[int(element)]
        if node and child:
            node = _children(document, node)[int(child)]
        for _ in range(1 + int(more or 0)):
            if node is None:
                raise LookupError(place)
            nodes.append(node)
            node = node.next
    return nodes


def _text_of(document: Document, place: str) -> str:
    # Many claims can cite one heading, or the whole page.
    last: tuple[str, str] = document.memo.get("last place", ("", ""))
    if last[0] != place:
        last = document.memo["last place"] = place, document.text(nodes_at(document, place))
    return last[1]


def _in_data(document: Document, records_path: str, record: int | None, path: str, nth: int) -> str:
    if record is None:
        return text_at(document.data, path, nth)
    key = ("items", records_path)
    if key not in document.memo:
        document.memo[key] = items_at(document.data, records_path)
    return text_at(document.memo[key][record], path, nth)


def _name(document: Document, node: Node) -> str:
    if (number := document.number_of(node)) is not None:
        return str(number)
    parent = node.parent
    assert parent is not None, "only <html> has no parent"
    key = ("child numbers", parent.mem_id)
    if key not in document.memo:
        document.memo[key] = {child.mem_id: at for at, child in enumerate(parent.iter(include_text=True))}
    return f"{document.number_of(parent)}.{document.memo[key][node.mem_id]}"


def _elements(document: Document) -> list[Node]:
    if "elements" not in document.memo:
        document.memo["elements"] = list(document.root.traverse())
    elements: list[Node] = document.memo["elements"]
    return elements


def _children(document: Document, parent: Node) -> list[Node]:
    key = ("children", parent.mem_id)
    if key not in document.memo:
        document.memo[key] = list(parent.iter(include_text=True))
    children: list[Node] = document.memo[key]
    return children
