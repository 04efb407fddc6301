"""Values that a page shows as marks: badges, boxes, stars, lines through a row, tabs and variants."""

import json

import pytest

from orchestrator.verify.run import verify
from tests import teashop as shop
from tests.running import assert_gives, job_of, rows, run, save_csv
from tests.teashop import page

TEAS = shop.teas(12)


def cards(extra, some=TEAS):
    each = (
        f'<div class="tea"><h3>{tea.name}</h3>{extra(at)}<p class="price">${tea.price:.2f}</p></div>'
        for at, tea in enumerate(some)
    )
    return page("Teas", f"<h1>Teas</h1>{''.join(each)}")


@pytest.mark.parametrize(
    ("organic", "other"),
    [
        ('<span class="label">Organic</span>', '<span class="label">Rare</span>'),
        (
            '<span class="label">Rare</span><span class="label">Organic</span>',
            '<span class="label">Rare</span>',
        ),
        ('<img src="/a.png" alt="Organic">', '<img src="/b.png" alt="Rare">'),
        ('<i class="icon icon-organic"></i>', '<i class="icon icon-rare"></i>'),
    ],
)
def test_a_badge_is_told_from_others_of_its_kind(site, tmp_path, organic, other):
    source = site.serve("/", cards(lambda at: [organic, other, ""][at % 3]))
    outcome = run(job_of("All teas", source, "name", "organic:boolean"), tmp_path)
    assert_gives(outcome, [(tea.name, at % 3 == 0) for at, tea in enumerate(TEAS)])
    assert verify(tmp_path).ok


def test_a_badge_that_few_of_many_rows_have_is_found(site, tmp_path):
    many = shop.teas(90)
    source = site.serve("/", cards(lambda at: '<b class="label">Organic</b>' * (at in (20, 44)), many))
    outcome = run(job_of("All teas", source, "name", "organic:boolean"), tmp_path)
    assert [name for name, is_organic in rows(outcome) if is_organic] == [many[20].name, many[44].name]


@pytest.mark.parametrize(
    "draw",
    [
        lambda n: '<i class="fa fa-star"></i>' * n + '<i class="fa fa-star-o"></i>' * (5 - n),
        lambda n: '<i class="star filled"></i>' * n + '<i class="star"></i>' * (5 - n),
        lambda n: '<img src="/star.gif">' * n,
        lambda n: f'<p class="star-rating {["One", "Two", "Three", "Four", "Five"][n - 1]}"></p>',
        lambda n: f'<span class="stars"><span style="width: {20 * n}%"></span></span>',
        lambda n: "★" * n + "☆" * (5 - n),
    ],
)
def test_stars_are_counted(site, tmp_path, draw):
    source = site.serve("/", cards(lambda at: f'<div class="rating">{draw(at % 5 + 1)}</div>'))
    outcome = run(job_of("All teas", source, "name", "stars:integer:The rating", "price:number"), tmp_path)
    assert_gives(outcome, [(tea.name, at % 5 + 1, tea.price) for at, tea in enumerate(TEAS)])
    assert verify(tmp_path).ok


def crossed_out(site, strike):
    lines = [(tea.name, tea.origin, f"${tea.price:.2f}") for tea in TEAS]
    rows = (
        strike(line) if at % 4 == 1 else f"<tr><td>{'</td><td>'.join(line)}</td></tr>"
        for at, line in enumerate(lines)
    )
    head = "<tr><th>Name</th><th>Origin</th><th>Price</th></tr>"
    return site.serve("/", page("Teas", f"<table>{head}{''.join(rows)}</table>"))


STRIKES = [
    lambda line: "<tr>" + "".join(f"<td><del>{cell}</del></td>" for cell in line) + "</tr>",
    lambda line: "<tr><td><s>{}</s></td><td>{}</td><td>{}</td></tr>".format(*line),
    lambda line: '<tr style="text-decoration: line-through"><td>{}</td><td>{}</td><td>{}</td></tr>'.format(
        *line
    ),
]


@pytest.mark.parametrize("strike", STRIKES)
def test_a_row_that_is_crossed_out_is_read_and_can_say_so(site, tmp_path, strike):
    job = shop.tea_job(crossed_out(site, strike), "withdrawn:boolean:True if it is crossed out")
    assert_gives(run(job, tmp_path), [(*tea, at % 4 == 1) for at, tea in enumerate(TEAS)])
    assert verify(tmp_path).ok


def test_a_crossed_out_row_that_no_column_marks_is_doubtful(site, tmp_path):
    outcome = run(shop.tea_job(crossed_out(site, STRIKES[0])), tmp_path)
    assert_gives(outcome, TEAS)
    assert outcome.verdict == "review"
    assert "3 doubtful cells: its row is crossed out" in outcome.problems[0].message


def test_check_boxes_on_each_rows_page_are_read_by_their_labels(site, tmp_path):
    def box(name, is_on):
        field = f'<input type="checkbox" id="{name}" name="{name}"{" checked" * is_on}>'
        return f'<p>{field}<label for="{name}">{name}</label></p>'

    for at, tea in enumerate(TEAS):
        site.serve(
            tea.path, page(tea.name, f"<h1>{tea.name}</h1>{box('Loose', at % 2)}{box('Organic', at % 3 > 0)}")
        )
    links = "".join(f'<li><a href="{tea.path}">{tea.name}</a></li>' for tea in TEAS)
    job = job_of(
        "All teas",
        site.serve("/", page("Teas", f"<ul>{links}</ul>")),
        "name",
        "organic:boolean",
        "loose:boolean",
    )
    assert_gives(run(job, tmp_path), [(tea.name, at % 3 > 0, at % 2 > 0) for at, tea in enumerate(TEAS)])


@pytest.mark.parametrize(
    ("tab", "panel"),
    [
        ('<button role="tab" aria-controls="p{0}">{1}</button>', '<div id="p{0}" hidden>{1}</div>'),
        ('<a href="#p{0}">{1}</a>', '<section id="p{0}">{1}</section>'),
    ],
)
def test_the_name_of_a_tab_is_a_value_of_its_rows(site, tmp_path, tab, panel):
    seasons = ("Spring", "Summer", "Autumn")
    tabs = "".join(tab.format(at, name) for at, name in enumerate(seasons))
    panels = "".join(panel.format(at, shop.price_list(TEAS[at::3])) for at in range(3))
    source = site.serve("/", page("Teas", f'<div class="tabs">{tabs}</div>{panels}'))
    outcome = run(shop.tea_job(source, "season:text:When it is picked, e.g. Spring"), tmp_path)
    assert_gives(outcome, [(*tea, seasons[at % 3]) for at, tea in enumerate(TEAS)])


def in_data(sizes):
    variants = [{"size": size, "price": price} for size, price in sizes]
    shown = f"<dl><dt>Size</dt><dd>{sizes[0][0]}</dd><dt>Price</dt><dd>${sizes[0][1]}</dd></dl>"
    return f'{shown}<script type="application/json">{json.dumps({"variants": variants})}</script>'


def in_options(sizes):
    options = "".join(f"<option>{size} – ${price:.2f}</option>" for size, price in sizes)
    control = f'<label for="s">Size</label><select id="s">{options}</select>'
    return f'<p class="price">from ${sizes[0][1]}</p>{control}'


@pytest.mark.parametrize("show", [in_data, in_options])
def test_each_variant_of_a_product_is_a_row(site, tmp_path, show):
    sizes = {tea: [(f"{50 * n} g", round(tea.price * n, 2)) for n in (1, 2, 5)] for tea in TEAS[:5]}
    for tea, own in sizes.items():
        site.serve(tea.path, page(tea.name, f"<h1>{tea.name}</h1>{show(own)}"))
    links = "".join(f'<li><a href="{tea.path}">{tea.name}</a></li>' for tea in sizes)
    source = site.serve("/", page("Teas", f"<ul>{links}</ul>"))
    job = job_of("Every size of every tea", source, "tea", "size", "price:number", key=["tea", "size"])
    assert_gives(run(job, tmp_path), [(tea.name, *size) for tea, own in sizes.items() for size in own])


STOCK = [(tea.name, at % 3 > 0) for at, tea in enumerate(TEAS)]


def stock_list(site):
    return site.serve("/", cards(lambda at: f'<p class="stock">{"In stock" if at % 3 else "Sold out"}</p>'))


@pytest.mark.parametrize("pin", [{}, {"field": "p.stock"}])
def test_a_status_is_true_only_where_it_says_the_columns_name(site, tmp_path, pin):
    job = job_of("All teas", stock_list(site), "name", {"name": "in_stock", "type": "boolean", **pin})
    assert_gives(run(job, tmp_path), STOCK)


def test_a_status_in_other_words_needs_review_until_examples_say_which_is_true(site, tmp_path):
    source = stock_list(site)
    pinned = job_of("All teas", source, "name", {"name": "available", "type": "boolean", "field": "p.stock"})
    outcome = run(pinned, tmp_path / "pinned")
    assert outcome.verdict == "review"
    assert "the page says both 'Sold out' and 'In stock'" in outcome.problems[0].message

    examples = save_csv(tmp_path / "right.csv", ("name", "available"), *STOCK[:3])
    job = job_of("All teas", source, "name", "available:boolean")
    assert_gives(run(job, tmp_path / "taught", examples=examples), STOCK)


def test_a_badge_that_opens_its_record_is_read_for_that_record_alone(site, tmp_path):
    badges = ["Sponsored", "", "", "New"]
    listed = "".join(
        f"<div class=tea>{badge and f'<span class=badge>{badge}</span>'}"
        f"<div><h3>{tea.name}</h3></div><p>Origin: {tea.origin}</p></div>"
        for tea, badge in zip(TEAS, badges * 3, strict=True)
    )
    job = job_of("All teas", site.serve("/", page("Teas", listed)), "name", "sponsored:boolean")
    assert_gives(run(job, tmp_path), [(tea.name, at % 4 == 0) for at, tea in enumerate(TEAS)])
