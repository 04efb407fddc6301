"""Telling a row that is crossed out from one that only shows an old price."""

import re
from collections.abc import Callable, Collection
from itertools import islice

from selectolax.lexbor import LexborNode as Node

from workers.extract.marks import CURRENCY

_WORDS = re.compile(r"[^\W\d_]{3}|[\u3040-\u9fff]{2}")
_REMARK = re.compile(r"\(.*?\)|\[.*?\]")


def row_around(node: Node | None) -> Node | None:
    for _ in range(5):
        if node is None or node.tag in ("tr", "li", "article"):
            return node
        if node.tag == "div" and _has_twin(node):
            return node
        node = node.parent
    return None


def _has_twin(node: Node) -> bool:
    def kind(each: Node) -> list[str]:
        return (each.attributes.get("class") or "").split()[:1]

    others = islice(node.parent.iter(), 4) if node.parent else ()
    return sum(each.tag == node.tag and kind(each) == kind(node) for each in others) > 1


def opens_struck(row: Node, has_line: Callable[[Node], bool], blocks: Collection[str]) -> bool:
    """Whether the row's first words have a line through them, and their line has no others."""
    texts = (each for each in islice(row.traverse(include_text=True), 200) if each.tag == "-text")
    at = next((each.parent for each in texts if _WORDS.search(each.text())), None)
    path: list[Node] = []
    while at is not None and (not path or path[-1].mem_id != row.mem_id):
        path.append(at)
        at = at.parent
    struck = next(filter(has_line, reversed(path)), None)
    if struck is None or (struck.tag not in blocks and CURRENCY.search(struck.text())):
        return False
    if struck.tag in blocks:
        return len(_WORDS.findall(struck.text())) > 1 or not CURRENCY.search(struck.text())
    line = next(each for each in path if each.tag in blocks)
    return not _WORDS.search(_REMARK.sub("", line.text(deep=False))) and not line.css_first("ins")
