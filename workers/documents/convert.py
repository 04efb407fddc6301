"""Telling a document's format, and converting it once."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from workers.documents.markup import Converted, Unreadable, html_of
from workers.limits.deadline import TooCostly
from workers.limits.subprocesses import CappedProcess, Crashed
from workers.page import UNTYPED, Page

MAX_SECONDS = 900  # of CPU
MAX_HTML_MB = 80  # the largest source, with tags around as many cells as it may have
_BY_TYPE = {
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    "text/csv": "csv",
    "application/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "text/plain": "txt",
    "text/markdown": "txt",
}
_BY_ENDING = {f".{name}": name for name in ("pdf", "csv", "tsv", "xlsx", "txt", "json")} | {".xlsm": "xlsx"}

_process = CappedProcess()


def format_of(page: Page) -> str:
    """One of html, json, pdf, csv, tsv, xlsx and txt, or "" for any other."""
    if page.media_type in UNTYPED and page.body.startswith(b"%PDF-"):
        return "pdf"
    if page.is_html:
        return "html"
    if page.media_type.endswith("json"):
        return "json"
    stated = _BY_TYPE.get(page.media_type, "")
    # Servers call any text file plain text.
    if stated and stated != "txt":
        return stated
    return _BY_ENDING.get(PurePosixPath(urlsplit(page.url).path).suffix.lower(), stated)


def convert(page: Page, kind: str) -> Converted:
    """Raises Unreadable."""
    if kind == "pdf" and find_spec("pdfplumber") is None:
        raise Unreadable("reading a PDF needs rowcall installed with the extra 'pdf' or 'all'")
    result = _convert_once(page.body if kind in ("pdf", "xlsx") else page.text, kind)
    if isinstance(result, Unreadable):
        raise Unreadable(str(result), result.kind)
    return result


@lru_cache(maxsize=4)
def _convert_once(content: bytes | str, kind: str) -> Converted | Unreadable:
    """A failure is returned, so that it is cached too."""
    try:
        return _process.call(MAX_SECONDS, _convert_in_process, content, kind)
    except TooCostly as error:
        return Unreadable(f"{error}. Split it up", "too_large")
    except Crashed as error:
        return Unreadable(f"its reader failed ({error})")


def _convert_in_process(content: bytes | str, kind: str) -> Converted | Unreadable:
    try:
        converted = _convert(content, kind)
    except Unreadable as error:
        return error
    if len(converted.html) > MAX_HTML_MB * 2**20:
        return Unreadable(f"it makes over {MAX_HTML_MB} MB of HTML. Split it up", "too_large")
    return converted


def _convert(content: bytes | str, kind: str) -> Converted:
    # Each reader is imported when it is needed: most runs meet none of these formats.
    if isinstance(content, str):
        from workers.documents.delimited import delimited_blocks
        from workers.documents.plain import plain_blocks

        blocks = plain_blocks(content) if kind == "txt" else delimited_blocks(content, tabs=kind == "tsv")
        garbled = "some characters are unreadable (shown as \ufffd). Save the file as UTF-8"
        return Converted(html_of(blocks), (garbled,) if "\ufffd" in content else ())
    if kind == "xlsx":
        from workers.documents.workbook import read_workbook

        return read_workbook(content)
    from workers.documents.pdf import read_pdf

    return read_pdf(content)
