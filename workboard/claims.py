"""What workers tell the board."""

from typing import NamedTuple


class Claim(NamedTuple):
    """One value as a page states it, before it is typed."""

    column: str
    text: str
    quote: str
    url: str
    doubt: str = ""  # why a person should look at this cell; empty when there is no reason
    place: str = ""  # where on the page the quote is; empty in runs of rowcall 0.1.0

    @property
    def is_in_quote(self) -> bool:
        return self.text in self.quote or "".join(self.text.split()) in "".join(self.quote.split())


class PageRows(NamedTuple):
    """All that one subtask read from one page. The board takes it whole or not at all."""

    subtask: str
    url: str
    recipe: str
    # Where the page stands in the site's own order, so that row order does not depend on timing.
    position: tuple[int, ...]
    rows: list[list[Claim]]  # the claims of one row are about one thing
    language: str = ""
