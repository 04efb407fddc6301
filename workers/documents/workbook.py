"""XLSX: each visible sheet, as a spreadsheet shows it."""

from typing import Any
from urllib.parse import quote

from workboard.io.xlsx import NotAWorkbook, Sheet, WorkbookTooLarge, open_sheets
from workers.documents.displayed import displayed
from workers.documents.markup import Block, Cell, Cells, Converted, Text, Unreadable, html_of
from workers.documents.sheets import SheetRow, check_cells, sheet_blocks


def read_workbook(content: bytes) -> Converted:
    blocks: list[Block] = []
    notes: list[str] = []
    cells = 0
    try:
        with open_sheets(content, check_cells) as sheets:
            for sheet in sheets:
                if not sheet.is_visible:
                    notes.append(f"the hidden sheet {sheet.title!r} was not read")
                    continue
                at = f"sheet={quote(sheet.title, safe='')}"
                rows = _rows(sheet, at)
                cells += sum(len(row.cells) for row in rows)
                check_cells(cells)
                blocks += [Text(sheet.title, at, "h1"), *sheet_blocks(rows)]
                notes += [f"sheet {sheet.title!r}: {note}" for note in _notes(sheet)]
    except WorkbookTooLarge as error:
        raise Unreadable(f"it {error}. Split it up", "too_large") from None
    except NotAWorkbook:
        raise Unreadable(
            "it is not a readable XLSX workbook. Save it as XLSX or CSV, with no password"
        ) from None
    # Stored numbers are written with a decimal point, whatever the language of the words.
    return Converted(html_of(blocks, "en"), tuple(notes))


def _notes(sheet: Sheet) -> list[str]:
    left_out = {
        "hidden rows that were not read": sheet.hidden_rows,
        "hidden columns that were not read": sheet.hidden_columns,
        "formulas with no saved result (open the file in a spreadsheet and save it)": sheet.uncomputed,
    }
    return [f"{what}: {len(which)}" for what, which in left_out.items() if which]


def _rows(sheet: Sheet, at: str) -> list[SheetRow]:
    lines: dict[int, Cells] = {}
    total = 0
    for number, row in sheet.rows():
        total += len(row)
        check_cells(total)
        if any(cell.value is not None for cell in row):
            lines[number] = [_cell(cell, at) for cell in row]
    width = max(map(len, lines.values()), default=0)
    check_cells(width * len(lines))
    for line in lines.values():
        line += [Cell(at=at) for _ in range(width - len(line))]
    covered, last = 0, max(lines, default=0)
    for left, top, right, bottom in sheet.merges:
        if top not in lines or left > width:
            continue
        right, bottom = min(right, width), min(bottom, last)
        covered += (right - left + 1) * (bottom - top + 1)
        check_cells(covered)
        for number in filter(lines.__contains__, range(top, bottom + 1)):
            lines[number][left - 1 : right] = [lines[top][left - 1]] * (right - left + 1)
    rows = []
    for number, line in lines.items():
        cells = [cell for x, cell in enumerate(line, 1) if x not in sheet.hidden_columns]
        if number not in sheet.hidden_rows and any(cell.text for cell in cells):
            rows.append(SheetRow(cells, after_gap=number - 1 not in lines))
    return rows


def _cell(cell: Any, at: str) -> Cell:
    if cell.value is None:
        return Cell(at=at)
    text = displayed(cell.value, cell.number_format or "")
    return Cell(text, at, bool(cell.font.b), int(cell.alignment.indent))
