"""Telling a document's format, and converting it once."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from workers.documents.markup import Converted, Unreadable, html_of
from workers.extract.nodes import BLOCKS
from workers.extras import READERS, has_extra, needs_extra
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
    "text/calendar": "ics",
    "application/xml": "xml",
    "text/xml": "xml",
    "text/plain": "txt",
    "text/markdown": "txt",
}
_BY_ENDING = {f".{name}": name for name in ("pdf", "csv", "tsv", "xlsx", "txt", "json", "xml", "ics")}
_BY_ENDING |= {".xlsm": "xlsx", ".rss": "xml", ".atom": "xml"}
_OPENING = 8192  # bytes
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL | re.I
)
_OPENS_AS_HTML = re.compile(
    rb"\s*(?:<!doctype html[^\[>]*>\s*)?<(?:html|head|meta|title)[\s>]", re.IGNORECASE
)
_HTML_ROOTS = BLOCKS | {"html", "head", "meta", "title", "link", "script", "style", "span", "a"}

_process = CappedProcess()


def format_of(page: Page) -> str:
    """One of html, json, pdf, csv, tsv, xlsx, txt, xml, feed and ics, or "" for any other."""
    stated = _stated_format(page)
    if stated in ("pdf", "xlsx"):
        return stated
    if stated == "html" and _OPENS_AS_HTML.match(page.body):
        return stated
    # Feeds and calendars are often served as any type at all, but their first line is unmistakable.
    opening = Page(page.url, page.body[:_OPENING], page.content_type).text.lstrip()
    if opening[:15].upper() == "BEGIN:VCALENDAR":
        return "ics"
    root = match[1].lower() if (match := _ROOT.match(opening)) else ""
    if root in ("rss", "feed") or (root == "rdf" and "purl.org/rss/" in opening):
        return "feed" if root != "feed" or "/atom" in opening.lower() or "<entry" in opening else "xml"
    if root == "html" and stated in ("xml", "ics"):
        return "html"
    if root and root != "svg" and root not in _HTML_ROOTS:
        is_named_xml = page.media_type in UNTYPED and _by_ending(page) == "xml"
        return "xml" if opening.startswith("<?xml") or is_named_xml else stated
    return stated


def _stated_format(page: Page) -> str:
    if page.body.startswith(b"%PDF-") and page.media_type in UNTYPED:
        return "pdf"
    if page.is_html:
        return "html"
    if page.media_type.endswith("json"):
        return "json"
    if page.media_type.endswith("+xml") and not page.media_type.startswith("image/"):
        return "xml"
    stated = _BY_TYPE.get(page.media_type, "")
    # Servers call any text file plain text.
    if stated and stated != "txt":
        return stated
    return _by_ending(page) or stated


def _by_ending(page: Page) -> str:
    return _BY_ENDING.get(PurePosixPath(urlsplit(page.url).path).suffix.lower(), "")


def convert(page: Page, kind: str) -> Converted:
    """Raises Unreadable."""
    if (extra := READERS.get(kind)) and not has_extra(extra):
        raise Unreadable(f"reading it {needs_extra(extra)}")
    if kind == "ics":
        # A line may be folded in the middle of a character, so it is unfolded before it is decoded.
        page = replace(page, body=re.sub(rb"(?:\r\n?|\n)[ \t]", b"", page.body))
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
        html, warnings = _convert_text(content, kind)
        garbled = "some characters are unreadable (shown as \ufffd). Save the file as UTF-8"
        return Converted(html, (*warnings, garbled) if "\ufffd" in content else warnings)
    if kind == "xlsx":
        from workers.documents.workbook import read_workbook

        return read_workbook(content)
    from workers.documents.pdf import read_pdf

    return read_pdf(content)


def _convert_text(text: str, kind: str) -> Converted:
    if kind == "feed":
        from workers.documents.feed import read_feed

        return read_feed(text)
    if kind == "xml":
        from workers.documents.xml_records import read_xml

        return read_xml(text)
    if kind == "ics":
        from workers.documents.calendars import read_calendar

        return read_calendar(text)
    from workers.documents.delimited import delimited_blocks
    from workers.documents.plain import plain_blocks

    blocks = plain_blocks(text) if kind == "txt" else delimited_blocks(text, tabs=kind == "tsv")
    return Converted(html_of(blocks))
