"""Whole runs, in this process or as the command."""

import asyncio
import csv
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from orchestrator.run import run_job
from orchestrator.settings import Settings, SharedResources
from workboard.job import Job
from workers.fetch.limits import PageBudget
from workers.fetch.settings import WebSettings
from workers.llm.budget import Budget
from workers.llm.encoder import shared_encoder

COMMAND = str(Path(sys.executable).with_name("rowcall"))
encoder = partial(shared_encoder, None, None)


def job_of(query, sources, *columns, **fields):
    """A column is `name`, `name:type`, `name:type:description` or its fields. The first is the key."""
    columns = [
        dict(zip(("name", "type", "description"), each.split(":", 2), strict=False))
        if isinstance(each, str)
        else each
        for each in columns
    ]
    fields = {"key": [column["name"] for column in columns[:1]], **fields}
    sources = [sources] if isinstance(sources, str) else sources
    return Job.model_validate({"query": query, "sources": sources, "columns": columns, **fields})


def run(job, folder, web=None, **settings):
    web = WebSettings(**{"sources_only": True, "browser": "never", **(web or {})})
    settings = Settings(web=web, **settings)
    budget = settings.chat and Budget(settings.chat.max_cost, settings.chat.max_tokens)
    shared = SharedResources(encoder(), budget=budget, pages=PageBudget(web.max_pages))
    return asyncio.run(run_job(job, folder, settings, shared=shared))


def rows(outcome):
    return outcome.merged.table.rows()


def assert_gives(outcome, expected):
    assert sorted(rows(outcome), key=repr) == sorted(expected, key=repr), outcome.notes
    assert outcome.stop_reason == "finished", outcome.summary()


def says(outcome, *words):
    return any(all(word in note for word in words) for note in outcome.notes)


def save_job(job, path):
    path.write_text(job.model_dump_json(exclude_defaults=True))
    return path


def save_csv(path, *lines):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(lines)
    return path


def start(*arguments, cwd=None):
    line = [COMMAND, "run", "--sources-only", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=cwd)


def command(*arguments, cwd=None):
    """The exit status, and all that was printed."""
    with start(*arguments, cwd=cwd) as process:
        printed = process.communicate()[0]
    assert "Traceback" not in printed, printed
    return process.returncode, printed


def summary(folder):
    return json.loads((folder / "summary.json").read_text())
