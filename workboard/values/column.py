"""One column of a table: its name, its type, and how its values are written."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

ColumnType = Literal["text", "integer", "number", "date", "boolean", "url"]
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Column(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Filled
    type: ColumnType = "text"
    description: str = ""
    # Pins the page field that feeds this column, by the name that the preview prints.
    field: Filled | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    # A host or an address: the only source that may fill this column.
    source: Filled | None = None
    # Read for conditions and sums, and left out of the table.
    hidden: bool = False

    @model_validator(mode="after")
    def _settings_fit_the_type(self) -> Self:
        if self.decimal is not None and self.type not in ("number", "integer"):
            raise ValueError(f"'decimal' has no effect on a {self.type} column. Set 'type: number'.")
        if self.day_first is not None and self.type != "date":
            raise ValueError(f"'day_first' has no effect on a {self.type} column. Set 'type: date'.")
        return self
