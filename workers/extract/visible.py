"""The text that a person sees in some nodes of a page."""

import sys
from array import array
from collections.abc import Collection, Iterable
from itertools import accumulate

from workers.extract.marks import CONTROLS, control_text, is_footnote_mark, picture_text, raised_text
from workers.extract.nodes import BLOCKS, CELL_ROLES, NEVER_SHOWN, TEXT, Node, squash
from workers.extract.standins import cents_mark, is_reversed, protected_text
from workers.extract.stars import RATING, are_glyphs, drawn_rating, lights_by_class
from workers.extract.styled import HIDDEN, STRIKING_TAGS, StyledTree
from workers.extract.styles import OWN_LINE, SPOKEN_CLASSES, STRUCK
from workers.limits.deadline import checkpoint

_SPECIAL = CONTROLS | {"sup", "a"}
_PERMALINKS = frozenset(["¶", "#", "§", "🔗", "◆", "[edit]"])
_LONG_TEXT = 5000  # pieces
_BREAK = "\0"  # the parser never lets this character through


def visible_text(page: StyledTree, nodes: Iterable[Node]) -> str:
    """What a person reads in these nodes, with a newline wherever the line breaks."""
    checkpoint()
    nodes = list(nodes)
    only = nodes[0] if len(nodes) == 1 else None
    if only is not None and only.tag in CONTROLS:
        return squash(control_text(only) or picture_text(only))
    text = None if only is None else _lone_text(only)
    if text is None:
        text = "\n".join(filter(None, map(squash, "".join(_pieces(page, nodes)).split(_BREAK))))
    if only is None or (text and not are_glyphs(text)):
        return text
    return _rating(page, only, text) or text or (_wordless(page, only) if _is_cell(only) else "")


def _rating(page: StyledTree, node: Node, text: str) -> str:
    if not node.is_element_node or not (stars := node.css(RATING)):
        return ""
    if "lit stars" not in page.memo:
        page.memo["lit stars"] = lights_by_class(page.select(RATING))
    holders = [node, *stars[:2]] if _is_cell(node) else [node]
    return next(filter(None, (drawn_rating(each, text, page.memo["lit stars"]) for each in holders)), "")


def starts_in(page: StyledTree, text: str, mem_ids: Collection[int]) -> dict[int, int]:
    """Where in the page's `text` each of these nodes begins. Those that are not shown are left out."""
    first_pieces: dict[int, int | None] = dict.fromkeys(mem_ids)
    pieces = _pieces(page, [page.tree.body or page.root], first_pieces)
    # Whitespace is squashed across pieces, so the two are lined up by their other characters.
    counts = (len(squash(piece).replace(" ", "").replace(_BREAK, "")) for piece in pieces)
    before = array("q", accumulate(counts, initial=0))
    positions = array("q", (at for at, each in enumerate(text) if not each.isspace()))
    return {
        mem_id: positions[before[piece]]
        for mem_id, piece in first_pieces.items()
        if piece is not None and before[piece] < len(positions)
    }


def _pieces(
    page: StyledTree, nodes: list[Node], first_pieces: dict[int, int | None] | None = None
) -> list[str]:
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
        if first_pieces and node.mem_id in first_pieces and not _is_skipped(page, node):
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
            effects = page.effects(node)
            if effects & HIDDEN or ((effects & STRUCK or tag in STRIKING_TAGS) and page.is_struck(node)):
                continue
            if tag in _SPECIAL and (special := _special(page, node, pieces)) is not None:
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


def _is_skipped(page: StyledTree, node: Node) -> bool:
    return node.is_element_node and (page.is_hidden(node) or page.is_struck(node))


def _special(page: StyledTree, node: Node, pieces: list[str]) -> str | None:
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
        return "" if is_footnote_mark(node) else raised_text(node, before, _notes(page))
    return f" {text} " if (text := control_text(node)) else ""


def _wordless(page: StyledTree, cell: Node) -> str:
    """What a cell with no words shows instead."""
    said, spoken = [], []
    pending = [*cell.iter()][::-1]
    while pending:
        node = pending.pop()
        if not node.is_element_node:
            continue
        if not SPOKEN_CLASSES.isdisjoint((node.attributes.get("class") or "").split()):
            spoken.append(node.text())
        elif page.is_hidden(node) or page.is_struck(node) or node.tag == "sup":
            continue
        elif text := picture_text(node):
            said.append(text)
        elif node.tag != "button":
            pending += [*node.iter()][::-1]
    # Words for screen readers describe an icon; alone they describe an empty cell.
    return squash(
        ", ".join(said) or (" ".join(spoken) if cell.css_first("i, svg, img") or cell.tag == "th" else "")
    )


def _notes(page: StyledTree) -> frozenset[str]:
    """The raised marks that open a line, as footnotes do."""
    if "note marks" in page.memo:
        known: frozenset[str] = page.memo["note marks"]
        return known
    marks = set()
    for sup in page.select("sup"):
        before = sup.prev
        while before is not None and before.tag == TEXT and not before.text().strip():
            before = before.prev
        opens = before.tag == "br" if before else sup.parent is not None and sup.parent.tag != "span"
        if opens and sup.next is not None and any(map(str.isalpha, sup.next.text()[:20])):
            marks.add(sup.text().strip())
    known = page.memo["note marks"] = frozenset(marks)
    return known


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
