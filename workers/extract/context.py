"""What a value's surroundings say about it: a scale or unit in a header or caption, a year in a heading."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from skills.recipe import Place
from workboard.claims import Note
from workboard.values.currencies import currency_in
from workboard.values.dates import lacks_year, may_lack_year, year_in
from workboard.values.scales import stated_scale
from workboard.values.units import stated_unit, unit_after
from workers.extract.claim_places import place_of
from workers.extract.document import Document
from workers.extract.labels import find_label
from workers.extract.nodes import NEVER_SHOWN, TEXT, Node, squash
from workers.extract.records import HEADINGS, Record
from workers.extract.tables import Table, header_key
from workers.extract.words import stems

MAX_WORDS = 160  # characters of a statement that the evidence keeps
ROWS_SEEN = 40  # of a table, to tell which of its columns hold amounts
_NEIGHBOURS = 5
_HEADS = ", ".join([*HEADINGS, "summary", "dt", "legend", "[class*=year]"])
_DIGIT = re.compile(r"\d")
_SENTENCE = re.compile(r"\n|(?<=[^\W\d]{4})\. |; ")
_EXCEPT = re.compile(r"\b(?:except|excluding|außer|ausgenommen|sauf|excepto|salvo|exceto|tranne)\b", re.I)
_RATE = re.compile(
    r"%|\b(?:per|pro|je|par|por|percent\w*|pct|prozent|pourcent\w*|porcentaje|ratio|margin|marge|eps)\b|率",
    re.I,
)
_NO_AMOUNT = re.compile(
    r"^\W*(?:year|jahr|année|año|ano|anno|jaar|år|rok|год|年份?|rank\w*|rang|platz|puesto|pos\w*|no|nr|id|code|age"
    r"|share|anteil|part|growth|index|founded)\W*$|\b(?:rank|rate|index|code|id|density|age)$|^#$",
    re.I,
)
_COUNT = re.compile(
    r"\b(?:staff|employees|headcount|ftes?|number|no\. of|count|stores|branches|units|mitarbeite\w+|anzahl"
    r"|beschäftigte|effectifs?|nombre|salariés|empleados|número|dipendenti)\b|人数|員数",
    re.I,
)
_ALL_FIGURES = re.compile(
    r"\b(?:[Aa]ll (?:\w+ )?(?:figures|amounts|values|numbers)|[Aa]lle (?:Angaben|Beträge|Werte|bedragen)"
    r"|[Tt]ous les (?:montants|chiffres)|[Tt]od[oa]s l[oa]s (?:cifras|importes)|unless otherwise)"
)
_YEAR = re.compile(r"(?:1[89]|20)\d\d")


class _Statement(NamedTuple):
    words: str
    node: Node


def notes_on(record: Record, place: Place, text: str) -> str:
    """What the text of a place depends on, written as the end of a claim's place."""
    if len(text) > 60 or place.attribute or not record.nodes or not _DIGIT.search(text):
        return ""
    if may_lack_year(text) and (record.table or _has_dated_headings(record.document)) and lacks_year(text):
        return _year(record, place)
    if place.kind == "cell" and record.table:
        return _of_cell(record, record.table, place.name)
    if place.kind == "label" and (_says_scale(place.name) or _names_a_unit(place.name)):
        label = find_label(record, place.css, place.name)
        return _of_name(record.document, label.text, label.node) if label else ""
    if place.kind in ("element", "label") and not record.is_page and (note := _of_list(record)):
        return note if currency_in(f"{text[:4]} {text[-4:]}") else ""
    return ""


def _note(document: Document, kind: str, words: str, node: Node) -> str:
    return Note(kind, words[:MAX_WORDS], place_of(document, [node])).written


def _says_scale(words: str) -> bool:
    return bool(stated_scale(words))


def _names_a_unit(words: str) -> bool:
    return bool(stated_unit(words) or currency_in(words))


def _of_name(document: Document, words: str, node: Node) -> str:
    scale = _note(document, "scale", words, node) if _says_scale(words) else ""
    return scale + (_note(document, "unit", words, node) if _names_a_unit(words) else "")


def _of_list(record: Record) -> str:
    """Amounts of money in cards or lines, under a statement that is about money."""
    document, parent = record.document, record.nodes[0].parent
    if parent is None:
        return ""
    key = ("list's scale", parent.mem_id)
    if key not in document.memo:
        said = _statement(document, _before(record.nodes[0]))
        is_about_money = said and currency_in(said.words)
        document.memo[key] = _note(document, "scale", *said) if said and is_about_money else ""
    note: str = document.memo[key]
    return note


def _of_cell(record: Record, table: Table, header: str) -> str:
    document, row = record.document, record.row
    group = row.group if row else None
    key = (header, group.mem_id if group else None)
    if key not in table.notes:
        index = table.columns.get(header_key(header))
        table.notes[key] = ("", "") if index is None else _of_column(document, table, index, group)
    notes, scale = table.notes[key]
    if not scale or row is None or row.cells[0] is None:
        return notes
    # In accounts, each row may be another kind of figure.
    name = squash(document.text([row.cells[0]]))
    if stated_scale(name, is_prose=True):
        return _note(document, "scale", name, row.cells[0])
    is_count = _COUNT.search(name) and currency_in(scale)
    return "" if is_count or _RATE.search(name) or _is_excepted(name, scale) else notes


def _of_column(document: Document, table: Table, index: int, group: Node | None) -> tuple[str, str]:
    """The notes, and the words that state the scale of the whole table if that applies."""
    notes = ""
    for line in reversed(table.stacked):
        if (cell := line[index]) is not None:
            notes += _of_name(document, squash(document.text([cell])), cell)
    if "^scale" in notes:
        return notes, ""
    said = _statement(document, _around(table, group)) or _further_up(document, table)
    if said is None or index not in _scaled_columns(document, table, said.words):
        return notes, ""
    unit = _note(document, "unit", *said) if not notes and currency_in(said.words) else ""
    return notes + unit + _note(document, "scale", *said), said.words


def _further_up(document: Document, table: Table) -> _Statement | None:
    """In the heading of an outer section, or in a note that speaks for all the page's figures."""
    if "page's scale" not in document.memo:
        notes = (node for node in document.select("p, small") if _ALL_FIGURES.search(node.text()))
        document.memo["page's scale"] = _statement(document, notes)
    for_all: _Statement | None = document.memo["page's scale"]
    return _statement(document, _outline(document, table.node)) or for_all


def _scaled_columns(document: Document, table: Table, statement: str) -> list[int]:
    wording = _EXCEPT.split(statement)[0]
    is_money = bool(currency_in(wording))
    amounts, signed = [], []
    for index, header in enumerate(table.headers):
        cells = (row.cells[index] for row in table.rows[:ROWS_SEEN])
        texts = [document.text(table.signs.get(c.mem_id, [c])) for c in cells if c is not None]
        figures = [text for text in texts if _DIGIT.search(text) and sum(map(str.isalpha, text)) < 4]
        if not figures or _is_no_amount(header, figures) or _is_excepted(header, statement):
            continue
        unit = stated_unit(header) or unit_after(figures[0].lstrip("0123456789.,"))
        if (unit and unit.spelled not in wording.split()) or (is_money and _COUNT.search(header)):
            continue
        amounts.append(index)
        if currency_in(header) or any(map(currency_in, figures)):
            signed.append(index)
    if is_money:
        return signed or amounts
    # "Population in thousands" is not about the area beside it.
    subject = stems(wording.partition("(")[0] if _says_scale(wording.partition("(")[2]) else wording)
    named = [at for at in amounts if any(map(str.isalpha, stems(table.headers[at]) & subject))]
    return named or signed or amounts


def _is_no_amount(header: str, figures: list[str]) -> bool:
    if _RATE.search(header) or _NO_AMOUNT.search(header) or all("%" in text for text in figures):
        return True
    is_rank = len(figures) > 2 and all(text.rstrip(".") == str(at) for at, text in enumerate(figures, 1))
    return is_rank or all(map(_YEAR.fullmatch, figures))


def _is_excepted(name: str, statement: str) -> bool:
    _, *exceptions = _EXCEPT.split(statement, maxsplit=1)
    return bool(exceptions) and bool(stems(name) & stems(exceptions[0]) - stems("and data amounts"))


def _statement(document: Document, nodes: Iterator[Node]) -> _Statement | None:
    """The first sentence that states a scale."""
    for node in nodes:
        text = document.text([node])
        for sentence in _SENTENCE.split(text) if len(text) < 1000 else ():
            if stated_scale(sentence, is_prose=True):
                starts = range(0, max(len(sentence) - MAX_WORDS // 2, 1), MAX_WORDS // 2)
                parts = (sentence[start : start + MAX_WORDS].strip() for start in starts)
                return _Statement(next(filter(_says_scale, parts), sentence), node)
    return None


def _around(table: Table, group: Node | None) -> Iterator[Node]:
    """Where a table's scale may be stated, nearest first."""
    first = table.rows[0].group if table.rows else None
    corner = [line[0] for line in table.stacked]
    yield from (node for node in (group, first, *table.titles, *corner) if node is not None)
    parts = list(table.node.iter())
    yield from (part for part in parts if part.tag in ("caption", "tfoot"))
    if table.rows and (last := table.rows[-1].anchor.next) is not None:
        following = last if last.is_element_node else last.next
        if following is not None and following.tag == "tr" and len(list(following.iter())) == 1:
            yield following
    yield from _before(table.node)
    after = list(islice(_neighbours(table.node, forward=True), 3))
    ends = [at for at, node in enumerate(after) if node.tag in HEADINGS or _has_table(node)]
    # What stands just before another table is that one's.
    count = len(after) if not ends else ends[0] if after[ends[0]].tag in HEADINGS else ends[0] - 1
    yield from (node for node in after[: max(count, 0)])


def _before(start: Node) -> Iterator[Node]:
    """What introduces it: up to its heading, and not past another table."""
    for node in islice(_neighbours(start, forward=False), _NEIGHBOURS):
        if _has_table(node):
            return
        yield node
        if node.tag in HEADINGS:
            return


def _has_table(node: Node) -> bool:
    return node.is_element_node and node.css_first("table") is not None


def _neighbours(node: Node, forward: bool) -> Iterator[Node]:
    at: Node | None = node
    for _ in range(4):  # wrappers
        if at is None or at.tag in ("body", "main"):
            return
        sibling = at.next if forward else at.prev
        while sibling is not None:
            is_shown = sibling.tag == TEXT or (sibling.is_element_node and sibling.tag not in NEVER_SHOWN)
            if is_shown and sibling.text().strip():
                yield sibling
            sibling = sibling.next if forward else sibling.prev
        at = at.parent


def _year(record: Record, place: Place) -> str:
    """From the nearest thing above the record that names any. A season names no one year."""
    document = record.document
    for node in _headings_over(record, place):
        words = squash(document.text([node]))
        year = year_in(words) if len(words) <= MAX_WORDS else None
        if year is not None:
            return _note(document, "year", year, node) if year else ""
    return ""


def _headings_over(record: Record, place: Place) -> Iterator[Node]:
    table, row = record.table, record.row
    if table and row:
        index = table.columns.get(header_key(place.name), 0)
        years = (cell for cell in row.cells[:index] if cell and _YEAR.fullmatch(cell.text().strip()))
        own = (*(line[index] for line in reversed(table.stacked)), *years, row.group, *table.titles)
        yield from (node for node in own if node is not None)
        yield from (part for part in table.node.iter() if part.tag == "caption")
    document = record.document
    if record.is_page:
        yield from document.select("h1")[:1]
        return
    if not row:
        yield from (node for node in record.select("[class*=year]") if _YEAR.fullmatch(node.text().strip()))
    yield from _outline(document, row.anchor if row else record.nodes[0])


def _has_dated_headings(document: Document) -> bool:
    if "dated headings" not in document.memo:
        document.memo["dated headings"] = any(_YEAR.search(node.text()) for node in document.select(_HEADS))
    found: bool = document.memo["dated headings"]
    return found


def _outline(document: Document, anchor: Node) -> Iterator[Node]:
    """The headings of the sections that hold the node, innermost first. A bare year counts as one."""
    kind = _kind(anchor)
    key = ("outline", kind)
    if key not in document.memo:
        marks: list[tuple[int, list[Node]]] = []
        path: list[tuple[float, Node]] = []
        for node in document.select(_HEADS):
            is_heading = node.tag in HEADINGS or _YEAR.fullmatch(node.text().strip())
            # The title of one card, "Expo 2019", is no heading over the next.
            if is_heading and not _is_inside(node, kind):
                level = HEADINGS.index(node.tag) if node.tag in HEADINGS else 1.5
                path = [*(each for each in path if each[0] < level), (level, node)]
                marks.append((document.order[node.mem_id], [each for _, each in reversed(path)]))
        document.memo[key] = marks
    marks = document.memo[key]
    index = bisect_left(marks, document.order.get(anchor.mem_id, 0), key=itemgetter(0))
    yield from marks[index - 1][1] if index else ()


def _kind(node: Node) -> tuple[str | None, int]:
    """The records of one list have one tag, at one depth."""
    depth, at = 0, node.parent
    while at is not None:
        depth, at = depth + 1, at.parent
    return node.tag, depth


def _is_inside(node: Node, kind: tuple[str | None, int]) -> bool:
    at: Node | None = node
    steps = _kind(node)[1] - kind[1]
    for _ in range(steps):
        at = at.parent if at else None
    # A wrapper that holds only the heading is no record.
    return steps > 0 and at is not None and at.tag == kind[0] and at.text().strip() != node.text().strip()
