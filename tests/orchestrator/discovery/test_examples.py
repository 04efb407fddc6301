"""A few right rows teach the recipe. They never fill a cell."""

import pytest

from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run, save_csv, says
from tests.teashop import teas

TEAS = teas(45)


def taught(source, tmp_path, *examples):
    job = job_of("The list", source, "c0", "c1", "c2:number")
    return run(job, tmp_path / "out", examples=save_csv(tmp_path / "mine.csv", ("c0", "c1", "c2"), *examples))


@pytest.mark.parametrize("serve", [shop.serve_list, shop.serve_details])
@pytest.mark.parametrize("chosen", [(0, 1, 2), (25, 37, 44)], ids=["first page", "later pages"])
def test_examples_explain_columns_whose_names_mean_nothing(site, tmp_path, serve, chosen):
    serve(site, TEAS)
    outcome = taught(shop.serve_home(site, ("/teas", "Shop")), tmp_path, *(TEAS[i] for i in chosen))
    assert_gives(outcome, TEAS)
    assert outcome.notes == []


@pytest.mark.parametrize("typo", [{"name": "Ambr Nedle"}, {"origin": "Chnia"}, {"price": 99.99}], ids=str)
def test_one_typo_is_reported_and_spoils_nothing(site, tmp_path, typo):
    outcome = taught(
        shop.serve_list(site, TEAS, shop.cards), tmp_path, TEAS[0], TEAS[1]._replace(**typo), TEAS[2]
    )
    assert_gives(outcome, TEAS)
    assert says(outcome, "line 3", *map(str, typo.values()))


def test_an_example_on_no_page_is_reported_and_stays_out(site, tmp_path):
    outcome = taught(shop.serve_list(site, TEAS), tmp_path, *TEAS[:2], ("Moon Dust", "Atlantis", 77.7))
    assert_gives(outcome, TEAS)
    assert says(outcome, "line 4", "no page", "Moon Dust")


def test_a_table_that_meets_none_of_the_examples_is_not_called_finished(site, tmp_path):
    examples = save_csv(tmp_path / "mine.csv", ("name", "origin", "price"), ("Moon Dust", "Atlantis", 77.7))
    outcome = run(shop.tea_job(shop.serve_list(site, TEAS)), tmp_path / "out", examples=examples)
    assert says(outcome, "no page")
    assert not outcome.is_complete


def test_a_column_that_contradicts_every_example_is_not_called_finished(site, tmp_path):
    outcome = taught(shop.serve_list(site, TEAS), tmp_path, *(t._replace(origin="Mars") for t in TEAS[:3]))
    assert says(outcome, "c1", "Mars")
    assert not outcome.is_complete


def test_examples_teach_cuts(site, tmp_path):
    def lines(some):
        return (
            "<ul>"
            + "".join(f"<li>{t.name} ({t.origin}), 100 g for ${t.price:.2f}</li>" for t in some)
            + "</ul>"
        )

    assert_gives(taught(shop.serve_list(site, TEAS, lines), tmp_path, *TEAS[:3]), TEAS)


def test_examples_put_a_wrong_run_right_in_the_same_folder(site, tmp_path):
    def two_prices(some):
        lines = ((tea.name, tea.origin, f"${tea.price + 50:.2f}", f"${tea.price:.2f}") for tea in some)
        return shop.table(lines, ("Name", "Origin", "Price", "Members"))

    job, out = shop.tea_job(shop.serve_list(site, TEAS, two_prices)), tmp_path / "out"
    assert all(price > 50 for *_, price in rows(run(job, out)))
    examples = save_csv(tmp_path / "mine.csv", ("name", "origin", "price"), *TEAS[:3])
    outcome = run(job, out, examples=examples)
    assert_gives(outcome, TEAS)
    assert outcome.merged.conflicts == 0
    assert_gives(run(job, out), TEAS)
    assert_gives(run(job, tmp_path / "later"), TEAS)
