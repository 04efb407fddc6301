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
    kind: Literal["list", "lookup", "gather", "fill"] = Field(
        "list",
        description="list: a worker reads many rows of one form from a source. lookup: it finds a few facts, "
        "in hops if need be. gather: code searches for the set of rows, on one list or scattered. fill: code "
        "searches for each known row, and fills its empty cells.",
    )
    source: str = Field("", description="One of the job's sources, or empty to search.")
    columns: list[str] = Field([], max_length=60, description="Beside the key. Empty for all.")
    after: list[int] = Field(
        [], max_length=MAX_SUBTASKS, description="Earlier subtasks, counted from 1, whose results it needs."
    )
    searches: list[str] = Field(
        [],
        max_length=24,
        description="A few keywords each. gather: one or two for a named list; else one for each part "
        "of the set (year, region, kind) and one for all. fill: up to two, with {key} for the row's key.",
    )


class Labels(BaseModel):
    column: str
    words: list[str] = Field(max_length=8)


class Plan(BaseModel):
    missing_input: str = Field("", description="Only if the query needs something that was not given: what.")
    strategy: str = ""
    columns: list[PlannedColumn] = Field([], max_length=60)
    key: list[str] = Field([], max_length=10)
    shaping: Shaping = Shaping()
    subtasks: list[PlannedSubtask] = Field([], max_length=MAX_SUBTASKS)
    authority: str = Field(
        "", description="The one site that the query says to go by, if any: its name or host."
    )
    labels: list[Labels] = Field(
        [],
        max_length=60,
        description="For gather and fill: words that pages put beside each column's values.",
    )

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
