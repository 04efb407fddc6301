"""Opens an XLSX workbook, a user's or a site's, as rows of cells with their saved values."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import iterparse

import openpyxl
from openpyxl.utils import range_boundaries

MAX_UNPACKED_MB = 500
_LAST_ROW = 2**20  # of Excel


class NotAWorkbook(Exception):
    pass


class WorkbookTooLarge(Exception):
    pass


class Sheet:
    """Streamed, with what openpyxl then leaves out. Loading it whole would expand merges without limit."""

    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet
        self.title: str = sheet.title
        self.is_visible: bool = sheet.sheet_state == "visible"
        self.merges: list[Any] = []
        self.hidden_rows: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.uncomputed: list[str] = []  # the cells whose formula has no saved result
        if self.is_visible:
            with sheet._get_source() as source:
                self._read_layout(source.read())

    def rows(self) -> Iterator[tuple[int, Any]]:
        """Each row's number, and its cells."""
        # Some programs state a size that is too small, which would cut rows off.
        self._sheet.reset_dimensions()
        for number, row in enumerate(self._sheet.iter_rows(), 1):
            if number > _LAST_ROW:
                raise WorkbookTooLarge(f"has over {_LAST_ROW:,} rows in a sheet")
            yield number, row

    def _read_layout(self, xml: bytes) -> None:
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
            # A formula whose saved result is the empty text has the type "str".
            elif tag == "c" and element.get("t") != "str" and element.find("{*}f") is not None:
                if not element.findtext("{*}v"):
                    self.uncomputed.append(element.get("r", f"in row {number + 1}"))
            elif tag == "row":
                number = int(element.get("r", number + 1))
                if hidden:
                    self.hidden_rows.add(number)
                element.clear()


def _cells_and_rows(archive: zipfile.ZipFile) -> tuple[int, int]:
    """The filled ones in all sheets, by their end tags. Parsing them to find out would take minutes."""
    cells = rows = 0
    for xml in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
        cells += xml.count(b"</c>") + xml.count(b"</x:c>")
        rows += xml.count(b"</row>") + xml.count(b"</x:row>")
    return cells, rows


@contextmanager
def open_sheets(content: bytes, check_size: Callable[[int, int], None]) -> Iterator[Iterator[Sheet]]:
    """`check_size` gets the numbers of cells and rows before any is read.

    Raises WorkbookTooLarge or NotAWorkbook, the latter also while the block reads rows.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
            raise WorkbookTooLarge(f"unpacks to over {MAX_UNPACKED_MB} MB")
        check_size(*_cells_and_rows(archive))
        # The warnings are about styles and extensions, which hold no values.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            yield map(Sheet, book.worksheets)
    except (zipfile.BadZipFile, zlib.error, LookupError, OSError, SyntaxError, TypeError, ValueError):
        raise NotAWorkbook from None
