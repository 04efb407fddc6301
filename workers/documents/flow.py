"""Pages of lines and tables, joined into one run of headings, paragraphs and whole tables."""

import re
from collections import Counter
from typing import NamedTuple

from workers.documents.lines import Line, overlap
from workers.documents.markup import RAISE, Block, Cell, Cells, Grid, Text

_NEW_ITEM = re.compile(rf"[•◦▪■●‣{RAISE}]|[-*–] |\d+[.)] |[^.:]{{1,30}}: ")


class Sheet(NamedTuple):
    """One printed page."""

    at: str
    items: list[Line | Grid]
    margins: list[Line]  # running heads and page numbers


def flow(sheets: list[Sheet], keep_lines: bool = False) -> list[Block]:
    sizes: Counter[int] = Counter()
    for line in (item for sheet in sheets for item in sheet.items if isinstance(item, Line)):
        sizes[round(line.size)] += len(line.text)
    usual = max(sizes, key=sizes.__getitem__, default=10)
    blocks: list[Block] = []
    unfinished: Grid | None = None
    for sheet in sheets:
        page = _paragraphs(sheet, usual, keep_lines)
        last, trailing = None, 0
        for index, block in enumerate(page):
            if isinstance(block, Grid):
                above = page[index - 1] if index else None
                if isinstance(above, Text) and len(above.text) < 250 and not block.caption:
                    block.caption = above.text
                if unfinished and index <= 2 and _join(unfinished, block):
                    last, trailing, unfinished = unfinished, 0, None
                    continue
                if len(block.head) + len(block.body) > 1 or (block.head_is_marked and index == len(page) - 1):
                    last, trailing, unfinished = block, 0, None
                    blocks.append(block)
                    continue
                cells = dict.fromkeys((block.head or block.body)[0])
                block = Text(" ".join(cell.text for cell in cells), sheet.at)
            trailing += 1
            blocks.append(block)
        unfinished = last if trailing <= 4 else None
        blocks += [Text(line.text, sheet.at, "footer") for line in sheet.margins]
    return blocks


def _paragraphs(sheet: Sheet, usual: float, keep_lines: bool) -> list[Block]:
    blocks: list[Block] = []
    above: Line | None = None
    for item in sheet.items:
        if isinstance(item, Grid):
            blocks.append(item)
            above = None
            continue
        last = blocks[-1] if blocks else None
        if above and isinstance(last, Text) and _runs_on(above, item):
            broken = keep_lines or _NEW_ITEM.match(item.text)
            blocks[-1] = last._replace(text=last.text + ("\n" if broken else " ") + item.text)
        else:
            ratio = item.size / max(usual, 1)
            tag = "h1" if ratio > 1.6 else "h2" if ratio > 1.15 else "h3" if item.bold else "p"
            blocks.append(Text(item.text, sheet.at, tag))
        above = item
    return blocks


def _runs_on(above: Line, line: Line) -> bool:
    alike = abs(above.size - line.size) < 1 and above.bold == line.bold
    return alike and -line.size < line.top - above.bottom < 0.6 * line.size


def _texts(rows: list[Cells]) -> list[list[str]]:
    return [[cell.text for cell in row] for row in rows]


def _join(table: Grid, rest: Grid) -> bool:
    """Adds `rest` to the table of the page before, if it is more of its rows or of its columns."""
    same_title = not rest.caption or rest.caption.startswith(table.caption or "\0")
    if rest.head and _texts(rest.head) == _texts(table.head):
        if same_title:
            table.body += rest.body
        return same_title
    if rest.head and table.head and same_title and _has_same_names(table, rest):
        _widen(table, rest)
        return True
    places = _places(table, rest)
    if rest.head_is_marked or not places or (rest.head and not same_title):
        return False
    for row in rest.head + rest.body:
        placed = dict(zip(places, row, strict=True))
        table.body.append([placed.get(x) or Cell(at=row[0].at) for x in range(len(table.columns))])
    return True


def _has_same_names(table: Grid, rest: Grid) -> bool:
    names = [[row[0].text for row in grid.body] for grid in (table, rest)]
    return len(set(names[0])) > 1 and names[0] == names[1]


def _widen(table: Grid, rest: Grid) -> None:
    for grid, other in ((table, rest), (rest, table)):
        while len(grid.head) < len(other.head):
            grid.head.insert(0, [Cell(at=cell.at) for cell in grid.head[0]])
    for row, more in zip(table.head + table.body, rest.head + rest.body, strict=True):
        row += [row[-1] if cell is more[0] else cell for cell in more[1:]]
    table.columns = []


def _places(table: Grid, rest: Grid) -> list[int]:
    """For each column of `rest`, the table's column that it lies under; empty if they do not line up."""
    old, new = table.columns, rest.columns
    if not old:
        return []
    # Facing pages have different margins.
    for shift in (0, old[0][0] - new[0][0]):
        hits = [
            [x for x, column in enumerate(old) if overlap((left + shift, right + shift), column) > 0]
            for left, right in new
        ]
        places = [hit[0] for hit in hits if len(hit) == 1]
        if len(set(places)) == len(new) and 2 * len(new) > len(old):
            return places
    return []
