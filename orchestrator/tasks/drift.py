"""Whether a saved recipe still reads its site as it once did."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

from orchestrator.tasks.replay import ReplayResult
from skills.library import Baseline
from workboard.board import Board
from workboard.claims import Claim
from workboard.job import Job
from workboard.values import Value, read_column, rejection
from workers.induction.examples import Example, example_of

SAMPLES = 12
PAGES_MEASURED = 300
ROWS_MEASURED = 5000  # of one page
FILL_DROP = 0.3
ROWS_LEFT = 0.6


class Drift(NamedTuple):
    kind: Literal["no_rows", "fewer_rows", "less_filled", "columns_swapped", "other_rows", "other_values"]
    words: str  # for the user

    @property
    def may_be_news(self) -> bool:
        """Whether a sound recipe would show it too, on a site whose content has changed."""
        return self.kind in ("other_rows", "other_values")


def baseline_of(board: Board, task_id: str) -> Baseline:
    """What one task has read, for a later run to compare with."""
    step = 1 + max((page.rows for page in board.each_page(task_id)), default=0) // ROWS_MEASURED
    rows = _accepted(board.job, islice(board.each_row(task_id, PAGES_MEASURED), 0, None, step))
    filled = Counter(claim.column for row in rows for claim in row)
    samples = [row for row in rows[:: max(len(rows) // SAMPLES, 1)][:SAMPLES] if row]
    return Baseline(
        rows=board.row_count(task_id),
        fill={column: count / len(rows) for column, count in filled.items()},
        samples=[(row[0].url, {claim.column: claim.text for claim in row}) for row in samples],
    )


def find_drift(board: Board, done: ReplayResult, before: Baseline | None) -> Drift | None:
    if not done.rows:
        return Drift("no_rows", "it finds no rows")
    if before is None or done.is_sample:
        return None
    if done.rows < ROWS_LEFT * before.rows and not done.lost_pages:
        return Drift("fewer_rows", f"it finds {done.rows} rows where it found {before.rows}")
    now = baseline_of(board, done.task_id).fill
    for column, share in before.fill.items():
        if now.get(column, 0.0) < share - FILL_DROP or (share and column not in now):
            words = f"it fills {now.get(column, 0.0):.0%} of {column} where it filled {share:.0%}"
            return Drift("less_filled", words)
    return _changed_values(board, done.task_id, before)


def _changed_values(board: Board, task_id: str, before: Baseline) -> Drift | None:
    def rows(urls: set[str] | None = None) -> Iterator[list[Claim]]:
        return board.each_row(task_id, urls=urls)

    job = board.job
    key = job.key or list(before.fill)[:1]
    wanted = {tuple(cells.get(name) for name in key): cells for _, cells in before.samples}
    pairs = []
    # Most rows are still on their pages, and then no others need be read.
    for row in chain(rows({url for url, _ in before.samples}), rows()) if wanted else ():
        cells = {claim.column: claim.text for claim in row}
        if earlier := wanted.pop(tuple(cells.get(name) for name in key), None):
            pairs.append((earlier, cells))
            if not wanted:
                break
    if before.samples and not pairs:
        gone = Drift("other_rows", "none of the rows that it read before is there")
        return _swapped(rows(), before, key[0]) or gone
    for column in before.fill:
        texts = [(earlier[column], cells.get(column, "")) for earlier, cells in pairs if column in earlier]
        if len(texts) > 1 and _count_changed(texts, job, column) > len(texts) / 2:
            changed = Drift("other_values", f"most values of {column} have changed")
            return _swapped(rows(), before, column) or changed
    return None


def _count_changed(texts: list[tuple[str, str]], job: Job, name: str) -> int:
    """The same value in other words is no change."""
    column = next((column for column in job.columns if column.name == name), None)
    if column is None:
        return 0
    then, now = (read_column(list(side), column) for side in zip(*texts, strict=True))
    return sum(old.value != new.value for old, new in zip(then, now, strict=True))


def _swapped(rows: Iterator[list[Claim]], before: Baseline, column: str) -> Drift | None:
    """Values that turn up in another column did not change on the site: the recipe misreads them."""
    earlier = {cells[column] for _, cells in before.samples if column in cells}
    usual = {pair for _, cells in before.samples for pair in cells.items()}
    claims = (claim for row in rows for claim in row)
    found = {(claim.column, claim.text) for claim in claims if claim.text in earlier}
    still = sum(name == column for name, _ in found)
    for other, count in Counter(name for name, _ in found - usual).most_common(1):
        if count > max(len(earlier) / 2, 1) and still < len(earlier) / 2:
            return Drift("columns_swapped", f"it reads as {other} what it read as {column}")
    return None


def examples_from(before: Baseline, job: Job) -> list[Example]:
    """What was read before shows where those values are now. It never fills a cell."""
    rows: list[dict[str, Value | None]] = [{} for _ in before.samples]
    for column in job.columns:
        holders = [
            (row, cells[column.name])
            for row, (_, cells) in zip(rows, before.samples, strict=True)
            if column.name in cells
        ]
        for (row, _), reading in zip(
            holders, read_column([text for _, text in holders], column), strict=True
        ):
            row[column.name] = reading.value
    return [
        example_of(f"an earlier row of {url}", row, job)
        for (url, _), row in zip(before.samples, rows, strict=True)
    ][::2]


def _accepted(job: Job, rows: Iterable[list[Claim]]) -> list[list[Claim]]:
    columns = {column.name: column for column in job.columns}
    return [
        [c for c in row if c.column in columns and not rejection(c.text, columns[c.column])] for row in rows
    ]
