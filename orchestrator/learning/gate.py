"""Keep a change only if it measurably helps: re-run with it on a copy of the library, and compare."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from orchestrator.evaluation.evaluate import hide_recipes, run_trial
from orchestrator.evaluation.results import Trial
from orchestrator.evaluation.score import Score
from orchestrator.evaluation.tasks import Task
from orchestrator.settings import Settings, SharedResources
from skills.library import Library
from workboard.errors import RowcallError

Apply = Callable[[Settings], Settings]
Run = Callable[[Task, Settings, Path, SharedResources], Awaitable[Trial]]


class BudgetSpent(RowcallError):
    """A budget that all runs share ran out, so no further score could be compared."""


@dataclass(frozen=True)
class Change:
    apply: Apply  # is given settings whose library is a scratch copy; may write there, or return others
    written_from: Collection[str]  # the tasks that it must help
    reaches: Collection[str] | None = None  # the other tasks that it can affect; None for all
    general: bool = True  # judged without site recipes, which would mask it, and on other tasks too
    saves_work: bool = False  # it is enough that a right table stays right


@dataclass(frozen=True)
class GateResult:
    kept: bool
    reason: str
    scores: dict[str, float]
    trials: dict[tuple[str, bool], Trial] = field(default_factory=dict, repr=False)
    general: bool = True
    idle: bool = False  # it changed no score of its own tasks


class Gate:
    """Runs are remembered, and a change is dropped at the first run that speaks against it."""

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Settings,
        folder: Path,
        shared: SharedResources,
        on_trial: Callable[[Trial], None] = lambda _: None,
        run: Run = run_trial,
    ) -> None:
        self.tasks = {task.name: task for task in tasks}
        self.settings = settings
        self.trials: list[Trial] = []
        self._folder = folder
        self._shared = shared
        self._on_trial = on_trial
        self._run_trial = run
        self._standing: dict[tuple[str, bool], Trial] = {}  # by task, and whether recipes were hidden
        self._has_recipes = bool(Library(settings.library).all("site"))

    async def standing(self, name: str, without_recipes: bool = False) -> Trial:
        """How a task fares with the changes adopted so far."""
        key = (name, without_recipes and self._has_recipes)
        if key not in self._standing:
            self._standing[key] = await self._run(*key)
        return self._standing[key]

    async def judge(self, change: Change) -> GateResult:
        """Changes nothing. After making a kept change for real, call `adopt`."""
        own = [name for name in self.tasks if name in change.written_from]
        reached = self.tasks if change.reaches is None else change.reaches
        others = [name for name in self.tasks if name in reached and name not in own]
        hidden = change.general and self._has_recipes
        scores: dict[str, float] = {}
        trials: dict[tuple[str, bool], Trial] = {}

        def verdict(kept: bool, reason: str) -> GateResult:
            return GateResult(kept, reason, scores, trials, change.general)

        async def first_harm(names: list[str], hide: bool, prefix: str) -> str:
            pairs = []
            for name in names:
                before = await self.standing(name, hide)
                after = trials[name, hide] = await self._run(name, hide, change.apply)
                pairs.append((before.score, after.score))
                scores.update(_means(pairs, prefix))
                if harm := _harm(before, after):
                    return f"it harms {name}: {harm}"
            return ""

        if change.general and not others:
            return verdict(False, "there is no other task to test it on")
        if harm := await first_harm(own, hidden, ""):
            return verdict(False, harm)
        # A run that failed and then worked says nothing about the change.
        pairs = [
            (self._standing[name, hidden].score, trials[name, hidden].score)
            for name in own
            if not self._standing[name, hidden].error
        ]
        better = any(_figures(after) > _figures(before) for before, after in pairs)
        if not better and not (change.saves_work and pairs and all(after.success for _, after in pairs)):
            return replace(verdict(False, f"it does not help {', '.join(own)}"), idle=True)
        if harm := await first_harm(others, hidden, "other_"):
            return verdict(False, harm)
        if change.general and not any(trials[name, hidden].score.right_items for name in others):
            return verdict(False, "the other tasks score 0 with it and without, so they cannot vouch for it")
        # Users run with their recipes, so it must do no harm beside them either.
        if hidden and (harm := await first_harm(own + others, False, "with_recipes_")):
            return verdict(False, harm)
        gain = f"Item F1 {scores['item_f1_before']:.3f} to {scores['item_f1']:.3f} on {', '.join(own)}"
        reason = gain if better else f"it gives the gold table of {', '.join(own)} with no search"
        return verdict(True, reason + (f"; other tasks tried and unharmed: {len(others)}" if others else ""))

    def adopt(self, verdict: GateResult, settings: Settings | None = None) -> None:
        """The change is now in the library, or in `settings`: later ones are measured against it."""
        self.settings = settings or self.settings
        if not verdict.general and not self._has_recipes:
            self._has_recipes = True
            self._standing |= {(name, True): trial for (name, _), trial in self._standing.items()}
        self._standing |= verdict.trials

    @asynccontextmanager
    async def trying(
        self, name: str, without_recipes: bool, apply: Apply | None = None
    ) -> AsyncIterator[tuple[Trial, Library]]:
        """One run, and the scratch library as the run left it. Raises BudgetSpent."""
        with tempfile.TemporaryDirectory(prefix="rowcall-skills-") as scratch:
            library = Library(self.settings.library).copy_to(Path(scratch, "skills"))
            if without_recipes:
                hide_recipes(library)
            settings = replace(self.settings, skills=library.folder)
            folder = self._folder / name / str(1 + sum(trial.task == name for trial in self.trials))
            settings = apply(settings) if apply else settings
            trial = with_outage(await self._run_trial(self.tasks[name], settings, folder, self._shared))
            self.trials.append(trial)
            self._on_trial(trial)
            if trial.outcome and trial.outcome.stop_reason in ("model_budget", "page_budget"):
                raise BudgetSpent(f"The {trial.outcome.stop_reason.replace('_', ' ')} ran out during {name}.")
            yield trial, library

    async def _run(self, name: str, without_recipes: bool, apply: Apply | None = None) -> Trial:
        async with self.trying(name, without_recipes, apply) as (trial, _):
            return trial


def with_outage(trial: Trial) -> Trial:
    """A run that could open no page has failed, though it wrote a table."""
    run = trial.outcome
    if not (run and run.failures) or run.stats.pages_fetched or run.stats.from_store or run.rows_read:
        return trial
    return replace(trial, error=f"No page could be opened. {run.failures[0].url}: {run.failures[0].reason}.")


def _figures(score: Score) -> tuple[float, float]:
    return score.item_f1, score.row_f1


def _harm(before: Trial, after: Trial) -> str:
    if after.error and not before.error:
        return after.error.rstrip(".")
    for title, old, new in zip(("Item", "Row"), _figures(before.score), _figures(after.score), strict=True):
        if new < old:
            return f"{title} F1 {old:.3f} to {new:.3f}"
    return ""


def _means(pairs: Iterable[tuple[Score, Score]], prefix: str) -> dict[str, float]:
    return {
        f"{prefix}{figure}{suffix}": round(fmean(getattr(score, figure) for score in scores), 4)
        for suffix, scores in zip(("_before", ""), zip(*pairs, strict=True), strict=True)
        for figure in ("item_f1", "row_f1")
    }
