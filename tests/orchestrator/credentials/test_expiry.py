"""A session that ends in the middle of a run, or before it."""

import asyncio
from itertools import count

import pytest

from orchestrator.refresh.run import refresh
from orchestrator.settings import Settings
from orchestrator.verify.run import verify
from tests import teashop as shop
from tests.running import assert_gives, rows, run, save_csv, says
from workboard.errors import BadInput
from workers.fetch.settings import WebSettings

TEAS = shop.teas(30)
PUBLIC = [tea._replace(price=round(tea.price + 5, 2)) for tea in TEAS]
OLD, FRESH = "f81d4fae7dec11d0", "0c5a1e77b2d94f03"


def list_page(teas, request):
    number = int(request.path.partition("=")[2] or 1)
    part = shop.price_list(teas[5 * number - 5 : 5 * number])
    return shop.page("Our teas", part + shop.next_link("/teas", number, 6))


@pytest.fixture
def club(site, tmp_path):
    """Six pages. The OLD session ends when the fifth is asked for, and strangers get no error."""
    sessions = site.sessions = {f"session={OLD}", f"session={FRESH}"}

    def answer(request):
        if request.path.endswith("=5"):
            sessions.discard(f"session={OLD}")
        return list_page(TEAS if request.headers["Cookie"] in sessions else PUBLIC, request)

    def run_as(session, web=None, **settings):
        web = {"cookies": {"session": session} if session else {}, **(web or {})}
        return run(shop.tea_job(site.url("/teas")), tmp_path / "out", web, **settings)

    site.route("/teas", answer)
    return run_as


def test_the_run_is_partial_until_a_fresh_login_has_read_the_pages_again(club, tmp_path):
    mixed = club(OLD)
    assert (mixed.stop_reason, rows(mixed)) == ("login_expired", TEAS[:20] + PUBLIC[20:])
    assert says(mixed, "expired during the run")
    assert mixed.merged.evidence.filter(column="price")["doubt"][20:].str.contains("login expired").all()

    with pytest.raises(BadInput, match="expired"):
        club(OLD)
    mended = club(FRESH)
    assert_gives(mended, TEAS)
    assert not mended.merged.doubtful and not says(mended, "expired") and verify(tmp_path / "out").ok


def test_pages_from_well_before_the_end_of_the_session_are_kept(club, site, monkeypatch):
    monkeypatch.setattr("orchestrator.credentials.expiry.IN_FLIGHT_SECONDS", 0)
    assert club(OLD).merged.doubtful == 10 * 3
    mended = club(FRESH)
    assert_gives(mended, TEAS)
    assert mended.stats.pages_fetched == 2


def test_a_session_that_ended_before_the_run_was_stopped_is_found_out_on_resuming(club):
    assert rows(club(OLD, {"max_pages": 5}))[20:] == PUBLIC[20:25]
    assert_gives(club(FRESH), TEAS)


def test_a_stopped_refresh_does_not_go_on_from_the_publics_pages(club, site, tmp_path):
    def refresh_as(session, **web):
        settings = Settings(web=WebSettings(cookies={"session": session}, **web))
        return asyncio.run(refresh(tmp_path / "out", settings)).outcome

    club(FRESH)
    site.sessions.add(f"session={OLD}")
    assert rows(refresh_as(OLD, max_pages=5))[20:25] == PUBLIC[20:25]
    assert_gives(refresh_as(FRESH), TEAS)


def test_credentials_that_make_no_difference_are_noted_and_fresh_ones_are_used(club):
    for _ in range(2):
        public = club("deadd4fae7dec11d0")
        assert_gives(public, PUBLIC)
        assert says(public, "made no difference")
    renewed = club(FRESH)
    assert_gives(renewed, TEAS)
    assert not says(renewed, "made no difference")


def test_a_finished_run_needs_its_login_only_to_read_more(club, site, tmp_path):
    club(FRESH)
    site.clear()
    examples = save_csv(tmp_path / "examples.csv", ("name", "origin", "price"), *TEAS[:3])
    with pytest.raises(BadInput, match="with --cookie"):
        club(None, examples=examples)
    assert club(None).was_complete and not site.requests

    assert_gives(club(FRESH, examples=examples), TEAS)
    with pytest.raises(BadInput, match="with --cookie"):
        club(None)


def test_a_site_that_changes_during_the_run_is_not_taken_for_an_expired_login(site, tmp_path):
    site.route(
        "/teas", lambda request: list_page(PUBLIC if "/teas?page=5" in site.requests else TEAS, request)
    )
    outcome = run(shop.tea_job(site.url("/teas")), tmp_path, {"cookies": {"consent": "yes"}})
    assert_gives(outcome, TEAS[:20] + PUBLIC[20:])


def test_a_session_whose_cookie_the_site_renews_has_not_expired(site, tmp_path):
    numbers, valid = count(), [f"session={OLD}"]

    def answer(request):
        if request.headers["Cookie"] != valid[0]:
            return list_page(PUBLIC, request)
        valid[0] = f"session=renewed{next(numbers)}"
        return list_page(TEAS, request), 200, {"Set-Cookie": f"{valid[0]}; Path=/"}

    assert_gives(
        run(shop.tea_job(site.route("/teas", answer)), tmp_path, {"cookies": {"session": OLD}}), TEAS
    )
