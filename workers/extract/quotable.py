"""All that can be quoted from a page, for finding a quote whose place is not known."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal
from weakref import proxy

from workers.extract.document import Document
from workers.extract.nodes import NEVER_SHOWN, squash

Part = Literal["text", "unseen", "markup", "data"]


class Lines:
    """Text in which many quotes are looked for, mostly in the order in which they stand."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.flat = text.replace("\n", " ")
        self._whole = set(text.split("\n"))
        self._cursor = 0

    def __contains__(self, quote: str) -> bool:
        if quote in self._whole:
            return True
        at = self.flat.find(quote, max(self._cursor - 2000, 0))
        if at < 0 and self._cursor > 2000:
            at = self.flat.find(quote)
        self._cursor = self._cursor if at < 0 else at
        return at >= 0


class QuotableText:
    """The rarer parts are worked out only when needed."""

    def __init__(self, document: Document) -> None:
        self.document = document

    def part_with(self, quote: str) -> Part | None:
        quote = squash(quote)
        parts: tuple[Part, ...] = ("text", "markup", "data", "unseen")
        return next((part for part in parts if quote in self.lines(part)), None) if quote else None

    def lines(self, part: Part) -> Lines:
        found: Lines = getattr(self, f"_{part}")
        return found

    @cached_property
    def _text(self) -> Lines:
        return Lines(self.document.visible_text)

    @cached_property
    def _markup(self) -> Lines:
        document = self.document
        elements = (node for node in document.root.traverse() if node.is_element_node)
        values = (squash(value) for node in elements for value in node.attributes.values() if value)
        return Lines("\n".join([document.title, document.url, *values]))

    @cached_property
    def _data(self) -> Lines:
        # A model that is shown a JSON document quotes it as printed.
        printed = [] if self.document.visible_text else [squash(str(self.document.data))]
        return Lines("\n".join([*map(squash, _leaves(self.document.data)), *printed]))

    @cached_property
    def _unseen(self) -> Lines:
        """What an element says when read by itself: a closed tab, a struck-out price, a cell's icon."""
        document = self.document
        texts = []
        for node in document.root.traverse():
            if not node.is_element_node or node.tag in NEVER_SHOWN:
                continue
            parent = node.parent
            if (
                document.is_hidden(node)
                or document.is_struck(node)
                or node.tag in ("td", "th", "dd", "sup", "a", "input", "select", "option")
                or "role" in node.attributes
                or (parent is not None and parent.tag in NEVER_SHOWN)
            ):
                texts.append(document.text([node]))
        return Lines("\n".join(texts))


def quotable_text(document: Document) -> QuotableText:
    if QuotableText not in document.memo:
        # With a plain reference, the page would stay in memory until the garbage collector ran.
        document.memo[QuotableText] = QuotableText(proxy(document))
    text: QuotableText = document.memo[QuotableText]
    return text


def _leaves(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        elif item is not None:
            yield json.dumps(item) if isinstance(item, bool) else str(item)
