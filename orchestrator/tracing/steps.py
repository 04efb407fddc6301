"""Reading a run's trace."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from workboard.errors import BadInput
from workboard.files import TRACE
from workboard.trace import VERSION

# What a step was about and what came of it. Who took it, when, and with what score or thought are left out.
_TELLING = ("url", "id", "pages", "rows", "reason", "verdict", "failed")


class Step(NamedTuple):
    seconds: float  # since the first step
    actor: str
    action: str
    subtask: str
    details: dict[str, Any]

    @property
    def url(self) -> str:
        return str(self.details.get("url") or "")

    @property
    def signature(self) -> str:
        told = [f"{name}={self.details[name]}" for name in _TELLING if self.details.get(name) is not None]
        return " ".join([self.action, *told])


def read_steps(folder: Path) -> list[Step]:
    """In the order written. A resumed run goes on in the same trace, from another `start`."""
    path = folder / TRACE
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Name the --out folder of a run.") from None
    steps: list[Step] = []
    began = None
    for number, line in enumerate(lines, 1):
        try:
            step = json.loads(line)
        except ValueError:
            continue  # a killed run leaves a line unfinished
        try:
            if step["version"] != VERSION:
                raise BadInput(f"{path} has version {step['version']}. Upgrade rowcall to read it.")
            began = began or step["time"]
            seconds = round(step["time"] - began, 3)
            steps.append(Step(seconds, step["actor"], step["action"], step["subtask"], dict(step["details"])))
        except (KeyError, TypeError, ValueError):
            raise BadInput(f"Line {number} of {path} is not a step. Run the job into a new folder.") from None
    if not steps:
        raise BadInput(f"{path} holds no steps. Run the job into a new folder.")
    return steps
