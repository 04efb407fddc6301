import random

import pytest

from workers.extract.document import Document
from workers.extract.grid import grid
from workers.extract.tables import tables

HEAD = "<tr><th>Name<th>Size"
A, B = "<tr><td>Ash<td>1", "<tr><td>Elm<td>2"


def read(html):
    document = Document("http://127.0.0.1/", html)
    return [
        {
            header: document.text([cell]) if cell else ""
            for header, cell in zip(t.headers, row.cells, strict=True)
        }
        for t in tables(document)
        for row in t.rows
    ]


def aria(role, *texts, more=""):
    return (
        f'<div role="row" {more}>'
        + "".join(f'<p><span role="{role}">{t}</span></p>' for t in texts)
        + "</div>"
    )


SAME_TO_A_READER = {
    "header in the body": f"<table>{HEAD}{A}{B}",
    "header repeated": f"<table>{HEAD}{A}{HEAD}{B}",
    "header repeated in plain cells": f"<table>{HEAD}{A}<tr><td>Name<td>Size{B}",
    "header never closed": f"<table><thead>{HEAD}{A}{B}",
    "header in a table of its own": f"<div><table>{HEAD}<th></table></div><div><table>{A}{B}</table></div>",
    "footer": f"<table><thead>{HEAD}<tfoot><tr><td>All<td>3<tbody>{A}{B}",
    "hidden row": f"<table>{HEAD}{A}<tr hidden><td>Oak<td>9{B}",
    "hidden body": f"<table><thead>{HEAD}<tbody hidden><tr><td>Oak<td>9<tbody>{A}{B}",
    "hidden column": "<style>tr>:first-child{display:none}</style>"
    "<table><tr><th>Id<th>Name<th>Size<tr><td>7<td>Ash<td>1<tr><td>8<td>Elm<td>2",
    "collapsed column": '<table><col><col style="visibility:collapse"><col>'
    "<tr><th>Name<th>Id<th>Size<tr><td>Ash<td>7<td>1<tr><td>Elm<td>8<td>2",
    "labels for narrow screens": f"<table>{HEAD}<tr><td><b>Name</b>Ash<td><b>Size:</b> 1"
    "<tr><td><b>Name</b>Elm<td><b>Size:</b> 2",
    "bad spans": f'<table>{HEAD}<tr><td colspan="0">Ash<td rowspan="x">1'
    '<tr><td colspan="">Elm<td colspan=99>2',
    "spacer rows": f'<table>{HEAD}{A}<tr><td colspan="2">&nbsp;<tr></tr><tr><td><td>{B}',
    "spacer cells": '<table><tr><th>Name<th colspan="2">Size<tr><td>Ash<td><td>1<tr><td>Elm<td>&nbsp;<td>2',
    "row in header cells": f"<table>{HEAD}{A}<tr><th>Elm<th>2",
    "commented row": f"<table>{HEAD}{A}<!-- <tr><td>Oak<td>9 -->{B}",
    "inside a layout table": f"<table><tr><td>Menu<td><table>{HEAD}{A}{B}</table></table>",
    "aria grid": '<div role="grid">'
    + aria("columnheader", "Name", "Size")
    + aria("gridcell", "Ash", "1")
    + aria("gridcell", "Elm", more='aria-rowindex="3"')
    + aria("gridcell", "2", more='aria-rowindex="3"'),
}


@pytest.mark.parametrize("name", SAME_TO_A_READER)
def test_markup_that_looks_the_same_reads_the_same(name):
    assert read(SAME_TO_A_READER[name]) == [{"Name": "Ash", "Size": "1"}, {"Name": "Elm", "Size": "2"}]


def test_an_invisible_cell_keeps_its_column():
    html = f'<table>{HEAD}<tr><td style="visibility:hidden">Ash<td>1'
    assert read(html) == [{"Name": "", "Size": "1"}]


def test_ragged_rows_lose_nothing():
    rows = read(f"<table>{HEAD}<tr><td>Ash<tr><td>Elm<td>2<td>new")
    assert [list(row.values()) for row in rows] == [["Ash", "", ""], ["Elm", "2", "new"]]


def test_ditto_marks_repeat_the_value_above():
    rows = read(f'<table>{HEAD}{A}<tr><td>"<td>2<tr><td>〃<td>3<tr><td>!<td>4<tr><td>"<td>5')
    assert [row["Name"] for row in rows] == ["Ash", "Ash", "Ash", "!", '"']


def test_a_nested_table_adds_no_rows_to_its_parent():
    rows = read(f"<table>{HEAD}<tr><td>Ash<td><table><tr><td>1<tr><td>m</table>{B}")
    assert rows == [{"Name": "Ash", "Size": "1\nm"}, {"Name": "Elm", "Size": "2"}]


def test_stacked_headers_outlast_a_repeat_of_their_last_line():
    rows = read(f'<table><tr><th colspan="2">x<th>y{HEAD}<th>Age{A}<td>5{HEAD}<th>Age{B}<td>6')
    assert [list(row) for row in rows] == [["x > Name", "x > Size", "y > Age"]] * 2


@pytest.mark.parametrize("seed", range(5))
def test_any_tiling_is_recovered_from_its_markup(seed):
    chance = random.Random(seed)
    for _ in range(40):
        height, width = chance.randint(1, 7), chance.randint(1, 7)
        slots = [[None] * width for _ in range(height)]
        html, shown_rows, shown_columns = "<table>", set(), set()
        for y in range(height):
            html += "<tr><td hidden>x" if chance.random() < 0.2 else "<tr>"
            for x in range(width):
                if slots[y][x]:
                    continue
                free = next((n for n in range(width - x) if slots[y][x + n]), width - x)
                across, down = chance.randint(1, min(free, 3)), chance.randint(1, min(height - y, 3))
                for row in slots[y : y + down]:
                    row[x : x + across] = [f"{y}.{x}"] * across
                rowspan = chance.choice([0, down, 99]) if y + down == height else down
                html += f'<td colspan="{across}" rowspan="{rowspan}">{y}.{x}'
                shown_rows.add(y)
                shown_columns.add(x)
        document = Document("", html)
        found = [[cell.text() for cell in line] for _, line in grid(document, document.select("table")[0])]
        assert found == [[slots[y][x] for x in sorted(shown_columns)] for y in sorted(shown_rows)], html


def test_labels_for_narrow_screens_are_left_out_though_an_empty_cell_has_none():
    html = f"<table>{HEAD}<tr><td>Ash<td><b>Size</b> 1<tr><td>Elm<td>"
    assert read(html) == [{"Name": "Ash", "Size": "1"}, {"Name": "Elm", "Size": ""}]
