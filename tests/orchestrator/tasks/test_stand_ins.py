"""Clipped text and placeholders are replaced by the value, or else doubted."""

import json

import polars as pl
import pytest

from orchestrator.verify.run import verify
from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run
from workboard.stand_ins import CLIPPED, PLACEHOLDER, is_clipped, is_placeholder

TEAS = shop.teas(8)
# In pairs that read the same once they are clipped.
LOTS = [(f"{TEAS[n // 2].name} from the estate of {tea.name}", tea.price) for n, tea in enumerate(TEAS)]


def doubts(folder, column):
    return pl.read_parquet(folder / "evidence.parquet").filter(column=column)["doubt"].to_list()


def lots_job(site, show):
    for number, (name, _) in enumerate(LOTS):
        others = f"<ul><li><a href=/lot/{number ^ 1}>{LOTS[number ^ 1][0]}</a></ul>"
        site.serve(f"/lot/{number}", shop.page("Lot", f"<p>Name: {name}</p>{others}"))
    body = show([(f"/lot/{n}", name[:24] + "...", f"${price:.2f}") for n, (name, price) in enumerate(LOTS)])
    return job_of("Every lot", site.serve("/", shop.page("Lots", body)), "name", "price:number")


def as_table(lots):
    lines = (
        (name, price, f"<a href={url}/delete>Delete</a> <a href={url}>View</a>") for url, name, price in lots
    )
    return shop.table(lines, ("Name", "Price", ""))


def as_cards(lots):
    card = "<a class=lot href={}><h3 class=name>{}</h3><span class=price>{}</span></a>"
    return "<div>" + "".join(card.format(*lot) for lot in lots) + "</div>"


@pytest.mark.parametrize("show", [as_table, as_cards])
def test_a_clipped_key_is_taken_whole_from_the_rows_own_page(site, tmp_path, show):
    assert_gives(run(lots_job(site, show), tmp_path), LOTS)
    assert verify(tmp_path).ok
    assert not any("delete" in path for path in site.requests)


def test_text_that_stays_clipped_is_doubted_until_its_page_is_back(site, tmp_path):
    job = lots_job(site, as_table)
    page = site.routes["/lot/5"]
    site.serve("/lot/5", "Down", 500)
    assert run(job, tmp_path, {"retries": 0}).stop_reason == "pages_lost"
    assert [CLIPPED in doubt for doubt in doubts(tmp_path, "name")].count(True) == 1
    site.route("/lot/5", page)
    assert_gives(run(job, tmp_path), LOTS)


def test_a_teaser_becomes_all_its_paragraphs(site, tmp_path):
    lines = []
    for tea in TEAS:
        text = f"<div><p><b>{tea.name} is picked by hand</b> in spring.</p><p>It keeps a year.</p></div>"
        site.serve(tea.path, shop.page(tea.name, f"<h1>{tea.name}</h1>{text}"))
        lines.append((tea.name, f"{tea.name} is picked […] <a href={tea.path}>Read more</a>"))
    url = site.serve("/", shop.page("Teas", shop.table(lines, ("Name", "Description"))))
    outcome = run(job_of("Every tea", url, "name", "description"), tmp_path)
    whole = [f"{tea.name} is picked by hand in spring. It keeps a year." for tea in TEAS]
    assert [" ".join(text.split()) for _, text in rows(outcome)] == whole
    assert verify(tmp_path).ok


def waiting_job(site, cell):
    script = f"""setTimeout(() => document.querySelectorAll('td:nth-child(2)').forEach(
      (cell, n) => cell.textContent = {json.dumps([tea.origin for tea in TEAS])}[n]), 50)"""
    prose = "<p>" + "We have kept a shop by the harbour for years. " * 40
    body = prose + shop.table((tea.name, cell, f"${tea.price:.2f}") for tea in TEAS)
    return shop.tea_job(site.serve("/", shop.page("Our teas", f"{body}<script>{script}</script>")))


@pytest.mark.parametrize("cell", ["Wird geladen …", "{{ tea.origin }}", "<span class=skeleton></span>"])
def test_a_page_with_placeholders_is_drawn(site, tmp_path, cell):
    assert_gives(run(waiting_job(site, cell), tmp_path, {"browser": "auto"}), TEAS)


def test_without_the_browser_placeholders_are_doubted(site, tmp_path):
    run(waiting_job(site, "Loading..."), tmp_path)
    assert [PLACEHOLDER in doubt for doubt in doubts(tmp_path, "origin")] == [True] * len(TEAS)


def test_ordinary_values_are_no_stand_ins():
    assert not any(map(is_placeholder, ["Loading", "Loading dock", "Checking account", "…"]))
    assert not any(map(is_clipped, ["Acme Inc.", "1...5", "...", "Cargando…", "Wait… what"]))
    assert all(map(is_clipped, ["緑茶の歴史と…", "Eine lange (...) mehr", "Un long texte… Lire la suite »"]))
