"""A finished run's crawls, run again on its saved pages with no request and no model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from orchestrator.outcome import Outcome, conclude, write_outcome
from orchestrator.planner.last_run import plan_replay
from orchestrator.scheduler import Scheduler
from orchestrator.tasks.crawl import crawl_as_chosen
from orchestrator.tasks.kinds import CrawlTask
from orchestrator.tasks.recipes import last_recipe
from orchestrator.tasks.replay import Replayer
from orchestrator.verify.saved import open_store
from skills.recipe import Recipe
from workboard.board import Board
from workboard.claims import PageRows
from workboard.errors import BadInput
from workboard.job import Job
from workboard.job.conditions import Shaping
from workboard.trace import Trace
from workers.addresses import source_url
from workers.extract.document import Document
from workers.fetch.client import Web, WebSettings
from workers.fetch.pages import Pages, document_of
from workers.fetch.store import PageStore
from workers.page import FetchFailed, Page


@dataclass
class Faults:
    """What is to go wrong in a replay, by the page's address."""

    served: Mapping[str, Page] = field(default_factory=dict)  # saved and read in place of the real page
    read: Mapping[str, Page] = field(default_factory=dict)  # read in place of the saved page
    written: dict[str, Callable[[PageRows], PageRows]] = field(default_factory=dict)


def recipes_of(board: Board) -> list[Recipe]:
    recipes = [recipe for task in board.tasks(CrawlTask) if (recipe := last_recipe(board, task))]
    if not recipes:
        raise BadInput(f"The run in {board.folder} used no recipe, so there is nothing to replay.")
    return recipes


async def replay_run(earlier: Board, folder: Path, faults: Faults, checks: bool = True) -> Outcome:
    """The rows as merged: conditions, sums and the user's own rows would hide what the damage did."""
    job = _unshaped(earlier.job)
    # A chat model may have found a site that the job does not name.
    sources = [*map(source_url, job.sources), *(url for each in recipes_of(earlier) for url in each.start)]
    with open_store(earlier.folder) as saved, _FaultyBoard.open(folder, job) as board, Trace(folder) as trace:
        board.faults = faults
        trace.step("orchestrator", "start", query=job.query)
        async with Web(list(dict.fromkeys(sources)), folder, folder, WebSettings(browser="never")) as web:
            pages = _SavedPages(web, saved, faults, job.query)
            scheduler = Scheduler(board)
            scheduler.add_runner(CrawlTask, partial(crawl_as_chosen, board, Replayer(board, trace, pages)))
            await scheduler.run(plan_replay(board, earlier))
            outcome = conclude(board, trace, pages, scheduler.results, checks=checks)
        write_outcome(outcome, board, trace)
    return outcome


def _unshaped(job: Job) -> Job:
    unshaped = {name: getattr(Shaping(), name) for name in Shaping.model_fields if name != "prefer"}
    shown = [column.model_copy(update={"hidden": False}) for column in job.columns]
    return job.model_copy(update={**unshaped, "columns": shown})


class _SavedPages(Pages):
    def __init__(self, web: Web, saved: PageStore, faults: Faults, query: str) -> None:
        super().__init__(web, query=query)
        self._saved = saved
        self._faults = faults

    async def _read(self, url: str) -> Document:
        page = self._saved.get(url)
        if page is None:
            raise FetchFailed(url, "it is not among the saved pages", "missing")
        page = self.web.store.put(self._faults.served.get(page.url, page), url)
        await self.web.get(url)  # answered by the store; a source that redirects widens the scope
        return document_of(self._faults.read.get(page.url, page))

    def is_drawn(self, document: Document) -> bool:
        return self._saved.rendered(document.url) is not None

    async def open_again(self, url: str) -> None:
        """There is only the one copy."""


class _FaultyBoard(Board):
    faults: Faults

    def add(self, worker: str, pages: Sequence[PageRows], *, sync: bool = True) -> None:
        changes = [self.faults.written.get(page.url.partition("#")[0]) for page in pages]
        changed = [change(page) if change else page for page, change in zip(pages, changes, strict=True)]
        super().add(worker, changed, sync=sync)
