import io
from datetime import datetime

import openpyxl
import pytest

from tests.workers.documents.reading import contents, opened
from workers.page import FetchFailed

TABLE = [["Name", "Size"], ["<b>Ash", "007"], ["Elm", "2"]]


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.active.title = "Trees 1"
    for row in rows:
        book.active.append(row)
    change(book.active)
    file = io.BytesIO()
    book.save(file)
    return opened(file.getvalue(), "a.xlsx")


@pytest.mark.parametrize(
    ("body", "name", "content_type"),
    [
        (b"Name,Size\n<b>Ash,007\nElm,2", "get?id=1", "text/csv"),
        (b"\xef\xbb\xbfName;Size\r\n<b>Ash;007\r\n\r\nElm;2\r\n", "a.csv", "text/plain"),
        ("Name\tSize\n<b>Ash\t007\nElm\t2".encode("utf-16"), "a.tsv", ""),
        (b'Trees,\n\nName,Size\n"<b>Ash",007\nElm,2\n\nCounted in May', "a.CSV", "application/vnd.ms-excel"),
        (b"Trees\n\nName     Size\n------   ----\n<b>Ash    007\nElm         2\n", "a", "text/plain"),
        (
            b"| Name   | Size |\n|--------|------|\n| <b>Ash | 007  |\n| Elm    | 2    |",
            "a.md",
            "text/markdown",
        ),
    ],
)
def test_text_files_as_they_are_saved_give_the_same_table(body, name, content_type):
    assert contents(opened(body, name, content_type)) == [TABLE]


def test_a_file_with_no_header_keeps_its_first_row():
    [table] = contents(opened(b"Ash,1,2\nElm,3,4", "a.csv"))
    assert table == [["column 1", "column 2", "column 3"], ["Ash", "1", "2"], ["Elm", "3", "4"]]


def test_broken_quoting_and_garbled_text_are_reported():
    with pytest.raises(FetchFailed, match="line 2: broken quoting"):
        opened(b'Name,Size\n"Ash,1\nElm,2', "a.csv")
    assert "UTF-8" in opened(b"Name,Size\nH\xeatre,1", "a.csv", "text/csv; charset=utf-8").warnings[0]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1234.565, "#,##0.00", "1,234.57"),
        (0.125, "0.0%", "12.5%"),
        (7, "000", "007"),
        (12345678, "00000-0000", "01234-5678"),
        (-5, "#,##0_);(#,##0)", "(5)"),
        (-5, "0;[Red]0", "-5"),
        (9.5, "[$€-407] 0.00", "€ 9.50"),
        (3, '0 "kg"', "3 kg"),
        (12000, "0.0E+00", "12000"),
        (datetime(2021, 3, 4), "dd/mm/yyyy", "2021-03-04"),
        (datetime(2021, 3, 1), "mmm yyyy", "2021-03"),
    ],
)
def test_a_cell_reads_as_it_is_displayed(value, number_format, text):
    document = workbook(
        [["Name", "Size"], ["Ash", value]], lambda s: setattr(s["B2"], "number_format", number_format)
    )
    assert contents(document)[0][1] == ["Ash", text]


def test_merged_cells_stack_headers_and_repeat_values():
    rows = [["Survey"], ["Name", "Size"], [None, "Low", "High"], ["Ash", 1, 2], [None, 3, 4]]
    document = workbook(rows, lambda s: [s.merge_cells(r) for r in ("A1:C1", "A2:A3", "B2:C2", "A4:A5")])
    assert contents(document) == [
        [["Name", "Size > Low", "Size > High"], ["Ash", "1", "2"], ["Ash", "3", "4"]]
    ]
    assert document.locator(document.select("td")[0]) == "sheet=Trees%201"


def test_each_sheet_and_each_table_on_it_is_read():
    def add(sheet):
        other = sheet.parent.create_sheet("More")
        for row in TABLE:
            other.append(row)

    second = [["Place", "Height"], ["Hill", "9"]]
    assert contents(workbook([*TABLE, [], *second], add)) == [TABLE, second, TABLE]


def test_hidden_rows_and_formulas_with_no_result_are_reported():
    document = workbook([*TABLE, ["Oak", "=1+1"]], lambda s: setattr(s.row_dimensions[2], "hidden", True))
    assert contents(document) == [[TABLE[0], TABLE[2], ["Oak", ""]]]
    assert ["hidden rows" in document.warnings[0], "formulas" in document.warnings[1]] == [True, True]
