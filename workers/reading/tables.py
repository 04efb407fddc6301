"""A table as a person sees it: spans filled in, headers stacked, group rows set apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from workers.reading.document import Document, Node, squash

HEADER_JOIN = " > "
MAX_COLUMNS = 1000
_Line = list[Node | None]


class Row(NamedTuple):
    cells: _Line
    group: Node | None
    anchor: Node  # the element that places the row on its page


@dataclass
class Table:
    """A stretch of rows under one set of headers."""

    node: Node
    headers: list[str]
    rows: list[Row] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.columns = {header_key(header): index for index, header in enumerate(self.headers)}


def header_key(header: str) -> str:
    return "".join(header.casefold().split()).rstrip(":：")


def tables(document: Document, transposed: bool = False) -> list[Table]:
    """The page's tables that have headers."""
    key = ("tables", transposed)
    if key not in document.memo:
        nodes = document.select('table, [role="table"], [role="grid"]')
        document.memo[key] = [table for node in nodes for table in _read(document, node, transposed)]
    found: list[Table] = document.memo[key]
    return found


def _row_nodes(table: Node) -> list[Node]:
    if table.tag != "table":
        return table.css('[role="row"]')
    # A footer holds totals or repeats the header; neither is a record.
    sections = [child for child in table.iter() if child.tag in ("thead", "tbody")]
    sections.sort(key=lambda section: section.tag != "thead")
    return [row for section in sections for row in section.iter() if row.tag == "tr"]


def _span(cell: Node, name: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", cell.attributes.get(name) or "")
    return int(digits[1]) if digits else 1


def grid(document: Document, table: Node) -> list[tuple[Node, _Line]]:
    """Each visible row with one cell per column; a spanning cell stands in every slot that it covers."""
    lines: list[tuple[Node, _Line]] = []
    hanging: dict[int, tuple[Node, int]] = {}
    section = None
    for row in _row_nodes(table):
        if row.parent is not None and row.parent.mem_id != section:
            section, hanging = row.parent.mem_id, {}
        if document.is_hidden(row):
            continue
        slots = {column: cell for column, (cell, _) in hanging.items()}
        hanging = {column: (cell, left - 1) for column, (cell, left) in hanging.items() if left != 1}
        column = 0
        for cell in row.iter():
            if (cell.tag not in ("td", "th") and row.tag == "tr") or document.is_hidden(cell):
                continue
            while column in slots:
                column += 1
            down = _span(cell, "rowspan")  # 0 means to the end of the section
            for _ in range(min(max(_span(cell, "colspan"), 1), MAX_COLUMNS)):
                slots[column] = cell
                if down != 1:
                    hanging[column] = (cell, down - 1)
                column += 1
        if slots:
            lines.append((row, [slots.get(index) for index in range(max(slots) + 1)]))
    return lines


def _read(document: Document, node: Node, transposed: bool) -> Iterator[Table]:
    lines = grid(document, node)
    width = max((len(line) for _, line in lines), default=0)
    lines = [(row, line + [None] * (width - len(line))) for row, line in lines]
    if transposed:
        body = [line for _, line in lines if not _is_one_cell(line)]
        lines = [(node, list(column)) for column in zip(*body, strict=True)]
    table: Table | None = None
    stacked: list[_Line] = []
    group: Node | None = None
    for index, (row, line) in enumerate(lines):
        if _is_one_cell(line) and (table or stacked or index + 1 < len(lines)) and _is_group_row(line, table):
            group = line[0]
        elif _is_header(
            document, row, line, first=table is None and not stacked, below=lines[index + 1 : index + 4]
        ):
            stacked.append(line)
        else:
            if stacked:
                headers = _stack(document, stacked)
                if table is None or headers != table.headers:
                    if table and table.rows:
                        yield table
                    table = Table(node, headers)
                stacked = []
            if table is None:
                if index >= 2:
                    return
            elif not _repeats(line, table.headers):
                table.rows.append(Row(line, group, row))
    if table and table.rows:
        yield table


def _is_one_cell(line: _Line) -> bool:
    return len(line) > 1 and len({cell.mem_id for cell in line if cell is not None}) == 1


def _is_group_row(line: _Line, table: Table | None) -> bool:
    """A lone plain cell that spans nothing is a row whose other cells were left out."""
    return line[1] is not None or table is None or (line[0] is not None and line[0].tag == "th")


def _is_header(
    document: Document, row: Node, line: _Line, first: bool, below: list[tuple[Node, _Line]]
) -> bool:
    if row.parent is not None and row.parent.tag == "thead":
        return True
    cells = [cell for cell in line if cell is not None]
    if cells and cells[-1].tag == "td" and not first and cells[-1].text(strip=True):
        return False
    filled = [cell for cell in cells if cell.text(strip=True)]
    if filled and all(cell.tag == "th" or cell.attributes.get("role") == "columnheader" for cell in filled):
        # A row header beside empty cells is a record that has no values.
        return len(filled) > 1 or all(cell.tag != "td" for cell in cells) or (first and cells[0].tag == "td")
    if not first or len(filled) < 2 or any(cell.tag == "th" for cell in filled):
        return False
    texts = [document.text([cell]) for cell in filled]
    if any(len(text) > 40 or not any(map(str.isalpha, text)) or text.endswith(":") for text in texts):
        return False
    if all(_is_bold(cell) for cell in filled):
        return True
    # Words over a column of figures are a header, however they are marked up.
    return len(below) > 1 and any(
        top is not None
        and not any(map(str.isdigit, top.text()))
        and all(
            (cell := other[index]) is not None and any(map(str.isdigit, cell.text())) for _, other in below
        )
        for index, top in enumerate(line)
    )


def _is_bold(cell: Node) -> bool:
    bold = cell.css_first("b, strong")
    return bold is not None and bold.text(strip=True) == cell.text(strip=True)


def _stack(document: Document, lines: list[_Line]) -> list[str]:
    headers: list[str] = []
    for index, cells in enumerate(zip(*lines, strict=True)):
        texts = (_header_text(document, cell) for cell in cells if cell is not None)
        header = base = HEADER_JOIN.join(dict.fromkeys(filter(None, texts))) or f"column {index + 1}"
        copies = 1
        while header in headers:
            copies += 1
            header = f"{base} ({copies})"
        headers.append(header)
    return headers


def _header_text(document: Document, cell: Node) -> str:
    text = squash(document.text([cell])).strip(" ▲▼↑↓↕⇅")
    if not text and (picture := cell.css_first("[alt], [title], [aria-label]")):
        attributes = picture.attributes
        return squash(attributes.get("alt") or attributes.get("title") or attributes.get("aria-label") or "")
    return text


def _repeats(line: _Line, headers: list[str]) -> bool:
    return len(line) > 1 and all(
        cell is not None and squash(cell.text()) == header for cell, header in zip(line, headers, strict=True)
    )
