"""The run's shared workboard: what was planned, read and lost. What it acknowledges is on disk."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from pydantic import ValidationError

from workboard.checking import check_page
from workboard.claims import PageRows
from workboard.errors import BadInput, RowcallError
from workboard.files import MARKDOWN, OUTPUTS
from workboard.job import Column, Job
from workboard.journal import Journal, Record, encode
from workboard.markdown import render_board
from workboard.state import Failure, RunState, Slot, State, StoredPage, Subtask
from workboard.written import rewrite

if TYPE_CHECKING:
    from workboard.merge import Merged


class Board:
    """Safe to share between coroutines and threads. Each process opens its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = Journal(folder)
        self._state = RunState()
        self._mutex = threading.RLock()
        self._behind = True
        self._unsynced = False
        self._job: tuple[tuple[Record, Record, list[Record]], Job] | None = None

    @classmethod
    def open(cls, folder: Path | str, job: Job) -> Self:
        """Create the run folder or resume it. A refusal changes nothing."""
        board = cls(Path(folder))
        record = {"kind": "job", "fingerprint": job.fingerprint(), "job": job.model_dump(mode="json")}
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
            board._journal.create(record)
        board.refresh()
        if board._state.fingerprint != record["fingerprint"]:
            raise BadInput(
                f"{folder} holds the run of a different job ({board.job.query[:80]!r}): "
                "the query, sources, columns, key or conditions differ. Choose another --out folder."
            )
        if board._state.job != record["job"]:
            board._write(record)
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
        board.refresh()
        return board

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        # Only notes can be unsynced, and they are not worth hiding an error behind another.
        if error_type is None and self._unsynced:
            self._append([], [])

    def refresh(self) -> None:
        """Take in what other processes have appended."""
        with self._mutex:
            for offset, record in self._journal.unread():
                self._state.apply(offset, record)
            if not self._state.job:
                raise RowcallError(
                    f"{self._journal.path} names no job. Start again with another --out folder."
                )
            self._behind = False

    @property
    def job(self) -> Job:
        with self._current():
            return self._known_job()

    def set_columns(self, columns: Sequence[Column], key: Sequence[str] = ()) -> None:
        """Give columns to a job that named none. They can change until a row is added and not withdrawn."""
        proposed = {"columns": [column.model_dump(mode="json") for column in columns], "key": list(key)}
        with self._current() as state:
            if _compose(state.job, proposed, state.helpers) == self.job:
                return
            if state.job["columns"] or self.row_count:
                raise RowcallError(f"The run in {self.folder} has other columns. Use another --out folder.")
            self._write({"kind": "columns", **proposed})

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
            return deepcopy(state.verdicts)

    def add(self, worker: str, pages: Sequence[PageRows]) -> None:
        """Check and store pages. One call costs one sync of the disk, so pass many pages at a time."""
        columns = {column.name: column for column in self._settled_job(pages).columns}
        records, lines = [], []
        for page in pages:
            checked = check_page(page, columns)
            record = {
                "kind": "page",
                "worker": worker,
                "subtask": page.subtask,
                "url": page.url,
                "recipe": page.recipe,
                "position": page.position,
                "language": page.language,
                "rows": checked.rows,
                "filled": checked.filled,
            }
            records.append(record)
            lines.append(encode(record, checked.claims))
        if records:
            self._append(records, lines)

    def rows_read(self, subtask: str, url: str) -> int:
        page = self._page(subtask, url)
        return page.rows if page else 0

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

    def failures(self) -> list[Failure]:
        with self._current() as state:
            return [task.failures[url] for task in state.live() for url in sorted(task.failures)]

    def plan(self, id: str, title: str, spec: dict[str, Any]) -> None:
        """Add a subtask. Planning it again updates title and spec, and keeps its place, state and rows."""
        self._write({"kind": "plan", "subtask": id, "title": title, "spec": _as_stored(spec)})

    def set_state(self, id: str, state: State, worker: str = "") -> None:
        """A worker that is named shows this subtask in its slot before it has added a page."""
        if state not in get_args(State):
            raise ValueError(f"{state!r} is not one of {get_args(State)}")
        self._write({"kind": "state", "subtask": id, "state": state, "worker": worker})

    def subtasks(self) -> list[Subtask]:
        with self._current() as state:
            return [
                Subtask(t.id, t.title, deepcopy(t.spec), t.state, len(t.pages), t.rows, len(t.failures))
                for t in state.in_order()
            ]

    def note(self, worker: str, text: str) -> None:
        self._write({"kind": "note", "worker": worker, "text": text}, sync=False)

    def slots(self) -> list[Slot]:
        with self._current() as state:
            return sorted(state.slots.values())

    def remember(self, name: str, value: Any) -> None:
        """Keep a JSON value for a resumed run."""
        self._write({"kind": "remember", "name": name, "value": _as_stored(value)})

    def recall(self, name: str) -> Any:
        """The last value remembered under this name, or None."""
        with self._current() as state:
            return deepcopy(state.memory.get(name))

    @property
    def row_count(self) -> int:
        """Rows read, before merging."""
        with self._current() as state:
            return sum(subtask.rows for subtask in state.live())

    def filled(self) -> dict[str, int]:
        """For each column, how many of the rows read have an accepted value."""
        with self._current() as state:
            live = state.live()
            return {c.name: sum(subtask.filled[c.name] for subtask in live) for c in self.job.columns}

    def pages(self) -> list[StoredPage]:
        """The pages that count, in the table's order."""
        with self._current() as state:
            return [page for subtask in state.live() for page in sorted(subtask.pages.values())]

    def claims(self, pages: Sequence[StoredPage]) -> Iterator[list[list[Any]]]:
        """Each page's stored claims, read from disk a page at a time."""
        return self._journal.claims_at(page.offset for page in pages)

    def write_markdown(self, merged: "Merged | None" = None) -> None:
        rewrite(self.folder / MARKDOWN, render_board(self, merged).encode(errors="replace"))

    def _settled_job(self, pages: Sequence[PageRows]) -> Job:
        """The job, without reading other writers' pages unless its columns may be among their records."""
        named = {claim.column for page in pages for row in page.rows for claim in row}
        if not self._state.job["columns"] or named - {column.name for column in self._known_job().columns}:
            self.refresh()
        return self._known_job()

    def _known_job(self) -> Job:
        with self._mutex:
            parts = self._state.job, self._state.proposed, self._state.helpers
            if self._job is None or self._job[0] != parts:
                self._job = parts, _compose(*parts)
            return self._job[1]

    def _page(self, subtask: str, url: str) -> StoredPage | None:
        with self._current() as state:
            return state.progress[subtask].pages.get(url) if subtask in state.progress else None

    @contextmanager
    def _current(self) -> Iterator[RunState]:
        with self._mutex:
            if self._behind:
                self.refresh()
            yield self._state

    def _write(self, record: Record, *, sync: bool = True) -> None:
        self._append([record], [encode(record)], sync=sync)

    def _append(self, records: list[Record], lines: list[bytes], *, sync: bool = True) -> None:
        with self._mutex:
            # If others wrote first, or this write fails halfway, the next question reads it all in order.
            self._behind = True
            offset = self._journal.append(lines, sync=sync)
            self._unsynced = not sync
            if offset is not None:
                for record, line in zip(records, lines, strict=True):
                    self._state.apply(offset, record)
                    offset += len(line)
                self._journal.skip_to(offset)
                self._behind = False


def _compose(job: Record, proposed: Record, helpers: list[Record]) -> Job:
    fields = job | proposed
    taken = {column["name"].casefold() for column in fields["columns"]}
    added = [helper for helper in helpers if taken and helper["name"].casefold() not in taken]
    try:
        return Job.model_validate(fields | {"columns": fields["columns"] + added})
    except ValidationError as error:
        raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _as_stored(value: Any) -> Any:
    """The value as a resumed run would see it."""
    return json.loads(json.dumps(value))
