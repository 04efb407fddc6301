"""Reading the text at a place."""

import re
from bisect import bisect_right
from itertools import chain, islice
from urllib.parse import quote

from skills.recipe import Place
from workboard.claims import IN_RECIPE, NOT_QUOTED
from workers.extract.claim_places import ADDRESS, place_in_data, place_of
from workers.extract.document import Document
from workers.extract.embedded import text_at
from workers.extract.labels import find_label, value_nodes
from workers.extract.nodes import BLOCKS, TEXT, Node, squash
from workers.extract.records import HEADINGS, Found, Record, select_in, whole_page
from workers.extract.standins import picture_source, protected_address, unclipped
from workers.extract.tables import header_key
from workers.limits.deadline import checkpoint

ADDRESS_ATTRIBUTES = ("href", "src", "data-src", "data-href")
_TAB = (
    '[role="tab"], [aria-controls], [data-tab], [data-toggle], [data-bs-toggle], '
    '[class*="tab" i]:is(ul, ol, nav, div):not([class*="table" i]) a[href^="#"]'
)
_LABELLED_PANEL = '[role="tabpanel"][aria-labelledby]'
_NEXT_LABEL = re.compile(r" [|·•] [^\W\d][^|·•:\n]{0,30}: ")


def read_place(record: Record, place: Place) -> Found | None:
    """None when the record has no such place. A place that is there but empty has the text ""."""
    if place.scope == "entry":
        if not isinstance(record.entry, Record):
            return record.entry.get(place) if record.entry else None
        record = record.entry
    elif place.scope == "page":
        memo = record.document.memo
        if place not in memo:
            memo[place] = _read(whole_page(record.document), place)
        found: Found | None = memo[place]
        return found
    return _read(record, place)


def _read(record: Record, place: Place) -> Found | None:
    checkpoint()
    document = record.document
    if place.kind == "address":
        return Found(document.url, document.title or document.url, document.url, ADDRESS)
    if place.kind == "constant":
        return Found(squash(place.name), NOT_QUOTED, document.url, IN_RECIPE)
    if place.kind == "json":
        text = squash(text_at(document.data if record.is_page else record.data, place.name, place.nth))
        if not text:
            return None
        records_path, number = record.data_at or ("", None)
        at = place_in_data(records_path, number, place.name, place.nth)
        return Found(text, text, f"{document.url}#path={quote(place.name)}", at)
    if not record.nodes:
        return None
    lead, label = "", None
    if place.kind == "label":
        label = find_label(record, place.css, place.name)
        if label is None:
            return None
        nodes, lead = value_nodes(record, label), label.rest
    else:
        nodes = locate(record, place)
        if not nodes:
            return None
    if place.inner:
        nodes, lead = _current(document, select_in(nodes, place.inner), place)[:1], ""
        if not nodes:
            return None
    if place.attribute:
        return _attribute(document, nodes, place.attribute)
    url = document.address_of((nodes or record.nodes)[0])
    nodes = _part(document, nodes, place)
    if record.table and record.table.signs and nodes and (parts := record.table.signs.get(nodes[0].mem_id)):
        texts = [squash(document.text([part])) for part in parts]
        return Found("".join(texts), " ".join(texts), url, "{}", parts)
    text, at = record.text(nodes), "{}"
    if place.kind == "label":
        text = _join_lead(lead, nodes, text).lstrip(":： \n").rstrip(" |·•")
        text = _NEXT_LABEL.split(text, maxsplit=1)[0]
        if lead.strip() and label:
            at = place_of(document, [label.node]) + (";{}" if nodes else "")
    if ("…" in text or "..." in text) and (
        whole := unclipped(text, nodes, [] if record.is_page else record.nodes)
    ):
        return _attribute(document, [whole[0]], whole[1])
    return Found(text, text, url, at if nodes or lead.strip() else "", nodes)


def locate(record: Record, place: Place) -> list[Node]:
    """The nodes of an element, cell, heading, group or parent place."""
    node: Node | None = None
    if place.kind == "element":
        if not place.css:
            return record.nodes
        as_is = place.attribute or place.part == "struck"
        count = place.nth + 1 if place.nth >= 0 else len(record.select(place.css))
        matches = record.select(place.css) if as_is else record.current(place.css, count)
        node = matches[place.nth] if -len(matches) <= place.nth < len(matches) else None
    elif place.kind == "cell" and record.table and record.row:
        index = record.table.columns.get(header_key(place.name))
        node = None if index is None else record.row.cells[index]
    elif place.kind == "group":
        node = (record.row and record.row.group) or _tab_of(record)
    elif place.kind == "heading":
        node = _heading_above(record, place.css)
    elif place.kind == "parent":
        return _enclosing_line(record, place.css)
    return [] if node is None else [node]


def _current(document: Document, nodes: list[Node], place: Place) -> list[Node]:
    if place.attribute or place.part == "struck":
        return nodes
    return [node for node in nodes if document.is_current(node)]


def _part(document: Document, nodes: list[Node], place: Place) -> list[Node]:
    if place.part == "own":
        own = (child for node in nodes for child in node.iter(include_text=True) if child.tag == TEXT)
        return list(islice((child for child in own if squash(child.text_content or "")), 1))
    if place.part == "struck":
        inside = (each for node in nodes if node.is_element_node for each in node.traverse())
        row = nodes[0].parent if nodes and nodes[0].tag in ("td", "th") and not place.name else None
        return list(islice(filter(document.has_line_through, chain([row] if row else [], inside)), 1))
    return nodes


def _join_lead(lead: str, nodes: list[Node], text: str) -> str:
    gap = lead[-1:].isspace() or (bool(nodes) and nodes[0].text()[:1].isspace())
    return (squash(lead) + (" " if gap else "") + text).strip()


def _attribute(document: Document, nodes: list[Node], name: str) -> Found | None:
    if name == "src" and nodes and nodes[0].tag == "img" and (source := picture_source(nodes[0])):
        node, name, address = source
        return Found(document.resolve(address), address, document.url, f"{{}}@{name}", [node])
    value = nodes[0].attributes.get(name) if nodes and nodes[0].is_element_node else None
    if not value or not value.strip():
        return None
    if name in ADDRESS_ATTRIBUTES:
        return Found(
            protected_address(value) or document.resolve(value),
            value.strip(),
            document.url,
            f"{{}}@{name}",
            nodes[:1],
        )
    return Found(squash(value), squash(value), document.url, f"{{}}@{name}", nodes[:1])


def _heading_above(record: Record, css: str) -> Node | None:
    document = record.document
    key = ("above", css)
    if key not in document.memo:
        matches = document.select(css)
        ids = {node.mem_id for node in matches}
        # A higher heading ends the section that a lower one opened.
        tag = matches[0].tag if matches else ""
        higher = HEADINGS[: HEADINGS.index(tag)] if tag in HEADINGS else ()
        marks = [*matches, *(node for node in document.select(", ".join(higher)) if node.mem_id not in ids)]
        marks = sorted(marks, key=lambda node: document.order[node.mem_id])
        document.memo[key] = (
            [document.order[node.mem_id] for node in marks],
            [node if node.mem_id in ids else None for node in marks],
        )
    positions, headings = document.memo[key]
    anchor = record.row.anchor if record.row else record.nodes[0]
    index = bisect_right(positions, document.order.get(anchor.mem_id, 0))
    heading: Node | None = headings[index - 1] if index else None
    return heading


def _tab_of(record: Record) -> Node | None:
    """What a person clicks to see the panel that holds the record."""
    document = record.document
    if "tabs" not in document.memo:
        by_id = (
            {node.id: node for node in document.select("[id]")} if document.select(_LABELLED_PANEL) else {}
        )
        tabs = {
            (node.attributes.get(name) or "").removeprefix("#"): node
            for node in document.select(_TAB)
            for name in ("href", "data-target", "data-bs-target", "data-tab", "aria-controls")
        }
        panels = {
            node.mem_id: tabs[node.id] for node in document.select("[id]" * bool(tabs)) if node.id in tabs
        }
        for node in document.select(_LABELLED_PANEL):
            if label := by_id.get(node.attributes["aria-labelledby"]):
                panels[node.mem_id] = label
        panels |= {node.parent.mem_id: node for node in document.select("details > summary") if node.parent}
        document.memo["tabs"] = panels
    at = record.nodes[0].parent if document.memo["tabs"] else None
    while at is not None and at.mem_id not in document.memo["tabs"]:
        at = at.parent
    tab: Node | None = None if at is None else document.memo["tabs"][at.mem_id]
    return tab


def _enclosing_line(record: Record, css: str) -> list[Node]:
    """The opening line of the list item that this record is nested in."""
    key = ("ids", css)
    memo = record.document.memo
    if key not in memo:
        memo[key] = {node.mem_id for node in record.document.select(css)}
    node = record.nodes[0].parent
    while node is not None and node.mem_id not in memo[key]:
        node = node.parent
    line: list[Node] = []
    for child in node.iter(include_text=True) if node is not None else ():
        if child.tag in BLOCKS and any(each.text().strip() for each in line):
            break
        line.append(child)
    return line
