"""Which nodes of a saved page, and which stretch of their text, a claim or a search stands for."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from rowcall.review.data_page import data_page, is_only_data
from workboard.claims import IN_RECIPE, Claim, split_place
from workers.extract.claim_places import ADDRESS, IN_DATA, IN_TEXT, nodes_at, place_of
from workers.extract.document import Document
from workers.extract.nodes import TEXT, Node, squash
from workers.extract.passages import quote_starts


class Mark(NamedTuple):
    document: Document  # the page, or its data
    nodes: Sequence[Node] = ()
    quote: str = ""
    text: str = ""  # the value, within the quote
    lead: str = ""  # the nodes' text before the quote, where that is known
    note: str = ""

    @property
    def element(self) -> int:
        """The number of the first node, or of the element just before or around it."""
        node = self.nodes[0] if self.nodes else None
        while node is not None and node.mem_id not in self.document.order:
            node = node.prev or node.parent
        return 0 if node is None else self.document.order[node.mem_id]

    def for_script(self) -> dict[str, Any]:
        # The 5 of "15 cm, 5 eggs" is the one that stands alone.
        alone = re.search(rf"(?<![\w.,]){re.escape(self.text)}(?!\w|[.,]\d)", self.quote)
        start = alone.start() if alone else self.quote.find(self.text)
        return {
            "nodes": [place_of(self.document, [node]) for node in self.nodes],
            "lead": self.lead,
            "quote": self.quote,
            "before": self.quote[: max(start, 0)],
            "text": self.text if self.text and start >= 0 else self.quote,
            "note": self.note,
        }


def mark_of(document: Document, claim: Claim) -> Mark:
    """The claim must be quoted from this document."""
    place, quote, text = split_place(claim.place)[0], squash(claim.quote), squash(claim.text)
    if place == IN_RECIPE:
        return Mark(document, note="The recipe sets this value. It is not on the page.")
    if place == ADDRESS:
        if quote in document.title:
            return Mark(document, document.select("title")[:1], quote, text, note="In the page's title.")
        return Mark(document, note=f"In the page's address: {quote}")
    if place.startswith(IN_DATA):
        data = data_page(document)
        note = "" if is_only_data(document) else "In data that the page carries beside its text."
        return Mark(data.document, [data.node_at(place)], quote, text, note=note)
    if is_only_data(document):
        return search(data_page(document).document, text, 0)[0]
    if not place or place.startswith(IN_TEXT):
        [start] = quote_starts(document, [claim])
        if not isinstance(start, int):
            return Mark(document, note=f"The run did not record where on the page it read: {quote}")
        return _stretch(document, start, quote, text)
    elements, _, attribute = place.partition("@")
    nodes = [node for part in elements.split(";") for node in nodes_at(document, part)]
    if attribute:
        return Mark(document, nodes, note=f"In the marked element's {attribute} attribute: {quote}")
    return Mark(document, nodes, quote, text)


def search(document: Document, words: str, nth: int) -> tuple[Mark, int]:
    """One occurrence of the words in the text, counting round and round, and how many there are."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    found = [each.span() for each in re.finditer(pattern, document.visible_text, re.I)] if pattern else []
    if not found:
        return Mark(document), 0
    start, end = found[nth % len(found)]
    quote = squash(document.visible_text[start:end])
    return _stretch(document, start, quote, quote), len(found)


def _stretch(document: Document, start: int, quote: str, text: str) -> Mark:
    starts, nodes = _text_nodes(document)
    first = max(bisect_right(starts, start) - 1, 0)
    covered = nodes[first : bisect_right(starts, start + len(quote) - 1)]
    return Mark(
        document, covered, quote, text, document.visible_text[starts[first] : start] if covered else ""
    )


def _text_nodes(document: Document) -> tuple[list[int], list[Node]]:
    """Those that are shown, and where in the page's text each begins."""
    if "text nodes" not in document.memo:
        texts = (node for node in document.root.traverse(include_text=True) if node.tag == TEXT)
        nodes = {node.mem_id: node for node in texts if (node.text_content or "").strip()}
        starts = document.text_starts(nodes)
        document.memo["text nodes"] = list(starts.values()), [nodes[mem_id] for mem_id in starts]
    found: tuple[list[int], list[Node]] = document.memo["text nodes"]
    return found
