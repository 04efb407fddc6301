"""The journal's claims as typed frames, one for each column.

A `line` is one row as one page states it. Lines are numbered in the table's order.
Pages, addresses and sources are held as numbers, so that millions of claims stay small.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from workboard.board import Board
from workboard.claims import context_of
from workboard.job import Column
from workboard.job.sources import local_roots, rank, source_of, widened
from workboard.state import StoredPage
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
        "doubt": pl.String(),
        "reason": pl.String(),
        "place": pl.String(),
    }
)
_CLAIMS_AT_A_TIME = 20_000
_UNIT_COLUMN = re.compile(
    r"(?i)(?:.*[ _])?(?:units?|currency|uom|einheit|währung|unité|devise|moneda|unidad)(?:[ _](?:code|of.*))?"
)


class ClaimFrames:
    def __init__(self, board: Board, prefer: Sequence[str]) -> None:
        pages = board.pages()
        self._numbers: dict[str, int] = {}
        self._claims: dict[str, list[pl.DataFrame]] = defaultdict(list)
        own_addresses = [self._number(page.url) for page in pages]
        self._load(board, pages)

        job = board.job
        # Beside a column for the unit, each amount must stay in its own.
        self._convert = not any(c.type == "text" and _UNIT_COLUMN.fullmatch(c.name) for c in job.columns)
        roots = local_roots(job.sources)
        # Parts of one host that the job ranks or joins are separate sources, each with its own spellings.
        named = [*job.found_on, *(column.source for column in job.columns if column.source)]
        apart = [*prefer, *(widened(source, job.sources) for source in named)]
        numbered: dict[tuple[str, int], int] = {}
        sources = [
            numbered.setdefault((source_of(url, roots), rank(url, apart)), len(numbered))
            for url in self._numbers
        ]
        self.addresses = pl.DataFrame(
            [list(self._numbers), sources, [rank(url, prefer) for url in self._numbers]],
            {"url": pl.String, "source": pl.UInt32, "rank": pl.UInt32},
            orient="col",
        )
        page_sources = [sources[address] for address in own_addresses]
        self.pages = pl.DataFrame(
            {
                "address": pl.Series(own_addresses, dtype=pl.UInt32),
                "source": pl.Series(page_sources, dtype=pl.UInt32),
                "language": pl.Series(_languages(pages, page_sources), dtype=pl.String),
                "recipe": pl.Series([page.recipe for page in pages], dtype=pl.String),
                "worker": pl.Series([page.worker for page in pages], dtype=pl.String),
                "subtask": pl.Series([page.subtask for page in pages], dtype=pl.String),
            }
        )
        page_of_line = [number for number, page in enumerate(pages) for _ in range(page.rows)]
        self.lines = pl.DataFrame({"page": pl.Series(page_of_line, dtype=pl.UInt32)}).with_row_index("line")

    def take(self, column: Column) -> pl.DataFrame:
        """Hand over a column's claims, in order, each with either a `value` or a `reason`."""
        claims = self._take(column.name)
        claims = claims.with_columns(
            source=self.addresses["source"].gather(claims["address"]),
            language=self.pages["language"].gather(claims["page"]),
        )
        claims = _with_context(claims, column)
        # Each source in each language has its own way to write numbers and dates.
        on = ["source", "language", "text", "around", "notes"]
        texts = claims.filter(pl.col("reason").is_null()).select(on).unique(maintain_order=True)
        texts = texts.sort("source", "language", maintain_order=True)
        readings = texts.hstack(_read(texts, column, self._convert))
        return claims.join(readings, on=on, how="left", maintain_order="left").select(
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

    def leftovers(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """Claims for columns that nobody took."""
        for name in sorted(self._claims):
            yield (
                name,
                self._take(name).with_columns(pl.col("reason").fill_null("the job has no such column")),
            )

    def _take(self, name: str) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema=_CLAIMS), *self._claims.pop(name, [])], rechunk=True)

    def _number(self, url: str) -> int:
        return self._numbers.setdefault(url, len(self._numbers))

    def _load(self, board: Board, pages: Sequence[StoredPage]) -> None:
        waiting: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        count = first_line = 0
        for number, (page, claims) in enumerate(zip(pages, board.claims(pages), strict=True)):
            own = self._numbers[page.url]
            for row, column, text, quote, url, *others in claims:
                address = own if url is None else self._number(url)
                waiting[column].append((first_line + row, number, address, text, quote, *others))
            first_line += page.rows
            count += len(claims)
            if count >= _CLAIMS_AT_A_TIME or number == len(pages) - 1:
                for column, rows in waiting.items():
                    frame = pl.DataFrame(list(zip(*rows, strict=True)), _CLAIMS, orient="col")
                    self._claims[column].append(frame.with_columns(pl.col("quote").fill_null(pl.col("text"))))
                waiting.clear()
                count = 0


def _languages(pages: Sequence[StoredPage], sources: Sequence[int]) -> list[str]:
    """A page that states no language is read in its source's usual one."""
    counts = Counter((source, page.language.lower()) for page, source in zip(pages, sources, strict=True))
    usual: dict[int, str] = {}
    for (source, language), _ in counts.most_common():
        if language:
            usual.setdefault(source, language)
    return [page.language.lower() or usual.get(s, "") for page, s in zip(pages, sources, strict=True)]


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
