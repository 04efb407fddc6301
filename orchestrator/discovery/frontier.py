"""Which link to try next."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from orchestrator.discovery.link_index import LinkList
from workers.extract.document import Document
from workers.extract.links import is_readable
from workers.extract.words import share_in, stems
from workers.induction.candidates.markup import containers
from workers.induction.columns import Question
from workers.induction.features.lexicon import in_english
from workers.induction.features.meaning import Meanings
from workers.induction.features.shapes import likeness
from workers.induction.scorer import START, Scorer, by_name

DESCRIBED_PER_PAGE = 50  # links; encoding is the costly part
DESCRIBED_ON_SOURCE = 200
FROM_EACH_LIST = 2
TRIED_BEFORE = 0.4  # what a link's log odds lose as the tries of its list double
# Most training sites are small, and any of their links will do. So the trees alone would ignore meaning.
ODDS_BY_MEANING = 3.0
_OVERVIEWS = "documentation contents index reference catalogue products all sitemap api"
_MARGINS = ("menu", "edge")
_SENTENCE_END = re.compile(r"[.?!;:。] ")
_NUMBERING = re.compile(r"^\W*[\dIVX]+(?:\.\d+)*\.\s+|\s\d{1,3}$")


@dataclass
class CandidateLink:
    url: str
    depth: int
    listed: LinkList | None = None
    index: int = 0
    text: str = ""
    score: float = 0.0
    names_example: bool = False
    is_quoted: bool = False
    features: dict[str, float] = field(default_factory=dict)

    @property
    def list_id(self) -> tuple[str, str]:
        return (self.listed.hub.url, self.listed.css) if self.listed else ("", "")


class Frontier:
    def __init__(
        self, question: Question, known: Sequence[str], source: str, scorer: Scorer, meanings: Meanings
    ) -> None:
        """`known` are values from the user's examples. A link that shows one comes before all others."""
        self.links: dict[str, CandidateLink] = {}
        self._question = question
        self._known = {text.casefold() for text in known if len(text) > 2}
        self._scorer = scorer
        self._meanings = meanings
        self._home = source[: source.rfind("/") + 1]
        self._query = question.query
        self._asked = _stems(question.query)
        self._opening = _SENTENCE_END.split(question.query)[0]
        self._seen: Counter[str] = Counter()  # the words of all links
        self._columns = _stems(" ".join(spec.name for spec in question.columns))
        self._done: set[str] = set()
        self._tried: Counter[tuple[str, str]] = Counter()

    def add_page(self, document: Document, lists: list[LinkList], depth: int) -> None:
        if not depth:
            # The site's name is in the query and all over the site, and so tells no page from another.
            own = _stems(" ".join(document.title.split()[:2]))
            if len(self._asked - own) > 1:
                self._asked -= own
                self._query = " ".join(w for w in self._query.split() if not _stems(w) & own)
        self._done.add(document.url)
        found = [
            CandidateLink(link.url, depth + 1, listed, index, link.text[:100] or address_words(link.url))
            for listed in lists
            for index, link in enumerate(listed.links)
        ]
        self._add(found)

    def add_addresses(self, urls: list[str]) -> None:
        self._add([CandidateLink(url, 1, None, at, address_words(url)) for at, url in enumerate(urls)])

    def meaning(self, text: str) -> float:
        return float(self._meanings.sentence(_NUMBERING.sub("", text)) @ self._meanings.sentence(self._query))

    def telling(self, text: str) -> float:
        """The share that it has of those words of the query that tell the site's links apart."""
        weights = {stem: count**-0.5 for stem, count in self._seen.items()}
        return sum(weights.get(stem, 0) for stem in _stems(text)) / (sum(weights.values()) or 1)

    def peek(self) -> CandidateLink | None:
        waiting = (link for url, link in self.links.items() if url not in self._done)
        return max(waiting, key=self._priority, default=None)

    def next(self) -> CandidateLink | None:
        if link := self.peek():
            self._done.add(link.url)
            self._tried[link.list_id] += 1
        return link

    def skip(self, urls: list[str]) -> None:
        self._done.update(urls)

    def _priority(self, link: CandidateLink) -> tuple[bool, float]:
        tried = self._tried[link.list_id]
        is_first = link.names_example or link.is_quoted
        return is_first and tried < 3, link.score - TRIED_BEFORE * math.log2(1 + tried)

    def _is_quoted(self, text: str) -> bool:
        """Whether the query has the link's very words, and there are several."""
        said = _NUMBERING.sub("", text)
        return " " in said and len(said) > 10 and said.casefold() in self._query.casefold()

    def _add(self, found: list[CandidateLink]) -> None:
        found = [link for link in found if link.url not in self._done and is_readable(link.url)]
        for link in found:
            link.names_example = not self._known.isdisjoint(
                [link.text.casefold(), *link.text.casefold().split()]
            )
        counts = Counter(stem for link in found for stem in _stems(link.text) & self._asked)
        self._seen.update(s for k in found if k.url not in self.links for s in _stems(k.text) & self._asked)

        def named(link: CandidateLink) -> float:
            return sum(1 / math.sqrt(counts[stem]) for stem in _stems(link.text) & self._asked)

        found.sort(
            key=lambda link: (
                not link.names_example,
                not (link.text.startswith(self._question.codes) or link.text in self._question.key_literals),
                link.index >= FROM_EACH_LIST and not named(link),
                link.index,
            )
        )
        most = (
            DESCRIBED_ON_SOURCE if found and found[0].depth == 1 and found[0].listed else DESCRIBED_PER_PAGE
        )
        for rank, link in enumerate(found[: 6 * DESCRIBED_PER_PAGE]):
            link.features = self._of_link(link) | {"rare_words": named(link)}
            link.features |= self._of_words(link.text) if rank < most or named(link) > 0.5 else {}
            link.features[START] = ODDS_BY_MEANING * link.features.get("meaning", 0.0) - 3
        described = [link for link in found if link.features]
        scores = self._scorer.score("link", by_name([link.features for link in described]))
        for link, score in zip(described, scores.tolist(), strict=True):
            link.score, link.is_quoted = score, self._is_quoted(link.text)
            if link.url not in self.links or self._priority(link) > self._priority(self.links[link.url]):
                self.links[link.url] = link

    def _of_words(self, text: str) -> dict[str, float]:
        vector = self._meanings.sentence(_NUMBERING.sub("", text))
        keys = self._meanings.sentence(" ".join(spec.meaning for spec in self._question.keys))
        return {
            "meaning": self.meaning(text),
            "opening_meaning": float(vector @ self._meanings.sentence(self._opening)),
            "key_meaning": float(vector @ keys),
            "overview": max(float(vector @ self._meanings.by_words(word)) for word in _OVERVIEWS.split()),
        }

    def _of_link(self, link: CandidateLink) -> dict[str, float]:
        said, listed = _stems(link.text), link.listed
        literals = self._question.key_literals
        return {
            "words_in_opening": share_in(said, _stems(self._opening) & self._asked),
            "words_in_closing": share_in(said, self._asked - _stems(self._opening)),
            "opens_with_code": float(link.text.startswith(self._question.codes)),
            "like_key_literal": likeness(literals, link.text),
            "in_margin": max(
                containers(listed.hub, listed.links[link.index].node)[f"in_{k}"] for k in _MARGINS
            )
            if listed
            else 0.0,
            "hub_named": self.telling(listed.hub.title) if listed and link.depth > 1 else 0.0,
            "words_in_query": share_in(said, self._asked),
            "query_in_words": share_in(self._asked, said),
            "query_in_address": share_in(self._asked, _stems(address_words(link.url))),
            "words_in_columns": share_in(said, self._columns),
            "is_key_literal": float(any(each in link.text for each in self._question.key_literals)),
            "depth": link.depth,
            "list_length": math.log(len(link.listed.links)) if link.listed else 0.0,
            "below_source": float(link.url.startswith(self._home)),
            "same_host": float(urlsplit(link.url).netloc == urlsplit(self._home).netloc),
        }


def _stems(text: str) -> frozenset[str]:
    return stems(in_english(text))


def address_words(url: str) -> str:
    path = re.sub(r"\.\w{2,5}$", "", unquote(urlsplit(url).path))
    return " ".join(re.findall(r"[^\W_]+", " ".join(path.strip("/").split("/")[-2:])))
