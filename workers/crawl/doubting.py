"""What can be done about stand-ins for values with only their page in hand. No I/O."""

from collections import Counter

from workboard.claims import Claim
from workboard.stand_ins import CLIPPED, PLACEHOLDER, is_placeholder, may_be_placeholder
from workers.extract.document import Document
from workers.extract.whole_text import whole_claim


def whole_on_page(document: Document, clipped: Claim) -> Claim:
    """The claim with its whole text, or else in doubt."""
    whole = whole_claim(document, clipped)
    # A page does not bear out its own ellipsis.
    if whole is None or (whole.text, whole.url) == (clipped.text, clipped.url):
        return doubted(clipped, CLIPPED)
    return whole


def doubt_placeholders(rows: list[list[Claim]], *, are_all: bool = True) -> None:
    """A word that may be a true value is doubted only if all the rows of a page have it."""
    suspects = [(row, at) for row in rows for at, claim in enumerate(row) if may_be_placeholder(claim.text)]
    if not suspects:
        return
    counts = Counter(row[at].column for row, at in suspects)
    for row, at in suspects:
        if is_placeholder(row[at].text) or (are_all and counts[row[at].column] == len(rows) > 1):
            row[at] = doubted(row[at], PLACEHOLDER)


def doubted(claim: Claim, doubt: str) -> Claim:
    return claim._replace(doubt="; ".join(filter(None, [doubt, claim.doubt])))
