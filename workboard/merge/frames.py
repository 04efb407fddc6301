"""The journal's claims as typed frames, one for each column.

A `line` is one row as one page states it. Lines are numbered in the table's order.
Pages, addresses and sources are held as numbers, so that millions of claims stay small.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

import polars as pl

from workboard.board import Board
from workboard.claims import context_of
from workboard.job import Column
from workboard.job.sources import local_roots, rank, source_of, widened
from workboard.values import read_column

DTYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "date": pl.Date(),
    "boolean": pl.Boolean(),
    "url": pl.String(),
}
_CLAIMS = pl.Schema(
    {
        "line": pl.UInt32(),
        "page": pl.UInt32(),
        "address": pl.UInt32(),
        "text": pl.String(),
        "quote": pl.String(),
        "doubt": pl.Categorical(),
        "reason": pl.Categorical(),
        "place": pl.String(),
    }
)
_PAGES = pl.Schema(
    {
        "address": pl.UInt32(),
        "rows": pl.UInt32(),
        "totals": pl.UInt32(),
        "offset": pl.UInt64(),
        "language": pl.String(),
        "recipe": pl.Categorical(),
        "worker": pl.Categorical(),
        "subtask": pl.Categorical(),
    }
)
_CLAIMS_AT_A_TIME = 20_000
_UNIT_COLUMN = re.compile(
    r"(?i)(?:.*[ _])?(?:units?|currency|uom|einheit|währung|unité|devise|moneda|unidad)(?:[ _](?:code|of.*))?"
)


class ClaimFrames:
    def __init__(self, board: Board, prefer: Sequence[str]) -> None:
        self._claims: dict[str, list[pl.DataFrame]] = defaultdict(list)
        numbers: dict[str, int] = {}  # of the addresses
        pages = _pages_of(board, numbers)
        self._load(board, pages, numbers)

        job = board.job
        # Beside a column for the unit, each amount must stay in its own.
        self._convert = not any(c.type == "text" and _UNIT_COLUMN.fullmatch(c.name) for c in job.columns)
        roots = local_roots(job.sources)
        # Parts of one host that the job ranks or joins are separate sources, each with its own spellings.
        named = [*job.found_on, *(column.source for column in job.columns if column.source)]
        apart = [*prefer, *(widened(source, job.sources) for source in named)]
        numbered: dict[tuple[str, int], int] = {}
        sources = [
            numbered.setdefault((source_of(url, roots), rank(url, apart)), len(numbered)) for url in numbers
        ]
        self.addresses = pl.DataFrame(
            [list(numbers), sources, [rank(url, prefer) for url in numbers]],
            {"url": pl.String, "source": pl.UInt32, "rank": pl.UInt32},
            orient="col",
        )
        self.totals = int(pages.unique("address", keep="last")["totals"].sum())  # rows that were left out
        pages = pages.with_columns(source=self.addresses["source"].gather(pages["address"]))
        self.pages = pages.select(
            "address", "source", "recipe", "worker", "subtask", language=_languages(pages)
        )
        page_of_line = pages.with_row_index("page").filter(pl.col("rows") > 0)
        self.lines = page_of_line.select(pl.col("page").repeat_by("rows").explode()).with_row_index("line")

    def take(self, column: Column) -> pl.DataFrame:
        """Hand over a column's claims, in order, each with either a `value` or a `reason`."""
        claims = self._take(column.name)
        claims = claims.with_columns(
            source=self.addresses["source"].gather(claims["address"]),
            language=self.pages["language"].gather(claims["page"]),
        )
        claims = _with_context(claims, column)
        # A text is read by itself. Other values are read with all those of their source.
        parts = claims.iter_slices(_CLAIMS_AT_A_TIME) if column.type == "text" and claims.height else [claims]
        readings = pl.concat((_readings(part, column, self._convert) for part in parts), rechunk=True)
        return (
            _sharing_quotes(claims)
            .hstack(readings)
            .select(
                "line",
                "page",
                "address",
                "text",
                "quote",
                "place",
                "value",
                doubt=pl.concat_str("doubt", "unsure", separator="; ", ignore_nulls=True).replace("", None),
                reason=pl.coalesce("reason", "problem"),
            )
        )

    def leftovers(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """Claims for columns that nobody took."""
        for name in sorted(self._claims):
            yield (
                name,
                self._take(name).with_columns(pl.col("reason").fill_null("the job has no such column")),
            )

    def _take(self, name: str) -> pl.DataFrame:
        parts = [pl.DataFrame(schema=_CLAIMS), *self._claims.pop(name, [])]
        return pl.concat(parts, rechunk=True).cast({pl.Categorical: pl.String})

    def _load(self, board: Board, pages: pl.DataFrame, numbers: dict[str, int]) -> None:
        waiting: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        count = first_line = 0
        stored = zip(pages["address"], pages["rows"], board.claims(pages["offset"]), strict=True)
        for number, (own, lines, claims) in enumerate(stored):
            for row, column, text, quote, url, doubt, reason, place in claims:
                address = own if url is None else numbers.setdefault(url, len(numbers))
                waiting[column].append((first_line + row, number, address, text, quote, doubt, reason, place))
                if (count := count + 1) % _CLAIMS_AT_A_TIME == 0:
                    self._keep(waiting)
            first_line += lines
        self._keep(waiting)

    def _keep(self, waiting: dict[str, list[tuple[Any, ...]]]) -> None:
        for column, rows in waiting.items():
            frame = pl.DataFrame(list(zip(*rows, strict=True)), _CLAIMS, orient="col")
            self._claims[column].append(
                _sharing_quotes(frame.with_columns(pl.col("quote").fill_null(pl.col("text"))))
            )
        waiting.clear()


def _pages_of(board: Board, numbers: dict[str, int]) -> pl.DataFrame:
    fields = attrgetter(*list(_PAGES)[1:])
    pages = ((numbers.setdefault(page.url, len(numbers)), *fields(page)) for page in board.each_page())
    parts = [pl.DataFrame(schema=_PAGES)]
    while some := list(islice(pages, _CLAIMS_AT_A_TIME)):
        parts.append(pl.DataFrame(list(zip(*some, strict=True)), _PAGES, orient="col"))
    return pl.concat(parts, rechunk=True)


def _languages(pages: pl.DataFrame) -> pl.Series:
    """A page that states no language is read in its source's usual one."""
    stated = pages.select("source", pl.col("language").str.to_lowercase().replace("", None))
    counts = stated.drop_nulls().group_by("source", "language", maintain_order=True).len()
    usual = counts.sort("len", descending=True, maintain_order=True).unique("source", keep="first")
    both = stated.join(usual, "source", "left", maintain_order="left")
    return both.select(pl.coalesce("language", "language_right", pl.lit(""))).to_series()


def _with_context(claims: pl.DataFrame, column: Column) -> pl.DataFrame:
    """What else typing depends on: the quote `around` a number, and the `notes` of the place."""
    around = notes = pl.lit("")
    language = pl.col("language")
    if column.type in ("number", "integer"):
        around = pl.when(pl.col("quote") != pl.col("text")).then("quote").otherwise(around)
    if column.type in ("number", "integer", "date"):
        notes = pl.col("place").str.extract(r"(\^.*)").fill_null("")
        language = pl.coalesce(pl.col("place").str.extract(r"\^locale=([^^]+)"), language)
    return claims.with_columns(around=around, notes=notes, language=language)


def _sharing_quotes(claims: pl.DataFrame) -> pl.DataFrame:
    """Most quotes are the text itself, and then the two columns can be one in memory."""
    return claims.with_columns(quote="text") if claims["quote"].equals(claims["text"]) else claims


def _readings(claims: pl.DataFrame, column: Column, convert: bool) -> pl.DataFrame:
    """For each claim its value, problem and doubt."""
    # Each source in each language has its own way to write numbers and dates.
    on = ["source", "language", "text", "around", "notes"]
    texts = (
        claims.select(*on, "reason")
        .filter(pl.col("reason").is_null())
        .drop("reason")
        .unique(maintain_order=True)
    )
    texts = texts.sort("source", "language", maintain_order=True)
    readings = texts.hstack(_read(texts, column, convert))
    return claims.select(on).join(readings, on=on, how="left", maintain_order="left").drop(on)


def _read(texts: pl.DataFrame, column: Column, convert: bool) -> pl.DataFrame:
    values, problems, doubts = [], [], []
    remaining = iter(texts["text"].to_list())
    contexts = map(context_of, texts["around"].to_list(), texts["notes"].to_list())
    for _, language, count in texts.group_by("source", "language", maintain_order=True).len().iter_rows():
        own = list(islice(remaining, count))
        for value, problem, doubt in read_column(
            own, column, language, list(islice(contexts, count)), convert
        ):
            values.append(value)
            problems.append(problem or ("it holds no value" if value is None else None))
            doubts.append(doubt or None)
    schema = {"value": DTYPES[column.type], "problem": pl.String(), "unsure": pl.String()}
    return pl.DataFrame([values, problems, doubts], schema, orient="col")
