"""Pages, searches and model replies, carried from each run of a task to the next."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from orchestrator.evaluation.evaluate import run_trial
from orchestrator.evaluation.results import Trial
from orchestrator.evaluation.tasks import Task
from orchestrator.settings import Settings, SharedResources
from workboard.files import cannot_write, replacing, write_atomically
from workers.fetch.store import FILE_NAME as PAGES
from workers.llm.chat import REPLIES
from workers.search.choice import SEARCHES


async def run_reusing(
    kept: Path,
    task: Task,
    settings: Settings,
    folder: Path,
    shared: SharedResources | None,
    replies: bool = True,
) -> Trial:
    """A run that starts as a resumed one would, with what `kept` holds for the task, and adds to it."""
    kept = kept / task.name
    limits = list(settings.profile.output_tokens.model_dump().values())
    try:
        folder.mkdir(parents=True)
        if (kept / PAGES).exists():
            shutil.copyfile(kept / PAGES, folder / PAGES)
        _copy_new(kept / SEARCHES, folder / SEARCHES)
        for earlier in sorted(kept.glob(f"{REPLIES}/*")) if replies else ():
            # A reply that had more room might have been cut off under these limits.
            if all(int(had) <= has for had, has in zip(earlier.name.split("-"), limits, strict=True)):
                _copy_new(earlier, folder / REPLIES)
        given = {path.name for path in folder.glob(f"{REPLIES}/*.json")}
        try:
            trial = await run_trial(task, settings, folder, shared)
        finally:
            _copy_new(folder / SEARCHES, kept / SEARCHES)
            _copy_new(folder / REPLIES, kept / REPLIES / "-".join(map(str, limits)), given)
        if trial.outcome and trial.outcome.stats.pages_fetched:
            _keep_pages(folder / PAGES, kept / PAGES)
    except OSError as error:
        raise cannot_write(folder, error) from error
    return trial


def second_fetches(folder: Path) -> int:
    """How many of the pages in a run's or a task's folder gave nothing at first, and were asked for again."""
    if not (folder / PAGES).exists():
        return 0
    with closing(sqlite3.connect(folder / PAGES)) as database:
        return int(database.execute("SELECT count(*) FROM pages WHERE url LIKE 'earlier0:%'").fetchone()[0])


def _copy_new(source: Path, target: Path, but: frozenset[str] | set[str] = frozenset()) -> None:
    for path in source.glob("*.json"):
        if path.name not in but and not (target / path.name).exists():
            write_atomically(target / path.name, path.read_bytes())


def _keep_pages(source: Path, target: Path) -> None:
    """Without what the browser drew: a run reads a drawn page in place of the plain one if it finds one."""
    with replacing(target) as draft:
        shutil.copyfile(source, draft)
        with closing(sqlite3.connect(draft)) as database, database:
            database.execute("DELETE FROM pages WHERE url LIKE 'rendered:%'")
            database.execute("DELETE FROM redirects WHERE asked LIKE 'rendered:%'")
