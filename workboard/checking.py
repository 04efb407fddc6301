"""The schema check that every claim passes before it is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from workboard.claims import Claim, PageRows
from workboard.job import Column
from workboard.values import is_blank, rejection
from workboard.values.measures import has_unit

# An address is made absolute and a mark stands for true, so neither is spelled out in its quote.
_NOT_VERBATIM = ("url", "boolean")
_NUMBER = Column(name="number", type="number")

# Row on the page, column, text, quote (None: the text), address (None: the page's), doubt, reason rejected,
# and place.
StoredClaim = tuple[int, str, str, str | None, str | None, str | None, str | None, str]


@dataclass(slots=True)
class Tally:
    rows: int = 0
    filled: dict[str, int] = field(default_factory=dict)  # by column, the rows with an accepted value


def checked_claims(page: PageRows, columns: Mapping[str, Column], tally: Tally) -> Iterator[StoredClaim]:
    """They are counted in `tally` as they come."""
    filled = tally.filled
    for row in page.rows:
        has_claims, accepted = False, set()
        for claim in row:
            name, text, quote, url, doubt, place = claim
            column = columns.get(name)
            if column is None:
                reason = "the job has no such column"
            elif is_blank(text, column):
                continue
            else:
                reason = _fault(claim, column)
            if not reason and name not in accepted:
                accepted.add(name)
                filled[name] = filled.get(name, 0) + 1
            own_quote = None if quote == text else quote
            own_url = None if url == page.url else url or None
            has_claims = True
            yield tally.rows, name, text, own_quote, own_url, doubt or None, reason or None, place
        tally.rows += has_claims


def _fault(claim: Claim, column: Column) -> str:
    if not claim.quote.strip():
        return "the value has no quote"
    if not claim.is_in_quote and column.type not in _NOT_VERBATIM:
        return "the value is not in its quote"
    problem = rejection(claim.text, column)
    return "" if problem and _may_fit_in_context(claim, column) else problem


def _may_fit_in_context(claim: Claim, column: Column) -> bool:
    """The merge decides those: 1.2 is whole once it is scaled or converted, and a day needs its year."""
    if column.type == "date":
        return any(note.kind == "year" for note in claim.notes)
    if column.type != "integer" or rejection(claim.text, _NUMBER):
        return False
    return bool(claim.notes) or has_unit(claim.text, claim.quote)
