"""Labels and the values that follow them."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from workers.extract.document import Document
from workers.extract.nodes import BLOCKS, TEXT, Node, squash
from workers.extract.records import HEADINGS, Record

MAX_LABEL = 60
_WHOLE_LABELS = ("th", "dt")
_NEVER_LEFT = frozenset(["li", "tr", "dd", "body", "html"])
_NUMBERING = re.compile(r"^\d+(?:\.\d+)*\.? (?=\D)")
_PLURAL = re.compile(r"(?<=[a-z]{2}[a-rt-z])(?:s|\(s\))$")
_LABELLED = re.compile(rf"([^:：\n]{{1,{MAX_LABEL}}}?)\s*(?::(?!//|(?<=\d:)\d|:)|：)\s*(.*)", re.DOTALL)


class Label(NamedTuple):
    text: str
    node: Node  # the value starts in or after this node
    rest: str  # the part of the value that shares a text node with the label
    marked: bool  # a colon or the markup says that this is a label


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
                # A heading's number differs from page to page.
                yield Label(_NUMBERING.sub("", text) if element.tag in HEADINGS else text, node, "", False)


def find_label(record: Record, css: str, name: str) -> Label | None:
    key = ("labels", css)
    if key not in record.memo:
        # Read on only as far as needed: a detail page's own facts come before its reviews and related items.
        # It must not refer to the record that keeps it, or the page would wait for the garbage collector.
        pending = chain.from_iterable(map(partial(labels_in, record.document), record.select(css or "*")))
        record.memo[key] = ({}, pending)
    known, pending = record.memo[key]
    wanted = _folded(name)
    if wanted not in known:
        for label in pending:
            known.setdefault(label.text.casefold(), label)
            if wanted in known:
                break
    if wanted not in known:
        # Sites choose between a label's singular and its plural by the number of values.
        singular = _PLURAL.sub("", wanted)
        wanted = next((form for form in (singular, f"{singular}s", f"{singular}(s)") if form in known), "")
    found: Label | None = known.get(wanted)
    return found


@lru_cache(maxsize=1024)
def _folded(name: str) -> str:
    return squash(name).casefold().rstrip(":： ")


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
                    return _definitions(_past_spacer(sibling) if label.marked else sibling)
                if sibling.tag != "br" and _shows_text(document, sibling):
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


def _shows_text(document: Document, block: Node) -> bool:
    """The block after a heading may be half the page, and is asked about for each place within it."""
    key = ("shows text", block.mem_id)
    if key not in document.memo:
        document.memo[key] = bool(document.text([block]))
    return bool(document.memo[key])


def _past_spacer(cell: Node) -> Node:
    """An empty cell between a label and the last cell of its row only makes room."""
    if (
        cell.tag != "td"
        or cell.parent is None
        or cell.text(strip=True).strip(":\xa0")
        or cell.css_first("img[alt]")
    ):
        return cell
    cells = [each for each in cell.parent.iter() if each.tag in ("td", "th")]
    is_spacer = len(cells) == 3 and cells[1].mem_id == cell.mem_id and cells[2].tag == "td"
    headed = (
        cell.parent.parent is not None
        and len((cell.parent.parent.parent or cell).css("tr:first-child > th")) > 1
    )
    return (
        cells[2] if is_spacer and not headed and not _LABELLED.fullmatch(cells[2].text(strip=True)) else cell
    )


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
