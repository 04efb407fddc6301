"""How the run went: what was lost, the plan, the timeline and the cost."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from orchestrator.verify import Verdict
from skills.recipe import Recipe
from workboard.board import Board
from workboard.files import REJECTED, TRACE
from workers.matching.field import field_name

LISTED = 200  # of any list; the page says how many more there are
LANES = 16
TICKS = 90
_MARKS = {"escalate": "escalation", "lose page": "loss"}


def story_of(
    board: Board, summary: dict[str, Any], evidence: pl.DataFrame, verdict: Verdict
) -> dict[str, Any]:
    subtasks = [subtask for subtask in board.subtasks() if subtask.state != "withdrawn"]
    return {
        "sources": board.job.sources,
        "summary": summary | {"failed_pages": summary.get("failed_pages", [])[:LISTED]},
        "check": {
            "cells": verdict.cells,
            "count": len(verdict.problems),
            "problems": [problem._asdict() for problem in verdict.problems[:LISTED]],
            "notes": verdict.notes,
        },
        "rejected": _rejected(board.folder / REJECTED),
        "plan": {"count": len(subtasks), "subtasks": [each._asdict() for each in subtasks[:LISTED]]},
        "recipes": [(name, *_fields(board, name)) for name in evidence["recipe"].unique().sort()],
        "timeline": _timeline(board.folder / TRACE),
    }


def _rejected(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        return []
    rejected = pl.read_csv(path.read_bytes(), infer_schema=False, n_rows=LISTED)
    return rejected.select("column", "text", "reason", "url").to_dicts()


def _fields(board: Board, name: str) -> list[tuple[str, str]]:
    """Where the recipe looks for each column."""
    stored = board.recall(f"recipe {name}")
    fields: dict[str, dict[str, None]] = defaultdict(dict)
    for layout in Recipe.model_validate(stored).layouts if stored else ():
        for reading in layout.readings:
            fields[reading.column][field_name(reading.place, reading.cut)] = None
    return [(column, ", or else ".join(names)) for column, names in fields.items()]


def _steps(path: Path) -> Iterator[dict[str, Any]]:
    if not path.is_file():
        return
    with path.open("rb") as lines:
        for line in lines:
            try:
                yield json.loads(line)
            except ValueError:
                continue  # a killed run leaves half a line


def _timeline(path: Path) -> dict[str, Any]:
    """The pauses between a run and its resumptions are left out."""
    moments: dict[str, list[tuple[float, str]]] = defaultdict(list)
    escalations = []
    last, elapsed, starts = 0.0, 0.0, 0
    for step in _steps(path):
        if step["action"] == "start":
            starts += 1
        elif last:
            elapsed += max(step["time"] - last, 0)
        last = step["time"]
        moments[step["actor"]].append((elapsed, _MARKS.get(step["action"], "step")))
        if step["action"] == "escalate":
            escalations.append((elapsed, step["actor"], step["details"].get("reason", "")))
    if len(moments) > LANES:
        others = list(islice(moments, LANES - 1, None))
        moments[f"{len(others)} others"] = [each for actor in others for each in moments.pop(actor)]
    lanes = []
    for actor, steps in moments.items():
        ticks = Counter((round(at / (elapsed or 1) * TICKS) / TICKS, kind) for at, kind in steps)
        lanes.append({"actor": actor, "steps": len(steps), "ticks": sorted(ticks)})
    return {
        "seconds": elapsed,
        "ended": last,
        "starts": starts,
        "lanes": lanes,
        "escalated": len(escalations),
        "escalations": escalations[:LISTED],
    }
