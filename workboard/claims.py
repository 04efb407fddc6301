"""What workers tell the board."""

from typing import NamedTuple


class Claim(NamedTuple):
    """One value as a page states it, before it is typed."""

    column: str
    text: str
    quote: str
    url: str
    doubt: str = ""  # why a person should look at this cell; empty when there is no reason


class PageRows(NamedTuple):
    """All that one subtask read from one page. The board takes it whole or not at all."""

    subtask: str
    url: str
    recipe: str
    # Where the page stands in the site's own order, so that row order does not depend on timing.
    position: tuple[int, ...]
    rows: list[list[Claim]]
    language: str = ""
