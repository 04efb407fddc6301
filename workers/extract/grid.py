"""A table's cells in their slots."""

import re

from workers.extract.document import Document
from workers.extract.nodes import CELL_ROLES, Node
from workers.extract.styles import BLANK, FADED, REMOVED
from workers.limits.deadline import checkpoint
from workers.limits.sizes import MAX_CELLS, TooLarge

TABLES = 'table, [role="table"], [role="grid"], [role="treegrid"]'
MAX_COLUMNS = 1000  # spans stop here; cells do not
Line = list[Node | None]
Lines = list[tuple[Node, Line]]
_ARIA_CELLS = ", ".join(f'[role="{role}"]' for role in sorted(CELL_ROLES))


def grids(document: Document) -> list[tuple[Node, Lines]]:
    """Each table with its grid. Raises TooLarge, which `check_cells` has ruled out for an opened page."""
    if "grids" not in document.memo:
        found, room = [], MAX_CELLS
        for table in document.select(TABLES):
            lines = grid(document, table, room)
            room -= len(lines) * len(lines[0][1]) if lines else 0
            found.append((table, lines))
        document.memo["grids"] = found
    tables: list[tuple[Node, Lines]] = document.memo["grids"]
    return tables


def check_cells(document: Document, tags: int) -> None:
    """Lays the tables out now if they could be past the limit."""
    if tags * (tags + 2 * MAX_COLUMNS) > 4 * MAX_CELLS:
        rows = len(document.select('tr, [role="row"]'))
        if rows * (tags + MAX_COLUMNS) > MAX_CELLS:
            grids(document)


def grid(document: Document, table: Node, room: int = MAX_CELLS) -> Lines:
    """Each visible row with one cell per column; a spanning cell stands in every slot that it covers."""
    lines: Lines = []
    hanging: dict[int, tuple[Node, int]] = {}
    starts: set[int] = set()
    section, width = None, 0
    for row, cells in _rows(document, table):
        checkpoint()
        if row.tag == "tr" and row.parent is not None and row.parent.mem_id != section:
            section, hanging = row.parent.mem_id, {}
        slots: dict[int, Node | None] = {column: cell for column, (cell, _) in hanging.items()}
        hanging = {column: (cell, left - 1) for column, (cell, left) in hanging.items() if left != 1}
        column = 0
        for cell in cells:
            effects, attributes = document.effects(cell), cell.attributes
            if effects & REMOVED:
                continue
            across = down = 1
            if attributes:
                across = _span(attributes.get("colspan") or attributes.get("aria-colspan"))
                down = _span(attributes.get("rowspan") or attributes.get("aria-rowspan"))  # 0: to the end
                column = max(column, min(_span(attributes.get("aria-colindex")), MAX_COLUMNS) - 1)
            while column in slots:
                column += 1
            starts.add(column)
            blank = effects & (BLANK | FADED) and cell.tag != "th"
            for _ in range(max(min(across, MAX_COLUMNS - column), 1)):
                slots[column] = None if blank else cell
                if down != 1:
                    hanging[column] = (cell, down - 1)
                column += 1
        if column:
            lines.append((row, [slots.get(index) for index in range(max(slots) + 1)]))
            width = max(width, len(lines[-1][1]))
            # A span that overshoots the table counts only in its own row.
            room -= len(slots)
            if room < 0 or len(lines) * len(starts) > MAX_CELLS:
                raise TooLarge(f"its tables have over {MAX_CELLS:,} cells, with spans filled in")
    # A column in which no cell starts has no width.
    shown = sorted(starts - _collapsed(document, table))
    if len(shown) == width:
        return [(row, line + [None] * (width - len(line))) for row, line in lines]
    return [(row, [line[x] if x < len(line) else None for x in shown]) for row, line in lines]


def _span(value: str | None) -> int:
    digits = re.match(r"\s*\+?(\d{1,6})", value) if value else None
    return int(digits[1]) if digits else 1


def _collapsed(document: Document, table: Node) -> set[int]:
    columns, start = set[int](), 0
    for col in (col for group in table.iter() if group.tag == "colgroup" for col in group.iter()):
        end = min(start + max(_span(col.attributes.get("span")), 1), MAX_COLUMNS)
        if document.effects(col) & BLANK:
            columns.update(range(start, end))
        start = end
    return columns


def _rows(document: Document, table: Node) -> list[tuple[Node, list[Node]]]:
    if table.tag != "table":
        return _aria_rows(document, table)
    # A footer holds totals or repeats the header; neither is a record.
    heads = [child for child in table.iter() if child.tag == "thead"]
    bodies = [child for child in table.iter() if child.tag == "tbody"]
    # A lone hidden body is waiting for a script to show it.
    bodies = [body for body in bodies if not document.is_hidden(body)] or bodies
    if len(heads) > 1:
        sections = sorted(heads + bodies, key=lambda section: document.order[section.mem_id])
    else:
        sections = heads + bodies
    return [
        (row, [cell for cell in row.iter() if cell.tag in ("td", "th")])
        for section in sections
        for row in section.iter()
        if row.tag == "tr" and (not document.is_hidden(row) or (section.tag == "thead" and _is_alone(row)))
    ]


def _is_alone(row: Node) -> bool:
    return row.parent is not None and sum(each.tag == "tr" for each in row.parent.iter()) == 1


def _aria_rows(document: Document, table: Node) -> list[tuple[Node, list[Node]]]:
    rows: dict[str | int, tuple[Node, list[Node]]] = {}
    for row in table.css('[role="row"]'):
        checkpoint()
        if _owner(row, ("table", "grid", "treegrid")) == table.mem_id and not document.is_hidden(row):
            cells = [cell for cell in row.css(_ARIA_CELLS) if _owner(cell, ("row",)) == row.mem_id]
            # Pinned columns are a second element with the same row number.
            _, known = rows.setdefault(row.attributes.get("aria-rowindex") or row.mem_id, (row, []))
            known += cells or row.iter()
            known.sort(key=lambda cell: _span(cell.attributes.get("aria-colindex")))
    return list(rows.values())


def _owner(node: Node, roles: tuple[str, ...]) -> int | None:
    at = node.parent
    while at is not None and not (at.is_element_node and at.attributes.get("role") in roles):
        at = at.parent
    return None if at is None else at.mem_id
