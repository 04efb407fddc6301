"""What a study measures: runs, trials, rewrites of advice, and what they cost."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import BaseModel

State = Literal["running", "complete", "pruned", "failed"]


class Result(BaseModel):
    """One run. Its costs are what it would have cost with nothing stored."""

    item_f1: float = 0.0
    row_f1: float = 0.0
    page_reads: float = 0
    model_calls: float = 0
    tokens: float = 0
    cost: float | None = 0.0
    seconds: float = 0.0  # as it ran, with whatever was stored
    cpu_seconds: float = 0.0
    error: str = ""

    @classmethod
    def of_tasks(cls, results: Iterable["Result"]) -> Self:
        """F1 is the mean over tasks, and costs are sums."""
        results = list(results)
        costs = [result.cost for result in results]
        return cls(
            item_f1=round(fmean(result.item_f1 for result in results), 9),
            row_f1=round(fmean(result.row_f1 for result in results), 9),
            page_reads=sum(result.page_reads for result in results),
            model_calls=sum(result.model_calls for result in results),
            tokens=sum(result.tokens for result in results),
            cost=None if None in costs else sum(filter(None, costs)),
            seconds=sum(result.seconds for result in results),
            cpu_seconds=sum(result.cpu_seconds for result in results),
        )


Results = dict[str, Result]  # by task


def task_order(default: Results) -> list[str]:
    """First the tasks on which the default leaves most to gain, for the least tokens or CPU time."""

    def gain_for_cost(name: str) -> float:
        run = default[name]
        # A task that the default gets right can still show a loss.
        return (1.1 - run.item_f1) / (run.tokens or max(run.cpu_seconds, 0.05))

    return sorted(sorted(default), key=gain_for_cost, reverse=True)


def earned_by_step(results: Results, order: Sequence[str]) -> dict[int, float]:
    """How much of its Item F1 a trial has after each task. It only grows, as Optuna's pruner assumes."""
    sums = accumulate(results[name].item_f1 for name in takewhile(results.__contains__, order))
    return {step: round(total / len(order), 9) for step, total in enumerate(sums, 1)}


class Candidate(BaseModel):
    """One trial: a profile, and how it fared on the tasks that are searched on."""

    number: int
    params: dict[str, Any]
    state: State = "running"
    results: Results = {}
    too_slow_on: str = ""  # the task that it was pruned on for its CPU time
    estimate: float = 0.0  # Item F1; of a pruned trial, with the default's on the tasks that it did not run

    @property
    def total(self) -> Result:
        return Result.of_tasks(self.results.values())


class Rewrite(BaseModel):
    """One attempt at better advice for one role."""

    round: int
    role: str
    text: str = ""
    kept: bool = False
    reason: str
    control_replies: int = 0  # in the runs that tried it
    invalid_replies: int = 0


class Spending(BaseModel):
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    pages: int = 0
    tokens: int = 0
    cost: float = 0.0
    runs: int = 0


class Progress(BaseModel):
    """What a study holds beside its trials."""

    rewrites: dict[int, list[Rewrite]] = {}  # by the trial whose profile they start from
    tested: dict[str, Results] = {}  # on the other part, by a digest of the profile
    spent: Spending = Spending()
    earlier: list[Candidate] = []  # trials that an earlier reader ran, which new ones cannot be compared with
