"""PDF: each page's words and rules, and the limits on reading them."""

import io
import logging
import re
import zlib
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import pdfplumber
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import stream_value
from pdfminer.psexceptions import PSException
from pdfplumber.table import merge_edges
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException
from pdfplumber.utils.text import extract_words

from workers.documents.aligned import find_aligned
from workers.documents.flow import Sheet, flow
from workers.documents.lines import Line, Rule, Word, lines_of
from workers.documents.markup import Converted, Grid, Span, Unreadable, html_of
from workers.documents.right_to_left import RIGHT_TO_LEFT, is_mostly_right_to_left
from workers.documents.ruled import ruled_grid
from workers.documents.side_by_side import take_titles, unfolded

MAX_PAGES = 2000
MAX_UNPACKED_MB = 256
MAX_CONTENT_MB = 50  # text and drawings, which take about 10 s a megabyte
MAX_PAGE_MB = 8
_MAX_EDGES = 20_000  # more than this is a drawing
_MAX_SHIFT = 2  # points between the copies of an overprinted letter
_SQUARE = 8  # points; letters are looked up by the square that they lie in
_LEADER = re.compile(r"(?:[.·] ?){4,}|(?:… ?){2,}")
_BOLD = re.compile(r"bold|black|heavy|demi|[-,]bd|cmbx|sfbx|-medi", re.IGNORECASE)
_FIXED_PITCH = re.compile(r"mono|courier|consol|cmtt|sftt|nimbusmon", re.IGNORECASE)
_DAMAGE = (PdfminerException, MalformedPDFException, PSException, LookupError, TypeError, ValueError)

# Its remarks on fonts and colours would otherwise be printed.
logging.getLogger("pdfminer").addHandler(logging.NullHandler())


class _Page(NamedTuple):
    at: str
    height: float
    lines: list[Line]
    rules: list[Rule]
    boxed: list[tuple[float, Grid]]
    unreadable: bool
    mirrored: bool = False


def read_pdf(content: bytes) -> Converted:
    _check_unpacked_size(content)
    pages: list[_Page] = []
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            if next(islice(PDFPage.create_pages(pdf.doc), MAX_PAGES, None), None):
                raise Unreadable(f"it has over {MAX_PAGES:,} pages. Split it up", "too_large")
            sizes = {page.page_number: _content_mb(page) for page in pdf.pages}
            large = [number for number, size in sizes.items() if size > MAX_PAGE_MB]
            if sum(size for size in sizes.values() if size <= MAX_PAGE_MB) > MAX_CONTENT_MB:
                reason = f"its text and drawings unpack to over {MAX_CONTENT_MB} MB. Split it up"
                raise Unreadable(reason, "too_large")
            for page in pdf.pages:
                if page.page_number in large:
                    pages.append(_Page(f"page={page.page_number}", page.height, [], [], [], False))
                else:
                    pages.append(_read_page(page, after_mirrored=bool(pages) and pages[-1].mirrored))
                page.close()
    except _DAMAGE as error:
        if isinstance(error.__context__, MemoryError):  # pdfplumber wraps every error
            raise MemoryError from error
        raise Unreadable("it is a damaged PDF, or one that needs a password") from None
    warnings = []
    if lost := [number for number, page in enumerate(pages, 1) if page.unreadable]:
        warnings.append(
            f"pages that are scanned or have no readable text: {_listed(lost)}. "
            "Run OCR on the file to read them"
        )
    if large:
        warnings.append(f"pages that unpack to over {MAX_PAGE_MB} MB were not read: {_listed(large)}")
    if not any((page.lines or page.boxed) and not page.unreadable for page in pages):
        if large:
            raise Unreadable(warnings[-1], "too_large")
        raise Unreadable("it is a scanned PDF, with no text to read. Run OCR on it first, as with ocrmypdf")
    return Converted(html_of(unfolded(flow(_sheets(pages)))), tuple(warnings))


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:20])) + (f" and {len(numbers) - 20} more" if numbers[20:] else "")


def _content_mb(page: Any) -> float:
    return sum(len(stream_value(stream).get_data()) for stream in page.page_obj.contents) / 2**20


def _check_unpacked_size(content: bytes) -> None:
    """pdfminer inflates a stream whole, so each is measured first. Pictures are never inflated."""
    room = MAX_UNPACKED_MB * 2**20
    for match in re.finditer(rb"(?<!end)stream\r?\n", content):
        if re.search(
            rb"/Subtype\s*/Image", content[max(match.start() - 600, 0) : match.start()].split(b"obj")[-1]
        ):
            continue
        inflater = zlib.decompressobj()
        try:
            for start in range(match.end(), len(content), 4096):
                room -= len(inflater.decompress(content[start : start + 4096]))
                if room < 0:
                    raise Unreadable(f"it unpacks to over {MAX_UNPACKED_MB} MB. Split it up", "too_large")
                if inflater.eof:
                    break
        except zlib.error:
            continue


def _read_page(page: Any, after_mirrored: bool) -> _Page:
    at = f"page={page.page_number}"
    chars = page.chars
    sideways = 2 * sum(not char["upright"] for char in chars) > len(chars)
    if sideways:
        chars = [_turned(char, page) for char in chars]
    words = _words(chars)
    text = "".join(word.text for word in words)
    # In a mirror, a table that reads from the right has its first column and its indents where others do.
    mirrored = bool(RIGHT_TO_LEFT.search(text)) and (after_mirrored or is_mostly_right_to_left(text))

    def across(left: float, right: float) -> Span:
        return (page.width - right, page.width - left) if mirrored else (left, right)

    if mirrored:
        words = [
            w._replace(left=page.width - w.right, right=page.width - w.left, mirrored=True) for w in words
        ]
    boxed, rules = [], []
    drawn = page.filter(_is_line)
    if not sideways and len(drawn.edges) <= _MAX_EDGES:
        edges = merge_edges(drawn.horizontal_edges, 1, 1, 1, 1)
        rules = [Rule(edge["x0"], edge["x1"], edge["top"]) for edge in edges if edge["width"] > 5]
        uprights = merge_edges(drawn.vertical_edges, 2, 2, 3, 3)
        settings = _open_sides(uprights, rules)
        rules = [Rule(*across(rule.left, rule.right), rule.y) for rule in rules]
        for table in drawn.find_tables(settings) if uprights else ():
            left, top, right, bottom = table.bbox
            left, right = across(left, right)
            spans = [across(box[0], box[2]) for box in table.cells]
            boxes = [(x0, box[1], x1, box[3]) for (x0, x1), box in zip(spans, table.cells, strict=True)]
            inside = {
                w for w in words if left < sum(w.span) / 2 < right and top < w.top + w.size / 2 < bottom
            }
            if grid := ruled_grid(boxes, [word for word in words if word in inside], at):
                boxed.append((top, grid))
                words = [word for word in words if word not in inside]
    pictured = sum(image["width"] * image["height"] for image in page.images) / (page.width * page.height)
    # A scan often bears a stamp or a page number in real text.
    scanned = (pictured > 0.5 and len(chars) < 200) or (
        not chars and (pictured > 0 or len(page.curves) > 100)
    )
    unmapped = 2 * sum(char["text"].startswith("(cid:") for char in chars) > len(chars)
    return _Page(
        at, page.height, take_titles(boxed, lines_of(words)), rules, boxed, scanned or unmapped, mirrored
    )


def _open_sides(uprights: list[dict[str, Any]], rules: list[Rule]) -> dict[str, Any]:
    """The outer borders that many tables leave out: where the rules that cross a column line end."""
    sides = set()
    for edge in uprights:
        top, bottom = edge["top"], edge["bottom"]
        crossing = [r for r in rules if top - 2 < r.y < bottom + 2 and r.left + 5 < edge["x0"] < r.right - 5]
        if len(crossing) > 1:
            widest = max(crossing, key=lambda rule: rule.right - rule.left)
            sides.add((widest.left, widest.right, top, bottom))
    frames = [
        {"object_type": "rect", "x0": left, "x1": right, "top": top, "bottom": bottom, "doctop": top}
        | {"y0": top, "y1": bottom, "width": right - left, "height": bottom - top}
        for left, right, top, bottom in sorted(sides)
    ]
    return {"explicit_vertical_lines": frames, "explicit_horizontal_lines": frames}


def _is_line(item: dict[str, Any]) -> bool:
    """Shading behind rows is not a border."""
    kind = item["object_type"]
    return kind == "line" or (
        kind in ("rect", "curve") and (item["stroke"] or min(item["width"], item["height"]) < 3)
    )


def _turned(char: dict[str, Any], page: Any) -> dict[str, Any]:
    left, right, top, bottom = char["x0"], char["x1"], char["top"], char["bottom"]
    if char["matrix"][1] > 0:
        left, right, top, bottom = page.height - bottom, page.height - top, left, right
    else:
        left, right, top, bottom = top, bottom, page.width - right, page.width - left
    box = {"x0": left, "x1": right, "top": top, "doctop": top, "bottom": bottom, "size": bottom - top}
    return char | box | {"upright": not char["upright"]}


def _words(chars: list[dict[str, Any]]) -> list[Word]:
    chars = _printed_once(chars)
    text = "".join(char["text"][:1] or " " for char in chars)
    leaders = {index for match in _LEADER.finditer(text) for index in range(*match.span())}
    kept = [
        char | {"size": round(char["size"]), "text": _as_drawn(char["text"])}
        for index, char in enumerate(chars)
        if index not in leaders
    ]
    found = extract_words(kept, x_tolerance_ratio=0.15, extra_attrs=["size", "fontname"])
    return [
        Word(
            word["text"],
            word["x0"],
            word["x1"],
            word["top"],
            # Text that is set across the lines must not join them into one.
            word["bottom"] if word["upright"] else word["top"] + word["x1"] - word["x0"],
            bool(_BOLD.search(str(word["fontname"]))),
            bool(_FIXED_PITCH.search(str(word["fontname"]))),
        )
        for word in found
    ]


def _printed_once(chars: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Some programs make bold type by printing a letter again, a little to the side."""
    kept: list[dict[str, Any]] = []
    near: dict[tuple[str, int, int], list[int]] = {}
    for char in chars:
        # Under half a letter's width, so that the two in "ll" stay two.
        reach = min(0.45 * (char["x1"] - char["x0"]), 0.15 * char["size"], _MAX_SHIFT) + 0.01
        drop = min(0.12 * char["size"], _MAX_SHIFT)
        xs = {int((char["x0"] + shift) // _SQUARE) for shift in (-reach, reach)}
        ys = {int((char["top"] + shift) // _SQUARE) for shift in (-drop, drop)}
        for index in (index for x in xs for y in ys for index in near.get((char["text"], x, y), ())):
            first = kept[index]
            if abs(first["x0"] - char["x0"]) <= reach and abs(first["top"] - char["top"]) <= drop:
                kept[index] = first | {"fontname": f"{char['fontname']}-Bold"}
                break
        else:
            square = char["text"], int(char["x0"] // _SQUARE), int(char["top"] // _SQUARE)
            near.setdefault(square, []).append(len(kept))
            kept.append(char)
    return kept


def _as_drawn(text: str) -> str:
    """The letters of a ligature come in reading order, unlike those around it."""
    return text[::-1] if len(text) > 1 and RIGHT_TO_LEFT.match(text) else text


def _sheets(pages: list[_Page]) -> list[Sheet]:
    def pattern(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.top / 5)

    outer = [_outer_lines(page) for page in pages]
    seen = Counter(pattern(line) for lines in outer for line in lines)
    sheets = []
    for page, candidates in zip(pages, outer, strict=True):
        margins = [
            line
            for line in candidates
            if seen[pattern(line)] > 1 or len(line.phrases) > 1 or line.text.isdigit()
        ]
        lines = [line for line in page.lines if not any(line is margin for margin in margins)]
        items: list[Line | Grid] = []
        for top, grid in sorted(page.boxed, key=lambda pair: pair[0]):
            items += [*find_aligned([line for line in lines if line.top < top], page.rules, page.at), grid]
            lines = [line for line in lines if line.top >= top]
        sheets.append(Sheet(page.at, [*items, *find_aligned(lines, page.rules, page.at)], margins))
    return sheets


def _outer_lines(page: _Page) -> list[Line]:
    """The first and last line, where they stand apart in the margin."""
    lines, outer = page.lines, []
    if lines and lines[0].bottom < 0.09 * page.height and _stands_apart(lines[0], lines[1:2]):
        outer.append(lines[0])
    if lines and lines[-1].top > 0.88 * page.height and _stands_apart(lines[-1], lines[-2:-1]):
        outer.append(lines[-1])
    return outer


def _stands_apart(line: Line, neighbours: list[Line]) -> bool:
    return len(line.phrases) <= 3 and all(abs(line.top - other.top) > 2.5 * line.size for other in neighbours)
