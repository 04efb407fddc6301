"""The links that the records of a list carry on their own names.

The signs are in the page's structure, so a button is told from a name whatever its language or icon.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from workers.extract.document import Document
from workers.extract.links import Link, in_menu, item_around
from workers.extract.nodes import Node, squash
from workers.extract.selectors import context, step, tag_of
from workers.fetch.guard.action_addresses import is_account, parse_address, shape_of
from workers.fetch.guard.action_words import Evidence, as_command, is_asked_for, names_collection, words_of
from workers.limits.deadline import checkpoint

# How many links make a list of records rather than a menu, by whether (they have ids, text is beside them).
_FEWEST = {(True, True): 2, (True, False): 6, (False, True): 5, (False, False): 10}
_LINKS_IN_A_RECORD = 6
_TITLE_WORDS = 5  # more than a button or a menu's entry has
_SURE_NAMES = 5  # different labels: more than a switch has states
_PRICE = re.compile(r"[$€£¥]|\d[.,]\d\d(?![\d.,])")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5")


class Column(NamedTuple):
    """The place that links have in each record of a list. It is the same on the list's other pages."""

    css: str
    cell: int
    order: int  # among the record's links of this kind
    shape: str = ""  # of the addresses


class _Entry(NamedTuple):
    link: Link
    label: str
    record: Node

    @property
    def beside(self) -> str:
        """What the record holds apart from its name. Where the link is a whole card, that is inside it."""
        node = self.link.node
        if len(node.css("h2, h3, h4, p, div")) > 1:
            return node.text(strip=True)
        text = self.record.text(strip=True)
        # In a menu, an entry's neighbours are other entries.
        for link in self.record.css("a")[:50] if self.record.tag != "tr" else [node]:
            text = text.replace(link.text(strip=True), "", 1)
        return "".join(filter(str.isalnum, text))


def name_links(document: Document, found: list[Link], known: set[Column], query: str) -> dict[str, Column]:
    """`known` columns have held names on other pages: a list's last page may have a single record."""
    names: dict[str, Column] = {}
    named_by: dict[int, Column] = {}
    candidates = [
        (column, entries)
        for column, links in _columns([link for link in found if not in_menu(document, link.node)]).items()
        for entries in _lists(column, links, known, query)
    ]
    # Unless its labels are sure names, a record has one link: that with no stock words, or else the first.
    for column, entries in sorted(candidates, key=lambda each: bool(_stock_words(each[1]))):
        is_sure = len({each.label for each in entries}) >= _SURE_NAMES and not _stock_words(entries)
        for link, _, record in entries:
            if named_by.setdefault(record.mem_id, column) == column or is_sure:
                names[link.url] = column._replace(shape=shape_of(link.url))
    return names


def _columns(found: list[Link]) -> dict[Column, list[Link]]:
    places: defaultdict[tuple[str, int, int], dict[str, Link]] = defaultdict(dict)
    for link in found:
        checkpoint()
        node = link.node
        if _name_in(node) and not _may_switch(link.url):
            place = places[context(node) + step(node), item_around(node).mem_id, _cell_number(node)]
            if link.url not in place or not place[link.url].node.text(strip=True):
                place[link.url] = link
    columns: defaultdict[Column, dict[str, Link]] = defaultdict(dict)
    for (css, _, cell), place in places.items():
        if len(place) > _LINKS_IN_A_RECORD:  # a run of links, with no element for each record
            uses = Counter(_name_in(link.node) for link in place.values())
            once = {url: link for url, link in place.items() if uses[_name_in(link.node)] == 1}
            columns[Column(css, cell, -1)] |= once
        else:
            for order, link in enumerate(place.values()):
                columns[Column(css, cell, order)].setdefault(link.url, link)
    return {column: list(links.values()) for column, links in columns.items()}


def _may_switch(url: str) -> bool:
    """In a list of things to do, a click on a name may tick it off: `/toggle/7`, `?action=complete`."""
    address = parse_address(url)
    parts = [*address.segments[-2:], *(value for name, value in address.fields if name in ("action", "do"))]
    return not address.is_in_manual and any(map(as_command, parts))


def _lists(column: Column, links: list[Link], known: set[Column], query: str) -> Iterator[list[_Entry]]:
    """A menu can have a list's markup, so records must also be alike in their addresses or their text."""
    entries = _entries(links)
    by_shape: defaultdict[str, list[_Entry]] = defaultdict(list)
    by_markup: defaultdict[str, list[_Entry]] = defaultdict(list)
    for entry in entries:
        checkpoint()
        by_shape[shape_of(entry.link.url)].append(entry)
        if entry.beside or len(entry.label.split()) >= _TITLE_WORDS:
            by_markup[context(entry.record, reach=1) + tag_of(entry.record)].append(entry)
    for shape, alike in by_shape.items():
        if column._replace(shape=shape) in known or _are_names(alike, "#" in shape, query):
            yield alike
    uses = Counter(entry.label for entry in entries)
    for alike in by_markup.values():
        if len(alike) > 2 and _are_names(alike, False, query):
            yield [entry for entry in alike if uses[entry.label] <= max(2, len(alike) / 5)]


def _entries(links: list[Link]) -> list[_Entry]:
    """A link's record is its row, or the largest element that holds no other link of its column."""
    targets: defaultdict[int, set[str]] = defaultdict(set)
    for link in links:
        at: Node | None = link.node
        while at is not None and len(targets[at.mem_id]) < 2:
            targets[at.mem_id].add(link.url)
            at = at.parent
    entries = []
    for link in links:
        record = link.node
        while record.tag != "tr" and record.parent is not None and len(targets[record.parent.mem_id]) == 1:
            record = record.parent
        if record.parent is None or len(links) == 1:
            record = item_around(link.node)
        entries.append(_Entry(link, _name_in(link.node), record))
    return entries


def _cell_number(node: Node) -> int:
    at: Node | None = node
    item = item_around(node)
    while at is not None and at.mem_id != item.mem_id and at.tag not in ("td", "th"):
        at = at.parent
    if at is None or at.tag not in ("td", "th") or at.parent is None:
        return 0
    return [cell.mem_id for cell in at.parent.iter()].index(at.mem_id)


def _name_in(node: Node) -> str:
    """A photograph's description is a name. A tooltip is one only if it is the heading of its card."""
    picture = node.css_first("img[alt]")
    text = squash(node.text(separator=" ")) or squash((picture and picture.attributes["alt"]) or "")
    if not text and (tooltip := Link("", node).text):
        heading = node.parent and node.parent.css_first(", ".join(_HEADINGS))
        text = tooltip if heading and squash(heading.text()) == tooltip else ""
    return text if any(map(str.isalnum, text)) else ""


def _are_names(entries: list[_Entry], have_ids: bool, query: str) -> bool:
    labels = [entry.label for entry in entries]
    if len(set(labels)) < max(2, min(0.6 * len(labels), 2 * _SURE_NAMES)):
        return False
    pictures = [link.node.css_first("img") for link, _, _ in entries if not link.node.text(strip=True)]
    if len(pictures) > 1 and len({picture and picture.attributes.get("src") for picture in pictures}) == 1:
        return False
    stock = _stock_words(entries)
    if not _most(_is_name(entry, stock) for entry in entries):
        return False
    if _most(map(_is_data, entries)):
        return True
    address = parse_address(entries[0].link.url)
    if not (have_ids or address.is_in_manual) and Evidence.LIKELY in map(as_command, labels):
        return False  # one known command shows up a menu, whose other entries may be unknown ones
    folder = "".join(address.segments[-2:-1])
    if names_collection(folder) or (is_asked_for(folder, query) and not is_account(folder)):
        return True
    return len(entries) >= _FEWEST[have_ids, _most(bool(entry.beside) for entry in entries)]


def _most(answers: Iterable[bool]) -> bool:
    counts = Counter(answers)
    return counts[True] > counts[False]


def _is_data(entry: _Entry) -> bool:
    """A menu's entries are short. They may be described, but not by figures or under column headers."""
    row = entry.record
    table = row.parent and row.parent.parent if row.tag == "tr" else None
    sections = islice(table.iter(), 4) if table else ()
    first_rows = (line for section in sections for line in islice(section.iter(), 2))
    has_headers = any(line.css_first("th") for line in first_rows)
    is_title = len(entry.label.split()) >= _TITLE_WORDS
    return is_title or sum(map(str.isdigit, entry.beside)) > 1 or has_headers


def _stock_words(entries: list[_Entry]) -> set[str]:
    """What nearly all labels begin or end with: the `Order` of `Order 17`, the verb of `Delete Sencha`."""
    labels = [entry.label for entry in entries]
    split = [words for label in labels if (words := words_of(label))]
    ends = Counter(
        word for words in split for word in {words[0], words[-1]} if len(word) > 1 and word.isalpha()
    )
    stock = {word for word, count in ends.items() if count > max(1, 0.8 * len(labels))}
    # Chinese and Japanese put no space after a verb.
    for cut in (slice(2), slice(-2, None)):
        parts = {label[cut] for label in labels}
        if len(labels) > 1 and len(parts) == 1 and min(part := parts.pop()) >= "\u2e80":
            stock.add(part)
    return stock


def _is_name(entry: _Entry, stock: set[str]) -> bool:
    link, label, record = entry
    own = label
    for word in stock:
        own = own if word.isascii() else own.replace(word, " ")
    words = [word for word in words_of(own) if word not in stock]
    is_number = all(map(str.isdecimal, words))
    in_address = bool(words) and set(words) <= set(words_of(link.url.split("/", 3)[-1]))
    if is_number and _PRICE.search(label):
        return False
    if not stock:  # a count of votes is short, and is not in the address
        return not is_number or in_address or len("".join(words)) > 3
    parent = link.node.parent
    if (parent is not None and parent.tag in _HEADINGS) or link.node.css_first(", ".join(_HEADINGS)):
        return True
    before, _, after = squash(record.text(separator=" ")).partition(label)
    repeats_record = f" {' '.join(words)} " in f" {' '.join(words_of(f'{before} {after}'))} "
    if repeats_record and not is_number:
        return False
    opens_record = not any(map(str.isalpha, before))
    return opens_record or any(map(names_collection, stock)) or (in_address and not repeats_record)
