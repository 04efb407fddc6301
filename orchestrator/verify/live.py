"""The cells against the sites as they are now."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from orchestrator.credentials.use import take_tokens
from orchestrator.tasks.recipes import recipe_named
from orchestrator.verify.problems import Problem, Verification, shown
from orchestrator.verify.saved import Cited, Copy, by_page, copies_of, locate, open_store
from skills.recipe import Layout
from workboard.board import Board
from workboard.merge.cells import FILLING
from workers.addresses import source_url
from workers.extract.cuts import SlowPattern
from workers.extract.document import Document
from workers.extract.nodes import squash
from workers.extract.quotable import quotable_text
from workers.extract.records import find_records
from workers.extract.replay import read_record
from workers.fetch.client import Web, WebSettings
from workers.fetch.pages import Pages
from workers.page import FetchFailed

LANES = 8
_NEIGHBOURS = 40  # characters on each side that tell one place of a quote from another
Texts = dict[str, str]


async def check_live(
    board: Board, evidence: pl.DataFrame, verification: Verification, home: Path, settings: WebSettings
) -> None:
    job, settings = take_tokens(board.job, settings)
    sources = list(map(source_url, job.sources))
    pending = by_page(evidence.filter(pl.col("status").is_in(FILLING)))
    problems: list[Problem] = []

    async def lane(pages: Pages) -> None:
        for url, cited in pending:
            saved = copies_of(store, url)
            if isinstance(saved, str):
                continue  # the offline check has said so
            pages.trust([url])
            try:
                now = await (pages.rendered() if saved[0].rendered else pages).open(url)
            except FetchFailed as failure:
                rows = len({each.row for each in cited})
                problems.append(Problem("unreachable", url, f"{failure.reason}; rows not checked: {rows:,}"))
                continue
            verification.live_pages += 1
            problems.extend(_changes(board, url, cited, saved, now))

    with open_store(board.folder) as store:
        async with Web(sources, None, home, settings) as web, asyncio.TaskGroup() as lanes:
            pages = Pages(web)
            for _ in range(LANES):
                lanes.create_task(lane(pages))
    verification.problems += sorted(problems, key=lambda problem: (problem.row or 0, problem.where))
    verification.notes += pages.warnings


def _changes(
    board: Board, url: str, cited: list[Cited], saved: list[Copy], now: Document
) -> Iterator[Problem]:
    """A short quote is somewhere on almost any page, so where it can, a cell's recipe reads it again."""
    unsettled = set(cited)
    for digest in dict.fromkeys(each.recipe for each in cited):
        recipe = recipe_named(board, digest)
        rows = defaultdict(list)
        for each in cited:
            if each.recipe == digest and each.status == "chosen":
                rows[each.row].append(each)
        for layout in recipe.layouts if recipe else ():
            before, after = _Records(saved[0].document, layout), _Records(now, layout)
            for claims in rows.values():
                read = [each for each in claims if each in unsettled and before.has(each.column, each.text)]
                if read and after.records:
                    unsettled.difference_update(read)
                    yield from _against_records(url, read, before, after, board.job.key)
    rest = [each for each in cited if each in unsettled]
    places, new = locate(rest, saved), now.visible_text.replace("\n", " ")
    flat = {copy.document: copy.document.visible_text.replace("\n", " ") for copy in saved if rest}
    for each in rest:
        quote = squash(each.quote)
        gone = quotable_text(now).part_with(quote) is None
        document, start = places.get(each, (saved[0].document, "unplaced"))
        if not gone and isinstance(start, int):
            old = flat[document]
            passage = old[max(start - _NEIGHBOURS, 0) : start + len(quote) + _NEIGHBOURS]
            gone = passage not in new and new.count(quote) < old.count(quote)
        if gone:
            yield Problem("changed", url, f"{shown(quote)} is no longer in its place", each.row, each.column)


class _Records:
    """What a layout reads on one page, leaving out what came with the link to it."""

    def __init__(self, document: Document, layout: Layout) -> None:
        readings = [reading for reading in layout.readings if reading.place.scope != "entry"]
        fits = not layout.fits or document.select(layout.fits)
        try:
            claims = [read_record(r, readings) for r in find_records(document, layout.records) if fits]
        except SlowPattern:
            claims = []
        self.records: list[Texts] = [{name: claim.text for name, claim in row.items()} for row in claims]
        self._holders: dict[tuple[str, str], list[Texts]] = defaultdict(list)
        for record in self.records:
            for cell in record.items():
                self._holders[cell].append(record)

    def has(self, column: str, text: str) -> bool:
        return (column, text) in self._holders

    def with_all(self, cells: Texts) -> list[Texts]:
        fewest = min((self._holders.get(cell, []) for cell in cells.items()), key=len, default=self.records)
        return [record for record in fewest if cells.items() <= record.items()]


def _against_records(
    url: str, claims: list[Cited], before: _Records, after: _Records, key: Sequence[str]
) -> Iterator[Problem]:
    cells = {each.column: each.text for each in claims}
    if after.with_all(cells):
        return
    # The row is known by its key, or else by those of its values that no other record had.
    own = (before.with_all(cells) or [cells])[0]
    names = [{name: own[name] for name in key if name in own}]
    if not names[0]:
        names = [{name: text} for name, text in own.items() if len(before.with_all({name: text})) == 1]
    if len(before.records) == len(after.records) == 1:
        names = [{}]
    candidates = [record for name in names for record in after.with_all(name)]
    if not candidates:
        yield Problem("changed", url, "the row is no longer on this page", claims[0].row)
        return
    shared = Counter({at: len(cells.items() & record.items()) for at, record in enumerate(candidates)})
    nearest = candidates[shared.most_common(1)[0][0]]
    for each in claims:
        if (text := nearest.get(each.column)) != each.text:
            yield Problem("changed", url, f"was {shown(each.text)}, now {shown(text)}", each.row, each.column)
