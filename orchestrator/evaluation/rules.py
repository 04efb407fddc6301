"""WideSearch's per-column rules. They keep its scorer's quirks, so that figures can be compared."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal, Self

from pydantic import BaseModel, model_validator

NEAR_DAYS = 31
EMPTY = "nan"  # the benchmark compares an empty cell as this text
_NO_NUMBER = "NULL"

Preprocess = Literal["norm_str", "extract_number", "norm_date"]
Metric = Literal["exact_match", "in_match", "url_match", "number_near", "date_near", "llm_judge"]

# What pandas, which reads the benchmark's tables, takes for an empty cell.
_MISSING = frozenset([
    "", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "NULL", "null", "None",
    "NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
])  # fmt: skip
_INTEGER = re.compile(r"\s*[-+]?\d{1,19}\s*", re.ASCII)
_FLOAT = re.compile(
    r"\s*[-+]?(?:\d{1,19}(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?\s*|[-+]?inf(?:inity)?", re.ASCII | re.I
)
_NUMBER = re.compile(r"[-+]?(?:\d*\.\d+|\d+\.?)%?")
# The match takes in the path, so an address inside another one does not count.
_ADDRESS = re.compile(r"https?://([!$-_a-z]+)")


def as_pandas_reads(texts: Sequence[str]) -> list[str]:
    """One column, typed as a whole and printed again: with an empty cell among them, 2019 becomes 2019.0."""
    filled = [text for text in texts if text not in _MISSING]
    if all(map(_INTEGER.fullmatch, texts)):
        return [str(int(text)) for text in texts]
    if all(map(_FLOAT.fullmatch, filled)):
        return [EMPTY if text in _MISSING else str(float(text)) for text in texts]
    if all(text.lower() in ("true", "false") for text in filled):
        return [EMPTY if text in _MISSING else text.capitalize() for text in texts]
    return [EMPTY if text in _MISSING else text for text in texts]


class Rule(BaseModel):
    preprocess: list[Preprocess] = []
    metric: list[Metric] = []
    criterion: float | str | None = None

    @model_validator(mode="after")
    def _tolerance_is_a_number(self) -> Self:
        if "number_near" in self.metric and not isinstance(self.criterion, float):
            raise ValueError("number_near needs a number as its criterion")
        return self

    @property
    def reads_dates(self) -> bool:
        return "norm_date" in self.preprocess or "date_near" in self.metric

    @property
    def aligns_keys(self) -> bool:
        """Whether a model pairs the two tables' spellings, if this is a key column's rule."""
        return "exact_match" in self.metric or "llm_judge" in self.metric

    def prepare(self, text: str) -> str:
        for step in self.preprocess:
            if step == "norm_str":
                text = text.lower().strip().replace(" ", "").replace("*", "")
            elif step == "norm_date":
                text = str(moment.date()) if (moment := _moment(text)) else text
            else:
                text = number[0] if (number := _NUMBER.search(text.replace(",", ""))) else _NO_NUMBER
        return text

    def verdicts(self, got: str, wanted: str) -> list[bool | None]:
        """One for each metric. None is a model's to give."""
        got, wanted = self.prepare(got), self.prepare(wanted)
        return [self._passes(metric, got, wanted) for metric in self.metric]

    def _passes(self, metric: Metric, got: str, wanted: str) -> bool | None:
        match metric:
            case "exact_match":
                return got.lower() == wanted.lower()
            case "in_match":
                return got in wanted
            case "url_match":
                return _hosts(got) == _hosts(wanted)
            case "number_near":
                found, truth = _number(got), _number(wanted)
                if found is None or truth is None:
                    return got == wanted
                return abs(found - truth) <= abs(truth) * float(self.criterion or 0)
            case "date_near":
                day, true_day = _moment(got), _moment(wanted)
                return abs((day - true_day).days) <= NEAR_DAYS if day and true_day else day == true_day
            case "llm_judge":
                return got == wanted or None


def _hosts(text: str) -> set[str]:
    return {re.split("[/?]", address)[0] for address in _ADDRESS.findall(text)}


def _number(text: str) -> float | None:
    try:
        return float(text.replace("%", "")) / (100 if "%" in text else 1)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _moment(text: str) -> datetime | None:
    # The benchmark's own parser: unlike a run, it completes "May 2020" to a day.
    import dateparser

    moment = dateparser.parse(text, settings={"PREFER_DAY_OF_MONTH": "first"})
    return moment.replace(tzinfo=None) if moment else None
