"""A parsed page, and the text that a person sees on it."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from workers.reading.embedded import embedded_data
from workers.reading.styles import HIDES, HIDING_CLASSES, STRIKES, STRIKING_CLASSES, style_rules

Node = LexborNode
TEXT = "-text"
BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tbody td "
    "tfoot th thead tr ul".split()
)
NEVER_SHOWN = frozenset(["script", "style", "template", "noscript", "svg", "iframe", "rt", "rp", "-comment"])
_STRIKING_TAGS = frozenset(["del", "s", "strike"])
_FOOTNOTE = re.compile(r"\[[^\]]{1,24}\]|[*†‡§¶]+|\(?[a-z]\)")
_PERMALINKS = frozenset(["¶", "#", "§", "🔗", "◆", "[edit]"])
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_BREAK = "\0"  # the parser never lets this character through


def squash(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


class Document:
    def __init__(self, url: str, html: str, data: Any = None) -> None:
        """`data` is the content of a JSON document."""
        self.url = url
        self.tree = LexborHTMLParser(html)
        assert self.tree.root is not None
        self.root: Node = self.tree.root
        self._data = data
        self._matches: dict[str, list[Node]] = {}
        self.memo: dict[Any, Any] = {}  # for what other readers work out once per page

    def select(self, css: str) -> list[Node]:
        if css not in self._matches:
            found = self.tree.css(css)
            # An element that matches two selectors of a list comes twice.
            self._matches[css] = list({n.mem_id: n for n in found}.values()) if "," in css else found
        return self._matches[css]

    @cached_property
    def title(self) -> str:
        title = self.tree.css_first("title")
        return squash(title.text()) if title else ""

    @cached_property
    def language(self) -> str:
        return self.root.attributes.get("lang") or ""

    @cached_property
    def data(self) -> Any:
        return embedded_data(self.tree) if self._data is None else self._data

    @cached_property
    def visible_text(self) -> str:
        return self.text([self.tree.body or self.root])

    @cached_property
    def order(self) -> dict[int, int]:
        """Each element's place in reading order."""
        return {node.mem_id: index for index, node in enumerate(self.root.traverse())}

    @cached_property
    def _base(self) -> str:
        base = self.tree.css_first("base[href]")
        return (_join(self.url, base.attributes["href"] or "") if base else "") or self.url

    def resolve(self, href: str) -> str:
        """The absolute address, or "" for a malformed one."""
        return _join(self._base, href)

    @cached_property
    def _styled(self) -> tuple[set[int], set[int]]:
        rules = style_rules("\n".join(style.text() for style in self.tree.tags("style")))
        hidden, shown, struck = ({n.mem_id for n in self.tree.css(css)} if css else set() for css in rules)
        return hidden - shown, struck

    def is_hidden(self, node: Node) -> bool:
        attributes = node.attributes
        if attributes:
            if "hidden" in attributes or HIDES.search(attributes.get("style") or ""):
                return True
            classes = attributes.get("class") or ""
            if not HIDING_CLASSES.isdisjoint(classes.split()) and not _shown_on_wide_screens(classes):
                return True
        return node.mem_id in self._styled[0]

    def is_struck(self, node: Node) -> bool:
        attributes = node.attributes
        return (
            node.tag in _STRIKING_TAGS
            or bool(STRIKES.search(attributes.get("style") or ""))
            or not STRIKING_CLASSES.isdisjoint((attributes.get("class") or "").split())
            or node.mem_id in self._styled[1]
        )

    def is_current(self, node: Node) -> bool:
        """Neither hidden nor struck out. A hidden block around it does not count: that is how tabs are made."""
        at: Node | None = node
        while at is not None:
            if self.is_hidden(at) or self.is_struck(at):
                return False
            at = at.parent
            if at is not None and at.tag in BLOCKS:
                return not self.is_struck(at)
        return True

    def text(self, nodes: Iterable[Node]) -> str:
        """What a person reads in these nodes, with a newline wherever the line breaks."""
        pieces: list[str] = []
        pending: list[Node | None] = [*nodes]
        pending.reverse()
        outermost = {node.mem_id for node in pending if node is not None} if len(pending) == 1 else ()
        while pending:
            node = pending.pop()
            if node is None:
                pieces.append(_BREAK)
                continue
            tag = node.tag
            if tag == TEXT:
                pieces.append(node.text_content or "")
                continue
            if tag in NEVER_SHOWN or (node.mem_id not in outermost and self._is_left_out(node)):
                continue
            if tag == "sup" and (raised := node.text().strip()).lstrip("+-−").isdigit():
                pieces.append(_superscript(raised, pieces))
                continue
            if tag in BLOCKS:
                pieces.append(_BREAK)
                pending.append(None)
            child = node.last_child
            while child is not None:
                pending.append(child)
                child = child.prev
        return "\n".join(filter(None, map(squash, "".join(pieces).split(_BREAK))))

    def _is_left_out(self, node: Node) -> bool:
        if node.tag == "sup" and _is_footnote_mark(node):
            return True
        if (
            node.tag == "a"
            and "#" in (node.attributes.get("href") or "")
            and node.text().strip() in _PERMALINKS
        ):
            return True
        return self.is_hidden(node) or self.is_struck(node)


def _is_footnote_mark(sup: Node) -> bool:
    if _FOOTNOTE.fullmatch(sup.text().strip()) or sup.css_first('a[href*="#"]'):
        return True
    parent = sup.parent
    return parent is not None and parent.tag == "a" and "#" in (parent.attributes.get("href") or "")


def _superscript(digits: str, pieces: list[str]) -> str:
    """Raised digits must not run into the number before them: 10<sup>3</sup> is not 103."""
    before = "".join(pieces[-4:]).rstrip()
    return digits.translate(_RAISED) if before[-1:].isdigit() else digits


def _shown_on_wide_screens(classes: str) -> bool:
    return bool(re.search(r"\b(?:d-)?(?:sm|md|lg|xl)[:-](?:block|inline|flex|grid|table)", classes))


def _join(base: str, href: str) -> str:
    try:
        return urljoin(base, href.strip())
    except ValueError:
        return ""
