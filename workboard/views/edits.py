"""Keeps what the user changed in a run folder's files, and tells them how to make it last."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from workboard.board import Board
from workboard.errors import BadInput
from workboard.files import OUTPUTS, TABLES, TRACE, quoted
from workboard.io.usertable import UserTable
from workboard.transform.correcting import stored_corrections
from workboard.views.tablediff import CorrectionsFile
from workboard.views.unrecorded import adopt_run
from workboard.views.written import is_edited, keep_if_edited, notes_on_copies


def keep_edits(folder: Path, board: Board, given: UserTable | None, also: Sequence[str] = ()) -> list[str]:
    """Call it before the folder's files are replaced. The notes are repeated until a summary holds them."""
    adopt_run(folder)
    edited = [name for name in (*OUTPUTS, *also) if name != TRACE and is_edited(folder / name)]
    if edited:
        corrections = CorrectionsFile(board.job, stored_corrections(board))
        parquet = folder / TABLES["parquet"]
        before = _read(parquet) if parquet.name not in edited else None
        advice = partial(_advice, board.job.key, given, corrections, before)
        for name in edited:
            keep_if_edited(folder / name, advice if name in TABLES.values() else _no_effect)
    return notes_on_copies(folder)


def _read(parquet: Path) -> pl.DataFrame | None:
    try:
        return pl.read_parquet(parquet.read_bytes())
    except (OSError, pl.exceptions.PolarsError):
        return None


def _no_effect(_: Path) -> str:
    return "The file only describes the run, so edits to it do not reach the table."


def _advice(
    key: Sequence[str],
    given: UserTable | None,
    corrections: CorrectionsFile,
    before: pl.DataFrame | None,
    copy: Path,
) -> str:
    if given:
        return (
            f"The rows and values of {given.path.name} come before all others: "
            "make the edits there, and run the job again with --rows."
        )
    if not key or (before is not None and not set(key) <= set(before.columns)):
        rows = quoted(copy) if copy.suffix != ".md" else "and that table as CSV"
        return (
            "Corrections need a key in the table. To keep its rows and values instead, "
            f"run the job again with --rows {rows}"
        )
    command = f"rowcall refresh {quoted(copy.parent)} --corrections"
    by_hand = f"To correct cells, put their rows' {', '.join(key)} and the right values in a table, and run:"
    if before is None or copy.suffix == ".md":
        return f"{by_hand} {command} FILE"
    try:
        changed, added, removed = corrections.take_edits(before, copy)
    except BadInput as error:
        return f"It cannot be turned into corrections: {str(error).rstrip('.')}. {by_hand} {command} FILE"
    if not (changed or added or removed):
        return "In the columns that are read from pages, its values are unchanged."
    path = copy.with_suffix(".corrections.csv")
    corrections.write(path)
    return (
        f"Cells changed: {changed:,}; rows added: {added:,}; rows removed: {removed:,}. "
        f"To make these edits corrections, which every later run keeps: {command} {quoted(path)}"
    )
