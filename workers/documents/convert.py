"""Telling a document's format, and converting it once."""

from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from workers.documents.markup import Converted, Unreadable, html_of
from workers.web.page import UNTYPED, Page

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
    return _convert(page.body if kind in ("pdf", "xlsx") else page.text, kind)


@lru_cache(maxsize=4)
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
    try:
        from workers.documents.pdf import read_pdf
    except ModuleNotFoundError:
        raise Unreadable("reading a PDF needs rowcall installed with the extra 'pdf' or 'all'") from None
    return read_pdf(content)
