"""`rowcall verify`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rowcall.cli.options import tokens_option, web_options
from rowcall.settings import web_settings
from rowcall.wording import printable
from workboard.wording import counted

if TYPE_CHECKING:
    from orchestrator.verify.run import Problem, Verification

PROBLEMS_SHOWN = 30


@click.command(short_help="Check every cell against its saved page.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--live", is_flag=True, help="Also check against the sites as they are now.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts and every problem as JSON.")
@tokens_option
@web_options
def verify(folder: Path, live: bool, as_json: bool, **options: Any) -> None:
    """Check that every cell in DIR follows from a quote on its saved page, and that nothing was altered.

    \b
      rowcall verify results
      rowcall verify results --live

    Only --live sends requests, and the options about sites are for it. Nothing in DIR is changed.
    Exit status: 0 verified, 1 not verified, 2 bad input.
    """
    import asyncio

    from orchestrator.verify import run as checks

    verification = (
        asyncio.run(checks.verify_live(folder, web_settings(options))) if live else checks.verify(folder)
    )
    if as_json:
        click.echo(json.dumps(verification.summary(), indent=2))
    else:
        click.echo("\n".join(map(printable, _lines(verification, live))))
    sys.exit(0 if verification.ok else 1)


def _lines(verification: "Verification", live: bool) -> list[str]:
    problems = verification.problems
    lines = [*map(_problem_text, problems[:PROBLEMS_SHOWN])]
    if len(problems) > PROBLEMS_SHOWN:
        lines.append(f"... and {len(problems) - PROBLEMS_SHOWN:,} more, which --json lists.")
    lines += (f"Note: {note}" for note in verification.notes)
    scope = f"{counted(verification.cells, 'cell')} in {counted(verification.rows, 'row')}"
    if problems:
        return [*lines, f"NOT VERIFIED: {counted(len(problems), 'problem')}; checked {scope}."]
    quoted = verification.cells - verification.computed - verification.given
    parts = [f"{quoted:,} quoted from {counted(verification.pages, 'saved page')}"]
    parts += [f"{verification.computed:,} computed"] * bool(verification.computed)
    parts += [f"{verification.given:,} from your own files"] * bool(verification.given)
    now = f" They still hold on {counted(verification.live_pages, 'live page')}." if live else ""
    return [*lines, f"Verified {scope}: {', '.join(parts)}.{now}"]


def _problem_text(problem: "Problem") -> str:
    row = "" if problem.row is None else f", row {problem.row}"
    column = "" if problem.column is None else f", {problem.column}"
    return f"{problem.where}{row}{column}: {problem.message}"
