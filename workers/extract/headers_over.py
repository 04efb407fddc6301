"""What a place in a page's text stands under: its table row, column, card, headings and title."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter

from workers.extract.document import Document
from workers.extract.nodes import TEXT, Node

_HEADINGS = "h1, h2, h3, h4, h5, h6"


def headers_over(document: Document, offset: int) -> Iterator[str]:
    """The nearest first. `offset` counts in the page's visible text."""
    texts, headings = _positions(document)
    level = "h7"
    if found := bisect_right(texts, offset, key=itemgetter(0)):
        child = texts[found - 1][1]
        while (node := child.parent) is not None and node.tag != "body":
            yield from (document.text([label]) for label in _labels_of(node))
            if node.tag not in ("tr", "td", "th") and _is_repeated(node):
                # A card's heading may come after its values, and then the one above is another card's.
                if len(own := node.css(_HEADINGS)) == 1:
                    level = min(level, own[0].tag or level)
                    yield document.text(own)
                elif not own and not _is_repeated(child):
                    first = next((each for each in node.iter() if document.text([each])), None)
                    if first is not None and first.mem_id != child.mem_id and child.tag != TEXT:
                        yield document.text([first]).partition("\n")[0]
            child = node
    for _, heading in reversed(headings[: bisect_right(headings, offset, key=itemgetter(0))]):
        if heading.tag and heading.tag < level:
            level = heading.tag
            yield document.text([heading])
    yield document.title


def _labels_of(node: Node) -> Iterator[Node]:
    if node.tag in ("td", "th") and (row := node.parent) is not None:
        cells = list(row.iter())
        yield from (cell for cell in cells if cell.mem_id != node.mem_id)
        table = row.parent.parent if row.parent is not None else None
        top = table.css_first("tr") if table is not None else None
        # In a table that compares things side by side, they head the columns.
        if (
            top is not None
            and top.css_first("th") is not None
            and len(heads := list(top.iter())) == len(cells)
        ):
            yield heads[[cell.mem_id for cell in cells].index(node.mem_id)]
    elif node.tag == "dd":
        term = node.prev
        while term is not None and term.tag != "dt":
            term = term.prev
        if term is not None:
            yield term
    elif node.tag in ("table", "details"):
        yield from (child for child in node.iter() if child.tag in ("caption", "summary"))


def _is_repeated(node: Node) -> bool:
    """Whether it looks like one record of a list."""
    if not node.is_element_node or node.parent is None:
        return False
    kind = node.tag, node.attributes.get("class")
    siblings = (each for each in node.parent.iter() if each.is_element_node and each.mem_id != node.mem_id)
    return any((each.tag, each.attributes.get("class")) == kind for each in siblings)


def _positions(document: Document) -> tuple[list[tuple[int, Node]], list[tuple[int, Node]]]:
    """The text nodes and the headings that are shown, each with its start in the visible text."""
    if "text positions" not in document.memo:
        nodes = document.root.traverse(include_text=True)
        texts = [node for node in nodes if node.tag == TEXT and (node.text_content or "").strip()]
        groups = texts, document.select(_HEADINGS)
        starts = document.text_starts([node.mem_id for group in groups for node in group])
        document.memo["text positions"] = tuple(
            sorted(((starts[n.mem_id], n) for n in group if n.mem_id in starts), key=itemgetter(0))
            for group in groups
        )
    positions: tuple[list[tuple[int, Node]], list[tuple[int, Node]]] = document.memo["text positions"]
    return positions
