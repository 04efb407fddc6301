"""CSV and TSV."""

from collections import Counter
from itertools import islice
from pathlib import Path

from workboard.errors import BadInput
from workboard.io.usersheets import DELIMITERS, delimited_lines
from workers.documents.markup import Block, Cell, Unreadable
from workers.documents.sheets import SheetRow, check_cells, sheet_blocks

_NAME = Path("its text")


def delimited_blocks(text: str, *, tabs: bool) -> list[Block]:
    delimiter = "\t" if tabs else max(DELIMITERS, key=lambda each: _fit(text[:200_000], each))
    rows: list[SheetRow] = []
    width = following = 0
    try:
        for number, cells in delimited_lines(text, delimiter, _NAME, strict=True):
            width = max(width, len(cells))
            check_cells(width * (len(rows) + 1), len(rows) + 1)
            at = f"row={number}"
            rows.append(SheetRow([Cell(cell, at) for cell in cells], after_gap=number > following))
            following = number + 1 + sum(cell.count("\n") for cell in cells)
    except BadInput as error:
        raise Unreadable(str(error)) from None
    return sheet_blocks(rows)


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the opening lines have the same number of cells, and that number."""
    widths = [len(line.cells) for line in islice(delimited_lines(text, delimiter, _NAME, strict=False), 50)]
    fits = [(count, width) for width, count in Counter(widths).items() if width > 1]
    # Commas in a few cells of a single column are no delimiter, but then no other does better.
    return max(fits, default=(0, 0))
