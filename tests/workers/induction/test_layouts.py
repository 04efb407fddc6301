"""Rows come out whole however a page packs them."""

import pytest

from tests import teashop as shop
from tests.running import assert_gives, job_of, run, save_csv
from tests.teashop import page, tea_job, teas

TEAS = teas(14)
HEADERS = ("Name", "Origin", "Price")


def serve(site, body):
    return site.serve("/teas", page("Our teas", body))


def test_a_list_set_in_two_groups_of_columns_loses_neither(site, tmp_path):
    lines = [(*left, *right) for left, right in zip(TEAS[:7], TEAS[7:], strict=True)]
    assert_gives(run(tea_job(serve(site, shop.table(lines, HEADERS * 2))), tmp_path), TEAS)


def test_a_table_with_years_for_headers_gives_a_row_for_each_cell(site, tmp_path):
    years = range(2018, 2023)
    sold = {
        (tea.name, year): 30_000 + 97 * i + 1013 * (year % 7) for i, tea in enumerate(TEAS) for year in years
    }
    lines = [(tea.name, *(sold[tea.name, year] for year in years)) for tea in TEAS]
    columns = ("tea", "year:integer:The year", "sold:integer:Number of tins sold in that year")
    job = job_of("Tins sold", serve(site, shop.table(lines, ("Tea", *years))), *columns, key=["tea", "year"])
    assert_gives(run(job, tmp_path), [(*key, count) for key, count in sold.items()])


def test_a_series_of_tables_is_read_though_some_lack_an_optional_column(site, tmp_path):
    body = shop.table(TEAS[:8], HEADERS) + shop.table(
        [(t.name, t.price) for t in TEAS[8:]], ("Name", "Price")
    )
    job = job_of("Teas", serve(site, body), "name", "origin:text:Country; empty if not given", "price:number")
    assert_gives(run(job, tmp_path), [*TEAS[:8], *(tea._replace(origin=None) for tea in TEAS[8:])])


def test_a_total_that_spans_the_key_is_no_row(site, tmp_path):
    total = '<tr><td colspan="2">All teas</td><td>200.00</td></tr></table>'
    body = shop.table(TEAS, HEADERS).replace("</table>", total)
    assert sorted(run(tea_job(serve(site, body)), tmp_path).merged.table.rows()) == sorted(TEAS)


RECORDS = {
    "lines of preformatted text": "<div><h3>{name}</h3><pre>Origin: {origin}\nPrice: {price:.2f}</pre></div>",
    "parted by rules": "<hr><b>{name}</b><br>Origin: {origin}<br>Price: ${price:.2f}<br>",
    "a spacer after each label": (
        "<div><h3>{name}</h3><table><tr><td>Origin:</td><td width=4></td><td>{origin}</td></tr>"
        "<tr><td>Price:</td><td width=4></td><td>${price:.2f}</td></tr></table></div>"
    ),
}


@pytest.mark.parametrize("shape", RECORDS)
def test_old_ways_of_setting_records_give_the_same_table(site, tmp_path, shape):
    body = "".join(RECORDS[shape].format(**tea._asdict()) for tea in TEAS)
    assert_gives(run(tea_job(serve(site, body)), tmp_path), TEAS)


def test_a_label_is_found_in_its_plural_too(site, tmp_path):
    wanted = [t._replace(origin="India and Nepal") if i == 5 else t for i, t in enumerate(TEAS)]
    body = "".join(
        f"<div><h3>{t.name}</h3><p><b>Origin{'s' * (' and ' in t.origin)}:</b> {t.origin}</p>"
        f"<p><b>Price:</b> ${t.price:.2f}</p></div>"
        for t in wanted
    )
    assert_gives(run(tea_job(serve(site, body)), tmp_path), wanted)


def test_examples_find_a_heading_that_is_not_marked_as_one(site, tmp_path):
    shelves = {"Morning": TEAS[:5], "Afternoon": TEAS[5:10], "Evening": TEAS[10:]}
    body = "".join(
        f'<div class="bar">{name}</div>{shop.table(some, HEADERS)}' for name, some in shelves.items()
    )
    wanted = [(tea.name, name) for name, some in shelves.items() for tea in some]
    examples = save_csv(tmp_path / "examples.csv", ("name", "shelf"), *wanted[::6])
    assert_gives(
        run(job_of("Teas", serve(site, body), "name", "shelf"), tmp_path / "out", examples=examples), wanted
    )


def test_a_key_without_the_wording_of_the_others_keeps_its_row(site, tmp_path):
    names = [
        f"brew.{verb}"
        for verb in ("boil", "steep", "pour", "stir", "cool", "strain", "weigh", "warm", "rinse", "serve")
    ]
    wanted = [(name, f"Does step {i + 1} of making a pot of tea.") for i, name in enumerate(names)]
    body = "".join(
        f'<p class="name">{"A, B = " * bool(i % 4)}{name}(C)</p><p class="description">{text}</p>'
        for i, (name, text) in enumerate(wanted)
    )
    columns = ("function:text:Its name without arguments, e.g. brew.steep", "description")
    assert_gives(run(job_of("Functions", serve(site, body), *columns), tmp_path), wanted)


def test_a_byline_gives_its_parts_and_no_post_takes_its_neighbours_title(site, tmp_path):
    posts = [
        (f"On {tea.name}", ("Ida Roth", "Sam Lee")[at % 2], ("Recipes", "Travel", "Shop")[at % 3])
        for at, tea in enumerate(shop.teas(9))
    ]
    line = (
        "<article><h2>{}</h2><footer><p>By <span>{}</span></p><p>Under <span>{}</span></p></footer></article>"
    )
    source = serve(site, "".join(line.format(*post) for post in posts))
    assert_gives(run(job_of("All posts", source, "title", "author", "category"), tmp_path), posts)
