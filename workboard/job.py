"""What the user asks for: a question, where to look, and the shape of the table."""

import hashlib
import json
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

ColumnType = Literal["text", "integer", "number", "date", "boolean", "url"]
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def suggest(wrong: str, choices: list[str]) -> str:
    """The end of an error message: the nearest choice, or else all of them."""
    by_case = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(wrong.casefold()[:100], by_case, n=1, cutoff=0.55)
    return f"Did you mean {by_case[near[0]]!r}?" if near else f"Use one of: {', '.join(map(repr, choices))}."


class Column(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Filled
    type: ColumnType = "text"
    description: str = ""
    # Pins the page field that feeds this column, by the name that the preview prints.
    field: Filled | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None

    @model_validator(mode="after")
    def _settings_fit_the_type(self) -> Self:
        if self.decimal is not None and self.type not in ("number", "integer"):
            raise ValueError(f"'decimal' has no effect on a {self.type} column. Set 'type: number'.")
        if self.day_first is not None and self.type != "date":
            raise ValueError(f"'day_first' has no effect on a {self.type} column. Set 'type: date'.")
        return self


class Job(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    query: Filled
    sources: list[Filled] = []
    columns: list[Column] = []
    key: list[Filled] = []

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [column.name for column in self.columns]
        seen: set[str] = set()
        for name in names:
            # Spreadsheets and SQL cannot tell names apart by case.
            if name.casefold() in seen:
                raise ValueError(f"columns: {name!r} is named twice. Rename or remove one.")
            seen.add(name.casefold())
        for name in self.key:
            if names and name not in names:
                raise ValueError(f"key: {name!r} is not a column. {suggest(name, names)}")
        if len(set(self.key)) < len(self.key):
            raise ValueError("key: a column is named twice. Remove one.")
        return self

    def column(self, name: str) -> Column:
        """Raises KeyError when the job has no such column."""
        for column in self.columns:
            if column.name == name:
                return column
        raise KeyError(name)

    def fingerprint(self) -> str:
        """Tells jobs apart. Defaults are left out, so that a new optional field keeps old runs resumable."""
        stated = self.model_dump(mode="json", exclude_defaults=True)
        return hashlib.sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()[:16]
