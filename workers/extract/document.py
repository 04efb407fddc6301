"""A parsed page, and the text that a person sees on it."""

import re
import sys
from array import array
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from itertools import accumulate, count, islice
from operator import attrgetter
from typing import Any, NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from workers.extract.crossed import opens_struck, row_around
from workers.extract.embedded import embedded_data
from workers.extract.marks import CONTROLS, control_text, is_footnote_mark, picture_text, raised_text
from workers.extract.standins import cents_mark, is_reversed, protected_text
from workers.extract.stars import RATING, are_glyphs, drawn_rating, lights_by_class
from workers.extract.styles import (
    BLANK,
    FADED,
    OWN_LINE,
    REMOVED,
    SHOWN,
    SPOKEN_CLASSES,
    STRUCK,
    look,
    style_rules,
)
from workers.limits.deadline import checkpoint

Node = LexborNode
TEXT = "-text"
BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tbody "
    "td tfoot th thead tr ul".split()
)
NEVER_SHOWN = frozenset(
    ["script", "style", "template", "noscript", "svg", "iframe", "rt", "rp", "datalist", "-comment"]
)
CELL_ROLES = frozenset(["cell", "gridcell", "columnheader", "rowheader"])
_HIDDEN = REMOVED | BLANK | FADED
_SPECIAL = CONTROLS | {"sup", "a"}
_STRIKING_TAGS = frozenset(["del", "s", "strike"])
_PERMALINKS = frozenset(["¶", "#", "§", "🔗", "◆", "[edit]"])
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_SELF_CLOSED = re.compile(r"<(a|div|iframe|script|span|textarea|title)(\s[^<>]*?[\s\"']|)/>")
_STATES_LANGUAGE = 'meta[http-equiv="content-language" i], meta[property="og:locale"], body[lang], main[lang]'
_FROM_ROOT = re.compile(r"(?:/[\w~%-][\w.~%-]*)+/?(?:\?[\w.~%=&+-]+)?")
_MEM_ID = attrgetter("mem_id")
_NUMBERED_AT_ONCE = 64
_LONG_TEXT = 5000  # pieces
_REMEMBERED = 20_000  # elements of one page
_BREAK = "\0"  # the parser never lets this character through


def squash(text: str) -> str:
    return " ".join((text if text.isascii() else _INVISIBLE.sub("", text)).split())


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


class Document:
    def __init__(self, url: str, html: str, data: Any = None, *, converted: bool = False) -> None:
        """`data` is the content of a JSON document. `converted` markup names its pages or sheets."""
        self.converted = converted
        self.warnings: list[str] = []  # what the source holds that could not be read
        self.slices: Callable[[], Iterable[Document]] | None = None  # if it has only a sample of its rows
        self.slice: Slice | None = None  # if it is one of those
        self.url = url
        self.size = len(html)  # of its source, in characters
        # With events, each option of a <select> makes the parser go through all the earlier ones.
        self.tree = LexborHTMLParser(_closed(html), options=LexborDocumentOptions.WO_EVENTS)
        assert self.tree.root is not None
        self.root: Node = self.tree.root
        self._data = data
        self.crossed_rows: dict[int, bool] = {}  # of the rows that were met and hold struck text
        self._effects: dict[int, int] = {}
        self._matches: dict[str, list[Node]] = {}
        self._numbers: dict[int, int] = {}
        self._unnumbered = map(_MEM_ID, self.root.traverse())
        self.memo: dict[Any, Any] = {}  # for what other readers work out once per page

    def select(self, css: str) -> list[Node]:
        if css not in self._matches:
            checkpoint()
            found = self.tree.css(css) if css else []
            # An element that matches two selectors of a list comes twice.
            self._matches[css] = list({n.mem_id: n for n in found}.values()) if "," in css else found
        return self._matches[css]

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

    @cached_property
    def _styled(self) -> dict[int, int]:
        styles = (s for s in self.tree.tags("style") if s.attributes.get("media") != "print")
        # What is inside <noscript> is for another kind of browser.
        sheet = "\n".join(s.text() for s in styles if s.parent is None or s.parent.tag != "noscript")
        styled: dict[int, int] = {}
        for css, effects in style_rules(sheet):
            checkpoint()
            for node in self.tree.css(css):
                before = styled.get(node.mem_id, 0)
                styled[node.mem_id] = (before & ~REMOVED if effects & SHOWN else before) | effects
        return styled

    @cached_property
    def _notes(self) -> frozenset[str]:
        """The raised marks that open a line, as footnotes do."""
        marks = set()
        for sup in self.select("sup"):
            before = sup.prev
            while before is not None and before.tag == TEXT and not before.text().strip():
                before = before.prev
            opens = before.tag == "br" if before else sup.parent is not None and sup.parent.tag != "span"
            if opens and sup.next is not None and any(map(str.isalpha, sup.next.text()[:20])):
                marks.add(sup.text().strip())
        return frozenset(marks)

    def effects(self, node: Node) -> int:
        """How the element looks, in the flags of `styles`."""
        if (effects := self._effects.get(node.mem_id)) is not None:
            return effects
        effects = self._styled.get(node.mem_id, 0)
        if attributes := node.attributes:
            own = look(attributes.get("class") or "", attributes.get("style") or "")
            effects = (effects & ~REMOVED if own & SHOWN else effects) | own
            if "hidden" in attributes or attributes.get("role") == "tooltip":
                effects |= REMOVED
        if effects & FADED and next(node.iter(), None) is not None:
            effects &= ~FADED
        if len(self._effects) < _REMEMBERED:
            self._effects[node.mem_id] = effects
        return effects

    def hide(self, node: Node) -> None:
        """For what a linked style sheet evidently hides."""
        self._styled[node.mem_id] = REMOVED
        self._effects.pop(node.mem_id, None)

    def is_hidden(self, node: Node) -> bool:
        return bool(self.effects(node) & _HIDDEN)

    def has_line_through(self, node: Node) -> bool:
        return node.tag in _STRIKING_TAGS or bool(self.effects(node) & STRUCK)

    def is_struck(self, node: Node) -> bool:
        """Replaced by something else, as an old price is. A row that is crossed out is still read."""
        return self.has_line_through(node) and not self.is_crossed_out(node)

    def is_crossed_out(self, node: Node) -> bool:
        """Whether the node is in a row whose name has a line through it, and no other in its place."""
        row = row_around(node)
        if row is not None and row.mem_id not in self.crossed_rows:
            self.crossed_rows[row.mem_id] = opens_struck(row, self.has_line_through, BLOCKS)
        return row is not None and self.crossed_rows[row.mem_id]

    def is_current(self, node: Node) -> bool:
        """Neither hidden nor struck out. A hidden block around it does not count: tabs are made so."""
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
        checkpoint()
        nodes = list(nodes)
        only = nodes[0] if len(nodes) == 1 else None
        if only is not None and only.tag in CONTROLS:
            return squash(control_text(only) or picture_text(only))
        text = None if only is None else _lone_text(only)
        if text is None:
            text = "\n".join(filter(None, map(squash, "".join(self._pieces(nodes)).split(_BREAK))))
        if only is None or (text and not are_glyphs(text)):
            return text
        return self._rating(only, text) or text or (self._wordless(only) if _is_cell(only) else "")

    def _rating(self, node: Node, text: str) -> str:
        if not node.is_element_node or not (stars := node.css(RATING)):
            return ""
        if "lit stars" not in self.memo:
            self.memo["lit stars"] = lights_by_class(self.select(RATING))
        holders = [node, *stars[:2]] if _is_cell(node) else [node]
        return next(filter(None, (drawn_rating(each, text, self.memo["lit stars"]) for each in holders)), "")

    def text_starts(self, mem_ids: Collection[int]) -> dict[int, int]:
        """Where in `visible_text` each of these nodes begins. Those that are not shown are left out."""
        first_pieces: dict[int, int | None] = dict.fromkeys(mem_ids)
        pieces = self._pieces([self.tree.body or self.root], first_pieces)
        # Whitespace is squashed across pieces, so the two are lined up by their other characters.
        counts = (len(squash(piece).replace(" ", "").replace(_BREAK, "")) for piece in pieces)
        before = array("q", accumulate(counts, initial=0))
        positions = array("q", (at for at, each in enumerate(self.visible_text) if not each.isspace()))
        return {
            mem_id: positions[before[piece]]
            for mem_id, piece in first_pieces.items()
            if piece is not None and before[piece] < len(positions)
        }

    def _pieces(self, nodes: list[Node], first_pieces: dict[int, int | None] | None = None) -> list[str]:
        """For each node in `first_pieces` that is shown, the number of its first piece is put there."""
        pieces: list[str] = []
        pending: list[Node | None] = [*reversed(nodes)]
        only = nodes[0] if len(nodes) == 1 else None
        preformatted = sys.maxsize  # how deep in `pending` the inside of a <pre> begins
        while pending:
            node = pending.pop()
            if node is None:
                pieces.append(_BREAK)
                if len(pieces) > _LONG_TEXT:
                    checkpoint()
                if len(pending) < preformatted:
                    preformatted = sys.maxsize
                continue
            tag = node.tag
            if first_pieces and node.mem_id in first_pieces and not self._is_skipped(node):
                first_pieces[node.mem_id] = len(pieces)
            if tag == TEXT:
                text = node.text_content or ""
                if len(text) == 2 or "@" in text or "[email" in text:
                    text = _as_seen(node, text, pieces)
                pieces.append(text.replace("\n", _BREAK) if len(pending) >= preformatted else text)
                continue
            if tag in NEVER_SHOWN:
                continue
            effects = 0
            if node is not only:
                effects = self.effects(node)
                if effects & _HIDDEN or (
                    (effects & STRUCK or tag in _STRIKING_TAGS) and self.is_struck(node)
                ):
                    continue
                if tag in _SPECIAL and (special := self._special(node, pieces)) is not None:
                    pieces.append(special)
                    continue
            if tag in BLOCKS or effects & OWN_LINE:
                pieces.append(_BREAK)
                pending.append(None)
                if tag == "pre":
                    preformatted = min(preformatted, len(pending))
            child = node.last_child
            while child is not None:
                pending.append(child)
                child = child.prev
        return pieces

    def _is_skipped(self, node: Node) -> bool:
        return node.is_element_node and (self.is_hidden(node) or self.is_struck(node))

    def _special(self, node: Node, pieces: list[str]) -> str | None:
        """The text of an element that does not read as its content does."""
        if node.tag == "a":
            is_permalink = "#" in (node.attributes.get("href") or "") and node.text().strip() in _PERMALINKS
            return "" if is_permalink else None
        if node.tag == "sup":
            before = "".join(pieces[-6:])[-40:].rpartition(_BREAK)[2].rstrip()
            cents = node.text().strip()
            if (
                len(cents) == 2
                and cents.isdigit()
                and not is_footnote_mark(node)
                and (mark := cents_mark(node, before))
            ):
                _close_gap(pieces)
                return mark + cents
            return "" if is_footnote_mark(node) else raised_text(node, before, self._notes)
        return f" {text} " if (text := control_text(node)) else ""

    def _wordless(self, cell: Node) -> str:
        """What a cell with no words shows instead."""
        said, spoken = [], []
        pending = [*cell.iter()][::-1]
        while pending:
            node = pending.pop()
            if not node.is_element_node:
                continue
            if not SPOKEN_CLASSES.isdisjoint((node.attributes.get("class") or "").split()):
                spoken.append(node.text())
            elif self.is_hidden(node) or self.is_struck(node) or node.tag == "sup":
                continue
            elif text := picture_text(node):
                said.append(text)
            elif node.tag != "button":
                pending += [*node.iter()][::-1]
        # Words for screen readers describe an icon; alone they describe an empty cell.
        return squash(
            ", ".join(said) or (" ".join(spoken) if cell.css_first("i, svg, img") or cell.tag == "th" else "")
        )


def _lone_text(node: Node) -> str | None:
    """What `_pieces` comes to for an element that holds one plain text, as most cells do; else None."""
    child = node.first_child
    if child is None or child.next is not None or (text := child.text_content) is None:
        return None
    if len(text) == 2 or "@" in text or "[email" in text or (tag := node.tag) in NEVER_SHOWN or tag == "pre":
        return None
    return squash(text)


def _as_seen(node: Node, text: str, pieces: list[str]) -> str:
    """A text node that a style or a script changes: small cents, or a masked e-mail address."""
    if "@" in text:
        return text[::-1] if is_reversed(node) else text
    if len(text) > 2:
        return (protected_text(node) if squash(text) == "[email protected]" else "") or text
    if text.isdigit() and pieces and node.parent is not None and node.prev is None:
        before = "".join(pieces[-6:])[-40:].rpartition(_BREAK)[2].rstrip()
        if mark := cents_mark(node.parent, before):
            _close_gap(pieces)
            return mark + text
    return text


def _close_gap(pieces: list[str]) -> None:
    for at in reversed(range(len(pieces))):
        pieces[at] = pieces[at].rstrip()
        if pieces[at]:
            return


def _is_cell(node: Node) -> bool:
    return node.tag in ("td", "th", "dd") or (
        node.is_element_node and node.attributes.get("role") in CELL_ROLES
    )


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
