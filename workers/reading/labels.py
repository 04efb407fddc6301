"""Labels and the values that follow them."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from workers.reading.document import BLOCKS, TEXT, Document, Node, squash
from workers.reading.records import Record

MAX_LABEL = 60
_WHOLE_LABELS = ("th", "dt")
_NEVER_LEFT = frozenset(["li", "tr", "dd", "body", "html"])
_LABELLED = re.compile(rf"([^:：\n]{{1,{MAX_LABEL}}}?)\s*(?::(?!//|(?<=\d:)\d|:)|：)\s*(.*)", re.DOTALL)


class Label(NamedTuple):
    text: str
    node: Node  # the value starts in or after this node
    rest: str  # the part of the value that shares a text node with the label
    marked: bool  # a colon or the markup says that this is a label


def label_key(text: str) -> str:
    return squash(text).casefold().rstrip(":： ")


def labels_in(document: Document, element: Node) -> Iterator[Label]:
    """The texts directly inside this element that could be labels."""
    if element.tag in _WHOLE_LABELS:
        text = squash(document.text([element])).rstrip(":： ")
        if 0 < len(text) <= MAX_LABEL:
            yield Label(text, element, "", True)
        return
    for node in element.iter(include_text=True):
        if node.tag == TEXT and (text := (node.text_content or "").lstrip(" \t\r\n\xa0|·•,;")):
            if pair := _LABELLED.fullmatch(text):
                yield Label(squash(pair[1]), node, pair[2], True)
            elif len(text := squash(text)) <= MAX_LABEL and text:
                yield Label(text, node, "", False)


def find_label(record: Record, css: str, name: str) -> Label | None:
    key = ("labels", css)
    if key not in record.memo:
        # Read on only as far as needed: a detail page's own facts come before its reviews and related items.
        # It must not refer to the record that keeps it, or the page would wait for the garbage collector.
        pending = chain.from_iterable(map(partial(labels_in, record.document), record.select(css or "*")))
        record.memo[key] = ({}, pending)
    known, pending = record.memo[key]
    wanted = label_key(name)
    if wanted not in known:
        for label in pending:
            known.setdefault(label.text.casefold(), label)
            if wanted in known:
                break
    found: Label | None = known.get(wanted)
    return found


def value_nodes(record: Record, label: Label) -> list[Node]:
    """What follows the label, up to the end of its line, cell or definition."""
    document = record.document
    node = label.node
    last = record.nodes[-1].mem_id
    started = bool(label.rest.strip())
    while node.mem_id != last:
        nodes: list[Node] = []
        sibling = node.next
        while sibling is not None:
            if sibling.tag in BLOCKS:
                if started:
                    return nodes
                if sibling.tag in ("td", "dd"):
                    return _definitions(sibling)
                if sibling.tag != "br" and document.text([sibling]):
                    return [] if _is_next_label(document, node, sibling) else [sibling]
            elif _is_next_label(document, node, sibling) and (started or sibling.tag != TEXT):
                return nodes
            else:
                nodes.append(sibling)
                started = started or bool(sibling.text().strip(" \t\r\n\xa0:："))
            sibling = sibling.next
        parent = node.parent
        if started or parent is None or parent.tag in _NEVER_LEFT:
            return nodes
        node = parent
    return []


def _definitions(first: Node) -> list[Node]:
    nodes = [first]
    node = first.next
    while first.tag == "dd" and node is not None and node.tag in ("dd", TEXT):
        nodes.append(node)
        node = node.next
    return nodes


def _is_next_label(document: Document, label: Node, other: Node) -> bool:
    """Whether `other` opens the next pair, so that an empty value does not swallow its neighbour."""
    if other.tag in _WHOLE_LABELS:
        return True
    if other.tag != label.tag or other.tag == TEXT:
        return False
    classes = label.attributes.get("class")
    if other.attributes.get("class") != classes:
        return False
    text = document.text([other])
    if other.tag in BLOCKS:
        return bool(_LABELLED.fullmatch(text))
    return other.tag in ("b", "strong", "label") or bool(classes) or text.endswith((":", "："))
