"""Which part of a page is about a row, and not about a namesake or a neighbour."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice

from workboard.claims import IN_RECIPE, NOT_QUOTED, Claim, Note
from workers.extract.claim_places import ADDRESS, IN_TEXT, page_text
from workers.extract.document import Document
from workers.extract.passages import quote_starts
from workers.extract.quotes import LOOSELY_TIED
from workers.extract.subject import Name, Tie, tie_of
from workers.wide.names import Names, Span, compact, folded, is_identifier, mentions, tokens
from workers.wide.passages import Passage, passages_of

MOST_MENTIONS = 40
_TITLE_PARTS = re.compile(r" [-–—|·•»:]+ |: | \(")
_REMARK = re.compile(r"\s*\([^()]*\)$")


class Extent(IntEnum):
    """How much of the page is about the row."""

    SENTENCES = 1
    SECTION = 2
    TITLED = 3  # the title has its name among other words, which may make it something else
    PAGE = 4


@dataclass(frozen=True, eq=False)
class Subject:
    document: Document
    name: str
    extent: Extent
    spans: Sequence[Span]  # where the page's text names the row
    names: Names

    @cached_property
    def passages(self) -> list[Passage]:
        return passages_of(self.document)

    @cached_property
    def naming(self) -> list[int]:
        """The passages that name the row."""
        return list(dict.fromkeys(self.number_at(start) for start, _ in self.spans))

    @cached_property
    def scope(self) -> list[int]:
        """The passages that may be about the row."""
        passages = self.passages
        if self.extent >= Extent.TITLED:
            return list(range(len(passages)))
        if self.extent == Extent.SECTION:
            return [number for at in self.naming if self._heads(at) for number in self._section(at)]
        paragraphs = {passages[at].paragraph for at in self.naming}
        return [number for number, each in enumerate(passages) if each.paragraph in paragraphs]

    def number_at(self, position: int) -> int:
        return max(bisect_right(self.passages, position, key=lambda each: each.start) - 1, 0)

    def position_of(self, claim: Claim) -> int | None:
        """Of a recipe's value in the page's text. None if it was read from the markup."""
        memo = self.document.memo
        if claim not in memo:
            start = quote_starts(self.document, [claim])[0]
            memo[claim] = start + max(claim.quote.find(claim.text), 0) if isinstance(start, int) else None
        position: int | None = memo[claim]
        return position

    def says(self, text: str) -> bool:
        return any(mentions(text, _folded_text(self.document)))

    def doubt_at(self, start: int, end: int) -> str | None:
        """None if a value at this place in the text is not about the row. Otherwise any doubt, or ""."""
        number = self.number_at(start)
        if self.extent >= Extent.TITLED:
            return ""
        if number not in self.scope:
            return None
        if self.extent == Extent.SECTION:
            return ""
        sentence, text = self.passages[number], page_text(self.document)
        before = [(a, end) for a, _ in self.spans if sentence.paragraph <= a <= start]
        after = [(start, b) for a, b in self.spans if start < a < sentence.end]
        if after and not self.names.others_in(text[sentence.start : start], self.name):
            before.append(after[0])
        if not before:
            return None
        others = self.names.others_in(text[sentence.paragraph : sentence.end], self.name)
        tie = tie_of(self.document, [Name(self.name, others)], before[-1], (start, end))
        return {Tie.FIRM: "", Tie.LOOSE: LOOSELY_TIED}.get(tie)

    def key_claims(self, key: Mapping[str, str], name_column: str) -> list[Claim]:
        """Each part of the key in the row's own spelling, with the page's as its evidence."""
        parts = ((column, text) for column, text in key.items() if text)
        return [self._key_claim(column, text, column == name_column) for column, text in parts]

    def _key_claim(self, column: str, text: str, is_name: bool) -> Claim:
        document = self.document
        spans = self.spans if is_name else list(mentions(text, _folded_text(document)))
        if spans:
            start, end = next((span for span in spans if self._heads(self.number_at(span[0]))), spans[0])
            quote, place = page_text(document)[start:end], f"{IN_TEXT}{start}"
        elif is_name:
            quote, place = document.title or document.url, ADDRESS
        else:
            return Claim(column, text, NOT_QUOTED, document.url, "", IN_RECIPE)
        return respelled(Claim(column, quote, quote, document.url, "", place), text)

    def _heads(self, number: int) -> bool:
        return _is_heading_for(self.passages[number], self.name, self.names)

    def _section(self, first: int) -> range:
        level = self.passages[first].level
        ends = (n for n in range(first + 1, len(self.passages)) if 0 < self.passages[n].level <= level)
        return range(first, next(ends, len(self.passages)))


def respelled(claim: Claim, text: str) -> Claim:
    """A key's claim under the name that its row has. The evidence keeps both."""
    if text in claim.quote:
        return claim._replace(text=text)
    return claim._replace(text=text, place=claim.place + Note("replaced", claim.text).written)


def subject_of(document: Document, name: str, names: Names, asked: str = "") -> Subject | None:
    """None if the page does not name the row. `asked` is the address that led to the page."""
    if name in (asked, document.url):
        return Subject(document, name, Extent.PAGE, (), names)
    found = (
        span for span in mentions(name, _folded_text(document)) if _is_whole(span, document, name, names)
    )
    spans = list(islice(found, MOST_MENTIONS))
    extent = _extent(Subject(document, name, Extent.SENTENCES, spans, names))
    return Subject(document, name, extent, spans, names) if extent else None


def site_name(title: str) -> str:
    """What a title ends in, if it has several parts."""
    return (_TITLE_PARTS.split(title)[1:] or [""])[-1]


def title_extent(title: str, name: str, names: Names) -> Extent | None:
    """What a title alone says, as that of a search hit."""
    own, first = compact(name), _TITLE_PARTS.split(title)[0]
    stops = [found.start() for found in _TITLE_PARTS.finditer(title)]
    if any(compact(title[:stop]) == own for stop in [*stops, len(title)]):
        return Extent.PAGE
    named = {each for _, each in names.within(first)}
    if named - {own}:
        return None  # about another row, or about several
    wanted = set(tokens(_REMARK.sub("", name)))
    is_named = any(mentions(name, folded(title))) or (len(wanted) > 1 and wanted <= set(tokens(first)))
    if is_named and is_identifier(name):
        return Extent.PAGE
    return Extent.TITLED if is_named else None


def _extent(found: Subject) -> Extent | None:
    document, name, names = found.document, found.name, found.names
    titles = [document.title, *(document.text([node]) for node in document.select("h1")[:1] if found.spans)]
    titled = max(filter(None, (title_extent(title, name, names) for title in titles)), default=None)
    if titled == Extent.PAGE or not found.spans:
        return titled
    lines = [found.passages[number] for number in found.naming]
    if titled:
        stands_alone = any(compact(_REMARK.sub("", line.text)) == compact(name) for line in lines)
        return Extent.PAGE if stands_alone and document.title.startswith(name[:3]) else titled
    if is_identifier(name) and _is_only_code(found, lines):
        return Extent.PAGE
    is_heading = any(_is_heading_for(line, name, names) for line in lines)
    return Extent.SECTION if is_heading else Extent.SENTENCES


def _is_only_code(found: Subject, lines: Sequence[Passage]) -> bool:
    """A list has many codes of one form, and a thing's own page has one or two."""
    start, end = found.spans[0]
    text = page_text(found.document)
    form = re.sub(r"\d", r"\\d", re.escape(text[start:end]))
    return len(set(re.findall(rf"\b{form}\b", text))) <= 2 and not all(line.is_link for line in lines)


def _is_heading_for(passage: Passage, name: str, names: Names) -> bool:
    return bool(passage.level) and title_extent(passage.text, name, names) is not None


def _is_whole(span: Span, document: Document, name: str, names: Names) -> bool:
    """As opposed to a part of another row's longer name."""
    offset = max(span[0] - 60, 0)
    near = names.within(page_text(document)[offset : span[1] + 60])
    own = compact(name)
    return not any(a <= span[0] - offset and span[1] - offset <= b and each != own for (a, b), each in near)


def _folded_text(document: Document) -> str:
    if "folded text" not in document.memo:
        document.memo["folded text"] = folded(page_text(document))
    text: str = document.memo["folded text"]
    return text
