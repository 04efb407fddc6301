"""Finding the whole of a text that a list cuts short: the links of its row, and the text on such a page."""

from collections.abc import Iterator, Sequence

from workboard.claims import Claim
from workboard.stand_ins import clipped_start, is_clipped
from workers.extract.claim_places import nodes_at, place_of
from workers.extract.document import Document
from workers.extract.links import in_menu, is_readable, link_at
from workers.extract.nodes import BLOCKS, NEVER_SHOWN, Node, squash

_SHARED = -1
_ITEMS = ("tr", "li", "article")


class RowLinks:
    """The links in each of a page's rows."""

    def __init__(self, document: Document, rows: Sequence[Sequence[Claim]]) -> None:
        self._document = document
        self._rows = rows
        self._owners: dict[int, int] = {}  # for each element, the one row that has values in it
        for number, row in enumerate(rows):
            for node in filter(None, map(self._node, row)):
                at: Node | None = node
                while at is not None and self._owners.get(at.mem_id) not in (number, _SHARED):
                    self._owners[at.mem_id] = _SHARED if at.mem_id in self._owners else number
                    at = at.parent

    def near(self, number: int, claim: Claim) -> list[str]:
        """Those of row `number`, the nearest to the claim first."""
        urls = []
        for each in (claim, *self._rows[number]):
            node = self._node(each)
            while node is not None and node.tag != "body" and self._owners.get(node.mem_id) == number:
                anchors = node.css("a[href]") if node.is_element_node else []
                urls += [link.url for anchor in anchors if (link := link_at(self._document, anchor))]
                node = None if node.tag in _ITEMS else node.parent
            if each.text.startswith(("http://", "https://")) and not is_clipped(each.text):
                urls.append(each.text)
        return list(filter(is_readable, dict.fromkeys(urls)))

    def _node(self, claim: Claim) -> Node | None:
        if not claim.place[:1].isdecimal() or claim.url != self._document.url:
            return None
        try:
            return nodes_at(self._document, claim.place.partition("@")[0].split(";")[-1])[0]
        except LookupError:
            return None


def whole_claim(document: Document, claim: Claim) -> Claim | None:
    """The claim with the text that its clipped text opens on this page, if there is just one such text."""
    start = squash(clipped_start(claim.text))
    found = []
    for node in _holders(document, _packed(start)):
        text = document.text([node])
        flat = text.replace("\n", " ")
        at = flat.find(start)
        # Only a label may stand before it, or else these are the same words in another sentence.
        if at < 0 or (at and text[at - 1] != "\n" and not flat[:at].rstrip().endswith((":", "："))):
            continue
        whole = text[at:].partition("\n")[0] if at else text
        if len(whole) > len(start) and (
            whole == claim.text or not is_clipped(whole) or len(whole) > len(claim.text)
        ):
            place = place_of(document, [node])
            found.append(
                (_rank(document, node), Claim(claim.column, whole, flat, document.url, claim.doubt, place))
            )
    longer = [pair for pair in found if pair[1].text != claim.text] or found
    first = min((rank for rank, _ in longer), default=0)
    best = [each for rank, each in longer if rank == first]
    # A summary may be the start of the text itself.
    longest = max(best, key=lambda each: len(each.text), default=None)
    return (
        longest
        if longest and all(longest.text.startswith(clipped_start(each.text)) for each in best)
        else None
    )


def _packed(text: str) -> str:
    return squash(text).replace(" ", "")


def _holders(document: Document, start: str) -> Iterator[Node]:
    """The smallest blocks that hold these characters."""
    pending = [document.tree.body or document.root]
    while pending:
        node = pending.pop()
        inner = [
            child
            for child in node.iter()
            if child.is_element_node and child.tag not in NEVER_SHOWN and start in _packed(child.text())
        ]
        pending += [child for child in inner if not document.is_hidden(child)]
        if not inner and node.tag != "body":
            yield _whole_passage(node, start)


def _whole_passage(node: Node, start: str) -> Node:
    """A text goes on after its words in bold, and through the paragraphs of an element that holds no more."""
    while (parent := node.parent) is not None and parent.tag not in ("body", "main"):
        is_emphasis = node.tag in ("b", "strong", "em", "i", "mark") and not any(
            child.tag in BLOCKS for child in parent.iter()
        )
        is_prose = node.tag == "p" and all(
            child.tag == "p" and not child.attributes for child in parent.iter()
        )
        if not (is_emphasis or is_prose) or not _packed(parent.text()).startswith(start):
            break
        node = parent
    return node


def _rank(document: Document, node: Node) -> int:
    """A link with the same start is more likely to name another record."""
    if node.tag == "h1":
        return 0
    return 2 if node.tag == "a" or in_menu(document, node) else 1
