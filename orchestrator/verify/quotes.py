"""Whether a quote is on a page, and whether a value's text is in its quote. No I/O."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from workers.extract.document import NEVER_SHOWN, Document, squash

Part = Literal["text", "unseen", "markup", "data"]


class Cited(NamedTuple):
    """One line of the evidence."""

    row: int
    column: str
    url: str
    quote: str
    text: str
    recipe: str
    worker: str
    doubt: str
    status: str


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


class PageText:
    """All that can be quoted from one copy of a page. The rarer parts are worked out only when needed."""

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


def follows(cited: Cited, kind: str, document: Document) -> bool:
    """Whether the text is in the quote. `kind` is the column's type."""
    if cited.text in cited.quote or "".join(cited.text.split()) in "".join(cited.quote.split()):
        return True
    if kind == "boolean":
        return True  # a mark, its absence or a model's judgement is not spelled out
    if kind != "url":
        return False
    addresses = (document.url, document.resolve(cited.quote))
    if any(cited.text in address for address in addresses):
        return True
    # A model quotes a link's words.
    return any(document.resolve(a.attributes["href"] or "") == cited.text for a in document.select("a[href]"))


def _leaves(data: Any) -> Iterator[str]:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        elif item is not None:
            yield json.dumps(item) if isinstance(item, bool) else str(item)
