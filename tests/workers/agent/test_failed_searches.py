"""A search that went wrong is told to the user, whatever the model makes of it."""

import asyncio
import json

import pytest

from orchestrator.refresh.run import refresh
from orchestrator.settings import Settings
from tests import teashop as shop
from tests.chat_server import slot
from tests.running import assert_gives, rows, says
from tests.workers.agent.scripts import FINISH, UNAIDED, Model, apply, plan, run_with, table_recipe
from tests.workers.search.conftest import fresh_paces
from workers.fetch.settings import WebSettings

__all__ = ["fresh_paces"]

TEAS = shop.teas(8)
BLOCKED = {"unresponsive_engines": [["google", "CAPTCHA"]]}


def search(*queries):
    return {"action": "search", "queries": queries}


@pytest.fixture
def engine(make_site):
    """A SearXNG that answers the queries in `replies`, and refuses all others."""

    def answer(request):
        reply = next((reply for query, reply in site.replies.items() if f"q={query}" in request.path), None)
        return json.dumps(reply or {"error": "No credit"}), 200 if reply else 402, None, "application/json"

    site = make_site()
    site.replies = {}
    site.route("/search", answer)
    return site


@pytest.fixture
def run(engine, tmp_path):
    web = {"sources_only": False, "allow_hosts": (engine.host,)}
    settings = {"web": web, "search": "searxng", "search_url": engine.url("")}
    return lambda model, **more: run_with(model, shop.tea_job([]), tmp_path, **settings, **more)


def found(url):
    return {"results": [{"url": url, "title": "Our teas"}]}


@pytest.mark.parametrize(
    ("searches", "told"),
    [
        ([search("down"), search("teas")], ("1 of 2 searches", "No credit")),
        ([search("teas", "down")], ("1 of 1 searches", "No credit")),
        ([search("blocked")], ("1 of 1 searches", "CAPTCHA")),
    ],
)
def test_a_failed_or_incomplete_search_is_noted_also_by_later_commands(
    site, engine, run, tmp_path, searches, told
):
    source = shop.serve_list(site, TEAS)
    engine.replies = {"teas": found(source), "blocked": found(source) | BLOCKED}
    with Model(plan("Teas"), {"Teas": [*searches, apply(table_recipe(source))]}) as model:
        first, paid = run(model), len(model.requests)
        again = run(model)
    refreshed = asyncio.run(refresh(tmp_path, Settings(web=WebSettings(allow_hosts=(site.host,))))).outcome
    for outcome in (first, again, refreshed):
        assert_gives(outcome, TEAS)
        assert says(outcome, "'Teas'", "rows may be missing", *told)
    assert len(model.requests) == paid


def test_searches_that_found_nothing_or_had_no_words_are_no_fault(site, engine, run):
    engine.replies = {"teas": {"results": []}}
    steps = [search(" "), search("teas"), apply(table_recipe(shop.serve_list(site, TEAS)))]
    with Model(plan("Teas"), {"Teas": steps}) as model:
        outcome = run(model)
    assert_gives(outcome, TEAS)
    assert not says(outcome, "search")


@pytest.mark.parametrize("steps", [2, 9], ids=["its steps are used up", "it has steps left"])
def test_a_task_whose_searches_all_failed_is_unfinished_until_one_works(site, engine, run, steps):
    known, other = shop.serve_list(site, TEAS[:4]), shop.serve_list(site, TEAS[4:], path="/more")
    profile = UNAIDED.model_copy(update={"steps": steps})

    def searcher(request):
        seen = slot(request, "data")
        if other in seen:
            return apply(table_recipe(other))
        return FINISH if "Failed" in seen else search("teas")

    with Model(plan("Known", "Others"), {"Known": [apply(table_recipe(known))], "Others": searcher}) as model:
        for _ in range(2):
            outcome = run(model, profile=profile)
            assert (outcome.stop_reason, rows(outcome)) == ("unfinished", TEAS[:4])
            assert says(outcome, "'Others'", "every search failed") and says(outcome, "No credit")
        assert "every search failed" in slot(model.asked("reviewer")[0], "data")

        engine.replies = {"teas": found(other)}
        outcome = run(model, profile=profile)
    assert_gives(outcome, TEAS)
    assert not says(outcome, "search")


def test_a_search_of_the_sources_that_left_pages_out_is_noted(site, tmp_path, monkeypatch):
    monkeypatch.setattr("workers.search.sites.MAX_PAGES", 1)
    source = shop.serve_list(site, TEAS)
    home = shop.serve_home(site, ("/teas", "Our teas"))
    with Model(plan("Teas"), {"Teas": [search("tea"), apply(table_recipe(source))]}) as model:
        assert says(run_with(model, shop.tea_job(home), tmp_path), "rows may be missing", "not indexed")
