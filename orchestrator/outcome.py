"""What a run came to: the table, and everything that a person must know before trusting it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from skills.recipe import Recipe
from workboard.conditions import Shaping
from workboard.merge import Merged
from workboard.state import Failure
from workers.matching.examples import Example
from workers.models.usage import Usage
from workers.web.settings import Stats

StopReason = Literal[
    "finished",
    "nothing_found",
    "pages_lost",
    "rows_missing",
    "unfinished",
    "page_budget",
    "time_budget",
    "model_budget",
    "interrupted",
]


@dataclass
class Report:
    """On one source, or one planned subtask."""

    source: str
    recipes: list[Recipe] = field(default_factory=list)
    reused: bool = False
    suspect: bool = False  # there is reason to think that rows are missing or wrong
    stated_total: int | None = None
    short: bool = False  # a list gave fewer rows than it states
    notes: list[str] = field(default_factory=list)


@dataclass
class Findings:
    """Gathered while the run goes, so that one that is stopped can still tell what it did."""

    shaping: Shaping
    examples: list[Example] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)  # where the files that the user changed are kept
    interpreted: bool = False  # a chat model read the query's wording
    strategy: str = ""
    steps: int = 0
    dropped_values: int = 0  # typed by a model, and not borne out by the page
    usage: Usage = field(default_factory=Usage)

    @property
    def stated_total(self) -> int | None:
        """Only if every source states one."""
        totals = [report.stated_total for report in self.reports]
        return sum(filter(None, totals)) if totals and all(totals) else None


@dataclass(frozen=True)
class Outcome:
    merged: Merged
    stop_reason: StopReason
    findings: Findings
    failures: list[Failure]
    stats: Stats
    rows_read: int
    seconds: float
    pages_with_rows: int = 0

    @property
    def is_complete(self) -> bool:
        return self.stop_reason == "finished"

    @property
    def notes(self) -> list[str]:
        from_reports = (note for report in self.findings.reports for note in report.notes)
        notes = [*self.findings.edits, *from_reports, *self.findings.notes, *self.merged.notes]
        return list(dict.fromkeys(notes))

    def summary(self) -> dict[str, Any]:
        merged, findings = self.merged, self.findings
        return {
            "rows": merged.table.height,
            "stop_reason": self.stop_reason,
            "pages_fetched": self.stats.pages_fetched,
            "pages_failed": len(self.failures),
            "requests": self.stats.requests,
            "pages_with_rows": self.pages_with_rows,
            "recipes_reused": sum(report.reused for report in findings.reports),
            "rows_read": self.rows_read,
            "stated_total": findings.stated_total,
            "fill_rate": merged.fill_rate,
            "doubtful_cells": merged.doubtful,
            "conflicts": merged.conflicts,
            "rejected_values": merged.rejected.height,
            "rows_without_key": merged.keyless_rows,
            "key_clashes": merged.key_clashes,
            "failed_pages": [{"url": failure.url, "reason": failure.reason} for failure in self.failures],
            "conditions": findings.shaping.describe(),
            "query_interpreted": findings.interpreted,
            "strategy": findings.strategy,
            "notes": self.notes,
            "seconds": round(self.seconds, 2),
            "model_steps": findings.steps,
            "unsupported_values": findings.dropped_values,
            **findings.usage.summary(),
        }
