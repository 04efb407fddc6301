"""A parsed page: its address, language and data, and the numbers of its elements."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from itertools import count, islice
from operator import attrgetter
from typing import Any, NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from workers.extract.embedded import embedded_data
from workers.extract.nodes import Node, squash
from workers.extract.styled import StyledTree
from workers.extract.visible import starts_in, visible_text

_SELF_CLOSED = re.compile(r"<(a|div|iframe|script|span|textarea|title)(\s[^<>]*?[\s\"']|)/>")
_STATES_LANGUAGE = 'meta[http-equiv="content-language" i], meta[property="og:locale"], body[lang], main[lang]'
_FROM_ROOT = re.compile(r"(?:/[\w~%-][\w.~%-]*)+/?(?:\?[\w.~%=&+-]+)?")
_MEM_ID = attrgetter("mem_id")
_NUMBERED_AT_ONCE = 64


def _closed(html: str) -> str:
    """XHTML may close any element in its opening tag. Read as HTML, that element swallows what follows."""
    return _SELF_CLOSED.sub(r"<\1\2></\1>", html) if "/xhtml" in html[:600] else html


class Slice(NamedTuple):
    """How a page with only some of a long table's rows lies in the whole page."""

    own: range  # the numbers here of the elements that no other slice has
    before: int  # elements that are left out before those
    after: int

    def in_whole(self, number: int) -> int:
        return number + self.before * (number >= self.own.start) + self.after * (number >= self.own.stop)

    def reads(self, number: int) -> bool:
        """What all the slices have is read in the first or the last."""
        return not (self.before if number < self.own.start else number >= self.own.stop and self.after)


class Document(StyledTree):
    def __init__(self, url: str, html: str, data: Any = None, *, converted: bool = False) -> None:
        """`data` is the content of a JSON document. `converted` markup names its pages or sheets."""
        self.converted = converted
        self.warnings: list[str] = []  # what the source holds that could not be read
        self.slices: Callable[[], Iterable[Document]] | None = None  # if it has only a sample of its rows
        self.slice: Slice | None = None  # if it is one of those
        self.url = url
        self.size = len(html)  # of its source, in characters
        # With events, each option of a <select> makes the parser go through all the earlier ones.
        super().__init__(LexborHTMLParser(_closed(html), options=LexborDocumentOptions.WO_EVENTS))
        self._data = data
        self._numbers: dict[int, int] = {}
        self._unnumbered = map(_MEM_ID, self.root.traverse())

    @cached_property
    def title(self) -> str:
        title = self.tree.css_first("title")
        return squash(title.text()) if title else ""

    @cached_property
    def language(self) -> str:
        if stated := self.root.attributes.get("lang") or self.root.attributes.get("xml:lang"):
            return stated
        node = self.tree.css_first(_STATES_LANGUAGE)
        stated = (node.attributes.get("lang") or node.attributes.get("content") or "") if node else ""
        return stated.partition(",")[0].strip().replace("_", "-")

    @cached_property
    def data(self) -> Any:
        return embedded_data(self.tree) if self._data is None else self._data

    def text(self, nodes: Iterable[Node]) -> str:
        return visible_text(self, nodes)

    def text_starts(self, mem_ids: Collection[int]) -> dict[int, int]:
        return starts_in(self, self.visible_text, mem_ids)

    @cached_property
    def visible_text(self) -> str:
        return self.text([self.tree.body or self.root])

    @cached_property
    def order(self) -> dict[int, int]:
        """Each element's place in reading order."""
        self._numbers.update(zip(self._unnumbered, count(len(self._numbers))))
        return self._numbers

    def number_of(self, node: Node) -> int | None:
        """Its place in the whole page's `order`, which is worked out only as far as that. None for a text."""
        numbers, wanted = self._numbers, node.mem_id
        while wanted not in numbers and not node.is_text_node:
            before = len(numbers)
            numbers.update(zip(islice(self._unnumbered, _NUMBERED_AT_ONCE), count(before)))
            if len(numbers) == before:
                break
        number = numbers.get(wanted)
        return self.slice.in_whole(number) if self.slice and number else number

    @cached_property
    def _base(self) -> str:
        base = self.tree.css_first("base[href]")
        return (_join(self.url, base.attributes["href"] or "") if base else "") or self.url

    def resolve(self, href: str) -> str:
        """The absolute address, or "" for a malformed one."""
        return _join(self._base, href)

    def locator(self, node: Node) -> str:
        """Where a node lies in a converted document, as "page=3"; "" in any other."""
        at = node if self.converted else None
        while at is not None:
            if at.is_element_node and (place := at.attributes.get("data-at")):
                return place
            at = at.parent
        return ""

    def address_of(self, node: Node) -> str:
        locator = self.locator(node) if self.converted else ""
        return f"{self.url}#{locator}" if locator else self.url


@lru_cache(maxsize=64)
def _site_of(base: str) -> str:
    return urljoin(base, "/").removesuffix("/")


def _join(base: str, href: str) -> str:
    try:
        # Most links are so, and `urljoin` takes longer than all else that is done with one.
        if base.startswith(("http://", "https://")) and _FROM_ROOT.fullmatch(href):
            return _site_of(base) + href
        return urljoin(base, href.strip())
    except ValueError:
        return ""
