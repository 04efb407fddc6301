"""Why a run missed: each error traced through what was planned, opened, read and merged."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple

from orchestrator.evaluation.gold import Gold, Key, spread
from orchestrator.evaluation.results import Trial
from orchestrator.evaluation.score import Miss
from orchestrator.evaluation.tasks import Task
from orchestrator.planner.replies import SavedPlan
from workboard.board import Board
from workboard.claims import Claim
from workboard.files import TRACE
from workboard.values import Value
from workers.addresses import source_url
from workers.fetch.pages import document_of
from workers.fetch.store import PageStore
from workers.induction.examples import Example, agrees, example_of, folded
from workers.page import FetchFailed

Cause = Literal[
    "never planned", "page not found", "wrong record set", "wrong field", "wrong cut", "wrong merge"
]
MAX_TRACED = 200
HOLDS = 0.75  # the share of a row that a page must show; a list of links shows only the key

_Row = dict[str, Claim]
_Finding = tuple[Cause, str, str]


class Feedback(NamedTuple):
    miss: Miss
    cause: Cause
    why: str
    url: str = ""

    def __str__(self) -> str:
        miss = self.miss
        what = {"missing_row": "is missing", "extra_row": "should not be there"}.get(miss.kind) or (
            f"has {miss.column} {_shown(miss.got)}, not {_shown(miss.wanted)}"
        )
        return f"{_shown(' | '.join(miss.key))} {what}: {self.why}" + (f" ({self.url})" if self.url else "")

    def summary(self) -> dict[str, Any]:
        return {**self.miss._asdict(), "cause": self.cause, "why": self.why, "url": self.url or None}


def trace_causes(task: Task, trial: Trial) -> list[Feedback]:
    """For every miss of a run, or for MAX_TRACED of them from first to last."""
    if trial.error or not trial.score.misses:
        return []
    run = _Run(Gold(task), trial)
    return [Feedback(miss, *run.cause_of(miss)) for miss in spread(trial.score.misses, MAX_TRACED)]


def by_cause(feedback: Sequence[Feedback]) -> dict[Cause, list[Feedback]]:
    """The commonest first."""
    counts = Counter(each.cause for each in feedback)
    return {cause: [each for each in feedback if each.cause == cause] for cause, _ in counts.most_common()}


def _shown(text: str | None) -> str:
    return "empty" if text is None else repr(text if len(text) <= 60 else f"{text[:59]}…")


class _Run:
    def __init__(self, gold: Gold, trial: Trial) -> None:
        self._gold = gold
        self._folder = trial.folder
        self._missing = [miss.key for miss in trial.score.misses if miss.kind == "missing_row"]
        self._gold_keys = {tuple(map(folded, key)) for key in gold.rows}
        with Board.read(trial.folder) as board:
            stored = board.pages()
            self._plan = board.get(SavedPlan)
            self._lost = board.failures()
            self._all_done = all(task.state in ("done", "withdrawn") for task in board.subtasks())
            rows = [{claim.column: claim for claim in row} for row in board.rows()]
        self._read = [(row, "\n".join(folded(c.text) for c in row.values())) for row in rows]
        self._read_urls = dict.fromkeys(page.url for page in stored)

    def cause_of(self, miss: Miss) -> _Finding:
        if miss.kind == "extra_row":
            return self._extra_row(miss.key)
        truth = self._gold.rows[miss.key]
        return self._cell(miss.column, truth) if miss.column else self._missing_row(truth)

    def _missing_row(self, truth: Mapping[str, Value | None]) -> _Finding:
        if same := self._rows_for(truth):
            return "wrong merge", "it was read, then lost in the merge or to a condition", _url(same[0])
        whole, key = self._example(truth), self._example(truth, *self._gold.key)
        for row, text in self._read:
            if self._key_of(row) in self._gold_keys:
                continue
            if (key.marks and key.presence(text) == 1) or whole.presence(text) >= HOLDS:
                return self._misread_key(row, truth)
            if self._is_part_of_key(row, truth) and whole.presence(text) > 0:
                return self._misread_key(row, truth)
        if url := next((url for url, text in self._pages.items() if whole.presence(text) >= HOLDS), ""):
            passed = (
                "the records read there omit it" if url in self._read_urls else "its page was passed over"
            )
            return "wrong record set", passed, url
        return self._on_no_page()

    def _extra_row(self, key: Key) -> _Finding:
        row, text = next(
            (each for each in self._read if self._key_of(each[0]) == tuple(map(folded, key))), ({}, "")
        )
        for truth in (self._gold.rows[missing] for missing in self._missing) if row else ():
            presence = self._example(truth).presence(text)
            if presence >= HOLDS or (presence and self._is_part_of_key(row, truth)):
                return self._misread_key(row, truth)
        return "wrong record set", "the records read include it", _url(row)

    def _misread_key(self, row: _Row, truth: Mapping[str, Value | None]) -> _Finding:
        name = next(
            (name for name in self._gold.key if not self._agrees(row, name, truth)), self._gold.key[0]
        )
        return self._misread(row, name, truth) or ("wrong field", f"{name} came from elsewhere", _url(row))

    def _cell(self, name: str, truth: Mapping[str, Value | None]) -> _Finding:
        rows = self._rows_for(truth)
        claimed = [row for row in rows if name in row]
        url = _url((claimed or rows or [{}])[0])
        if truth[name] is None:
            return "wrong field", "a value was read where there is none", url
        if right := [row for row in claimed if self._agrees(row, name, truth)]:
            if len(right) < len(claimed):
                return "wrong merge", "the right value was read, and another was chosen", right[0][name].url
            return "wrong cut", "the right text was read, and taken in another way", url
        for row in claimed or rows:
            if finding := self._misread(row, name, truth):
                return finding
        subtasks = self._plan.plan.subtasks if self._plan else []
        if subtasks and not claimed and all(each.columns and name not in each.columns for each in subtasks):
            return "never planned", "no subtask of the plan asks for the column", ""
        cell = self._example(truth, *self._gold.key, name)
        for page in (url, *self._pages):
            if cell.presence(self._pages.get(page, "")) == 1:
                return "wrong field", "the value is in a place that was not read", page
        return self._on_no_page()

    def _misread(self, row: _Row, name: str, truth: Mapping[str, Value | None]) -> _Finding | None:
        column = self._gold.job.column(name)
        for other, claim in row.items():
            if (
                other != name
                and agrees(claim.text, truth[name], column)
                and not self._agrees(row, other, truth)
            ):
                return "wrong field", f"the value of {name} went into {other}", claim.url
        if name in row:
            text = folded(row[name].text)
            too_short = column.type == "text" and text in folded(str(truth[name]))
            # A quote may span the whole record, so one that another column shares proves nothing.
            shared = any(
                other != name and folded(c.text) in folded(row[name].quote) for other, c in row.items()
            )
            around = text if shared else folded(row[name].quote)
            if too_short or self._example(truth, name).presence(around) == 1:
                return "wrong cut", f"{name} was cut from {_shown(row[name].quote)}", row[name].url
        return None

    def _on_no_page(self) -> _Finding:
        if self._plan:
            planned = {each.source for each in self._plan.plan.subtasks}
            for source in map(source_url, self._gold.job.redacted()[0].sources) if "" not in planned else ():
                if source not in planned and source not in self._read_urls:
                    return "never planned", "no subtask reads this source", source
        if self._lost:
            lost = self._lost[0]
            return "page not found", f"no opened page holds it, and one was lost: {lost.reason}", lost.url
        if self._plan and self._all_done and self._read:
            return "never planned", "every subtask finished, and none opened a page that holds it", ""
        return "page not found", "no opened page holds it", ""

    @cached_property
    def _pages(self) -> dict[str, str]:
        """The folded text of the pages that were read, and then of those that were only tried."""
        steps = map(json.loads, (self._folder / TRACE).read_bytes().splitlines())
        tried = dict.fromkeys(filter(None, (step["details"].get("url") for step in steps)))
        texts = {}
        with PageStore.open(self._folder) as store:
            for url in self._read_urls | tried:
                with suppress(FetchFailed):
                    if page := store.get(url):
                        document = document_of(page)
                        texts[url] = folded(document.visible_text or str(document.data))
        return texts

    def _rows_for(self, truth: Mapping[str, Value | None]) -> list[_Row]:
        return [
            row for row, _ in self._read if all(self._agrees(row, name, truth) for name in self._gold.key)
        ]

    def _agrees(self, row: _Row, name: str, truth: Mapping[str, Value | None]) -> bool:
        if name not in row or name not in truth:
            return truth.get(name) is None
        return agrees(row[name].text, truth[name], self._gold.job.column(name))

    def _key_of(self, row: _Row) -> Key:
        return tuple(folded(row[name].text) if name in row else "" for name in self._gold.key)

    def _is_part_of_key(self, row: _Row, truth: Mapping[str, Value | None]) -> bool:
        pairs = zip(self._key_of(row), (folded(str(truth[name])) for name in self._gold.key), strict=True)
        return all(len(got) > 2 and (got in wanted or wanted in got) for got, wanted in pairs)

    def _example(self, truth: Mapping[str, Value | None], *names: str) -> Example:
        return example_of("", {name: truth[name] for name in names or truth}, self._gold.job)


def _url(row: _Row) -> str:
    return next((claim.url for claim in row.values()), "")
