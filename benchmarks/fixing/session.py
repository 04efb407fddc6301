"""One task: a run with no help, and then a simulated user's actions on it."""

import asyncio
import json
import shutil
import time
import zlib
from functools import partial

import polars as pl

from benchmarks.fixing.user import User
from benchmarks.reader.corpus import opened
from orchestrator.evaluation.score import score_rows
from orchestrator.fixing.fixer import open_fixer
from orchestrator.run import run_job
from orchestrator.settings import Settings, SharedResources
from workboard.errors import BadInput
from workers.fetch.settings import WebSettings
from workers.llm.encoder import shared_encoder

ACTIONS = 5
RIGHT = 0.95  # Row F1
encoder = partial(shared_encoder, None, None)


def finished(function, work, task):
    """For a pool of processes."""
    return asyncio.run(function(task, work))


def port_of(task):
    """The same each time, since a saved run names it."""
    return 10_000 + zlib.crc32(task.name.encode()) % 20_000


def settings_in(folder):
    return Settings(
        web=WebSettings(sources_only=True, browser="never"), home=folder / "home", max_seconds=300
    )


async def first_run(job, folder):
    """A copy of it, to be changed. The run itself is made once."""
    if not (folder / "first/summary.json").exists():
        await run_job(job, folder / "first", settings_in(folder), shared=SharedResources(encoder()))
    shutil.rmtree(folder / "fixed", ignore_errors=True)
    return shutil.copytree(folder / "first", folder / "fixed")


async def session(task, work):
    folder = work / task.name
    async with opened(task, port_of(task)) as (job, gold, pages):
        out, user = await first_run(job, folder), User(job, gold, pages, folder / "map.pickle")

        def row_f1():
            rows = pl.read_parquet(out / "table.parquet").to_dicts()
            return score_rows(rows, [dict(each.cells) for each in gold], job.key, job.columns).row_f1

        steps, scores = [], [row_f1()]
        async with open_fixer(out, settings_in(folder)) as fixer:
            saved = len(fixer.saved_pages())
            if scores[0] < RIGHT:
                await fixer.warm_up()
            while scores[-1] < RIGHT and len(steps) < ACTIONS:
                found = await user.next_action(
                    *(pl.read_parquet(out / f"{n}.parquet") for n in ("table", "evidence"))
                )
                if found is None:
                    break
                steps.append(await _act(fixer, *found))
                scores.append(row_f1())
    result = {"task": task.name, "about": task.about, "sources": len(job.sources), "pages": saved}
    result |= {"scores": scores, "steps": steps}
    (folder / "session.json").write_text(json.dumps(result), "utf-8")
    return result


async def _act(fixer, action, way):
    """Whatever is proposed is kept, though a person would see that some of it is worse."""
    step = {
        "action": action.model_dump(exclude_defaults=False),
        "seconds": 0.0,
        "keep_seconds": 0.0,
        "fetched": 0,
    }
    try:
        for url in way:
            await fixer.page(url)
        saved, started = len(fixer.saved_pages()), time.perf_counter()
        proposal = await fixer.propose(action)
        step |= {"said": proposal.said, "seconds": time.perf_counter() - started}
        step |= {"rows": proposal.table.height, "fetched": len(fixer.saved_pages()) - saved}
        started = time.perf_counter()
        await fixer.keep(proposal)
        return step | {"keep_seconds": time.perf_counter() - started}
    except BadInput as error:
        return step | {"said": f"refused: {error}"}
