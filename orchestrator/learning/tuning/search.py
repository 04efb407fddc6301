"""The search: Optuna proposes and prunes trials, and each runs its tasks one by one."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import optuna

from orchestrator.evaluation.tasks import Task
from orchestrator.learning.gate import BudgetSpent
from orchestrator.learning.tuning.results import Candidate, Result, Results, State, task_order
from orchestrator.learning.tuning.runner import Runner, TooSlow
from orchestrator.learning.tuning.sampling import sampler_for
from orchestrator.learning.tuning.space import Space
from workboard.errors import RowcallError

FAILURES_IN_A_ROW = 3


class Search:
    def __init__(
        self, runner: Runner, tasks: Sequence[Task], space: Space, say: Callable[[str], None]
    ) -> None:
        self._runner = runner
        self._record = runner.record
        self._tasks = {task.name: task for task in tasks}
        self._space = space
        self._say = say

    async def try_default(self) -> Results:
        if complete := self._record.having("complete"):
            return complete[0].results
        trial, candidate = self._record.next_trial()
        for task in self._tasks.values():
            await self._runner.measure(task, self._space.base, candidate.results)
            self._record.report(trial, candidate, order=[])  # the order follows from these results
        if all(result.error and not result.item_f1 for result in candidate.results.values()):
            name = next(iter(self._tasks))
            raise RowcallError(f"Every task to search on failed. {name}: {candidate.results[name].error}")
        self._end(trial, candidate, "complete", candidate.results)
        return candidate.results

    async def go_on(self, trials: int, seed: int, heat: float, is_short: Callable[[], bool]) -> None:
        """Until so many trials have ended, or `is_short` says that the rest of a budget is needed."""
        study, default, failures = self._record.study, await self.try_default(), 0
        warm_up = math.ceil(heat * len(default))
        study.pruner = optuna.pruners.MedianPruner(n_startup_trials=1, n_warmup_steps=warm_up)
        for number in range(len(self._record.having("complete", "pruned", "failed")), trials):
            study.sampler = sampler_for(seed, number)
            trial, candidate = self._record.next_trial()
            state = await self._run(trial, candidate, default, is_short)
            if state == "running":
                return
            self._end(trial, candidate, state, default)
            failures = failures + 1 if state == "failed" else 0
            if failures == FAILURES_IN_A_ROW:
                raise BudgetSpent(
                    f"{failures} trials in a row failed. {list(candidate.results.values())[-1].error}"
                )

    async def _run(
        self, trial: optuna.Trial, candidate: Candidate, default: Results, is_short: Callable[[], bool]
    ) -> State:
        profile, order = self._space.profile(candidate.params), task_order(default)
        for name in order:
            if name in candidate.results:
                continue
            if trial.should_prune():
                return "pruned"
            if is_short():
                return "running"
            try:
                result = await self._runner.measure(
                    self._tasks[name], profile, candidate.results, default[name]
                )
            except TooSlow:
                candidate.too_slow_on = name
                return "pruned"
            if result.error and not default[name].error:
                return "failed"  # an outage says nothing about the profile
            self._record.report(trial, candidate, order)
        return "complete"

    def _end(self, trial: optuna.Trial, candidate: Candidate, state: State, default: Results) -> None:
        guessed = default | candidate.results
        if candidate.too_slow_on:
            guessed[candidate.too_slow_on] = Result()
        candidate.state, candidate.estimate = state, fmean(result.item_f1 for result in guessed.values())
        self._record.report(trial, candidate, task_order(default))
        self._runner.save()
        told = f"{state} after {len(candidate.results)} of {len(default)} tasks"
        if state == "complete":
            told = f"Item F1 {candidate.estimate:.3f}"
        elif candidate.too_slow_on:
            told += f", too slow on {candidate.too_slow_on}"
        best, spent = (self._record.best or candidate).estimate, self._record.spent
        self._say(f"Trial {candidate.number}: {told}; best {best:.3f}; {spent.cpu_seconds:.0f} CPU s")
