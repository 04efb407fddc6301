"""Local files by their names alone. The folders above them tell about the user and their disk."""

import re
from collections.abc import Sequence
from os.path import expanduser
from urllib.parse import quote

from workboard.job.sources import local_roots

_FILE_ADDRESS = re.compile(r"""\bfile://[^\s"<>]*/(?=[^\s"<>/])""", re.IGNORECASE)
_PATH = re.compile(r"""(?<![^\s"'(])(?:/|[A-Za-z]:\\|\\\\)(?:[^\s"/\\]+[/\\])+(?=[^\s"/\\.,])""")
_IN_ADDRESS = "/!$&'()*+,;=:@"


class FolderHider:
    """A file inside a source keeps its way from there, as in `site/plants/fern.html`."""

    def __init__(self, sources: Sequence[str]) -> None:
        parents = {root.rpartition("/")[0] + "/" for root in local_roots(sources)}
        forms = {f"file://{quote(parent, safe)}" for parent in parents for safe in ("/", _IN_ADDRESS)}
        forms |= {parent for parent in parents if parent != "/"}
        self._start = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))

    def __bool__(self) -> bool:
        return bool(self._start)

    def hide(self, text: str) -> str:
        if "/" not in text:
            return text
        if self._start:
            text = re.sub(rf"(?<![\w/.:-])(?:{self._start})", "", text)
        return _FILE_ADDRESS.sub("", text)


def without_folders(message: str) -> str:
    """For rowcall's own words. In a cell, `/usr/bin/env` is data."""
    # A home folder's name often has a space, which would end the path.
    home = re.escape(expanduser("~").rstrip("/\\"))  # noqa: PTH111 (Path raises with no home)
    message = re.sub(rf"""(?<![^\s"'(]){home}(?=[/\\])""", "/home", message) if home else message
    return _PATH.sub("", _FILE_ADDRESS.sub("", message))
