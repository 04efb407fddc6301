"""Whether a page belongs with one that is known to hold rows."""

import re
from collections import Counter
from collections.abc import Sequence

from orchestrator.discovery.link_index import LinkList
from skills.recipe import Layout
from workboard.claims import Claim
from workers.extract.document import Document
from workers.extract.links import Link
from workers.extract.replay import read_layout
from workers.extract.selectors import same_template
from workers.extract.words import stems
from workers.induction.columns import codes_in
from workers.induction.draft import Sample
from workers.induction.features.lexicon import in_english
from workers.induction.features.shapes import likeness

IN_FULL = 0.99
IN_PART = 0.45


class Likeness:
    def __init__(self, layout: Layout, seed: Sample) -> None:
        self._layout = layout
        self._seed = seed.document
        self._rows = read_layout(seed.document, layout, seed.entry).rows
        self._own = {
            r.column for r in layout.readings if r.place.scope == "record" and r.place.kind != "heading"
        }

    def holds_for(self, sample: Sample | None) -> bool:
        if sample is None:
            return False
        reading = read_layout(sample.document, self._layout, sample.entry)
        rows = reading.rows
        if self._layout.records.kind == "page":
            # A layout from one page may be too narrow for its sisters, so a close likeness is enough.
            alike = same_template(self._seed, sample.document)
            are_numbered_alike = _numbered(self._seed.url) == _numbered(sample.document.url) != ""
            return alike >= (0.5 if are_numbered_alike else 0.8) or (reading.fitted and alike >= 0.3)
        if not rows or self._layout.records.kind == "table":
            return bool(rows)
        # A selector such as "h3" finds something on any page, so the values must look right as well.
        return all(self._resembles(column, rows) for column in self._own)

    def _resembles(self, column: str, rows: list[list[Claim]]) -> bool:
        known, values = _values(self._rows, column), _values(rows, column)
        if len(known) < 0.9 * len(self._rows) or not known:
            return True
        if len(values) < 0.5 * len(rows):
            return False
        alike = [likeness(known[:60], value) for value in values[:20]]
        return sum(alike) / len(alike) >= 0.5


def _numbered(url: str) -> str:
    """What the addresses of a series share, as /item/0 for /item/1234-red-hat; "" with no serial number."""
    path = url.partition("//")[2].partition("/")[2]
    serial = re.search(r"\d{4,}", path)
    return path[: serial.start()].rpartition("/")[0] + "/0" if serial else ""


def _values(rows: list[list[Claim]], column: str) -> list[str]:
    return [claim.text for row in rows for claim in row if claim.column == column]


def naming(query: str, texts: Sequence[str], by_chance: str = "") -> list[float]:
    """For each text, how much the query has of the words that set it apart from the others."""
    said = [{w for w in stems(in_english(t)) if len(w) > 3 or (len(w) > 1 and w.isalpha())} for t in texts]
    counts = Counter(word for each in said for word in each)
    asked = stems(in_english(query)) - stems(in_english(by_chance))
    apart = [{w: 1 / counts[w] for w in each if counts[w] <= max(len(texts) / 2, 1)} for each in said]
    return [sum(own[w] for w in own.keys() & asked) / (sum(own.values()) or 1) for own in apart]


def named_beside(query: str, listed: LinkList, own: Link, least: float = IN_FULL) -> list[Link]:
    """The links that the query picks out from their list, if it picks out `own`; otherwise none."""
    texts = [link.text for link in listed.links]
    coded = [link for link in listed.links if link.text.startswith(codes_in(query))]
    if own in coded and 2 * len(coded) < len(texts):
        return coded
    if naming(query, texts)[listed.links.index(own)] < least:
        return []
    # The site's name says nothing about any one of its pages.
    shares = zip(listed.links, naming(query, texts, listed.hub.title), strict=True)
    named = [link for link, share in shares if share >= least or link == own]
    return named if len(named) < len(texts) else []


def is_named_by_title(query: str, own: Document, sisters: list[Document]) -> bool:
    """Whether the query has every word that sets this page's title apart, and no sister's."""
    said = [{word for word in stems(each.title) if not word.isdigit()} for each in (own, *sisters)]
    shared = set.intersection(*said)
    counts = Counter(word for each in said for word in each)
    asked = stems(query)
    named = [each > shared and each - shared <= asked for each in said]
    return len(sisters) > 1 and named[0] and not any(named[1:]) and any(counts[word] == 1 for word in said[0])
