"""Finding the titles, tables and notes among a sheet's rows."""

from typing import NamedTuple

from workers.documents.markup import Block, Cell, Cells, Grid, Text, Unreadable, is_amount, is_figure
from workers.limits.sizes import MAX_CELLS, MAX_ELEMENTS

_MAX_HEADER_ROWS = 4


class SheetRow(NamedTuple):
    cells: Cells
    after_gap: bool


def check_cells(count: int, rows: int = 0) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"it has over {MAX_CELLS:,} cells. Split it into smaller files", "too_large")
    if count + rows > MAX_ELEMENTS:  # each becomes one, so converting it first would be in vain
        reason = f"it has over {MAX_ELEMENTS:,} cells and rows together. Split it into smaller files"
        raise Unreadable(reason, "too_large")


def sheet_blocks(rows: list[SheetRow]) -> list[Block]:
    used = sorted({x for row in rows for x, cell in enumerate(row.cells) if cell.text})
    check_cells(len(used) * len(rows))
    runs: list[list[Cells]] = []
    for cells, after_gap in rows:
        if after_gap or not runs:
            runs.append([])
        runs[-1].append([cells[x] if x < len(cells) else Cell(at=cells[0].at) for x in used])
    blocks: list[Block] = []
    for index, run in enumerate(runs):
        last = blocks[-1] if blocks else None
        start = next((y for y, row in enumerate(run) if not _is_title(row)), len(run))
        if isinstance(last, Grid):
            # Blank rows also just space a table out.
            follows = run[start:] or (runs[index + 1] if index + 1 < len(runs) else [])
            if follows and not _is_title(follows[0]) and not _opens_table(follows[0], last):
                last.body += map(_as_group, run)
                continue
        elif index + 1 < len(runs) and len(run) < 20 and all(2 * len(_filled(r)) < len(used) for r in run):
            start = len(run)
        for row in run[:start]:
            filled = _filled(row)
            tag = "h2" if run[start:] or index + 1 < len(runs) else "p"
            blocks.append(Text(" ".join(cell.text for cell in filled), row[0].at, tag))
        if table := run[start:]:
            height = header_height(table)
            above = blocks[-1] if blocks else None
            caption = above.text if isinstance(above, Text) else ""
            blocks.append(Grid(table[:height], list(map(_as_group, table[height:])), caption))
    return blocks


def _filled(row: Cells) -> Cells:
    return [cell for cell in dict.fromkeys(row) if cell.text]


def _is_title(row: Cells) -> bool:
    return len(row) > 1 and _filled(row) == row[:1]


def _as_group(row: Cells) -> Cells:
    return row[:1] * len(row) if row[0].bold and _is_title(row) else row


def _opens_table(row: Cells, above: Grid) -> bool:
    """Whether the row is a header: bold unlike the rows above, or words wherever they have figures."""
    if not above.body or any(is_amount(cell.text) for cell in row):
        return False
    last = above.body[-1]
    if all(cell.bold for cell in _filled(row)) and not any(cell.bold for cell in last):
        return True
    under = [cell.text for cell, top in zip(row, last, strict=True) if is_amount(top.text) and cell.text]
    # Stand-ins for a missing figure, such as "n/a", are short and alike.
    return bool(under) and all(len(text) > 3 for text in under) and len(set(under)) == len(under)


def header_height(rows: list[Cells]) -> int:
    first = rows[0]
    alike = all(
        is_figure(top.text) == is_figure(cell.text) or not (top.text and cell.text)
        for row in rows[1:2]
        for top, cell in zip(first, row, strict=True)
    )
    if alike and first[0].text and not first[0].bold and any(is_amount(cell.text) for cell in first):
        return 0
    height = 1
    while height < min(_MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[height - 1], rows[height]
        reaches_down = any(top is cell for top, cell in zip(above, row, strict=True))
        splits = any(above[x] is above[x - 1] and row[x] is not row[x - 1] for x in range(1, len(row)))
        if not reaches_down and (not splits or any(is_amount(cell.text) for cell in row)):
            break
        height += 1
    return height
