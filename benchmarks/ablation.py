"""What each part is worth: the same tasks with one part switched off or exchanged.

python benchmarks/ablation.py TASKS --out DIR [--variant NAME]... [run options]
"""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import click

from orchestrator.evaluation.evaluate import EVALUATION, evaluate, hide_recipes
from orchestrator.evaluation.results import Trial
from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.evaluation.tasks import Task
from orchestrator.settings import Settings, sharing
from rowcall.cli.options import run_options
from rowcall.settings import settings_from
from skills.library import Library
from skills.profile import Profile
from workboard.errors import BadInput, RowcallError
from workers.llm.encoder import MODEL, Encoder

SETUP = "variant.json"
VERSION = 1


class Variant(NamedTuple):
    changes: dict[str, Any]  # to the profile
    needs_chat: bool = True
    recipes: bool = True
    models: Literal["both", "small", "strong"] = "both"


VARIANTS = {
    "default": Variant({}, needs_chat=False),
    "no-strategies": Variant({"use_strategies": False}),
    "no-board": Variant({"share_board": False}),
    "no-worker-skills": Variant({"use_tactics": False}, needs_chat=False, recipes=False),
    "no-cascade": Variant({"cascade": {"embedded_first": False}}, models="strong"),
    "no-escalation": Variant({}, models="small"),
    "retrieval-one-wording": Variant({"retrieval": {"rewordings": 0}}),
    "retrieval-five-rewordings": Variant({"retrieval": {"rewordings": 5}}),
    "retrieval-few-hits": Variant({"retrieval": {"hits": 3}}),
    "retrieval-many-hits": Variant({"retrieval": {"hits": 20}}),
    "retrieval-no-original": Variant({"retrieval": {"keep_original": False}}),
    "retrieval-hypothetical": Variant({"retrieval": {"hypothetical": True}}),
    **{f"memory-{kind}": Variant({"memory": {"kind": kind}}) for kind in ("none", "recent", "packed")},
    **{
        f"exploration-{kind}": Variant({"exploration": {"kind": kind}}, needs_chat=False)
        for kind in ("path", "beam", "combine")
    },
    **{
        f"style-{style.replace('_', '-')}": Variant({"style": style})
        for style in ("step", "plan_first", "self_check")
    },
}


def varied(settings: Settings, variant: Variant) -> Settings:
    fields = settings.profile.model_dump()
    for name, value in variant.changes.items():
        fields[name] = fields[name] | value if isinstance(value, dict) else value
    chat = settings.chat
    if chat and chat.strong_model and variant.models != "both":
        model = chat.model if variant.models == "small" else chat.strong_model
        same_provider = model.partition(":")[0] == chat.model.partition(":")[0]
        chat = replace(
            chat, model=model, strong_model=None, base_url=chat.base_url if same_provider else None
        )
    return replace(settings, profile=Profile.model_validate(fields), chat=chat)


def why_idle(name: str, settings: Settings) -> str:
    """Why a variant would only repeat the default; "" if it would not."""
    variant = VARIANTS[name]
    if variant.needs_chat and not settings.chat:
        return "no effect without a chat model"
    if name != "default" and variant.recipes and varied(settings, variant) == settings:
        return "the same as default"
    return ""


async def measure(
    name: str, tasks: Sequence[Task], settings: Settings, folder: Path, repeats: int, encoder: Encoder
) -> dict[str, Any]:
    """The variant's evaluation. A finished one is read from `folder`; an unfinished one starts again."""
    settings = varied(settings, VARIANTS[name])
    setup = {
        "version": VERSION,
        "profile": settings.profile.model_dump(mode="json"),
        "models": settings.chat.models if settings.chat else [],
        "tasks": {task.name: task.job.fingerprint() for task in tasks},
        "repeats": repeats,
    }
    if folder.exists():
        if not (folder / SETUP).exists() or json.loads((folder / SETUP).read_text()) != setup:
            raise BadInput(f"{folder}: holds runs of other tasks, models or settings. Name another --out.")
        if (folder / EVALUATION).exists():
            earlier: dict[str, Any] = json.loads((folder / EVALUATION).read_text())
            if not earlier["interrupted"]:
                return earlier
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    (folder / SETUP).write_text(json.dumps(setup))

    def show(trial: Trial) -> None:
        click.echo(f"{name}, {trial.task}: {trial.error or f'Item F1 {trial.score.item_f1:.3f}'}", err=True)

    with tempfile.TemporaryDirectory(prefix="rowcall-ablation-") as scratch:
        if not VARIANTS[name].recipes:
            library = hide_recipes(Library(settings.library).copy_to(Path(scratch, "skills")))
            settings = replace(settings, skills=library.folder)
        async with sharing(settings) as shared:
            evaluation = await evaluate(
                tasks, settings, folder, repeats, show, replace(shared, encoder=encoder)
            )
    if evaluation.interrupted:
        raise click.Abort
    return evaluation.summary()


def line(name: str, result: dict[str, Any], settings: Settings) -> str:
    chat, cost, repeats = varied(settings, VARIANTS[name]).chat, result["cost"], result["repeats"]
    counts = (cost["model_calls"], cost["input_tokens"] + cost["output_tokens"], cost["pages_fetched"])
    cells = [f"{result['avg'][figure]:.3f}" for figure in ("item_f1", "row_f1")]
    cells += [f"{count / repeats:,.0f}" for count in counts]
    return f"| {name} | {' | '.join(cells)} | {' + '.join(chat.models) if chat else f'{MODEL} alone'} |"


def cut_short(result: dict[str, Any]) -> list[str]:
    return [
        f"{task['name']} ({run['stop_reason']})"
        for task in result["tasks"]
        for run in task["runs"]
        if run["stop_reason"] == "failed" or run["stop_reason"].endswith("_budget")
    ]


@click.command()
@click.argument("tasks", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path, file_okay=False), required=True, help="For the runs.")
@click.option("--variant", "names", type=click.Choice(list(VARIANTS)), multiple=True, help="Default: all.")
@click.option("--repeats", type=click.IntRange(1), default=1)
@run_options
def main(tasks: Path, out: Path, names: Sequence[str], repeats: int, **options: Any) -> None:
    """Runs are kept in OUT/VARIANT/runs/TASK/N, and a finished variant is not run again.

    --max-cost, --max-tokens and --max-pages count all runs of one variant together.
    """
    lines = [
        "| Variant | Item F1 | Row F1 | Calls | Tokens | Pages | Model |",
        "|---|---|---|---|---|---|---|",
    ]
    notes = []
    try:
        found, settings = load_tasks(tasks), settings_from(options)
        encoder = Encoder(settings.encoder)
        for name in dict.fromkeys(names or VARIANTS):
            if reason := why_idle(name, settings):
                notes.append(f"Not run: {name}, {reason}.")
                continue
            result = asyncio.run(measure(name, found, settings, out / name, repeats, encoder))
            lines.append(line(name, result, settings))
            if short := cut_short(result):
                notes.append(f"In {name}, these runs failed or were cut short: {', '.join(short)}.")
    except RowcallError as error:
        raise click.ClickException(str(error)) from None
    print(
        "\n".join([*lines, "", f"Tasks: {len(found)}. F1 is their mean; the counts are their sums.", *notes])
    )


if __name__ == "__main__":
    main()
