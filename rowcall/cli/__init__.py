"""The command line. Commands import what they need when they run, so that --help is instant."""

import gc
import io
import os
import sys

import click

from rowcall.cli.batch import batch
from rowcall.cli.cache import cache
from rowcall.cli.evaluate import evaluate
from rowcall.cli.explain import explain
from rowcall.cli.learn import learn
from rowcall.cli.mcp import mcp
from rowcall.cli.refresh import refresh
from rowcall.cli.report import report
from rowcall.cli.review import review
from rowcall.cli.run import run
from rowcall.cli.score import score
from rowcall.cli.skills import skills
from rowcall.cli.trace import trace
from rowcall.cli.tune import tune
from rowcall.cli.verify import verify
from workboard.errors import BadInput, RowcallError
from workers.limits.address_space import reserve_little_if_capped


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rowcall")
def commands() -> None:
    """Ask a question, get a table from the web, with a checked source for every cell."""


commands.add_command(run)
commands.add_command(batch)
commands.add_command(review)
commands.add_command(report)
commands.add_command(verify)
commands.add_command(explain)
commands.add_command(refresh)
commands.add_command(mcp)
commands.add_command(trace)
commands.add_command(score)
commands.add_command(evaluate)
commands.add_command(learn)
commands.add_command(tune)
commands.add_command(skills)
commands.add_command(cache)


def main() -> None:
    reserve_little_if_capped()
    # The matrices are tiny, and idle threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run makes millions of objects that die young and few cycles.
    gc.set_threshold(10_000)
    # A terminal or pipe that cannot show a site's letters must not turn a finished run into a crash.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="rowcall")
    except RowcallError as error:
        click.echo(f"rowcall: {error}", err=True)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    finally:
        gc.freeze()  # the process is ending, so nothing needs collecting
