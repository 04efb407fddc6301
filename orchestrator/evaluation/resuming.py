"""What an evaluation keeps so that the same command goes on where it stopped."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from orchestrator.evaluation.results import Cost, add_costs, cost_of_run
from orchestrator.outcome import Outcome
from orchestrator.settings import Settings
from orchestrator.tasks.explore import SEARCHES_FAILED
from skills.library import Library
from workboard.errors import BadInput
from workboard.files import write_atomically

SETUP = "evaluation-setup.json"  # in the evaluation's folder
PROGRESS = "progress.json"  # in each run folder
M = TypeVar("M", bound=BaseModel)


class Setup(BaseModel):
    """What must stay the same for figures to belong together. Keys and addresses may change."""

    version: Literal[1] = 1
    models: list[str]
    search: str | None
    profile: str
    skills: str


class Progress(BaseModel):
    version: Literal[1] = 1
    job: str = ""  # its fingerprint
    stop_reason: str = ""  # empty until the run has ended in a way that trying again would not change
    cost: Cost = {}  # over all commands

    def after(self, outcome: Outcome, job: str) -> "Progress":
        is_outage = outcome.stop_reason in ("interrupted", "login_expired") or any(
            problem.kind == "subtask_unfinished" and SEARCHES_FAILED in problem.message
            for problem in outcome.problems
        )
        # No page at all is a fault of the network, not of the run.
        is_outage |= bool(outcome.failures) and not (outcome.stats.pages_fetched or outcome.rows_read)
        cost = add_costs([self.cost, cost_of_run(outcome)])
        return Progress(job=job, stop_reason="" if is_outage else outcome.stop_reason, cost=cost)


def read_progress(folder: Path) -> Progress:
    return _read(Progress, folder / PROGRESS) or Progress()


def write_progress(folder: Path, progress: Progress) -> None:
    write_atomically(folder / PROGRESS, progress.model_dump_json().encode())


def begin_or_resume(out: Path, settings: Settings, has_results: bool) -> None:
    """Raises BadInput if the folder holds an evaluation that these settings cannot go on with."""
    # Listing a library writes its index, and the user's is to be left as it is.
    with tempfile.TemporaryDirectory(prefix="rowcall-skills-") as scratch:
        copy = Library(settings.library).copy_to(Path(scratch, "skills"))
        skills = sorted((skill.name, skill.body) for skill in copy.all())
    setup = Setup(
        models=list(settings.chat.models) if settings.chat else [],
        search=settings.search,
        profile=_digest(settings.profile.model_dump_json()),
        skills=_digest(json.dumps(skills)),
    )
    if not has_results:
        write_atomically(out / SETUP, setup.model_dump_json(indent=2).encode())
    elif (earlier := _read(Setup, out / SETUP)) is None:
        raise BadInput(f"{out}: holds an earlier evaluation that cannot be resumed. Name another folder.")
    elif changed := [name for name, value in setup if value != getattr(earlier, name)]:
        raise BadInput(
            f"{out}: holds an earlier evaluation that differs in its {' and '.join(changed)}. "
            "Use the same again, or name another folder."
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _read(kind: type[M], path: Path) -> M | None:
    try:
        return kind.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
