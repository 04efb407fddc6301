"""Values that a model typed are accepted only where the saved page bears them out."""

import re
from collections.abc import Iterator

from workboard.claims import Claim
from workboard.job import Column
from workboard.values import find_dates, find_numbers, rejection
from workers.extract.document import Document, squash
from workers.extract.links import links

MAX_QUOTE = 1500
JUDGED = "a model judged this from the quote"


def checked_claim(column: Column, value: str, quote: str, document: Document) -> Claim | str:
    """The claim, in the page's own spelling, or what is wrong with it."""
    page = squash(document.visible_text or str(document.data))
    value, quote = squash(value), squash(quote)
    if not value or not quote or len(quote) > MAX_QUOTE:
        return f"it needs a value, and a quote of at most {MAX_QUOTE} characters"
    places = list(_occurrences(quote, page, 0, len(page)))
    if not places:
        return "the quote is not on the page"
    if problem := rejection(value, column):
        return problem
    if column.type == "boolean":
        return Claim(column.name, value, page[slice(*places[0])], document.url, JUDGED)
    if column.type == "url":
        spelled = value in quote and re.search(rf"{re.escape(value)}[.,;:!?)\]>\"']*(?!\S)", page)
        known = value == document.url or spelled or any(link.url == value for link in links(document))
        return (
            Claim(column.name, value, page[slice(*places[0])], document.url)
            if known
            else "the page has no such link"
        )
    for start, end in places:
        for left, right in _occurrences(value, page, start, end):
            if _stands_alone(page, left, right, column):
                return Claim(column.name, page[left:right], page[start:end], document.url)
    return "the value is not in the quote, or is only a part of a word, number or date there"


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
