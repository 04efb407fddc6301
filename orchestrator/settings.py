"""How a job is run, as opposed to what it asks for."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from workers.web.settings import WebSettings


def default_home() -> Path:
    return Path(os.environ.get("ROWCALL_HOME") or "~/.rowcall").expanduser()


@dataclass(frozen=True)
class Settings:
    web: WebSettings = field(default_factory=WebSettings)
    home: Path = field(default_factory=default_home)
    skills: Path | None = None
    encoder: Path | None = None
    max_seconds: float | None = None
    examples: Path | None = None
    preview: bool = False
    formats: tuple[str, ...] = ()

    @property
    def library(self) -> Path:
        return self.skills or self.home / "skills"
