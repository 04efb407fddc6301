import asyncio
import datetime
import json
import subprocess
import sys
import threading

import polars as pl
import pytest
from pydantic import BaseModel, Field

import rowcall
from tests import ROOT

PEAKS = """<title>Peaks</title><table><tr><th>Peak<th>Height<th>First climbed
<tr><td>Aconcagua<td>6,961<td>1897-01-14<tr><td>Denali<td>6,190<td>1913-06-07
<tr><td>Kilimanjaro<td>5,895<td>1889-10-06</table>"""


class Peak(BaseModel):
    peak: str
    height: int | None = Field(None, description="In metres")
    first_climbed: datetime.date


async def test_a_pydantic_model_gives_a_typed_table_with_evidence(site, tmp_path):
    url, events = site.serve("/peaks", PEAKS), []

    result = await rowcall.arun(
        "Peaks", sources=[url], columns=Peak, key=["peak"], out=tmp_path, on_progress=events.append
    )

    assert result.complete
    assert result.table.schema == {"peak": pl.String, "height": pl.Int64, "first_climbed": pl.Date}
    assert result.table.row(0) == ("Aconcagua", 6961, datetime.date(1897, 1, 14))
    assert result.evidence.filter(row=0, column="height").select("url", "text").rows() == [(url, "6,961")]
    assert result.table.equals(pl.read_parquet(tmp_path / "table.parquet"))
    assert isinstance(events[0], rowcall.Progress) and events[-1].rows == 3


async def test_run_works_inside_a_running_loop_as_in_a_notebook(site):
    threads = set()
    job = {"query": "Peaks", "sources": site.serve("/peaks", PEAKS), "where": ["height > 6000"]}

    result = rowcall.run(
        job, columns=("peak", "height:integer"), on_progress=lambda _: threads.add(threading.current_thread())
    )

    assert result.table["peak"].to_list() == ["Aconcagua", "Denali"]
    assert result.folder is None
    assert threads == {threading.current_thread()}


def test_a_partial_table_comes_with_a_warning(site):
    with pytest.warns(RuntimeWarning, match="partial"):
        result = rowcall.run("Peaks", sources=[site.url("/gone")], columns=Peak)
    assert not result.complete
    assert result.summary["failed_pages"][0]["reason"] == "HTTP 404"


@pytest.fixture
def stalled(site):
    asked, release = threading.Event(), threading.Event()
    yield site.route("/slow", lambda _: (asked.set(), release.wait(30), PEAKS)[2]), asked
    release.set()


async def test_cancelling_writes_the_folder_and_then_cancels(stalled, tmp_path):
    url, asked = stalled
    task = asyncio.create_task(rowcall.arun("Peaks", sources=[url], columns=Peak, out=tmp_path))
    await asyncio.to_thread(asked.wait, 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert json.loads((tmp_path / "summary.json").read_text())["stop_reason"] == "interrupted"


def test_an_interrupt_stops_the_run_in_good_order(stalled, tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rowcall.run("Peaks", sources=[stalled[0]], columns=Peak, out=tmp_path, on_progress=interrupt)
    assert json.loads((tmp_path / "summary.json").read_text())["stop_reason"] == "interrupted"


class Nested(BaseModel):
    tags: list[str]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": Nested}, "'tags'.*no column can hold"),
        ({"columns": Peak, "key": ["peek"]}, "Did you mean 'peak'"),
        ({"max_page": 3}, "Did you mean 'max_pages'"),
        ({"max_pages": 0}, "max_pages: 0 is not in the range"),
        ({"sources": [], "sources_only": True}, "names no source"),
    ],
)
def test_bad_arguments_are_named(site, arguments, message):
    with pytest.raises(rowcall.BadInput, match=message):
        rowcall.run("Peaks", **{"sources": [site.url()], **arguments})
    assert not site.requests


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, rowcall.cli; print([m for m in ('polars', 'pydantic', 'mcp') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).strip() == "[]"
