"""From the board's claims to one table, with every claim kept as evidence or as rejected."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from workboard.board import Board
from workboard.identity import assign_rows, count_key_clashes
from workboard.ledger import Ledger

NO_KEY = "the row's key is empty"
_STATUS = pl.Series(["chosen", "agrees", "conflict"])
_CHOSEN, _AGREES, _CONFLICT = (pl.lit(number, pl.UInt8) for number in range(3))
_CLAIM = {"address": pl.UInt32, "page": pl.UInt32, "quote": pl.String, "text": pl.String}
_EVIDENCE = {"row": pl.UInt32, **_CLAIM, "doubt": pl.String, "status": pl.UInt8}
_REJECTED = {"line": pl.UInt32, **_CLAIM, "reason": pl.String}


@dataclass(frozen=True)
class Merged:
    table: pl.DataFrame
    evidence: pl.DataFrame  # row, column, url, quote, text, recipe, worker, subtask, doubt, status
    rejected: pl.DataFrame  # column, url, quote, text, recipe, worker, subtask, reason
    conflicts: int  # cells whose claims disagree
    doubtful: int  # cells whose chosen claim carries a doubt
    keyless_rows: int  # rows kept out of the table; their values are in `rejected`
    key_clashes: int  # rows merged into a different row of their own page: the key is too coarse

    @property
    def fill_rate(self) -> dict[str, float]:
        return {column.name: column.count() / max(self.table.height, 1) for column in self.table}


def merge(board: Board, prefer: Sequence[str] = ()) -> Merged:
    """The same claims give the same result, in whatever order they arrived.

    `prefer` lists hosts or address prefixes, best first.
    """
    board.refresh()
    job = board.job
    ledger = Ledger(board, prefer)
    claims: dict[str, pl.DataFrame] = {}
    rejected: list[tuple[str, pl.DataFrame]] = []
    for column in job.columns:
        typed = ledger.take(column)
        rejected.append((column.name, typed.filter(pl.col("reason").is_not_null())))
        claims[column.name] = typed.filter(pl.col("reason").is_null()).drop("reason")
    rejected.extend(ledger.leftovers())

    rows = assign_rows(ledger, claims, job)
    key_clashes = count_key_clashes(ledger, claims, rows) if job.key else 0
    all_rows = pl.DataFrame({"row": rows.drop_nulls().unique().sort()})
    cells: dict[str, pl.Series] = {}
    evidence: list[tuple[str, pl.DataFrame]] = []
    conflicts = doubtful = 0
    for name in list(claims):
        placed = claims.pop(name)
        placed = placed.with_columns(row=rows.gather(placed["line"]))
        rejected.append((name, placed.filter(pl.col("row").is_null()).with_columns(reason=pl.lit(NO_KEY))))
        placed = _settle(placed.drop_nulls("row"), ledger, is_key=name in job.key)
        chosen = placed.filter(pl.col("status") == _CHOSEN)
        cells[name] = all_rows.join(chosen.select("row", "value"), "row", "left", maintain_order="left")[
            "value"
        ]
        conflicts += placed.select("row", "status").filter(pl.col("status") == _CONFLICT)["row"].n_unique()
        doubtful += chosen["doubt"].count()
        evidence.append((name, placed.select(list(_EVIDENCE))))

    return Merged(
        table=pl.DataFrame(cells),
        evidence=_spell_out(evidence, _EVIDENCE, ledger).with_columns(
            pl.col("doubt").fill_null(""), status=pl.lit(_STATUS).gather(pl.col("status"))
        ),
        rejected=_spell_out(rejected, _REJECTED, ledger).drop("line"),
        conflicts=conflicts,
        doubtful=doubtful,
        keyless_rows=rows.null_count() if job.key else 0,
        key_clashes=key_clashes,
    )


def _settle(claims: pl.DataFrame, ledger: Ledger, *, is_key: bool) -> pl.DataFrame:
    """Give each of a column's claims its status. A row's chosen claim comes before its others."""
    contested = claims["row"].is_duplicated()
    if not contested.any():
        return claims.with_columns(status=_CHOSEN)
    rivals = claims.filter(contested)
    rivals = rivals.hstack(ledger.addresses.select("source", "rank")[rivals["address"]])
    rivals = rivals.with_columns(
        doubted=pl.col("doubt").is_not_null(),
        sources=pl.col("source").n_unique().over("row", "value"),
    )
    # Lines share a row because their keys match, however those are spelled. So a claim for a key
    # disagrees only if it is not the one that its own line was placed by.
    placed_by = pl.col("value").sort_by("doubted", maintain_order=True).first().over("line")
    rivals = rivals.with_columns(stray=pl.col("value") != placed_by if is_key else pl.lit(False))
    rivals = rivals.sort("row", "stray", "rank", -pl.col("sources").cast(int), "doubted", maintain_order=True)
    agrees = ~pl.col("stray") if is_key else pl.col("value") == pl.col("value").first().over("row")
    status = pl.when(pl.col("row").is_first_distinct()).then(_CHOSEN).when(agrees).then(_AGREES)
    rivals = rivals.select(*claims.columns, status=status.otherwise(_CONFLICT))
    return pl.concat([claims.filter(~contested).with_columns(status=_CHOSEN), rivals])


def _spell_out(
    parts: list[tuple[str, pl.DataFrame]], schema: dict[str, type[pl.DataType]], ledger: Ledger
) -> pl.DataFrame:
    """Stack the columns' claims in order of the schema's first field, with names in place of numbers.

    This empties `parts` and moves one field at a time, so that no claim is ever held twice.
    """
    names = pl.Series("column", [name for name, _ in parts], pl.String)
    stack = pl.concat(
        [
            pl.DataFrame(schema={**schema, "column": pl.UInt32}),
            *(part.select(*schema, column=pl.lit(n, pl.UInt32)) for n, (_, part) in enumerate(parts)),
        ]
    )
    parts.clear()
    first = next(iter(schema))
    order = stack.select(pl.arg_sort_by(first, maintain_order=True)).to_series()
    fields = {name: stack.drop_in_place(name).gather(order) for name in stack.columns}
    page = fields.pop("page")
    return pl.DataFrame(
        [
            fields.pop(first),
            names.gather(fields.pop("column")),
            ledger.addresses["url"].gather(fields.pop("address")),
            fields.pop("quote"),
            fields.pop("text"),
            *(ledger.pages[name].gather(page) for name in ("recipe", "worker", "subtask")),
            *fields.values(),
        ]
    )
