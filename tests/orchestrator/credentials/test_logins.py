"""A members' table is kept when its login is missing or has expired."""

import json
import shutil

import polars as pl
import pytest

from tests import ROOT
from tests import teashop as shop
from tests.nursery import rowcall
from tests.running import save_job
from workboard.board import Board
from workboard.errors import BadInput

TEAS = shop.teas(12)
PUBLIC = [tea._replace(price=tea.price + 5) for tea in TEAS[:9]]
COOKIE = ("--cookie", "session=f81d4fae7dec11d0")


@pytest.fixture
def club(site, tmp_path):
    """Its `members` and `sessions` can be changed. It answers a stranger with no error."""

    def answer(request):
        logged_in = request.headers["Cookie"] in site.sessions
        return shop.page("Our teas", shop.price_list(site.members if logged_in else PUBLIC))

    site.members, site.sessions = TEAS, {COOKIE[1]}
    job = save_job(shop.tea_job(site.route("/teas", answer)), tmp_path / "job.json")
    site.run = ("run", job, "--out", tmp_path / "out", "--browser", "never")
    return site


def table(tmp_path):
    return pl.read_parquet(tmp_path / "out/table.parquet").rows()


def refused(*arguments):
    with pytest.raises(BadInput) as error:
        rowcall(*arguments)
    return str(error.value)


def test_a_refresh_without_the_cookie_is_refused_before_any_request(club, tmp_path):
    rowcall(*club.run, *COOKIE)
    club.clear()
    assert "with --cookie" in refused("refresh", tmp_path / "out")
    assert (table(tmp_path), club.requests) == (TEAS, [])


def test_a_refresh_with_an_expired_cookie_keeps_the_table_until_it_is_renewed(club, tmp_path):
    rowcall(*club.run, *COOKIE)
    club.sessions, club.members = {"session=0c5a1e77b2d94f03"}, TEAS[1:]

    assert "expired" in refused("refresh", tmp_path / "out", *COOKIE)
    assert table(tmp_path) == TEAS and not (tmp_path / "out/earlier").exists()

    rowcall("refresh", tmp_path / "out", "--cookie", *club.sessions)
    assert table(tmp_path) == TEAS[1:]


def test_a_cookie_that_never_changed_the_values_does_not_hold_up_a_refresh(site, tmp_path):
    job = save_job(shop.tea_job(shop.serve_list(site, TEAS)), tmp_path / "job.json")
    rowcall("run", job, "--out", tmp_path / "out", "--cookie", "consent=yes")
    shop.serve_list(site, PUBLIC)
    rowcall("refresh", tmp_path / "out", "--cookie", "consent=yes")
    assert table(tmp_path) == PUBLIC


def test_a_stopped_run_does_not_go_on_without_its_cookie(site, tmp_path):
    job = save_job(shop.tea_job(shop.serve_list(site, shop.teas(60))), tmp_path / "job.json")
    rowcall("run", job, "--out", tmp_path / "out", "--max-pages", 2, *COOKIE, status=3)
    assert "with --cookie" in refused("run", job, "--out", tmp_path / "out")


def test_a_released_run_is_known_to_have_been_logged_in_by_its_links(site, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/releases/0.1.0-runs/members", tmp_path / "out")
    monkeypatch.setenv("ROWCALL_PROXY", site.url(""))
    [source] = Board.read(tmp_path / "out").job.sources
    site.serve(source, shop.page("Our teas", shop.price_list(PUBLIC)))
    assert "logged-in page" in refused("refresh", tmp_path / "out")
    assert table(tmp_path) == TEAS


@pytest.mark.parametrize("address", ["/teas?sid={}", "/teas?sid={}&lang=en", "/teas?lang=en&token={}"])
def test_a_refresh_with_an_expired_token_keeps_the_table_until_it_is_renewed(site, tmp_path, address):
    def answer(request):
        members = request.path == address.format(session)
        return shop.page("Our teas", shop.price_list(teas if members else PUBLIC))

    session, teas, out = "f81d4fae7dec11d0", TEAS, tmp_path / "out"
    site.route("/teas", answer)
    source = site.url(address.format(session))
    rowcall("run", save_job(shop.tea_job(source), tmp_path / "job.json"), "--out", out)
    session, teas = "0c5a1e77b2d94f03", TEAS[1:]

    assert "expired" in refused("refresh", out, "--from", source)
    assert table(tmp_path) == TEAS
    rowcall("refresh", out, "--from", site.url(address.format(session)))
    assert table(tmp_path) == TEAS[1:]


def test_a_key_that_never_changed_the_values_does_not_hold_up_a_refresh(site, tmp_path):
    source = shop.serve_list(site, TEAS[:9]) + "?api_key=f81d4fae7dec11d0"
    rowcall("run", save_job(shop.tea_job(source), tmp_path / "job.json"), "--out", tmp_path / "out")
    shop.serve_list(site, PUBLIC)
    rowcall("refresh", tmp_path / "out", "--from", source)
    assert table(tmp_path) == PUBLIC


def test_a_login_that_has_expired_on_one_of_two_sites_keeps_the_table(club, make_site, tmp_path):
    def answer(request):
        price = 1.5 if request.headers["Cookie"] else 2.5
        others = [tea._replace(name=f"Wild {tea.name}", price=price) for tea in TEAS]
        return shop.page("Our teas", shop.price_list(others))

    sources = [club.url("/teas"), make_site().route("/teas", answer)]
    job = save_job(shop.tea_job(sources), tmp_path / "job.json")
    cookie = dict(zip(("name", "value"), COOKIE[1].split("="), strict=True), domain=club.host)
    (login := tmp_path / "login.json").write_text(json.dumps({"cookies": [cookie]}))
    rowcall("run", job, "--out", tmp_path / "out", "--login", login)
    before, club.sessions = table(tmp_path), set()

    assert f"{club.url('')} now gives the same" in refused("refresh", tmp_path / "out", "--login", login)
    assert table(tmp_path) == before and before[:12] == TEAS
