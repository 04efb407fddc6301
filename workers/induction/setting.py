"""Where on its page, and in its record, a field stands."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from workers.extract.document import Document, Node
from workers.extract.records import Record

_MARGINS = re.compile(
    r"nav|menu|side|foot|crumb|related|recommend|similar|promo|banner|cart|basket|toc\b|share|social|advert",
    re.IGNORECASE,
)


class Setting(NamedTuple):
    order: float = 0.5  # from 0 to 1 through its record
    distance: float = 0.0  # the logarithm of the elements between it and the page's main heading
    in_margin: bool = False  # in a menu, side bar, footer or the like


NOWHERE = Setting()


class Surroundings:
    def __init__(self, sample: Sequence[Record]) -> None:
        self._owners = {node.mem_id: record for record in sample for node in record.nodes[:40]}

    def of(self, node: Node) -> Setting:
        record, in_margin = None, False
        at: Node | None = node
        while at is not None and at.is_element_node:
            record = record or self._owners.get(at.mem_id)
            in_margin = in_margin or (at.tag not in ("body", "html") and _is_margin(at))
            at = at.parent
        if record is None:
            return Setting(in_margin=in_margin)
        order = record.document.order
        place = order.get(node.mem_id, 0)
        if record.is_page:
            offset = place - _main_heading(record.document)
            return Setting(place / len(order), math.log1p(abs(offset)), in_margin)
        elements = [each for each in record.nodes[:40] if each.is_element_node]
        first = order.get(elements[0].mem_id, 0)
        last = order.get(elements[-1].mem_id, 0) + len(elements[-1].css("*"))
        return Setting(min(max(place - first, 0) / max(last - first, 1), 1.0), 0.0, in_margin)


def _is_margin(node: Node) -> bool:
    if node.tag in ("nav", "aside", "footer"):
        return True
    said = f"{node.attributes.get('class') or ''} {node.id or ''}"
    # A wrapper around the whole page is often named after the side bar that it has.
    return bool(_MARGINS.search(said)) and node.css_first("h1") is None and len(node.css("*")) < 600


def _main_heading(document: Document) -> int:
    """The place of the heading that the title repeats, or else of the first of the highest."""
    if "main heading" not in document.memo:
        headings = [node for tag in ("h1", "h2", "h3") for node in document.select(tag)[:20]]
        titled = (
            n for n in headings if len(text := " ".join(n.text().split())) > 3 and text in document.title
        )
        main = max(titled, key=lambda node: len(node.text().strip()), default=next(iter(headings), None))
        document.memo["main heading"] = document.order[main.mem_id] if main else 0
    place: int = document.memo["main heading"]
    return place
