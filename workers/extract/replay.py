"""Replaying a layout on a page: records in, claims out."""

from collections.abc import Sequence
from typing import NamedTuple

from skills.recipe import Layout, Place, Reading
from workboard.claims import IN_RECIPE, Claim, Note
from workers.extract.claim_places import IN_TEXT, place_of
from workers.extract.context import notes_on
from workers.extract.cuts import apply_cut
from workers.extract.document import Document
from workers.extract.filters import belongs
from workers.extract.places import read_place
from workers.extract.records import Found, Record, find_records, totals_left_out
from workers.extract.shown import as_shown
from workers.extract.tables import Table, header_key
from workers.extract.words import words
from workers.limits.deadline import TooCostly, page_limits, skip_page, why_too_costly

MAX_QUOTE = 400
LONG_LIST = 1000  # rows
UNLIKE = "the page lacks most of what the others have"
CROSSED_OUT = "its row is crossed out on the page"
CONSTANT = "the recipe sets this value; it was not read from the page"
Entry = Record | dict[Place, Found] | None


class PageReading(NamedTuple):
    rows: list[list[Claim]]
    # Records that have most of a row's values but lack a required one: possibly rows that were lost.
    incomplete: list[list[Claim]]
    fitted: bool  # the page is of this template, even if the layout's tests left no row
    totals: int = 0  # rows that were left out for summing others up

    @property
    def cells(self) -> int:
        return sum(map(len, self.rows))


def read_page(document: Document, layouts: Sequence[Layout], entry: Entry = None) -> PageReading:
    """What the first fitting layout gives or, if none fits, the one that comes nearest. Raises TooCostly."""
    assert document.slices is None, "it has only a sample of its rows"
    misfits = []
    for layout in layouts:
        reading = _read_capped(document, layout, entry)
        if reading.fitted:
            return reading
        misfits.append(reading)
    return max(misfits, key=lambda each: (each.cells, len(each.incomplete)))


def read_layout(document: Document, layout: Layout, entry: Entry = None) -> PageReading:
    """For trying a layout out: a page that is too costly is reported as lost, and gives nothing."""
    try:
        return _read_capped(document, layout, entry)
    except TooCostly as error:
        skip_page(document.url, error)
        return PageReading([], [], False)


def _read_capped(document: Document, layout: Layout, entry: Entry) -> PageReading:
    if document.size and (reason := why_too_costly(document.url)):
        raise TooCostly(reason)
    # A long list is read several times over with the layout that is then kept.
    kept: dict[Layout, PageReading] = document.memo.setdefault("last reading", {})
    if kept and entry is None and layout in kept:
        return kept[layout]
    kept.clear()
    with page_limits(document.url, document.size):
        reading = _read_layout(document, layout, entry)
    if entry is None and len(reading.rows) > LONG_LIST:
        kept[layout] = reading
    return reading


def _read_layout(document: Document, layout: Layout, entry: Entry) -> PageReading:
    if layout.fits and not document.select(layout.fits):
        # What the entry says holds whatever the page is like.
        carried = [reading for reading in layout.readings if reading.place.scope == "entry"]
        claims = read_record(Record(document, [], entry=entry), carried)
        keyed = bool(claims) and all(column in claims for column in layout.required)
        return PageReading([list(claims.values())] if keyed else [], [], False)
    rows, incomplete, fitted = [], [], False
    own = {r.column for r in layout.readings if r.place.scope == "record" and not _is_context(r)}
    records = find_records(document, layout.records)[::-1]
    while records:
        record = records.pop()  # and with the last one goes all that it has memoised
        record.entry = entry
        claims = read_record(record, layout.readings)
        found = len(own & claims.keys())
        if all(claim.place == IN_RECIPE for claim in claims.values()) or (
            own and not found and not record.is_page
        ):
            continue
        if record.table and claims:
            claims = _checked_row(record, record.table, layout, claims)
        if document.crossed_rows or (record.row and document.has_line_through(record.row.anchor)):
            claims = _unless_crossed_out(record, layout, claims)
        if all(column in claims for column in layout.required):
            # A page that gives only half of the values is more likely of another template than sparse.
            fitted = not record.is_page or not own or layout.sparse or 2 * found > len(own)
            if not fitted:
                if claims.keys() & own <= set(layout.required) and not layout.entry_places:
                    continue  # any page has a heading
                claims = {name: claim._replace(doubt=claim.doubt or UNLIKE) for name, claim in claims.items()}
            if belongs(record, layout):
                rows.append(list(claims.values()))
        elif (
            (
                (found >= 2 and 2 * found > len(own))
                or (found and _only_the_cut_failed(record, layout, claims))
            )
            and own >= set(layout.required) - claims.keys()
            and belongs(record, layout)
        ):
            incomplete.append(list(claims.values()))
    return PageReading(rows, incomplete, fitted, totals_left_out(document, layout.records))


def _checked_row(record: Record, table: Table, layout: Layout, claims: dict[str, Claim]) -> dict[str, Claim]:
    """Without its key if the row is a remark or a total, and in doubt if its table is unlike the others."""
    key = (id(table), id(layout))
    memo = record.document.memo
    if key not in memo:
        read = [r for r in layout.readings if r.place.kind == "cell" and r.place.scope == "record"]
        indexes = {r.column: table.columns.get(header_key(r.place.name)) for r in reversed(read)}
        absent = [header for header in layout.records.headers if header_key(header) not in table.columns]
        memo[key] = (layout, indexes, absent)  # the layout is kept so that its id stays its own
    _, indexes, absent = memo[key]
    cells = record.row.cells if record.row else []
    for name in layout.required:
        own = indexes.get(name)
        if own is not None and (cell := cells[own]) is not None and "colspan" in cell.attributes:
            others = (cells[index] for index in indexes.values() if index is not None and index != own)
            if any(other is not None and other.mem_id == cell.mem_id for other in others):
                return {column: claim for column, claim in claims.items() if column != name}
    for reading in layout.readings if table.reworded else ():
        now = table.reworded.get(header_key(reading.place.name))
        if now and (claim := claims.get(reading.column)):
            doubt = f"this page heads the column {now!r}, not {reading.place.name!r}"
            claims[reading.column] = claim._replace(doubt=claim.doubt or doubt)
    if absent:
        doubt = f"its table has no column {absent[0]!r}, and may be about something else"
        return {name: claim._replace(doubt=claim.doubt or doubt) for name, claim in claims.items()}
    return claims


def _unless_crossed_out(record: Record, layout: Layout, claims: dict[str, Claim]) -> dict[str, Claim]:
    """The key of such a row is doubtful, unless a column says that it is crossed out."""
    is_said = any(reading.cut.mark and reading.place.part == "struck" for reading in layout.readings)
    if is_said or not record.nodes or not record.document.is_crossed_out(record.nodes[0]):
        return claims
    key = next(iter(layout.required or claims))
    return {n: claim._replace(doubt=CROSSED_OUT) if n == key else claim for n, claim in claims.items()}


def _only_the_cut_failed(record: Record, layout: Layout, claims: dict[str, Claim]) -> bool:
    """Whether the record has its key's place, and text there that is not worded as the recipe expects."""
    lacking = [r for r in layout.readings if r.column in layout.required and r.column not in claims]
    return not record.is_page and any((found := read_place(record, r.place)) and found.text for r in lacking)


def _is_context(reading: Reading) -> bool:
    """Whether the reading gives a value for anything at all, record or not."""
    return reading.cut.mark or reading.place.kind in ("heading", "group", "parent", "address", "constant")


def read_record(record: Record, readings: Sequence[Reading]) -> dict[str, Claim]:
    claims: dict[str, Claim] = {}
    for reading in readings:
        if reading.column not in claims and (claim := _claim(record, reading)):
            claims[reading.column] = claim
    return claims


def _claim(record: Record, reading: Reading) -> Claim | None:
    place, cut = reading.place, reading.cut
    found = read_place(record, place)
    if found and place.kind == "constant":
        return (
            Claim(reading.column, found.text, found.quote, found.url, CONSTANT, found.place)
            if found.text
            else None
        )
    text = apply_cut(found.text, cut) if found else ""
    doubt = reading.doubt
    is_data = place.kind == "json" or place.attribute == "content"
    if found and text and is_data and record.is_page and place.scope != "entry":
        shown, differs = as_shown(record.document, place, found)
        if shown is not found:
            found, text = shown, shown.text
        doubt = doubt or differs
    if found and text:
        notes = notes_on(record, place, text) if place.scope == "record" and not cut.mark else ""
        if reading.locale:
            notes += Note("locale", reading.locale).written
        if cut.replace and not cut.mark:
            was = apply_cut(found.text, cut.model_copy(update={"replace": ()}))
            if text != was:
                notes += Note("replaced", was).written
                doubt = doubt or _replacement_doubt(was, text)
        found = found.placed(_document_with(record, place))
        quote = found.quote.replace("\n", " ")
        text, quote = ("true", quote) if cut.mark else (text, quote if cut.replace else _around(quote, text))
        return Claim(reading.column, text, quote, found.url, doubt, found.place + notes)
    if not cut.mark or (found is None and place.kind == "cell" and not place.inner):
        return None  # no such column is not the same as no mark in it
    # A mark with no words of its own has the record as its evidence.
    is_marked = found is not None and bool(place.inner) and not cut.pattern
    said, at = _words_of(record)
    quote = said[:MAX_QUOTE].replace("\n", " ")
    return Claim(
        reading.column, "true" if is_marked else "false", quote, record.document.url, reading.doubt, at
    )


def _replacement_doubt(was: str, text: str) -> str:
    """Only punctuation between words can change without changing what is said."""
    is_same = words(was) == words(text) and not any(map(str.isdigit, was))
    return "" if is_same else f"the recipe changed this from {was[:60]!r}"


def _document_with(record: Record, place: Place) -> Document:
    if place.scope == "entry" and isinstance(record.entry, Record):
        return record.entry.document
    return record.document


def _words_of(record: Record) -> tuple[str, str]:
    """A stretch of text, and its place. A row's cells need not stand together, as when one spans rows."""
    document = record.document
    if record.is_page:
        return document.visible_text, f"{IN_TEXT}0"
    text = document.text(record.nodes)
    said = text if len(record.nodes) == 1 else max(text.split("\n"), key=len)
    return said, place_of(document, record.nodes)


def _around(quote: str, text: str) -> str:
    if len(quote) <= max(MAX_QUOTE, len(text)):
        return quote
    start = max(quote.find(text), 0)
    return quote[max(start - 60, 0) : start + len(text) + 60].strip()
