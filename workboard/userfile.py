"""Opens the user's own files."""

import json
import os
from pathlib import Path

from workboard.errors import BadInput


def default_home() -> Path:
    return Path(os.environ.get("ROWCALL_HOME") or "~/.rowcall").expanduser()


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit_mb * 2**20 + 1)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if len(content) > limit_mb * 2**20:
        raise BadInput(f"{path}: is over the limit of {limit_mb} MB. Split it into smaller files.")
    return content


def as_text(content: bytes, path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark. Older encodings cannot be told apart."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{path}: line {line} is not UTF-8 text. Save the file with the encoding UTF-8."
        ) from None
