"""Where a claim's quote stands in the text that a person sees, so that it can be shown in context."""

from collections.abc import Sequence
from typing import Literal

from workboard.claims import IN_RECIPE, Claim, split_place
from workers.extract.claim_places import ADDRESS, IN_DATA, IN_TEXT, nodes_at, text_at_place
from workers.extract.document import Document
from workers.extract.nodes import squash
from workers.extract.quotable import quotable_text

# Why a quote has no position in the text.
Elsewhere = Literal["markup", "data", "unseen", "unplaced"]


def quote_starts(document: Document, claims: Sequence[Claim]) -> list[int | Elsewhere]:
    """Each quote's position in `document.visible_text`. The quotes must have passed `quote_fault`."""
    flat = document.visible_text.replace("\n", " ")
    claims = [claim._replace(place=split_place(claim.place)[0]) for claim in claims]
    firsts = {
        claim.place: nodes_at(document, claim.place.partition(";")[0])[0].mem_id
        for claim in claims
        if claim.place[:1].isdigit() and "@" not in claim.place
    }
    node_starts = document.text_starts(set(firsts.values())) if firsts else {}

    def start_of(place: str, quote: str) -> int | Elsewhere:
        if not place:
            return _without_place(document, flat, quote)
        if place == IN_RECIPE:
            return "unplaced"
        if place == ADDRESS or "@" in place.partition(":")[0]:
            return "markup"
        if place.startswith(IN_DATA) or not flat:
            return "data"
        if place.startswith(IN_TEXT):
            return int(place.removeprefix(IN_TEXT))
        start = node_starts.get(firsts[place])
        length = len(text_at_place(document, place, len(quote)) or "")
        found = -1 if start is None else flat.find(quote, start, start + length)
        return found if found >= 0 else "unseen"

    return [start_of(claim.place, squash(claim.quote)) for claim in claims]


def _without_place(document: Document, flat: str, quote: str) -> int | Elsewhere:
    """Runs of rowcall 0.1.0 kept no places. A quote that is on the page only once needs none."""
    part = quotable_text(document).part_with(quote)
    if part and part != "text":
        return part
    start = flat.find(quote)
    return start if start >= 0 and flat.find(quote, start + 1) < 0 else "unplaced"
