"""Shapes that manuals take: a list with a page behind each row, and values inside sentences."""

import pytest

from tests import teashop as shop
from tests.running import assert_gives, job_of, run, save_csv
from tests.teashop import page

RELEASES = [
    (f"2.{n // 3}.{n % 3}", f"{2005 + n}-03-{10 + n}", f"{n * 7919:x}{'9c4be1' * 6}") for n in range(1, 19)
]
WORDS = ("buffer", "cache", "queue", "journal", "socket", "worker")
SETTINGS = [
    (f"{word}_{kind}", "integer", f"{4 * at + 2 * nth + 2}{unit}")
    for at, word in enumerate(WORDS)
    for nth, (kind, unit) in enumerate((("size", "MB"), ("delay", "ms"), ("limit", "kB")))
]


def as_text(outcome):
    return sorted(tuple(map(str, row)) for row in outcome.merged.table.rows())


def history(site):
    for version, day, digest in RELEASES:
        changes = f"<ul><li>Mended a fault in the planner.</li><li>SHA3 of kettle.c: {digest}</li></ul>"
        site.serve(
            f"/log/{version}", page(f"Kettle {version}", f"<h2>Kettle {version} on {day}</h2>{changes}")
        )
    lines = ((day, f'<a href="/log/{version}">{version}</a>') for version, day, _ in RELEASES)
    menu = '<a href="/history">History</a> <a href="/teas">Download</a>'
    shop.serve_list(site, shop.teas(40), size=40)
    return site.serve("/history", page("History", menu + shop.table(lines, ("Date", "Version"))))


def test_with_no_columns_the_named_pages_own_table_wins(site, tmp_path):
    outcome = run(job_of("Every Kettle release with its date", history(site)), tmp_path)
    assert outcome.merged.table.columns == ["Date", "Version"]
    assert as_text(outcome) == [(day, version) for version, day, _ in RELEASES]


@pytest.mark.parametrize("examples", [0, 3])
def test_a_list_is_joined_with_a_column_from_each_rows_page(site, tmp_path, examples):
    job = job_of("Every Kettle release", history(site), "version", "date:date", "sha3:text:SHA3 of kettle.c")
    given = save_csv(tmp_path / "mine.csv", ("version", "date", "sha3"), *RELEASES[::6]) if examples else None
    assert as_text(run(job, tmp_path / "out", examples=given)) == sorted(RELEASES)


def settings(site):
    terms = (
        f'<dt><code class="varname">{name}</code> (<code class="type">{kind}</code>)</dt>'
        f"<dd><p>Sets how much the {name.split('_')[0]} may take"
        f"{' beside <code>main_store</code>' * (at % 2)}. A value of <code>0</code> turns it off. "
        f"The default is <code>{default}</code>. Only the owner can change it.</p></dd>"
        for at, (name, kind, default) in enumerate(SETTINGS)
    )
    return site.serve("/settings", page("Settings", f"<h1>Settings</h1><dl>{''.join(terms)}</dl>"))


def test_examples_find_a_value_by_the_words_before_it(site, tmp_path):
    given = save_csv(tmp_path / "mine.csv", ("name", "type", "default"), *SETTINGS[::7])
    job = job_of("Settings with their defaults", settings(site), "name", "type", "default")
    assert_gives(run(job, tmp_path / "out", examples=given), SETTINGS)


def test_pins_never_shift_values_between_rows(site, tmp_path):
    pins = {"name": "code.varname", "type": "code.type", "text": "dd"}
    job = job_of("Settings", settings(site), *({"name": name, "field": pin} for name, pin in pins.items()))
    found = run(job, tmp_path).merged.table.rows()
    assert [row[:2] for row in found] == [setting[:2] for setting in SETTINGS]
    assert all(f"is {default}." in text for (*_, text), (*_, default) in zip(found, SETTINGS, strict=True))


def test_a_page_that_lacks_one_column_keeps_its_row(site, tmp_path):
    teas = shop.teas(20)
    source = shop.serve_details(site, teas, size=20)
    site.serve(teas[7].path, shop.detail(teas[7]).replace(f"<dt>Origin</dt><dd>{teas[7].origin}</dd>", ""))
    assert_gives(run(shop.tea_job(source), tmp_path), [*teas[:7], teas[7]._replace(origin=None), *teas[8:]])


@pytest.mark.parametrize("name", ["president", "basketball", "unavailable"])
def test_a_class_that_only_contains_a_margins_name_is_content(site, tmp_path, name):
    teas = shop.teas(14)
    listed = shop.cards(teas).replace('"card"', f'"{name}"')
    assert_gives(run(shop.tea_job(site.serve("/teas", page("Our teas", listed))), tmp_path), teas)
