"""Tells which files are unedited in a folder of rowcall 0.1.0, which kept no record of what it wrote."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from workboard.errors import RowcallError
from workboard.files import DIFF, EVIDENCE, JOURNAL, MARKDOWN, REJECTED, REPORT, SUMMARY, TABLES, TRACE
from workboard.views.export import WRITERS
from workboard.views.written import adopt

# The files of one run are written, or copied, within this time of each other.
_SAME_MOMENT_SECONDS = 2
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile, pl.exceptions.PolarsError)
_WORKBOARD_LINE = re.compile(
    r"|<!-- rowcall workboard 1 -->|#+ .*|\|.*\||None\.|And [\d,]+ more\.|Rows read, before merging: .*"
    r"|Settled when the rows are merged\."
)
_REPORT_TITLE = re.compile(rb"<title>(.*?)</title>", re.S)
_REPORT_DATA = re.compile(rb'<script type="application/gzip" id="data-[\w-]+">[\w+/=]*</script>\n')
# Of a report without its title and data, which is the same for every run.
_REPORT_DIGEST = "532af1888c43c11d4962ce3a149796f3a968a25a8b03a5d3f883944004d10d58"


def adopt_run(folder: Path) -> None:
    """Call it before the run adds to its trace, whose time tells when the files were written."""
    adopt(folder, lambda: _unedited_in_run(folder))


def adopt_batch(outcomes: Path) -> None:
    adopt(outcomes.parent, lambda: filter(_is_own_outcomes, [outcomes]))


def adopt_study(folder: Path, results: Iterable[Path], record: Path) -> None:
    """Call it before the study's own `record` is saved again. The results were written right after it."""
    adopt(folder, lambda: (path for path in results if _is_no_newer(path, [record])))


def _unedited_in_run(folder: Path) -> Iterator[Path]:
    by_content: dict[str, Callable[[Path], bool]] = {
        **dict.fromkeys(TABLES.values(), _shows_the_table),
        **dict.fromkeys((TABLES["parquet"], EVIDENCE), _is_own_parquet),
        REPORT: _is_own_report,
    }
    # These cannot be made again, so their form and their time must both fit.
    by_form: dict[str, Callable[[Path], bool]] = {
        SUMMARY: _is_own_json,
        DIFF: _is_own_json,
        MARKDOWN: _is_own_workboard,
        REJECTED: _is_own_rejected,
    }
    for name, is_own in (by_content | by_form).items():
        path = folder / name
        in_time = name in by_content or _is_no_newer(path, [folder / TRACE, folder / JOURNAL])
        with suppress(RowcallError, *_UNREADABLE):
            if in_time and path.is_file() and is_own(path):
                yield path


def _is_no_newer(path: Path, others: Iterable[Path]) -> bool:
    last = max((other.stat().st_mtime for other in others if other.is_file()), default=0)
    return path.is_file() and path.stat().st_mtime <= last + _SAME_MOMENT_SECONDS


def _is_own_parquet(path: Path) -> bool:
    # Polars drops the mark when a user saves the file again. Other writers keep it, but name themselves.
    content = path.read_bytes()
    return "rowcall_version" in pl.read_parquet_metadata(content) and b"Polars" in content[-300:]


def _shows_the_table(path: Path) -> bool:
    parquet = path.with_name(TABLES["parquet"])
    if not _is_own_parquet(parquet):
        return False
    with TemporaryDirectory() as scratch:
        again = Path(scratch, path.name)
        WRITERS[path.suffix[1:]](pl.read_parquet(parquet.read_bytes()), again)
        return _content(path) == _content(again)


def _content(path: Path) -> object:
    if path.suffix != ".xlsx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as book:
        # The properties hold the time of writing.
        return {part.filename: part.CRC for part in book.infolist() if part.filename != "docProps/core.xml"}


def _is_own_report(path: Path) -> bool:
    page = _REPORT_DATA.sub(b"", path.read_bytes())
    if title := _REPORT_TITLE.search(page):
        page = page.replace(title[0], b"", 1).replace(b'<h1 dir="auto">%s</h1>' % title[1], b"", 1)
    return hashlib.sha256(page).hexdigest() == _REPORT_DIGEST


def _is_own_json(path: Path) -> bool:
    text = path.read_bytes().decode()
    return text == json.dumps(json.loads(text), ensure_ascii=False, indent=2) + "\n"


def _is_own_workboard(path: Path) -> bool:
    # The coverage section holds the run's notes, which are free text.
    text = re.sub(r"(?m)^Rows: .*\n(?:\n[^|#\n].*\n)*", "", path.read_bytes().decode())
    return all(map(_WORKBOARD_LINE.fullmatch, text.split("\n")))


def _is_own_rejected(path: Path) -> bool:
    stated: int = json.loads(path.with_name(SUMMARY).read_bytes())["rejected_values"]
    return pl.read_csv(path.read_bytes(), infer_schema=False).height == stated


def _is_own_outcomes(path: Path) -> bool:
    with suppress(*_UNREADABLE):
        # A batch that found all its jobs finished wrote this file alone, and the same each time.
        jobs = json.loads(path.read_bytes())["jobs"]
        was_idle = all(job["earlier"] and not job["detail"] for job in jobs)
        return _is_own_json(path) and (was_idle or _is_no_newer(path, path.parent.glob(f"*/{TRACE}")))
    return False
