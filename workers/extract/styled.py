"""A page's tree, and how its elements look: shown, hidden or struck out."""

from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from workers.extract.crossed import opens_struck, row_around
from workers.extract.nodes import BLOCKS, Node
from workers.extract.styles import BLANK, FADED, REMOVED, SHOWN, STRUCK, look, style_rules
from workers.limits.deadline import checkpoint

HIDDEN = REMOVED | BLANK | FADED
STRIKING_TAGS = frozenset(["del", "s", "strike"])
_REMEMBERED = 20_000  # elements of one page


class StyledTree:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        assert self.tree.root is not None
        self.root: Node = self.tree.root
        self.crossed_rows: dict[int, bool] = {}  # of the rows that were met and hold struck text
        self._effects: dict[int, int] = {}
        self._matches: dict[str, list[Node]] = {}
        self.memo: dict[Any, Any] = {}  # for what other readers work out once per page

    def select(self, css: str) -> list[Node]:
        if css not in self._matches:
            checkpoint()
            found = self.tree.css(css) if css else []
            # An element that matches two selectors of a list comes twice.
            self._matches[css] = list({n.mem_id: n for n in found}.values()) if "," in css else found
        return self._matches[css]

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
        return bool(self.effects(node) & HIDDEN)

    def has_line_through(self, node: Node) -> bool:
        return node.tag in STRIKING_TAGS or bool(self.effects(node) & STRUCK)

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
