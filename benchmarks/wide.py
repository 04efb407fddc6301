"""What wide search costs as the rows grow, and against a model that reads each page and types each row.

python -m benchmarks.wide scale [--size 200 --size 2000] [--model M --base-url URL]
python -m benchmarks.wide compare [TASKS] --model M --base-url URL [run options]
"""

import asyncio
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from benchmarks.typing_baseline import TypingBaseline
from orchestrator.evaluation.score import Score
from orchestrator.evaluation.task_folders import load_tasks
from orchestrator.evaluation.tasks import ROWS, Task
from orchestrator.run import run_job
from orchestrator.settings import Settings
from rowcall.cli.options import run_options
from rowcall.settings import settings_from
from tests.invented import COLUMNS, InventedWeb, ReadingModel, facts, observatories
from tests.running import job_of, save_csv
from workboard.errors import RowcallError
from workboard.io.usertable import read_user_table
from workers.fetch.client import Web
from workers.fetch.pages import Pages
from workers.llm.chat import Chat, ChatSettings, Usage
from workers.search import open_searcher

QUERY = "For each observatory on my list: its director, the year in which it was founded, and its altitude."


@contextmanager
def invented_task(size: int, settings: Settings) -> Iterator[tuple[Task, Settings]]:
    """With the settings that reach its site and its search service."""
    with InventedWeb() as web, tempfile.TemporaryDirectory() as folder:
        every, job = observatories(size), job_of(QUERY, [], *COLUMNS)
        for each in every:
            web.publish(facts(each))
        save_csv(Path(folder, ROWS), job.key, *([each.name] for each in every))
        gold = [{c.name: str(value) for c, value in zip(job.columns, each, strict=True)} for each in every]
        access = replace(settings.web, **web.settings["web"], browser="never")
        own = replace(settings, web=access, search="searxng", search_url=web.engine.url(""))
        yield Task(f"invented-{size}", job, gold, Path(folder)), own


async def by_rowcall(task: Task, settings: Settings) -> tuple[Score, Usage]:
    """With an empty library, so that no size or task gains from another."""
    with tempfile.TemporaryDirectory() as folder:
        own = replace(settings, home=Path(folder, "home"), skills=None, rows=task.rows)
        outcome = await run_job(task.job, Path(folder, "run"), own)
    return task.score(outcome.merged.table.rows(named=True)), outcome.model.usage


async def by_typing(task: Task, settings: Settings) -> tuple[Score, Usage]:
    assert settings.chat
    given = read_user_table(task.rows, task.job.columns).rows if task.rows else []
    searcher = open_searcher(settings.search, settings.search_url, None, settings.web.proxy)
    with tempfile.TemporaryDirectory() as folder:
        async with (
            Web([], Path(folder), Path(folder, "home"), settings.web) as web,
            Chat(settings.chat, None) as chat,
        ):
            rows = await TypingBaseline(task.job, chat, Pages(web), searcher).table(given)
    return task.score(rows), chat.usage


def report(task: Task, settings: Settings, method: str, is_scripted: bool = False) -> Usage:
    started = time.monotonic()
    try:
        score, usage = asyncio.run((by_typing if method == "baseline" else by_rowcall)(task, settings))
    except RowcallError as error:
        raise click.ClickException(str(error)) from None
    scores = ["", ""] if is_scripted else [f"{score.row_f1:.3f}", f"{score.item_f1:.3f}"]
    if is_scripted and not score.success:
        raise click.ClickException(f"The table of {task.name} is wrong, so its cost means nothing.")
    size = len(task.gold)
    tokens = (f"{count / size:,.0f}" for count in (usage.input_tokens, usage.output_tokens))
    cells = [task.name, method, size, *scores, usage.calls, *tokens, f"{time.monotonic() - started:.0f}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return usage


def print_header() -> None:
    names = "Task | By | Rows | Row F1 | Item F1 | Model calls | Tokens in a row | Tokens out a row | Seconds"
    print(f"| {names} |\n|{'---|' * 9}")


@click.group()
def main() -> None:
    """Item F1 is WideSearch's, in which key cells count."""


@main.command()
@click.option("--size", "sizes", type=click.IntRange(1), multiple=True, default=(200, 2000), help="Rows.")
@run_options
def scale(sizes: Sequence[int], **options: Any) -> None:
    """Model calls on a generated site. With no --model a scripted one answers, and no F1 is printed."""
    settings = settings_from(options)
    is_scripted, calls = settings.chat is None, []
    print_header()
    with ExitStack() as stack:
        if is_scripted:
            model = stack.enter_context(ReadingModel())
            settings = replace(settings, chat=ChatSettings("openai:scripted", base_url=model.base_url))
        for size in sizes:
            with invented_task(size, settings) as (task, own):
                calls.append(report(task, own, "rowcall", is_scripted).calls)
    print(f"\n{sizes[-1]:,} rows take {calls[-1] / calls[0]:.2f} times the model calls of {sizes[0]:,}.")


@main.command()
@click.argument("tasks", type=click.Path(path_type=Path), required=False)
@click.option("--size", type=click.IntRange(1), default=30, help="Rows of the generated site, with no TASKS.")
@click.option("--only", type=click.Choice(["rowcall", "baseline"]), help="Run just this one.")
@run_options
def compare(tasks: Path | None, size: int, only: str | None, **options: Any) -> None:
    """Both ways on the same TASKS: folders with a job file, gold.csv and perhaps rows.csv."""
    settings = settings_from(options)
    if settings.chat is None:
        raise click.UsageError("Name a model with --model, and its server with --base-url.")
    print_header()
    with ExitStack() as stack:
        runs = (
            [(t, settings) for t in load_tasks(tasks)]
            if tasks
            else [stack.enter_context(invented_task(size, settings))]
        )
        for task, own in runs:
            for method in [only] if only else ["rowcall", "baseline"]:
                report(task, own, method)


if __name__ == "__main__":
    main()
