"""The report holds the table, its quotes and what explains them, and no more."""

import pytest

from rowcall.review.page import write_report
from skills.exchange import export_skills, import_skills
from skills.library import Library
from tests.orchestrator.credentials.club import content, leaks
from tests.rowcall.review.runs import URL, make_run, table_page
from tests.running import job_of, rows, run, save_csv
from workboard.trace import Trace

SIGNED_IN = "Signed in as Ann Archer"
COSTS = [("Wren", "9 g", "7411905"), ("Robin", "18 g", "7422905"), ("Heron", "1,500 g", "7433905")]


def report_of(folder):
    path, verdict = write_report(folder)
    assert verdict.ok, verdict.problems
    return content(path)


@pytest.mark.parametrize(
    ("query", "web", "is_shown"),
    [
        ("", {}, True),
        ("?token=invitation42x", {}, False),
        ("", {"cookies": {"member": "yes"}}, False),
        ("", {"headers": {"X-Member": "yes"}}, False),
    ],
)
def test_text_around_quotes_is_only_from_pages_that_anyone_can_fetch(site, tmp_path, query, web, is_shown):
    site.serve("/birds", table_page().replace("Garden birds", SIGNED_IN))
    run(job_of("Birds", site.url(f"/birds{query}"), "bird", "grams:integer"), tmp_path, web)
    report = report_of(tmp_path)
    assert ("1,500 g" in report, SIGNED_IN in report) == (True, is_shown)


def test_a_login_counts_even_if_the_run_is_resumed_without_it(site, tmp_path):
    job = job_of(
        "Birds", site.serve("/birds", table_page().replace("Garden birds", SIGNED_IN)), "bird", "eggs"
    )
    run(job, tmp_path, {"cookies": {"member": "yes"}})
    run(job, tmp_path)
    assert SIGNED_IN not in report_of(tmp_path)


def test_a_hidden_column_is_not_there_even_as_an_input_or_a_rejected_value(site, tmp_path):
    source = site.serve(
        "/birds", table_page([*COSTS, ("Swift", "40 g", "7444905"), ("Rook", "9 g", "undisclosed")])
    )
    hidden = {"name": "eggs", "type": "integer", "hidden": True}
    compute = [{"name": "both", "op": "+", "of": ["grams", "eggs"]}]
    outcome = run(job_of("Birds", source, "bird", "grams:integer", hidden, compute=compute), tmp_path)

    assert (rows(outcome)[0], outcome.merged.rejected["text"].to_list()) == (
        ("Wren", 9, 7411914),
        ["undisclosed"],
    )
    report = report_of(tmp_path)
    assert [
        word for word in ("7411905", "7433905", "undisclosed") if word in report.split("</script>")[-1]
    ] == []
    assert "1,500 g" in report


def test_removed_rows_are_not_there_even_in_a_wider_quote_or_a_note(tmp_path):
    items = ["Wren, 9 g, not Heron", "Heron, 1500907 g", "Dodo, hefty", "Kiwi, 8 g"]
    page = f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"
    itself = {"kind": "element"}
    readings = [
        {"column": "bird", "place": itself, "cut": {"before": ","}},
        {"column": "grams", "place": itself, "cut": {"after": ", ", "before": ","}},
    ]
    layout = {"records": {"kind": "block", "css": "li"}, "readings": readings}
    where = ["grams < 100", "bird != Kiwi"]
    make_run(tmp_path, {URL: page}, layout, {"bird": "text", "grams": "integer"}, where=where)
    with Trace(tmp_path) as trace:
        trace.step("t1", "escalate", reason="cannot place 1500907")

    packed = report_of(tmp_path).split("</script>")[-1]
    assert [word for word in ("Heron", "1500907", "Dodo", "hefty", "Kiwi") if word in packed] == []
    assert "Wren" in packed
    assert "grams < 100" in packed


def test_local_files_go_by_their_names_in_all_that_is_handed_on(tmp_path):
    (home := tmp_path / "Ann Archer" / "clients").mkdir(parents=True)
    (home / "birds.html").write_text(table_page().replace("Garden birds", "Confidential"))
    mine = save_csv(home.parent / "mine.csv", ["bird", "grams"], ["Wren", ""], ["Robin", "20"])
    job, out = job_of("Birds", str(home / "birds.html"), "bird", "grams:integer"), tmp_path / "out"
    run(job, out, rows=mine, formats=("xlsx",), skills=tmp_path / "mine")
    export_skills(Library(tmp_path / "mine"), archive := tmp_path / "skills.zip")

    report = report_of(out)
    assert '"birds.html"' in report
    assert '"mine.csv#line=2"' in report
    shared = (out / "report.html", out / "table.xlsx", out / "workboard.md", archive)
    assert leaks(["Archer", "clients", "Confidential"], *shared) == []

    import_skills(Library(tmp_path / "theirs"), archive)
    again = run(job, tmp_path / "again", skills=tmp_path / "theirs")
    assert (len(rows(again)), again.summary()["recipes_reused"]) == (4, 1)
    assert set(import_skills(Library(tmp_path / "mine"), archive).skills.values()) == {"unchanged"}
