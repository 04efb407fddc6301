"""What a run prints: progress while it goes, and at the end the table with all that speaks against it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from orchestrator.outcome import Outcome, SourceRecipes
from orchestrator.run import Progress
from rowcall.wording import counted, printable
from workers.induction.candidates.field import field_name

FIRST_ROWS = 8
LINE_SECONDS = 5.0
_WHY = {
    "finished": "Finished.",
    "nothing_found": "No rows were found.",
    "pages_lost": "PARTIAL: pages that should hold rows were lost. The same command tries them again.",
    "rows_missing": "PARTIAL: the site states more rows than were found.",
    "unfinished": "PARTIAL: rows may be missing or wrong; see above.",
    "login_expired": "PARTIAL: the login expired. The same command with a fresh one reads those pages again.",
    "model_budget": "PARTIAL: the model budget is spent. The same command goes on from here.",
    "page_budget": "PARTIAL: the page budget is spent. The same command goes on from here.",
    "time_budget": "PARTIAL: the time budget is spent. The same command goes on from here.",
    "interrupted": "PARTIAL: interrupted. The same command goes on from here.",
}


def plain(value: object, limit: int | None = None, style: str = "") -> Text:
    """Text from a site must not reach the terminal as markup or escape codes."""
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    text = printable(text)
    return Text(text if limit is None or len(text) <= limit else text[: limit - 1] + "…", style)


def console(stderr: bool = False) -> Console:
    found = Console(stderr=stderr, highlight=False)
    return found if found.is_terminal else Console(stderr=stderr, highlight=False, width=160)


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    out = console(stderr=True)
    if out.is_terminal:
        with out.status("Starting") as status:
            yield lambda progress: status.update(_progress_line(progress))
        return
    last = time.monotonic()

    def now_and_then(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= LINE_SECONDS:
            last = time.monotonic()
            out.print(_progress_line(progress), soft_wrap=True)

    yield now_and_then


def _progress_line(progress: Progress) -> Text:
    failed = f", {progress.failed} failed" if progress.failed else ""
    return plain(f"{progress.rows:,} rows from {progress.pages:,} pages{failed}. {progress.doing}", 150)


def print_outcome(outcome: Outcome, folder: Path | None) -> None:
    """With no folder, this is a preview."""
    out = console()
    table = outcome.merged.table
    for each in outcome.sources[:5]:
        out.print(plain(f"{'Saved' if each.reused else 'New'} recipe for {each.source}"), soft_wrap=True)
        out.print(_mapping(each, outcome))
    if table.height:
        out.print(grid(table.columns, table.head(FIRST_ROWS).rows()))
    for line in _conditions(outcome):
        out.print(plain(line), soft_wrap=True)
    for line in _warnings(outcome):
        out.print(plain(line, style="yellow"), soft_wrap=True)
    if folder is None:
        out.print(
            "This is a preview; nothing was saved. If a column is wrong, describe it better, "
            "pin its field in the job file, or give a few right rows with --examples."
        )
        return
    total = outcome.stated_total
    stated = f" (the site states {total:,})" if total else ""
    fetched = f"{counted(outcome.stats.pages_fetched, 'page')} fetched in {outcome.seconds:.1f} s"
    counts = f"{counted(table.height, 'row')}{stated}, {fetched}"
    style = "" if outcome.is_complete else "bold yellow"
    why = "Already complete." if outcome.was_complete else _WHY[outcome.stop_reason]
    out.print(plain(f"{why} {counts}: {folder / 'table.csv'}", style=style), soft_wrap=True)


def grid(header: list[str], rows: list[tuple[object, ...]], limit: int | None = 60) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(plain(name), overflow="fold")
    for row in rows:
        table.add_row(*(plain(value, limit) for value in row))
    return table


def _mapping(read: SourceRecipes, outcome: Outcome) -> Table:
    merged = outcome.merged
    rows: list[tuple[object, ...]] = []
    for column, rate in merged.fill_rate.items():
        readings = [
            r
            for recipe in read.recipes
            for layout in recipe.layouts
            for r in layout.readings
            if r.column == column
        ]
        fields = list(dict.fromkeys(field_name(reading.place, reading.cut) for reading in readings))
        source = " | ".join(fields[:2]) + (f" | {len(fields) - 2} more" if len(fields) > 2 else "")
        texts = merged.evidence.lazy().filter(pl.col("column") == column).head(50).collect()["text"]
        samples = "; ".join(text[:24] for text in texts.unique(maintain_order=True).head(2))
        doubt = next((f"? {reading.doubt}" for reading in readings if reading.doubt), "")
        # Rounded down, so that 100% means every row.
        rows.append((column, source or "(no field fits)", samples, f"{int(rate * 100)}%", doubt))
    header = ["column", "field", "samples", "filled", "doubt"]
    width = 5 if any(row[4] for row in rows) else 4
    return grid(header[:width], [row[:width] for row in rows], limit=None)


def _conditions(outcome: Outcome) -> Iterator[str]:
    model = outcome.model
    yield from (f"Applied: {line}" for line in outcome.shaping.describe())
    if not model.interpreted:
        layouts = (each for source in outcome.sources for recipe in source.recipes for each in recipe.layouts)
        if outcome.rows_read and not any(layout.only for layout in layouts):
            yield (
                "No condition was found in the query's wording, so any that it has were not applied. "
                "State them under 'where' in a job file, or use --model."
            )
    elif not outcome.shaping.describe():
        yield "No conditions were applied to the rows."
    if (usage := model.usage).calls:
        cost = "" if usage.cost is None else f", ${usage.cost:.4f}"
        yield f"{usage.calls} model calls, {usage.input_tokens + usage.output_tokens:,} tokens{cost}."
        if usage.escalated and model.steps:
            against = (
                ""
                if usage.strong_cost is None
                else f"; it would have cost ${usage.strong_cost:.4f} throughout"
            )
            yield f"The strong model took {usage.escalated} of {model.steps} steps{against}."
    if model.dropped_values:
        yield f"{model.dropped_values} values from the model were dropped: no page bears them out."


def _warnings(outcome: Outcome) -> Iterator[str]:
    merged = outcome.merged
    yield from outcome.notes
    for failure in outcome.failures[:5]:
        yield f"Lost {failure.url}: {failure.reason}"
    if len(outcome.failures) > 5:
        yield f"{len(outcome.failures) - 5} more lost pages are listed in summary.json."
    if merged.rejected.height:
        first = merged.rejected.row(0, named=True)
        yield (
            f"{merged.rejected.height} values were rejected (rejected.csv), "
            f"such as {first['text'][:60]!r} for {first['column']}: {first['reason']}"
        )
    if merged.keyless_rows:
        yield f"{merged.keyless_rows} rows have no key and are not in the table (rejected.csv)."
    if merged.key_clashes:
        yield (
            f"{merged.key_clashes} rows were merged with another of the same key. "
            "Add a column to the key if they differ."
        )
    if merged.conflicts:
        yield f"{merged.conflicts} cells have claims that disagree (evidence.parquet, status 'conflict')."
    if merged.doubtful:
        yield f"{merged.doubtful} cells are doubtful (evidence.parquet, column 'doubt')."
