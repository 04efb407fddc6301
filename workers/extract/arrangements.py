"""Tables in which one printed row holds several records."""

import re
from dataclasses import replace

from skills.recipe import Records
from workers.extract.document import Document
from workers.extract.tables import Row, Table, tables, without_totals

CROSS_HEADERS = ("row heading", "column heading", "value")
_COPY = re.compile(r" \(\d+\)$")


def arranged(document: Document, rule: Records) -> list[Table]:
    """The page's tables with one record to a row, as the rule sees them."""
    plain = tables(document, rule.transposed)
    if not rule.arrangement:
        return plain
    key = (rule.arrangement, rule.transposed)
    if key not in document.memo:
        arrange = _stacked if rule.arrangement == "side_by_side" else _melted
        document.memo[key] = [each for table in plain if (each := arrange(table))]
    found: list[Table] = document.memo[key]
    return found


def _stacked(table: Table) -> Table | None:
    """A long list may be set in several groups of the same columns, to save height."""
    named = [index for index, cell in enumerate(table.head) if cell is not None and cell.text(strip=True)]
    names = [_COPY.sub("", table.headers[index]) for index in named]
    width = names.index(names[0], 1) if names[0:1] and names[0] in names[1:] else 0
    if width < 2 or names != names[:width] * (len(names) // width):
        return None
    groups = [named[start : start + width] for start in range(0, len(named), width)]
    parts = (row._replace(cells=[row.cells[i] for i in group]) for group in groups for row in table.rows)
    rows = [row for row in parts if any(cell is not None and cell.text(strip=True) for cell in row.cells)]
    stacked = [[line[index] for index in groups[0]] for line in table.stacked]
    return without_totals(
        replace(
            table, headers=names[:width], rows=rows, head=stacked[-1], stacked=stacked, notes={}, reworded={}
        )
    )


def _is_valued(table: Table, index: int, header: str) -> bool:
    cell = table.head[index]
    return cell is not None and any(map(str.isdigit, cell.text())) and len(header) < 40


def _melted(table: Table) -> Table | None:
    """Where the headers are values too, such as years, each filled cell is a record."""
    valued = [
        index for index, header in enumerate(table.headers) if index and _is_valued(table, index, header)
    ]
    if len(valued) < 3 or len(valued) < 0.7 * (len(table.headers) - 1):
        return None
    rows = [
        Row([row.cells[0], table.head[index], cell], row.group, row.anchor)
        for row in table.rows
        for index in valued
        if (cell := row.cells[index]) is not None and cell.text(strip=True)
    ]
    return replace(
        table, headers=list(CROSS_HEADERS), rows=rows, head=[None] * 3, stacked=[], notes={}, reworded={}
    )
