import json
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

import rowcall
from orchestrator.refresh.run import refresh
from orchestrator.settings import Settings
from orchestrator.verify.run import verify
from rowcall.cli import commands
from tests import ROOT
from tests import teashop as shop
from tests.chat_server import ChatServer, in_turn
from tests.running import run
from workboard.board import Board

TEAS = {"Assam": 4, "Ceylon": 5, "Darjeeling": 9, "Keemun": 7, "Sencha": 8, "Yunnan": 6}


def serve_table(site, teas, per_page=3):
    rows = [f"<tr><td>{name}<td>{price}<td>{price + 20}" for name, price in teas.items()]
    for number, first in enumerate(range(0, len(rows), per_page), 1):
        more = f'<a rel=next href="/teas?page={number + 1}">Next</a>' * (first + per_page < len(rows))
        own = "".join(rows[first : first + per_page])
        body = f"<title>Teas</title><table><tr><th>Tea<th>Price<th>Tin{own}</table>{more}"
        tag = f'"{hash(body)}"'
        site.route(
            "/teas" if number == 1 else f"/teas?page={number}",
            lambda asked, body=body, tag=tag: (
                ("", 304) if asked.headers["If-None-Match"] == tag else (body, 200, {"ETag": tag})
            ),
        )


@pytest.fixture
def folder(site, tmp_path):
    serve_table(site, TEAS)
    rowcall.run(
        "Teas", sources=[site.url("/teas")], columns=["tea", "price:number"], key=["tea"], out=tmp_path / "o"
    )
    assert table(tmp_path / "o") == TEAS
    return tmp_path / "o"


def table(folder):
    return dict(pl.read_parquet(folder / "table.parquet").select(pl.nth(0, 1)).rows())


def refreshed(folder, *flags, status=0):
    result = CliRunner().invoke(commands, ["refresh", str(folder), *map(str, flags)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert verify(folder).problems == []
    return json.loads((folder / "diff.json").read_text()) | {"printed": result.output}


def test_the_diff_names_what_changed_and_the_earlier_run_is_kept(site, folder):
    now = {name: price for name, price in TEAS.items() if name != "Keemun"} | {"Assam": 4.5, "Oolong": 11}
    serve_table(site, now)

    diff = refreshed(folder)

    assert table(folder) == now
    assert (diff["added"], diff["removed"]) == (
        [{"tea": "Oolong", "price": 11}],
        [{"tea": "Keemun", "price": 7}],
    )
    assert "~ Assam: price 4.0 -> 4.5" in diff["printed"] and len(diff["changed"]) == 1
    assert table(folder / "earlier/1") == TEAS and verify(folder / "earlier/1").ok


async def test_unchanged_pages_are_not_sent_again(folder):
    outcome, diff, _ = await refresh(folder, Settings())
    assert outcome.stats.not_modified == 2
    assert not (diff.added or diff.removed or diff.changed)


def test_a_row_that_may_have_moved_to_a_lost_page_is_not_removed(site, folder):
    now = {"Oolong": 11, **TEAS}
    serve_table(site, now)
    site.serve("/teas?page=2", "", 403)

    for _ in range(2):
        diff = refreshed(folder, status=3)
        assert table(folder) == now and not diff["removed"]
        assert {row["tea"] for row in diff["unchecked"]} == {"Darjeeling", "Keemun", "Sencha", "Yunnan"}

    del now["Sencha"]
    serve_table(site, now)
    diff = refreshed(folder)
    assert (diff["added"], diff["removed"], diff["unchecked"]) == ([], [{"tea": "Sencha", "price": 8}], [])


@pytest.mark.parametrize("answer", [("", 404), ("<p>Back soon.</p>", 200)])
def test_a_site_that_is_down_removes_nothing(site, folder, answer):
    site.serve("/teas", *answer)
    assert not refreshed(folder, status=3)["removed"]
    assert table(folder) == TEAS


def test_one_lost_detail_page_does_not_hide_a_real_removal(site, tmp_path):
    def serve(names):
        links = "".join(f'<li><a href="/tea/{name}">{name}</a>' for name in names)
        return site.serve("/", f"<title>Teas</title><ul>{links}</ul>")

    for name, price in TEAS.items():
        site.serve(f"/tea/{name}", f"<h1>{name}</h1><dl><dt>Price<dd>{price}<dt>Packed<dd>Loose</dl>")
    rowcall.run("Teas", sources=[serve(TEAS)], columns=["tea", "price:number"], key=["tea"], out=tmp_path)
    serve(list(TEAS)[1:])
    site.serve("/tea/Keemun", "", 403)

    diff = refreshed(tmp_path, status=3)

    assert diff["removed"] == [{"tea": "Assam", "price": 4}] and not diff["changed"]
    assert diff["unchecked"] == [{"tea": "Keemun", "price": 7}]


def test_a_redesign_is_relearnt_from_the_earlier_values(site, folder):
    cards = "".join(f"<div class=card><h2>{name}</h2><b>£{price}</b></div>" for name, price in TEAS.items())
    site.serve("/teas", f"<title>Teas</title>{cards}")
    assert "was rewritten" in refreshed(folder)["printed"]
    assert table(folder) == TEAS


def test_corrections_are_marked_feed_sums_and_outlive_their_file(site, tmp_path):
    serve_table(site, TEAS)
    job = {
        "query": "Teas",
        "sources": [site.url("/teas")],
        "columns": ["tea", "price:number"],
        "key": ["tea"],
        "compute": [{"name": "total", "op": "sum", "of": ["price"]}],
    }
    folder, fixes = tmp_path / "o", tmp_path / "fixes.csv"
    rowcall.run(job, out=folder)
    fixes.write_text("\ufeffTea;Price\nassam;24\nMate;3\n")

    assert "match no row" in refreshed(folder, "--corrections", fixes)["printed"]
    fixes.unlink()
    assert not refreshed(folder)["changed"]
    result = rowcall.run(job, out=folder)

    # 24 is also in Assam's other field, but one value does not move a whole column.
    assert table(folder) == TEAS | {"Assam": 24}
    assert result.table["total"][0] == sum(TEAS.values()) + 20
    claims = result.evidence.filter(row=0, column="price").select("status", "text").rows()
    assert claims == [("corrected", "24"), ("conflict", "4")]
    assert CliRunner().invoke(commands, ["report", str(folder)]).exit_code == 0


def test_the_column_that_removes_a_row_may_be_in_capitals(folder, tmp_path):
    (fixes := tmp_path / "fixes.csv").write_text("TEA,_ROW\nAssam,REMOVE\n")
    refreshed(folder, "--corrections", str(fixes))
    assert table(folder).keys() == TEAS.keys() - {"Assam"}


def test_corrections_of_every_type_reach_a_filled_in_table(tmp_path):
    job, folder = ROOT / "examples/nursery/job.yaml", tmp_path / "o"
    (rows := tmp_path / "rows.csv").write_text("plant,mine\nFoxglove,a\n")
    (fixes := tmp_path / "fixes.csv").write_text(
        "plant,light,height_cm,price,available,evergreen\nFoxglove,Dark,7,1.25,2031-01-02,true\n"
    )
    rowcall.run(job, rows=rows, out=folder, format="jsonl")

    changed = refreshed(folder, "--corrections", fixes)["changed"]

    after = [each["after"] for each in changed if each["corrected"]]
    assert after == ["Dark", 7, 1.25, True, "2031-01-02"]
    assert json.loads((folder / "table.jsonl").read_text())["mine"] == "a"


def test_corrections_that_another_field_explains_teach_the_recipe(folder, tmp_path):
    (fixes := tmp_path / "fixes.csv").write_text("tea,price\nAssam,24\nCeylon,25\n")
    refreshed(folder, "--corrections", fixes)
    assert table(folder) == {name: price + 20 for name, price in TEAS.items()}
    assert not refreshed(folder)["changed"]


@pytest.mark.parametrize("text", ["tea,prize\nAssam,3\n", "price\n3\n", "tea,price\nAssam,3\nAssam,4\n"])
async def test_bad_corrections_change_nothing(folder, tmp_path, text):
    (fixes := tmp_path / "fixes.csv").write_text(text)
    with pytest.raises(rowcall.BadInput, match=r"fixes\.csv"):
        await refresh(folder, Settings(), fixes)
    assert table(folder) == TEAS and not (folder / "earlier").exists()


def test_a_stopped_refresh_leaves_the_table_and_goes_on_later(site, folder):
    serve_table(site, TEAS | {"Assam": 1})
    assert CliRunner().invoke(commands, ["refresh", str(folder), "--max-pages", "1"]).exit_code == 3
    assert table(folder) == TEAS
    assert len(refreshed(folder, "--max-pages", 1)["changed"]) == 1


@pytest.mark.parametrize("moves", [0, 3, 9, 14])
async def test_a_crash_while_files_move_loses_neither_run(site, folder, monkeypatch, moves):
    serve_table(site, TEAS | {"Assam": 1})
    replace, allowed = Path.replace, iter(range(moves))

    def dying(source, target):
        if source.suffix != ".tmp" and next(allowed, None) is None:
            raise SystemExit
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", dying)
        await refresh(folder, Settings())
    await refresh(folder, Settings())

    assert [table(folder / run)["Assam"] for run in ("earlier/1", "earlier/2", ".")] == [4, 1, 1]
    assert all(verify(folder / run).ok for run in ("earlier/1", "earlier/2", "."))


def test_a_chat_models_run_refreshes_its_quotes_and_conditions_without_it(site, tmp_path):
    def sentences(heights):
        return [f"{peak} rises to {metres} metres." for peak, metres in heights.items()]

    heights = {"Aconcagua": "6,961", "Denali": "6,194", "Elbrus": "5,642", "Logan": "5,959"}
    url = site.serve("/", f"<p>{' '.join(sentences(heights))}</p>")
    rows = [
        {
            "cells": [
                {"column": c, "value": v, "quote": quote} for c, v in (("peak", peak), ("metres", metres))
            ]
        }
        for (peak, metres), quote in zip(heights.items(), sentences(heights), strict=True)
    ]
    plan = {
        "columns": [{"name": "peak"}, {"name": "metres", "type": "integer"}],
        "key": ["peak"],
        "shaping": {"where": [{"column": "metres", "op": ">", "value": "5900"}]},
        "subtasks": [{"goal": "Heights", "kind": "lookup", "source": url}],
    }
    with ChatServer(
        in_turn(plan, {"action": "quote", "url": url, "rows": rows, "then_finish": True}, {})
    ) as chat:
        rowcall.run("High peaks", sources=[url], model="openai:m", base_url=chat.base_url, out=tmp_path)
    del heights["Logan"]
    site.serve("/", f"<p>{' '.join(sentences(heights | {'Denali': '6,190'}))}</p>")

    diff = refreshed(tmp_path, status=3)

    assert table(tmp_path) == {"Aconcagua": 6961, "Denali": 6190}
    assert "no longer bear out" in diff["printed"]
    site.serve("/", "", 403)
    assert len(refreshed(tmp_path, status=3)["unchecked"]) == 2


def test_a_source_that_gives_fewer_rows_than_it_states_is_partial_in_run_and_refresh(make_site, tmp_path):
    short = shop.serve_list(make_site(), shop.teas(10), above="<p>25 results</p>")
    job = shop.tea_job([short, shop.serve_list(make_site(), shop.teas(30)[10:])])
    assert run(job, tmp_path).stop_reason == "rows_missing"
    assert "states 25 rows, and gave 10" in refreshed(tmp_path, status=3)["printed"]


def test_resuming_a_refreshed_folder_keeps_its_unchecked_rows_until_their_page_is_back(site, folder):
    def resumed():
        return run(Board.read(folder).job, folder).stop_reason

    site.serve("/teas?page=2", "", 403)
    refreshed(folder, status=3)
    assert (resumed(), table(folder)) == ("pages_lost", TEAS)
    serve_table(site, now := {name: price for name, price in TEAS.items() if name != "Sencha"})
    assert (resumed(), table(folder)) == ("finished", now)
