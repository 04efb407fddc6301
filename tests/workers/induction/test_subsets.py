"""A job that names part of a list gets that part and is told so; any other job gets all of it."""

import pytest

from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run, save_csv, says
from tests.teashop import page

GROUPS = ("cache", "log", "net", "proxy")
OPTIONS = [
    (f"{group}_{name}", 10 * i + j)
    for i, group in enumerate(GROUPS)
    for j, name in enumerate(("size", "limit", "delay", "mode"))
]


def manual(site):
    parts = (
        f"<h2>{group.title()} section</h2>" + shop.table(OPTIONS[4 * i : 4 * i + 4], ("Option", "Default"))
        for i, group in enumerate(GROUPS)
    )
    return site.serve("/manual", page("Manual", "".join(parts)))


def options_of(*groups):
    return [option for option in OPTIONS if option[0].startswith(groups)]


@pytest.mark.parametrize("spelled", ["net_", "net_*"])
def test_an_opening_that_the_query_spells_out_picks_the_rows(site, tmp_path, spelled):
    outcome = run(job_of(f"Options named {spelled}", manual(site), "option", "default:integer"), tmp_path)
    assert_gives(outcome, options_of("net"))
    assert says(outcome, "Only records", "net_")


@pytest.mark.parametrize("query", ["All options, but not the net_ ones", "All options. Some start with net_"])
def test_an_opening_outside_the_first_clause_loses_no_row(site, tmp_path, query):
    assert_gives(run(job_of(query, manual(site), "option", "default:integer"), tmp_path), OPTIONS)


@pytest.mark.parametrize(("examples", "kept"), [((0, 2, 9), ("cache", "net")), ((0, 5, 9), GROUPS)])
def test_named_sections_count_only_if_they_hold_every_example(site, tmp_path, examples, kept):
    job = job_of("Options of the cache and net sections", manual(site), "option", "default:integer")
    given = save_csv(tmp_path / "examples.csv", ("option", "default"), *(OPTIONS[i] for i in examples))
    assert_gives(run(job, tmp_path / "out", examples=given), options_of(*kept))


def test_a_described_key_tells_two_like_tables_apart(site, tmp_path):
    alerts = [(f"ALERT_{name.upper()}", number) for name, number in OPTIONS]
    errors = [(f"ERROR_{name.upper()}", number + 100) for name, number in OPTIONS]
    plain = "".join(f"<tr><td>{number}</td><td>{name}</td></tr>" for name, number in errors)
    body = f"{shop.table(alerts, ('Constant', 'Number'))}<div class='codes'><table>{plain}</table></div>"
    job = job_of(
        "Codes",
        site.serve("/", page("Codes", body)),
        "constant:text:Its name, e.g. ERROR_NET_MODE",
        "number:integer",
    )
    assert sorted(rows(run(job, tmp_path))) == sorted(errors)


def test_examples_that_each_open_a_page_do_not_narrow_the_list(site, tmp_path):
    wanted = shop.teas(18)
    source = shop.serve_list(site, wanted, lambda some: f"<h3>Free delivery</h3>{shop.cards(some)}", size=6)
    given = save_csv(tmp_path / "examples.csv", ("name", "origin", "price"), *wanted[::6])
    assert_gives(run(shop.tea_job(source), tmp_path / "out", examples=given), wanted)


def test_an_example_is_paired_with_the_row_whose_cell_it_is(site, tmp_path):
    wanted = [("SHARE ROW", True), ("ROW SHARE", True), ("SHARE", False), ("ROW", False), ("EXCLUSIVE", True)]
    body = shop.table([(mode, "X" * blocks) for mode, blocks in wanted], ("Mode", "Blocks"))
    job = job_of("Modes", site.serve("/", page("Modes", body)), "mode", "blocks:boolean")
    given = save_csv(tmp_path / "examples.csv", ("mode", "blocks"), wanted[2], wanted[4])
    outcome = run(job, tmp_path / "out", examples=given)
    assert_gives(outcome, wanted)
    assert not outcome.merged.doubtful


TEAS = shop.teas(30)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Teas under $20", lambda tea: tea.price < 20),
        ("Every tea that costs more than $25", lambda tea: tea.price > 25),
        ("Teas between $10 and $30", lambda tea: 10 <= tea.price <= 30),
        ("All teas except those from China", lambda tea: tea.origin != "China"),
        ("Only the teas from Japan", lambda tea: tea.origin == "Japan"),
    ],
)
def test_a_condition_in_the_query_is_applied_and_said(site, tmp_path, query, wanted):
    outcome = run(job_of(query, shop.serve_list(site, TEAS, size=15), *shop.COLUMNS), tmp_path)
    assert_gives(outcome, list(filter(wanted, TEAS)))
    assert says(outcome, "Only records")


@pytest.mark.parametrize(
    ("query", "heading", "other"),
    [
        ("All U.S. Senators", "U.S. Senators", "U.S. Representatives"),
        ("Sans-serif fonts", "Sans-serif", "Monospace"),
        ("Not-for-profit hospitals", "Not-for-profit", "Government"),
    ],
)
def test_stops_and_hyphens_in_a_query_do_not_hide_its_section(site, tmp_path, query, heading, other):
    body = f"<h2>{other}</h2>{shop.price_list(TEAS[12:])}<h2>{heading}</h2>{shop.price_list(TEAS[:12])}"
    job = job_of(query, site.serve("/", page("Directory", body)), "name", "origin", "price:number")
    assert_gives(run(job, tmp_path), TEAS[:12])
