"""A structured record of every step of a run, as JSON Lines."""

import json
import os
import threading
import time
from pathlib import Path
from typing import Self

from workboard.files import TRACE, cannot_write

VERSION = 1
_MAX_BUFFERED_STEPS = 500
_MAX_BUFFERED_SECONDS = 1.0
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class Trace:
    """Buffered, so a killed run may lose its last steps. Nothing else depends on them."""

    def __init__(self, folder: Path | str) -> None:
        self.path = Path(folder) / TRACE
        self._lines: list[str] = []
        self._flushed_at = 0.0
        self._mutex = threading.RLock()

    def step(self, actor: str, action: str, subtask: str = "", **details: object) -> None:
        now = time.time()
        step = {
            "version": VERSION,
            "time": round(now, 3),
            "actor": actor,
            "action": action,
            "subtask": subtask,
            "details": details,
        }
        with self._mutex:
            self._lines.append(_to_json(step) + "\n")
            if len(self._lines) >= _MAX_BUFFERED_STEPS or now - self._flushed_at > _MAX_BUFFERED_SECONDS:
                self.flush()

    def flush(self) -> None:
        with self._mutex:
            if not self._lines:
                return
            data = "".join(self._lines).encode(errors="replace")
            self._lines.clear()
            self._flushed_at = time.time()
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with self.path.open("ab+") as file:
                    # A line that a killed run left unfinished must not swallow the next step.
                    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
                    file.write(data if file.read(1) in (b"", b"\n") else b"\n" + data)
            except OSError as error:
                raise cannot_write(self.path, error) from error

    def close(self) -> None:
        self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
