import pytest

from benchmarks.reader.manuals.labelling import gold_rows

INDEX = """<ul id=tea><li><a href="green.html#top">Green</a><li><a href=black.html>Black</a></ul>
<ul id=coffee><li><a href=mocha.html>Mocha</a></ul>"""
PAGE = """<h1>{} tea<a class=headerlink>¶</a></h1>
<dl><dt id=heat>Heat</dt> <dd>{} degrees<br>at most<dt id=cup>Cup<dd>Small</dl>"""
TEAS = {"pages": "index.html", "links": "#tea a"}


@pytest.fixture
def site(tmp_path):
    (tmp_path / "index.html").write_text(INDEX, "utf-8")
    for name, heat in (("Green", 80), ("Black", 95), ("Mocha", 90)):
        (tmp_path / f"{name.lower()}.html").write_text(PAGE.format(name, heat), "utf-8")
    return tmp_path


def test_each_linked_page_is_a_row(site):
    columns = {"name": {"at": "h1"}, "heat": {"at": ["dd", r"(\d+)"]}, "price": {"at": ".price | +"}}
    assert gold_rows(site, TEAS | {"columns": columns}) == [
        {"name": "Green tea", "heat": "80", "price": ""},
        {"name": "Black tea", "heat": "95", "price": ""},
    ]


def test_records_are_filtered_and_paths_leave_them(site):
    columns = {"tea": {"at": "/ | h1"}, "id": {"at": "@id"}, "value": {"at": "+"}}
    task = {"pages": "g*.html", "records": "dt", "where": [".", "(Heat)"], "columns": columns}
    assert gold_rows(site, task) == [{"tea": "Green tea", "id": "heat", "value": "80 degrees at most"}]


def test_a_repeated_key_is_refused(site):
    with pytest.raises(ValueError, match="2 rows with 1 keys"):
        gold_rows(site, TEAS | {"columns": {"label": {"at": "dt"}, "name": {"at": "h1"}}})
