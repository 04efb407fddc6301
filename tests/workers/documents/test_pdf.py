import io
import sys
import zlib

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from skills.recipe import Place, Records
from tests.workers.documents.reading import contents, opened
from workers.extract.places import read_place
from workers.extract.records import find_records
from workers.page import FetchFailed

HEAD = ["Harbour", "Boats", "Catch"]
ROWS = [
    [f"Port {chr(65 + n % 26)}{'a' * (n // 26 + 1)}", str(n + 1), f"{n * 137 + 1000:,}"] for n in range(60)
]
STYLES = {
    "boxed": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "unruled": [("ALIGN", (1, 0), (-1, -1), "RIGHT")],
    "open sides": [
        ("INNERGRID", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEABOVE", (0, 0), (-1, 0), 1, "black"),
        ("LINEBELOW", (0, 0), (-1, -1), 1, "black"),
    ],
    "inner lines": [("INNERGRID", (0, 0), (-1, -1), 0.5, "black")],
    "columns ruled": [
        ("BOX", (0, 0), (-1, -1), 1, "black"),
        ("LINEAFTER", (0, 0), (-1, -1), 1, "black"),
        ("LINEBELOW", (0, 0), (-1, 0), 1, "black"),
    ],
    "striped": [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["white", "lightgrey"])],
}


def typeset(rows, style, repeat=0):
    file = io.BytesIO()
    SimpleDocTemplate(file).build([Table(rows, style=style, repeatRows=repeat)])
    return opened(file.getvalue(), "a.pdf")


def drawn(*pages):
    file = io.BytesIO()
    canvas = Canvas(file)
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def aligned(rows, top=700):
    def draw(canvas):
        for y, row in enumerate(rows):
            for x, text in enumerate(row):
                canvas.drawString(72 + 150 * x, top - 14 * y, text)

    return draw


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
    canvas.drawString(20, 20, "Copy")


@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("style", STYLES)
def test_a_table_over_two_pages_is_one_table(style, repeat):
    assert contents(typeset([HEAD, *ROWS], STYLES[style], repeat)) == [[HEAD, *ROWS]]


def test_one_row_on_the_next_page_is_kept_and_names_its_page():
    document = opened(drawn(aligned([HEAD, *ROWS[:3]]), aligned(ROWS[3:4])), "a.pdf")
    records = find_records(document, Records(kind="table", headers=tuple(HEAD)))
    found = [read_place(record, Place(kind="cell", name="Boats")) for record in records]
    assert [(each.text, each.url[-12:]) for each in found[2:]] == [
        ("3", "a.pdf#page=1"),
        ("4", "a.pdf#page=2"),
    ]


def test_columns_that_go_on_overleaf_join_their_rows():
    more = [["Harbour", "Crew"], *([row[0], "7"] for row in ROWS[:3])]
    document = opened(drawn(aligned([HEAD, *ROWS[:3]]), aligned(more)), "a.pdf")
    assert contents(document) == [[[*HEAD, "Crew"], *([*row, "7"] for row in ROWS[:3])]]


@pytest.mark.parametrize("style", [STYLES["boxed"], []])
def test_stacked_headers_name_their_columns(style):
    rows = [
        ["", "Spring", "", "Autumn", ""],
        ["Harbour", "Boats", "Catch", "Boats", "Catch"],
        ["Wick", "1", "2", "3", "4"],
        ["Oban", "5", "", "7", "8"],
    ]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTER")]
    head = ["Harbour", "Spring > Boats", "Spring > Catch", "Autumn > Boats", "Autumn > Catch"]
    assert contents(typeset(rows, style + spans)) == [[head, *rows[2:]]]


def test_leaders_and_footnote_marks_are_not_values():
    def draw(canvas):
        aligned([HEAD, ["Wick " + "." * 44, "12", "300"], ["Oban" + " ." * 22, "14", "400"]])(canvas)
        canvas.drawString(76, 600, "Estimated.")
        canvas.setFont("Helvetica", 6)
        canvas.drawString(389, 690, "1")
        canvas.drawString(72, 604, "1")

    assert contents(opened(drawn(draw), "a.pdf")) == [[HEAD, ["Wick", "12", "300"], ["Oban", "14", "400"]]]


def test_a_table_printed_sideways_is_read():
    def draw(canvas):
        canvas.rotate(90)
        aligned([HEAD, *ROWS[:3]], top=-100)(canvas)

    assert contents(opened(drawn(draw), "a.pdf")) == [[HEAD, *ROWS[:3]]]


def test_two_columns_of_prose_are_read_one_after_the_other():
    lines = [["the boats go out at", "and they are in by"], ["dawn on a calm day", "noon if it is wet"]]
    document = opened(drawn(aligned(lines)), "a.pdf")
    assert (
        document.visible_text
        == "the boats go out at dawn on a calm day\nand they are in by noon if it is wet"
    )


def test_a_scan_is_unreadable_rather_than_empty():
    with pytest.raises(FetchFailed, match="scanned"):
        opened(drawn(scan), "a.pdf")


def test_a_scanned_page_among_text_is_reported():
    [warning] = opened(drawn(aligned([HEAD, *ROWS[:3]]), scan), "a.pdf").warnings
    assert "no readable text: 2." in warning


def test_a_damaged_file_is_reported():
    with pytest.raises(FetchFailed, match="damaged"):
        opened(drawn(aligned([HEAD]))[:300], "a.pdf")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "workers.documents.pdf", raising=False)
    monkeypatch.setitem(sys.modules, "pdfplumber", None)
    with pytest.raises(FetchFailed, match="extra 'pdf'"):
        opened(b"%PDF-1.4", "a.pdf")


def test_too_many_pages_are_refused():
    with pytest.raises(FetchFailed, match="2,000 pages") as failure:
        opened(drawn(*[lambda canvas: None] * 2001), "a.pdf")
    assert failure.value.kind == "too_large"


def test_a_file_that_unpacks_to_too_much_is_refused():
    stream = b"1 0 obj<<>>stream\n" + zlib.compress(bytes(2**20)) + b"\nendstream endobj\n"
    with pytest.raises(FetchFailed, match="256 MB"):
        opened(b"%PDF-1.4\n" + stream * 257, "a.pdf")


def test_lines_between_two_rules_are_one_row():
    rows = [HEAD, ["Wick\nHarbour", "1", "2"], ["Oban", "3", "4"], ["Port\nEllen", "5", "6"]]
    style = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black"), ("VALIGN", (0, 0), (-1, -1), "MIDDLE")]
    assert contents(typeset(rows, style)) == [[[cell.replace("\n", " ") for cell in row] for row in rows]]


def test_a_numbered_title_is_a_caption_and_not_a_row():
    title = ["Table 2.", "Boats and their catch in each harbour of the northern coast"]
    document = opened(drawn(aligned([title, HEAD, *ROWS[:3]])), "a.pdf")
    assert contents(document) == [[HEAD, *ROWS[:3]]]
    assert document.text(document.select("caption")) == " ".join(title)


def padded(megabytes):
    return lambda canvas: canvas.addLiteral(" " * int(megabytes * 2**20))


def test_a_page_that_unpacks_to_too_much_costs_only_itself():
    document = opened(drawn(aligned([HEAD, *ROWS[:3]]), padded(8.1)), "a.pdf")
    assert contents(document) == [[HEAD, *ROWS[:3]]]
    assert document.warnings == ["pages that unpack to over 8 MB were not read: 2"]


def test_more_text_and_drawings_than_can_be_read_in_time_are_refused():
    with pytest.raises(FetchFailed, match="over 50 MB"):
        opened(drawn(*[padded(7.5)] * 7), "a.pdf")
