"""The links, other than records' names, that a page shows to lead to rows: its pager, and links that view."""

from collections import defaultdict

from workers.extract.document import Document
from workers.extract.links import Link
from workers.extract.paging import next_pages
from workers.fetch.guard.action_addresses import parse_address, shape_of
from workers.fetch.guard.action_words import is_asked_for, names_collection, says_show

_EYE = '[class$="-eye"], [class*="-eye "], [class*="icon-view"]'


def viewing_links(document: Document, found: list[Link], query: str) -> set[str]:
    repeated = repeated_links(found)
    pager = {page.url for page in next_pages(document) if page.number or page.url not in repeated}
    return pager | {link.url for link in found if _only_shows(document, link, query)}


def repeated_links(found: list[Link]) -> set[str]:
    """Links with the same label in row after row. A pager has each of its labels for one address or two."""
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for link in found:
        targets[link.text].add(link.url)
    once = {url for urls in targets.values() if len(urls) <= 2 for url in urls}
    return {link.url for link in found} - once


def _only_shows(document: Document, link: Link, query: str) -> bool:
    node, label = link.node, link.text
    if node.tag in ("frame", "iframe") or node.attributes.get("rel") == "data":
        return True  # a browser asks for these by itself
    if says_show(label) or names_collection(label) or (not node.text(strip=True) and node.css_first(_EYE)):
        return True
    address = parse_address(link.url)
    if address.fields:
        return False
    if address.is_download:
        return True
    leads_up = bool(address.segments) and document.url.startswith(link.url.rstrip("/") + "/")
    return leads_up or (is_asked_for(label, query) and "#" not in shape_of(link.url))
