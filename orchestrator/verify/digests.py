"""Digests of a run's saved pages, kept in its journal so that a page that was changed later can be told."""

from collections.abc import Iterator

from workboard.board import Board
from workboard.records import Record
from workers.fetch.store import PageStore, address_of


class PageDigests(Record):
    """Of the pages that one command saved. Earlier ones stay, or resuming would vouch for a changed page."""

    kind = "page digests"
    digests: list[tuple[str, str]]


def record_digests(board: Board, store: PageStore) -> None:
    if new := set(store.digests()) - (recorded_digests(board) or set()):
        board.append(PageDigests(digests=sorted(new)))


def recorded_digests(board: Board) -> set[tuple[str, str]] | None:
    """None for a run that was killed before it wrote any."""
    records = board.all(PageDigests)
    return (
        {(address_of(name), digest) for each in records for name, digest in each.digests} if records else None
    )


def tampered_pages(digests: set[tuple[str, str]], store: PageStore) -> Iterator[tuple[str, bool]]:
    """Each address whose recorded copy is gone, and whether the store has another in its place."""
    now = set(store.digests())
    saved = {url for url, _ in now}
    return ((url, url in saved) for url in sorted({url for url, _ in digests - now}))
