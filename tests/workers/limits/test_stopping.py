"""Budgets, interrupts and the caps on one page hold in the middle of a computation."""

import asyncio
import csv
import signal
import threading
import time

import pytest

import rowcall
from tests.running import job_of, rows, run, save_job, start, summary
from workers.limits import deadline

FIRST = [(f"Part {n}", n + 0.5) for n in range(20)]


def card(n):
    return f'<div class="card"><h3>Part {n}</h3><span class="price">${n}.50</span>'


def page(cards, following=None):
    link = f'<a rel="next" href="/parts?page={following}">Next</a>' if following else ""
    return f'<title>Parts</title><h1>Parts</h1><div class="list">{cards}</div>{link}'


def flat(numbers):
    return "".join(card(n) + "</div>" for n in numbers)


# Each card is searched with all the later ones inside it, which takes many seconds.
COSTLY = page("".join(map(card, range(100, 2100))) + "<i>.</i>" * 20_000 + "</div>" * 2000)


@pytest.fixture
def shop(site, tmp_path):
    """The job for a list whose second page has turned costly since its recipe was saved."""
    asked = threading.Event()

    def costly(_):
        asked.set()
        return COSTLY

    site.serve("/parts", page(flat(range(20)), following=2))
    site.serve("/parts?page=2", page(flat(range(20, 40))))
    job = job_of("Every part", site.url("/parts"), "name", "price:number")
    run(job, tmp_path / "earlier")
    site.route("/parts?page=2", costly)
    return job, asked


@pytest.fixture
def low_cap(monkeypatch):
    monkeypatch.setattr(deadline, "PAGE_SECONDS_PER_MB", 0)
    return lambda seconds: monkeypatch.setattr(deadline, "PAGE_SECONDS", seconds)


def written(folder):
    with (folder / "table.csv").open(encoding="utf-8-sig") as file:
        return [(row["name"], float(row["price"])) for row in csv.DictReader(file)]


def lost(outcome):
    return [(page["url"], page["reason"]) for page in outcome.summary()["failed_pages"]]


def test_the_time_budget_ends_a_run_in_the_middle_of_a_page(shop, tmp_path):
    outcome = run(shop[0], tmp_path / "out", max_seconds=2)
    assert outcome.stop_reason == "time_budget"
    assert set(rows(outcome)) <= set(FIRST)


def test_sigterm_ends_a_run_in_the_middle_of_a_page_with_the_table_so_far(shop, tmp_path):
    job, asked = shop
    out = tmp_path / "out"
    with start(save_job(job, tmp_path / "job.json"), "--out", out, "--browser", "never") as process:
        asked.wait()
        time.sleep(1.5)
        process.send_signal(signal.SIGTERM)
        printed = process.communicate()[0]
    assert (process.returncode, summary(out)["stop_reason"]) == (3, "interrupted"), printed
    assert written(out) == FIRST


async def test_cancelling_arun_ends_it_in_the_middle_of_a_page(shop, tmp_path):
    job, asked = shop
    out = tmp_path / "out"
    task = asyncio.create_task(rowcall.arun(save_job(job, tmp_path / "job.json"), out=out, browser="never"))
    await asyncio.to_thread(asked.wait)
    await asyncio.sleep(1.5)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (summary(out)["stop_reason"], written(out)) == ("interrupted", FIRST)


def test_a_page_past_its_cpu_time_is_lost_and_the_run_goes_on(shop, low_cap, site, tmp_path):
    low_cap(1)
    outcome = run(shop[0], tmp_path / "out")
    assert (outcome.stop_reason, rows(outcome)) == ("pages_lost", FIRST)
    assert lost(outcome) == [(site.url("/parts?page=2"), "reading it takes over 1 s of CPU")]


def test_a_source_that_is_too_costly_to_match_costs_only_itself(low_cap, site, make_site, tmp_path):
    sources = [site.serve("/parts", page(flat(range(20)))), make_site().serve("/parts", COSTLY)]
    job = job_of("Every part", sources[0], "name", "price:number")
    run(job, tmp_path / "earlier")
    low_cap(1)
    outcome = run(job_of("Every part", sources, "name", "price:number"), tmp_path / "out")
    assert (outcome.stop_reason, rows(outcome)) == ("pages_lost", FIRST)
    assert lost(outcome) == [(sources[1], "reading it takes over 1 s of CPU")]
