"""Structured data is written for search engines, and goes stale. What the page shows comes first."""

import re

from skills.recipe import Place
from workboard.values import find_numbers
from workboard.values.numbers import read_number
from workers.extract.document import Document
from workers.extract.labels import find_label, value_nodes
from workers.extract.nodes import Node
from workers.extract.records import Found, whole_page

_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,6})?")
_PROPERTY = re.compile(r"[A-Za-z]{4,}")
_STATES = {
    "InStock": re.compile(r"\W*(?:in stock|available|auf lager|lieferbar|en stock|disponible)\b", re.I),
    "OutOfStock": re.compile(r"\W*(?:out of stock|sold out|unavailable|ausverkauft|épuisé|agotado)\b", re.I),
}


def as_shown(document: Document, place: Place, found: Found) -> tuple[Found, str]:
    """The value that the page shows in place of a JSON-LD or meta value, and a doubt."""
    if place.kind == "json":
        name = place.name.rpartition("/")[2] if place.name[:1].isupper() and not place.nth else ""
    else:
        attributes = found.nodes[0].attributes if found.nodes else {}
        name = attributes.get("itemprop") or attributes.get("property") or ""
        name = name.removesuffix(":amount").rpartition(":")[2]
    if not _PROPERTY.fullmatch(name):
        return found, ""
    if (state := found.text.rpartition("/")[2]) in _STATES:
        return found, _other_state(document, state)
    if not _PLAIN_NUMBER.fullmatch(found.text):
        return found, ""
    stated = float(found.text)
    rivals = {text: nodes for nodes in _named(document, name) if _is_one_number(text := document.text(nodes))}
    if not rivals or any(_holds(text, stated) for text in rivals):
        return found, ""
    text, nodes = next(iter(rivals.items()))
    if len(rivals) > 1 or any(_holds(line, stated) for line in document.visible_text.split("\n")):
        return found, f"the page's structured data says this, but the page shows {text!r}"
    return Found(text, text, document.url, "{}", nodes), ""


def _named(document: Document, name: str) -> list[list[Node]]:
    word = name.removesuffix("Value")
    matches = document.select(f'[itemprop="{name}"], [class*="{word}" i], [id*="{word}" i]')
    named = [node for node in matches[:30] if document.is_current(node)]
    # The whole and the cents of one amount may each have such a name too.
    single = {node.mem_id for node in named if _is_one_number(document.text([node]))}
    whole = [[node] for node in named if node.parent is None or node.parent.mem_id not in single]
    page = whole_page(document)
    label = find_label(page, "dt, th", word)
    return [value_nodes(page, label)] if label else whole


def _is_one_number(text: str) -> bool:
    return len(text) < 30 and len(find_numbers(text)) == 1


def _holds(text: str, stated: float) -> bool:
    """In either convention, and perhaps rounded."""
    for start, end in find_numbers(text):
        for reading in read_number(text[start:end], False)[0]:
            if reading and reading.value in (stated, round(stated, 1), round(stated, 2)):
                return True
    return False


def _other_state(document: Document, state: str) -> str:
    nodes = document.select('[class*="stock" i], [class*="availab" i], [class*="sold" i]')[:10]
    texts = [document.text([node]) for node in nodes if document.is_current(node)]
    shown = {name: text for name, form in _STATES.items() for text in texts if form.match(text)}
    if not shown or state in shown:
        return ""
    return f"the page's structured data says this, but the page shows {shown.popitem()[1][:40]!r}"
