"""The user's corrections. They are kept on the board, and take the place of what the sites say."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from workboard.board import Board
from workboard.errors import BadInput
from workboard.identity import key_texts, match_keys
from workboard.job import Job, suggest
from workboard.ledger import DTYPES
from workboard.merge import Merged
from workboard.usertable import read_user_table, typed_rows
from workboard.values import read_column

MEMORY = "corrections"


class Correction(NamedTuple):
    key: list[str]
    column: str
    value: str | int | float | bool  # a date is ISO text
    text: str  # as the user wrote it
    url: str


def read_corrections(path: Path, job: Job) -> list[Correction]:
    """Every filled cell outside the key is one."""
    if not job.key:
        raise BadInput("Corrections name their rows by the key, and this job has none. Run it with --key.")
    table = read_user_table(path, job.columns)
    computed = {each.name for each in job.compute}
    names = [column.name for column in job.columns if column.name not in computed]
    for name in table.header:
        if name not in names:
            raise BadInput(
                f"{path}: {name!r} is not a column that is read. Remove or rename it. {suggest(name, names)}"
            )
    if missing := [name for name in job.key if name not in table.header]:
        raise BadInput(f"{path}: has no column {missing[0]!r}, which is in the key. Add it.")
    rows = typed_rows(table, job.columns)
    typed = pl.DataFrame(rows, {name: DTYPES[job.column(name).type] for name in table.header})
    values = typed.cast({pl.Date: pl.String}).drop(job.key).rows(named=True)
    found: dict[tuple[tuple[str, ...], str], Correction] = {}
    for key, row, texts, line in zip(
        key_texts(typed, job.key), values, table.rows, table.lines, strict=False
    ):
        if not any(key):
            raise BadInput(f"{path}: line {line} names no row. Fill in {', '.join(job.key)}.")
        for name, value in row.items():
            if value is None:
                continue
            if (key, name) in found and found[key, name].value != value:
                raise BadInput(f"{path}: line {line} corrects {name!r} of one row a second time. Keep one.")
            url = f"{path.resolve().as_uri()}#line={line}"
            found[key, name] = Correction(list(key), name, value, str(texts[name]), url)
    return list(found.values())


def located(table: pl.DataFrame, board: Board) -> list[tuple[Correction, list[int]]]:
    """Each of the board's corrections, with the rows that it names."""
    corrections = [Correction(*stored) for stored in board.recall(MEMORY) or []]
    if not corrections:
        return []
    job = board.job
    wanted = [tuple(each.key) for each in corrections]
    rows = match_keys(wanted, key_texts(table, job.key), [job.column(name) for name in job.key])
    return list(zip(corrections, rows, strict=True))


def corrected(merged: Merged, board: Board) -> Merged:
    """For a table that is not yet shaped, so that conditions and sums see the user's values."""
    places = located(merged.table, board)
    if not places:
        return merged
    table, evidence = merged.table, merged.evidence
    for name in dict.fromkeys(each.column for each, rows in places if rows):
        column = board.job.column(name)
        own = pl.DataFrame(
            [(row, c.value, c.text, c.url) for c, rows in places if c.column == name for row in rows],
            ["row", "own", "text", "url"],
            orient="row",
        )
        typed = pl.col("own").str.to_date() if column.type == "date" else pl.col("own")
        own = own.with_columns(pl.col("row").cast(pl.UInt32), typed.cast(DTYPES[column.type]))
        own = own.with_columns(read=table[name].gather(own["row"]))
        table = table.with_columns(table[name].clone().scatter(own["row"], own["own"]))
        overruled = (pl.col("column") == name) & pl.col("row").is_in(own["row"].implode())
        claims = evidence.filter(overruled).join(
            own.select("row", "own", "read"), "row", maintain_order="left"
        )
        # A claim that lost among the sources may be the one that agrees with the user.
        reread = [reading.value for reading in read_column(claims["text"].to_list(), column)]
        lost = pl.col("status") == "conflict"
        stated = pl.when(lost).then(pl.Series(reread, dtype=DTYPES[column.type])).otherwise("read")
        status = pl.when(stated == pl.col("own")).then(pl.lit("agrees")).otherwise(pl.lit("conflict"))
        theirs = own.with_columns(
            *(pl.lit("").alias(field) for field in ("recipe", "worker", "subtask", "doubt")),
            column=pl.lit(name),
            quote="text",
            status=pl.lit("corrected"),
        )
        parts = [evidence.filter(~overruled), theirs, claims.with_columns(status=status)]
        evidence = pl.concat(part.select(evidence.columns) for part in parts)
    unplaced = [", ".join(each.key) for each, rows in places if not rows]
    note = f"Cells that hold your corrections: {len(places) - len(unplaced):,}."
    if unplaced:
        note += f" Corrections that match no row, and are kept: {len(unplaced):,}, such as {unplaced[0]!r}."
    return merged.reshaped(table, evidence, [note])
