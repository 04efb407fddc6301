"""A table as an XLSX workbook, without the changes that a spreadsheet makes to what it cannot hold."""

from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook  # type: ignore[import-untyped]
from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

from workboard.errors import RowcallError

_MAX_ROWS = 1_048_575
_MAX_CHARACTERS = 32_767
_MAX_EXACT_INTEGER = 10**15 - 1
# Spreadsheets count days from 1900, and disagree about that year's February.
_FIRST_DATE = date(1900, 3, 1)


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    too_long = any((c.str.len_chars() > _MAX_CHARACTERS).any() for c in table if c.dtype == pl.String)
    if too_long or table.height > _MAX_ROWS:
        raise RowcallError(
            f"The table does not fit in XLSX, which holds {_MAX_ROWS:,} rows and {_MAX_CHARACTERS:,} "
            "characters a cell. Use table.csv or table.parquet, which are complete."
        )
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True}
    try:
        with Workbook(path, options) as workbook:
            sheet = workbook.add_worksheet("table")
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, max(table.width - 1, 0), 20)
            for place, name in enumerate(table.columns):
                _write_cell(sheet, 0, place, name)
            for number, row in enumerate(table.iter_rows(), start=1):
                for place, value in enumerate(row):
                    if value is not None:
                        _write_cell(sheet, number, place, value)
    except FileCreateError as error:
        raise OSError(str(error)) from error


def _write_cell(sheet: Any, row: int, place: int, value: object) -> None:
    match value:
        case bool():
            sheet.write_boolean(row, place, value)
        case float():
            sheet.write_number(row, place, value)
        case int() if abs(value) <= _MAX_EXACT_INTEGER:
            sheet.write_number(row, place, value)
        case date() if value >= _FIRST_DATE:
            sheet.write_datetime(row, place, value)
        case str() if value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter takes such a text for its own markup and would not escape it; in pieces it does.
            sheet.write_rich_string(row, place, value[:1], value[1:2], value[2:])
        case _:
            sheet.write_string(row, place, str(value))
