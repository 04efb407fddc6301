"""A task's gold rows as a run would know them: typed, named by key, and sampled to teach from."""

import csv
import io
from collections.abc import Sequence
from typing import TypeVar

from orchestrator.evaluation.meaning import as_text
from orchestrator.evaluation.score import Score
from orchestrator.evaluation.tasks import Task
from orchestrator.tasks.examples import MAX_EXAMPLES
from workboard.job import Column
from workboard.values import Value, read_column

Key = tuple[str, ...]
T = TypeVar("T")


def spread(items: Sequence[T], count: int) -> list[T]:
    """Evenly from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[step * (len(items) - 1) // max(count - 1, 1)] for step in range(count)]


class Gold:
    def __init__(self, task: Task) -> None:
        stated = {column.name: column for column in task.job.columns}
        columns = [stated.get(name) or Column(name=name) for name in task.gold[0]]
        self.job = task.job.model_copy(update={"columns": columns})
        self.key = task.job.key or list(task.gold[0])
        self.rows: dict[Key, dict[str, Value | None]] = {}  # keyed as a score's misses are
        self._written: dict[Key, dict[str, str]] = {}
        typed = {c.name: read_column([row[c.name] for row in task.gold], c) for c in columns}
        for index, row in enumerate(task.gold):
            key = tuple(as_text(row[name]) for name in self.key)
            self.rows.setdefault(key, {name: readings[index].value for name, readings in typed.items()})
            self._written.setdefault(key, row)

    def sample(self, count: int = MAX_EXAMPLES) -> list[Key]:
        """Spread over the table, with every column seen filled, and empty or false where it can be."""
        chosen: dict[Key, None] = {}
        groups = [
            [key for key, row in self.rows.items() if (row[c.name] is None or row[c.name] is False) == blank]
            for c in self.job.columns
            for blank in (False, True)
        ]
        even = spread(list(self.rows), count)
        for wanted in (1, 2):
            for group in sorted(groups, key=len):
                if len(chosen.keys() & set(group)) < wanted and len(chosen) < count - 2:
                    fresh = [key for key in group if key not in chosen]
                    chosen |= dict.fromkeys(fresh[:1] if wanted == 1 else fresh[-1:])
        rest = spread([key for key in even if key not in chosen], count - len(chosen))
        return self._in_order([*chosen, *rest])

    def sample_of_wrong(self, score: Score) -> list[Key]:
        """Mostly rows that are still wrong. Some right ones stay, so that a recipe has to fit both."""
        missed = {miss.key for miss in score.misses if miss.kind != "extra_row"}
        wrong = spread([key for key in self.rows if key in missed], 2 * MAX_EXAMPLES // 3)
        right = spread([key for key in self.rows if key not in missed], MAX_EXAMPLES - len(wrong))
        return self._in_order(wrong + right) if wrong else []

    def as_examples(self, keys: Sequence[Key]) -> bytes:
        """A file for --examples. Computed columns are on no page, so they are left out."""
        computed = {each.name for each in self.job.compute}
        columns = [column for column in self.job.columns if column.name not in computed]
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(column.name for column in columns)
        for key in keys:
            # The whole column settles whether the day comes first, and a dozen rows may not.
            writer.writerow(
                as_text(self.rows[key][c.name]) if c.type == "date" else self._written[key][c.name]
                for c in columns
            )
        return text.getvalue().encode()

    def _in_order(self, keys: Sequence[Key]) -> list[Key]:
        return [key for key in self.rows if key in keys]
