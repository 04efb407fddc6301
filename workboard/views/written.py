"""Rewrites files that a person may have edited. What rowcall did not write is first kept as a copy."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from workboard.files import WRITTEN, cannot_write, replacing, write_atomically

# From the copy of an edited file, what the user can do with it.
Advice = Callable[[Path], str]


class _Record(BaseModel):
    version: Literal[1] = 1
    # By file name, the digests of the contents that can be replaced with no loss.
    replaceable: dict[str, list[str]] = {}
    # Notes on copies wait here until they are passed on, so that a killed run's are not lost.
    notes: list[str] = []


@contextmanager
def rewriting(path: Path) -> Iterator[Path]:
    """As `replacing`, for a file that people open."""
    with replacing(path, _replace) as draft:
        yield draft


def rewrite(path: Path, data: bytes) -> None:
    with rewriting(path) as draft:
        draft.write_bytes(data)


def remove(path: Path) -> None:
    if path.is_file():
        with _record_of(path.parent) as record:
            _keep_if_edited(path, record)
            path.unlink(missing_ok=True)


def keep_if_edited(path: Path, advice: Advice) -> None:
    """For a caller that has advice to give, before it rewrites the file."""
    if path.is_file():
        with _record_of(path.parent) as record:
            _keep_if_edited(path, record, advice)


def is_edited(path: Path) -> bool:
    return path.is_file() and _digest(path) not in _load(path.parent).replaceable.get(path.name, [])


def adopt(folder: Path, unedited: Callable[[], Iterable[Path]]) -> None:
    """Starts the record of a folder that has none, with the files that are known to be rowcall's."""
    if folder.is_dir() and not (folder / WRITTEN).exists():
        with _record_of(folder) as record:
            record.replaceable |= {path.name: [_digest(path)] for path in unedited()}
            _save(folder, record)


def notes_on_copies(folder: Path) -> list[str]:
    return _load(folder).notes


def passed_on(folder: Path, notes: Collection[str]) -> None:
    if any(note in notes for note in notes_on_copies(folder)):
        with _record_of(folder) as record:
            record.notes = [note for note in record.notes if note not in notes]
            _save(folder, record)


def take_notes(folder: Path) -> list[str]:
    notes = notes_on_copies(folder)
    passed_on(folder, notes)
    return notes


def _replace(draft: Path, path: Path) -> None:
    new = _digest(draft)
    with _record_of(path.parent) as record:
        known = record.replaceable.setdefault(path.name, [])
        if not path.is_file() or _digest(path) != new:
            _keep_if_edited(path, record)
        if new not in known:
            # Until the file is replaced, a kill may leave either content.
            known.append(new)
            _save(path.parent, record)
        draft.replace(path)
        if known != [new]:
            record.replaceable[path.name] = [new]
            _save(path.parent, record)


def _keep_if_edited(path: Path, record: _Record, advice: Advice = lambda _: "") -> None:
    known = record.replaceable.setdefault(path.name, [])
    if not path.is_file() or (digest := _digest(path)) in known:
        return
    copy = _copy_of(path, digest)
    note = f"{path.name} was changed outside rowcall. That version is kept as {copy}. {advice(copy)}"
    record.notes.append(note.strip().encode(errors="replace").decode())
    known.append(digest)
    _save(path.parent, record)


def _copy_of(path: Path, digest: str) -> Path:
    numbers = count(1)
    while True:
        stem = f"{path.stem}.edited-{next(numbers)}"
        copy = path.with_name(stem + path.suffix)
        taken = list(path.parent.glob(f"{stem}.*"))
        # A killed run may have made the copy. With files beside it, advice would overwrite them.
        if taken == [copy] and _digest(copy) == digest:
            return copy
        if not taken:
            with replacing(copy) as draft:
                shutil.copyfile(path, draft)
            return copy


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _record_of(folder: Path) -> Iterator[_Record]:
    """Locked, because several processes may work on one run."""
    try:
        with FileLock(folder / f"{WRITTEN}.lock", poll_interval=0.005):
            yield _load(folder)
    except OSError as error:
        raise cannot_write(Path(error.filename2 or error.filename or folder), error) from error


def _load(folder: Path) -> _Record:
    # With no record, every file counts as edited: a needless copy is the worst that can happen.
    with suppress(OSError, ValidationError):
        return _Record.model_validate_json((folder / WRITTEN).read_bytes())
    return _Record()


def _save(folder: Path, record: _Record) -> None:
    write_atomically(folder / WRITTEN, record.model_dump_json().encode())
