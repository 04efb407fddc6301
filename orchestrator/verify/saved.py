"""A run's saved pages, each with the evidence that cites it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from workboard.claims import Claim
from workboard.errors import RowcallError
from workers.extract.document import Document
from workers.extract.passages import Elsewhere, quote_starts
from workers.extract.quotes import is_quoted_from
from workers.fetch.pages import document_of
from workers.fetch.store import FILE_NAME, PageStore
from workers.page import FetchFailed

# The statuses of evidence that cites a file of the user's, and no page.
USERS_OWN = ("given", "corrected")


class Cited(NamedTuple):
    """One line of the evidence."""

    row: int
    column: str
    url: str
    quote: str
    text: str
    recipe: str
    worker: str
    doubt: str
    status: str
    place: str

    @property
    def claim(self) -> Claim:
        return Claim(self.column, self.text, self.quote, self.url, self.doubt, self.place)


class Copy(NamedTuple):
    document: Document
    fetched_at: float
    rendered: bool


def open_store(folder: Path) -> PageStore:
    """An empty one if the file is gone: looking must not make a new file."""
    return PageStore.open(folder if (folder / FILE_NAME).is_file() else None)


def by_page(evidence: pl.DataFrame) -> Iterator[tuple[str, list[Cited]]]:
    quoted = evidence.filter(~pl.col("status").is_in(USERS_OWN))
    quoted = quoted.select(*Cited._fields, page=pl.col("url").str.replace("#.*", ""))
    for (url,), lines in quoted.group_by("page", maintain_order=True):
        yield str(url), list(map(Cited._make, lines.drop("page").iter_rows()))


def copies_of(store: PageStore, url: str) -> list[Copy] | str:
    """The page as rendered and as fetched, or why it cannot be had."""
    try:
        pages = store.copies(url)
        fetched = store.fetched(url)
        rendered = store.rendered(fetched.url if fetched else url)
    except RowcallError:
        return "its saved copy is damaged"
    copies, why = [], "it is not among the saved pages"
    for page in pages:
        try:
            copies.append(Copy(document_of(page), page.fetched_at, page == rendered))
        except FetchFailed as failure:
            why = f"its saved copy cannot be read: {failure.reason}"
    return copies or why


def locate(cited: Sequence[Cited], copies: Sequence[Copy]) -> dict[Cited, tuple[Document, int | Elsewhere]]:
    """The copy that each line quotes, and where in its text. Lines that no copy bears out are left out."""
    found: dict[Cited, tuple[Document, int | Elsewhere]] = {}
    for document, *_ in copies:
        own = [each for each in cited if each not in found and is_quoted_from(document, each.claim)]
        starts = quote_starts(document, [each.claim for each in own])
        found |= {each: (document, start) for each, start in zip(own, starts, strict=True)}
    return found
