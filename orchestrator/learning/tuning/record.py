"""All that a study has measured. It is saved after every run, and a study resumes from it."""

from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from workboard.errors import BadInput
from workboard.files import write_atomically

STUDY = "study.json"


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


class Candidate(BaseModel):
    """One trial: a profile, and how it fared on the tasks that are searched on."""

    number: int
    params: dict[str, Any]
    state: Literal["running", "complete", "pruned", "failed"] = "running"
    results: Results = {}
    too_slow_on: str = ""  # the task that it was pruned on for its CPU time
    estimate: float = 0.0  # Item F1; of a pruned trial, with a guess for the tasks that it did not run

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


class Record(BaseModel):
    version: Literal[1] = 1
    setup: dict[str, str]  # a digest of each thing that the results depend on
    trials: list[Candidate] = []
    rewrites: dict[int, list[Rewrite]] = {}  # by the trial whose profile they start from
    tested: dict[str, Results] = {}  # on the other part, by a digest of the profile
    spent: Spending = Spending()

    @classmethod
    def load(cls, folder: Path, setup: dict[str, str]) -> "Record":
        """Failed runs are forgotten, and so tried again, unless a finished trial rests on them."""
        path = folder / STUDY
        if not path.exists():
            return cls(setup=setup)
        try:
            record = cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            raise BadInput(f"{path}: is damaged or from another rowcall. Name another --out.") from None
        if changed := [name for name in setup if record.setup.get(name) != setup[name]]:
            raise BadInput(f"{folder}: holds a study with other {' and '.join(changed)}. Name another --out.")
        unfinished = [trial.results for trial in record.trials if trial.state == "running"]
        for results in (*unfinished, *record.tested.values()):
            for name in [name for name, result in results.items() if result.error]:
                del results[name]
        return record

    def save(self, folder: Path) -> None:
        write_atomically(folder / STUDY, self.model_dump_json().encode())

    def having(self, *states: str) -> list[Candidate]:
        return [trial for trial in self.trials if trial.state in states]

    @property
    def best(self) -> Candidate | None:
        """The default, trial 0, keeps its place on a tie. Among others the cheaper wins."""

        def rank(trial: Candidate) -> tuple[float, bool, float, float]:
            total = trial.total
            return total.item_f1, trial.number == 0, -total.tokens, -total.page_reads

        return max(self.having("complete"), key=rank, default=None)
