"""Splitting a recipe's pages into subtasks, and running workers on them side by side."""

import asyncio
import hashlib
from collections.abc import AsyncIterator

from skills.recipe import Recipe
from workers.context import Context
from workers.listing import Lister
from workers.web.page import FetchFailed
from workers.worker import Findings, Subtask, Worker

WORKERS = 4
PAGES_PER_SUBTASK = 100


class Dispatcher:
    """Runs one recipe. Its subtasks' names all start with `prefix`, and are the same in a resumed run."""

    def __init__(self, context: Context, recipe: Recipe, prefix: str) -> None:
        self._context = context
        self._recipe = recipe
        self._list_task = f"{prefix}-list"
        self.prefix = prefix
        self.findings = Findings()
        self.lister = Lister(context.pages.for_recipe(recipe), recipe, self._lose_list_page)
        self.targets = 0
        self._spec = {"recipe": recipe.digest, "rank": context.rank}

    async def run(self, page_limit: int | None = None) -> None:
        """`page_limit` is for a preview."""
        board = self._context.board
        if self._recipe.route:
            board.plan(
                self._list_task,
                f"List the pages, from {self._recipe.start[0]}",
                self._spec,
            )
            board.set_state(self._list_task, "running")
            for failure in board.failures():
                if failure.subtask == self._list_task:
                    board.recovered(failure.subtask, failure.url)
        crew = self._context.crew
        # More than the nodes can run, so that none waits while its results are written.
        workers = WORKERS + (crew.size if crew else 0)
        # A short queue keeps the listing just ahead of the workers, and so bounds memory.
        queue: asyncio.Queue[Subtask | None] = asyncio.Queue(WORKERS)
        async with asyncio.TaskGroup() as group:
            for number in range(1, workers + 1):
                group.create_task(self._serve(f"worker-{number}", queue))
            async for subtask in self._subtasks(page_limit):
                board.plan(subtask.id, subtask.title, self._spec | {"pages": len(subtask.targets)})
                self._context.trace.step("orchestrator", "plan", subtask.id, pages=len(subtask.targets))
                await queue.put(subtask)
            for _ in range(workers):
                await queue.put(None)
        if self._recipe.route:
            board.set_state(self._list_task, "done")

    async def _subtasks(self, page_limit: int | None) -> AsyncIterator[Subtask]:
        async for listed in self.lister.walk():
            targets = listed.targets[: None if page_limit is None else page_limit - self.targets]
            self.targets += len(targets)
            hub = hashlib.sha256(listed.url.encode()).hexdigest()[:8]
            for first in range(0, len(targets), PAGES_PER_SUBTASK):
                part = targets[first : first + PAGES_PER_SUBTASK]
                span = f"Pages {first + 1}–{first + len(part)} from " if len(targets) > 1 else "Read "
                name = f"{self.prefix}-{hub}-{first // PAGES_PER_SUBTASK + 1}"
                self._context.listed[name] = listed._replace(targets=part)
                yield Subtask(name, span + listed.title, part)
            if page_limit is not None and self.targets >= page_limit:
                return

    async def _serve(self, name: str, queue: asyncio.Queue[Subtask | None]) -> None:
        crew = self._context.crew
        worker = (crew.worker if crew else Worker)(name, self._context, self._recipe, self.findings)
        while subtask := await queue.get():
            self._context.board.set_state(subtask.id, "running", name)
            await worker.work(subtask)
            self._context.board.set_state(subtask.id, "done")

    def _lose_list_page(self, failure: FetchFailed) -> None:
        self._context.lose("orchestrator", self._list_task, failure.url, failure.reason)
