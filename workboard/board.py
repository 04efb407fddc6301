"""The run's shared workboard: what was planned, read and lost. What it acknowledges is on disk."""

import threading
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice, tee
from operator import attrgetter, itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from pydantic import ValidationError

from workboard.checking import Tally, checked_claims
from workboard.claims import Claim, PageRows
from workboard.errors import BadInput, RowcallError
from workboard.files import OUTPUTS
from workboard.job import Column, Job
from workboard.job.amendments import Amendments
from workboard.journal import Entry, Journal, encode, packed_claims
from workboard.migration import from_version_1
from workboard.records import Record, Task
from workboard.state import Failure, RunState, Slot, State, StoredPage, Subtask, TaskProgress

R = TypeVar("R", bound=Record)
T = TypeVar("T", bound=Task)


class Board:
    """Safe to share between coroutines and threads. Each process opens its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = Journal(folder)
        self._state = RunState()
        self._mutex = threading.RLock()
        self._behind = True
        self._unsynced = False
        self._scratch: TemporaryDirectory[str] | None = None  # holds an older journal, migrated for reading
        self._job: tuple[tuple[Entry, Entry, list[Entry], list[Entry]], Job] | None = None

    @classmethod
    def open(
        cls, folder: Path | str, job: Job, read: Self | None = None, *, may_differ: bool = False
    ) -> Self:
        """Create the run folder or resume it. A refusal changes nothing.

        `read` spares a second reading of the journal. A job that `may_differ` takes the stored one's place.
        """
        board = read if read and not read._scratch else cls(Path(folder))
        entry = {"kind": "job", "fingerprint": job.fingerprint(), "job": job.model_dump(mode="json")}
        if any(path.is_file() for path in (board.folder, *board.folder.parents)):
            raise BadInput(f"{folder} cannot be a folder: a file is in the way. Choose another --out folder.")
        # Listed before the journal is looked for: another process may be starting the same run.
        taken = [name for name in OUTPUTS if (board.folder / name).exists()]
        if not board._journal.path.exists():
            if taken:
                raise BadInput(
                    f"{folder} is not a run folder, and its {', '.join(taken)} would be overwritten. "
                    "Choose another --out folder."
                )
            board._journal.create(entry)
        if (old := Journal(board.folder, 1)).is_of_this_version():
            if not may_differ:
                (read or cls.read(folder))._refuse_other_job(job)
            board._journal.rewrite_from(old, from_version_1(old))
        board.refresh()
        if not may_differ:
            board._refuse_other_job(job)
        if board._state.job != entry["job"]:
            board._write(entry)
        return board

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        """Open an existing run, whatever its job. Reading changes nothing in the folder."""
        board = cls(Path(folder))
        if not board._journal.path.is_file():
            raise BadInput(
                f"{folder} is not a run folder. Name the --out folder of an earlier run, "
                "or one job's folder inside that of a batch."
            )
        if (old := Journal(board.folder, 1)).is_of_this_version():
            board._scratch = TemporaryDirectory(prefix="rowcall-journal-")
            board._journal = Journal(Path(board._scratch.name))
            board._journal.rewrite_from(old, from_version_1(old))
        board.refresh()
        return board

    def fork(self, folder: Path, without: Iterable[type[Record]]) -> Job:
        """Start a run in `folder` with this job and its records, but no tasks. Gives the job as asked."""
        left_out = {kind.kind for kind in without}
        entries = [
            entry
            for _, entry in Journal(self._journal.path.parent).unread()
            if entry["kind"] in ("job", "columns", "helpers", "verdict")
            or (entry["kind"] in ("put", "append") and entry["type"] not in left_out)
        ]
        journal = Journal(folder)
        journal.create(entries[0])
        journal.append([encode(entry) for entry in entries[1:]])
        return Job.model_validate(self._state.job)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        # A resumed run can do without what is unsynced, so it is not worth hiding an error behind another.
        if error_type is None and self._unsynced:
            self._append([], [])

    def refresh(self) -> None:
        """Take in what other processes have appended."""
        with self._mutex:
            for offset, entry in self._journal.unread():
                self._state.apply(offset, entry)
            if not self._state.job:
                raise RowcallError(
                    f"{self._journal.path} names no job. Start again with another --out folder."
                )
            self._behind = False

    @property
    def job(self) -> Job:
        with self._current():
            return self._known_job()

    @property
    def asked(self) -> Job:
        """The job without the columns that the run or a review has given it."""
        with self._current() as state:
            return Job.model_validate(state.job)

    def holds(self, job: Job) -> bool:
        return self._state.fingerprint == job.fingerprint()

    def composed(self, job: Job) -> Job:
        """What `job` would be with those columns. Raises BadInput if it does not fit them."""
        with self._current() as state:
            return _compose(job.model_dump(mode="json"), state.proposed, state.helpers, self._amendments())

    def set_columns(self, columns: Sequence[Column], key: Sequence[str] = ()) -> None:
        """Give columns to a job that named none. They can change until a row is added and not withdrawn."""
        proposed = {"columns": [column.model_dump(mode="json") for column in columns], "key": list(key)}
        with self._current() as state:
            if _compose(state.job, proposed, state.helpers, self._amendments()) == self.job:
                return
            if state.job["columns"] or self.row_count():
                raise RowcallError(f"The run in {self.folder} has other columns. Use another --out folder.")
            self._write({"kind": "columns", **proposed})

    def set_key(self, key: Sequence[str]) -> None:
        """Give a key to a job that has none."""
        with self._current() as state:
            if not self.job.key:
                columns = state.job["columns"] or state.proposed["columns"]
                self._write({"kind": "columns", "columns": columns, "key": list(key)})

    def add_columns(self, columns: Sequence[Column]) -> None:
        """Add hidden columns for conditions to read. A column that the job already has stays as it is."""
        helpers = [column.model_dump(mode="json") | {"hidden": True} for column in columns]
        with self._current() as state:
            if any(helper not in state.helpers for helper in helpers):
                self._write({"kind": "helpers", "columns": helpers})

    def settle(self, key: Sequence[str], column: str, text: str) -> None:
        """Close a dispute in favour of the claim with this text. A text that no claim has changes nothing."""
        self._write({"kind": "verdict", "key": list(key), "column": column, "text": text})

    def verdicts(self) -> dict[str, dict[tuple[str, ...], str]]:
        """By column, then by key."""
        with self._current() as state:
            return {column: dict(texts) for column, texts in state.verdicts.items()}

    def add(self, worker: str, pages: Sequence[PageRows], *, sync: bool = True) -> None:
        """Check and store pages. A sync of the disk is slow, so pass many, or `sync` only the last call."""
        columns = {column.name: column for column in self._settled_job(pages).columns}
        entries, lines = [], []
        for page in pages:
            claims = packed_claims(checked_claims(page, columns, tally := Tally()))
            entry = {
                "kind": "page",
                "worker": worker,
                "subtask": page.subtask,
                "url": page.url,
                "recipe": page.recipe,
                "position": page.position,
                "language": page.language,
                "rows": tally.rows,
                "filled": tally.filled,
            }
            if page.totals:
                entry["totals"] = page.totals
            entries.append(entry)
            lines.append(encode(entry, claims))
        if entries:
            self._append(entries, lines, sync=sync)

    def cells_read(self, subtask: str, url: str) -> int:
        page = self._page(subtask, url)
        return sum(page.filled.values()) if page else 0

    def fail(self, worker: str, subtask: str, url: str, reason: str) -> None:
        self._write({"kind": "fail", "worker": worker, "subtask": subtask, "url": url, "reason": reason})

    def recovered(self, subtask: str, url: str) -> None:
        """Clear the failure of a page that is not to be added. Costs nothing if it had not failed."""
        with self._current() as state:
            if subtask in state.progress and url in state.progress[subtask].failures:
                self._write({"kind": "recovered", "subtask": subtask, "url": url})

    def failures(self, under: str | None = None) -> list[Failure]:
        """Here and below, `under` narrows the answer to one task and those below it."""
        with self._current() as state:
            failing = _in_order(task for task in state.live(under) if task.failures)
            return [task.failures[url] for task in failing for url in sorted(task.failures)]

    def plan(self, task: Task) -> None:
        """Add a task. Planning it again updates its fields, and keeps its place, state and rows."""
        value = _as_stored(task)
        with self._current() as state:
            if task.id not in state.progress or state.progress[task.id].plan != value:
                self._write({"kind": "task", "type": task.kind, "value": value}, sync=False)

    def set_state(self, id: str, state: State, worker: str = "") -> None:
        """A worker that is named shows this task in its slot before it has added a page."""
        self._write({"kind": "state", "subtask": id, "state": state, "worker": worker}, sync=False)

    def withdraw(self, task: Task) -> None:
        """Take out its rows and failures, and those of the tasks below it, until it runs again."""
        self._write({"kind": "state", "subtask": task.id, "state": "withdrawn"})

    def state_of(self, task: Task) -> State:
        with self._current() as state:
            return state.progress[task.id].state

    def ancestry(self, id: str) -> list[str]:
        """The id of a task, and of each task above it."""
        with self._current() as state:
            parent = state.progress[id].parent
            return [id, *self.ancestry(parent.id)] if parent else [id]

    def tasks(self, kind: type[T], under: str | None = None) -> list[T]:
        """The tasks of one kind that were not withdrawn, in the table's order."""
        with self._current() as state:
            found = _in_order(task for task in state.live(under) if task.kind == kind.kind)
            return [kind.model_validate(task.plan) for task in found]

    def subtasks(self) -> list[Subtask]:
        """Every task, as planned."""
        with self._current() as state:
            return [
                Subtask(
                    task.id,
                    task.plan.get("title", ""),
                    task.kind,
                    task.state if task.is_live else "withdrawn",
                    task.page_count,
                    task.rows,
                    len(task.failures),
                )
                for task in state.progress.values()
            ]

    def last_running(self) -> str:
        """The title of the latest task that is under way, or ""."""
        with self._current() as state:
            running = (task for task in reversed(state.progress.values()) if task.state == "running")
            return next((str(task.plan.get("title", "")) for task in running if task.is_live), "")

    def note(self, worker: str, text: str) -> None:
        self._write({"kind": "note", "worker": worker, "text": text}, sync=False)

    def slots(self) -> list[Slot]:
        with self._current() as state:
            return sorted(state.slots.values())

    def put(self, record: Record, key: str = "") -> None:
        """Keep a record, in place of the last one of its kind and key."""
        value = _as_stored(record)
        with self._current() as state:
            if state.records.get((record.kind, key)) != [value]:
                self._write({"kind": "put", "type": record.kind, "key": key, "value": value})

    def forget(self, kind: type[Record], key: str = "") -> None:
        self._write({"kind": "put", "type": kind.kind, "key": key, "value": None})

    def get(self, kind: type[R], key: str = "") -> R | None:
        return next(reversed(self.all(kind, key)), None)

    def append(self, record: Record, key: str = "") -> None:
        """Keep a record beside the earlier ones of its kind and key."""
        self._write({"kind": "append", "type": record.kind, "key": key, "value": _as_stored(record)})

    def all(self, kind: type[R], key: str = "") -> list[R]:
        return list(self.each(kind, key))

    def each(self, kind: type[R], key: str = "") -> Iterator[R]:
        with self._current() as state:
            return map(kind.model_validate, state.values(kind.kind, key))

    def row_count(self, under: str | None = None) -> int:
        """Rows read, before merging."""
        with self._current() as state:
            return sum(task.rows for task in state.live(under))

    def filled(self) -> dict[str, int]:
        """For each column, how many of the rows read have an accepted value."""
        with self._current() as state:
            live = list(state.live())
            return {c.name: sum(task.filled[c.name] for task in live) for c in self.job.columns}

    def pages(self, under: str | None = None) -> list[StoredPage]:
        """The pages that count, in the table's order."""
        with self._mutex:
            return list(self.each_page(under))

    def each_page(self, under: str | None = None) -> Iterator[StoredPage]:
        """As `pages`, without holding them all."""
        with self._current() as state:
            tasks = _in_order(task for task in state.live(under) if task.page_count)
        for task in tasks:
            with self._mutex:
                pages = task.pages()
            yield from pages

    def claims(self, offsets: Iterable[int]) -> Iterator[Iterator[list[Any]]]:
        """The claims of the page at each offset as they are stored, read from disk a page at a time."""
        return self._journal.claims_at(offsets)

    def read_back(self, under: str | None = None) -> Iterator[PageRows]:
        """The pages with rows, as they were added."""
        for page, rows in self._stored(under, None, None):
            yield PageRows(
                page.subtask, page.url, page.recipe, page.position, list(rows), page.language, page.totals
            )

    def each_row(
        self, under: str | None = None, most: int | None = None, urls: Container[str] | None = None
    ) -> Iterator[list[Claim]]:
        """One at a time: those of all pages, of so many spread from first to last, or of the named."""
        return (row for _, rows in self._stored(under, most, urls) for row in rows)

    def rows(self, under: str | None = None, pages: int | None = None) -> list[list[Claim]]:
        return list(self.each_row(under, pages))

    def _stored(
        self, under: str | None, most: int | None, urls: Container[str] | None
    ) -> Iterator[tuple[StoredPage, Iterator[list[Claim]]]]:
        wanted: Iterator[StoredPage] = (
            page for page in self.each_page(under) if page.rows and (urls is None or page.url in urls)
        )
        if most:
            step = max(sum(page.rows > 0 for page in self.each_page(under)) // most, 1)
            wanted = islice(wanted, 0, step * most, step)
        pages, again = tee(wanted)
        for page, claims in zip(pages, self.claims(page.offset for page in again), strict=True):
            yield page, _rows_of(claims, page.url)

    def _refuse_other_job(self, job: Job) -> None:
        if not self.holds(job):
            raise BadInput(
                f"{self.folder} holds the run of a different job ({self.job.query[:80]!r}): "
                "the query or the sources differ. Choose another --out folder, or remove that one."
            )

    def _settled_job(self, pages: Sequence[PageRows]) -> Job:
        """The job, without reading other writers' pages unless its columns may be among their entries."""
        named = {claim.column for page in pages for row in page.rows for claim in row}
        if not self._state.job["columns"] or named - {column.name for column in self._known_job().columns}:
            self.refresh()
        return self._known_job()

    def _known_job(self) -> Job:
        with self._mutex:
            parts = self._state.job, self._state.proposed, self._state.helpers, self._amendments()
            if self._job is None or self._job[0] != parts:
                self._job = parts, _compose(*parts)
            return self._job[1]

    def _amendments(self) -> list[Entry]:
        return list(self._state.values(Amendments.kind, ""))

    def _page(self, subtask: str, url: str) -> StoredPage | None:
        with self._current() as state:
            return state.progress[subtask].by_address().get(url) if subtask in state.progress else None

    @contextmanager
    def _current(self) -> Iterator[RunState]:
        with self._mutex:
            if self._behind:
                self.refresh()
            yield self._state

    def _write(self, entry: Entry, *, sync: bool = True) -> None:
        self._append([entry], [encode(entry)], sync=sync)

    def _append(self, entries: list[Entry], lines: list[bytes], *, sync: bool = True) -> None:
        with self._mutex:
            # If others wrote first, or this write fails halfway, the next question reads it all in order.
            self._behind = True
            offset = self._journal.append(lines, sync=sync)
            self._unsynced = not sync
            if offset is not None:
                for entry, line in zip(entries, lines, strict=True):
                    self._state.apply(offset, entry)
                    offset += len(line)
                self._journal.skip_to(offset)
                self._behind = False


def _rows_of(claims: Iterable[list[Any]], page_url: str) -> Iterator[list[Claim]]:
    for _, row in groupby(claims, itemgetter(0)):
        yield [
            Claim(column, text, quote or text, url or page_url, doubt or "", place)
            for _, column, text, quote, url, doubt, _, place in row
        ]


def _compose(job: Entry, proposed: Entry, helpers: list[Entry], amendments: list[Entry]) -> Job:
    fields = job | proposed
    for each in amendments:
        fields = Amendments.model_validate(each).applied_to(fields)
    taken = {column["name"].casefold() for column in fields["columns"]}
    added = [helper for helper in helpers if taken and helper["name"].casefold() not in taken]
    try:
        return Job.model_validate(fields | {"columns": fields["columns"] + added})
    except ValidationError as error:
        raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _in_order(tasks: Iterable[TaskProgress]) -> list[TaskProgress]:
    return sorted(tasks, key=attrgetter("place_in_table"))


def _as_stored(record: Record) -> Entry:
    return record.model_dump(mode="json", exclude_defaults=True)
