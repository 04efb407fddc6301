"""Why a recipe reads nothing on a page, in words that let a model mend it."""

from collections.abc import Iterator

from skills.recipe import Layout, Reading, Recipe
from workers.agent.wording import as_json, clip
from workers.extract.document import Document
from workers.extract.filters import belongs
from workers.extract.paging import next_pages
from workers.extract.places import read_place
from workers.extract.records import Record
from workers.extract.replay import Entry, read_record
from workers.induction.draft import Sample, records_of

RECORDS_TRIED = 200


def why_empty(document: Document, layout: Layout, entry: Entry) -> Iterator[str]:
    """For the page as a whole, or else for each column that no record fills."""
    if layout.fits and not document.select(layout.fits):
        yield f"`fits` ({layout.fits}) matches nothing."
        return
    records = records_of(layout.records, [Sample(document, entry)])[:RECORDS_TRIED]
    if not records:
        yield f"There are no records {as_json(layout.records)}."
        return
    rows = [read_record(record, layout.readings) for record in records]
    filled = {name for row in rows for name in row}
    yield from (_why_no_value(each, records) for each in layout.readings if each.column not in filled)
    if filled >= set(layout.required) and not any(row.keys() >= set(layout.required) for row in rows):
        yield f"No record has all of {list(layout.required)}."
    if not any(belongs(record, layout) for record in records):
        yield "No record passes the tests in `only`."


def _why_no_value(reading: Reading, records: list[Record]) -> str:
    texts = (found.text for record in records if (found := read_place(record, reading.place)))
    if text := next(filter(None, texts), ""):
        return f"{reading.column}: the cut {as_json(reading.cut)} leaves nothing of {clip(text, 100)!r}."
    return f"{reading.column}: the place {as_json(reading.place)} has no text in any record."


def paging(document: Document, recipe: Recipe) -> str:
    """Whether, and why not, the pages after this one are read."""
    later = next_pages(document)
    if any(page.same_list for page in later):
        return "The list has later pages, which " + (
            "apply reads too." if recipe.paged else "`paged` leaves out."
        )
    if later:
        return f"Its next link, {later[0].url}, is followed only if that page has the same title."
    return "It has no next link and no page numbers, so no later page is read."
