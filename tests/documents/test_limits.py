import io
import zipfile

import pytest

from tests.documents.reading import contents, opened
from workers.web.page import FetchFailed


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
    assert "cells" in refusal(b"<table><tr><td colspan=999 rowspan=0>" + b"<tr><td>1" * 2100, "a.html")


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
