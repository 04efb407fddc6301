"""Skills leave as a zip file, and come in from a zip file or a folder that is not trusted.

Nothing is unpacked: only a skill's own files are read, checked, and stored under a checked name.
"""

import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from skills.authorship import IMPORTED_EDIT, author_of
from skills.library import Library
from skills.sharing import shareable
from skills.skill import FILE_NAMES, MAX_FILE_MB, RECIPE, TEXT, Files, parse_skill, read_files, same_files
from skills.upkeep import no_such_skill
from workboard.errors import BadInput
from workboard.files import replacing

MAX_IMPORT_MB = 64
MAX_IMPORT_FILES = 30_000
_BY_PERSON = b"edited or taught by a person"  # the comment on such a recipe in a zip file

_Entry = tuple[PurePosixPath, Callable[[], IO[bytes]]]


@dataclass(frozen=True)
class Imported:
    # "added", "replaced" or "unchanged", by name.
    skills: dict[str, str]
    left_out: list[str]


def export_skills(library: Library, archive: Path, names: Sequence[str] = ()) -> list[str]:
    """The named skills, or else all of the user's that are enabled. History and local state stay behind."""
    if archive.exists():
        raise BadInput(f"{archive} exists. Name a new file.")
    store = library.store
    with store.locked():
        folders = [store.locate(name) for name in dict.fromkeys(names)]
        if not names:
            disabled = store.disabled()
            folders = [f for f in sorted(library.folder.glob("[!.]*/")) if f.name not in disabled]
        skills = {folder: files for folder in folders if (files := read_files(folder)) or names}
        by_person = {f.name for f in skills if author_of(store, f.name)[0] in ("edit", "review")}
    if not skills:
        raise BadInput(
            f"{library.folder} holds no skills of your own. Name a bundled one or another library."
        )
    with replacing(archive) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as packed:
        for folder, files in skills.items():
            if not files:
                raise no_such_skill(folder.name)
            parse_skill(files, folder)
            for name, content in shareable(files).items():
                packed.writestr(f"{folder.name}/{name}", content)
            if folder.name in by_person:
                packed.getinfo(f"{folder.name}/{RECIPE}").comment = _BY_PERSON
    return [folder.name for folder in skills]


def import_skills(library: Library, source: Path, *, replace: bool = False) -> Imported:
    """Stores nothing if a skill is invalid or, short of `replace`, differs from one of its name."""
    try:
        with ExitStack() as stack:
            entries = _in_folder(source) if source.is_dir() else _in_zip(source, stack)
            skills, left_out = _read_skills(source, entries)
        by_person = _by_person(source)
    except OSError as error:
        raise BadInput(f"{source}: cannot be read ({error.strerror or error}). Check the path.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError, NotImplementedError):
        raise BadInput(f"{source}: is not a whole zip file. Name an exported file or a folder.") from None
    store = library.store
    with store.locked(writing=True):
        outcomes = {}
        for name, files in skills.items():
            present = read_files(store.locate(name))
            outcomes[name] = (
                "unchanged"
                if same_files(shareable(files), shareable(present))
                else "replaced"
                if present
                else "added"
            )
            if outcomes[name] != "unchanged" and (library.folder / name).is_symlink():
                raise BadInput(f"{library.folder / name}: is a link out of the library. Remove it first.")
        clashes = [name for name, outcome in outcomes.items() if outcome == "replaced"]
        if clashes and not replace:
            raise BadInput(
                f"Nothing was imported: the library has a different {', '.join(clashes[:10])}"
                f"{' and more' * (len(clashes) > 10)}. Add --replace; what is there stays in the history."
            )
        for name, files in skills.items():
            if outcomes[name] != "unchanged":
                reason = f"Imported from {source.resolve().name}{IMPORTED_EDIT * (name in by_person)}"
                store.commit(name, files, reason, {})
    return Imported(outcomes, left_out)


def _by_person(source: Path) -> set[str]:
    """The skills whose recipes no run may replace."""
    if source.is_dir():
        return set()
    with zipfile.ZipFile(source) as archive:
        return {each.filename.partition("/")[0] for each in archive.infolist() if each.comment == _BY_PERSON}


def _read_skills(source: Path, listed: Iterable[_Entry]) -> tuple[dict[str, Files], list[str]]:
    entries = list(islice(listed, MAX_IMPORT_FILES + 1))
    if len(entries) > MAX_IMPORT_FILES:
        raise BadInput(f"{source}: holds over {MAX_IMPORT_FILES:,} files. Import it in parts.")
    folders: dict[PurePosixPath, Files] = {path.parent: {} for path, _ in entries if path.name == TEXT}
    if not folders:
        raise BadInput(f"{source}: holds no {TEXT}. Name a skill, a folder of skills or an exported file.")
    left_out, room = [], MAX_IMPORT_MB * 2**20
    for path, open_entry in entries:
        if path.parent not in folders or path.name not in FILE_NAMES:
            left_out.append(str(path))
            continue
        if path.name in folders[path.parent]:
            raise BadInput(f"{source}: holds {str(path)!r} twice. Remove one.")
        with open_entry() as file:
            content = folders[path.parent][path.name] = file.read(MAX_FILE_MB * 2**20 + 1)
        if (room := room - len(content)) < 0:
            raise BadInput(f"{source}: its skills are over {MAX_IMPORT_MB} MB. Import it in parts.")
    skills: dict[str, Files] = {}
    whole = source.resolve() if source.is_dir() else source.with_suffix("")
    for folder, files in folders.items():
        name = parse_skill(files, source / folder if folder.name else whole).name
        if skills.setdefault(name, files) is not files:
            raise BadInput(f"{source}: holds two skills named {name}. Remove or rename one.")
    return skills, left_out


def _in_folder(source: Path) -> Iterator[_Entry]:
    def stop(error: OSError) -> None:
        raise error

    for root, inner, files in os.walk(source, onerror=stop):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for path in (Path(root, name) for name in [*inner, *sorted(files)] if not name.startswith(".")):
            mode = path.lstat().st_mode
            if stat.S_ISREG(mode):
                yield PurePosixPath(path.relative_to(source).as_posix()), partial(_open_file, path)
            elif not stat.S_ISDIR(mode):
                raise BadInput(f"{path}: is a link or a special file. Put a plain copy in its place.")


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_zip(source: Path, stack: ExitStack) -> Iterator[_Entry]:
    if source.stat().st_size > MAX_IMPORT_MB * 2**20:
        raise BadInput(f"{source}: is over the limit of {MAX_IMPORT_MB} MB. Import it in parts.")
    archive = stack.enter_context(zipfile.ZipFile(source))
    for entry in archive.infolist():
        # Read the Windows way, which knows both separators and drives.
        path = PureWindowsPath(entry.filename)
        if path.anchor or ".." in path.parts or stat.S_ISLNK(entry.external_attr >> 16):
            raise BadInput(f"{source}: {entry.filename!r} is a link or leads out of the archive. Remove it.")
        # The other methods unpack without a bound, however little is asked for.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(f"{source}: is encrypted or unusually packed. Unpack it and import the folder.")
        if not entry.is_dir() and not any(part.startswith(".") for part in path.parts):
            yield PurePosixPath(*path.parts), partial(archive.open, entry)
