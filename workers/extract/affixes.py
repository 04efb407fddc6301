"""Signs in cells of their own: accounts line their figures up by setting "$" and ")" apart."""

import re
from collections.abc import Sequence

from workers.extract.grid import Line
from workers.extract.nodes import Node

_BEFORE = re.compile(r"(?:(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF)? ?[(+−–-]? ?[$€£]?)")
_AFTER = re.compile(r"%?\)?%?|[€£$₽]|EUR|CHF|kr|zł")


def _text(cell: Node | None) -> str:
    return "" if cell is None else cell.text().strip()


def _is_sign(text: str) -> bool:
    return len(text) < 6 and bool(_BEFORE.fullmatch(text) or _AFTER.fullmatch(text))


def split_amounts(head: Sequence[Line], lines: Sequence[Line]) -> list[range]:
    """The stretches of columns that hold one amount between them."""
    tops = [
        tuple(cell.mem_id for cell in cells if cell is not None and _text(cell))
        for cells in zip(*head, strict=True)
    ]
    groups: list[range] = []
    opens = False  # the last column has only signs that come before a figure
    for index, top in enumerate(tops):
        signs = set() if top else _only_signs(lines, index)
        closes = bool(signs) and all(_AFTER.fullmatch(sign) for sign in signs) and not signs & {"$", "£"}
        follows_figure = bool(index) and _text(lines[0][index - 1]).rstrip(")")[-1:].isdigit()
        closes = closes and follows_figure
        # A header may stand over the sign, with none over the figure.
        is_headless = index > 0 and not top and bool(tops[index - 1]) and bool(_only_signs(lines, index - 1))
        if groups and (opens or closes or is_headless or (top and top == tops[index - 1])):
            groups[-1] = range(groups[-1].start, index + 1)
        else:
            groups.append(range(index, index + 1))
        opens = not closes and bool(signs) and not signs <= set("+−–-")
    return [group for group in groups if len(group) > 1 and _is_one_amount(lines, group)]


def _only_signs(lines: Sequence[Line], index: int) -> set[str]:
    signs = set()
    for line in lines:
        cell = line[index]
        # A figure with no sign may spread into the sign's column.
        if cell is not None and "colspan" not in cell.attributes and (text := _text(cell)):
            if not _is_sign(text):
                return set()
            signs.add(text)
    return signs


def parts_of(line: Line, group: range) -> list[Node]:
    """The cells of the stretch that show anything."""
    cells = (line[index] for index in group)
    return list({cell.mem_id: cell for cell in cells if cell is not None and _text(cell)}.values())


def figure_among(parts: list[Node]) -> Node:
    return next((part for part in parts if not _is_sign(_text(part))), parts[-1])


def _is_one_amount(lines: Sequence[Line], group: range) -> bool:
    has_signs = False
    for line in lines:
        texts = list(map(_text, parts_of(line, group)))
        figures = [text for text in texts if not _is_sign(text)]
        if len(figures) > 1:
            return False
        # A dash beside a figure may only say that its own column is empty.
        if len(texts) > 1 and any(map(str.isdigit, "".join(figures))):
            has_signs = has_signs or any(_is_sign(text) and text not in "–-" for text in texts)
    return has_signs
