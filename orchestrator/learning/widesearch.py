"""The WideSearch benchmark's own layout: its tasks in, and answers out in the form that its scorer reads."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from orchestrator.learning.meaning import Cell, as_text
from orchestrator.learning.rules import Rule
from orchestrator.learning.score import Cells, Row, Score, column_notes, compare
from orchestrator.learning.tasks import Task, Unreadable, read_gold, require_columns
from workboard import userfile
from workboard.conditions import Filled
from workboard.errors import BadInput
from workboard.files import write_atomically
from workboard.job import Column, Job

TASK_FILE = "widesearch.jsonl"
GOLD_FOLDER = "widesearch_gold"
MAX_TASK_FILE_MB = 50


class _Evaluation(BaseModel):
    required: Annotated[list[Filled], Field(min_length=1)]
    unique_columns: Annotated[list[Filled], Field(min_length=1)]
    eval_pipeline: dict[str, Rule]


class _Instance(BaseModel):
    instance_id: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")]  # it names files
    query: Filled
    evaluation: _Evaluation
    sources: list[Filled] = []  # not in the benchmark, whose tasks are searched for

    @field_validator("evaluation", mode="before")
    @classmethod
    def _may_be_text(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value


@dataclass
class Rulings:
    """What a model has decided."""

    keys: dict[tuple[str, str], str] = field(default_factory=dict)  # column, spelling: the gold spelling
    cells: dict[tuple[str, str, str], bool] = field(default_factory=dict)  # column, got, wanted: is it right


@dataclass(frozen=True)
class WideTask(Task):
    rules: Mapping[str, Rule]

    def score(self, rows: Sequence[Row], rulings: Rulings | None = None) -> Score:
        decided = rulings or Rulings()

        def is_right(name: str, got: Cell, wanted: Cell) -> bool | None:
            verdict = self.rules[name].is_right(got, wanted)
            if verdict is None and got.meaning is None and any(map(str.isalnum, wanted.text)):
                return False  # no model is needed to see that a value is missing
            return decided.cells.get((name, *_shown(got, wanted))) if verdict is None else verdict

        score = compare(self.read(rows, decided), self.read(self.gold, Rulings()), self.job.key, is_right)
        return replace(score, notes=column_notes(rows, list(self.rules)) + score.notes)

    def read(self, rows: Sequence[Row], rulings: Rulings) -> list[Cells]:
        columns = []
        for name, rule in self.rules.items():
            texts = (as_text(row.get(name)) for row in rows)
            columns.append(rule.read([rulings.keys.get((name, text), text) for text in texts]))
        return [dict(zip(self.rules, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _shown(got: Cell, wanted: Cell) -> tuple[str, str]:
    """As a `Miss` shows them."""
    return "" if got.meaning is None else got.text, "" if wanted.meaning is None else wanted.text


def task_file(path: Path) -> Path | None:
    """The benchmark's task file, if the path is one or holds one."""
    file = path if path.suffix.lower() == ".jsonl" else path / TASK_FILE
    return file if file.is_file() else None


def find_wide_tasks(file: Path) -> list[Task | Unreadable]:
    text = userfile.as_text(userfile.read_bytes(file, MAX_TASK_FILE_MB), file)
    tasks: dict[str, Task | Unreadable] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip():
            continue
        name = f"line {number}"
        try:
            instance = _Instance.model_validate_json(line)
            if instance.instance_id in tasks:
                raise BadInput(f"{file}: {name}: the id {instance.instance_id!r} is used twice. Rename one.")
            name = instance.instance_id
            tasks[name] = _task(instance, file)
        except ValidationError as error:
            problem = error.errors()[0]
            where = "".join(f"{part}: " for part in problem["loc"])
            tasks[name] = Unreadable(name, f"{file}: line {number}: {where}{problem['msg']}. Mend the line.")
        except BadInput as error:
            tasks[name] = Unreadable(name, str(error))
    if not tasks:
        raise BadInput(f"{file}: holds no task. Give it one JSON object a line.")
    return list(tasks.values())


def _task(instance: _Instance, file: Path) -> WideTask:
    name, evaluation = instance.instance_id, instance.evaluation
    gold = read_gold(file.parent / GOLD_FOLDER / f"{name}.csv", [])
    # The rules name columns in lower case and without spaces; the header has them as the query does.
    titles = {"".join(title.lower().split()): title for title in gold.header}
    require_columns(gold._replace(header=list(titles)), evaluation.required)
    for column in evaluation.unique_columns:
        if column not in evaluation.required:
            raise BadInput(f"{file}: {name}: the key {column!r} is not a required column. Add it there.")
    for column in evaluation.required:
        if column not in evaluation.eval_pipeline and column not in evaluation.unique_columns:
            raise BadInput(f"{file}: {name}: the column {column!r} has no rule. Add it to eval_pipeline.")
    rules = {titles[column]: evaluation.eval_pipeline.get(column, Rule()) for column in evaluation.required}
    # Text columns keep what the rules look for, such as the % of a rate.
    job = Job(
        query=instance.query,
        sources=instance.sources,
        columns=[Column(name=title) for title in rules],
        key=[titles[column] for column in evaluation.unique_columns],
    )
    rows = [{title: row[title] for title in rules} for row in gold.rows]
    return WideTask(name, job, rows, file.parent, rules)


def write_answer(folder: Path, name: str, trial: int, header: Sequence[str], rows: Sequence[Row]) -> None:
    """`trial` counts from 0. The benchmark's reader accepts no other field, not even a version."""
    lines = [header, ["---"] * len(header), *([as_text(row.get(title)) for title in header] for row in rows)]
    table = "".join(f"| {' | '.join(map(_answer_cell, line))} |\n" for line in lines)
    answer = {"instance_id": name, "response": f"```markdown\n{table}```", "messages": [], "trial_idx": trial}
    write_atomically(folder / f"rowcall_{name}_{trial}_response.jsonl", f"{json.dumps(answer)}\n".encode())


def _answer_cell(text: str) -> str:
    """The scorer cuts at the first fence and parses the lines as CSV, so Markdown's escapes would not do."""
    text = re.sub("```+", "``", " ".join(text.split()))
    return '"' + text.replace('"', '""') + '"' if "|" in text or text.startswith('"') else text
