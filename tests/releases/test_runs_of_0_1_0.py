"""Runs that release 0.1.0 left in every state: killed, refreshed with a lost page, and with a chat model."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests import teashop as shop
from tests.nursery import csv_rows, rowcall
from tests.releases.write import ORIGIN
from tests.workers.agent.scripts import FINISH, Model
from workboard.errors import BadInput
from workers.fetch.cache import PageCache
from workers.fetch.store import PageStore

WRITTEN = Path(__file__).with_name("0.1.0-runs")
TEAS = shop.teas(24)
NEWS = "<p>Iron Goddess, from China, is back at ${}.</p><p>Blue Mountain is back.</p>"
AS_BEFORE = ("--sources-only", "--browser", "never")


class Behind:
    """The site that the release read, behind a proxy."""

    def __init__(self, proxy):
        self.proxy = proxy

    def serve(self, path, body):
        self.proxy.serve(self.url(path), body)

    def url(self, path):
        return ORIGIN + path


@pytest.fixture
def teashop(site, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(WRITTEN, tmp_path / "copy"))
    monkeypatch.setenv("ROWCALL_PROXY", site.url(""))
    teashop = Behind(site)
    shop.serve_details(teashop, TEAS[:18], size=6)
    shop.serve_list(teashop, TEAS[18:], path="/sale", size=3)
    teashop.serve("/news", shop.page("News", NEWS.format("12.50")))
    return teashop


def table(folder):
    return pl.read_parquet(Path(folder, "table.parquet")).rows()


def with_model(folder, model):
    rowcall(
        "run",
        "chat.json",
        "--out",
        folder,
        *AS_BEFORE,
        "--model",
        "openai:small",
        "--base-url",
        model.base_url,
    )


@pytest.mark.parametrize("folder", ["refreshed", "chat"])
def test_a_run_verifies_and_reading_it_changes_nothing(teashop, folder):
    assert "Verified" in rowcall("verify", folder)
    assert "does not verify" not in rowcall("report", folder)
    assert "chosen" in rowcall("trace", "why", folder, 0, "price")
    journal = Path(folder, "workboard.journal")
    assert journal.read_bytes() == (WRITTEN / journal).read_bytes()


def test_a_killed_run_fetches_only_the_rest(teashop):
    rowcall("run", "teas.json", "--out", "killed", *AS_BEFORE)
    assert table("killed") == TEAS
    assert set(teashop.proxy.requests) == {teashop.url(TEAS[14].path), teashop.url("/robots.txt")}
    assert "Verified" in rowcall("verify", "killed")
    assert "Cells changed: 0." in rowcall("refresh", "killed")


def cache_after_a_login(home, folder):
    """Made by the run, and empty."""
    PageCache(home, 1000).close()
    [file] = (home / "cache").iterdir()
    with PageStore.open(Path(folder)) as store:
        os.utime(file, (store.first_fetch(),) * 2)
    return file


def serve_dearer(teashop, more="", **reply):
    for tea in TEAS[:18]:
        page = shop.detail(tea._replace(price=tea.price + 5)).replace("<footer>", f"<footer>{more}")
        teashop.proxy.serve(teashop.url(tea.path), page, **reply)


@pytest.mark.parametrize("command", [("refresh", "refreshed"), ("run", "teas.json", "--out", "killed")])
def test_other_values_beside_a_new_login_link_are_taken_for_the_publics(teashop, rowcall_home, command):
    cache_after_a_login(rowcall_home, "killed")
    serve_dearer(teashop, '<a href="/account">Sign in</a>')
    with pytest.raises(BadInput, match="begun to offer a login"):
        rowcall(*command, *AS_BEFORE)
    assert table("refreshed") == table(WRITTEN / "refreshed") and not Path("killed/table.csv").exists()


def test_pages_that_the_cache_of_the_time_lacks_were_read_with_a_login(teashop, rowcall_home):
    serve_dearer(teashop, headers={"ETag": '"1"'})
    file = cache_after_a_login(rowcall_home, "refreshed")
    for _ in range(2):
        with pytest.raises(BadInput, match="missing from the cache"):
            rowcall("refresh", "refreshed", *AS_BEFORE)

    os.utime(file, (file.stat().st_mtime + 86_400,) * 2)  # as if it was emptied a day later
    assert f"~ {TEAS[0].name}: price" in rowcall("refresh", "refreshed", *AS_BEFORE)


def test_another_job_is_refused_before_the_journal_is_migrated(teashop):
    with pytest.raises(BadInput, match="different job"):
        rowcall("run", "chat.json", "--out", "killed", *AS_BEFORE)
    assert Path("killed/workboard.journal").read_bytes().startswith(b"rowcall journal 1\n")


@pytest.mark.parametrize(
    "command", [("refresh", "refreshed"), ("run", "teas.json", "--out", "refreshed", "--rows", "rows.csv")]
)
def test_a_refreshed_run_keeps_its_corrections_and_the_users_rows(teashop, command):
    rowcall(*command, "--browser", "never")
    by_name = {row["name"]: row for row in pl.read_parquet("refreshed/table.parquet").to_dicts()}
    assert [(by_name[tea.name]["price"], by_name[tea.name]["shelf"]) for tea in TEAS] == [
        (1.25 if number == 1 else tea.price, str(number)) for number, tea in enumerate(TEAS)
    ]
    assert not pl.read_parquet("refreshed/evidence.parquet")["doubt"].str.contains("earlier run").any()
    assert "Verified" in rowcall("verify", "refreshed")


@pytest.mark.parametrize(("folder", "steps"), [("chat", 0), ("chat-killed", 1)])
def test_a_chat_run_resumes_and_pays_for_no_step_twice(teashop, folder, steps):
    with Model(None, {"News": [FINISH]}) as model:
        with_model(folder, model)
    assert (len(model.asked("planner")), len(model.asked("worker"))) == (0, steps)
    assert csv_rows(f"{folder}/table.csv") == csv_rows(WRITTEN / "chat/table.csv")
    assert '"unsupported_values": 1' in Path(folder, "summary.json").read_text()


def test_a_chat_run_refreshes_its_recipes_and_quotes(teashop):
    teashop.serve("/news", shop.page("News", NEWS.format("13.75")))
    printed = rowcall("refresh", "chat", status=3)
    assert "price has 1 doubtful cell" in printed
    assert "~ Iron Goddess: price 12.5 -> 13.75" in printed
    assert "Rows added: 0. Rows removed: 0. Cells changed: 1." in printed
