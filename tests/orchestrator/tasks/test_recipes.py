"""A saved recipe is reused while it holds. When the site changes, it is repaired or the run says so."""

import re

import pytest

from skills.library import Library, site_skill_name
from skills.upkeep import history
from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run, save_csv, says
from tests.teashop import tea_job, teas

TEAS = teas(36)


def redesigned(some):
    renamed = re.sub(r'class="(\w+)"', lambda match: f'class="x{match[1][::-1]}"', shop.cards(some))
    return renamed.replace("<h3", "<section><h3").replace("</p></div>", "</p></section></div>")


def bare(*fields):
    def show(some):
        spans = ("".join(f"<span>{getattr(tea, field)}</span> " for field in fields) for tea in some)
        return "<ul>" + "".join(f'<li class="line">{each}</li>' for each in spans) + "</ul>"

    return show


def taught(site, tmp_path, show):
    """A job that only examples could have explained, after its first run."""
    job = job_of("The list", shop.serve_list(site, TEAS, show), "c0", "c1", "c2:number")
    examples = save_csv(tmp_path / "examples.csv", ("c0", "c1", "c2"), *TEAS[:3])
    assert_gives(run(job, tmp_path / "first", examples=examples), TEAS)
    return job


def test_the_next_run_reuses_the_recipe_and_sees_new_rows(site, tmp_path):
    shop.serve_list(site, TEAS[:30], shop.cards)
    job = tea_job(shop.serve_home(site, ("/teas", "Our teas")))
    assert run(job, tmp_path / "first").summary()["recipes_reused"] == 0
    shop.serve_list(site, TEAS, shop.cards)
    site.clear()
    outcome = run(job, tmp_path / "second")
    assert_gives(outcome, TEAS)
    assert (outcome.summary()["recipes_reused"], outcome.notes) == (1, [])
    assert "/about" not in site.requests


def test_a_redesign_is_repaired_from_the_earlier_values(site, tmp_path, rowcall_home):
    job = taught(site, tmp_path, shop.cards)
    shop.serve_list(site, TEAS, redesigned)
    outcome = run(job, tmp_path / "second")
    assert_gives(outcome, TEAS)
    assert says(outcome, "no longer fits")
    assert len(history(Library(rowcall_home / "skills"), site_skill_name(job, job.sources[0]))) == 2
    again = run(job, tmp_path / "third")
    assert_gives(again, TEAS)
    assert (again.summary()["recipes_reused"], again.notes) == (1, [])


@pytest.mark.parametrize("order", [("origin", "name", "price"), ("name", "price", "origin")])
def test_swapped_columns_are_put_right(site, tmp_path, order):
    job = taught(site, tmp_path, bare("name", "origin", "price"))
    shop.serve_list(site, TEAS, bare(*order))
    outcome = run(job, tmp_path / "second")
    assert_gives(outcome, TEAS)
    assert says(outcome, "no longer fits")


def test_swapped_columns_that_cannot_be_put_right_make_the_table_partial(site, tmp_path):
    job = taught(site, tmp_path, bare("name", "origin", "price"))
    shop.serve_list(site, TEAS, bare("origin", "name"))
    outcome = run(job, tmp_path / "second")
    assert rows(outcome) == [tea._replace(price=None) for tea in TEAS] or not outcome.is_complete
    assert says(outcome, "no longer fit")


def test_prices_that_merely_changed_are_the_new_ones(site, tmp_path):
    job = taught(site, tmp_path, shop.cards)
    dearer = [tea._replace(price=round(tea.price + 1, 2)) for tea in TEAS]
    shop.serve_list(site, dearer, shop.cards)
    assert_gives(run(job, tmp_path / "second"), dearer)
    assert run(job, tmp_path / "third").notes == []


def test_a_column_that_left_the_site_is_reported_and_not_filled_from_memory(site, tmp_path):
    job = taught(site, tmp_path, shop.cards)
    shop.serve_list(site, TEAS, lambda some: re.sub('<p class="origin">.*?</p>', "", shop.cards(some)))
    outcome = run(job, tmp_path / "second")
    assert rows(outcome) == [tea._replace(origin=None) for tea in TEAS]
    assert says(outcome, "c1")


def test_a_list_that_lost_its_pager_is_reported(site, tmp_path):
    job = taught(site, tmp_path, shop.cards)
    shop.serve_list(site, TEAS, shop.cards, pager=lambda *_: "")
    outcome = run(job, tmp_path / "second")
    assert not outcome.is_complete
    assert says(outcome, "10 rows", "36")


def test_a_redesign_of_the_later_pages_is_not_silent(site, tmp_path):
    job = taught(site, tmp_path, shop.cards)
    site.serve("/teas?page=4", shop.page("Our teas", redesigned(TEAS[30:])))
    outcome = run(job, tmp_path / "second")
    assert rows(outcome) == TEAS or not outcome.is_complete


def test_a_site_that_is_down_leaves_the_recipe_as_it_was(site, tmp_path):
    job = taught(site, tmp_path, shop.cards)
    site.serve("/teas", "Broken", 500)
    outcome = run(job, tmp_path / "second", web={"retries": 0})
    assert (rows(outcome), outcome.is_complete) == ([], False)
    shop.serve_list(site, TEAS, shop.cards)
    again = run(job, tmp_path / "third")
    assert_gives(again, TEAS)
    assert again.summary()["recipes_reused"] == 1
