"""Pages kept between runs. One is used only after its site has said that it has not changed."""

import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import zstandard

from workers.fetch.database import Database

VERSION = 1

_SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    url TEXT PRIMARY KEY, saved_at REAL, etag TEXT, last_modified TEXT, content_type TEXT, body BLOB
);
CREATE INDEX IF NOT EXISTS by_age ON pages (saved_at)
"""
_BYTES_USED = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_BATCH = 64


class Cached(NamedTuple):
    etag: str
    last_modified: str
    content_type: str
    body: bytes

    def conditions(self) -> dict[str, str]:
        return {"If-None-Match": self.etag} if self.etag else {"If-Modified-Since": self.last_modified}


def can_be_cached(headers: Mapping[str, str]) -> bool:
    """Whether the site can later say for certain that this reply has not changed, and lets it be kept."""
    # A page changed within the second of the reply can change again and keep its date.
    validator = headers.get("etag") or headers.get("last-modified")
    if not validator or validator == headers.get("date") or not validator.isascii():
        return False
    return "no-store" not in headers.get("cache-control", "").lower()


class PageCache:
    def __init__(self, home: Path, max_bytes: int) -> None:
        self._database = _open(home)
        self._max_bytes = max_bytes
        self._decompressor = zstandard.ZstdDecompressor()
        self._waiting: list[tuple[str, float, str, str, str, bytes]] = []

    def get(self, url: str) -> Cached | None:
        row = self._database.one(
            "SELECT etag, last_modified, content_type, body FROM pages WHERE url = ?", url
        )
        try:
            return Cached(row[0], row[1], row[2], self._decompressor.decompress(row[3])) if row else None
        except zstandard.ZstdError:
            return None  # the page is fetched afresh and takes this one's place

    def put(self, url: str, headers: Mapping[str, str], packed_body: bytes) -> None:
        etag, modified = headers.get("etag", ""), headers.get("last-modified", "")
        self._waiting.append((url, time.time(), etag, modified, headers.get("content-type", ""), packed_body))
        if len(self._waiting) >= _BATCH:
            self._commit()

    def close(self) -> None:
        try:
            self._commit()
        finally:
            self._database.connection.close()

    def _commit(self) -> None:
        if not self._waiting:
            return
        with self._database.writing() as database:
            database.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?)", self._waiting)
            oldest = "DELETE FROM pages WHERE rowid = (SELECT rowid FROM pages ORDER BY saved_at LIMIT 1)"
            while database.execute(_BYTES_USED).fetchone()[0] > self._max_bytes:
                if not database.execute(oldest).rowcount:
                    break
        self._waiting.clear()


def size(home: Path) -> int:
    """The bytes that the cache takes on disk."""
    return sum(file.stat().st_size for file in _path(home).parent.glob(f"{_path(home).name}*"))


def has(home: Path, url: str) -> bool:
    return _one(home, "SELECT 1 FROM pages WHERE url = ?", url) is not None


def complete_since(home: Path) -> float:
    """No page that was cached after this time has been dropped."""
    if not _path(home).exists():
        return math.inf
    return _one(home, "SELECT min(saved_at) FROM pages") or _path(home).stat().st_mtime


def clear(home: Path) -> int:
    """Empty the cache, also while runs are using it. Returns the bytes freed."""
    path = _path(home)
    if not path.exists():
        return 0
    before = path.stat().st_size
    database = _open(home)
    try:
        for statement in ("DELETE FROM pages", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            database.one(statement)
    finally:
        database.connection.close()
    return max(0, before - path.stat().st_size)


def _one(home: Path, query: str, *values: object) -> float | None:
    if not _path(home).exists():
        return None
    database = _open(home)
    try:
        row = database.one(query, *values)
    finally:
        database.connection.close()
    return row[0] if row else None


def _path(home: Path) -> Path:
    # The version is in the name so that two releases can share a home.
    return home / "cache" / f"pages-{VERSION}.sqlite"


def _open(home: Path) -> Database:
    return Database(_path(home), _SCHEMA, VERSION, "It is only a cache: delete it.")
