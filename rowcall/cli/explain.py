"""`rowcall explain`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rowcall.wording import printable

if TYPE_CHECKING:
    from orchestrator.tracing.reasons import Reason

FEATURES_SHOWN = 4
_TITLES = {"table": "Records", "route": "Pages", "link": "Link", "subset": "Rows kept"}


@click.command(short_help="Say why each field, list and link was chosen.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--column", metavar="NAME", help="Only this column's field.")
@click.option("--json", "as_json", is_flag=True, help="Print every feature, as JSON.")
def explain(folder: Path, column: str | None, as_json: bool) -> None:
    """Say why the embedded reader chose each field, list and link of the run in DIR.

    Each choice is set against its runner-up. Scores are log odds: 0 is an even chance, and 3 is 95%.
    """
    from orchestrator.tracing.reasons import reasons

    found = reasons(folder, column)
    if as_json:
        click.echo(json.dumps([reason._asdict() for reason in found], indent=2))
        return
    many = len({reason.source for reason in found}) > 1
    click.echo("\n".join(printable(line) for reason in found for line in _lines(reason, many)))


def _lines(reason: "Reason", with_source: bool) -> Iterator[str]:
    title = _TITLES[reason.choice] if reason.column is None else f"Column {reason.column}"
    score = "" if reason.score is None else f" (score {reason.score:+.1f})"
    yield f"{title}{f' from {reason.source}' * with_source}: {reason.chosen}{score}"
    if reason.margin is None:
        yield f"  Too unlikely: {reason.runner_up}" if reason.runner_up else "  There was no other candidate."
        return
    yield f"  Runner-up: {reason.runner_up} (margin {reason.margin:+.1f})"
    if not reason.stages:
        yield "  Another version of the reader made this choice, so its score cannot be taken apart."
        return
    for side, sign in (("For", 1), ("Against", -1)):
        shares = [f"{name} {share:+.1f}" for name, share in reason.features.items() if share * sign >= 0.05]
        if shares:
            yield f"  {side}: {', '.join(shares[:FEATURES_SHOWN])}"
    yield "  Margin by trees: " + ", ".join(f"{margin:+.1f} after {n}" for n, margin in reason.stages.items())
    flipping = [group for group, margin in reason.patched.items() if margin < 0 < reason.margin]
    if flipping:
        yield f"  The runner-up wins if the two exchange: {'; or '.join(flipping)}"
