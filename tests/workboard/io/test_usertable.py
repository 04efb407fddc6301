import json
import zipfile
from datetime import date

import openpyxl
import polars as pl
import pytest

from workboard.errors import BadInput
from workboard.io.usersheets import MAX_CELLS
from workboard.io.usertable import read_user_table, typed_rows
from workboard.job import Column

COLUMNS = [
    Column(name="name"),
    Column(name="zip_code"),
    Column(name="price", type="number"),
    Column(name="opened", type="date"),
]
ROWS = [
    {"name": "Café, Noir", "zip_code": "01234", "price": 1299.5, "opened": date(2020, 5, 3)},
    {"name": "=Plain", "zip_code": "90210", "price": 1.234, "opened": date(2021, 12, 25)},
]
CLEAN = 'name,zip_code,price,opened\n"Café, Noir",01234,1299.5,2020-05-03\n\'=Plain,90210,1.234,2021-12-25\n'
GERMAN = "Name; ZIP code ;Price;Opened\nCafé, Noir;01234;1.299,50 €;03.05.2020\n=Plain;90210;1,234;25.12.2021"


def save(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def typed(path, columns=COLUMNS):
    return typed_rows(read_user_table(path, columns), columns)


def save_workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    return book


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Cafés, by price\nname\n\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "sep=;\n" + GERMAN,
        GERMAN.replace(";", "\t").encode("utf-16"),
        GERMAN.replace(";", "|"),
        GERMAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("2020-05-03", "5/3/20").replace("2021-12-25", "12/25/21"),
        CLEAN.replace("2020-05-03", "03-May-20").replace("2021-12-25", "25 Dec '21"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    assert typed(save(tmp_path, content)) == ROWS


@pytest.mark.parametrize(
    "content", ["name,price\na,1\nb\n", "name;price\n\na;1\n\nb", 'name,price\na,"1\n"\nb']
)
def test_the_last_row_may_lack_its_empty_cell(tmp_path, content):
    assert typed(save(tmp_path, content)) == [{"name": "a", "price": 1}, {"name": "b", "price": None}]


def test_the_header_is_found_without_a_job(tmp_path):
    table = read_user_table(save(tmp_path, "Cafés, by price\n\n" + GERMAN))
    assert (table.header, table.lines) == (["Name", "ZIP code", "Price", "Opened"], [4, 5])


def test_one_column_keeps_its_commas_and_apostrophes(tmp_path):
    table = read_user_table(save(tmp_path, "Name\nSmith, J\n'Tis, so\n"), COLUMNS)
    assert table.rows == [{"name": "Smith, J"}, {"name": "'Tis, so"}]


def test_parquet_and_json_lines_read_as_the_clean_file(tmp_path):
    pl.DataFrame(ROWS).write_parquet(tmp_path / "t.parquet")
    assert typed(tmp_path / "t.parquet") == ROWS
    assert typed(save(tmp_path, "\n".join(json.dumps(row, default=str) for row in ROWS), "t.jsonl")) == ROWS


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    rows = [["Cafés"], [], ["Name", "Zip code", "Price", "Opened"], ["A", 1234, 0.125, date(2020, 5, 3)]]
    book = save_workbook(tmp_path, notes=[["Read me"]], data=[*rows, ["B", "007", 1.234]])
    book["data"]["B4"].number_format = "00000"
    book["data"]["C4"].number_format = "0.0%"
    book.save(tmp_path / "t.xlsx")
    assert [list(row.values()) for row in typed(tmp_path / "t.xlsx")] == [
        ["A", "01234", 12.5, date(2020, 5, 3)],
        ["B", "007", 1.234, None],
    ]


def test_formatting_in_a_sheets_last_row_does_not_make_it_large(tmp_path):
    book = save_workbook(tmp_path, data=[["name"], ["a"]])
    book["data"]["A1048576"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert typed(tmp_path / "t.xlsx") == [{"name": "a"}]


def test_two_fitting_sheets_are_not_chosen_between(tmp_path):
    save_workbook(tmp_path, old=[["name"], ["a"]], new=[["name"], ["b"]])
    with pytest.raises(BadInput, match=r"old.*new"):
        typed(tmp_path / "t.xlsx")


def test_the_file_speaks_before_a_setting_and_a_setting_ends_a_tie(tmp_path):
    comma = [Column(name="price", type="number", decimal=",")]
    assert typed(save(tmp_path, "price\n12.5\n"), comma) == [{"price": 12.5}]
    assert typed(save(tmp_path, "price\n1.234\n"), comma) == [{"price": 1234}]


def test_a_neighbouring_column_ends_a_tie(tmp_path):
    columns = [Column(name=name, type="number") for name in "ab"]
    assert typed(save(tmp_path, "a;b\n1.234;2,5\n"), columns) == [{"a": 1234, "b": 2.5}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "name,price\n\na,1.234\n", "line 3, column 'price': '1.234': ambiguous.*decimal"),
        ("t.csv", "name,opened\na,01/02/2024\n", "line 2, column 'opened'.*day_first"),
        ("t.csv", "name,opened\na,25/12/50\n", "two digits.*YYYY-MM-DD"),
        ("t.csv", "name,price\na,#DIV/0!\n", "line 2, column 'price'"),
        ("t.csv", "name,price\na,1,5\n", "line 2 has 3 cells"),
        ("t.csv", 'name,price\n"a,1\nb,2\n', "line 2: broken quoting"),
        ("t.csv", "name,price\na,1\n\nSource: a survey\n", "line 4 has one cell"),
        ("t.csv", "name,Name\na,b\n", "two columns are named"),
        ("t.csv", "a,1\nb,2\n", "Add a header"),
        ("t.csv", "", "is empty"),
        ("t.csv", "name\ncafé\n".encode("utf-16")[:-1], "cut short"),
        ("t.jsonl", '{"name": "a"}\n[1]', "line 2: not a JSON object"),
        ("t.xlsx", "name\na", "not a readable XLSX"),
        ("t.parquet", "name\na", "not a readable Parquet"),
    ],
)
def test_what_cannot_be_read_for_certain_names_its_cause(tmp_path, name, content, message):
    with pytest.raises(BadInput, match=f"{name}: .*{message}"):
        typed(save(tmp_path, content, name))


def many_cells(tmp_path, ending):
    """A file that is small for all the cells that it stands for."""
    names, rows = [f"c{n}" for n in range(1000)], MAX_CELLS // 1000 + 1
    if ending == "xlsx":
        with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
            book.writestr("xl/worksheets/sheet1.xml", b"<c><v>1</v></c>" * (MAX_CELLS + 1))
        return tmp_path / "t.xlsx"
    if ending == "jsonl":
        return save(tmp_path, json.dumps(dict.fromkeys(names)) + '\n{"c0": 1}' * rows, "t.jsonl")
    return save(tmp_path, ",".join(names) + "\n1,2" * rows)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx"])
def test_too_many_cells_are_refused(tmp_path, ending):
    with pytest.raises(BadInput, match=f"over {MAX_CELLS:,} cells"):
        read_user_table(many_cells(tmp_path, ending), [Column(name="c0")])
