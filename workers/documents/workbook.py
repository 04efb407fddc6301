"""XLSX: each visible sheet, as a spreadsheet shows it."""

import io
import re
import warnings
import zipfile
import zlib
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils import range_boundaries

from workboard.usersheets import MAX_UNPACKED_MB
from workers.documents.displayed import displayed
from workers.documents.markup import Block, Cell, Cells, Converted, Text, Unreadable, html_of
from workers.documents.sheets import SheetRow, check_cells, sheet_blocks


def read_workbook(content: bytes) -> Converted:
    blocks: list[Block] = []
    notes: list[str] = []
    cells = 0
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > (
            MAX_UNPACKED_MB * 2**20
        ):
            raise Unreadable(f"it unpacks to over {MAX_UNPACKED_MB} MB. Split it up", "too_large")
        # The warnings are about styles and extensions, which hold no values.
        with warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True
            ).worksheets:
                if sheet.sheet_state != "visible":
                    notes.append(f"the hidden sheet {sheet.title!r} was not read")
                    continue
                at = f"sheet={quote(sheet.title, safe='')}"
                layout = _Layout(sheet)
                rows = _rows(sheet, layout, at)
                cells += sum(len(row.cells) for row in rows)
                check_cells(cells)
                blocks += [Text(sheet.title, at, "h1"), *sheet_blocks(rows)]
                notes += [f"sheet {sheet.title!r}: {note}" for note in layout.notes()]
    except (zipfile.BadZipFile, zlib.error, LookupError, OSError, SyntaxError, TypeError, ValueError):
        raise Unreadable(
            "it is not a readable XLSX workbook. Save it as XLSX or CSV, with no password"
        ) from None
    # Stored numbers are written with a decimal point, whatever the language of the words.
    return Converted(html_of(blocks, "en"), tuple(notes))


class _Layout:
    """What openpyxl leaves out when it streams. Loading the sheet whole would expand merges without limit."""

    def __init__(self, sheet: Any) -> None:
        self.merges: list[Any] = []
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.uncomputed = 0
        with sheet._get_source() as source:
            xml = source.read()
        if not re.search(rb"mergeCell|hidden=|[<:]f[ >]", xml):
            return
        number = 0
        for _, element in iterparse(io.BytesIO(xml)):
            tag, hidden = element.tag.rpartition("}")[2], element.get("hidden") in ("1", "true")
            if tag == "mergeCell":
                self.merges.append(range_boundaries(element.attrib["ref"]))
            elif tag == "col" and hidden:
                self.hidden_columns.update(
                    range(int(element.attrib["min"]), int(element.attrib["max"]) + 1)[:16384]
                )
            elif tag == "c" and element.get("t") != "str" and element.find("{*}f") is not None:
                self.uncomputed += not element.findtext("{*}v")
            elif tag == "row":
                number = int(element.get("r", number + 1))
                if hidden:
                    self.hidden_rows.add(number)
                element.clear()

    def notes(self) -> list[str]:
        counts = {
            "hidden rows that were not read": len(self.hidden_rows),
            "hidden columns that were not read": len(self.hidden_columns),
            "formulas with no saved result (open the file in a spreadsheet and save it)": self.uncomputed,
        }
        return [f"{what}: {count}" for what, count in counts.items() if count]


def _rows(sheet: Any, layout: _Layout, at: str) -> list[SheetRow]:
    # Some programs state a size that is too small, which would cut rows off.
    sheet.reset_dimensions()
    lines: dict[int, Cells] = {}
    total = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        total += len(row) or 1
        check_cells(total)
        if any(cell.value is not None for cell in row):
            lines[number] = [_cell(cell, at) for cell in row]
    width = max(map(len, lines.values()), default=0)
    check_cells(width * len(lines))
    for line in lines.values():
        line += [Cell(at=at) for _ in range(width - len(line))]
    covered, last = 0, max(lines, default=0)
    for left, top, right, bottom in layout.merges:
        if top not in lines or left > width:
            continue
        right, bottom = min(right, width), min(bottom, last)
        covered += (right - left + 1) * (bottom - top + 1)
        check_cells(covered)
        for number in filter(lines.__contains__, range(top, bottom + 1)):
            lines[number][left - 1 : right] = [lines[top][left - 1]] * (right - left + 1)
    rows = []
    for number, line in lines.items():
        cells = [cell for x, cell in enumerate(line, 1) if x not in layout.hidden_columns]
        if number not in layout.hidden_rows and any(cell.text for cell in cells):
            rows.append(SheetRow(cells, after_gap=number - 1 not in lines))
    return rows


def _cell(cell: Any, at: str) -> Cell:
    if cell.value is None:
        return Cell(at=at)
    text = displayed(cell.value, cell.number_format or "")
    return Cell(text, at, bool(cell.font.b), int(cell.alignment.indent))
