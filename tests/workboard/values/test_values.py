import json
from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from workboard.job import Column
from workboard.values import Reading, find_dates, find_numbers, is_blank, read_column, rejection
from workboard.values.languages import MONTHS_FILE, months_in_all_languages

TEXT, INTEGER, NUMBER, DATE, BOOLEAN, URL = (
    Column(name="c", type=kind) for kind in ("text", "integer", "number", "date", "boolean", "url")
)
MAY_3 = date(1990, 5, 3)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def values(texts, column, language=""):
    return [reading.value for reading in read_column(texts, column, language)]


def cases(text):
    return [case.strip() for case in text.replace("\n", "|").split("|") if case.strip()]


@pytest.mark.parametrize(
    "case",
    cases("""
    $1,299.00=1299 | 12 kg=12 | (23 reviews)=23 | −3,5 %=-3.5 | 12.5%=12.5 | -$5=-5 | –$3.50=-3.5 | $.99=0.99
    1.2M=1200000 | 1.2 million=1200000 | $1.2bn=1200000000 | €5m=5000000 | 5 Mio. €=5000000 | 4k=4000
    3万=30000 | 3百万=3000000 | 5千克=5 | 5 m=5 | 1.5 MB=1.5 | 12 km2=12 | 1e-3=0.001 | 1½=1.5 | 5,-=5
    1'234.50=1234.5 | 1\u202f234,5=1234.5 | 12,34,567=1234567 | １２．５=12.5 | ١٢٣٫٥=123.5 | 0,500=0.5
    Rs.500=500 | USD12=12 | 12[3]=12 | 1.234.567=1234567
    """),
)
def test_one_number_is_read_with_whatever_surrounds_it(case):
    text, expected = case.split("=")
    assert read_column([text], NUMBER) == [Reading(float(expected))]


@pytest.mark.parametrize(
    "text",
    cases("10-20 | 10–20 kg | 4.5 out of 5 | 1 1/2 | 12:30 | A4 | F-16 | 1.2.3 | free | #DIV/0! | 1e999"),
)
def test_what_is_not_one_number_is_rejected_with_a_reason(text):
    [reading] = read_column([text], NUMBER)
    assert reading.value is None
    assert reading.problem == rejection(text, NUMBER) != ""


@pytest.mark.parametrize(
    "text", cases("<5 | 100+ | about 7 | 10² | 1.2m | 512B | 2 billones | 3 dozen | 12.5-")
)
def test_a_number_that_may_mean_something_else_has_a_doubt(text):
    [reading] = read_column([text], NUMBER)
    assert reading.value is not None
    assert reading.doubt


def test_an_integer_is_exact_or_rejected():
    texts = ["4.5", "4.0", "1.2M", "9007199254740993", "9" * 19]
    assert values(texts, INTEGER) == [None, 4, 1_200_000, 9007199254740993, None]


def test_one_telling_cell_settles_the_decimal_mark_for_the_column():
    assert read_column(["1.200", "3,5"], NUMBER, "en") == [Reading(1200), Reading(3.5)]
    assert read_column(["1.200", "3.5"], NUMBER, "de") == [Reading(1.2), Reading(3.5)]


def test_the_language_breaks_a_tie_and_only_the_guessed_cells_have_a_doubt():
    german, plain = read_column(["1.200", "7"], NUMBER, "de-DE")
    assert (german.value, german.guessed, plain) == (1200, True, Reading(7))
    assert values(["1.200"], NUMBER, "no such language") == [1.2]


def test_a_setting_overrides_evidence_and_rejects_what_contradicts_it():
    settled, contrary = read_column(["1.200", "3.5"], Column(name="c", type="number", decimal=","))
    assert settled == Reading(1200)
    assert contrary.value is None
    assert "decimal" in contrary.problem


def test_a_cell_against_its_column_has_a_doubt():
    assert [bool(r.doubt) for r in read_column(["1.5", "2.5", "3,5"], NUMBER)] == [False, False, True]
    assert [bool(r.doubt) for r in read_column(["2 pcs", "3 pcs", "5 doz"], NUMBER)] == [False, False, True]


def test_a_mark_in_whole_numbers_groups_them():
    assert read_column(["1,200", "1,000"], INTEGER) == [Reading(1200), Reading(1000)]
    assert read_column(["1.000"], INTEGER, "de") == [Reading(1000)]
    assert read_column(["1.000"], INTEGER, "en")[0].guessed


def test_brackets_are_a_minus_only_beside_plain_numbers():
    assert values(["(1,200)", "$(3.50)", "(2%)", "40"], NUMBER) == [-1200, -3.5, -2, 40]
    assert [(r.value, bool(r.doubt)) for r in read_column(["(12)", "(7)", "-"], INTEGER)] == [
        (12, True),
        (7, True),
        (None, False),
    ]


@pytest.mark.parametrize(
    "text",
    cases("""
    1990-05-03T23:00:00-05:00 | Thu, 03 May 1990 12:00:00 GMT | Thu May 3 12:00:00 UTC 1990 | 3rd of May, 1990
    May 3, 1990 (1990-05-03) | 03/05/1990 (1990-05-03) | May 3, 1990 (age 35) | May 3, 1990 - 10:30 | 19900503
    jeudi 3 mai 1990 à 10h | 3 de mayo de 1990
    3 мая 1990 г. | １９９０年５月３日 | 1990. május 3. | 3 मई 1990
    """),
)
def test_one_date_is_read_with_whatever_surrounds_it(text):
    assert read_column([text], DATE) == [Reading(MAY_3)]


@pytest.mark.parametrize(
    "text",
    cases("""
    1990 | May 1990 | 1990-05 | 1990年5月 | May 3 | yesterday | 31 Feb 2020 | 1990-05-00 | 1.2.10
    3–5 May 1990 | May 3–5, 1990 | May 3 – June 5, 1990 | 3, 4 May 1990 | May 3 1990 to May 1991
    May 3, 1990 (1990-05-04) | 3 May 10 am
    """),
)
def test_no_day_is_invented_or_picked_from_a_range(text):
    [reading] = read_column([text], DATE)
    assert reading.value is None
    assert reading.problem == rejection(text, DATE) != ""


def test_day_order_is_settled_for_the_column():
    assert read_column(["03/05/1990", "25/12/1990"], DATE, "en-US")[0] == Reading(MAY_3)
    assert read_column(["03/05/1990"], Column(name="c", type="date", day_first=True)) == [Reading(MAY_3)]
    [british] = read_column(["03/05/1990"], DATE, "en-GB")
    assert (british.value, british.guessed) == (MAY_3, True)


def test_a_short_year_or_a_shared_month_name_has_a_doubt():
    assert read_column(["03-May-90"], DATE)[0].doubt
    assert read_column(["3 listopada 2020"], DATE)[0].doubt
    assert read_column(["3 listopada 2020"], DATE, "pl") == [Reading(date(2020, 11, 3))]


def test_booleans_are_whole_answers():
    texts = ["Yes", "✓ yes", "✔️", "non", "否", "✗", "no idea", "x", "yes no"]
    assert values(texts, BOOLEAN) == [True, True, True, False, False, False, None, None, None]


def test_addresses_are_absolute_and_keep_their_case():
    good = ["https://a.example/Page", "mailto:a@a.example", "file:///a.pdf"]
    assert values(good, URL) == good
    for bad in ("/page", "javascript:go()", "http://", "http://[", "http://a.example/ http://b.example/"):
        assert rejection(bad, URL)


def test_text_keeps_what_other_types_take_for_unknown():
    assert values([" a\n b ", "007", "N/A", "—", ""], TEXT) == ["a b", "007", "N/A", None, None]
    assert read_column(["N/A", "—", "..."], NUMBER) == [Reading(None)] * 3
    assert not is_blank("0", NUMBER)


def test_spans_point_into_the_original_text():
    text = "F-16: −1.2 million, 10€-20€ on 3 May 1990 or ２０２０年１月２日"
    assert [text[a:b] for a, b in find_numbers(text)][:4] == ["16", "−1.2 million", "10", "20"]
    assert [text[a:b] for a, b in find_dates(text)] == ["3 May 1990", "２０２０年１月２日"]


@seeded
@given(
    st.lists(st.decimals(-(10**9), 10**9, places=3), min_size=1, max_size=5),
    st.sampled_from(["en", "de", "fr", "de_CH", "en_IN", "sv", "pt_BR", "ru"]),
    st.booleans(),
)
def test_numbers_of_any_locale_come_back_right_or_marked_as_a_guess(numbers, locale, told):
    texts = [format_decimal(number, locale=locale) for number in numbers]
    for number, reading in zip(numbers, read_column(texts, NUMBER, locale if told else ""), strict=True):
        assert Decimal(repr(reading.value)) == number or (reading.guessed and not told)


@seeded
@given(
    st.lists(st.dates(date(1000, 1, 1), date(2999, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(cases("en|en_GB|de|fr|es|pt|it|nl|pl|cs|ru|uk|sv|da|fi|tr|el|hu|ca|id|zh|ja|ko")),
    st.sampled_from(["medium", "long", "full"]),
)
def test_dates_of_any_locale_come_back_right(days, locale, style):
    texts = [format_date(day, style, locale) for day in days]
    assert values(texts, DATE, locale) == days, texts


@seeded
@given(
    st.text("0123456789.,-−/ ()'$%eEkM万½May") | st.text(),
    st.sampled_from([INTEGER, NUMBER, DATE, BOOLEAN, URL]),
)
def test_any_text_is_a_value_a_blank_or_a_problem(text, column):
    [reading] = read_column([text], column)
    assert [reading.value is not None, is_blank(text, column), bool(reading.problem)].count(True) == 1
    assert bool(rejection(text, column)) == bool(reading.problem)


def test_the_digits_that_end_a_name_open_no_group_of_thousands():
    text = "KEY_F7 296"
    assert [text[start:end] for start, end in find_numbers(text)][-1] == "296"


def test_the_stored_month_names_are_those_of_babel():
    """After an upgrade of Babel, write `months_in_all_languages()` to the file again."""
    assert json.loads(MONTHS_FILE.read_bytes()) == months_in_all_languages()
