"""The blocks that every format is read into, and their HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from workers.page import FailureKind

# Raised text stands between these two, which Unicode sets aside for a program's own use.
RAISE, LOWER = "\ufdd0", "\ufdd1"
_RAISED = re.compile(f"{RAISE}.*?{LOWER}")
_FIGURE = re.compile(r"[(<>~±+\-−–$€£¥ ]*[.,]?\d[\d.,' ]*[%)*†‡ ]*")
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
_TAGS = {ord(RAISE): "<sup>", ord(LOWER): "</sup>", ord("\n"): "<br>"}
Span = tuple[float, float]


class Unreadable(Exception):
    def __init__(self, reason: str, kind: FailureKind = "refused") -> None:
        super().__init__(reason)
        self.kind = kind


class Converted(NamedTuple):
    html: str
    warnings: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Cell:
    """A merged cell is one object that stands in each of its slots."""

    text: str = ""
    at: str = ""
    bold: bool = False
    indent: int = 0
    href: str = ""


Cells = list[Cell]


class Text(NamedTuple):
    text: str
    at: str
    tag: str = "p"


@dataclass
class Grid:
    head: list[Cells]
    body: list[Cells]
    caption: str = ""
    columns: list[Span] = field(default_factory=list)  # where they lie on a printed page
    head_is_marked: bool = False  # by a rule or by bold type, rather than by coming first


Block = Text | Grid


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(_RAISED.sub("", text)))


def is_amount(text: str) -> bool:
    """A figure that is unlikely to be a column's name."""
    return is_figure(text) and not _YEAR.fullmatch(_RAISED.sub("", text))


def html_of(blocks: list[Block], language: str = "", next_page: str = "") -> str:
    parts = [f'<!doctype html><html lang="{language}"><body>']
    for block in blocks:
        if isinstance(block, Text):
            parts.append(f"<{block.tag}{_at(block.at)}>{_inline(block.text)}</{block.tag}>")
        else:
            parts.extend(_table(block))
    if next_page:
        parts.append(f'<nav><a rel="next" href="{escape(next_page)}">Next</a></nav>')
    return "\n".join(parts)


def _table(grid: Grid) -> Iterator[str]:
    first = (grid.head or grid.body)[0]
    yield f"<table{_at(first[0].at)}>"
    if grid.caption:
        yield f"<caption>{_inline(grid.caption)}</caption>"
    # Blank headers make the columns addressable by number. Two columns without any are labels and values.
    head = grid.head or ([[Cell() for _ in first]] if len(first) > 2 else [])
    yield from ("<thead>", *_rows(head, "th"), "</thead><tbody>", *_rows(grid.body, "td"), "</tbody></table>")


def _rows(rows: list[Cells], tag: str) -> Iterator[str]:
    for y, row in enumerate(rows):
        parts = [f"<tr{_at(row[0].at)}>"]
        for x, cell in enumerate(row):
            if (x and row[x - 1] is cell) or (y and rows[y - 1][x] is cell):
                continue
            across = down = 1
            while x + across < len(row) and row[x + across] is cell:
                across += 1
            while y + down < len(rows) and rows[y + down][x] is cell:
                down += 1
            attributes = (
                (f' colspan="{across}"' if across > 1 else "")
                + (f' rowspan="{down}"' if down > 1 else "")
                + (f' class="indent-{cell.indent}"' if cell.indent else "")
                + (_at(cell.at) if cell.at != row[0].at else "")
            )
            text = _inline(cell.text)
            text = f'<a href="{escape(cell.href)}">{text}</a>' if cell.href else text
            text = f"<b>{text}</b>" if cell.bold and tag == "td" else text
            parts.append(f"<{tag}{attributes}>{text}</{tag}>")
        yield "".join(parts) + "</tr>"


def _at(at: str) -> str:
    return f' data-at="{escape(at)}"' if at else ""


def _inline(text: str) -> str:
    return escape(text, quote=False).translate(_TAGS)
