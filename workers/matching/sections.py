"""Whether only the records under some headings are wanted."""

import re
from collections import Counter
from collections.abc import Sequence

from skills.recipe import Place, Test
from workers.matching.wants import opening_words, stems
from workers.reading.places import locate, read_place
from workers.reading.records import Record

_HEADINGS = [Place(kind="heading", css=tag) for tag in ("h2", "h3", "h4")]


def section_test(query: str, records: Sequence[Record], taught: Sequence[Record] = ()) -> tuple[Test, ...]:
    """A test for the one section that the query names, or that all the `taught` records share. Often none."""
    if len(records) > 5000 or records[0].is_page:
        return ()
    one_page = len({record.document.url for record in records}) == 1
    for place in _HEADINGS:
        sizes = Counter(_heading(record, place) for record in records)
        shared = {_heading(record, place) for record in taught}
        named = _named(query, sizes) if one_page else []
        # Examples from one section may be just the user's first three; not so from several of one name.
        apart = len({(r.document.url, node.mem_id) for r in taught for node in locate(r, place)})
        if len(shared) == 1 and len(taught) > 2 and apart > 1:
            named = list(shared)
        if (
            len(named) == 1
            and named[0]
            and shared <= set(named)
            and 0.12 < sizes[named[0]] / len(records) < 0.85
        ):
            return (Test(place=place, matches=f"^{re.escape(named[0])}$"),)
    return ()


def _heading(record: Record, place: Place) -> str:
    found = read_place(record, place)
    return found.text.replace("\n", " ") if found else ""


def _named(query: str, sizes: Counter[str]) -> list[str]:
    """Headings of two words or more that the query's first clause has in full."""
    asked = set(opening_words(query))
    said = {
        heading: {word for word in stems(heading) if not word.isdigit() or len(word) == 4}
        for heading in sizes
    }
    return [heading for heading, words in said.items() if len(words) > 1 and words <= asked]
