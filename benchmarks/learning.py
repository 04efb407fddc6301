"""Scores before and after `rowcall learn`, on the tasks learned from and on other sites.

python benchmarks/learning.py TASKS [run options]
"""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from orchestrator.evaluation.evaluate import evaluate
from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.evaluation.tasks import Task
from orchestrator.learning.learn import learn
from orchestrator.learning.tuning.split import split
from orchestrator.settings import Settings
from rowcall.cli.options import run_options
from rowcall.settings import settings_from
from skills.library import Library
from workboard.errors import BadInput, RowcallError

FIGURES = {"success": "Success", "row_f1": "Row F1", "item_f1": "Item F1"}


async def measure(taught: list[Task], others: list[Task], settings: Settings, folder: Path) -> None:
    library = Library(settings.library).copy_to(folder / "skills") if settings.skills else None
    settings = replace(settings, skills=library.folder if library else folder / "skills")
    halves = {"Learned from": taught, "Other sites": others}
    before = {name: await evaluate(half, settings, folder / "before" / name) for name, half in halves.items()}
    learning = await learn(taught, settings, folder / "learn")
    after = {name: await evaluate(half, settings, folder / "after" / name) for name, half in halves.items()}
    if any(each.interrupted for each in (*before.values(), *after.values())):
        raise click.Abort

    print(f"| | Tasks | {' | '.join(FIGURES.values())} | Model calls |\n|{'---|' * (3 + len(FIGURES))}")
    for name, half in halves.items():
        cells = [f"{before[name].average(f):.3f} → {after[name].average(f):.3f}" for f in FIGURES]
        calls = " → ".join(f"{each[name].cost['model_calls']:g}" for each in (before, after))
        print(f"| {name} | {len(half)} | {' | '.join(cells)} | {calls} |")
    print(f"\nLearning took {len(learning.trials)} runs. {learning.stopped}")
    for kind in ("site", "tactic", "strategy"):
        kept = [decision.kept for decision in learning.decisions if decision.kind == kind]
        print(f"{kind}: {sum(kept)} of {len(kept)} proposals kept")
    for trial in (trial for each in (*before.values(), *after.values()) for trial in each.trials):
        if trial.error:
            print(f"{trial.task} failed and scores 0: {trial.error}")


@click.command()
@click.argument("tasks", type=click.Path(path_type=Path))
@click.option("--site-depth", type=click.IntRange(0), default=0, help="Path segments that name a site.")
@run_options
def main(tasks: Path, site_depth: int, **options: Any) -> None:
    """Starts from the bundled skills, or from a copy of --skills. No library of yours is changed."""
    try:
        taught, others, by = split(load_tasks(tasks), depth=site_depth)
        if by != "site":
            raise BadInput("The tasks are all on one site. If sites share a host, give --site-depth.")
        with tempfile.TemporaryDirectory(prefix="rowcall-learning-") as folder:
            asyncio.run(measure(taught, others, settings_from(options), Path(folder)))
    except RowcallError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
