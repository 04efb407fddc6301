"""Puts the page together. What came from sites is in it only as packed data, never as markup."""

import base64
import gzip
import hashlib
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template

import polars as pl

from orchestrator.verify.run import Verification, verify
from rowcall.review.cells import CHUNK_ROWS, columns_of, evidence_chunks
from rowcall.review.disclosure import Disclosure
from rowcall.review.story import story_of
from workboard.board import Board
from workboard.errors import BadInput
from workboard.files import EVIDENCE, REPORT, SUMMARY, TABLES
from workboard.views.unrecorded import adopt_run
from workboard.views.written import rewrite

VERSION = 1
_SCRIPTS = ("basics.js", "rows.js", "grid.js", "evidence.js", "story.js", "main.js")


def write_report(folder: Path) -> tuple[Path, Verification]:
    """Shows the folder's files as they are, and says whether they verify."""
    board = Board.read(folder)
    try:
        table, evidence = (pl.read_parquet((folder / n).read_bytes()) for n in (TABLES["parquet"], EVIDENCE))
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise BadInput(
            f"Cannot read the results in {folder}: {str(error).splitlines()[0]}. "
            "Run the job again with the same --out folder to write them."
        ) from error
    if "place" not in evidence.columns:  # rowcall 0.1.0 kept none
        evidence = evidence.with_columns(place=pl.lit(""))
    verification = verify(folder)
    disclosure = Disclosure(board, table, evidence)
    run = {
        "version": VERSION,
        "rows": table.height,
        "chunkRows": CHUNK_ROWS,
        "columns": disclosure.data(columns_of(table, evidence, board.job, verification)),
        **story_of(board, summary, disclosure, verification),
    }
    blocks = [_block("run", run)]
    for number, chunk in evidence_chunks(folder, disclosure):
        blocks.append(_block(f"chunk-{number}", disclosure.data(chunk)))
    style, script = _asset("report.css"), "\n".join(map(_asset, _SCRIPTS))
    page = Template(_asset("report.html")).substitute(
        version=VERSION,
        title=html.escape(disclosure.remarks([board.job.query])[0]),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data="\n".join(blocks),
    )
    path = folder / REPORT
    adopt_run(folder)
    rewrite(path, page.encode(errors="replace"))
    return path, verification


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _block(name: str, data: object) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    packed = base64.b64encode(gzip.compress(text.encode(errors="replace"), 4, mtime=0)).decode()
    return f'<script type="application/gzip" id="data-{name}">{packed}</script>'
