"""A study as one HTML file, with no script and nothing to load."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import optuna

from orchestrator.learning.tuning.charts import front_chart, history_chart
from orchestrator.learning.tuning.summary import PAGE
from workboard.views.written import rewrite

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>rowcall tune</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; font-size: 1.15rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; border-bottom: 1px solid var(--faint); text-align: left; vertical-align: top }
td { overflow-wrap: anywhere; white-space: pre-wrap }
img { max-width: 100% }
</style>"""


class _Markup(str):
    """A cell that is already HTML."""


def write_page(folder: Path, summary: dict[str, Any], study: optuna.Study) -> None:
    notes = filter(None, [summary["stopped"], *summary["notes"]])
    parts = [
        _HEAD,
        f"<h1>Tuning</h1><p><strong>{escape(summary['verdict'])}</strong></p>",
        f"<p>Trials: {summary['trials']}, of which {summary['pruned_trials']} were pruned and "
        f"{summary['failed_trials']} failed. "
        f"Chat model: {escape(' + '.join(summary['models']) or 'none')}.</p>",
        *(f"<p>{escape(note)}</p>" for note in notes),
        *_comparison(summary),
        *_charts(summary, study),
        *_settings(summary),
        *_advice(summary),
        "<h2>Item F1 of each test task</h2>",
        _table(
            ["Task", "Default", "Random", "Best"],
            ([name, *map(_f1, scores.values())] for name, scores in summary["test_tasks"].items()),
        ),
        f"<p>Searched on: {escape(', '.join(summary['split']['search']))}.</p>",
    ]
    rewrite(folder / PAGE, "\n".join(parts).encode(errors="replace"))


def comparison_rows(summary: dict[str, Any]) -> list[list[str]]:
    """The header, and a row for each profile that ran the whole test."""
    rows = [["Profile", "Item F1", "Row F1", "Page reads", "Calls", "Tokens", "Dollars"]]
    for name, figures in summary["test"].items():
        if figures:
            rows.append(
                [
                    f"{name}, mean of {figures['profiles']}" if figures["profiles"] > 1 else name,
                    *(_f1(figures[figure]) for figure in ("item_f1", "row_f1")),
                    *(f"{figures[count]:,.0f}" for count in ("page_reads", "model_calls", "tokens")),
                    "unknown" if figures["cost"] is None else f"{figures['cost']:.4f}",
                ]
            )
    return rows if summary["models"] else [row[:4] for row in rows]


def _comparison(summary: dict[str, Any]) -> list[str]:
    header, *rows = comparison_rows(summary)
    return [f"<h2>On the test tasks ({len(summary['split']['test'])})</h2>", _table(header, rows)]


def _charts(summary: dict[str, Any], study: optuna.Study) -> list[str]:
    measure = summary["cost_measure"]
    title = measure.replace("_", " ").capitalize()
    complete = {trial["number"]: trial for trial in summary["history"] if trial["state"] == "complete"}
    if not complete:
        return []
    front = (
        [f"front/trial-{number}.yaml", _f1(complete[number]["item_f1"]), f"{complete[number][measure]:,.0f}"]
        for number in summary["front"]
    )
    return [
        "<h2>Best so far</h2><p>Trials that ran every task searched on. Trial 0 is the default.</p>",
        history_chart(study),
        "<h2>Quality and cost</h2><p>The table lists the trials that no cheaper one matches.</p>",
        front_chart(((trial[measure], trial["item_f1"]) for trial in complete.values()), title),
        _table(["Profile", "Item F1", title], front),
    ]


def _settings(summary: dict[str, Any]) -> list[str]:
    shares, settings = summary["importance"], summary["settings"]

    def bar(name: str) -> str:
        if name not in shares:
            return ""
        return _Markup(
            f'<meter max="{max(shares.values())}" value="{shares[name]}"></meter> {shares[name]:.0%}'
        )

    about = (
        "How far each setting sets the best quarter of the trials apart from the rest (PED-ANOVA)."
        if shares
        else "The trials are too few, or too much alike, to tell."
    )
    names = sorted(settings, key=lambda name: -shares.get(name, 0))
    rows = ([name, bar(name), *map(str, settings[name].values())] for name in names)
    return [
        f"<h2>Which settings mattered</h2><p>{about}</p>",
        _table(["Setting", "Share", "Default", "Best"], rows),
    ]


def _advice(summary: dict[str, Any]) -> list[str]:
    rows = [
        [
            f"{each['role']}, round {each['round']}",
            each["text"],
            f"{'Kept' if each['kept'] else 'Unchanged'}: {each['reason']}",
            f"{each['control_replies'] - each['invalid_replies']} of {each['control_replies']}",
        ]
        for each in summary["advice"]
    ]
    return ["<h2>Advice</h2>", _table(["Role", "Text", "Outcome", "Valid replies"], rows)] if rows else []


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        shown = (cell if isinstance(cell, _Markup) else escape(cell) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in shown)}</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def _f1(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
