"""Replaying a run with seeded damage, and telling what became of each damaged row."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import polars as pl

from orchestrator.outcome import Outcome
from orchestrator.tracing.compare import Comparison, compare
from orchestrator.tracing.damage import Fault, Kind, changes_for, damaged_page, damaged_rows
from orchestrator.tracing.replayer import Faults, recipes_of, replay_run
from orchestrator.verify.audit import short_pages
from orchestrator.verify.saved import open_store
from workboard.board import Board
from workboard.errors import BadInput
from workboard.merge.cells import MergedTable

# In the page as served; between the saved page and the worker; between the worker and the board.
Stage = Literal["page", "worker", "board"]
Fate = Literal["flagged", "silent", "harmless"]
_PAGE = pl.col("url").str.replace("#.*", "")


class DamagedRow(NamedTuple):
    row: int  # in the undamaged replay
    url: str
    fate: Fate
    changes: dict[str, tuple[Any, Any]] | None  # by column, before and after; None if the row is gone


@dataclass(frozen=True)
class Trial:
    rows: list[DamagedRow]
    comparison: Comparison

    @property
    def fates(self) -> Counter[Fate]:
        return Counter(row.fate for row in self.rows)


class Perturber:
    """Holds an undamaged replay, in `out`/clean, which every trial is compared with."""

    def __init__(self, board: Board, out: Path, clean: Outcome, checks: bool) -> None:
        self.clean = clean
        self.rows_left_out = (
            board.row_count() - clean.rows_read
        )  # read by the run, and not by its recipes now
        self._board = board
        self._out = out
        self._checks = checks

    @classmethod
    async def of(cls, folder: Path, out: Path, checks: bool = True) -> "Perturber":
        board = Board.read(folder)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise BadInput(f"{out} is not an empty folder. Choose another --out folder.")
        clean = await replay_run(board, out / "clean", Faults(), checks)
        if not clean.merged.table.height:
            raise BadInput(f"The saved pages in {folder} give no rows, so there is nothing to damage.")
        return cls(board, out, clean, checks)

    async def trial(self, kind: Kind, stage: Stage, rate: float, seed: int) -> Trial:
        """Damages this share of the rows, and at least one."""
        faults = self._faults(kind, rate, random.Random(f"{kind} {seed}"))
        folder = self._out / f"{kind}-{stage}-{rate}-{seed}"
        outcome = await replay_run(self._board, folder, self._faults_at(stage, faults), self._checks)
        tracer = _DamageTracer(self.clean, outcome, folder)
        return Trial([tracer.fate_of(fault) for fault in faults], compare(self._out / "clean", folder))

    def _faults(self, kind: Kind, rate: float, chance: random.Random) -> list[Fault]:
        spelled = [column.name for column in self._board.job.columns if column.type not in ("boolean", "url")]
        cells = self.clean.merged.evidence.filter(pl.col("column").is_in(spelled), status="chosen")
        # Of a row that several pages gave, the page that gave most.
        places = cells.group_by("row", _PAGE, maintain_order=True).agg("column", "text")
        places = places.sort("row", -pl.col("column").list.len().cast(int), maintain_order=True)
        rows = places.unique("row", keep="first", maintain_order=True).rows()
        chance.shuffle(rows)
        faults: list[Fault] = []
        for row, url, columns, said in rows:
            texts = dict(zip(columns, said, strict=True))
            if (changes := changes_for(kind, texts, chance)) != {}:
                faults.append(Fault(row, url, texts, changes))
            if len(faults) >= max(round(rate * len(rows)), 1):
                break
        return sorted(faults, key=lambda fault: fault.row)

    def _faults_at(self, stage: Stage, faults: list[Fault]) -> Faults:
        by_url = defaultdict(list)
        for fault in faults:
            by_url[fault.url].append(fault)
        if stage == "board":
            return Faults(written={url: partial(damaged_rows, faults=its) for url, its in by_url.items()})
        layouts = [layout for recipe in recipes_of(self._board) for layout in recipe.layouts]
        with open_store(self._board.folder) as store:
            saved = ((store.get(url), its) for url, its in by_url.items())
            pages = {page.url: damaged_page(page, layouts, its) for page, its in saved if page}
        return Faults(served=pages) if stage == "page" else Faults(read=pages)


class _DamageTracer:
    """Looks only at what a user is given: the table, its doubts, rejected values, lost pages and notes."""

    def __init__(self, clean: Outcome, damaged: Outcome, folder: Path) -> None:
        self._before = clean.merged.table
        self._rows = damaged.merged.table.rows()
        self._present = set(self._rows)
        known = set(self._before.rows())
        self._new = defaultdict(list)
        for row, url in damaged.merged.evidence.select("row", _PAGE).unique().sort("row").rows():
            if self._rows[row] not in known:
                self._new[url].append(row)
        earlier = set(_marked(clean.merged).select("column", "url", "text").rows())
        marks = _marked(damaged.merged).rows()
        self._marked = {(row, name) for row, name, url, text in marks if (name, url, text) not in earlier}
        self._rejected = _rejections(damaged.merged) - _rejections(clean.merged)
        self._named = {failure.url for failure in damaged.failures}
        self._named |= {page.url for page, _ in short_pages(Board.read(folder).pages())}
        self._says_short = damaged.stop_reason == "rows_missing" != clean.stop_reason

    def fate_of(self, fault: Fault) -> DamagedRow:
        before = self._before.row(fault.row)
        if before in self._present:
            return DamagedRow(fault.row, fault.url, "harmless", {})
        rejected = {column for column, url, _ in self._rejected if url == fault.url}
        row = None if fault.changes is None else self._counterpart(before, fault.url)
        if row is None:
            told = self._says_short or fault.url in self._named or bool(fault.changes and rejected)
            return DamagedRow(fault.row, fault.url, "flagged" if told else "silent", None)
        cells = zip(self._before.columns, before, self._rows[row], strict=True)
        changes = {name: (was, now) for name, was, now in cells if was != now}
        told = any(
            (row, name) in self._marked or (now is None and (name, fault.url, text) in self._rejected)
            for name, (_, now) in changes.items()
            for text in [(fault.changes or {}).get(name)]
        )
        return DamagedRow(fault.row, fault.url, "flagged" if told else "silent", changes)

    def _counterpart(self, before: tuple[Any, ...], url: str) -> int | None:
        """The page's new row that has most of these values, in whichever columns."""
        shared = {row: len(set(before) & set(self._rows[row]) - {None}) for row in self._new[url]}
        return max(shared, key=shared.__getitem__, default=None)


def _marked(merged: MergedTable) -> pl.DataFrame:
    marked = merged.evidence.filter((pl.col("doubt") != "") | (pl.col("status") == "conflict"))
    return marked.select("row", "column", "url", "text")


def _rejections(merged: MergedTable) -> set[tuple[str, str, str]]:
    return set(merged.rejected.select("column", _PAGE, "text").rows())
