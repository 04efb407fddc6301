"""A run folder that is written on a node, and must read as if it had been written on the coordinator."""

import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from workboard.files import JOURNAL, MARKDOWN, SUMMARY, TRACE, cannot_write, quoted, write_atomically
from workboard.journal import decode, encode, packed_claims
from workboard.redaction.secrets import map_texts
from workboard.views.written import rewrite

Packed = dict[str, bytes]  # by the path in the folder


def path_changer(moves: dict[Path, tuple[str, str]]) -> Callable[[str], str]:
    """`moves` has each folder's other name, plain and quoted. The folders' own names must need quotes."""

    def change(text: str) -> str:
        for folder, (plain, in_command) in moves.items():
            text = text.replace(quoted(folder), in_command).replace(str(folder), plain)
        return text

    return change


def pack(folder: Path, mark: str, change: Callable[[str], str]) -> Packed:
    """The files, after a `change` to each text that holds the `mark`."""

    def in_json(text: bytes) -> object:
        return map_texts(json.loads(text), change)

    def each_line(name: str, changed: Callable[[bytes], bytes]) -> None:
        lines = (folder / name).read_bytes().splitlines(keepends=True)
        (folder / name).write_bytes(b"".join(changed(x) if mark.encode() in x else x for x in lines))

    def journal_line(line: bytes) -> bytes:
        entry, claims = decode(line)
        return encode(map_texts(entry, change), packed_claims(claims))

    each_line(JOURNAL, journal_line)
    each_line(TRACE, lambda line: f"{json.dumps(in_json(line), separators=(',', ':'))}\n".encode())
    # Through `rewrite`, or the next command would take them for a person's edits.
    summary = json.dumps(in_json((folder / SUMMARY).read_bytes()), ensure_ascii=False, indent=2)
    rewrite(folder / SUMMARY, f"{summary}\n".encode(errors="replace"))
    rewrite(folder / MARKDOWN, change((folder / MARKDOWN).read_bytes().decode()).encode(errors="replace"))
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unpack(files: Packed, folder: Path) -> bool:
    """All of it appears at once. False if another command has begun the folder in the meantime."""
    try:
        with TemporaryDirectory(prefix=".arriving-", dir=folder.parent) as scratch:
            draft = Path(scratch, "run")
            for name, content in files.items():
                write_atomically(draft / name, content)
            if folder.exists():
                return False
            draft.rename(folder)
    except OSError as error:
        raise cannot_write(folder, error) from error
    return True
