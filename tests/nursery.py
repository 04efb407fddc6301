"""The example site on loopback, and the command line in this process."""

import polars as pl
from click.testing import CliRunner

from rowcall.cli import commands
from tests import ROOT

NURSERY = ROOT / "examples" / "nursery"


def nursery_pages():
    site = NURSERY / "site"
    pages = {f"/{path.relative_to(site).as_posix()}": path.read_bytes() for path in site.rglob("*.html")}
    return {"/": pages["/index.html"], **pages}


def nursery_job(source):
    lines = (NURSERY / "job.yaml").read_text(encoding="utf-8").splitlines()
    return "".join(f"  - {source}\n" if line.startswith("  - site") else f"{line}\n" for line in lines)


def rowcall(*arguments, status=0):
    """All that the command printed."""
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def csv_rows(path):
    return sorted(pl.read_csv(path).rows())
