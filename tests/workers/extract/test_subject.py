"""A quoted value is accepted only for the row that the page states it of."""

import pytest

from workboard.job import Column
from workers.extract.document import Document
from workers.extract.quotes import LOOSELY_TIED, claim_from_quote, quote_fault
from workers.extract.subject import Name

METRES = Column(name="metres", type="integer")
CARD = "<div class=peak>{}</div><div class=peak>{}</div>"
TWO_PEAKS = [
    "<title>Everest and K2</title><p>Everest is 8,849 m high. K2 is 8,611 m high.",
    "<p>Everest is 8,849 m high and K2 is 8,611 m high.",
    "<table><tr><th>Peak<th>Year<th>m<tr><td>Everest<td>1953<td>8,849<tr><td>K2<td>1954<td>8,611</table>",
    "<table><tr><th>m<th>Peak<tr><td>8,849<td>Everest<tr><td>8,611<td>K2</table>",
    "<table><tr><th><th>Everest<th>K2<tr><td>Height<td>8,849<td>8,611</table>",
    "<h1>Peaks</h1><h2>Mount Everest</h2><h3>Size</h3><p>8,849 m<h2>K2</h2><h3>Size</h3><p>8,611 m",
    "<dl><dt>Everest<dd>8,849<dt>K2<dd>8,611</dl>",
    CARD.format("<b>Everest</b><p>8,849</p>", "<b>K2</b><p>8,611</p>"),
    CARD.format("<p>8,849</p><h3>Everest</h3>", "<p>8,611</p><h3>K2</h3>"),
    [{"peak": "Everest", "m": "8,849"}, {"peak": "K2", "m": "8,611"}],
]


def claim(page, name, value, quote=None, others=()):
    document = Document("https://peaks.example/", *((page,) if isinstance(page, str) else ("", page)))
    found = claim_from_quote(METRES, value, quote or value, document, [Name(name, others)])
    if isinstance(found, str):
        return None
    assert quote_fault(found, "integer", document) == ""
    return found


@pytest.mark.parametrize("others", [(), ("Everest", "K2")])
@pytest.mark.parametrize("page", TWO_PEAKS)
def test_a_bare_number_goes_only_to_its_own_row(page, others):
    accepted = [
        (name, value)
        for name in ("Everest", "K2", "Denali")
        for value in ("8,849", "8,611")
        if claim(page, name, value, others=others)
    ]
    assert accepted == [("Everest", "8,849"), ("K2", "8,611")]


@pytest.mark.parametrize("title", ["Mount Everest | Atlas of the high places", "Everest"])
def test_a_page_about_one_thing_needs_no_name_in_the_quote(title):
    page = f"<title>{title}</title><p>It rises to 8,849 m, above K2. K2 has 8,611 m."
    assert claim(page, "Mount Everest", "8,849", others=["K2"]).doubt == ""
    assert claim(page, "Mount Everest", "8,611", others=["K2"]) is None


def test_a_quote_can_reach_back_to_the_name_but_not_past_another_row():
    page = "<p>Everest is in Nepal. It is 8,849 m high. K2 is in Pakistan. It is 8,611 m high."
    assert claim(page, "Everest", "8,849") is None
    assert claim(page, "Everest", "8,849", "Everest is in Nepal. It is 8,849").doubt == ""
    assert claim(page, "Everest", "8,611", page[3:], others=["K2"]) is None
    assert claim(page, "K2", "8,849", "8,849 m high. K2") is None


def test_a_sentence_or_title_that_names_more_leaves_a_doubt():
    sentence = "K2, second only to Everest, is 8,611 m high."
    assert claim(f"<p>{sentence}", "K2", "8,611", sentence, ["Everest"]).doubt == LOOSELY_TIED
    page = "<title>All that is known of K2</title><p>It is 8,611 m high."
    assert claim(page, "K2", "8,611", "is 8,611 m").doubt == LOOSELY_TIED


def test_a_longer_name_is_another_row():
    page, others = (
        "<p>Broad Peak Central is 8,011 m. Broad Peak is 8,051 m.",
        ["Broad Peak Central", "Broad Peak"],
    )
    assert [bool(claim(page, name, "8,011", others=others)) for name in others] == [True, False]
    assert [bool(claim(page, name, "8,051", others=others)) for name in others] == [False, True]


def test_of_two_equal_quotes_the_one_with_its_row_is_cited():
    assert claim("<p>Dom: 4,000<p>Rigi: 4,000", "Rigi", "4,000").place == "text:17"


def test_a_name_without_its_year_is_not_the_row():
    assert claim("<h1>K2 expedition</h1><p>It reached 8,611 m.", "1939 K2 expedition", "8,611") is None


def test_a_script_without_spaces():
    page = "<p>珠穆朗玛峰的高度是8849米。乔戈里峰的高度是8611米。"
    assert [bool(claim(page, "乔戈里峰", value)) for value in ("8849", "8611")] == [False, True]


def test_a_page_with_one_code_is_about_it():
    page = "<title>A trail map</title><p>Summit: 8,849</p><p>Article: TM-20417</p>"
    assert claim(page, "TM-20417", "8,849").doubt == ""
    assert claim(page, "TM-20418", "8,849") is None
    assert claim(f"{page}<p>Summit: 8,611</p><p>Article: TM-20418</p>", "TM-20417", "8,611") is None
