"""Wide runs over the invented web."""

import csv

from tests.invented import COLUMNS
from tests.running import job_of, run, save_csv
from workers.llm.chat_settings import ChatSettings


def wide_run(
    web, folder, model=None, names=(), query="Observatories", columns=COLUMNS, chat=None, key=None, **settings
):
    """`names` are the user's list."""
    if names:
        settings["rows"] = save_csv(folder.with_suffix(".csv"), ["observatory"], *([name] for name in names))
    if model:
        settings["chat"] = ChatSettings("openai:small", base_url=model.base_url, **(chat or {}))
    job = job_of(query, [], *columns, **({} if key is None else {"key": key}))
    return run(job, folder, **{**web.settings, **settings})


def names_of(observatories):
    return [each.name for each in observatories]


def gaps(folder):
    with (folder / "gaps.csv").open(encoding="utf-8-sig") as file:
        return {(int(line["row"]), line["column"]): line["reason"] for line in csv.DictReader(file)}
