import random

import polars as pl
import pytest

from orchestrator.verify.guards import outliers
from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.job import Column, Job
from workboard.merge.cells import merge

URL = "http://127.0.0.1/towns"
TYPES = {"code": "text", "region": "text", "kind": "text", "people": "integer", "area": "number"}
JOB = Job(query="Towns", columns=[Column(name=name, type=kind) for name, kind in TYPES.items()])


def towns(seed=0):
    chance = random.Random(seed)
    return [
        {
            "code": f"T-{1000 + number}",
            "region": chance.choice(["Northern", "Southern", "Coastal"]),
            "kind": chance.choice(["Village", "Borough"]),
            "people": str(int(chance.lognormvariate(8, 2))),
            "area": f"{chance.uniform(5, 90):.1f} km",
        }
        for number in range(100)
    ]


def doubts(rows, folder):
    claims = [[Claim(name, text, text, URL) for name, text in row.items()] for row in rows]
    with Board.open(folder, JOB) as board:
        board.add("worker", [PageRows("task", URL, "recipe", (0,), claims, "en")])
        return [(doubt.column, doubt.text, doubt.reason) for doubt in outliers(merge(board), JOB)]


@pytest.mark.parametrize(
    ("column", "text", "reason"),
    [
        ("code", "T-10", "its form is unlike the rest of its column"),
        ("region", "Village", "it looks like a value of kind"),
        ("region", "Sout", "it looks like a common value cut short"),
        ("people", "12 km", "it looks like a value of area"),
        ("area", "51000.5 km", "it is far from the rest of its column"),
    ],
)
def test_a_cell_that_does_not_fit_its_column_is_doubted(tmp_path, column, text, reason):
    rows = towns()
    rows[40][column] = text
    assert doubts(rows, tmp_path) == [(column, text, reason)]


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tail_and_a_rare_category_are_not_doubted(tmp_path, seed):
    rows = towns(seed)
    rows[3]["region"] = "Islands"
    assert doubts(rows, tmp_path) == []


def test_undamaged_runs_have_no_doubts(tables, details):
    for run in (tables, details):
        evidence = pl.read_parquet(run / "evidence.parquet")
        assert evidence.height == 60 * 7
        assert not evidence["doubt"].str.contains("looks like|its column|the list").any()
