"""Faults, budgets and kills never cost a row in silence, and the same command makes up for them."""

import random
import signal
import threading
from collections import Counter

import polars as pl
import pytest

from tests import teashop as shop
from tests.running import assert_gives, rows, run, save_job, start, summary
from tests.teashop import tea_job, teas

TEAS = teas(50)


def cut_short(request):
    request.reply("<html><body><h1>Half", headers={"Content-Length": 5000})
    request.hang_up()


FAULTS = [
    lambda _: ("Broken", 500),
    lambda _: ("Later", 503, {"Retry-After": "0"}),
    lambda request: request.hang_up(),
    lambda _: ("Slow down", 429, {"Retry-After": "0"}),
    cut_short,
    lambda _: ("Bad gateway", 502),
]


def fail_once(site, path, fault):
    answers = [fault]
    sound = site.routes[path]
    site.route(path, lambda request: (answers.pop() if answers else sound)(request))


def test_a_site_that_fails_a_fifth_of_first_requests_gives_the_exact_table(site, tmp_path):
    source = shop.serve_details(site, TEAS[:30])
    flaky = ["/teas?page=2", *(tea.path for tea in TEAS[:30:5])]
    for index, path in enumerate(flaky):
        fail_once(site, path, FAULTS[index % len(FAULTS)])
    outcome = run(tea_job(source), tmp_path)
    assert (rows(outcome), outcome.stop_reason) == (TEAS[:30], "finished")
    assert all(site.requests.count(path) == 2 for path in flaky)


@pytest.mark.parametrize("status", [404, 500])
def test_lost_pages_are_listed_and_a_rerun_fetches_only_those(site, tmp_path, status):
    job, lost = tea_job(shop.serve_details(site, TEAS)), [TEAS[0].path, TEAS[31].path]
    for path in lost:
        site.serve(path, "Broken", status)
    outcome = run(job, tmp_path, web={"retries": 0})
    assert outcome.stop_reason == "pages_lost"
    assert {page["url"] for page in summary(tmp_path)["failed_pages"]} == set(map(site.url, lost))
    shop.serve_details(site, TEAS)
    site.clear()
    outcome = run(job, tmp_path)
    assert (rows(outcome), outcome.stop_reason) == (TEAS, "finished")
    assert sorted(set(site.requests) - {"/robots.txt"}) == sorted(lost)


@pytest.mark.parametrize("serve", [shop.serve_list, shop.serve_details])
@pytest.mark.parametrize("path", ["/teas", "/teas?page=3"])
def test_a_lost_list_page_is_made_up_for_with_all_behind_it(site, tmp_path, serve, path):
    job = tea_job(serve(site, TEAS))
    site.serve(path, "Broken", 500)
    outcome = run(job, tmp_path, web={"retries": 0})
    assert not outcome.is_complete
    assert [failure.url for failure in outcome.failures] == [site.url(path)]
    serve(site, TEAS)
    outcome = run(job, tmp_path)
    assert (rows(outcome), outcome.stop_reason) == (TEAS, "finished")


def test_a_category_that_is_down_while_scouting_is_not_forgotten(site, tmp_path):
    shelves = {"green": TEAS[:20], "black": TEAS[20:35], "white": TEAS[35:]}
    for name, some in shelves.items():
        shop.serve_list(site, some, path=f"/shelf/{name}")
    job = tea_job(shop.serve_home(site, *((f"/shelf/{name}", f"{name.title()} teas") for name in shelves)))
    site.serve("/shelf/black", "Broken", 500)
    assert run(job, tmp_path, web={"retries": 0}).stop_reason == "pages_lost"
    shop.serve_list(site, shelves["black"], path="/shelf/black")
    assert_gives(run(job, tmp_path), TEAS)


def test_a_page_budget_is_kept_and_each_rerun_goes_further(site, tmp_path):
    job, reasons = tea_job(shop.serve_details(site, TEAS)), []
    while "finished" not in reasons and len(reasons) < 6:
        site.clear()
        outcome = run(job, tmp_path, web={"max_pages": 20})
        assert sum(path.startswith("/tea") for path in site.requests) <= 20
        assert set(rows(outcome)) <= set(TEAS)
        reasons.append(outcome.stop_reason)
    assert (set(reasons[:-1]), rows(outcome)) == ({"page_budget"}, TEAS)


def test_a_time_budget_ends_a_run_that_hangs(site, tmp_path):
    job, release = tea_job(shop.serve_list(site, TEAS)), threading.Event()
    site.route("/teas?page=5", lambda _: release.wait(60) and None)
    try:
        assert run(job, tmp_path, max_seconds=0.5).stop_reason == "time_budget"
    finally:
        release.set()
    shop.serve_list(site, TEAS)
    assert_gives(run(job, tmp_path), TEAS)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=lambda how: how.name)
def test_a_run_stopped_at_random_moments_resumes_to_the_same_table(site, tmp_path, how):
    many, out = teas(160), tmp_path / "out"
    job = tea_job(shop.serve_details(site, many, size=20))
    arguments = [save_job(job, tmp_path / "job.json"), "--out", out, "--browser", "never"]
    dice, lock = random.Random(how.value), threading.Lock()
    moments = [dice.randrange(3, 10), dice.randrange(40, 80), dice.randrange(110, 150)]
    doomed = []

    def stopping(answer):
        def handler(request):
            with lock:
                if doomed and len(set(site.requests)) >= moments[0]:
                    moments.pop(0)
                    doomed.pop().send_signal(how)
            return answer(request)

        return handler

    site.routes = {path: stopping(answer) for path, answer in site.routes.items()}
    for _ in range(3):
        with start(*arguments) as process:
            doomed.append(process)
            printed = process.communicate()[0]
        assert process.returncode == (3 if how == signal.SIGINT else -how), printed
        if how == signal.SIGINT:
            assert "Traceback" not in printed
            assert summary(out)["stop_reason"] == "interrupted"
            assert set(pl.read_parquet(out / "table.parquet").rows()) <= set(many)

    outcome = run(job, out)

    assert (rows(outcome), outcome.stop_reason) == (many, "finished")
    assert outcome.merged.evidence.height == 3 * len(many)
    twice = [path for path, count in Counter(site.requests).items() if count > 1 and path.startswith("/tea")]
    assert len(twice) <= 3 * 20
