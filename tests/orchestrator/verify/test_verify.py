import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import zstandard

from orchestrator.verify.run import verify, verify_live
from tests.rowcall.review.runs import BIRDS, URL, make_run, table_page
from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.transform.result import build_table
from workboard.views.export import export
from workers.fetch.settings import WebSettings
from workers.page import Page


def rowcall(*arguments):
    command = [Path(sys.executable).with_name("rowcall"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def found(verdict):
    return [(problem.kind, problem.where, problem.row, problem.column) for problem in verdict.problems]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def in_store(folder, statement, *values):
    with closing(sqlite3.connect(folder / "pages.sqlite")) as database, database:
        database.execute(statement, values)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def run(tmp_path):
    return make_run(tmp_path / "run")


def test_a_real_run_with_sums_and_given_rows_verifies_until_it_is_edited(site, tmp_path):
    job = {
        "query": "Birds",
        "sources": [site.serve("/birds", table_page())],
        "columns": [
            {"name": "bird"},
            {"name": "grams", "type": "integer"},
            {"name": "eggs", "type": "integer"},
        ],
        "key": ["bird"],
        "compute": [{"name": "all_eggs", "op": "sum", "of": ["eggs"]}],
    }
    (tmp_path / "job.json").write_text(json.dumps(job))
    mine, out = tmp_path / "mine.csv", tmp_path / "out"
    mine.write_text("bird,eggs\nHeron,3\nWren,\n")
    assert rowcall("run", tmp_path / "job.json", "--rows", mine, "--out", out).returncode == 0
    mine.unlink()
    site.clear()

    done = rowcall("verify", out)

    assert done.stdout == (
        "Verified 8 cells in 2 rows: 3 quoted from 1 saved page, 2 computed, 3 from your own files.\n"
    )
    assert (done.returncode, site.requests) == (0, [])
    edit(out / "table.csv", "Heron,3,1500,19", "Heron,2,1500,20")
    done = rowcall("verify", out, "--json")
    assert done.returncode == 1
    assert [each["column"] for each in json.loads(done.stdout)["problems"]] == ["eggs", "all_eggs"]


def test_a_folder_that_is_no_run_is_bad_input(tmp_path):
    done = rowcall("verify", tmp_path)
    assert (done.returncode, contents(tmp_path)) == (2, {})
    assert "not a run folder" in done.stderr


def test_checking_changes_nothing(run):
    before = contents(run)
    assert verify(run).ok
    assert contents(run) == before


def test_any_one_changed_cell_is_named(run):
    table, chance = pl.read_parquet(run / "table.parquet"), random.Random(1)
    for _ in range(10):
        row, column = chance.randrange(table.height), chance.choice(table.columns)
        changed = table.clone()
        changed[row, column] = chance.choice([None, "Rook" if column == "bird" else 77])
        changed.write_parquet(run / "table.parquet")
        assert found(verify(run)) == [("value", "table.parquet", row, column)]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Robin,18,5\n", "", "a row was removed: 'Robin'"),
        ("Robin,18,5\n", "Robin,18,5\nDodo,1,1\n", "a row was added: 'Dodo'"),
        ("Robin,18,5\n", "Robin,18,5\nRobin,18,5\n", "a row was added: 'Robin'"),
        ("Wren,9,5\nRobin,18,5", "Robin,18,5\nWren,9,5", "another order"),
        ("grams,eggs", "eggs,grams", "its columns are"),
        ("Robin,18,5", "Robin,18,5,6", "cannot be read"),
    ],
)
def test_an_edit_of_the_csv_is_one_problem(run, old, new, said):
    edit(run / "table.csv", old, new)
    [problem] = verify(run).problems
    assert problem.where == "table.csv"
    assert said in problem.message


def test_a_csv_with_other_line_ends_is_the_same_table(run):
    path = run / "table.csv"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert verify(run).ok


def test_the_other_formats_are_checked_too(tmp_path):
    run = make_run(tmp_path / "run", also=["xlsx", "jsonl", "md"])
    assert verify(run).ok
    other = make_run(tmp_path / "other", {URL: table_page(BIRDS[1:])}, also=["xlsx", "jsonl", "md"])
    for name in ("table.xlsx", "table.jsonl", "table.md", "summary.json"):
        (other / name).replace(run / name)
    assert {p.where for p in verify(run).problems} == {
        "table.xlsx",
        "table.jsonl",
        "table.md",
        "summary.json",
    }


def test_a_table_and_evidence_that_were_changed_to_agree_fail(run, tmp_path):
    other = make_run(tmp_path / "other", {URL: table_page([("Wren", "18 g", "5"), *BIRDS[1:]])})
    for name in ("table.csv", "table.parquet", "evidence.parquet"):
        (other / name).replace(run / name)
    assert {p.where for p in verify(run).problems} == {"table.csv", "table.parquet", "evidence.parquet"}


@pytest.mark.parametrize(
    "name", ["table.csv", "table.parquet", "evidence.parquet", "summary.json", "pages.sqlite"]
)
def test_a_missing_file_fails_and_is_not_made(run, name):
    (run / name).unlink()
    assert len(verify(run).problems) == 1
    assert not (run / name).exists()


def test_a_page_edited_outside_its_quotes_fails_even_after_resuming(run):
    in_store(
        run, "UPDATE pages SET body = ?", zstandard.compress(table_page().replace("Garden", "Sea").encode())
    )
    assert found(verify(run)) == [("page", URL, None, None)]
    assert found(verify(make_run(run))) == [("page", URL, None, None)]


def test_a_damaged_page_is_one_problem(run):
    in_store(run, "UPDATE pages SET body = substr(body, 1, 30)")
    assert found(verify(run)) == [("page", URL, None, None)]


@pytest.mark.parametrize(
    "claim", [Claim("bird", "Dodo", "Dodo", URL), Claim("site", "http://127.0.0.1:9/other", "Wren", URL)]
)
def test_a_claim_that_the_page_does_not_bear_out_fails(tmp_path, claim):
    run = make_run(tmp_path / "run", columns={"bird": "text", "site": "url"}, key=[])
    with Board.read(run) as board:
        board.add("worker-1", [PageRows("more", URL, "", (9,), [[claim]])])
        export(build_table(board).final, run)
    edit(run / "summary.json", '"rows": 4', '"rows": 5')
    assert found(verify(run)) == [("quote", URL, 4, claim.column)]


def test_quotes_from_every_kind_of_place_verify(tmp_path):
    page = """<title>Wren | Shop</title>
    <script type="application/ld+json">{"@type": "Thing", "sku": 71.50}</script>
    <h1>Wren</h1><p><del>$9.50</del> $7<sup>25</sup></p><a href="song.ogg" title="Loud  song">Hear</a>
    <div hidden><p id="tab">Nests <b>low</b></p></div><table><tr><td><img alt="Common"></td></tr></table>"""
    places = {
        "bird": {"css": "h1"},
        "title": {"css": "title"},
        "was": {"css": "p", "part": "struck"},
        "now": {"css": "p"},
        "song": {"css": "a", "attribute": "href"},
        "hint": {"css": "a", "attribute": "title"},
        "tab": {"css": "#tab"},
        "icon": {"css": "td"},
        "sku": {"kind": "json", "name": "Thing/sku"},
        "page": {"kind": "address"},
        "rare": {"css": ".rare"},
    }
    readings = [
        {"column": name, "place": {"kind": "element", **place}, "cut": {"mark": name == "rare"}}
        for name, place in places.items()
    ]
    columns = dict.fromkeys(places, "text") | {"song": "url", "page": "url", "rare": "boolean"}
    layout = {"records": {"kind": "page"}, "readings": readings}
    verdict = verify(make_run(tmp_path, {URL: page}, layout, columns))
    assert (verdict.problems, verdict.cells) == ([], len(places))


def test_an_absent_mark_beside_a_cell_that_spans_rows_verifies(tmp_path):
    page = """<table><tr><th>family<th>bird<th>rare<tr><td rowspan=2>Tits<td>Crested tit<td>*
    <tr><td>Blue tit<td></table>"""
    readings = [
        {"column": name, "place": {"kind": "cell", "name": name}, "cut": {"mark": name == "rare"}}
        for name in ("bird", "rare")
    ]
    layout = {"records": {"kind": "table", "headers": ["bird"]}, "readings": readings}
    verdict = verify(make_run(tmp_path, {URL: page}, layout, {"bird": "text", "rare": "boolean"}))
    assert (verdict.problems, verdict.cells) == ([], 4)


def test_a_document_verifies(tmp_path):
    page = Page(URL, b"bird,grams,eggs\nWren,9,5\nRobin,18,5\n", "text/csv")
    verdict = verify(make_run(tmp_path, {URL: page}))
    assert (verdict.problems, verdict.cells) == ([], 6)


async def live(site, tmp_path, now, status=200):
    run = make_run(tmp_path, {site.serve("/birds", now, status): table_page()})
    before = contents(run)
    verdict = await verify_live(run, WebSettings(sources_only=True, retries=0))
    assert contents(run) == before
    return [(problem.kind, problem.row, problem.column, problem.message) for problem in verdict.problems]


async def test_live_passes_when_rows_only_move_or_are_added(site, tmp_path):
    assert await live(site, tmp_path, table_page([("Rook", "300 g", "4"), *BIRDS[::-1]])) == []


async def test_live_sees_a_change_to_a_value_that_other_rows_still_have(site, tmp_path):
    now = table_page([("Wren", "9 g", "4"), BIRDS[1], ("Heron", "1,500 g", "5")])
    assert await live(site, tmp_path, now) == [
        ("changed", 0, "eggs", "was '5', now '4'"),
        ("changed", 2, "eggs", "was '4', now '5'"),
        ("changed", 3, None, "the row is no longer on this page"),
    ]


async def test_live_falls_back_on_quotes_when_the_design_has_changed(site, tmp_path):
    now = table_page().replace("18 g", "19 g").replace("<td>", "<p>").replace("table>", "div>")
    assert await live(site, tmp_path, now) == [("changed", 1, "grams", "'18 g' is no longer in its place")]


async def test_live_does_not_take_a_lost_page_for_changed_cells(site, tmp_path):
    [(kind, _, _, message)] = await live(site, tmp_path, "Busy", 503)
    assert kind == "unreachable"
    assert "rows not checked: 4" in message
