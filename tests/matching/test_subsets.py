"""A job that names part of a list gets that part and is told so; any other job gets all of it."""

import pytest

from tests.run import teashop as shop
from tests.run.running import assert_gives, job_of, rows, run, save_csv, says
from tests.run.teashop import page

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
