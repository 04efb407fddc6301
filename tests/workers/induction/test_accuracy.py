"""The shipped scorer on generated sites that it was not trained on, so that a broken one is noticed."""

import asyncio
from statistics import fmean

from benchmarks.reader.corpus import opened, tasks_in
from benchmarks.reader.generated.sites import write_corpus
from tests.running import rows, run

SEEDS = range(9000, 9016)  # training counts from 0


async def item_f1(task, folder):
    async with opened(task) as (job, gold, _):
        table = rows(await asyncio.to_thread(run, job, folder, home=folder / "home"))
    wanted = cells(([row.cells[column.name] for column in job.columns] for row in gold), len(job.key))
    found = cells(table, len(job.key))
    return 2 * len(wanted & found) / (len(wanted) + len(found))


def cells(table, keys):
    return {(*row[:keys], at, value) for row in table for at, value in enumerate(row) if value is not None}


async def test_most_cells_of_unseen_generated_sites_are_right(tmp_path):
    tasks = tasks_in(write_corpus(tmp_path, SEEDS), "train")
    scores = {task.name: await item_f1(task, tmp_path / task.name) for task in tasks}
    assert fmean(scores.values()) > 0.6, scores
