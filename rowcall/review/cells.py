"""The table and its evidence, in the form that the page's script reads."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from orchestrator.verify.run import Verification
from orchestrator.verify.saved import USERS_OWN, by_page, copies_of, locate, open_store
from rowcall.review.disclosure import Disclosure
from workboard.job import Job
from workboard.merge.cells import FILLING
from workers.extract.document import Document
from workers.extract.nodes import squash

CHUNK_ROWS = 500  # the page unpacks evidence only for the rows that are looked at
CLAIMS_SHOWN = 40  # of one cell: a total can have a whole column behind it
AROUND = 160  # characters kept on each side of a quote
DOUBTFUL, DISPUTED, COMPUTED, OWN, FAILED, TICKED = 1, 2, 4, 8, 16, 32  # as in basics.js
STANDING = pl.col("status").replace_strict({"agrees": 2, "conflict": 1}, default=0)  # the order of claims


def columns_of(
    table: pl.DataFrame, evidence: pl.DataFrame, job: Job, verification: Verification
) -> list[dict[str, Any]]:
    status = pl.col("status")
    fills = status.is_in([*FILLING, *USERS_OWN])
    tests = {
        DOUBTFUL: fills & (pl.col("doubt") != ""),
        DISPUTED: status == "conflict",
        COMPUTED: status == "computed",
        OWN: status.is_in(USERS_OWN),
    }
    marks = [(flag, *cell) for flag, test in tests.items() for cell in _cells(evidence.filter(test))]
    marks += [(FAILED, problem.row, problem.column) for problem in verification.problems if problem.column]
    flags = {name: [0] * table.height for name in table.columns}
    for flag, row, name in marks:
        if name in flags and row < table.height:
            flags[name][row] |= flag
    # A person's word settles a dispute. If a page says the same, it is a tick.
    corrected = evidence.filter(status="corrected")
    ticked = set(_cells(corrected.join(evidence.filter(status="agrees"), ["row", "column"], "semi")))
    for row, name in _cells(corrected):
        if name in flags and row < table.height:
            flags[name][row] = flags[name][row] & FAILED | (TICKED if (row, name) in ticked else OWN)
    described = {column.name: column for column in job.columns}
    return [
        {
            "name": column.name,
            "description": described[column.name].description if column.name in described else "",
            "type": described[column.name].type if column.name in described else None,
            "kind": "number" if column.dtype.is_numeric() else "date" if column.dtype == pl.Date else "text",
            "key": column.name in job.key,
            "filled": column.count(),
            "values": texts_of(column),
            "flags": flags[column.name],
        }
        for column in table
    ]


def _cells(evidence: pl.DataFrame) -> list[tuple[Any, ...]]:
    return evidence.select("row", "column").unique().rows()


def texts_of(column: pl.Series) -> list[str | None]:
    """Numbers go as text too: a browser would round an integer of over 15 digits."""
    if not column.dtype.is_float():
        return column.cast(pl.String).to_list()
    exact = [None if value is None else Decimal(repr(value)).normalize() for value in column]
    places = max((len(f"{number:f}".partition(".")[2]) for number in exact if number), default=0)
    # Prices line up, and nothing is ever rounded.
    form = f".{places}f" if places <= 3 else "f"
    return [None if number is None else format(number, form) for number in exact]


@dataclass
class _Chunk:
    # Row, column, url, fetch time, quote, text, recipe, worker, doubt, status, and the quote's place: its
    # part of the page and, if its surroundings are shown, its excerpt and its start there. A null text is
    # the quote.
    claims: list[list[Any]] = field(default_factory=list)
    excerpts: list[tuple[str, bool, bool]] = field(default_factory=list)  # whether it was cut, at each end
    more: list[tuple[Any, ...]] = field(default_factory=list)  # row, column, claims left out
    withheld: list[tuple[Any, ...]] = field(default_factory=list)  # row, column, inputs that are not shown


def evidence_chunks(folder: Path, disclosure: Disclosure) -> Iterator[tuple[int, dict[str, Any]]]:
    evidence = disclosure.evidence.sort("row", STANDING, maintain_order=True)
    kept = pl.int_range(pl.len()).over("row", "column") < CLAIMS_SHOWN
    chunks: dict[int, _Chunk] = defaultdict(_Chunk)
    for left_out in evidence.filter(~kept).group_by("row", "column", maintain_order=True).len().iter_rows():
        chunks[left_out[0] // CHUNK_ROWS].more.append(left_out)
    for inputs in disclosure.withheld_inputs.sort("row", "column").iter_rows():
        chunks[inputs[0] // CHUNK_ROWS].withheld.append(inputs)
    doubts = evidence["doubt"].unique().to_list()
    evidence = evidence.filter(kept).with_columns(pl.col("doubt").replace(doubts, disclosure.remarks(doubts)))
    for own in evidence.filter(pl.col("status").is_in(USERS_OWN)).iter_rows(named=True):
        claim = [own["row"], own["column"], own["url"], None, own["quote"], own["text"], "", "", own["doubt"]]
        chunks[own["row"] // CHUNK_ROWS].claims.append([*claim, own["status"]])
    with open_store(folder) as store:
        for url, cited in by_page(evidence):
            found = copies_of(store, url)
            copies = [] if isinstance(found, str) else found
            fetched = round(copies[0].fetched_at) if copies else None
            # A copy that an earlier run left may have been read with a login.
            surrounds = disclosure.shows_surroundings(url) and not store.earlier(url)
            address = disclosure.address(url)
            placed: dict[tuple[int, Document], list[tuple[int, list[Any]]]] = defaultdict(list)
            places = locate(cited, copies)
            for each in cited:
                quote, number = disclosure.quote(squash(each.quote), each.text), each.row // CHUNK_ROWS
                text = None if each.text == quote else each.text
                claim = [each.row, each.column, each.url.replace(url, address), fetched, quote, text]
                claim += each.recipe, each.worker, each.doubt, each.status
                chunks[number].claims.append(claim)
                if each not in places:
                    continue
                document, start = places[each]
                if not isinstance(start, int):
                    claim.append(start)  # what stands beside an attribute or a JSON value can be a token
                elif surrounds:
                    placed[number, document].append((start, claim))
                else:
                    claim.append("text")
            for (number, document), claims in placed.items():
                _add_excerpts(chunks[number], document.visible_text, claims)
    return ((number, vars(chunks[number])) for number in sorted(chunks))


def _add_excerpts(chunk: _Chunk, text: str, claims: list[tuple[int, list[Any]]]) -> None:
    """Quotes that stand close together share one excerpt, so that no text is stored twice."""
    spans: list[list[int]] = []
    for at, claim in sorted(claims, key=lambda pair: pair[0]):
        start, end = max(at - AROUND, 0), at + len(claim[4]) + AROUND
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
        claim += "text", len(chunk.excerpts) + len(spans) - 1, at - spans[-1][0]
    chunk.excerpts += ((text[start:end], start > 0, end < len(text)) for start, end in spans)
