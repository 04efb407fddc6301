"""A page that is mostly one very long table, parsed a thousand rows at a time.

Parsed whole, it takes twenty times its size in memory. Rows are left out of a parse only if they cannot
change how any other row reads, so the slices give what the whole page would, with the same places.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from workboard.stand_ins import has_ellipsis, may_be_placeholder
from workers.documents.html import parse_html
from workers.extract.context import ROWS_SEEN
from workers.extract.document import Document, Slice
from workers.extract.nodes import Node
from workers.extract.stars import RATING
from workers.extract.tables import has_ditto, tables
from workers.extract.totals import may_be_total
from workers.limits.deadline import checkpoint
from workers.limits.sizes import MAX_CELLS, MAX_ELEMENTS

SLICE_ROWS = 1000  # too many for a total to be known by its sum alone
LEAST_SLICES = 5
# In every slice: they show what the columns hold, and what follows the table.
FIRST_ROWS, LAST_ROWS = ROWS_SEEN + 10, 5
MENTIONS = 10  # rows that are shown for each word of the query
MOST_AROUND = 300_000  # characters outside the table, which are parsed with every slice
LONGEST_ROW = 5000  # characters

_VALUE = r"""(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)"""
_ATTRIBUTES = rf"(?:\s++(?!(?i:(?:col|row)span|role|aria-(?:col|row)))[\w:-]++(?:={_VALUE})?+)*+\s*+"
_INLINE = rf"</?(?:a|abbr|b|br|code|del|em|i|img|s|span|strong|sub|time){_ATTRIBUTES}/?>"
_PLAIN_ROW = re.compile(
    rf"<tr{_ATTRIBUTES}>\s*+(?:<td{_ATTRIBUTES}>(?:[^<]++|{_INLINE})*+(?:</td>\s*+)?+)++(?:</tr>\s*+)?+"
)
_LONG_SPAN = re.compile(r"(?i)rowspan\W*(?:0|\d\d)")


def abridged(url: str, html: str, query: str, *, converted: bool) -> Document | None:
    """The page with a sample of its rows, and all of them in its `slices`. None if it must be read whole."""
    starts = _longest_run(html)
    if len(starts) <= LEAST_SLICES * SLICE_ROWS + FIRST_ROWS + LAST_ROWS:
        return None
    head, tail = html[: starts[FIRST_ROWS]], html[starts[-1 - LAST_ROWS] :]
    if len(head) + len(tail) > MOST_AROUND or _LONG_SPAN.search(head):
        return None
    around = parse_html(url, head + tail, converted=converted)
    rows_before = len(parse_html(url, head, converted=converted).select("tr"))
    table = _LongTable(
        html,
        starts[FIRST_ROWS : len(starts) - LAST_ROWS],
        lambda rows: parse_html(url, head + rows + tail, converted=converted, is_tried=True),
        rows_before,
        len(around.order),
    )
    return table.sample(query)


def _longest_run(html: str) -> Sequence[int]:
    """Where each of the most plain rows in a row begins, and where the last one ends."""
    best = run = array("q", [0])
    width = 0
    for row in _PLAIN_ROW.finditer(html):
        start, end = row.span()
        cells = html.count("<td", start, end)
        if start != run[-1] or cells != width or end - start > LONGEST_ROW:
            checkpoint()
            run, width = array("q", [start]), cells
        run.append(end)
        best = run if len(run) > len(best) else best
    return best


class _LongTable:
    def __init__(
        self, html: str, starts: Sequence[int], parse: Callable[[str], Document], rows: int, elements: int
    ) -> None:
        """`parse` puts some of the rows into the rest of the page: `elements`, with `rows` before them."""
        self._html = html
        self._starts = starts
        self._parse = parse
        self._rows_before = rows
        self._elements_around = elements
        count = len(starts) - 1
        parts = count // SLICE_ROWS
        self._slices = [range(*ends) for ends in pairwise(n * count // parts for n in range(parts + 1))]
        self._elements: list[int] = []  # in each slice's own rows

    def sample(self, query: str) -> Document | None:
        count = len(self._starts) - 1
        numbers = sorted({*range(0, count, count // SLICE_ROWS), *self._mentions(query)})
        sample, rows = self._with(numbers)
        width = _width_if_plain(sample, rows) if len(rows) == len(numbers) else 0
        if not (0 < width * count < 0.99 * MAX_CELLS and all(map(self._stands_alone, self._slices))):
            return None
        if self._elements_around + sum(self._elements) >= MAX_ELEMENTS:
            return None
        sample.slices = self._each_slice
        sample.size = len(self._html)
        return sample

    def _mentions(self, query: str) -> Iterator[int]:
        """The query may name a few rows among them all."""
        words = dict.fromkeys(re.findall(r"\w{3,}", query[:500]))
        for spelling in {form for word in words for form in (word, word.title(), word.upper())}:
            checkpoint()
            found = re.compile(re.escape(spelling)).finditer(self._html, self._starts[0], self._starts[-1])
            yield from (bisect_right(self._starts, each.start()) - 1 for each in islice(found, MENTIONS))

    def _with(self, numbers: Iterable[int]) -> tuple[Document, list[Node]]:
        """The page with these rows, and their elements."""
        checkpoint()
        texts = [self._html[self._starts[number] : self._starts[number + 1]] for number in numbers]
        document = self._parse("".join(texts))
        return document, document.select("tr")[self._rows_before :][: len(texts)]

    def _stands_alone(self, numbers: range) -> bool:
        document, rows = self._with(numbers)
        self._elements.append(len(document.order) - self._elements_around)
        return not (
            any(may_be_total(list(row.iter())) for row in rows)
            # The rest of a clipped text is looked for in the whole page.
            or any(has_ellipsis(table.text()) for table in document.select("table"))
            or any(has_ditto(table) or table.css_first(RATING) for table in document.select("table"))
        )

    def _each_slice(self) -> Iterator[Document]:
        for at, numbers in enumerate(self._slices):
            document, rows = self._with(numbers)
            start = document.order[rows[0].mem_id]
            own = range(start, start + self._elements[at])
            document.slice = Slice(own, sum(self._elements[:at]), sum(self._elements[at + 1 :]))
            yield document


def _width_if_plain(sample: Document, rows: list[Node]) -> int:
    """0 unless one table shows all the rows and cells, with a header over each column, and has no totals."""
    if any(may_be_placeholder(cell.text()) for cell in rows[0].iter()):
        return 0  # it is one if all the rows have it
    wanted = {row.mem_id for row in rows}
    for table in tables(sample):
        if not wanted <= {row.anchor.mem_id for row in table.rows[ROWS_SEEN:]}:
            continue
        heads = {cell.mem_id for cell in table.head if cell is not None and cell.text().strip()}
        has_totals = table.totals or any(may_be_total(row.cells) for row in table.rows)
        is_headed = len(heads) == len(table.headers) == len(rows[0].css("td"))
        is_simple = not (has_totals or table.signs or len(table.node.css("table")) > 1)
        return len(heads) if is_headed and is_simple else 0
    return 0
