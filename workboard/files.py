"""The run folder's file names, and writing a file so that a reader sees all of it or none."""

import os
import secrets
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workboard.errors import RowcallError

JOURNAL = "workboard.journal"
MARKDOWN = "workboard.md"
TRACE = "trace.jsonl"
SUMMARY = "summary.json"
EVIDENCE = "evidence.parquet"
REJECTED = "rejected.csv"
GAPS = "gaps.csv"
REPORT = "report.html"
DIFF = "diff.json"
WRITTEN = ".written.json"
TABLES = {kind: f"table.{kind}" for kind in ("parquet", "csv", "xlsx", "jsonl", "md")}
OUTPUTS = (MARKDOWN, TRACE, SUMMARY, EVIDENCE, REJECTED, GAPS, *TABLES.values())


def quoted(path: Path) -> str:
    """For a command that the user is to paste."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


def cannot_write(path: Path, error: OSError) -> RowcallError:
    return RowcallError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Make sure that the disk has room and the folder is writable, then run the same command again."
    )


@contextmanager
def replacing(path: Path, move: Callable[[Path, Path], object] = Path.replace) -> Iterator[Path]:
    """Yield a draft file, which takes the place of `path` only if the block succeeds."""
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        move(draft, path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)
