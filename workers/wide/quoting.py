"""A model's quoted value as a claim, if it is on the page and about its row."""

import re
from itertools import islice

from pydantic import BaseModel, Field

from workboard.claims import Claim
from workboard.job import Column
from workers.extract.claim_places import ADDRESS, IN_TEXT, page_text
from workers.extract.document import Document
from workers.extract.nodes import squash
from workers.extract.quotes import claim_from_quote
from workers.wide.passages import GAP_MARK
from workers.wide.subject import Extent, Subject

ELSEWHERE = "the passage is not about this row"
MOST_PLACES = 50
_MARKS = re.compile(r"(?<!\S)[#|](?!\S)")


class Cell(BaseModel):
    column: str
    value: str = Field(description="Exactly as the page writes it. Code converts numbers, units and dates.")
    quote: str = Field(
        "", description="A few words around the value, copied from one passage, with the value."
    )


def claim_about(subject: Subject, column: Column, cell: Cell) -> Claim | str:
    """The claim, or what is wrong with it."""
    claim = claim_on(subject.document, column, cell)
    return claim if isinstance(claim, str) else placed_about(subject, claim) or ELSEWHERE


def placed_about(subject: Subject, claim: Claim) -> Claim | None:
    """The same words may stand in several places, of which only one is the row's."""
    if claim.place == ADDRESS:
        return claim if subject.extent >= Extent.TITLED else None
    first = int(claim.place.removeprefix(IN_TEXT))
    inside = claim.quote.find(claim.text)
    left, right = (inside, inside + len(claim.text)) if inside >= 0 else (0, len(claim.quote))
    same = re.compile(rf"(?<![\w.,]){re.escape(claim.quote)}(?![.,]?\w)")
    again = islice(same.finditer(page_text(subject.document), first + 1), MOST_PLACES)
    for start in [first, *(found.start() for found in again)]:
        if (doubt := subject.doubt_at(start + left, start + right)) is not None:
            return claim._replace(place=f"{IN_TEXT}{start}", doubt=claim.doubt or doubt)
    return None


def claim_on(document: Document, column: Column, cell: Cell) -> Claim | str:
    """The marks that were put between passages and cells are not on the page, and do no harm in a quote."""
    value, quote = squash(cell.value), squash(cell.quote or cell.value)
    pieces = [piece for piece in quote.split(GAP_MARK) if value in piece] or [quote]
    plain = squash(_MARKS.sub(" ", pieces[0]))
    claim = claim_from_quote(column, value, quote, document)
    if isinstance(claim, str) and plain != quote:
        claim = claim_from_quote(column, value, plain, document)
    in_title = (
        column.type == "text" and value and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", document.title)
    )
    if isinstance(claim, str) and in_title and quote in document.title:
        return Claim(column.name, value, document.title, document.url, "", ADDRESS)
    return claim
