"""A passing fault that is served as an ordinary page costs no row, and a list that never ends is cut off."""

import pytest

from orchestrator.verify.run import verify
from tests import teashop as shop
from tests.running import rows, run
from tests.teashop import page, tea_job, teas
from workers.crawl import pager

TEAS = teas(80)
APOLOGIES = [
    page("Oops", "<h1>Something went wrong</h1>"),
    page("Our teas", "<h1>Our teas</h1><p>Bitte versuchen Sie es später.</p>"),
]


def apologise(site, path, apology, times):
    answers, sound = [apology] * times, site.routes[path]
    site.route(path, lambda request: answers.pop() if answers else sound(request))


@pytest.mark.parametrize("apology", APOLOGIES, ids=["own title", "the list's title"])
@pytest.mark.parametrize(
    ("serve", "path"),
    [
        (shop.serve_list, "/teas"),
        (shop.serve_list, "/teas?page=4"),
        (shop.serve_list, "/teas?page=8"),
        (shop.serve_details, "/teas?page=4"),
        (shop.serve_details, TEAS[50].path),
    ],
)
def test_a_page_that_gives_nothing_once_is_fetched_again(site, tmp_path, serve, path, apology):
    job = tea_job(serve(site, TEAS))
    apologise(site, path, apology, times=1)
    outcome = run(job, tmp_path)
    assert (rows(outcome), outcome.stop_reason) == (TEAS, "finished")
    assert verify(tmp_path).ok


@pytest.mark.parametrize("apology", APOLOGIES, ids=["own title", "the list's title"])
@pytest.mark.parametrize("path", ["/teas", "/teas?page=2", "/teas?page=4", TEAS[50].path])
def test_a_page_that_goes_on_giving_nothing_is_fetched_again_on_resuming(site, tmp_path, path, apology):
    job = tea_job(shop.serve_details(site, TEAS))
    site.serve(path, apology)
    for _ in range(2):
        outcome = run(job, tmp_path)
        assert not outcome.is_complete
        assert [failure.url for failure in outcome.failures] == [site.url(path)]
    shop.serve_details(site, TEAS)
    outcome = run(job, tmp_path)
    assert (rows(outcome), outcome.stop_reason) == (TEAS, "finished")
    assert verify(tmp_path).ok


@pytest.mark.parametrize("beyond", [(page("Our teas", "<p>No more teas.</p>"), 200), ("Not found", 404)])
def test_an_empty_last_page_ends_its_list(site, tmp_path, beyond):
    source = shop.serve_list(site, TEAS[:20], pager=lambda path, number, _: shop.next_link(path, number, 9))
    site.serve("/teas?page=3", page("Our teas", "<p>No more teas.</p>"))
    site.serve("/teas?page=4", *beyond)
    outcome = run(tea_job(source), tmp_path)
    assert (rows(outcome), outcome.stop_reason) == (TEAS[:20], "finished")


def test_a_list_that_never_ends_is_cut_off_and_the_same_command_reads_on(site, tmp_path, monkeypatch):
    def endless(request):
        number = int(request.path.partition("=")[2] or 1)
        some = [tea._replace(name=f"{tea.name} {number}") for tea in TEAS[:5]]
        return page("Our teas", shop.price_list(some) + shop.next_link("/teas", number, number + 1))

    monkeypatch.setattr(pager, "MAX_PAGES", 40)
    job = tea_job(site.route("/teas", endless))
    first, second = run(job, tmp_path), run(job, tmp_path)
    assert first.stop_reason == second.stop_reason == "pages_lost"
    assert "may never end" in first.failures[0].reason and len(second.failures) == 1
    assert len(rows(second)) == len(rows(first)) + 5 * 40
    assert run(job, tmp_path, web={"max_pages": 70}).stats.pages_fetched == 70
