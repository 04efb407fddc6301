"""A run folder and a skill library that rowcall 0.1.0 wrote for the club's job, token and all."""

import base64
import gzip
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.orchestrator.credentials.club import KEY, TEAS, Club, content, leaks, prices, rowcall
from tests.running import run
from workboard.errors import BadInput


@pytest.fixture
def club(site, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("written-by-0.1.0.zip"), tmp_path)
    assert leaks([KEY], tmp_path / "run") and leaks([KEY], tmp_path / "skills")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROWCALL_PROXY", site.url(""))
    monkeypatch.setenv("ROWCALL_RATE", "1000")
    return Club(site, "http://club.test")


def test_their_report_and_export_leave_the_token_behind(club, tmp_path):
    (name,) = (folder.name for folder in Path("skills").glob("club-*"))
    printed = [rowcall("verify", "run"), rowcall("report", "run")]
    for words in (["export", "out.zip"], ["list"], ["show", name], ["history", name]):
        printed.append(rowcall("skills", "--skills", "skills", *words))
    printed.append(rowcall("verify", "run", "--live", "--from", club.source))

    assert {status for status, _ in printed} == {0}, printed
    assert "Yunnan tea" in content(Path("run/report.html"))
    assert leaks([KEY, "Archer"], Path("run/report.html"), Path("out.zip"), str(printed)) == []


def test_a_resumed_run_takes_the_token_out_and_asks_for_no_page_again(club, tmp_path):
    club.key = "another-key-5Hs8Tq1wXe"
    outcome = run(club.job(), tmp_path / "run", {"proxy": club.site.url("")})

    assert (prices(outcome), outcome.stop_reason, club.site.requests) == (TEAS, "finished", [])
    assert rowcall("verify", "run")[0] == rowcall("report", "run")[0] == 0
    assert leaks([KEY], tmp_path / "run") == leaks(["Archer"], Path("run/report.html")) == []
    assert not outcome.edits


def test_an_edit_outlives_the_removal_of_the_token(club, tmp_path):
    pl.read_parquet("run/table.parquet").head(1).write_parquet("run/table.parquet")
    run(club.job(), tmp_path / "run", {"proxy": club.site.url("")})
    assert [pl.read_parquet(copy).height for copy in Path("run").glob("table.edited-*.parquet")] == [1]
    assert leaks([KEY], tmp_path / "run") == []


def test_a_refresh_takes_the_token_out_once_it_is_given_again(club, tmp_path):
    with pytest.raises(BadInput, match="needs its token"):
        rowcall("refresh", "run")
    assert leaks([KEY], tmp_path / "run")

    status, printed = rowcall("refresh", "run", "--from", club.source)
    assert (status, "Rows added: 0. Rows removed: 0. Cells changed: 0." in printed) == (0, True)
    assert leaks([KEY], tmp_path / "run", printed) == []


def run_with_library(club, folder, **fields):
    web = {"proxy": club.site.url(""), "rate": 1000}
    return run(club.job(**fields), Path(folder), web, skills=Path("skills"))


def test_the_job_keeps_its_recipe_and_the_library_loses_the_token(club):
    assert rowcall("skills", "--skills", "skills", "list")[0] == 0  # makes the search index
    club.key = "another-key-5Hs8Tq1wXe"
    for folder in ("new", "newer"):
        outcome = run_with_library(club, folder)
        assert (prices(outcome), outcome.summary()["recipes_reused"]) == (TEAS, 1)
        assert leaks([KEY], Path(folder), Path("skills")) == []
    assert len(list(Path("skills").glob("club-*"))) == 1


def test_another_job_on_the_site_takes_the_token_out_too_and_costs_no_recipe(club):
    assert run_with_library(club, "other", key=[]).summary()["recipes_reused"] == 0
    assert leaks([KEY], Path("skills")) == []
    outcome = run_with_library(club, "new")
    assert (prices(outcome), outcome.summary()["recipes_reused"]) == (TEAS, 1)


def test_a_report_that_is_already_there_loses_the_token_too(club, tmp_path):
    data = base64.b64encode(gzip.compress(json.dumps({"sources": [club.source]}).encode())).decode()
    (report := Path("run/report.html")).write_text(
        f'<title>{club.source}</title><script type="application/gzip" id="data-run">{data}</script>'
    )
    run(club.job(), tmp_path / "run", {"proxy": club.site.url("")})

    assert leaks([KEY], report) == []
    assert '{"sources": ["http://club.test/teas?api_key=REDACTED_API_KEY' in content(report)
