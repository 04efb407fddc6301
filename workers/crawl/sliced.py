"""Reading a very long table a slice at a time, and holding its rows compressed."""

import marshal
import zlib
from collections.abc import Iterable, Iterator, Sequence

from skills.recipe import Layout
from workboard.claims import Claim
from workers.crawl.doubting import doubt_placeholders
from workers.extract.document import Document
from workers.extract.replay import Entry, PageReading, read_page


class PackedRows:
    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._count = 0

    def extend(self, rows: Sequence[list[Claim]]) -> None:
        self._parts.append(zlib.compress(marshal.dumps([list(map(tuple, row)) for row in rows]), 1))
        self._count += len(rows)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[list[Claim]]:
        for part in self._parts:
            for row in marshal.loads(zlib.decompress(part)):
                yield list(map(Claim._make, row))


def reads_in_slices(layouts: Sequence[Layout]) -> bool:
    """Whether they take each row of a table by itself."""
    layout, rule = layouts[0], layouts[0].records
    places = [*(each.place for each in layout.readings), *(each.place for each in layout.only)]
    return (
        len(layouts) == 1
        and rule.kind == "table"
        and not (rule.transposed or rule.arrangement or rule.css or layout.fits)
        and all(place.scope == "record" and place.kind in ("cell", "address", "constant") for place in places)
    )


def read_slices(
    slices: Iterable[Document], layouts: Sequence[Layout], entry: Entry
) -> tuple[PageReading, PackedRows]:
    """The page's reading without the rows that have their key, and those."""
    rows, rests = PackedRows(), []
    for document in slices:
        reading = read_page(document, layouts, entry)
        doubt_placeholders(reading.rows + reading.incomplete, are_all=False)
        rows.extend(reading.rows)
        rests.append(reading._replace(rows=[]))
    incomplete = [row for each in rests for row in each.incomplete]
    return PageReading([], incomplete, any(each.fitted for each in rests), rests[0].totals), rows
