"""What a run came to: the table, and everything that a person must know before trusting it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from skills.recipe import Recipe
from workboard.merge import Merged
from workboard.state import Failure
from workers.web.settings import Stats

StopReason = Literal[
    "finished", "nothing_found", "pages_lost", "rows_missing", "page_budget", "time_budget", "interrupted"
]


@dataclass
class SourceReport:
    source: str
    recipe: Recipe | None = None
    reused: bool = False
    stated_total: int | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    merged: Merged
    stop_reason: StopReason
    sources: list[SourceReport]
    failures: list[Failure]
    stats: Stats
    rows_read: int
    seconds: float

    @property
    def is_complete(self) -> bool:
        return self.stop_reason == "finished"

    @property
    def notes(self) -> list[str]:
        return [note for report in self.sources for note in report.notes]

    @property
    def stated_total(self) -> int | None:
        return stated_total(self.sources)

    def summary(self) -> dict[str, Any]:
        merged = self.merged
        return {
            "rows": merged.table.height,
            "stop_reason": self.stop_reason,
            "pages_fetched": self.stats.pages_fetched,
            "pages_failed": len(self.failures),
            "requests": self.stats.requests,
            "model_calls": 0,
            "input_tokens": 0,
            "output_tokens": 0,
            "recipes_reused": sum(report.reused for report in self.sources),
            "rows_read": self.rows_read,
            "stated_total": self.stated_total,
            "fill_rate": merged.fill_rate,
            "doubtful_cells": merged.doubtful,
            "conflicts": merged.conflicts,
            "rejected_values": merged.rejected.height,
            "rows_without_key": merged.keyless_rows,
            "key_clashes": merged.key_clashes,
            "failed_pages": [{"url": failure.url, "reason": failure.reason} for failure in self.failures],
            "notes": self.notes,
            "seconds": round(self.seconds, 2),
        }


def stated_total(reports: list[SourceReport]) -> int | None:
    """Only if every source states one."""
    totals = [report.stated_total for report in reports]
    return sum(filter(None, totals)) if totals and all(totals) else None
