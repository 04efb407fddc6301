"""Where a person would see a gold value: on which page of the site, and in which element."""

import asyncio
import pickle
from collections import Counter
from urllib.parse import unquote

from workboard.values import find_dates, find_numbers
from workers.extract.links import in_menu, is_readable, links
from workers.extract.nodes import NEVER_SHOWN, squash
from workers.extract.records import HEADINGS
from workers.induction.anchors import upwards
from workers.induction.draft import Sample
from workers.induction.examples import agrees, folded, forms_of, has_dates, page_text
from workers.page import FetchFailed

MAX_PAGES = 4000
_SAYING = ("alt", "title", "datetime", "aria-label")


async def site_map(pages, job, gold, file):
    """For each gold row its page, and for each page the one that links to it. It is kept in `file`."""
    if not file.exists():
        parents, shares, level = dict.fromkeys(job.sources), {}, list(job.sources)

        async def visit(url):
            try:
                document = await pages.open(url)
            except FetchFailed:
                return []
            text = page_text(Sample(document), has_dates(gold))
            shares[url] = {at: share for at, row in enumerate(gold) if (share := row.presence(text)) > 0.5}
            found = (k.url for k in links(document) if is_readable(k.url) and pages.may_follow(k.url, url))
            return [(each, url) for each in found]

        while level and len(shares) < MAX_PAGES:
            batch, level = level[:16], level[16:]
            for url, parent in (pair for found in await asyncio.gather(*map(visit, batch)) for pair in found):
                if url not in parents:
                    parents[url] = parent
                    level.append(url)
        file.write_bytes(pickle.dumps((_homes(shares, len(gold), list(parents)), parents)))
    return pickle.loads(file.read_bytes())


def _homes(shares, rows, order):
    """Of the pages that show most of a row, first those that show most of the other rows too."""
    best = [max((each.get(row, 0) for each in shares.values()), default=0) for row in range(rows)]
    full = {url: [row for row, share in own.items() if share == best[row]] for url, own in shares.items()}
    ranked = sorted((url for url in order if url in full), key=lambda url: -len(full[url]))
    homes = {}
    for url in ranked:
        for row in full[url]:
            homes.setdefault(row, []).append(url)
    return {row: urls[:8] for row, urls in homes.items()}


def sightings(document, value, column):
    """The innermost elements that show the value, each with the text to select ("" for all of it)."""
    if column.type == "url":
        nodes = document.select("a[href], img[src]")
        addresses = (
            (n, document.resolve(n.attributes.get("href") or n.attributes.get("src") or "")) for n in nodes
        )
        return [(node, "") for node, url in addresses if unquote(url) == unquote(value)]
    if column.type == "boolean":
        return []
    forms = forms_of(value, column) if column.type != "date" else [str(value.day), f"{value.day:02}"]
    found = []

    def search(node):
        said = [text for name in _SAYING if (text := node.attributes.get(name))]
        is_below = [
            search(child) for child in node.iter() if child.is_element_node and child.tag not in NEVER_SHOWN
        ]
        if any(is_below) and column.type != "text":
            return True
        rough = folded(node.text())
        may_show = not any(is_below) and any(form[:12] in rough for form in forms) and len(rough) < 20_000
        if may_show and (part := _part_of(document.text([node]), value, column)) is not None:
            found.append((node, part))
            return True
        if any(agrees(squash(text), value, column) for text in said):
            found.append((node, next(t for t in said if agrees(squash(t), value, column))))
        return any(is_below)

    search(document.tree.body or document.root)
    return found


def _part_of(text, value, column):
    text = text.replace("\n", " ")
    if agrees(text, value, column):
        return ""
    if column.type != "text":
        spans = find_dates(text[:2000]) if column.type == "date" else find_numbers(text[:2000])
        return next((text[a:b] for a, b in spans if agrees(text[a:b], value, column)), None)
    places = [at for at, char in enumerate(text) for _ in folded(char)]
    whole, wanted, start = "".join(map(folded, text)), folded(value).rstrip("."), -1
    while wanted and (start := whole.find(wanted, start + 1)) >= 0:
        first, last = places[start], places[start + len(wanted) - 1]
        inside = (
            text[max(first - 1, 0) : first + 1] * bool(first),
            text[last : last + 2] * (last + 1 < len(text)),
        )
        if not any(pair.isascii() and pair.replace("_", "a").isalnum() for pair in inside):
            return text[first : last + 1]
    return None


def nearest(document, found, others, is_alone):
    """The sighting that stands closest to the `others`, which are lists of sightings of the row's values."""
    order = document.order

    def distance(node):
        gaps = (min(abs(order[node.mem_id] - order[each.mem_id]) for each in some) for some in others if some)
        return sum(min(gap, 300) for gap in gaps)

    def standing(sighting):
        node, part = sighting
        around = list(upwards(node))
        is_aside = in_menu(document, node) or any(map(document.is_hidden, around))
        level = min((HEADINGS.index(each.tag) for each in around[:4] if each.tag in (*HEADINGS,)), default=6)
        is_term = any(each.tag in ("dt", "th", "td", "li") for each in around[:5])
        in_prose = len(node.text()) > 3 * len(part) > 0 or _is_in_prose(node)
        penalty = 30 * in_prose + 5 * bool(part) + (40 if is_alone else 2) * level + 3 * (not is_term)
        return is_aside, distance(node) + penalty, order[node.mem_id]

    return min(found[:200], key=standing, default=None)


def _is_in_prose(node):
    block = next((each for each in upwards(node) if each.tag in ("p", "div", "li", "td", "dd", "dt")), node)
    return block.tag == "p" and len(block.text()) > len(node.text()) + 60 and Counter(block.text())[" "] > 12
