"""Which lines of which pages are the same row of the table."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from workboard.job import Column, Job
from workboard.merge.frames import ClaimFrames
from workboard.values.folding import fold_spelling

Key = tuple[str, ...]


def assign_rows(frames: ClaimFrames, claims: Mapping[str, pl.DataFrame], job: Job) -> pl.Series:
    """For each line its row in the table, or null if it has no place there."""
    lines = _by_key(frames, claims, job) if job.key else _by_page(frames, claims)
    rows = lines.select("line", row=(pl.col("first").rank("dense") - 1).cast(pl.UInt32))
    return frames.lines.join(rows, on="line", how="left", maintain_order="left")["row"]


def count_key_clashes(frames: ClaimFrames, claims: Mapping[str, pl.DataFrame], rows: pl.Series) -> int:
    """How many lines were folded into a different line of their own page."""
    lines = frames.lines.with_columns(row=rows).drop_nulls("row")
    lines = lines.filter(pl.len().over("page", "row") > 1)
    if lines.is_empty():
        return 0
    lines, values = _with_values(lines, list(claims.values()))
    return lines.n_unique(["page", "row", *values]) - lines.n_unique(["page", "row"])


def folded(texts: pl.Series, fold: Callable[[str], str] = fold_spelling) -> pl.Series:
    distinct = texts.drop_nulls().unique()
    return texts.replace(distinct, pl.Series([fold(text) for text in distinct], dtype=pl.String))


def key_texts(table: pl.DataFrame, key: Sequence[str]) -> list[Key]:
    """Each row's key as text, with "" for an unknown part."""
    parts = [table[name].cast(pl.String).fill_null("") for name in key]
    return list(zip(*parts, strict=True)) if parts else [()] * table.height


def match_keys(wanted: Sequence[Key], held: Sequence[Key], columns: Sequence[Column]) -> list[list[int]]:
    """For each wanted key, its places among those held. Spellings meet unless either side has two of them."""

    def loose(key: Key) -> Key:
        parts = zip(key, columns, strict=True)
        return tuple(fold_spelling(part) if column.type == "text" else part for part, column in parts)

    places: dict[Key, list[int]] = {}
    for place, key in enumerate(held):
        places.setdefault(key, []).append(place)
    spellings: dict[Key, list[Key]] = {}
    for key in places:
        spellings.setdefault(loose(key), []).append(key)
    asked = Counter(map(loose, set(wanted)))

    def find(key: Key) -> list[int]:
        near = spellings.get(loose(key), [])
        return places[near[0]] if len(near) == asked[loose(key)] == 1 else places.get(key, [])

    return [find(key) if any(key) else [] for key in wanted]


def _with_values(lines: pl.DataFrame, columns: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, list[str]]:
    """Add what each line says in each column. The names are ours: a user's could clash with `line`."""
    names = [f"value{number}" for number in range(len(columns))]
    for name, claims in zip(names, columns, strict=True):
        values = claims.select("line", pl.col("value").alias(name), doubted=pl.col("doubt").is_not_null())
        values = values.sort("doubted", maintain_order=True).unique("line", keep="first").drop("doubted")
        lines = lines.join(values, on="line", how="left", maintain_order="left")
    return lines, names


def _by_key(frames: ClaimFrames, claims: Mapping[str, pl.DataFrame], job: Job) -> pl.DataFrame:
    lines, key = _with_values(frames.lines, [claims[name] for name in job.key])
    lines = lines.filter(pl.any_horizontal(pl.col(key).is_not_null()))
    lines = lines.with_columns(first=pl.col("line").min().over(key))
    spelled = [part for part, name in zip(key, job.key, strict=True) if job.column(name).type == "text"]
    lines = lines.with_columns(source=frames.pages["source"].gather(lines["page"]))
    if not spelled or lines["source"].n_unique() < 2:
        return lines
    lines = lines.with_columns(folded(lines[part]) for part in spelled)
    # A source that lists two spellings knows two things, and then only exact keys can be trusted.
    lines = lines.with_columns(several=pl.col("first").n_unique().over(*key, "source") > 1)
    ambiguous = pl.col("several").any().over(key)
    return lines.with_columns(
        first=pl.when(ambiguous).then("first").otherwise(pl.col("line").min().over(key))
    )


def _by_page(frames: ClaimFrames, claims: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """With no key, only two readings of one page are compared, on the columns that both of them fill."""
    filled = pl.concat([frame["line"] for frame in claims.values()] or [frames.lines["line"].clear()])
    lines = frames.lines.filter(pl.col("line").is_in(filled.unique().implode()))
    lines = lines.with_columns(address=frames.pages["address"].gather(lines["page"]))
    lines = lines.with_columns(first="line", reread=pl.col("page").n_unique().over("address") > 1)
    if not lines["reread"].any():
        return lines
    again, values = _with_values(lines.filter("reread"), list(claims.values()))
    for name in values:
        again = again.with_columns(read=pl.col(name).is_not_null().any().over("page"))
        again = again.with_columns(pl.when(pl.col("read").all().over("address")).then(name).alias(name))
    # Equal rows of one reading stay apart: the nth of them meets the nth of the other reading.
    again = again.with_columns(nth=pl.col("line").cum_count().over("page", *values))
    again = again.with_columns(
        first=pl.when(pl.any_horizontal(pl.col(values).is_not_null()))
        .then(pl.col("line").min().over("address", "nth", *values))
        .otherwise("line")
    )
    return pl.concat([part.select("line", "first") for part in (lines.filter(~pl.col("reread")), again)])
