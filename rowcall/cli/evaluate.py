"""`rowcall eval`."""

import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rowcall.cli.options import run_options
from rowcall.cli.run import PARTIAL
from rowcall.settings import settings_from
from rowcall.wording import printable

if TYPE_CHECKING:
    from orchestrator.evaluation.results import Evaluation, Trial

_SHOWN = {"success": "Success", "row_f1": "Row F1", "item_f1": "Item F1"}


@click.command("eval", short_help="Run tasks that have a gold table, and score them.")
@click.argument("tasks", type=click.Path(path_type=Path))
@click.option("--repeats", type=click.IntRange(1), default=1, metavar="N", help="Run each task N times.")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Keep the runs, their misses and WideSearch's answer files here. The same command resumes.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@run_options
def evaluate(tasks: Path, repeats: int, out: Path | None, as_json: bool, **options: Any) -> None:
    """Run and score TASKS: folders that each hold a job file and gold.csv, or WideSearch's own layout.

    \b
      rowcall eval tasks --repeats 4 --out results

    The skill library is read and left as it is.
    Exit status: 0 every run was scored, 3 some failed or it was interrupted, 2 bad input, 1 all failed.
    """
    import asyncio

    from orchestrator.evaluation.evaluate import evaluate as evaluate_tasks
    from orchestrator.evaluation.task_folders import find_tasks
    from orchestrator.evaluation.tasks import Unreadable
    from workboard.errors import BadInput

    found, settings = find_tasks(tasks), settings_from(options)
    unreadable = [task for task in found if isinstance(task, Unreadable)]
    if len(unreadable) == len(found):
        raise BadInput(unreadable[0].reason)
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rowcall-eval-")))
        evaluation = asyncio.run(evaluate_tasks(found, settings, folder, repeats, _show_progress))
    click.echo(
        json.dumps(evaluation.summary(), indent=2)
        if as_json
        else printable(_report(evaluation, out), keep_lines=True)
    )
    failed = [bool(trial.error) for trial in evaluation.trials]
    if evaluation.interrupted or any(failed):
        sys.exit(1 if all(failed) and not evaluation.interrupted else PARTIAL)


def _show_progress(trial: "Trial") -> None:
    result = "failed" if trial.error else f"Item F1 {trial.score.item_f1:.3f}"
    earlier = " (run earlier)" if trial.earlier_stop_reason else ""
    click.echo(f"{trial.task}, run {trial.repeat}: {result}{earlier}", err=True)


def _report(evaluation: "Evaluation", out: Path | None) -> str:
    repeats, tasks = evaluation.repeats, evaluation.by_task
    width = max(map(len, ["Mean", *tasks]))
    ways = [evaluation.average, evaluation.best] if repeats > 1 else [evaluation.average]
    lines = [f"{'':{width}}  {f'Avg@{repeats}':27}Max@{repeats}"] if repeats > 1 else []
    lines.append(f"{'Task':{width}}" + "".join(f"{title:>9}" for _ in ways for title in _SHOWN.values()))
    for task in (*tasks, None):
        figures = "".join(f"{way(figure, task):9.3f}" for way in ways for figure in _SHOWN)
        lines.append(f"{task or 'Mean':{width}}{figures}")
    lines += ["", _cost_text(evaluation.cost)]
    lines += dict.fromkeys(f"{trial.task}: {note}" for trial in evaluation.trials for note in _notes(trial))
    if evaluation.interrupted:
        lines.append("Interrupted: these figures cover only the runs that had ended.")
    if out and (evaluation.interrupted or any(trial.error for trial in evaluation.trials)):
        lines.append("The same command goes on with the runs that failed or are left.")
    lines.append(
        f"The runs and their misses are in {out}." if out else "--out DIR keeps the runs and misses."
    )
    return "\n".join(lines)


def _cost_text(cost: dict[str, float | None]) -> str:
    text = "Cost: {seconds:,.1f} s, {pages_fetched:,} pages, {model_calls:,} model calls".format_map(cost)
    if cost["model_calls"]:
        text += ", {input_tokens:,} tokens in, {output_tokens:,} out".format_map(cost)
        text += f", {_price(cost['cost'])}"
    if cost["judge_calls"]:
        text += f"; judging: {cost['judge_calls']:,} calls, {_price(cost['judge_cost'])}"
    return f"{text}."


def _price(dollars: float | None) -> str:
    return "price unknown" if dollars is None else f"${dollars:.4f}"


def _notes(trial: "Trial") -> list[str]:
    notes = [f"failed and scores 0. {trial.error}"] if trial.error else []
    if trial.stop_reason not in ("finished", "failed"):
        notes.append(f"stopped with {trial.stop_reason}.")
    if unjudged := len(trial.score.unjudged):
        notes.append(f"{unjudged:,} cells are unjudged and earn nothing. They need a --model that answers.")
    return notes + trial.score.notes
