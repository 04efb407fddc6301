"""What workers tell the board."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from workboard.values.reading import NO_CONTEXT, Context

# The place and the quote of a constant.
IN_RECIPE = "recipe"
NOT_QUOTED = "(set by the recipe; not on the page)"
_NOTE = re.compile(r"\^(scale|unit|year|locale|replaced)(?:@([\d.]+))?=([^^]*)")


class Note(NamedTuple):
    """Words outside a quote that its value depends on. Notes are stored at the end of the claim's place."""

    kind: str
    words: str
    place: str = ""  # empty for what the recipe says

    @property
    def written(self) -> str:
        return f"^{self.kind}{self.place and '@'}{self.place}={self.words.replace('^', ' ')}"


def split_place(place: str) -> tuple[str, list[Note]]:
    """The quote's own place, and the notes."""
    first = _NOTE.search(place) if "^" in place else None
    if first is None:
        return place, []
    return place[: first.start()], [Note(kind, words, at) for kind, at, words in _NOTE.findall(place)]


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
        """Or else the evidence says that the recipe set it, or what the recipe made it from."""
        if self.text in self.quote or (self.place == IN_RECIPE and self.quote == NOT_QUOTED):
            return True
        text = next((note.words for note in self.notes if note.kind == "replaced"), self.text)
        return "".join(text.replace("^", "").split()) in "".join(self.quote.replace("^", "").split())

    @property
    def notes(self) -> list[Note]:
        return split_place(self.place)[1]


class Rows(Protocol):
    """The claims of one row are about one thing."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[list[Claim]]: ...


class PageRows(NamedTuple):
    """All that one subtask read from one page. The board takes it whole or not at all."""

    subtask: str
    url: str
    recipe: str
    # Where the page stands in the site's own order, so that row order does not depend on timing.
    position: tuple[int, ...]
    rows: Rows
    language: str = ""
    totals: int = 0  # rows that were left out for summing others up


def context_of(around: str, notes: str) -> Context:
    if not around and not notes:
        return NO_CONTEXT
    return Context(
        around, **{note.kind: note.words for note in split_place(notes)[1] if note.kind in Context._fields}
    )
