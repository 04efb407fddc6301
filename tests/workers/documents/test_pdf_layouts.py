"""Overprinting, tables side by side, right-to-left text, and what marks a total."""

import io

import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from tests.workers.documents.reading import contents, opened
from tests.workers.documents.test_pdf import STYLES, drawn, typeset

PORTS = [["Port", "Boats"], ["Mallaig", "110"], ["Ullapool", "1,188"], ["Wick", "22"], ["Oban", "9"]]
FISH = [["Species", "Tonnes"], ["Cod", "4.5"], ["Ling", "11.0"], ["Hake", "7.2"], ["Sole", "0.9"]]


def write(canvas, rows, left=72, top=700, leading=14):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            canvas.drawString(left + 90 * x, top - leading * y, text)


def read(*pages):
    return opened(drawn(*pages), "a.pdf")


@pytest.mark.parametrize("shifts", [[(0, 0)], [(0.3, 0)], [(0.7, 0.4)], [(0.25, 0), (0, 0.25), (0.25, 0.25)]])
def test_overprinted_text_is_read_once_and_is_bold(shifts):
    def draw(canvas):
        write(canvas, PORTS)
        for across, up in shifts:
            write(canvas, PORTS[2:3], 72 + across, 672 + up)

    document = read(draw)

    assert contents(document) == [PORTS]
    assert [node.text() for node in document.select("td b")] == PORTS[2]


@pytest.mark.parametrize("sign", ["titles", "rules", "shorter", "longer", "spacing"])
def test_tables_side_by_side_are_two(sign):
    left, right = PORTS[: 3 if sign == "longer" else 5], FISH[: 3 if sign == "shorter" else 5]

    def draw(canvas):
        write(canvas, left)
        write(canvas, right, 330, leading=19 if sign == "spacing" else 14)
        for x, title in ((72, "Fleet"), (330, "Landings")):
            if sign == "rules":
                canvas.line(x, 696, x + 130, 696)
            if sign == "titles":
                canvas.drawString(x, 716, title)

    assert contents(read(draw)) == [left, right]


def test_boxed_tables_side_by_side_keep_their_titles():
    def draw(canvas):
        for x, title, rows in ((72, "Fleet", PORTS), (330, "Landings", FISH)):
            canvas.drawString(x, 700, title)
            table = Table(rows, style=STYLES["boxed"])
            table.drawOn(canvas, x, 690 - table.wrapOn(canvas, 200, 200)[1])

    document = read(draw)

    assert contents(document) == [PORTS, FISH]
    assert [node.text() for node in document.select("caption")] == ["Fleet", "Landings"]


@pytest.mark.parametrize("style", ["boxed", "unruled"])
def test_a_list_in_two_strips_is_one_table(style):
    rows = [PORTS[0] * 2, PORTS[1] + PORTS[3], PORTS[2] + PORTS[4], ["Leith", "5", "", ""]]

    assert contents(typeset(rows, STYLES[style])) == [[*PORTS[:3], ["Leith", "5"], *PORTS[3:]]]


def test_one_table_with_gaps_stays_one():
    rows = [left + right for left, right in zip(PORTS, FISH, strict=True)]
    rows[2][2:] = rows[4][2:] = ["", ""]

    assert contents(read(lambda canvas: write(canvas, rows))) == [rows]


@pytest.mark.parametrize("style", ["boxed", "unruled", "columns ruled"])
def test_bold_and_indents_are_kept(style):
    rows = [PORTS[0], ["West", "1,298"], *PORTS[1:3], ["All ports", "1,298"]]
    marks = [("LEFTPADDING", (0, 2), (0, 3), 18), ("FONTNAME", (0, 4), (-1, 4), "Helvetica-Bold")]

    document = typeset(rows, STYLES[style] + marks)

    assert [node.text() for node in document.select("td.indent-1")] == ["Mallaig", "Ullapool"]
    assert [node.text() for node in document.select("td b")] == rows[4]


@pytest.fixture(scope="module")
def font():
    """Any letter is given the shape of an n: only the text and its place are read."""
    font = TTFont("Any", "Vera.ttf")
    for code in (*range(0x590, 0x700), *range(0xFE70, 0xFEFD)):
        font.face.charToGlyph[code] = font.face.charToGlyph[ord("n")]
        font.face.charWidths[code] = font.face.charWidths[ord("n")]
    pdfmetrics.registerFont(font)
    return font.fontName


def set_in(font, rows, style):
    file = io.BytesIO()
    canvas = Canvas(file)
    table = Table(rows, style=[*STYLES[style], ("FONTNAME", (0, 0), (-1, -1), font)])
    table.wrapOn(canvas, 500, 500)
    table.drawOn(canvas, 72, 500)
    canvas.save()
    return contents(opened(file.getvalue(), "a.pdf"))


@pytest.mark.parametrize("style", ["boxed", "unruled"])
def test_a_table_that_reads_from_the_right(font, style):
    as_drawn = [
        ["תוריס", "למנה םש"],
        ["1,250", "(ןופצ) הפיח למנ"],
        ["-37", "12 ףיצר"],
        ["8.5%", "Blue Bay תנירמ"],
        ["40", "Old Jaffa"],
    ]

    assert set_in(font, as_drawn, style) == [
        [
            ["שם הנמל", "סירות"],
            ["נמל חיפה (צפון)", "1,250"],
            ["רציף 12", "-37"],
            ["מרינת Blue Bay", "8.5%"],
            ["Old Jaffa", "40"],
        ]
    ]


def test_shaped_arabic_in_an_english_table_is_plain_letters(font):
    shaped = "\ufee1\ufefc\ufeb4\ufedf\ufe8d \ufead\ufe8d\ufea9"
    rows = [["English name", "Local name", "Boats"], ["Dar es Salaam", shaped, "12"], ["Mombasa", "-", "7"]]

    assert set_in(font, rows, "unruled")[0][1] == ["Dar es Salaam", "دار السلام", "12"]
