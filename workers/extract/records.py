"""Cutting a page into records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from skills.recipe import Place, Records
from workers.extract.arrangements import arranged
from workers.extract.claim_places import place_of
from workers.extract.document import Document
from workers.extract.embedded import items_at
from workers.extract.nodes import TEXT, Node
from workers.extract.tables import Row, Table, header_key
from workers.limits.deadline import checkpoint

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LONG = 1500  # characters
_LONG_TEXTS_KEPT = 200


class Found(NamedTuple):
    """The text at a place."""

    text: str
    quote: str
    url: str
    # Few texts become claims, so only `placed` works out the nodes' numbers. Until then {} stands for them.
    place: str = ""
    nodes: Sequence[Node] = ()

    def placed(self, document: Document) -> "Found":
        """With its place spelled out, and no hold on the page."""
        if not self.nodes:
            return self
        place = self.place.replace("{}", place_of(document, self.nodes), 1)
        return Found(self.text, self.quote, self.url, place)


@dataclass(eq=False, slots=True)
class Record:
    document: Document
    nodes: list[Node]
    table: Table | None = None
    row: Row | None = None
    data: Any = None
    data_at: tuple[str, int] | None = None  # the path of the JSON records, and this one's number
    # The entry that linked to this page, or what was read from it before its page was let go.
    entry: "Record | dict[Place, Found] | None" = None
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def is_page(self) -> bool:
        return bool(self.nodes) and self.nodes[0] is self.document.root

    def select(self, css: str) -> list[Node]:
        if self.is_page:
            return self.document.select(css)
        if css not in self.memo:
            self.memo[css] = select_in(self.nodes, css)
        found: list[Node] = self.memo[css]
        return found

    def text(self, nodes: list[Node]) -> str:
        """Many places lead to the same nodes."""
        key = (nodes[0].mem_id, nodes[-1].mem_id, len(nodes)) if nodes else None
        if key not in self.memo:
            # A long text is mostly that of something around the record, which other records ask for too.
            long = self.document.memo.setdefault("long texts", {})
            self.memo[key] = long.get(key) or self.document.text(nodes)
            if len(self.memo[key]) > _LONG and len(long) < _LONG_TEXTS_KEPT:
                long[key] = self.memo[key]
        text: str = self.memo[key]
        return text

    def current(self, css: str, count: int) -> list[Node]:
        """The first `count` matches that are neither hidden nor struck out."""
        key = ("current", css, count)
        if key not in self.memo:
            matches = self.select(css)
            self.memo[key] = list(islice(filter(self.document.is_current, matches), min(count, len(matches))))
        found: list[Node] = self.memo[key]
        return found


def select_in(nodes: list[Node], css: str) -> list[Node]:
    checkpoint()
    if len(nodes) == 1 and "," not in css:  # then no element is found twice
        return nodes[0].css(css) if nodes[0].is_element_node else []
    return list({hit.mem_id: hit for node in nodes if node.is_element_node for hit in node.css(css)}.values())


def whole_page(document: Document) -> Record:
    return Record(document, [document.root])


def find_records(document: Document, rule: Records) -> list[Record]:
    if rule.kind == "page":
        return [whole_page(document)]
    if rule.kind == "json":
        items = enumerate(items_at(document.data, rule.path))
        return [Record(document, [], data=item, data_at=(rule.path, at)) for at, item in items]
    if rule.kind == "table":
        within = {node.mem_id for node in document.select(rule.css)} if rule.css else None
        return [
            row_record(document, table, row)
            for table in arranged(document, rule)
            if _has_headers(table, rule.headers) and (within is None or table.node.mem_id in within)
            for row in table.rows
            if document.slice is None or document.slice.reads(document.order[row.anchor.mem_id])
        ]
    starts = [node for node in document.select(rule.css or "html") if not document.is_hidden(node)]
    if rule.kind == "block":
        return [Record(document, [node]) for node in starts]
    ids = {node.mem_id for node in starts}
    return [Record(document, _run(start, ids)) for start in starts]


def row_record(document: Document, table: Table, row: Row) -> Record:
    checkpoint()
    cells = {cell.mem_id: cell for cell in row.cells if cell is not None}
    return Record(document, list(cells.values()), table, row)


def totals_left_out(document: Document, rule: Records) -> int:
    found = arranged(document, rule) if rule.kind == "table" else ()
    return sum(table.totals for table in found if _has_headers(table, rule.headers))


def near_misses(document: Document, rule: Records) -> list[Table]:
    """Tables that have most of the rule's headers, but too few to be read."""
    return [
        table
        for table in (arranged(document, rule) if rule.kind == "table" else ())
        if _shared(table, rule.headers) > max(len(rule.headers) / 2, 1)
        and not _has_headers(table, rule.headers)
    ]


def _shared(table: Table, headers: tuple[str, ...]) -> int:
    return sum(header_key(header) in table.columns for header in headers)


def _has_headers(table: Table, headers: tuple[str, ...]) -> bool:
    """Tables of one series often differ by a column, so three headers in four are enough."""
    return 4 * _shared(table, headers) >= 3 * len(headers)


def _run(start: Node, starts: set[int]) -> list[Node]:
    checkpoint()
    higher = HEADINGS[: HEADINGS.index(start.tag) + 1] if start.tag in HEADINGS else ()
    nodes = [start]
    node = start.next
    # Several terms in a row share the definition that follows them.
    while start.tag == "dt" and node is not None and node.tag in ("dt", TEXT):
        node = node.next
    while node is not None and node.mem_id not in starts and node.tag not in higher:
        nodes.append(node)
        node = node.next
    return nodes
