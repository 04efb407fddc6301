"""Every run ends as trusted, review or partial, and says what to do about it."""

import json
import shlex
import subprocess

import polars as pl
import pytest

import rowcall
from tests import nursery
from tests import teashop as shop
from tests.rowcall.review.visiting import visited
from tests.running import COMMAND, command, job_of, run, save_csv, save_job, says, summary
from tests.teashop import page
from workboard.errors import BadInput

TEAS = shop.teas(12)
ABSENT = "isbn:text:The 13-digit ISBN"


def rowcall_command(*arguments):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def reviewed(folder):
    with visited():
        return nursery.rowcall("review", folder)


def kinds(outcome):
    return [problem.kind for problem in outcome.problems]


@pytest.fixture
def prices(site):
    return site.serve("/", page("Teas", shop.price_list(TEAS)))


def test_a_table_whose_headers_match_is_trusted_and_nothing_is_said_against_it(prices, tmp_path):
    status, printed = command(
        save_job(shop.tea_job(prices), tmp_path / "job.json"), "--out", tmp_path / "out"
    )
    assert (status, summary(tmp_path / "out")["verdict"], summary(tmp_path / "out")["problems"]) == (
        0,
        "trusted",
        [],
    )
    assert "Trusted. 12 rows" in printed
    assert "condition" not in printed
    assert (tmp_path / "out/gaps.csv").read_text() == "row,column,reason\n"


def test_an_empty_column_needs_review_until_the_pasted_command_accepts_it(prices, site, tmp_path):
    job, out = save_job(shop.tea_job(prices, ABSENT), tmp_path / "job.json"), tmp_path / "my teas"
    status, printed = command(job, "--out", out)
    assert (status, summary(out)["verdict"]) == (3, "review")
    assert "isbn is empty in every row." in printed
    assert "Verdict: review" in reviewed(out)
    assert command(job, "--out", tmp_path / "again")[0] == 3, "a saved recipe keeps its verdict"
    assert summary(tmp_path / "again")["recipes_reused"] == 1

    pasted = next(line for line in printed.splitlines() if "--accept" in line).partition(": ")[2]
    assert rowcall_command(*shlex.split(pasted)[1:])[0] == 0
    assert summary(out)["verdict"] == "trusted"
    assert rowcall_command("verify", out)[0] == 0
    assert command(job, "--out", out)[0] == 0
    assert command(job, "--out", tmp_path / "later")[0] == 0
    assert rowcall_command("refresh", out)[0] == 0

    site.serve("/", page("Teas", shop.price_list(TEAS[:3])), headers={"Cache-Control": "no-store"})
    assert rowcall_command("refresh", out)[0] == 3
    assert "drift" in [problem["kind"] for problem in summary(out)["problems"]]
    assert ".refresh" not in json.dumps(summary(out)["problems"])


def test_a_partial_table_cannot_be_accepted(site, tmp_path):
    source = shop.serve_list(site, shop.teas(30), size=5)
    assert run(shop.tea_job(source), tmp_path, web={"max_pages": 2}).verdict == "partial"
    status, printed = rowcall_command("review", tmp_path, "--accept")
    assert (status, summary(tmp_path)["verdict"]) == (2, "partial")
    assert "is partial" in printed


def test_a_condition_that_was_not_applied_needs_review(prices, tmp_path):
    job = job_of("Teas that weigh less than 900 grams", prices, "name", "origin")
    outcome = run(job, tmp_path)
    assert (outcome.verdict, kinds(outcome)) == ("review", ["condition_not_applied"])
    assert "'less than 900'" in outcome.problems[0].message


@pytest.mark.parametrize("query", ["Teas under $20", "Not-for-profit teas", "All U.S. teas of 2024"])
def test_a_condition_that_was_applied_or_is_none_does_not(prices, tmp_path, query):
    assert run(job_of(query, prices, *shop.COLUMNS), tmp_path).problems == []


def test_one_example_that_does_not_come_out_needs_review(prices, tmp_path):
    given = save_csv(
        tmp_path / "mine.csv", ("name", "orign", "price"), *TEAS[:2], TEAS[2]._replace(price=99.5)
    )
    outcome = run(shop.tea_job(prices), tmp_path / "out", examples=given)
    assert (outcome.verdict, kinds(outcome)) == ("review", ["example_missed"])
    assert says(outcome, "'orign' is not a column", "Did you mean 'origin'")


def test_examples_are_advised_only_for_a_page_that_could_be_read(site, tmp_path):
    broken = site.serve("/teas.pdf", b"%PDF-1.7 and no more", headers={"Content-Type": "application/pdf"})
    for at, (source, helps) in enumerate([(broken, False), (site.serve("/", page("Teas", "")), True)]):
        [problem] = run(shop.tea_job(source), tmp_path / str(at)).problems
        assert ("--examples" in problem.fix) == helps, problem


def test_a_lists_own_column_is_not_empty_and_a_full_list_is_refused(prices, tmp_path):
    job, mine = job_of("Teas", prices, key=[]), [(tea.name, "978-0") for tea in TEAS[:3]]
    with pytest.raises(BadInput, match="no empty cell"):
        run(job, tmp_path / "out", rows=save_csv(tmp_path / "mine.csv", ("name", "isbn"), *mine))
    outcome = run(
        job, tmp_path / "out", rows=save_csv(tmp_path / "mine.csv", ("name", "isbn", "origin"), *mine)
    )
    assert outcome.merged.table["origin"].to_list() == [tea.origin for tea in TEAS[:3]]
    assert "empty_column" not in kinds(outcome)

    partly = save_csv(tmp_path / "mine.csv", ("name", "isbn", "origin"), *mine[:2], (TEAS[2].name, ""))
    said = [problem.message for problem in run(job, tmp_path / "out", rows=partly).problems]
    assert "No page gave a value for the empty cells of isbn." in said


def test_a_placeholder_needs_review(site, tmp_path):
    lines = [(tea.name, "Loading..." if at % 2 else tea.origin, tea.price) for at, tea in enumerate(TEAS)]
    outcome = run(shop.tea_job(site.serve("/", page("Teas", shop.table(lines)))), tmp_path)
    assert outcome.verdict != "trusted"
    assert "placeholder" in kinds(outcome)


def test_gaps_give_the_reason_for_each_empty_cell_of_the_sorted_table(site, tmp_path):
    lines = [(tea.name, tea.origin, f"${tea.price}") for tea in TEAS]
    lines[2], lines[5] = (*lines[2][:2], "$4 to $6"), (lines[5][0], "", lines[5][2])
    job = shop.tea_job(site.serve("/", page("Teas", shop.table(lines))), ABSENT, sort=["name desc"])
    table = run(job, tmp_path).merged.table
    gaps = pl.read_csv(tmp_path / "gaps.csv")
    reasons = {(table["name"][row], column): reason for row, column, reason in gaps.rows()}
    assert len(reasons) == sum(table.null_count().row(0)) == 14
    assert "rejected: a range" in reasons[TEAS[2].name, "price"]
    assert "no value for this row" in reasons[TEAS[5].name, "origin"]
    assert "no field" in reasons[TEAS[0].name, "isbn"]


def test_only_the_three_worst_problems_are_printed(prices, tmp_path):
    absent = [ABSENT, "director:text:Who directed the film", "docket:text:Court docket", "founded:date"]
    job = save_job(shop.tea_job(prices, *absent), tmp_path / "job.json")
    printed = command(job, "--out", tmp_path / "out")[1]
    assert printed.count("is empty in every row") <= 3
    assert "more problem" in printed
    assert reviewed(tmp_path / "out").count("is empty in every row") == 4


def test_a_wild_guess_is_not_trusted_and_not_saved(site, tmp_path, rowcall_home):
    menu = "".join(f"<li><b>{word}</b> <i>{word} page</i></li>" for word in ("Home", "About", "Help", "Jobs"))
    job = job_of(
        "Court opinions",
        site.serve("/", page("Welcome", f"<ul>{menu}</ul>")),
        "docket",
        "judge",
        "filed:date",
    )
    assert run(job, tmp_path).verdict != "trusted"
    assert not list(rowcall_home.glob("skills/*/recipe.json"))


def test_python_and_a_batch_give_the_same_verdict(prices, tmp_path):
    (tmp_path / "jobs").mkdir()
    job = save_job(shop.tea_job(prices, ABSENT), tmp_path / "jobs/teas.json")
    with pytest.warns(RuntimeWarning, match="needs review. isbn is empty"):
        result = rowcall.run(job, sources_only=True)
    assert (result.verdict, result.complete, result.gaps.height) == ("review", False, 12)
    for _ in range(2):
        assert rowcall_command("batch", tmp_path / "jobs", "--out", tmp_path / "out")[0] == 3
        assert json.loads((tmp_path / "out/batch.json").read_text())["jobs"][0]["verdict"] == "review"
