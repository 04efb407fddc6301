"""A study as one HTML file, with no script and nothing to load."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.learning.tuning.summary import PAGE
from workboard.written import rewrite

WIDTH, HEIGHT, LEFT, BOTTOM, EDGE = 720, 280, 60, 44, 16
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>rowcall tune</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --accent: #2a7ab8; --faint: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; font-size: 1.15rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; border-bottom: 1px solid var(--faint); text-align: left; vertical-align: top }
td { overflow-wrap: anywhere; white-space: pre-wrap }
svg { width: 100% } svg text { fill: currentColor; font-size: 12px } svg line { stroke: var(--faint) }
polyline { fill: none; stroke: var(--accent); stroke-width: 2 }
circle { fill: var(--accent); stroke: var(--accent) } .pruned { fill: none; stroke: #888 }
.default { fill: #d9730d; stroke: #d9730d }
</style>"""


class _Point(NamedTuple):
    x: float
    y: float
    trial: dict[str, Any]


class _Markup(str):
    """A cell that is already HTML."""


def write_page(folder: Path, summary: dict[str, Any]) -> None:
    notes = filter(None, [summary["stopped"], *summary["notes"]])
    parts = [
        _HEAD,
        f"<h1>Tuning</h1><p><strong>{escape(summary['verdict'])}</strong></p>",
        f"<p>Trials: {summary['trials']}, of which {summary['pruned_trials']} were pruned and "
        f"{summary['failed_trials']} failed. "
        f"Chat model: {escape(' + '.join(summary['models']) or 'none')}.</p>",
        *(f"<p>{escape(note)}</p>" for note in notes),
        *_comparison(summary),
        *_progress(summary),
        *_front(summary),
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


def _progress(summary: dict[str, Any]) -> list[str]:
    points = [_Point(t["number"], t["estimate"], t) for t in summary["history"] if t["state"] != "failed"]
    best = accumulate((point.trial["item_f1"] or 0.0 for point in points), max)
    return [
        "<h2>Best so far</h2><p>On the tasks searched on. Orange is the default. "
        "A ring is a pruned trial, whose score is an estimate.</p>",
        _chart(points, [(point.x, y) for point, y in zip(points, best, strict=True)], "Trial"),
    ]


def _front(summary: dict[str, Any]) -> list[str]:
    measure = summary["cost_measure"]
    title = measure.replace("_", " ").capitalize()
    complete = (trial for trial in summary["history"] if trial["state"] == "complete")
    points = {trial["number"]: _Point(trial[measure], trial["item_f1"], trial) for trial in complete}
    front = [points[number] for number in summary["front"]]
    return [
        "<h2>Quality and cost</h2><p>Trials that ran every task. "
        "The line joins those that no cheaper one matches.</p>",
        _chart(list(points.values()), [(point.x, point.y) for point in front], title),
        _table(
            ["Profile", "Item F1", title],
            ([f"front/trial-{p.trial['number']}.yaml", _f1(p.y), f"{p.x:,.0f}"] for p in front),
        ),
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


def _chart(points: Sequence[_Point], steps: Sequence[tuple[float, float]], title: str) -> str:
    if not points:
        return "<p>No trial has ended.</p>"
    left, right = min(p.x for p in points), max(p.x for p in points)
    right = left + 4 * max(-((left - right) // 4), 1)  # so that every tick is a whole number
    low, high = max(min(p.y for p in points) - 0.01, 0), min(max(p.y for p in points) + 0.01, 1)

    def x_of(x: float) -> float:
        return round(LEFT + (x - left) / (right - left) * (WIDTH - LEFT - 2 * EDGE), 1)

    def y_of(y: float) -> float:
        return round(HEIGHT - BOTTOM - (y - low) / (high - low) * (HEIGHT - BOTTOM - EDGE), 1)

    parts = [f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="Item F1 by {title.lower()}">']
    for tick in range(5):
        x, y = left + tick * (right - left) / 4, low + tick * (high - low) / 4
        parts += [
            f'<line x1="{LEFT}" x2="{x_of(right)}" y1="{y_of(y)}" y2="{y_of(y)}"/>',
            f'<text x="{LEFT - 8}" y="{y_of(y) + 4}" text-anchor="end">{y:.3f}</text>',
            f'<text x="{x_of(x)}" y="{HEIGHT - BOTTOM + 20}" text-anchor="middle">{x:,.0f}</text>',
        ]
    parts.append(f'<text x="{WIDTH / 2}" y="{HEIGHT - 4}" text-anchor="middle">{title}</text>')
    parts.append(f'<text transform="translate(10 {HEIGHT / 2}) rotate(-90)">Item F1</text>')
    corners = [
        f"{x_of(x)},{y_of(height)}"
        for (x, y), (_, before) in zip(steps, [steps[0], *steps], strict=False)
        for height in (before, y)
    ]
    parts.append(f'<polyline points="{" ".join(corners)}"/>')
    for x, y, trial in reversed(points):  # the default on top
        kind = trial["state"] if trial["number"] else "default"
        label = f"<title>Trial {trial['number']}: {y:.3f}</title>"
        parts.append(f'<circle class="{kind}" cx="{x_of(x)}" cy="{y_of(y)}" r="4">{label}</circle>')
    return "".join([*parts, "</svg>"])


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        shown = (cell if isinstance(cell, _Markup) else escape(cell) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in shown)}</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def _f1(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
