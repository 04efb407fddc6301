"""A page's links, the lists that they form, and the entries that they stand in."""

import re
from collections import Counter
from typing import NamedTuple

from skills.recipe import Hop
from workers.addresses import normalise
from workers.extract.cuts import search
from workers.extract.document import Document
from workers.extract.nodes import Node, squash
from workers.extract.records import Record, row_record
from workers.extract.selectors import context, step
from workers.extract.tables import Row, Table, tables

_NO_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|svg|webp|ico|css|js|zip|gz|bz2|xz|tgz|tar|exe|dmg|mp[34]|woff2?|epub|xml|rss)(?:\?|$)",
    re.IGNORECASE,
)
_ITEMS = ("tr", "li", "dt", "article")
_WRAPPERS = ("h2", "h3", "h4", "h5", "b", "strong", "span")
_MENU_NAME = re.compile(
    r"(?:^|[-_])(?:nav|navbar|navigation|menu|topbar|toolbar|sidebar|dropdown|masthead)$|^(?:header|footer)$",
    re.IGNORECASE,
)


class Link(NamedTuple):
    url: str
    node: Node

    @property
    def text(self) -> str:
        if text := squash(self.node.text()):
            return text
        attributes = self.node.attributes
        picture = self.node.css_first("img[alt]")
        described = (
            attributes.get("title") or attributes.get("aria-label") or (picture and picture.attributes["alt"])
        )
        return squash(described or "")


def links(document: Document, css: str = "a[href], area[href], frame[src], iframe[src]") -> list[Link]:
    """Links to other pages, in reading order."""
    return [link for node in document.select(css) if (link := link_at(document, node))]


def link_at(document: Document, node: Node) -> Link | None:
    attributes = node.attributes
    href = attributes.get("href") or (attributes.get("src") if node.tag in ("frame", "iframe") else "")
    if not href or href.startswith("#"):
        return None
    url = document.resolve(href)
    if not url.startswith(("http:", "https:", "file:")) or (url := normalise(url)) == document.url:
        return None
    return Link(url, node)


def is_readable(url: str) -> bool:
    """False where the address alone shows that it is no page or document."""
    return not _NO_PAGE.search(url) or (url.startswith("file:") and url.lower().endswith((".xml", ".rss")))


def in_menu(document: Document, node: Node) -> bool:
    """Whether a link is part of the site's navigation. An article's own header or footer is not."""
    wrappers: dict[int, bool] = document.memo.setdefault("wrappers", {})
    at, in_margin = node.parent, False
    while at is not None and at.is_element_node and at.tag not in ("body", "main"):
        attributes = at.attributes
        if at.tag in ("nav", "aside", "menu") or attributes.get("role") in ("navigation", "menu", "menubar"):
            return True
        names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".split()
        if any(map(_MENU_NAME.search, names)):
            # An element such as "has-sidebar" holds the content too.
            if at.mem_id not in wrappers:
                wrappers[at.mem_id] = at.css_first("main, article, th") is not None
            in_margin |= not wrappers[at.mem_id]
        in_margin = at.tag != "article" and (in_margin or at.tag in ("header", "footer"))
        at = at.parent
    return in_margin


def item_around(node: Node) -> Node:
    """The row, list item or card that a link stands in."""
    at = node.parent
    for _ in range(4):
        if at is None:
            break
        if at.tag in _ITEMS:
            return at
        at = at.parent
    at = node.parent or node
    while at.tag in _WRAPPERS and at.parent is not None and at.parent.tag != "body":
        at = at.parent
    return at


def link_lists(document: Document) -> dict[str, list[Link]]:
    """Links grouped by a selector that they share, each address once in a group."""
    if "link lists" not in document.memo:
        groups: dict[str, dict[str, Link]] = {}
        for link in links(document):
            groups.setdefault(context(link.node) + step(link.node), {}).setdefault(link.url, link)
        document.memo["link lists"] = {css: list(group.values()) for css, group in groups.items()}
    found: dict[str, list[Link]] = document.memo["link lists"]
    return found


def hop_links(document: Document, hop: Hop) -> list[Link]:
    return [link for link in links(document, hop.links) if not hop.address or search(hop.address, link.url)]


def entries(document: Document, listed: list[Link]) -> list[Record]:
    """For each link, the largest piece of the page that is about its target alone."""
    targets: Counter[int] = Counter()
    seen: set[tuple[int, str]] = set()
    for link in listed:
        node: Node | None = link.node
        while node is not None and (node.mem_id, link.url) not in seen:
            seen.add((node.mem_id, link.url))
            targets[node.mem_id] += 1
            node = node.parent
    rows = {row.anchor.mem_id: (table, row) for table in tables(document) for row in table.rows}
    return [_entry(document, link.node, targets, rows) for link in listed]


def _entry(
    document: Document, node: Node, targets: Counter[int], rows: dict[int, tuple[Table, Row]]
) -> Record:
    while (parent := node.parent) is not None and targets[parent.mem_id] == 1 and node.tag not in _ITEMS:
        if parent.tag == "body":
            break
        node = parent
    if node.mem_id in rows:
        return row_record(document, *rows[node.mem_id])
    nodes = [node]
    # A term or heading is described by what follows it.
    sibling = node.next if node.tag in ("dt", "h2", "h3", "h4") else None
    while sibling is not None and not targets[sibling.mem_id] and sibling.tag != node.tag:
        nodes.append(sibling)
        sibling = sibling.next
    return Record(document, nodes)
