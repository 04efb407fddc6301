"""What the journal's records add up to. Claims stay on disk: only their place and counts are held here."""

from collections import Counter
from dataclasses import dataclass, field
from sys import intern
from typing import Any, Literal, NamedTuple

from workboard.journal import Record

State = Literal["planned", "running", "done", "stopped", "withdrawn"]
_NOTES_KEPT = 5


class Subtask(NamedTuple):
    id: str
    title: str
    spec: dict[str, Any]
    state: State
    pages: int
    rows: int
    failures: int


class Failure(NamedTuple):
    worker: str
    subtask: str
    url: str
    reason: str


class Slot(NamedTuple):
    """What one worker has done. Only that worker's records change it."""

    worker: str
    subtask: str = ""
    pages: int = 0
    rows: int = 0
    failures: int = 0
    notes: tuple[str, ...] = ()


class StoredPage(NamedTuple):
    position: tuple[int, ...]
    url: str
    subtask: str
    recipe: str
    worker: str
    language: str
    rows: int
    filled: dict[str, int]
    offset: int


@dataclass
class Progress:
    """One subtask's plan and results."""

    id: str
    title: str = ""
    spec: dict[str, Any] = field(default_factory=dict)
    state: State = "planned"
    order: float = float("inf")
    pages: dict[str, StoredPage] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    rows: int = 0
    filled: Counter[str] = field(default_factory=Counter)

    @property
    def rank(self) -> float:
        return float(self.spec.get("rank", 0 if self.order < float("inf") else self.order))

    def put(self, page: StoredPage) -> None:
        if earlier := self.pages.get(page.url):
            self.rows -= earlier.rows
            self.filled.subtract(earlier.filled)
        self.pages[page.url] = page
        self.rows += page.rows
        for column, count in page.filled.items():
            self.filled[column] += count
        self.failures.pop(page.url, None)


class RunState:
    def __init__(self) -> None:
        self.job: Record = {}
        self.fingerprint = ""
        self.proposed: Record = {}
        self.helpers: list[Record] = []
        self.verdicts: dict[str, dict[tuple[str, ...], str]] = {}
        self.progress: dict[str, Progress] = {}
        self.slots: dict[str, Slot] = {}
        self.memory: dict[str, Any] = {}
        self._plans = 0

    def in_order(self) -> list[Progress]:
        """By rank, then as planned. Those that nobody planned follow by id, so that timing plays no part."""
        return sorted(self.progress.values(), key=lambda subtask: (subtask.rank, subtask.order, subtask.id))

    def live(self) -> list[Progress]:
        return [subtask for subtask in self.in_order() if subtask.state != "withdrawn"]

    def apply(self, offset: int, record: Record) -> None:
        match record["kind"]:
            case "page":
                self._page(offset, record)
            case "fail":
                failure = Failure(record["worker"], record["subtask"], record["url"], record["reason"])
                self._subtask(failure.subtask).failures[failure.url] = failure
                self._credit(failure.worker, failure.subtask, failures=1)
            case "recovered":
                self._subtask(record["subtask"]).failures.pop(record["url"], None)
            case "plan":
                subtask = self._subtask(record["subtask"])
                self._plans += 1
                subtask.title, subtask.spec = record["title"], record["spec"]
                subtask.order = min(subtask.order, self._plans)
            case "state":
                self._subtask(record["subtask"]).state = record["state"]
                if worker := record.get("worker"):
                    self._credit(worker, record["subtask"])
            case "note":
                slot = self._slot(record["worker"])
                self.slots[slot.worker] = slot._replace(notes=(*slot.notes, record["text"])[-_NOTES_KEPT:])
            case "remember":
                self.memory[record["name"]] = record["value"]
            case "job":
                self.job, self.fingerprint = record["job"], record["fingerprint"]
            case "columns":
                self.proposed = {"columns": record["columns"], "key": record["key"]}
            case "helpers":
                named = {column["name"].casefold(): column for column in (*self.helpers, *record["columns"])}
                self.helpers = list(named.values())
            case "verdict":
                self.verdicts.setdefault(record["column"], {})[tuple(record["key"])] = record["text"]

    def _page(self, offset: int, record: Record) -> None:
        subtask = self._subtask(record["subtask"])
        page = StoredPage(
            position=tuple(record["position"]),
            url=record["url"],
            subtask=subtask.id,
            recipe=intern(record["recipe"]),
            worker=intern(record["worker"]),
            language=intern(record["language"]),
            rows=record["rows"],
            filled={intern(column): count for column, count in record["filled"].items()},
            offset=offset,
        )
        subtask.put(page)
        self._credit(page.worker, page.subtask, pages=1, rows=page.rows)

    def _credit(self, worker: str, subtask: str, pages: int = 0, rows: int = 0, failures: int = 0) -> None:
        slot = self._slot(worker)
        self.slots[worker] = Slot(
            worker, subtask, slot.pages + pages, slot.rows + rows, slot.failures + failures, slot.notes
        )

    def _slot(self, worker: str) -> Slot:
        return self.slots.get(worker) or Slot(worker)

    def _subtask(self, id: str) -> Progress:
        if id not in self.progress:
            self.progress[id] = Progress(id)
        return self.progress[id]
