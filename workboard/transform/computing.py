"""Works out computed columns, and traces each computed cell back to the cells that were read."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce

import polars as pl

from workboard.job import Column
from workboard.job.conditions import AGGREGATES, Computed
from workboard.job.fitting import operand
from workboard.merge.frames import DTYPES

# A column's name has no space at its ends, so this one is free.
ROW = " row"
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_MAX_INTEGER = 9.2e18


def col(name: str) -> pl.Expr:
    """A column of the working table, whose names are prefixed: polars reads `*` and `^a$` as patterns."""
    return pl.col(inner(name))


def inner(name: str) -> str:
    return f":{name}"


class Calculator:
    def __init__(self, columns: Mapping[str, Column], identifying: Sequence[str]) -> None:
        """`identifying` names the columns whose evidence shows that a counted row exists."""
        self.notes: list[str] = []
        self._columns = columns
        self._identifying = identifying
        self._done: dict[str, Computed] = {}
        self._members: dict[str, pl.DataFrame] = {}

    def add(self, table: pl.DataFrame, computed: Computed) -> pl.DataFrame:
        dtype = DTYPES[self._columns[computed.name].type]
        result = self._value(computed, pl.Float64())
        if dtype == pl.Int64:
            # Integers wrap around in silence, so their size is checked as floats.
            result = pl.when(result.abs() < _MAX_INTEGER).then(self._value(computed, dtype))
        else:
            # Beyond 15 digits lies the noise of binary arithmetic: 0.1 + 0.2 must equal 0.3.
            rough = table.select(pl.when(result.is_finite()).then(result)).to_series()
            tidy = [None if value is None else float(f"{value:.15g}") for value in rough]
            result = pl.lit(pl.Series(tidy, dtype=dtype))
        table = table.with_columns(result.cast(dtype).alias(inner(computed.name)))
        self._done[computed.name] = computed
        if computed.op in AGGREGATES:
            self._note_members(table, computed)
        if empty := table[inner(computed.name)].null_count():
            self.notes.append(
                f"{computed}: empty in {empty:,} of {table.height:,} rows "
                "(an unknown input, a division by zero or a result too large)."
            )
        return table

    def inputs(self, name: str, cells: pl.DataFrame) -> pl.DataFrame:
        """For pairs of `target` and `row`, the read cells (`row`, `column`) behind that row's value."""
        computed = self._done.get(name)
        if computed is None:
            return cells.select("target", "row", column=pl.lit(name))
        names = [text for text in computed.of if text in self._columns]
        if computed.op in AGGREGATES:
            cells = self._whole_groups(name, cells)
        if computed.op == "count":
            names += self._identifying
        return pl.concat([self.inputs(each, cells) for each in names]).unique(maintain_order=True)

    def _value(self, computed: Computed, dtype: pl.DataType) -> pl.Expr:
        terms = [col(t) if t in self._columns else pl.lit(operand(t, computed)) for t in computed.of]
        if computed.op == "days_between":
            return (terms[1] - terms[0]).dt.total_days().cast(dtype)
        if computed.op in _ARITHMETIC:
            return reduce(_ARITHMETIC[computed.op], (term.cast(dtype) for term in terms))
        term = terms[0] if terms else pl.col(ROW)
        if computed.op == "count":
            value = term.count().cast(dtype)
        else:
            value = pl.when(term.count() > 0).then(getattr(term.cast(dtype), computed.op)())
        in_a_group = pl.all_horizontal(
            pl.col(ROW).is_not_null(), *(col(n).is_not_null() for n in computed.per)
        )
        return pl.when(in_a_group).then(_over(value, computed))

    def _note_members(self, table: pl.DataFrame, computed: Computed) -> None:
        known = (col(computed.of[0]) if computed.of else pl.col(ROW)).is_not_null()
        members = table.select(row=ROW, group=_over(pl.col(ROW).min(), computed), known=known)
        self._members[computed.name] = members
        if unknown := members.height - int(members["known"].sum()):
            self.notes.append(f"{computed}: leaves out {unknown:,} of {table.height:,} rows, as unknown.")

    def _whole_groups(self, name: str, cells: pl.DataFrame) -> pl.DataFrame:
        """A group's first cell lists all inputs and the others one, or evidence grows as rows squared."""
        members = self._members[name]
        wanted = cells.join(members, "row").select("target", "group").unique().sort("target", "group")
        members = members.filter(pl.col("known") | ~pl.col("known").any().over("group"))
        first = pl.col("group").is_first_distinct()
        parts = [wanted.filter(first).join(members, "group"), wanted.join(members.filter(first), "group")]
        return pl.concat(parts).select("target", "row").unique().sort("target", "row")


def _over(value: pl.Expr, computed: Computed) -> pl.Expr:
    return value.over([inner(name) for name in computed.per]) if computed.per else value
