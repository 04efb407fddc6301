"""Which link to try next."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from orchestrator.discovery.atlas import LinkList
from workers.extract.document import Document
from workers.extract.links import is_readable
from workers.induction.wants import share_in, stems, wanted_part
from workers.llm.encoder import Encoder
from workers.search.fulltext import TextIndex

ENCODED_PER_PAGE = 130
# Pages that list a site's other pages are worth a visit whatever is asked.
_OVERVIEWS = ("documentation", "table of contents", "site map", "reference", "catalogue", "all products")


@dataclass
class Lead:
    url: str
    promise: float
    depth: int
    listed: LinkList | None = None
    index: int = 0

    @property
    def list_id(self) -> tuple[str, str]:
        return (self.listed.hub.url, self.listed.css) if self.listed else ("", "")


class Frontier:
    """Ranks links by their words, by how well their page's text matches, and by the length of their list."""

    def __init__(self, query: str, clues: list[str], source: str, encoder: Encoder) -> None:
        """`clues` are texts that the wanted pages should hold: column names and example values."""
        self._encoder = encoder
        # What a query goes on to say is often what it does not want, and would draw the search there.
        self._query = wanted_part(query) if len(wanted_part(query).split()) >= 8 else query
        self._clues = clues
        self._query_words = stems(self._query)
        self._clue_words = stems(" ".join(clues))
        self._home = source[: source.rfind("/") + 1]
        self._leads: dict[str, Lead] = {}
        self._done: set[str] = set()
        self._tried: Counter[tuple[str, str]] = Counter()
        self._texts = TextIndex()

    def relevance(self, text: str) -> float:
        """From about 0 to about 1."""
        question, answer = self._encoder.embed([self._query, text])
        return float(question @ answer) + self._word_match(text)

    def _word_match(self, text: str) -> float:
        said = tuple(word for word in stems(text) if not word.isdigit() or len(word) == 4)
        asked = share_in(said, self._query_words)
        is_clue = any(len(clue) > 3 and clue.casefold() == text.casefold() for clue in self._clues)
        is_quoted = len(said) > 1 and " ".join(said) in " ".join(self._query_words)
        return (
            0.2 * is_quoted
            + 0.2 * asked
            + 0.06 * min(asked * len(said), 3)
            + 0.1 * share_in(said, self._clue_words)
            + 0.4 * is_clue
        )

    def add_page(self, document: Document, lists: list[LinkList], depth: int) -> None:
        if not depth:
            self._drop_site_name(document.title)
        self._done.add(document.url)
        self._texts.add(document.url, document.title, document.visible_text[:30_000])
        found = [
            (listed, index, link.text[:100] or _address_words(link.url))
            for listed in lists
            for index, link in enumerate(listed.links)
            if link.url not in self._done
        ]
        # What a page on the topic lists is likely on the topic too, whatever the links say.
        inherited = 0.3 * max(self.relevance(document.title) - 0.4, 0.0) if depth and document.title else 0.0
        self._add([(listed.links[i].url, listed, i, text) for listed, i, text in found], depth + 1, inherited)

    def _drop_site_name(self, title: str) -> None:
        """The site's name is in the query and all over the site, and so tells no page from another."""
        name = stems(title)[:2]
        kept = [word for word in self._query.split() if word.islower() or not set(stems(word)) & set(name)]
        if len(kept) >= 4:
            self._query = " ".join(kept)
            self._query_words = stems(self._query)

    def add_addresses(self, urls: list[str]) -> None:
        self._add([(url, None, 0, _address_words(url)) for url in urls if url not in self._done], 1)

    def _add(
        self, found: list[tuple[str, LinkList | None, int, str]], depth: int, inherited: float = 0.0
    ) -> None:
        found = [each for each in found if is_readable(each[0])]
        by_words = [
            self._word_match(text) + 0.3 * self._word_match(_address_words(url)) for url, _, _, text in found
        ]
        # Encoding is the costly part, so on a page of very many links only the likelier ones get it.
        order = sorted(range(len(found)), key=lambda i: (-round(by_words[i], 1), found[i][2]))
        question = self._encoder.embed([self._query])[0]
        overviews = self._encoder.embed(_OVERVIEWS)
        for rank, i in enumerate(order):
            url, listed, index, text = found[i]
            plain = re.sub(r"^\W*[\dIVX]+(?:\.\d+)*\.\s+|\s\d{1,3}$", "", text)
            meaning = 0.05
            if rank < ENCODED_PER_PAGE:
                vector = self._encoder.embed([plain])[0]
                meaning = max(
                    float(vector @ question), 0.45 * float((overviews @ vector).max()) - 0.02 * depth
                )
            promise = meaning + by_words[i] - 0.04 * depth - 0.25 * (not url.startswith(self._home))
            promise -= 0.25 * (urlsplit(url).netloc != urlsplit(self._home).netloc)
            promise += inherited
            known = self._leads.get(url)
            lead = Lead(url, promise, depth, listed, index)
            if known is None or promise + self._list_bonus(lead) > known.promise + self._list_bonus(known):
                self._leads[url] = lead

    def _list_bonus(self, lead: Lead) -> float:
        """A long list deserves one look whatever its links say; each look makes the next worth less."""
        tried = self._tried[lead.list_id]
        length = len(lead.listed.links) if lead.listed else 1
        return -0.03 * tried if tried else 0.045 * math.log(min(length, 60))

    def next(self) -> Lead | None:
        hits = dict(self._texts.search(" ".join([self._query, *self._clues]), 20))
        best = max(hits.values(), default=0.0) or 1.0
        leads = [lead for url, lead in self._leads.items() if url not in self._done]
        if not leads:
            return None
        lead = max(
            leads, key=lambda x: x.promise + self._list_bonus(x) + 0.1 * hits.get(x.list_id[0], 0.0) / best
        )
        self._done.add(lead.url)
        self._tried[lead.list_id] += 1
        return lead

    def skip(self, urls: list[str]) -> None:
        self._done.update(urls)


def _address_words(url: str) -> str:
    path = re.sub(r"\.\w{2,5}$", "", unquote(urlsplit(url).path))
    return " ".join(re.findall(r"[^\W_]+", " ".join(path.strip("/").split("/")[-2:])))
