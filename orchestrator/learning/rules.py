"""WideSearch's per-column rules. They are as lenient as its own scorer, so that figures can be compared."""

import re
from datetime import date
from functools import lru_cache
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from orchestrator.learning.meaning import Cell, as_text

NEAR_DAYS = 31

Preprocess = Literal["norm_str", "extract_number", "norm_date"]
Metric = Literal["exact_match", "in_match", "url_match", "number_near", "date_near", "llm_judge"]

# The benchmark reads tables with pandas, to which all of these are one empty cell.
_EMPTY = frozenset(["", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan", "None"])
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d{1,15}\.?\d*|\.\d+)")
_NUMBER = re.compile(r"[-+]?(?:\d*\.\d+|\d+\.?)%?")
_HOST = re.compile(r"https?://([A-Za-z0-9$-.:-<=>@-_!]+)")


class Rule(BaseModel):
    preprocess: list[Preprocess] = []
    metric: list[Metric] = []
    criterion: float | str | None = None

    @model_validator(mode="after")
    def _tolerance_is_a_number(self) -> Self:
        if "number_near" in self.metric and not isinstance(self.criterion, float):
            raise ValueError("number_near needs a number as its criterion")
        return self

    def read(self, texts: list[str]) -> list[Cell]:
        """One table's column. If it is all numbers, 1.50 is 1.5."""
        is_numeric = all(text in _EMPTY or _PLAIN_NUMBER.fullmatch(text) for text in texts)
        return [
            Cell(
                text, None if text in _EMPTY else self._prepare(as_text(float(text)) if is_numeric else text)
            )
            for text in texts
        ]

    def is_right(self, got: Cell, wanted: Cell) -> bool | None:
        """None if the verdict is a model's to give."""
        if got.meaning == wanted.meaning:
            return True
        found, truth = str(got.meaning or ""), str(wanted.meaning or "")
        if not all(self._passes(metric, found, truth) for metric in self.metric):
            return False
        return None if "llm_judge" in self.metric else bool(self.metric)

    def _prepare(self, text: str) -> str | None:
        for step in self.preprocess:
            if step == "norm_str":
                text = text.lower().strip().replace(" ", "").replace("*", "")
            elif step == "norm_date":
                text = str(_date(text) or text)
            elif number := _NUMBER.search(text.replace(",", "")):
                text = number[0]
            else:
                return None
        return text

    def _passes(self, metric: Metric, got: str, wanted: str) -> bool:
        match metric:
            case "exact_match":
                return got.lower() == wanted.lower()
            case "in_match":
                return bool(got) and got in wanted
            case "url_match":
                return set(_HOST.findall(got)) == set(_HOST.findall(wanted))
            case "number_near":
                found, truth = _number(got), _number(wanted)
                if found is None or truth is None:
                    return False
                return abs(found - truth) <= abs(truth) * float(self.criterion or 0)
            case "date_near":
                day, true_day = _date(got), _date(wanted)
                return abs((day - true_day).days) <= NEAR_DAYS if day and true_day else day == true_day
            case "llm_judge":
                return True


def _number(text: str) -> float | None:
    try:
        return float(text.replace("%", "")) / (100 if "%" in text else 1)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _date(text: str) -> date | None:
    # The benchmark's own parser: unlike a run, it completes "May 2020" to a day.
    import dateparser

    moment = dateparser.parse(text, languages=["en", "zh"], settings={"PREFER_DAY_OF_MONTH": "first"})
    return moment.date() if moment else None
