"""The schema check that every claim passes before it is written."""

from collections.abc import Mapping
from typing import NamedTuple

from workboard.claims import Claim, PageRows
from workboard.job import Column
from workboard.values import is_blank, rejection

# An address is made absolute and a mark stands for true, so neither is spelled out in its quote.
_NOT_VERBATIM = ("url", "boolean")

# Row on the page, column, text, quote (None: the text), address (None: the page's), doubt, reason rejected,
# and place.
StoredClaim = tuple[int, str, str, str | None, str | None, str | None, str | None, str]


class CheckedPage(NamedTuple):
    claims: list[StoredClaim]
    rows: int
    filled: dict[str, int]


def check_page(page: PageRows, columns: Mapping[str, Column]) -> CheckedPage:
    claims: list[StoredClaim] = []
    filled: dict[str, int] = {}
    rows = 0
    for row in page.rows:
        before = len(claims)
        accepted = set()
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
            claims.append((rows, name, text, own_quote, own_url, doubt or None, reason or None, place))
        rows += len(claims) > before
    return CheckedPage(claims, rows, filled)


def _fault(claim: Claim, column: Column) -> str:
    if not claim.quote.strip():
        return "the value has no quote"
    if not claim.is_in_quote and column.type not in _NOT_VERBATIM:
        return "the value is not in its quote"
    return rejection(claim.text, column)
