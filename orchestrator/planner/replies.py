"""What a chat model answers as planner and reviewer, and how the journal keeps it."""

from typing import Literal

from pydantic import BaseModel, Field

from workboard.job import Column, ColumnType, Job
from workboard.job.conditions import Shaping
from workboard.records import Record

MAX_SUBTASKS = 24


class PlannedColumn(BaseModel):
    name: str = Field(min_length=1)
    type: ColumnType = "text"
    description: str = ""


class PlannedSubtask(BaseModel):
    goal: str = Field(description="Which rows or facts to get, complete in itself.")
    kind: Literal["list", "lookup"] = Field(
        "list", description="list: many rows of one form. lookup: a few facts."
    )
    source: str = Field("", description="One of the job's sources, or empty to search.")
    columns: list[str] = Field([], max_length=60, description="Beside the key. Empty for all.")
    after: list[int] = Field(
        [], max_length=MAX_SUBTASKS, description="Earlier subtasks, counted from 1, whose results it needs."
    )


class Plan(BaseModel):
    strategy: str = ""
    columns: list[PlannedColumn] = Field([], max_length=60)
    key: list[str] = Field([], max_length=10)
    shaping: Shaping = Shaping()
    subtasks: list[PlannedSubtask] = Field(min_length=1, max_length=MAX_SUBTASKS)

    def new_columns(self, job: Job) -> list[Column]:
        known = {column.name.casefold() for column in job.columns}
        fresh = (column for column in self.columns if column.name.casefold() not in known)
        return [Column(**column.model_dump(), hidden=bool(job.columns)) for column in fresh]


class Review(BaseModel):
    verdict: str = Field("", description="One or two sentences.")
    subtasks: list[PlannedSubtask] = Field([], max_length=MAX_SUBTASKS)


class SavedPlan(Record):
    kind = "plan"
    plan: Plan


class SavedReview(Record):
    """The subtasks that the reviewer asked for, by the number of their round."""

    kind = "review"
    subtasks: list[PlannedSubtask]
