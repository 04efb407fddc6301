"""A trial against the best one so far, task by task: which task comes next, and when to give up."""

from collections.abc import Sequence
from statistics import fmean

from orchestrator.learning.tuning.record import Candidate, Results

UNSEEN_GAIN = 0.1  # the share of a task's remaining errors that a trial is trusted to mend, though none has
_TIE = 1e-9


class Race:
    def __init__(self, best: Candidate, earlier: Sequence[Candidate]) -> None:
        self._best = {name: result.item_f1 for name, result in best.results.items()}
        runs = {name: [t.results[name] for t in earlier if name in t.results] for name in self._best}
        self._seen = {name: [run.item_f1 for run in runs[name]] for name in runs}
        self._seconds = {name: min(run.cpu_seconds for run in runs[name]) for name in runs}
        self._tokens = {name: result.tokens for name, result in best.results.items()}

    @property
    def order(self) -> list[str]:
        """First the tasks that tell trials apart, or leave room to gain, for the least tokens or CPU time."""

        def worth(name: str) -> float:
            seen = self._seen[name]
            # The 0.2 stands for a first difference, so that no task is written off after one trial.
            moved = (0.2 + sum(abs(score - self._best[name]) for score in seen)) / len(seen)
            return (moved + self._hope(name)) / (self._tokens[name] or max(self._seconds[name], 0.05))

        return sorted(self._best, key=worth, reverse=True)

    def is_hopeless(self, results: Results) -> bool:
        """Whether it would stay behind even with more than the best score ever seen on each other task."""
        lead = sum(result.item_f1 - self._best[name] for name, result in results.items())
        rest = [name for name in self._best if name not in results]
        return bool(rest) and lead + sum(map(self._hope, rest)) < -_TIE

    def estimate(self, results: Results) -> float:
        """Item F1 if the tasks that were not run had gone as they usually do."""
        return fmean(
            results[name].item_f1 if name in results else min(fmean(self._seen[name]), best)
            for name, best in self._best.items()
        )

    def _hope(self, name: str) -> float:
        top = max(self._seen[name])
        return top + UNSEEN_GAIN * (1 - top) - self._best[name]
