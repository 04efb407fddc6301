"""Runs tasks and scores their tables. Every run starts from the same skills, and none changes them."""

import asyncio
import json
import shutil
import tempfile
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator.evaluation.judge import judge
from orchestrator.evaluation.results import Evaluation, Trial
from orchestrator.evaluation.tasks import Task, Unreadable
from orchestrator.evaluation.widesearch import WideTask, write_answer
from orchestrator.run import run_job
from orchestrator.settings import Settings, SharedResources
from skills.library import Library
from workboard.errors import BadInput, RowcallError
from workboard.files import write_atomically
from workers.llm.chat import Chat

EVALUATION = "evaluation.json"
ANSWERS = "answers"
RUNS = "runs"


async def evaluate(
    tasks: Sequence[Task | Unreadable],
    settings: Settings,
    out: Path,
    repeats: int = 1,
    on_trial: Callable[[Trial], None] = lambda _: None,
    shared: SharedResources | None = None,
) -> Evaluation:
    """Cancelling it returns the trials that had ended, marked as interrupted.

    Without `shared`, each run has budgets of its own.
    """
    if any((out / name).exists() for name in (RUNS, EVALUATION)):
        raise BadInput(
            f"{out}: holds an earlier evaluation, and runs must start afresh. Name another folder."
        )
    evaluation = Evaluation(repeats)
    try:
        for task in tasks:
            for repeat in range(1, repeats + 1):
                folder = out / RUNS / task.name / str(repeat)
                trial = await run_apart(task, settings, folder, shared, repeat)
                if isinstance(task, WideTask):
                    rows = trial.outcome.merged.table.to_dicts() if trial.outcome else []
                    write_answer(out / ANSWERS, task.name, repeat - 1, list(task.rules), rows)
                evaluation.trials.append(trial)
                on_trial(trial)
            # Until the last task has ended, the file must not pass for a whole evaluation.
            _write_json(out / EVALUATION, replace(evaluation, interrupted=True).summary())
    except asyncio.CancelledError:
        evaluation.interrupted = True
    _write_json(out / EVALUATION, evaluation.summary())
    return evaluation


async def run_apart(
    task: Task | Unreadable,
    settings: Settings,
    folder: Path,
    shared: SharedResources | None = None,
    repeat: int = 1,
) -> Trial:
    """On a copy of the library: a recipe saved by one repeat would otherwise answer for the next."""
    if isinstance(task, Unreadable):
        return Trial(task.name, repeat, folder, error=task.reason)
    with tempfile.TemporaryDirectory(prefix="rowcall-skills-") as scratch:
        copy = Library(settings.library).copy_to(Path(scratch, "skills"))
        trial = await run_trial(task, replace(settings, skills=copy.folder), folder, shared)
        return replace(trial, repeat=repeat)


def hide_recipes(library: Library) -> Library:
    """Deletes the site skills of a scratch copy."""
    for skill in library.all("site", with_disabled=True):
        shutil.rmtree(library.folder / skill.name)
    return library


async def run_trial(
    task: Task, settings: Settings, folder: Path, shared: SharedResources | None = None
) -> Trial:
    """One scored run, which saves its recipes in the settings' library. A run that fails scores 0."""
    trial = Trial(task.name, 1, folder)
    try:
        outcome = await run_job(task.job, folder, settings, shared=shared)
        if outcome.stop_reason == "interrupted":
            raise asyncio.CancelledError
        trial = replace(trial, outcome=outcome)
        rows = outcome.merged.table.to_dicts()
        if isinstance(task, WideTask) and (model := settings.chat):
            async with Chat(model, folder, shared.budget if shared else None) as chat:
                trial = replace(trial, score=await judge(task, rows, chat), judging=chat.usage)
        else:
            trial = replace(trial, score=task.score(rows))
    except RowcallError as error:
        return replace(trial, error=str(error))
    except Exception as error:  # noqa: BLE001 (a fault in one task must not cost the results of the others)
        write_atomically(folder / "error.txt", traceback.format_exc().encode(errors="replace"))
        return replace(trial, error=f"A fault in rowcall: {error!r}. The run's error.txt has the details.")
    _write_json(folder / "score.json", trial.score.summary())
    return trial


def _write_json(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, f"{json.dumps(content, ensure_ascii=False, indent=2)}\n".encode(errors="replace"))
