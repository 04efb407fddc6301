"""The append-only file that holds a run's truth. Several processes may write to it at once.

Writers take a lock. Readers need none, because a finished line is never changed or removed.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from workboard.errors import BadInput, RowcallError
from workboard.files import JOURNAL, cannot_write, replacing, write_atomically

VERSION = 2
_SIGNATURE = b"rowcall journal "
_LOCK_SECONDS = 120
_BLOCK = 1 << 16
_CLAIMS_IN_A_LIST = 10_000
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode

Entry = dict[str, Any]


def encode(entry: Entry, claims: Sequence[bytes] = ()) -> bytes:
    """One line. The `packed_claims` stand apart from the entry so that resuming need not parse them."""
    parts, checksum = [_as_json(entry), *(claims or [b"\t[]"])], 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return b"".join([b"%08x\t" % checksum, *parts, b"\n"])


def packed_claims(claims: Iterable[object]) -> list[bytes]:
    """In several lists if they are many, so that neither writing nor reading has to hold them all."""
    parts, pending = [], iter(claims)
    while some := list(islice(pending, _CLAIMS_IN_A_LIST)):
        parts.append(b"\t" + _as_json(some))
    return parts


def decode(line: bytes) -> tuple[Entry, list[list[Any]]]:
    return _entry_in(line), list(_claims_in(line))


def _as_json(value: object) -> bytes:
    # Half a surrogate pair, which JSON from a site can hold, has no UTF-8 form and becomes "?".
    return _to_json(value).encode(errors="replace")


def _entry_in(line: bytes) -> Entry:
    entry: Entry = json.loads(line[9 : line.index(b"\t", 9)].decode())
    return entry


def _claims_in(line: bytes) -> Iterator[list[Any]]:
    start = line.index(b"\t", 9)
    while start > 0:
        end = line.find(b"\t", start + 1)
        yield from json.loads(line[start:end].decode())
        start = end


def _is_sound(line: bytes) -> bool:
    return line[:9] == b"%08x\t" % zlib.crc32(memoryview(line)[9:-1])


class Journal:
    def __init__(self, folder: Path, version: int = VERSION) -> None:
        self.path = folder / JOURNAL
        self._header = b"%s%d\n" % (_SIGNATURE, version)
        self._read_to = 0
        self._lock = FileLock(folder / f".{JOURNAL}.lock", timeout=_LOCK_SECONDS, poll_interval=0.002)

    def create(self, first: Entry) -> None:
        """Start the journal, unless another process just did."""
        with self._locked():
            if not self.path.exists():
                write_atomically(self.path, self._header + encode(first))
                self._sync_folder()

    def is_of_this_version(self) -> bool:
        with self._reading() as file:
            return file.readline(100) == self._header

    def rewrite_from(self, old: "Journal", lines: Iterable[bytes]) -> None:
        """Become an older journal's migrated `lines` in one step, unless another process just did that."""
        with self._locked():
            if old.is_of_this_version():
                with replacing(self.path) as draft, draft.open("wb") as file:
                    file.write(self._header)
                    file.writelines(lines)
                self._sync_folder()

    def append(self, lines: Sequence[bytes], *, sync: bool = True) -> int | None:
        """Write the lines. Return where they start, or None if unread entries lie before them."""
        data = memoryview(b"".join(lines))
        with self._locked(), self.path.open("rb+", buffering=0) as file:
            start = file.seek(0, os.SEEK_END)
            if start != self._read_to:
                start = self._mend(file, start)
            written = 0
            while written < len(data):
                written += file.write(data[written:])
            if sync:
                os.fsync(file.fileno())
        return start if start == self._read_to else None

    def skip_to(self, offset: int) -> None:
        """Count the entries before `offset` as read: a writer knows its own."""
        self._read_to = offset

    def unread(self) -> Iterator[tuple[int, Entry]]:
        """Each finished entry that has not been seen yet, with its offset."""
        with self._reading() as file:
            if not self._read_to:
                self._check_header(file.readline(100))
                self._read_to = len(self._header)
            file.seek(self._read_to)
            while (line := file.readline()).endswith(b"\n"):
                if not _is_sound(line):
                    # A writer may have replaced a torn line while its first half was in our buffer.
                    with self._reading() as again:
                        line = self._line_at(again, self._read_to)
                    file.seek(0, os.SEEK_END)
                    file.seek(self._read_to + len(line))
                yield self._read_to, _entry_in(line)
                self._read_to += len(line)

    def claims_at(self, offsets: Iterable[int]) -> Iterator[Iterator[list[Any]]]:
        with self._reading() as file:
            for offset in offsets:
                yield _claims_in(self._line_at(file, offset))

    def _line_at(self, file: BinaryIO, offset: int) -> bytes:
        file.seek(offset)
        line = file.readline()
        if _is_sound(line):
            return line
        file.seek(0)
        blocks = (file.read(min(_BLOCK, offset - at)) for at in range(0, offset, _BLOCK))
        number = 1 + sum(block.count(b"\n") for block in blocks)
        raise RowcallError(
            f"Line {number} of {self.path} is damaged. "
            "Restore the file from a copy, or start again with another --out folder."
        )

    def _check_header(self, header: bytes) -> None:
        if not header.startswith(_SIGNATURE):
            raise BadInput(f"{self.path} is not a rowcall journal. Choose another --out folder.")
        if header != self._header:
            found = header.removeprefix(_SIGNATURE).decode(errors="replace").strip()
            raise BadInput(
                f"{self.path} has format version {found} and this rowcall reads versions up to {VERSION}. "
                "Use the rowcall that wrote it, or choose another --out folder."
            )

    def _mend(self, file: BinaryIO, size: int) -> int:
        """Cut off the unfinished, so unacknowledged, line that a killed writer or a full disk left."""
        end = size
        while end:
            start = file.seek(max(0, end - _BLOCK))
            if kept := file.read(end - start).rfind(b"\n") + 1:
                end = start + kept
                break
            end = start
        if end < max(self._read_to, len(self._header)):
            raise RowcallError(f"{self.path} was cut short during the run. Run the same command again.")
        if end < size:
            file.truncate(end)
        return file.seek(end)

    def _sync_folder(self) -> None:
        if os.name == "posix":
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except Timeout as error:
            raise RowcallError(
                f"Another process has held {self.path} for {_LOCK_SECONDS} s. "
                "End it, then run the same command again."
            ) from error
        except OSError as error:
            raise cannot_write(self.path, error) from error

    @contextmanager
    def _reading(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise RowcallError(
                f"Cannot read {self.path}: {error.strerror}. Check the file and its permissions."
            ) from error
