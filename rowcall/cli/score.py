"""`rowcall score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from orchestrator.evaluation.score import Miss, Score

MISSES_SHOWN = 50
_CHARACTERS_SHOWN = 200


@click.command(short_help="Compare a table with a gold table.")
@click.argument("table", type=click.Path(path_type=Path))
@click.argument("gold", type=click.Path(path_type=Path))
@click.argument("more_keys", nargs=-1, metavar="")
@click.option("--key", multiple=True, metavar="NAME...", help="The columns that tell rows apart.")
@click.option(
    "--column", "columns", multiple=True, metavar="NAME:TYPE", help="Compare a column as this type."
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure and every miss as JSON.")
def score(
    table: Path,
    gold: Path,
    more_keys: tuple[str, ...],
    key: tuple[str, ...],
    columns: tuple[str, ...],
    as_json: bool,
) -> None:
    """Compare TABLE with GOLD: Success, Row F1, Item F1, and each cell that is missing, extra or wrong.

    \b
      rowcall score results/table.csv gold.csv --key plant

    Both may be CSV, XLSX, Parquet or JSON Lines. Exit status: 0 scored, 2 bad input.
    """
    from orchestrator.evaluation.score import score_rows
    from orchestrator.evaluation.tasks import read_gold, require_columns
    from workboard.io.jobfile import build_job
    from workboard.io.usertable import read_user_table
    from workboard.job import Column

    if more_keys and not key:
        raise click.UsageError(f"Put --key before {more_keys[0]!r}, if it names a column.")
    names = list(dict.fromkeys(name.strip() for name in (*key, *more_keys)))
    if not all(names):
        raise click.UsageError("--key needs a column's name.")
    typed = build_job("score", columns=columns).columns
    named = [*typed, *(Column(name=name) for name in names)]
    wanted = read_gold(gold, named)
    require_columns(wanted, [column.name for column in named])
    found = read_user_table(table, [Column(name=name) for name in wanted.header])
    require_columns(found, names or (wanted.header if len(wanted.header) == 1 else []))
    result = score_rows(found.rows, wanted.rows, names, typed)
    click.echo(json.dumps(result.summary(), indent=2) if as_json else _score_text(result))


def _score_text(result: "Score") -> str:
    verdict = "Success" if result.exact_match is None else "Exact match"
    lines = [
        f"{verdict}: {'yes' if result.success else 'no'} "
        f"({result.right_rows:,} of {result.gold_rows:,} gold rows right; the table has {result.rows:,})",
        "       precision  recall     F1",
        f"Rows   {result.row_precision:9.3f}{result.row_recall:8.3f}{result.row_f1:7.3f}",
        f"Items  {result.item_precision:9.3f}{result.item_recall:8.3f}{result.item_f1:7.3f}",
        *map(_miss_text, result.misses[:MISSES_SHOWN]),
    ]
    if len(result.misses) > MISSES_SHOWN:
        lines.append(f"... and {len(result.misses) - MISSES_SHOWN:,} more, which --json lists.")
    return "\n".join([*lines, *(f"Note: {note}" for note in result.notes)])


def _miss_text(miss: "Miss") -> str:
    line = f"{miss.kind.replace('_', ' '):13} {', '.join(map(_quoted, miss.key))}"
    if miss.column is None:
        return line
    return f"{line}  {_quoted(miss.column)}: got {_quoted(miss.got)}, wanted {_quoted(miss.wanted)}"


def _quoted(text: str | None) -> str:
    """Quoting also keeps a page's control characters away from the terminal."""
    if text is None:
        return "nothing"
    return repr(text[:_CHARACTERS_SHOWN]) + "..." * (len(text) > _CHARACTERS_SHOWN)
