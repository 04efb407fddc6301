"""Values whose meaning, or whose whole, lies outside the place that a recipe points at."""

import json
from datetime import date

import pytest

from orchestrator.verify.run import verify
from skills.recipe import Layout
from tests.running import job_of, rows, run, says
from tests.workboard.making import merged
from workboard.claims import NOT_QUOTED, Claim, PageRows
from workers.extract.document import Document
from workers.extract.passages import quote_starts
from workers.extract.quotes import is_quoted_from, quote_fault
from workers.extract.replay import read_page

URL = "https://shop.example/list"


def table(*lines, caption=""):
    """The first line is the header. Cells are split at "|"."""
    html = [
        "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in line.split("|")) + "</tr>"
        for tag, line in zip(["th"] + ["td"] * len(lines), lines, strict=False)
    ]
    return f"<table>{caption and f'<caption>{caption}</caption>'}{''.join(html)}</table>"


@pytest.fixture
def read(tmp_path):
    def read(html, columns, records=None, **reading):
        """`columns` maps `name:type:description` to a header, or to a place."""
        job = job_of("All", URL, *columns, key=[])
        places = [{"kind": "cell", "name": at} if isinstance(at, str) else at for at in columns.values()]
        layout = Layout(
            records=records or {"kind": "table"},
            readings=[
                {"column": column.name, "place": place, **reading}
                for column, place in zip(job.columns, places, strict=True)
            ],
        )
        document = Document(URL, html)
        found = read_page(document, [layout])
        claims = [claim for row in found.rows for claim in row]
        assert not any(quote_fault(c, job.column(c.column).type, document) for c in claims)
        assert len(quote_starts(document, claims)) == len(claims)
        page = PageRows("s", URL, "recipe", (0,), found.rows, document.language, found.totals)
        return merged(tmp_path, job, page)

    return read


def column(result):
    return result.table.to_series().to_list()


def element(css, **more):
    return {"kind": "element", "css": css, **more}


SALES = ("Region|Sales", "North|12", "South|7.5")
CARDS = {"kind": "block", "css": "li"}


@pytest.mark.parametrize(
    ("html", "scale"),
    [
        (table(*SALES, caption="Sales by region (£m)"), 1e6),
        (table(*SALES, caption="Ventes, en milliers d'euros"), 1e3),
        (table(*SALES, caption="Ventas (miles de millones de euros)"), 1e9),
        (table(*SALES, caption="单位：万元"), 1e4),
        (table(*SALES, caption="Sales ($000)"), 1e3),
        (table(*SALES, caption="Sales in the 2025 season, ₹ crore"), 1e7),
        ("<h2>Umsatz</h2><p>Alle Angaben in Mio. €</p><div>" + table(*SALES) + "</div>", 1e6),
        ("<h2>Sales 2025 (TEUR)</h2>" + table(*SALES), 1e3),
        (table(*SALES) + "<p>Note: figures are in thousands.</p>", 1e3),
        (table("$ million|Sales", *SALES[1:]), 1e6),
        ("<p>All amounts are in thousands.</p>" + table("A|B", "x|1") + "<h2>Next</h2>" + table(*SALES), 1e3),
        ("<h1>Accounts (in millions)</h1>" + table("A|B", "x|1") + "<h2>Next</h2>" + table(*SALES), 1e6),
        ("<p>Our kettles are in thousands of homes.</p>" + table(*SALES), 1),
        ("<p>We sold 3 million kettles, worth $40m, to 20 000 shops.</p>" + table(*SALES), 1),
        ("<h2>Million Dollar Club</h2>" + table(*SALES), 1),
        (table(*SALES, caption="Sales (per thousand people)"), 1),
        (table(*SALES, caption="Sales within reach (in miles)"), 1),
        (table("A|B", "x|1", caption="In millions") + table(*SALES), 1),
        (table(*SALES) + "<p>(in millions)</p>" + table("A|B", "x|1"), 1),
    ],
)
def test_a_stated_scale_is_applied(read, html, scale):
    assert column(read(html, {"sales:number": "Sales"})) == [12 * scale, 7.5 * scale]


@pytest.mark.parametrize(
    ("wanted", "first"),
    [
        ("sales:integer:In whole dollars, not in thousands", 12_000),
        ("sales:number:Sales in thousands of dollars", 12),
        ("sales_millions:number", 0.012),
        ("sales:integer:Dollars; the page gives thousands", 12_000),
    ],
)
def test_a_column_gets_the_scale_that_it_asks_for(read, wanted, first):
    html = table("Region|Sales ($ '000)", *SALES[1:])
    assert column(read(html, {wanted: "Sales ($ '000)"}))[0] == first


def test_only_amounts_are_scaled(read):
    headers = ["Rank", "Opened", "Revenue", "Growth", "Employees", "Dividend", "Floor (m²)"]
    html = table(
        "|".join(headers),
        "1|1987|310|4%|52|2|900",
        "2|2004|95|9%|18|3|400",
        caption="In millions of euros, except dividends",
    )
    result = read(html, {f"c{at}:number": header for at, header in enumerate(headers)})
    assert result.table.row(0) == (1, 1987, 310e6, 4, 52, 2, 900)


def test_a_row_of_rates_is_not_scaled(read):
    html = table("Item|Now", "Revenue|$410", "Earnings per share|$1.25", caption="(in millions)")
    assert column(read(html, {"now:number": "Now"})) == [410e6, 1.25]


def test_a_scale_that_is_not_on_the_page_fails_the_check():
    document = Document(URL, "<p>In dollars</p><p>12</p>")
    assert is_quoted_from(document, Claim("a", "12", "12", URL, "", "4^unit@3=In dollars"))
    assert not is_quoted_from(document, Claim("a", "12", "12", URL, "", "4^scale@3=In thousands"))


@pytest.mark.parametrize("cut", [{}, {"span": "number"}])
@pytest.mark.parametrize(
    ("wanted", "cells", "values"),
    [
        ("x:number", "Weight|2 kg|3 kg|800 grams|1.2 tonnes", [2, 3, 0.8, 1200]),
        ("x:integer", "Disk|256 GB|512GB|1.5 TB", [256, 512, 1500]),
        ("x:number", "Price|$5|$7.50|99¢|€12|US$3", [5, 7.5, 0.99, 3]),
        ("weight_g:integer", "Weight|2 kg|0.5 kg", [2000, 500]),
        ("x:number:Height in metres", "Height (ft)|100|50 m", [30.48, 50]),
        ("x:number:Time of the second leg", "Time|45 min|50 min|2 h", [45, 50, 120]),
        ("x:number:Weight, converted to kg", "Weight|500 g|250 g", [0.5, 0.25]),
        ("x:integer:Rupees (lakh and crore expanded)", "Price|₹2 lakh", [200_000]),
        ("x:number:In °C", "High|20 °C|212 °F", [20, 100]),
        ("x:number", "Size|2 kg|3 kg|330 ml", [2, 3]),
        ("x:integer", "Stock|2 in stock|3 in stock|5 m away", [2, 3, 5]),
        ("x:integer", "Price|₹45 Lac|Rs. 1.1 Cr|₹ 2 crore", [4_500_000, 11_000_000, 20_000_000]),
        ("x:number:Price in euros, with cents", "Price|€5.50|€7", [5.5, 7]),
        ("x:integer", "Result|120|(45)", [120, -45]),
        ("x:number", "Preis|1.600 €|299.000 €", [1600, 299_000]),
    ],
)
def test_amounts_come_in_one_unit_or_are_rejected(read, wanted, cells, values, cut):
    header, *texts = cells.split("|")
    result = read(table(f"Name|{header}", *(f"n|{text}" for text in texts)), {wanted: header}, cut=cut)
    assert [value for value in column(result) if value is not None] == values
    assert result.rejected.height == len(texts) - len(values)


def test_amounts_beside_a_column_for_their_currency_stay(read):
    html = table("Price|Code", "$5|USD", "$6|USD", "€7|EUR")
    assert column(read(html, {"price:number": "Price", "currency": "Code"})) == [5, 6, 7]


@pytest.mark.parametrize(
    ("html", "day"),
    [
        ("<h2>Concerts in 2024</h2><h3>Spring</h3><li>Sat, March 9th</li>", date(2024, 3, 9)),
        ("<h2>2023</h2><h2>Termine 2024</h2><li>29.02.</li>", date(2024, 2, 29)),
        ("<details><summary>2024</summary><li>9 de marzo, 19:30</li></details>", date(2024, 3, 9)),
        ("<h1>2024年の予定</h1><li>3月9日(土)</li>", date(2024, 3, 9)),
        ("<h2>2024</h2><li>9 March 2021</li>", date(2021, 3, 9)),
        ("<h2>Season 2023/24</h2><li>9 March</li>", None),
        ("<h2>2024</h2><h2>Earlier</h2><li>9 March</li>", None),
    ],
)
def test_a_day_takes_the_year_of_its_section(read, html, day):
    assert column(read(html, {"day:date": element(""), "as_text": element("")}, CARDS)) == [day]


def test_the_title_of_one_card_does_not_date_the_next(read):
    html = "<h3>2024</h3><ul><li><h3>Expo 2019 revisited</h3><b>9 March</b><li><h3>Fair</h3><b>2 May</b></ul>"
    assert column(read(html, {"day:date": element("b")}, CARDS)) == [date(2024, 3, 9), date(2024, 5, 2)]


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Item<th colspan=3>Net<tr><td>a<td>$<td>120<td><tr><td>b<td><td>(45<td>)</table>",
        table("Item||Net|", "a|$|120|", "b|$(|45|)"),
        table("Item|Net|", "a|€|120", "b|-€|45"),
        table("Item|Net|", "a|120|€", "b|-45|€"),
        "<table><tr><th>Item<th colspan=2>Net<tr><td>a<td>+<td>120<tr><td>b<td>−<td>45</table>",
    ],
)
def test_signs_in_cells_of_their_own_join_their_figure(read, html):
    assert column(read(html, {"net:integer": "Net"})) == [120, -45]


@pytest.mark.parametrize(
    ("html", "value"),
    [
        ("1.049<sup>50</sup> <b>€</b>", 1049.5),
        ("<span>$</span><span>14</span> <span class='price-fraction'>90</span>", 14.9),
        ("<span class=price>14<small>90</small></span>", 14.9),
        ("$14.<sup>90</sup>", 14.9),
        ("14<sup>12</sup>", 14),
        ("$<b>14</b><b>90</b>", 1490),
    ],
)
def test_raised_cents_are_decimals(read, html, value):
    assert column(read(f"<li>{html}</li>", {"price:number": element("")}, CARDS)) == [value]


PROTECTED = bytes([7, *(byte ^ 7 for byte in b"ann@example.org")]).hex()


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<a aria-label='Winter wheat and rye'><b>Winter wheat…</b></a>", "Winter wheat and rye"),
        ("<b data-full='report-final-2024.pdf'>report…2024.pdf</b>", "report-final-2024.pdf"),
        ("<img alt='Winter wheat and rye'><b>Winter wh...</b>", "Winter wheat and rye"),
        ("<b title='Add to list'>And then…</b>", "And then…"),
        (
            f"<b>Write to <i data-cfemail={PROTECTED}>[email&#160;protected]</i></b>",
            "Write to ann@example.org",
        ),
        ("<b>ann.lee [at] example [dot] org</b>", "ann.lee@example.org"),
        ("<b>ann at example dot org</b>", "ann@example.org"),
        ("<b>ann(at)example.org</b>", "ann@example.org"),
        ("<b style='unicode-bidi:bidi-override;direction:rtl'>gro.elpmaxe@nna</b>", "ann@example.org"),
        ("<b>Engineer at example.org</b>", "Engineer at example.org"),
    ],
)
def test_clipped_and_masked_texts_are_read_whole(read, html, text):
    assert column(read(f"<li>{html}</li>", {"text": element("b")}, CARDS)) == [text]


@pytest.mark.parametrize(
    "html",
    [
        "<img src='/thumb.jpg' data-src='/big.jpg'>",
        "<img src='data:image/gif;base64,R0' srcset='/small.jpg 200w, /big.jpg 800w'>",
        "<picture><source data-srcset='/big.jpg'><img src='/img/placeholder.png'></picture>",
        "<img src='/blank.gif'><noscript><img src='/big.jpg'></noscript>",
        "<img src='/big.jpg' srcset='/huge.jpg 2x'>",
    ],
)
def test_a_lazy_picture_gives_the_address_that_would_load(read, html):
    result = read(f"<li>{html}</li>", {"picture:url": element("img", attribute="src")}, CARDS)
    assert column(result) == ["https://shop.example/big.jpg"]


@pytest.mark.parametrize(
    ("body", "price", "doubted"),
    [
        ("<p class=price><s>$30.00</s> <b>$24.50</b></p>", 24.5, 0),
        ("<dl><dt>Price<dd>$24.50</dl>", 24.5, 0),
        ("<p class=price>30,00 €</p><aside><p class=price>9,00 €</p></aside>", 30, 0),
        ("<p class=price>$24.50</p><p class=price>$9.00</p>", 30, 1),
        ("<p>Ask us.</p>", 30, 0),
    ],
)
def test_the_shown_value_comes_before_structured_data(read, body, price, doubted):
    data = json.dumps({"@type": "Product", "offers": {"price": "30.00"}})
    html = f"<script type='application/ld+json'>{data}</script>{body}"
    result = read(html, {"price:number": {"kind": "json", "name": "Product/offers/price"}}, {"kind": "page"})
    assert (column(result), result.doubtful) == ([price], doubted)


PARTS = ["a|1,210|305", "b|2,345|411", "c|987|129"]


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        ([*PARTS, "Total|4,542|845"], "a b c"),
        (["Insgesamt|4.600|900", *PARTS], "a b c"),
        ([*PARTS, "合計|4,542|845"], "a b c"),
        ([*PARTS, "All regions|4,542|845"], "a b c"),
        ([*PARTS, "<b>Total</b>|<b>90,000</b>|<b>400</b>"], "a b c"),
        ([*PARTS, "Subtotal|4,542|845", "d|5|1", "e|6|2", "Subtotal|11|3", "Both|4,553|848"], "a b c d e"),
        (["North|4,542|845", *PARTS, "d|700|31"], "a b c d"),
        (["Shell|380|90", "Total|260|101", "BP|240|67"], "Shell Total BP"),
        (["Shell|380|90", "BP|240|67", "Eni|130|32", "Total|260|101"], "Shell BP Eni Total"),
        (["Total|400|101", "Shell|380|90", "BP|240|67", "Eni|130|32"], "Total Shell BP Eni"),
        (["a|6|12", "b|3|6", "c|2|4", "d|1|2"], "a b c d"),
    ],
)
def test_totals_are_left_out_and_counted(read, lines, kept):
    result = read(table("Name|Sales|Staff", *lines), {"name": "Name"})
    assert column(result) == kept.split()
    assert result.total_rows == len(lines) - len(kept.split())


def test_a_split_and_a_locale(read):
    result = read(
        "<li>a / 03/05/2024 / c</li>",
        {"day:date": element("")},
        CARDS,
        cut={"split": " / ", "piece": 1},
        locale="en-GB",
    )
    assert column(result) == [date(2024, 5, 3)]


def test_a_constant_does_not_pass_for_a_quote(read):
    result = read(
        "<li>a</li><li></li>", {"name": element(""), "shop": {"kind": "constant", "name": "Elm"}}, CARDS
    )
    assert result.table.rows() == [("a", "Elm")]
    [constant] = result.evidence.filter(column="shop").to_dicts()
    assert (constant["quote"], constant["place"], bool(constant["doubt"])) == (NOT_QUOTED, "recipe", True)


def test_a_replacement_that_changes_what_is_said_has_a_doubt(read):
    replace = [{"old": "_", "new": " "}, {"old": "Oslo", "new": "Bergen"}]
    result = read("<li>New_York</li><li>Oslo</li>", {"city": element("")}, CARDS, cut={"replace": replace})
    assert column(result) == ["New York", "Bergen"]
    assert result.evidence.select("quote", "doubt").rows() == [
        ("New_York", ""),
        ("Oslo", "the recipe changed this from 'Oslo'"),
    ]


def test_a_run_over_reworded_pages_with_a_scale_and_a_total_verifies(site, tmp_path):
    caption = "Dollars in thousands"
    first = ["Ash|Leeds|$12", "Birch|York|$30", "Cedar|Hull|$7", "Elm|Bath|$21", "Total||$70"]
    site.serve(
        "/", table("Firm|Town|Price", *first, caption=caption) + "<a rel=next href='/?page=2'>Next</a>"
    )
    site.serve("/?page=2", table("Firm|Cost|City", "Fir|$9|Ely", "Oak|$4|Rye", caption=caption))

    outcome = run(job_of("Firms", site.url("/"), "firm", "town", "price:integer"), tmp_path)

    assert rows(outcome)[3:] == [("Elm", "Bath", 21_000), ("Fir", "Ely", 9000), ("Oak", "Rye", 4000)]
    assert says(outcome, "totals", "1")
    assert verify(tmp_path).problems == []
