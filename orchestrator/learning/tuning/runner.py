"""A study's runs: in one process, within the budgets, and each written to the record."""

import asyncio
import math
import shutil
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from orchestrator.evaluation.results import Trial
from orchestrator.evaluation.tasks import Task
from orchestrator.learning.gate import BudgetSpent, with_outage
from orchestrator.learning.tuning.record import Record
from orchestrator.learning.tuning.results import Result, Results
from orchestrator.learning.tuning.reuse import run_reusing, second_fetches
from orchestrator.settings import Settings, SharedResources
from skills.library import Library
from skills.profile import Profile
from workers.llm.budget import Budget, Reservation

SLOW_FACTOR = 4  # times the CPU time of the default's run,
SLOW_FLOOR = 15.0  # and at least so many seconds of it
_WATCH_SECONDS = 0.25


class TooSlow(Exception):
    """A run was given up for its CPU time. A wrong recipe can lead through thousands of pages."""


class _LastingBudget(Budget):
    """Tells of each call as it is paid, so that a kill forgets none."""

    def __init__(self, max_cost: float | None, max_tokens: int | None, on_paid: Callable[[], None]) -> None:
        super().__init__(max_cost, max_tokens)
        self._on_paid = on_paid

    def settle(self, reservation: Reservation, tokens: int, cost: float) -> None:
        super().settle(reservation, tokens, cost)
        self._on_paid()


class Runner:
    def __init__(self, settings: Settings, shared: SharedResources, record: Record, folder: Path) -> None:
        self.settings = settings
        self.record = record
        self.scratch = folder / "scratch"
        self._folder = folder
        self._kept = folder / "kept"
        self._clocks = time.monotonic(), time.process_time()
        chat = settings.chat
        limits = (chat.max_cost, chat.max_tokens) if chat else (None, None)
        self._budget = _LastingBudget(*limits, self.save)
        self._budget.tokens, self._budget.cost = record.spent.tokens, record.spent.cost
        self.shared = replace(shared, budget=self._budget)

    def save(self) -> None:
        spent, (wall, cpu) = self.record.spent, self._clocks
        self._clocks = time.monotonic(), time.process_time()
        spent.seconds += self._clocks[0] - wall
        spent.cpu_seconds += self._clocks[1] - cpu
        spent.tokens, spent.cost = self._budget.tokens, self._budget.cost
        self.record.save()

    async def run(
        self,
        task: Task,
        settings: Settings,
        folder: Path,
        shared: SharedResources | None,
        replies: bool = True,
    ) -> Trial:
        trial = await run_reusing(self._kept, task, settings, folder, shared, replies)
        self.record.spent.runs += 1
        self.record.spent.pages += trial.outcome.stats.pages_fetched if trial.outcome else 0
        return trial

    async def measure(
        self, task: Task, profile: Profile, results: Results, like: Result | None = None
    ) -> Result:
        """The task's entry in `results`, run if need be. Raises BudgetSpent or TooSlow.

        `like` is the default's run. Without it, there is no limit on CPU time and no stored reply is used.
        """
        if task.name in results:
            return results[task.name]
        shutil.rmtree(self.scratch, ignore_errors=True)
        library = Library(self.settings.library).copy_to(self.scratch / "skills")
        settings = replace(self.settings, profile=profile, skills=library.folder)
        fetched_again = second_fetches(self._kept / task.name)
        began, cpu = time.monotonic(), time.process_time()
        async with _cpu_limit(max(SLOW_FACTOR * like.cpu_seconds, SLOW_FLOOR) if like else math.inf):
            trial = await self.run(task, settings, self.scratch / "run", self.shared, like is not None)
        if trial.outcome and trial.outcome.stop_reason in ("model_budget", "page_budget"):
            raise BudgetSpent(
                f"The {trial.outcome.stop_reason.replace('_', ' ')} ran out during {task.name}."
            )
        if (details := trial.folder / "error.txt").exists():
            details = details.replace(self._folder / f"error-{task.name}.txt")
            trial = replace(trial, error=f"A fault in rowcall. {details} has the details.")
        result = results[task.name] = _result(with_outage(trial), like)
        if result.page_reads:
            # A study asks again for a fruitless page only once, which must not make one profile look dearer.
            result.page_reads -= second_fetches(trial.folder) - fetched_again
        result.seconds, result.cpu_seconds = time.monotonic() - began, time.process_time() - cpu
        self.save()
        return result


@asynccontextmanager
async def _cpu_limit(seconds: float) -> AsyncIterator[None]:
    """Not the clock's time, which depends on what else the machine is doing."""
    end = time.process_time() + seconds

    async def watch(timeout: asyncio.Timeout) -> None:
        while time.process_time() < end:
            await asyncio.sleep(_WATCH_SECONDS)
        timeout.reschedule(0)

    try:
        async with asyncio.timeout(None) as timeout:
            watcher = asyncio.create_task(watch(timeout))
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise TooSlow from None


def _result(trial: Trial, like: Result | None) -> Result:
    if (run := trial.outcome) is None:
        return Result(error=trial.error)
    usage, error = run.model.usage, trial.error
    if run.failures and run.stats.retries and not error:
        error = f"Requests failed, and {run.failures[0].url} was lost: {run.failures[0].reason}."
    result = Result(
        item_f1=trial.score.item_f1,
        row_f1=trial.score.row_f1,
        page_reads=run.stats.pages_fetched + run.stats.from_store,
        model_calls=usage.calls + usage.replayed,
        tokens=usage.input_tokens + usage.output_tokens,
        cost=usage.cost,
        error=error,
    )
    if usage.replayed and like and like.model_calls:
        # A stored reply does not say what it cost.
        share = usage.replayed / like.model_calls
        result.tokens += round(share * like.tokens)
        result.cost = None if result.cost is None or like.cost is None else result.cost + share * like.cost
    return result
