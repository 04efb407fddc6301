"""`rowcall review`."""

import sys
from pathlib import Path

import click

from rowcall.cli.options import flag_of, flags
from rowcall.cli.run import PARTIAL
from workboard.io.userfile import default_home


@click.command(short_help="List what speaks against a table, or accept it.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--accept", is_flag=True, help="The table is right: trust its recipes until their pages drift.")
@flags("skills")
def review(folder: Path, accept: bool, skills: Path | None, config: str | None) -> None:
    """Print the verdict on the table in DIR, and every problem with its fix.

    \b
      rowcall review results
      rowcall review results --accept

    Exit status: 0 trusted, 3 partial or to be reviewed, 2 bad input.
    """
    from orchestrator.verdict import accept as accepting
    from rowcall.console import print_problems
    from rowcall.options import resolve_options
    from skills.library import Library
    from workboard.problems import Problem
    from workboard.wording import counted

    if accept:
        own = resolve_options({"skills": skills}, config, flag_of)["skills"]
        saved = accepting.accept(folder, Library(own or default_home() / "skills"))
        click.echo(
            f"Accepted: the table is trusted. The library has {counted(saved, 'accepted recipe')} for it."
        )
        return
    summary = accepting.saved_summary(folder)
    if "verdict" not in summary:
        click.echo("An earlier rowcall made this table. Repeat its command, or refresh it, to get a verdict.")
        sys.exit(PARTIAL)
    print_problems([Problem(**each) for each in summary["problems"]])
    click.echo(f"Verdict: {summary['verdict']}")
    sys.exit(0 if summary["verdict"] == "trusted" else PARTIAL)
