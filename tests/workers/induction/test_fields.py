"""The embedded reader takes each column from the field that a person would, or from none."""

import json
from datetime import date

import pytest

from tests import ROOT
from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run, save_csv, says
from tests.teashop import page, tea_job, teas
from workers.induction.naming.names import place_name

TEAS = teas(14)
WALKS = (ROOT / "examples/walks/walks.html").as_uri()


def each(template):
    return lambda some: "".join(template.format(**tea._asdict()) for tea in some)


SHAPES = {
    "table": shop.price_list,
    "reworded headers": lambda some: shop.table(
        ((f"${t.price:.2f}", t.name, t.origin) for t in some), ("Cost", "Tea", "Country")
    ),
    "cards": shop.cards,
    "labels": each(
        "<div><h3>{name}</h3><p><b>Origin:</b> {origin}</p><p><b>Price:</b> ${price:.2f}</p></div>"
    ),
    "labels on one line": each("<div><h3>{name}</h3><p>Origin: {origin} | Price: ${price:.2f}</p></div>"),
    "sibling runs": each("<h3>{name}</h3><p>Origin: {origin}</p><p>Price: ${price:.2f}</p>"),
    "struck prices": each(
        '<div class="card"><h3>{name}</h3><p class="origin">{origin}</p>'
        '<p class="price"><del>$99.00</del> ${price:.2f}</p></div>'
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_list_gives_the_same_table(site, tmp_path, shape):
    assert_gives(run(tea_job(shop.serve_list(site, TEAS, SHAPES[shape], size=20)), tmp_path), TEAS)


def test_json_ld_gives_what_the_page_does_not_show(site, tmp_path):
    source = shop.serve_details(site, TEAS)
    for tea in TEAS:
        data = {
            "@type": "Product",
            "name": tea.name,
            "countryOfOrigin": tea.origin,
            "offers": {"price": tea.price},
        }
        script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
        site.serve(tea.path, page(tea.name, f"<h1>{tea.name}</h1><p>A fine tea.</p>{script}"))
    assert_gives(run(tea_job(source), tmp_path), TEAS)


def test_a_name_that_only_the_title_holds_loses_the_shops_name(site, tmp_path):
    for tea in TEAS:
        site.serve(tea.path, shop.detail(tea).replace(f"<h1>{tea.name}</h1>", ""))
    items = "".join(f'<li><a href="{tea.path}">See this tea</a></li>' for tea in TEAS)
    outcome = run(tea_job(site.serve("/teas", page("Our teas", f"<ul>{items}</ul>"))), tmp_path)
    assert_gives(outcome, TEAS)


def test_numbers_and_dates_are_cut_out_of_their_wording(site, tmp_path):
    lines = [(t.name, f"about {50 + i} g a tin", f"Picked on {i + 1} May 2021") for i, t in enumerate(TEAS)]
    source = site.serve("/teas", page("Our teas", shop.table(lines, ("Name", "Weight", "Harvest"))))
    outcome = run(job_of("Teas", source, "name", "weight:integer:In grams", "harvest:date"), tmp_path)
    assert_gives(outcome, [(tea.name, 50 + i, date(2021, 5, i + 1)) for i, tea in enumerate(TEAS)])


@pytest.mark.parametrize(
    "absent",
    ["phone:text:Telephone number of the grower", "founded:date", "staff:integer:Number of employees"],
)
def test_a_column_with_no_field_stays_empty(site, tmp_path, absent):
    lines = [(t.name, t.origin, t.price, ("Tin", "Bag", "Box")[i % 3], 70 + i) for i, t in enumerate(TEAS)]
    listed = shop.table(lines, ("Name", "Origin", "Price", "Packing", "Water temperature"))
    outcome = run(tea_job(site.serve("/teas", page("Our teas", listed)), absent), tmp_path)
    assert rows(outcome) == [(*tea, None) for tea in TEAS]


def test_a_gap_in_one_record_is_not_filled_from_its_neighbour(site, tmp_path):
    listed = shop.cards(TEAS).replace(f'<p class="price">${TEAS[4].price:.2f}</p>', "")
    outcome = run(tea_job(site.serve("/teas", page("Our teas", listed))), tmp_path)
    assert rows(outcome) == [*TEAS[:4], TEAS[4]._replace(price=None), *TEAS[5:]]


def pinned(site, field):
    listed = shop.table([(t.name, t.price + 50, t.price) for t in TEAS], ("Name", "Price", "Members"))
    source = site.serve("/teas", page("Our teas", listed))
    return job_of("Teas", source, "name", {"name": "price", "type": "number", "field": field})


def test_a_pin_beats_the_likelier_field_and_a_saved_recipe(site, tmp_path):
    run(pinned(site, None), tmp_path / "first")
    assert_gives(run(pinned(site, "Members"), tmp_path / "second"), [(t.name, t.price) for t in TEAS])


def test_columns_are_proposed_with_their_types(site, tmp_path):
    job = job_of("Teas and their prices", shop.serve_list(site, TEAS))
    for folder in ("first", "first", "second"):
        outcome = run(job, tmp_path / folder)
        assert [name.lower() for name in outcome.merged.table.columns] == ["name", "origin", "price"]
        assert_gives(outcome, TEAS)


def test_labels_name_the_proposed_columns_and_are_none_themselves(tmp_path):
    table = run(job_of("Guided walks", WALKS), tmp_path).merged.table
    assert table.columns == ["name", "Grade", "Distance", "Ascent", "Price", "Members", "text"]


def test_with_no_key_the_first_column_names_the_row_and_a_field_goes_by_its_label(tmp_path):
    given = save_csv(tmp_path / "few.csv", ("walk", "price"), ("Alder Marsh", 5), ("Beacon Ridge", 18))
    job = job_of("Guided walks", WALKS, "walk", "price:number", key=[])
    assert rows(run(job, tmp_path / "first"))[0] == ("Alder Marsh", 8.0)
    [layout] = run(job, tmp_path / "second", examples=given).sources[0].recipes[0].layouts
    assert [place_name(each.place) for each in layout.readings] == ["h2", "Members"]


def test_a_column_that_is_read_under_an_unrelated_label_is_not_trusted(tmp_path):
    outcome = run(job_of("Guided walks", WALKS, "grade", "walk", "price:number", key=[]), tmp_path)
    is_right = rows(outcome)[0] == ("Easy", "Alder Marsh", 8.0)
    assert is_right or outcome.verdict == "review"


def test_an_absent_label_is_not_filled_from_the_next_number(site, tmp_path):
    tins = [(tea.name, None if i % 4 == 1 else 10 + i, 1990 + i) for i, tea in enumerate(TEAS)]
    listed = "".join(
        f"<article><h2>{name}</h2><ul>{f'<li>Tins: {count}</li>' * bool(count)}"
        f"<li>Since: {year}</li></ul></article>"
        for name, count, year in tins
    )
    columns = ({"name": name, "type": "integer"} for name in ("tins", "since"))
    assert_gives(
        run(job_of("Teas", site.serve("/teas", page("Our teas", listed)), "name", *columns), tmp_path), tins
    )


def test_a_word_that_every_cell_shares_stays_in_the_value(site, tmp_path):
    named = [tea._replace(name=f"{tea.name} Tea") for tea in TEAS]
    assert_gives(run(tea_job(shop.serve_list(site, named, size=20)), tmp_path), named)


def two_sections(site, query):
    parts = (("Loose leaf", TEAS[:8]), ("Gift boxes", TEAS[8:]))
    listed = "".join(f"<h2>{title}</h2>{shop.price_list(some)}" for title, some in parts)
    return tea_job(site.serve("/teas", page("Our teas", listed))).model_copy(update={"query": query})


def test_a_section_that_the_query_names_is_read_alone_and_said_so(site, tmp_path):
    outcome = run(two_sections(site, "The loose leaf teas and their prices"), tmp_path)
    assert_gives(outcome, TEAS[:8])
    assert says(outcome, "Only records", "Loose")


def test_a_section_that_the_query_leaves_out_is_never_the_one_kept(site, tmp_path):
    outcome = run(two_sections(site, "All teas without the gift boxes"), tmp_path)
    assert set(rows(outcome)) >= set(TEAS[:8])


def test_a_table_left_out_for_one_header_is_named(site, tmp_path):
    other = shop.table(TEAS[10:], ("Blend", "Origin", "Price"))
    outcome = run(
        tea_job(site.serve("/teas", page("Our teas", shop.price_list(TEAS[:10]) + other))), tmp_path
    )
    assert says(outcome, "were not read", "Blend")


def serve_with_facts(site, some, facts):
    for at, tea in enumerate(some):
        lines = "".join(f"<tr><th>{label}<td>{value}" for label, value in facts(at).items())
        site.serve(
            tea.path,
            page(tea.name, f"<h1>{tea.name}</h1><table><tr><th>Origin<td>{tea.origin}{lines}</table>"),
        )


def test_a_missing_label_is_not_made_up_for_by_another_that_every_page_has(site, tmp_path):
    some = shop.teas(14)
    weights = [None if at % 6 == 3 else f"{50 + at} g" for at in range(14)]
    source = shop.serve_details(site, some, size=20)
    serve_with_facts(
        site,
        some,
        lambda at: ({"Weight": weights[at]} if weights[at] else {}) | {"Max parcel weight": "900 g"},
    )
    outcome = run(job_of("All teas", source, "name", "origin", "weight"), tmp_path)
    assert_gives(outcome, [(tea.name, tea.origin, weight) for tea, weight in zip(some, weights, strict=True)])


def test_a_price_is_not_taken_for_a_measure(site, tmp_path):
    some = shop.teas(12)
    source = site.serve("/", page("Teas", shop.cards(some)))
    outcome = run(job_of("All teas", source, "name", "weight_kg:number"), tmp_path)
    assert_gives(outcome, [(tea.name, None) for tea in some])


def test_the_column_that_names_a_row_need_not_come_first(tmp_path):
    walks = ROOT / "examples/walks/walks.html"
    table = run(job_of("Guided walks", str(walks), "grade", "walk", key=[]), tmp_path).merged.table
    assert table.rows()[:2] == [("Easy", "Alder Marsh"), ("Hard", "Beacon Ridge")]
