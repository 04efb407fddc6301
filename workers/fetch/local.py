"""Local files and folders as pages."""

import html
import mimetypes
import os
import re
import time
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from workboard.files import JOURNAL
from workers.addresses import local_path, path_url
from workers.fetch.scope import Scope
from workers.page import FetchFailed, Page, too_large

# What a browser saves beside a page.
_ASSETS = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/javascript")


def read_local(url: str, scope: Scope, limit: int, own_folders: Collection[Path]) -> Page:
    """Read an address that is in scope. Listings leave out `own_folders`, where rowcall itself writes."""
    path = local_path(url)
    try:
        if path.is_dir():
            index = path_url(path / "index.html")
            if path not in scope.folders and (path / "index.html").is_file() and not scope.refusal(index):
                return read_local(index, scope, limit, own_folders)
            if not any(path.is_relative_to(folder) for folder in scope.folders):
                raise FetchFailed(url, "only a folder that is a source is listed", "refused")
            return _listing(path, scope, own_folders)
        if not path.is_file():
            raise FetchFailed(url, "there is no such file", "missing")
        if path.stat().st_size > limit:
            raise too_large(url, limit)
        return Page(path_url(path), path.read_bytes(), content_type_of(path.name), time.time())
    except OSError as error:
        raise FetchFailed(url, f"cannot read {error.filename}: {error.strerror}") from error


def _listing(folder: Path, scope: Scope, own_folders: Collection[Path]) -> Page:
    names = {path_url(file): file.relative_to(folder).as_posix() for file in _files(folder, own_folders)}
    links = "".join(
        f'<li><a href="{html.escape(url)}">{html.escape(names[url])}</a></li>\n'
        for url in sorted(names, key=lambda url: _natural_order(names[url]))
        if scope.refusal(url) is None
    )
    body = f"<!doctype html><title>{html.escape(folder.name)}</title>\n<ul>\n{links}</ul>"
    return Page(path_url(folder), body.encode(errors="replace"), "text/html; charset=utf-8", time.time())


def _files(folder: Path, own_folders: Collection[Path]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        folders[:] = [name for name in folders if name[0] != "." and here / name not in own_folders]
        folders[:] = [name for name in folders if not os.path.exists(here / name / JOURNAL)]  # noqa: PTH110
        yield from (here / name for name in names if not content_type_of(name).startswith(_ASSETS))


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def content_type_of(name: str) -> str:
    return _types().get(Path(name).suffix.lower(), "application/octet-stream")


@cache
def _types() -> dict[str, str]:
    # Python's own table rather than the system's, so that every machine reads a folder alike.
    return mimetypes.MimeTypes().types_map[True] | {
        ".xhtml": "application/xhtml+xml",
        ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        ".jsonl": "application/jsonl",
        ".webp": "image/webp",
        ".woff": "font/woff",
        ".woff2": "font/woff2",
    }
