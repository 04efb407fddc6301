"""Whether a page bears out a claim. A model's values, a refresh, `verify` and the report all ask here."""

import re
from collections.abc import Iterator, Sequence

from workboard.claims import IN_RECIPE, NOT_QUOTED, Claim, split_place
from workboard.job import Column, ColumnType
from workboard.values import find_dates, find_numbers, rejection
from workers.extract.claim_places import IN_TEXT, page_text, text_at_place
from workers.extract.document import Document
from workers.extract.links import links
from workers.extract.nodes import squash
from workers.extract.quotable import quotable_text
from workers.extract.standins import protected_address
from workers.extract.subject import Name, Span, Tie, tie_of

MAX_QUOTE = 1500
JUDGED = "a model judged this from the quote"
LOOSELY_TIED = "the page does not show clearly that the quote is about this row"


def quote_fault(claim: Claim, kind: ColumnType, document: Document) -> str:
    """Why the page does not bear out the claim, or "". `kind` is the type of its column."""
    if not is_quoted_from(document, claim):
        return "the quote is not at its place on the page" if claim.place else "the quote is not on the page"
    if claim.is_in_quote or kind == "boolean":  # a mark, or a model's judgement, is not spelled out
        return ""
    if kind == "url" and _is_address_on(document, claim.text, claim.quote):
        return ""
    return "the value is not in its quote"


def is_quoted_from(document: Document, claim: Claim) -> bool:
    quote = squash(claim.quote)
    if not claim.place:  # as in runs of rowcall 0.1.0
        return quotable_text(document).part_with(quote) is not None
    if claim.place == IN_RECIPE:
        return claim.quote == NOT_QUOTED
    place, notes = split_place(claim.place)
    return _is_at(document, place, quote) and all(
        _is_at(document, note.place, note.words) for note in notes if note.place
    )


def _is_at(document: Document, place: str, quote: str) -> bool:
    text = text_at_place(document, place, len(quote)) or ""
    return bool(quote) and (quote in text or quote.replace(" ", "") in squash(text).replace(" ", ""))


def claim_from_quote(
    column: Column, value: str, quote: str, document: Document, row: Sequence[Name] = ()
) -> Claim | str:
    """What a model typed, as a claim with its place and in the page's own spelling. Or else what is wrong.

    With the names of a `row`, the page must show that the value is about that row.
    """
    page, value, quote = page_text(document), squash(value), squash(quote)
    if not value or not quote or len(quote) > MAX_QUOTE:
        return f"it needs a value, and a quote of at most {MAX_QUOTE} characters"
    places = list(_occurrences(quote, page, 0, len(page)))
    if not places:
        return "the quote is not on the page"
    if problem := rejection(value, column):
        return problem
    is_spelled_out = column.type not in ("boolean", "url")
    if is_spelled_out:
        found = [
            (place, span)
            for place in places
            for span in _occurrences(value, page, *place)
            if _stands_alone(page, *span, column)
        ]
    elif column.type == "url" and not _has_link(document, value, quote):
        return "the page has no such link"
    else:
        found = [(place, place) for place in places]
    if not found:
        return "the value is not in the quote, or is only a part of a word, number or date there"
    tie, (place, span) = _best_tied(document, row, found)
    quote, text = page[slice(*place)], page[slice(*span)] if is_spelled_out else value
    if tie == Tie.OTHER_ROW:
        return "on the page, the quote is about another row"
    if tie == Tie.NONE or (tie == Tie.LOOSE and quote == text):
        name = " ".join(each.text for each in row)
        return f"nothing shows that it is about {name!r}: quote from that name up to the value"
    doubts = []
    if column.type == "boolean":
        doubts.append(JUDGED)
    if tie == Tie.LOOSE:
        doubts.append(LOOSELY_TIED)
    return Claim(column.name, text, quote, document.url, "; ".join(doubts), f"{IN_TEXT}{place[0]}")


def _best_tied(
    document: Document, row: Sequence[Name], found: Sequence[tuple[Span, Span]]
) -> tuple[Tie, tuple[Span, Span]]:
    """Of the places that hold the quote and its value, the first that is surest to be about the row."""
    tied = []
    for spans in found:
        tie = tie_of(document, row, *spans) if row else Tie.FIRM
        if tie == Tie.FIRM:
            return tie, spans
        tied.append((tie, spans))
    return max(tied, key=lambda each: each[0])


def _has_link(document: Document, address: str, quote: str) -> bool:
    if address in quote and re.search(rf"{re.escape(address)}[.,;:!?)\]>\"']*(?!\S)", page_text(document)):
        return True
    return address == document.url or any(link.url == address for link in links(document))


def _is_address_on(document: Document, address: str, quote: str) -> bool:
    """A recipe quotes a link's attribute, and a model quotes its words."""
    if address in document.url or address == protected_address(quote) or address in document.resolve(quote):
        return True
    targets = (document.resolve(a.attributes["href"] or "") for a in document.select("a[href]"))
    return address in targets or any(link.url == address for link in links(document))


def _occurrences(text: str, page: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    # Models reflow whitespace when they copy.
    pattern = re.compile(" ?".join(map(re.escape, text.replace(" ", ""))))
    for count, match in enumerate(pattern.finditer(page, start, end)):
        if count >= 50:
            return
        yield match.span()


def _stands_alone(page: str, left: int, right: int, column: Column) -> bool:
    """ "7" is in "7,000" and "Austria" in "Austrian", and neither is what the page says."""
    for inside, outside in ((page[left], page[left - 1 : left]), (page[right - 1], page[right : right + 1])):
        if (
            inside.isalnum()
            and outside.isalnum()
            and outside < "\u2e80"
            and inside.isdigit() == outside.isdigit()
        ):
            return False
    before = page[max(left - 2, 0) : left] if page[left].isdigit() else ""
    if re.search(r"(?<!\w)\.$", before):
        return False
    if column.type == "text":
        if re.fullmatch(r"\d[.,]", before):
            return False
        return not (page[right - 1].isdigit() and re.match(r"[.,]\d", page[right : right + 2]))
    offset = max(left - 40, 0)
    near = page[offset : right + 40]
    spans = [
        (a + offset, b + offset) for a, b in (find_dates if column.type == "date" else find_numbers)(near)
    ]
    touched = [(a, b) for a, b in spans if a < right and b > left]
    # A currency sign or a bracket may be left out, but no digit, sign or word of scale.
    return all(not re.search(r"[\w−-]", page[a:left] + page[right:b]) for a, b in touched)
