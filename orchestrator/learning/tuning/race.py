"""A trial against the best one so far, task by task: which task comes next, and when to give up."""

from collections.abc import Sequence
from statistics import fmean, median

from orchestrator.learning.tuning.record import Candidate, Result, Results

UNSEEN_GAIN = 0.1  # the share of a task's remaining errors that a trial is trusted to mend, though none has
HEAT = 0.25  # the share of a whole trial's cost in which a trial must get ahead
TRIFLING_SECONDS = 10  # of CPU, which are not worth saving
CHEAPER = 0.8
_TIE = 1e-9


class Race:
    def __init__(self, best: Candidate, earlier: Sequence[Candidate], heat: float = HEAT) -> None:
        self._heat = heat
        self._best = {name: result.item_f1 for name, result in best.results.items()}
        runs = {name: [t.results[name] for t in earlier if name in t.results] for name in self._best}
        self._seen = {name: [run.item_f1 for run in runs[name]] for name in runs}
        self._rival = best.results
        self._by_tokens = best.total.tokens > 0
        self._costs = {
            name: max(best.results[name].tokens, 1)
            if self._by_tokens
            else max(median(run.cpu_seconds for run in runs[name]), 0.05)
            for name in runs
        }

    @property
    def order(self) -> list[str]:
        """First the tasks that tell trials apart, or leave room to gain, for the least tokens or CPU time."""

        def worth(name: str) -> float:
            seen = self._seen[name]
            # The 0.2 stands for a first difference, so that no task is written off after one trial.
            moved = (0.2 + sum(abs(score - self._best[name]) for score in seen)) / len(seen)
            return (moved + self._hope(name)) / self._costs[name]

        return sorted(self._best, key=worth, reverse=True)

    def is_hopeless(self, results: Results) -> bool:
        lead = sum(result.item_f1 - self._best[name] for name, result in results.items())
        rest = [name for name in self.order if name not in results]
        if not (results and rest):
            return False
        # Behind even with more than the best score ever seen on each other task.
        if lead + sum(map(self._hope, rest)) < -_TIE:
            return True
        is_ahead = lead > _TIE or (lead > -_TIE and self._is_cheaper(results))
        return not is_ahead and self._heat_is_over(results, rest)

    def _heat_is_over(self, results: Results, rest: Sequence[str]) -> bool:
        """A few dear tasks make up most of the cost, and only a trial that leads on the others gets them."""
        if len(results) < max(len(rest), 3):
            return False
        if not self._by_tokens and sum(self._costs[name] for name in rest) < TRIFLING_SECONDS:
            return False
        return sum(self._costs[name] for name in rest[1:]) < (1 - self._heat) * sum(self._costs.values())

    def _is_cheaper(self, results: Results) -> bool:
        own, rival = (Result.of_tasks(each[name] for name in results) for each in (results, self._rival))
        return (own.tokens or own.page_reads) < CHEAPER * (rival.tokens or rival.page_reads)

    def estimate(self, results: Results) -> float:
        """Item F1 if the tasks that were not run had gone as they usually do."""
        return fmean(
            results[name].item_f1 if name in results else min(fmean(self._seen[name]), best)
            for name, best in self._best.items()
        )

    def _hope(self, name: str) -> float:
        top = max(self._seen[name])
        return top + UNSEEN_GAIN * (1 - top) - self._best[name]
