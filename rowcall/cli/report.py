"""`rowcall report`."""

from pathlib import Path

import click


@click.command(short_help="Write a run's table and evidence as one HTML page.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def report(folder: Path) -> None:
    """Write DIR/report.html: the table, the source of every cell, and how the run went.

    \b
      rowcall report results

    The file is complete by itself and loads nothing. It also says whether the table verifies.
    Exit status: 0 written, 1 failure, 2 bad input.
    """
    from rowcall.review.page import write_report
    from workboard.views.written import take_notes

    path, verification = write_report(folder)
    for note in take_notes(folder):
        click.echo(note, err=True)
    if not verification.ok:
        click.echo("The table does not verify, and the report says so. `rowcall verify` tells why.", err=True)
    click.echo(path)
