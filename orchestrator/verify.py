"""Checks that every cell of a run's table follows from a quote on its page."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from orchestrator.checking.files import check_files
from orchestrator.checking.quotes import follows
from orchestrator.checking.saved import USERS_OWN, by_page, copies_of, open_store
from orchestrator.checking.seal import sealed, tampered_pages
from orchestrator.checking.verdict import Problem, Verdict, shown
from orchestrator.redacting import redacted_copy
from workboard.board import Board
from workboard.merge import FILLING, Merged
from workboard.result import build_table
from workboard.userfile import default_home
from workers.web.settings import WebSettings
from workers.web.store import PageStore

__all__ = ["Problem", "Verdict", "verify", "verify_live"]


def verify(folder: Path | str) -> Verdict:
    """Offline. Raises BadInput if this is no run folder, and RowcallError if its journal is damaged."""
    board = Board.read(folder)
    return _verify(board, build_table(board).final)


async def verify_live(folder: Path | str, web: WebSettings | None = None) -> Verdict:
    """As `verify`, and then each cell against its page as it is now. The folder is left as it is."""
    from orchestrator.checking.live import check_live

    # Pages come with placeholders, so they can only be compared with saved ones that have them too.
    with redacted_copy(Path(folder)) as redacted:
        board = Board.read(redacted)
        merged = build_table(board).final
        verdict = _verify(board, merged)
        await check_live(board, merged.evidence, verdict, default_home(), web or WebSettings())
    return verdict


def _verify(board: Board, merged: Merged) -> Verdict:
    cells = merged.evidence.select("row", "column", "status").unique()
    verdict = Verdict(
        rows=merged.table.height,
        cells=sum(column.count() for column in merged.table),
        computed=cells.filter(status="computed").height,
        given=cells.filter(pl.col("status").is_in(USERS_OWN)).height,
    )
    with open_store(board.folder) as store:
        if (digests := sealed(board)) is None:
            verdict.notes.append("The run has no page digests: a page edited outside its quotes would pass.")
        verdict.problems += _changed_pages(store, digests or set())
        verdict.problems += _check_quotes(store, board, merged, verdict)
    verdict.problems += _cells_without_evidence(merged)
    verdict.problems += check_files(board.folder, merged)
    return verdict


def _changed_pages(store: PageStore, digests: set[tuple[str, str]]) -> Iterator[Problem]:
    for url, replaced in tampered_pages(digests, store):
        yield Problem("page", url, f"its saved copy was {'changed' if replaced else 'removed'} after the run")


def _check_quotes(store: PageStore, board: Board, merged: Merged, verdict: Verdict) -> Iterator[Problem]:
    kinds = {column.name: column.type for column in board.job.columns}
    reported = {problem.where for problem in verdict.problems}
    for url, lines in by_page(merged.evidence):
        verdict.pages += 1
        copies = copies_of(store, url)
        if isinstance(copies, str):
            if url not in reported:
                yield Problem("page", url, copies)
            continue
        for cited in lines:
            # A computed cell cites its inputs, and a count's input can be of any type.
            kind = "boolean" if cited.status == "computed" else kinds.get(cited.column, "text")
            page = next((copy.text for copy in copies if copy.text.part_with(cited.quote)), None)
            if page is None:
                message = f"the quote {shown(cited.quote)} is not on the saved page"
            elif not follows(cited, kind, page.document):
                message = f"{shown(cited.text)} is not in its quote {shown(cited.quote)}"
            else:
                continue
            yield Problem("quote", url, message, cited.row, cited.column)


def _cells_without_evidence(merged: Merged) -> Iterator[Problem]:
    filling = merged.evidence.filter(pl.col("status").is_in([*FILLING, *USERS_OWN]))
    for column in merged.table:
        rows = column.is_not_null().arg_true()
        cited = filling["row"].filter(filling["column"] == column.name)
        for row in rows.filter(~rows.is_in(cited.implode())):
            yield Problem("quote", "evidence.parquet", "the cell has no evidence", row, column.name)
