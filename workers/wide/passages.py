"""A page as sentences, lines and table rows, each with its place in the page's text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from workers.extract.claim_places import page_text
from workers.extract.document import Document
from workers.extract.nodes import squash
from workers.extract.records import HEADINGS

MAX_ROW = 500  # characters; a longer table row lays out a page
MAX_PASSAGE = 450
CELL_MARK = " | "
GAP_MARK = "…"
# Not after an initial or a short abbreviation, as in "A. Debierne" and "St. Louis".
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.) (?=[^a-z\d])|(?<=[。！？])")


class Passage(NamedTuple):
    start: int
    end: int
    text: str  # a table row has marks between its cells
    paragraph: int  # where its line starts
    heading: int | None  # the number of the passage that heads its section
    header: int | None = None  # the number of its table's header row
    level: int = 0  # of a heading
    is_link: bool = False  # and nothing else, as in a menu


def passages_of(document: Document) -> list[Passage]:
    if Passage not in document.memo:
        document.memo[Passage] = _split(document)
    found: list[Passage] = document.memo[Passage]
    return found


def as_shown(passages: Sequence[Passage], numbers: Iterable[int]) -> str:
    """In the page's order, with a mark wherever text is left out."""
    parts: list[str] = []
    last = None
    for number in sorted(numbers):
        if last is not None:
            is_run_on = passages[last].paragraph == passages[number].paragraph
            parts.append(f"\n{GAP_MARK}\n" if number > last + 1 else " " if is_run_on else "\n")
        parts.append("# " * bool(passages[number].level) + passages[number].text)
        last = number
    return "".join(parts)


def _split(document: Document) -> list[Passage]:
    headings = [node for node in document.select(", ".join(HEADINGS)) if node.text().strip()]
    rows = [node for node in document.select("tr") if node.css_first("table") is None]
    starts = document.text_starts({node.mem_id for node in (*headings, *rows)})
    levels = {starts[node.mem_id]: int((node.tag or "")[1]) for node in headings if node.mem_id in starts}
    row_at = {starts[node.mem_id]: node for node in rows if node.mem_id in starts}
    links = {squash(node.text()) for node in document.select("a")}
    text = document.visible_text or page_text(document)
    found: list[Passage] = []
    headers: dict[int, int] = {}
    heading, at = None, 0
    while at < len(text):
        row = row_at.get(at)
        cells = document.text([row]) if row and at not in levels else ""
        if row and row.parent and "\n" in cells and len(cells) <= MAX_ROW and text.startswith(cells, at):
            table, end = (row.parent.parent or row.parent).mem_id, at + len(cells)
            found.append(Passage(at, end, cells.replace("\n", CELL_MARK), at, heading, headers.get(table)))
            if len(row.css("th")) > 1:
                headers.setdefault(table, len(found) - 1)
        else:
            end = found_at if (found_at := text.find("\n", at)) >= 0 else len(text)
            line, level = text[at:end], levels.get(at, 0)
            while level and heading is not None and found[heading].level >= level:
                heading = found[heading].heading
            for left, right in [(0, len(line))] if level else _sentences(line):
                is_link = line in links and not level
                found.append(
                    Passage(at + left, at + right, line[left:right], at, heading, None, level, is_link)
                )
            heading = len(found) - 1 if level else heading
        at = end + 1
    return found


def _sentences(line: str) -> Iterator[tuple[int, int]]:
    left = 0
    for right, following in [*(stop.span() for stop in _SENTENCE_END.finditer(line)), (len(line), 0)]:
        while right - left > MAX_PASSAGE:
            space = line.rfind(" ", left + MAX_PASSAGE // 2, left + MAX_PASSAGE)
            cut = space if space > 0 else left + MAX_PASSAGE
            yield left, cut
            left = cut + (space > 0)
        if right > left:
            yield left, right
        left = following
