"""A table as a person sees it: spans filled in, headers stacked, group rows set apart."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from workers.extract.affixes import figure_among, parts_of, split_amounts
from workers.extract.document import Document
from workers.extract.grid import MAX_COLUMNS, Line, Lines, grids
from workers.extract.nodes import TEXT, Node, squash
from workers.extract.totals import total_rows
from workers.limits.deadline import checkpoint

HEADER_JOIN = " > "
_DITTO_MARK = r"""[-–— ]*(?:["〃″”“„»]|''|,,)[-–— ]*|ditto|do\.|idem|同上"""
_DITTO = re.compile(_DITTO_MARK, re.IGNORECASE)
_ANY_DITTO = re.compile(rf"\n(?:{_DITTO_MARK})\n", re.IGNORECASE)
_TICKS = {"", "X", "x", "✓", "✔"}
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Row(NamedTuple):
    cells: Line
    group: Node | None
    anchor: Node  # the element that places the row on its page


@dataclass
class Table:
    """A stretch of rows under one set of headers."""

    node: Node
    headers: list[str]
    rows: list[Row] = field(default_factory=list)
    head: Line = field(default_factory=list)  # the lowest line of header cells
    stacked: list[Line] = field(default_factory=list)  # all the lines of header cells
    titles: list[Node] = field(default_factory=list)  # cells that span it, above the headers
    totals: int = 0  # rows that were left out for summing others up
    # By a figure's cell: that cell and those of its signs.
    signs: dict[int, list[Node]] = field(default_factory=dict)
    reworded: dict[str, str] = field(default_factory=dict)  # a recipe's header, and what stands for it here
    notes: dict[tuple[str, int | None], tuple[str, str]] = field(default_factory=dict)  # kept by `context`

    def __post_init__(self) -> None:
        self.columns = {header_key(header): index for index, header in enumerate(self.headers)}


def header_key(header: str) -> str:
    return "".join(header.casefold().split()).rstrip(":：")


def tables(document: Document, transposed: bool = False) -> list[Table]:
    """The page's tables that have headers."""
    key = ("tables", transposed)
    if key not in document.memo:
        document.memo[key] = [
            table for node, lines in _rejoined(document) for table in _read(document, node, lines, transposed)
        ]
    found: list[Table] = document.memo[key]
    return found


def _rejoined(document: Document) -> Iterator[tuple[Node, Lines]]:
    """A header that stays in view while the rows scroll is a table of its own, just before theirs."""
    head: Lines = []
    for node, lines in grids(document):
        if not lines:
            continue
        own_header = _is_header(document, *lines[0], first=True, below=[]) and _has_words(lines[0][1])
        if head and not own_header:
            width = len(lines[0][1])
            # The header may have one more cell, over the scroll bar.
            if len(head[0][1]) >= width and not any(_has_words(line[width:]) for _, line in head):
                lines = [(row, line[:width]) for row, line in head] + lines
        only_header = own_header and len(lines) <= 3
        only_header = only_header and all(_is_header(document, *each, first=True, below=[]) for each in lines)
        head = lines if only_header else []
        yield node, lines


def _has_words(line: Line) -> bool:
    return any(cell is not None and cell.text().strip() for cell in line)


def _is_spacer(document: Document, row: Node, line: Line) -> bool:
    checkpoint()
    if _has_words(line) or row.css_first("a[href]") or (row.parent is not None and row.parent.tag == "thead"):
        return False
    return not any(cell is not None and document.text([cell]) for cell in line)


def _read(document: Document, node: Node, lines: Lines, transposed: bool) -> Iterator[Table]:
    if transposed and len(lines) > MAX_COLUMNS:
        return
    lines = [(row, line) for row, line in lines if not _is_spacer(document, row, line)]
    if transposed:
        body = [line for _, line in lines if not _is_one_cell(line)]
        lines = [(node, list(column)) for column in zip(*body, strict=True)]
    has_marks = not transposed and has_ditto(node)
    titles = [line[0] for line in takewhile(_is_one_cell, (line for _, line in lines)) if line[0]]
    footers = 0 if transposed else _footer_totals(node)
    for table, head in _stretches(document, node, lines):
        if has_marks:
            _fill_ditto(table.rows)
        _hide_repeated_labels(document, table)
        table = _without_spacers(document, _with_signs_joined(document, table, head))
        table.titles, table.totals, footers = titles, footers, 0
        yield without_totals(table)


def has_ditto(table: Node) -> bool:
    return bool(_ANY_DITTO.search(f"\n{table.text(separator=chr(10), strip=True)}\n"))


def without_totals(table: Table) -> Table:
    totals = total_rows([row.cells for row in table.rows], [row.anchor for row in table.rows])
    if totals:
        table.rows = [row for at, row in enumerate(table.rows) if at not in totals]
        table.totals += len(totals)
    return table


def _footer_totals(node: Node) -> int:
    """The grid has no footer, so its rows of figures are counted here."""
    rows = (row for part in node.iter() if part.tag == "tfoot" for row in part.iter())
    return sum(
        any(
            _FIGURE.fullmatch(_plain(cell))
            for cell in list(row.iter())[1:]
            if not _YEAR.fullmatch(_plain(cell))
        )
        for row in rows
    )


def _with_signs_joined(document: Document, table: Table, head: list[Line]) -> Table:
    table.stacked = head
    groups = split_amounts(head, [row.cells for row in table.rows])
    if not groups:
        return table
    signs = {}
    lines, head = [list(row.cells) for row in table.rows], [list(line) for line in head]
    for group in reversed(groups):
        for line in lines:
            parts = parts_of(line, group)
            figure = figure_among(parts) if parts else None
            if figure is not None and len(parts) > 1 and any(map(str.isdigit, figure.text())):
                signs[figure.mem_id] = parts
            line[group.start : group.stop] = [figure]
        for line in head:
            line[group.start : group.stop] = [next(iter(parts_of(line, group)), None)]
    rows = [row._replace(cells=line) for row, line in zip(table.rows, lines, strict=True)]
    return Table(table.node, _stack(document, head), rows, head[-1], head, signs=signs)


def _stretches(document: Document, node: Node, lines: Lines) -> Iterator[tuple[Table, list[Line]]]:
    table: Table | None = None
    head: list[Line] = []
    stacked: list[Line] = []
    repeats: list[list[str]] = []
    group: Node | None = None
    strays = 0
    for index, (row, line) in enumerate(lines):
        checkpoint()
        first = table is None and not stacked
        if _is_one_cell(line) and (not first or index + 1 < len(lines)) and _is_group_row(line, not first):
            group = line[0]
        elif (
            table
            and not stacked
            and _repeats(line, repeats)
            and not _is_header(document, row, line, False, [])
        ):
            continue
        elif (table is None and _is_bold_years(line)) or (
            _is_header(document, row, line, first, lines[index + 1 : index + 4])
            and not (table and _is_emphasised_record(line, table))
        ):
            stacked.append(line)
        else:
            if stacked:
                headers = _stack(document, stacked)
                if table is None or not (
                    headers == table.headers or all(_repeats(s, repeats) for s in stacked)
                ):
                    if table and table.rows:
                        yield table, head
                    table, head = Table(node, headers, [], stacked[-1]), stacked
                    repeats = [[_plain(cell) for cell in each] for each in head]
                stacked = []
            if table:
                table.rows.append(Row(line, group, row))
            elif (strays := strays + 1) > 2:
                return
    if table and table.rows:
        yield table, head


def _is_emphasised_record(line: Line, table: Table) -> bool:
    """Header cells that hold figures where the header has none, as a subtotal's do."""
    return bool(table.rows) and any(
        _FIGURE.fullmatch(_plain(cell)) and _FIGURE.fullmatch(_plain(above)) and not re.search(r"\d", header)
        for cell, above, header in zip(line, table.rows[-1].cells, table.headers, strict=True)
    )


def _fill_ditto(rows: list[Row]) -> None:
    for index in range(1, len(rows)):
        checkpoint()
        cells = rows[index].cells
        # Under another sign, a quotation mark is just the next sign.
        filled = [
            above if _DITTO.fullmatch(_plain(cell)) and any(map(str.isalnum, _plain(above))) else cell
            for cell, above in zip(cells, rows[index - 1].cells, strict=True)
        ]
        rows[index] = rows[index]._replace(cells=filled)


def _hide_repeated_labels(document: Document, table: Table) -> None:
    """For narrow screens, every filled cell of a column may open with a copy of its header."""
    for index, header in enumerate(table.headers):
        name, labels = header_key(header.rpartition(HEADER_JOIN)[2]), []
        for row in table.rows:
            label = _opening_element(row.cells[index])
            if label is not None and header_key(label.text()) == name:
                labels.append(label)
            elif _plain(row.cells[index]):
                break
        else:
            # A column of links that each say "Details" under "Details" has nothing else to show.
            if any(_plain(label.parent) != _plain(label) for label in labels):
                for label in labels:
                    document.hide(label)


def _opening_element(cell: Node | None) -> Node | None:
    node = cell.first_child if cell is not None else None
    if node is not None and node.tag == TEXT and not node.text().strip():
        node = node.next
    return node if node is not None and node.is_element_node and node.tag != "a" else None


def _without_spacers(document: Document, table: Table) -> Table:
    """Where one header spans a value and an empty cell, it names the value."""
    head = table.stacked
    tops = [tuple(cell and cell.mem_id for cell in cells) for cells in zip(*head, strict=True)]
    shared = Counter(tops)
    kept = []
    for index, top in enumerate(tops):
        cells = (row.cells[index] for row in table.rows)
        if (
            shared[top] > 1
            and any(top)
            and not any(c and (document.text([c]) or c.css_first("a, img[alt]")) for c in cells)
        ):
            shared[top] -= 1
        else:
            kept.append(index)
    if len(kept) == len(tops):
        return table
    rows = [row._replace(cells=[row.cells[index] for index in kept]) for row in table.rows]
    head = [[line[index] for index in kept] for line in head]
    return Table(table.node, _stack(document, head), rows, head[-1], head, signs=table.signs)


def _plain(cell: Node | None) -> str:
    return "" if cell is None else squash(cell.text())


def _is_one_cell(line: Line) -> bool:
    if len(line) > 1 and line[0] is not None and line[1] is not None and line[0].mem_id != line[1].mem_id:
        return False
    return len(line) > 1 and len({cell.mem_id for cell in line if cell is not None}) == 1


def _is_group_row(line: Line, under_header: bool) -> bool:
    """A lone plain cell that spans nothing is a row whose other cells were left out."""
    return not under_header or (line[0] is not None and (line[1] is not None or line[0].tag == "th"))


def _is_header(document: Document, row: Node, line: Line, first: bool, below: Lines) -> bool:
    if row.parent is not None and row.parent.tag == "thead":
        # A <thead> that is never closed holds the records too.
        table = row.parent.parent
        if first or row.css_first("td") is None or (table and any(s.tag == "tbody" for s in table.iter())):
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
    # Words over a column of figures or of ticks are a header, however they are marked up.
    for index, top in enumerate(line if len(below) > 2 and len(filled) == len(cells) else ()):
        marks = {_plain(other[index]) for _, other in below}
        if len(_plain(top)) > 3 and any(marks) and marks <= _TICKS:
            return True
    return len(below) > 1 and any(
        top is not None
        and not any(map(str.isdigit, top.text()))
        and all(
            (cell := other[index]) is not None and any(map(str.isdigit, cell.text())) for _, other in below
        )
        for index, top in enumerate(line)
    )


def _is_bold_years(line: Line) -> bool:
    """As accounts head their columns."""
    cells = {cell.mem_id: cell for cell in line[1:] if cell is not None and _plain(cell)}.values()
    return len(cells) > 1 and all(_YEAR.fullmatch(_plain(cell)) and _is_bold(cell) for cell in cells)


def _is_bold(cell: Node) -> bool:
    bold = cell.css_first("b, strong")
    return bold is not None and bold.text(strip=True) == cell.text(strip=True)


def _stack(document: Document, lines: list[Line]) -> list[str]:
    headers: list[str] = []
    copies: Counter[str] = Counter()
    for index, cells in enumerate(zip(*lines, strict=True)):
        texts = (_header_text(document, cell) for cell in cells if cell is not None)
        header = HEADER_JOIN.join(dict.fromkeys(filter(None, texts))) or f"column {index + 1}"
        copies[key := header_key(header)] += 1
        headers.append(header if copies[key] == 1 else f"{header} ({copies[key]})")
    return headers


def _header_text(document: Document, cell: Node) -> str:
    text = squash(document.text([cell])).strip(" ▲▼↑↓↕⇅")
    if not text and (picture := cell.css_first("[alt], [title], [aria-label]")):
        attributes = picture.attributes
        return squash(attributes.get("alt") or attributes.get("title") or attributes.get("aria-label") or "")
    return text


def _repeats(line: Line, header_lines: list[list[str]]) -> bool:
    return len(line) > 1 and any(
        any(texts) and all(_plain(cell) == text for cell, text in zip(line, texts, strict=True))
        for texts in header_lines
    )
