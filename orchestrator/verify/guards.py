"""Cells that do not fit their column, or the list that linked to their page. No I/O.

These checks know nothing but the table and the lists, so a wrong value that looks like its neighbours passes.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from workboard.job import Job
from workboard.merge.cells import MergedTable
from workboard.transform.result import Doubt
from workers.extract.nodes import squash

MIN_VALUES = 20  # fewer do not show what is usual
RULE = 0.9  # the share of a column that makes something its rule
RARE = 0.03
FAR = 10.0  # times beyond the rest of the column
FAR_DAYS = 50 * 365
MANY_CLAIMS = 200_000

_TAG = re.compile(r"<[^>]*>")
_SAID, _BEGUN, _UNSAID = range(3)  # what a list does with a text of a page that it links to


class _Habit(NamedTuple):
    """What is usual in a column."""

    form: str | None
    words: list[str]


def outliers(merged: MergedTable, job: Job) -> list[Doubt]:
    """Each source is judged by itself, since each has its own way to write things."""
    claims = merged.claims.select("row", "column", "url", "text", "recipe", "status")
    judged = [column.name for column in job.columns if column.type not in ("boolean", "url")]
    # A large table's profiles are made twice, since all together they take more memory than its evidence.
    kept = list(_profiles(claims, judged)) if claims.height < MANY_CLAIMS else None
    habits: defaultdict[str, dict[str, _Habit]] = defaultdict(dict)
    for recipe, name, column in kept or _profiles(claims, judged):
        habits[recipe][name] = _Habit(_rule(column, "form"), _vocabulary(column))
    doubts: list[Doubt] = []
    for recipe, name, column in kept or _profiles(claims, judged):
        found: dict[int, Doubt] = {}
        for odd, reason in _tests(name, column, habits[recipe], merged.table[name].gather(column["row"])):
            for row, url, text in (
                column.filter(odd).select("row", "url", "text").iter_rows() if odd.any() else ()
            ):
                found.setdefault(row, Doubt(name, url, text, reason))
        # So many exceptions are no exceptions.
        if len(found) <= (1 - RULE) * column.height:
            doubts += found.values()
    return doubts


def _profiles(claims: pl.DataFrame, names: Sequence[str]) -> Iterator[tuple[str, str, pl.DataFrame]]:
    for name in names:
        for cells in _profile(claims.filter(column=name, status="chosen")).partition_by("recipe"):
            if cells.height >= MIN_VALUES:
                yield cells["recipe"][0], name, cells


def _profile(column: pl.DataFrame) -> pl.DataFrame:
    """`form` is a text with its words and numbers blanked out, and `code` keeps the count of digits."""
    worded = pl.col("text").str.replace_all(r"\p{L}+(?:[ _'’-]\p{L}+)*", "a")
    return column.with_columns(
        form=worded.str.replace_all(r"[-−+]?\d+(?:[.,]\d+)*", "9"), code=worded.str.replace_all(r"\d", "9")
    ).with_columns(pl.len().over("recipe", name).alias(f"same_{name}") for name in ("text", "form", "code"))


def _tests(
    name: str, column: pl.DataFrame, habits: dict[str, _Habit], values: pl.Series
) -> Iterator[tuple[pl.Series, str]]:
    alone, rare_form = column["same_text"] <= 2, column["same_form"] <= max(RARE * column.height, 1)
    own_form, words = habits[name]
    has_rare_form, has_lone_text = rare_form.any(), alone.any()
    is_prose = values.dtype == pl.String and own_form in (None, "a")
    for other_name, (form, other_words) in habits.items():
        reason = f"it looks like a value of {other_name}"
        # Names and titles hold words and numbers in any order, and a bare number is at home in most columns.
        if (
            has_rare_form
            and form
            and other_name != name
            and not (is_prose and "a" in form)
            and (own_form or form != "9")
        ):
            yield rare_form & (column["form"] == form), reason
        if has_lone_text and words and other_name != name and not values.dtype.is_numeric():
            yield alone & column["text"].is_in(other_words), reason
    if values.dtype == pl.String:
        code = _rule(column, "code")
        if code and "999" in code and code.strip("9"):
            yield column["code"] != code, "its form is unlike the rest of its column"
        if has_lone_text and words:
            cuts = [word[:end] for word in words for end in range(2, len(word) - 1) if _in_a_word(word, end)]
            yield alone & column["text"].is_in(cuts), "it looks like a common value cut short"
    elif (far := _far_out(values)) is not None:
        yield far, "it is far from the rest of its column"


def _in_a_word(text: str, at: int) -> bool:
    return text[at - 1 : at + 1].isalpha() and text[at].islower()


def _rule(column: pl.DataFrame, name: str) -> str | None:
    usual = column[name].filter(column[f"same_{name}"] >= RULE * column.height)
    return str(usual[0]) if len(usual) else None


def _vocabulary(column: pl.DataFrame) -> list[str]:
    """The values of a column that repeats a few short ones; empty for any other."""
    common = column["text"].filter((column["same_text"] >= 3) & (column["text"].str.len_chars() <= 60))
    if len(common) < RULE * column.height or 5 * common.n_unique() > column.height:
        return []
    return common.unique().to_list()


def _far_out(values: pl.Series) -> pl.Series | None:
    """Beyond a wide gap, so that the long tail of prices or populations is not doubted."""
    if values.dtype == pl.Date:
        scale, gap = values.cast(pl.Int64).cast(pl.Float64), float(FAR_DAYS)
    elif values.dtype.is_numeric():
        # Zero is an honest value in most columns, and has no place on this scale.
        scale, gap = values.cast(pl.Float64).abs().replace(0.0, None).log(FAR), 1.0
    else:
        return None
    ordered = scale.drop_nulls().sort()
    if len(ordered) < MIN_VALUES:
        return None
    lower, upper = ordered[len(ordered) // 4], ordered[3 * len(ordered) // 4]
    body = ordered.filter(ordered.is_between(lower - 3 * (upper - lower), upper + 3 * (upper - lower)))
    stretch = (ordered.diff().fill_null(0) > gap).cum_sum()  # of values with no wide gap among them
    first, last = (stretch.filter(ordered == end)[0] for end in (body[0], body[-1]))
    joined = ordered.filter(stretch.is_between(first, last))
    return ~scale.is_between(joined[0], joined[-1]).fill_null(True)


class Listing(NamedTuple):
    """A list page, and the cells of the pages that it links to."""

    markup: str
    cells: pl.Series  # their places among the claims


def unlike_their_entries(claims: pl.DataFrame, listings: Iterable[Listing]) -> list[Doubt]:
    """Where lists repeat nearly all of a column's values, the ones that their list does not have."""
    places, marks = [], bytearray()
    texts, quotes = claims["text"], claims["quote"]
    for markup, cells in listings:
        # Parsing every list again would cost more than all the other checks together.
        pieces = {squash(html.unescape(piece)) for piece in set(_TAG.split(markup))}
        cut = tuple(filter(None, (piece.rstrip(".… ") for piece in pieces if piece.endswith(("…", "...")))))
        places.append(cells)
        marks.extend(
            _SAID if text in pieces or quote in pieces else _BEGUN if text.startswith(cut) else _UNSAID
            for text, quote in zip(texts.gather(cells).to_list(), quotes.gather(cells).to_list(), strict=True)
        )
    if not places:
        return []
    at = pl.concat(places, rechunk=True)
    judged = pl.DataFrame(
        {"at": at, "mark": pl.Series(marks, dtype=pl.UInt8), "column": claims["column"].gather(at)}
    )
    doubts = []
    for (column,), part in judged.group_by("column"):
        is_echoed = (part["mark"] == _SAID).sum() >= RULE * part.height
        if is_echoed and texts.gather(part["at"]).n_unique() >= MIN_VALUES:
            unsaid = claims.select("url", "text")[part.filter(mark=_UNSAID)["at"]]
            reason = "the list that links to its page does not say so"
            doubts += [Doubt(str(column), url, text, reason) for url, text in unsaid.iter_rows()]
    return doubts
