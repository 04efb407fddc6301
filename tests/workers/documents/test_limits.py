import io
import json
import zipfile

import pytest

from tests.workers.documents.reading import contents, opened
from workers.documents import html as parsing
from workers.limits import subprocesses
from workers.limits.sizes import MAX_CELLS, MAX_ELEMENTS, MAX_JSON_VALUES
from workers.page import FetchFailed


def refusal(body, name):
    with pytest.raises(FetchFailed) as failure:
        opened(body, name)
    assert failure.value.kind == "too_large"
    return failure.value.reason


@pytest.mark.parametrize("tag", [b"<div>", b"<div/>", b"<ul><li>", b"<div></b>"])
def test_deep_nesting_is_refused(tag):
    assert "nested" in refusal(tag * 10_001, "a.html")


def test_tags_that_old_pages_leave_open_are_not_nesting():
    [table] = contents(opened(b"<table><tr><th>A<th>B" + b"<tr><td><font>a<br><td><p>1" * 6000, "a.html"))
    assert len(table) == 6001


def test_spans_that_expand_too_far_are_refused():
    assert "cells" in refusal(b"<table><tr><td colspan=999 rowspan=0>" + b"<tr><td>1" * 1600, "a.html")


def test_one_very_wide_line_among_many_is_refused():
    assert "cells" in refusal(b"a\t" * 10_000 + b"\n" + b"a\tb\n" * 1000, "a.tsv")


def test_a_workbook_that_unpacks_to_too_much_is_refused():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("a", "w") as part,
    ):
        for _ in range(501):
            part.write(bytes(2**20))
    assert "unpacks" in refusal(file.getvalue(), "a.xlsx")


def test_a_workbook_with_too_many_cells_is_refused_before_any_is_parsed():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", b"<c><v>1</v></c>" * (MAX_CELLS + 1))
    assert f"{MAX_CELLS:,} cells" in refusal(file.getvalue(), "a.xlsx")


def test_a_narrow_workbook_with_too_many_rows_is_refused_before_any_is_parsed():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", b"<row><c><v>1</v></c></row>" * (MAX_ELEMENTS // 2 + 1))
    assert "cells and rows" in refusal(file.getvalue(), "a.xlsx")


def test_formatting_that_the_parser_copies_into_every_paragraph_is_refused(monkeypatch):
    monkeypatch.setattr(subprocesses, "MEMORY_MB", 200)
    assert "200 MB of memory" in refusal(b"".join(b"<p><b id=%d>a</p>" % n for n in range(3000)), "a.html")


def test_markup_that_keeps_the_parser_busy_is_refused(monkeypatch):
    monkeypatch.setattr(parsing, "PARSE_SECONDS", 0)
    assert "of CPU" in refusal(b"<p " + b" ".join(b"a%d=1" % n for n in range(100_000)) + b">", "a.html")


def test_too_many_elements_are_refused():
    assert f"{MAX_ELEMENTS:,} elements" in refusal(b"<br>" * (MAX_ELEMENTS + 1), "a.html")


@pytest.mark.parametrize(
    ("name", "around"), [("a.json", b"%s"), ("a.html", b'<script type="application/json">%s</script>')]
)
def test_too_many_json_values_are_refused(name, around):
    assert f"{MAX_JSON_VALUES:,} values" in refusal(around % (b"[" + b"1," * MAX_JSON_VALUES + b"1]"), name)


def test_commas_in_json_text_are_not_values():
    text = '"' + "," * (MAX_JSON_VALUES + 1)
    assert opened(json.dumps([text]).encode(), "a.json").data == [text]
