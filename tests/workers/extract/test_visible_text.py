import pytest

from workers.extract.document import Document


def cell(markup, style="", after=""):
    html = f"<style>{style}</style><table><tr><td>{markup}</td></tr></table>{after}"
    document = Document("http://127.0.0.1/", html)
    return document.text(document.select("td")[:1])


@pytest.mark.parametrize(
    "hidden",
    [
        '<span style="DISPLAY: none">9</span>',
        "<span hidden>9</span>",
        '<span style="position:absolute;left:-9999px">9</span>',
        '<span style="opacity:0">9</span>',
        '<span style="font-size:0">9</span>',
        '<span class="d-md-none">Size</span>',
        '<span class="sr-only">Size</span>',
        '<span role="tooltip">Measured in May</span>',
        "<!-- 9 -->",
        "<script>9</script>",
        "<del>9</del>",
        '<input type="hidden" value="9">',
    ],
)
def test_what_is_not_seen_is_not_read(hidden):
    assert cell(f"1{hidden}2") == "12"


@pytest.mark.parametrize(
    ("style", "text"),
    [
        (".a {display:none}", "2"),
        (".a {display:none} td .a {display:inline}", "12"),
        ("td .a {display:inline} .a.a {display:none}", "2"),
        ("@media (min-width: 40em) {.a {display:none}}", "2"),
        ("@media (max-width: 600px) {.a {display:none}}", "12"),
        ("@media print {.a {display:none}}", "12"),
        (".a {display:none} @media screen and (min-width: 700px) {.a {display:inline}}", "12"),
    ],
)
def test_style_sheets_apply_as_on_a_wide_screen(style, text):
    assert cell('<span class="a">1</span>2', style) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Port<br>Ellen", "Port\nEllen"),
        ("Kirk<wbr>wall&shy;s", "Kirkwalls"),
        ('12<span style="display:block">14</span>', "12\n14"),
        ('<div style="font-size:0"><span style="font-size:9px">12</span></div>', "12"),
        ('<span class="hidden md:inline">12</span>', "12"),
        ("120<sup>[3]</sup>", "120"),
        ("120<sup>a</sup>", "120"),
        ("120<sup>1,2</sup>", "120"),
        ("Orkney<sup>2</sup>", "Orkney"),
        ("4 km<sup>2</sup>", "4 km2"),
        ("10<sup>3</sup>", "10³"),
        ("1<sup>st</sup>", "1st"),
        ("$19<sup>99</sup>", "$19.99"),
        ("<sup>$</sup>1,299.<sup>05</sup>", "$1,299.05"),
        ("1.299<sup>95</sup> €", "1.299,95 €"),
        ('<input value="7"> kg', "7 kg"),
        ("<select><option>S<option selected>M<option>L</select>", "M"),
        ("<textarea>Dry</textarea>", "Dry"),
        ('<input type="checkbox" checked>', "☑"),
        ('<input type="checkbox" value="on">', "☐"),
        ('<img src="a.png" alt="Yes">', "Yes"),
        ('<img src="a.png" alt="Flag"> Chad', "Chad"),
        ("<svg><title>Open</title></svg>", "Open"),
        ('<i class="fa fa-check"></i>', "✓"),
        ('<i class="bi bi-x-circle"></i>', "✗"),
        ('<i class="star"></i><span class="sr-only">Top</span>', "Top"),
        ('<span class="sortkey">000</span>', ""),
        ('<abbr title="Not known">?</abbr>', "?"),
    ],
)
def test_a_cell_reads_as_it_looks(markup, text):
    assert cell(markup) == text


def test_a_raised_digit_is_a_footnote_when_the_page_has_that_note():
    assert cell("1,250<sup>1</sup>", after="<p><sup>1</sup> Estimated.</p>") == "1,250"
    assert cell("1,250<sup>1</sup>") == "1,250¹"
