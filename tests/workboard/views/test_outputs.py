import csv
import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests import ROOT
from tests.workboard.making import Reading, job, merged, page, peak
from workboard.board import Board
from workboard.errors import RowcallError
from workboard.job import Job
from workboard.trace import Trace
from workboard.views.export import export, write_summary
from workboard.views.markdown import write_markdown

A, B = "https://a.example/", "https://b.example/"
FORMULAS = ["=1+1", "+1 555", "-x", "@SUM(A1)"]
TEXTS = [*FORMULAS, "007", 'a,"b"', "a|b\\|c", "<b>x</b> &amp;", "*a* _b_ `c` ![d](e)", "<r>&</r>", "{=A1}"]
EXPORTER = """
import resource, sys
from workboard.board import Board
from workboard.views.markdown import write_markdown
from workboard.errors import RowcallError
from workboard.views.export import export
from workboard.merge.cells import merge

result = merge(Board.read(sys.argv[1]))
for room in (100, 3_000, 10_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, 10_000))
    try:
        export(result, sys.argv[1])
    except RowcallError as error:
        print(error)
"""


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def shown_cells(path):
    html = MarkdownIt("commonmark").enable("table").render(path.read_text(encoding="utf-8"))
    return [cell.text() for cell in LexborHTMLParser(html.replace("<br>", "\n")).css("td")]


def test_the_csv_follows_the_contract(tmp_path):
    types = {"=name": "text", "n": "integer", "x": "number", "on": "date", "ok": "boolean"}
    row = dict(zip(types, ["Å", "-3", "-0.00000015", "31 July 1954", "no"], strict=True))
    result = merged(tmp_path, job((), **types), page(A, row, {"x": "12"}))
    export(result, tmp_path)

    expected = "'=name,n,x,on,ok\nÅ,-3,-0.00000015,1954-07-31,false\n,,12,,\n"
    assert (tmp_path / "table.csv").read_bytes() == expected.encode()
    assert pl.read_parquet(tmp_path / "table.parquet").equals(result.table)
    assert pl.read_parquet(tmp_path / "evidence.parquet").equals(result.evidence)
    assert pl.read_parquet_metadata(tmp_path / "table.parquet")["rowcall_version"] == "1"


def test_text_stays_text_in_every_format(tmp_path):
    export(merged(tmp_path, job(name="text"), page(A, *map(peak, TEXTS))), tmp_path, ["xlsx", "jsonl", "md"])

    assert [name for (name,) in csv_rows(tmp_path / "table.csv")[1:]] == [
        "'" + text if text in FORMULAS else text for text in TEXTS
    ]
    assert pl.read_ndjson(tmp_path / "table.jsonl")["name"].to_list() == TEXTS
    assert shown_cells(tmp_path / "table.md") == TEXTS
    cells = openpyxl.load_workbook(tmp_path / "table.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in TEXTS]


def test_a_workbook_changes_no_long_integer_or_old_date(tmp_path):
    rows = {"n": "1234567890123456789", "on": "1815-12-10"}, {"n": "-5", "on": "1954-07-31"}
    export(merged(tmp_path, job((), n="integer", on="date"), page(A, *rows)), tmp_path, ["xlsx"])
    values = list(openpyxl.load_workbook(tmp_path / "table.xlsx").active.values)
    assert values[1:] == [("1234567890123456789", "1815-12-10"), (-5, datetime(1954, 7, 31))]


def test_a_text_too_long_for_a_workbook_is_refused_rather_than_cut(tmp_path):
    with pytest.raises(RowcallError, match="does not fit in XLSX"):
        export(merged(tmp_path, job(), page(A, peak("x" * 40_000))), tmp_path, ["xlsx"])
    assert len(csv_rows(tmp_path / "table.csv")[1][0]) == 40_000


def test_the_rejected_file_exists_only_while_something_is_rejected(tmp_path):
    export(merged(tmp_path, job(), page(A, peak("K2", "=tall"))), tmp_path)
    header, row = csv_rows(tmp_path / "rejected.csv")
    assert row[header.index("text")] == "'=tall"
    export(merged(tmp_path, job(), page(A, peak("K2", 1))), tmp_path)
    assert not (tmp_path / "rejected.csv").exists()


@pytest.mark.parametrize("the_job", [job(), Job(query="Peaks")])
def test_a_run_that_found_nothing_writes_every_file(tmp_path, the_job):
    result = merged(tmp_path, the_job)
    export(result, tmp_path, ["xlsx", "jsonl", "md"])
    write_markdown(Board.read(tmp_path), result)
    write_summary(tmp_path, {"rows": 0})

    assert pl.read_parquet(tmp_path / "table.parquet").columns == [c.name for c in the_job.columns]
    assert pl.read_parquet(tmp_path / "evidence.parquet").height == 0
    assert len(list(tmp_path.glob("table.*"))) == 5
    assert json.loads((tmp_path / "summary.json").read_text()) == {"version": 1, "rows": 0}


def test_a_full_disk_leaves_the_earlier_table_and_evidence(tmp_path):
    export(merged(tmp_path, job(), page(A, peak("K2", 1))), tmp_path)
    Board.read(tmp_path).add("w", [page(B, *(peak(f"a peak with the number {n}") for n in range(2_000)))])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    command = [sys.executable, "-B", "-c", EXPORTER, str(tmp_path)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert [line[:12] for line in run.stdout.splitlines()] == ["Cannot write"] * 3, run.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_markdown_board_shows_markup_as_text(tmp_path):
    odd = "a|b\n# <i>c</i> [d](e)"
    pages = page(A, {"name": "K2", "range": "Karakoram"}), page(B, {"name": "K2", "range": odd})
    result = merged(tmp_path, job(name="text", range="text"), *pages)
    board = Board.read(tmp_path)
    board.plan(Reading(id="s", title=odd))
    board.note("w", odd)
    board.fail("w", "s", A + "gone", odd)
    write_markdown(board, result)

    cells = shown_cells(tmp_path / "workboard.md")
    assert cells.count(odd) == 4
    assert cells[cells.index("Karakoram") + 1 :][:2] == [odd, B]


def test_the_markdown_board_is_bounded_and_shows_running_work_first(tmp_path):
    board = Board.open(tmp_path, job())
    for number in range(300):
        board.plan(Reading(id=f"s{number}", title="long " * 500))
        board.fail(f"w{number}", f"s{number}", A, "why " * 500)
    board.set_state("s299", "running")
    write_markdown(board)

    text = (tmp_path / "workboard.md").read_text()
    assert len(text) < 30_000 and "| s299 | long" in text and text.count("And 260 more.") == 3


def test_the_trace_goes_on_after_a_killed_run(tmp_path):
    with Trace(tmp_path) as trace:
        trace.step("planner", "start")
    with trace.path.open("a") as file:
        file.write('{"version":1,"ti')
    with Trace(tmp_path) as trace:
        trace.step("w", "fetch", "s", url=A, time=0.5, saved=Path("page"))

    first, _, last = trace.path.read_text().splitlines()
    assert json.loads(first)["action"] == "start"
    step = json.loads(last)
    assert (step["version"], step["actor"], step["subtask"]) == (1, "w", "s")
    assert step["details"] == {"url": A, "time": 0.5, "saved": "page"}
