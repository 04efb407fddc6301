import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.extract.words import words
from workers.search.fulltext import TextIndex


@pytest.fixture(scope="module")
def index():
    index = TextIndex()
    index.add("/mention", "Shade", "Ferns like damp soil")
    index.add("/ferns", "Ferns", "They like deep shade")
    index.add("/cafe", "Café", "Tea and cake, not coffee")
    index.add("/tokyo", "支店", "東京都の人口")
    index.add("/books", "दुकान", "किताब")
    index.add("/api", "Reference", "unitPrice and stock_level")
    return index


def found(index, query, limit=10):
    return [url for url, _ in index.search(query, limit)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("unitPrice stock_level", ["unit", "price", "stock", "level"]),
        ("HTMLPage URLs utf8Name 5GB", ["html", "page", "urls", "utf8", "name", "5gb"]),
        ("東京都 2020年 GDP总量", ["東京", "京都", "2020", "年", "gdp", "总量"]),
        ("コーヒー", ["コー", "ーヒ", "ヒー"]),
        ("Cafe\u0301 ＡＢＣ किताब", ["café", "abc", "किताब"]),
        (" -_- ", []),
    ],
)
def test_words_are_split_as_a_reader_would(text, expected):
    assert words(text) == expected


def test_a_title_match_scores_higher_than_a_mention(index):
    (best, high), (other, low) = index.search("fern", 10)
    assert (best, other) == ("/ferns", "/mention")
    assert high > low > 0
    assert found(index, "fern", limit=1) == ["/ferns"]


@pytest.mark.parametrize(
    ("query", "url"),
    [("cafe", "/cafe"), ("人口", "/tokyo"), ("किताब", "/books"), ("price of a zebra", "/api")],
)
def test_one_shared_word_finds_a_page(index, query, url):
    assert found(index, query) == [url]


@pytest.mark.parametrize("query", ['"cake', "tea NOT cake", "title:cake*", "NEAR(cake", "-cake\0\ud83d"])
def test_search_operators_are_plain_text(index, query):
    assert found(index, query) == ["/cafe"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text())
def test_no_added_text_hides_a_match(index, noise):
    assert "/cafe" in found(index, f"{noise} cake")


def test_a_query_without_words_finds_nothing(index):
    assert found(index, "?!") == []


def test_adding_an_address_again_replaces_its_text():
    index = TextIndex()
    index.add("/page", "", "old words")
    index.add("/page", "", "new words")
    assert found(index, "words") == ["/page"]
    assert found(index, "old") == []
