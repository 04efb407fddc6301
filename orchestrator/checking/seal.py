"""What a run adds to its journal, so that its table can be made again and its pages can be told intact."""

from pathlib import Path

from orchestrator.tracing.audit import as_audited
from workboard.board import Board
from workboard.conditions import Shaping
from workboard.correcting import corrected
from workboard.filling import fill_in
from workboard.merge import Merged, merge
from workboard.shaping import shape
from workboard.usersheets import StoredNumber
from workboard.usertable import UserTable
from workers.web.store import PageStore

PAGES, _SHAPING, _GIVEN = "page digests", "shaping", "given rows"


def seal(board: Board, shaping: Shaping, given: UserTable | None) -> None:
    with PageStore.open(board.folder) as store:
        # A page's first digest stays, or resuming would vouch for a page that was changed in between.
        digests = dict(store.digests()) | (sealed_pages(board) or {})
    values = {PAGES: digests, _SHAPING: shaping.model_dump(mode="json"), _GIVEN: given and _stored(given)}
    for name, value in values.items():
        if value != board.recall(name):
            board.remember(name, value)


def sealed_pages(board: Board) -> dict[str, str] | None:
    digests: dict[str, str] | None = board.recall(PAGES)
    return digests


def sealed_shaping(board: Board) -> Shaping:
    stored = board.recall(_SHAPING)
    return Shaping.model_validate(stored) if stored else board.job.shaping


def sealed_rows(board: Board) -> UserTable | None:
    if not (given := board.recall(_GIVEN)):
        return None
    rows = [dict(zip(given["header"], map(_cell, row), strict=True)) for row in given["rows"]]
    return UserTable(given["header"], rows, given["lines"], Path(given["path"]))


def rebuild(board: Board) -> Merged:
    """The run's result, from the journal alone."""
    shaping = sealed_shaping(board)
    merged = corrected(as_audited(merge(board, shaping.prefer), board), board)
    if board.job.columns:
        merged = shape(merged, board.job, shaping)
    if table := sealed_rows(board):
        merged = fill_in(merged, board.job, table)
    return merged


def _stored(table: UserTable) -> dict[str, object]:
    """A cell that its file held as a number is wrapped in a list."""
    cells = ([row[name] for name in table.header] for row in table.rows)
    rows = [[[text] if isinstance(text, StoredNumber) else text for text in row] for row in cells]
    return {"header": table.header, "rows": rows, "lines": table.lines, "path": str(table.path.resolve())}


def _cell(stored: str | list[str]) -> str:
    return StoredNumber(stored[0]) if isinstance(stored, list) else stored
