"""Records with named fields, laid out as a table."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from workers.documents.markup import Block, Cell, Grid
from workers.documents.sheets import check_cells
from workers.extract.document import Document

_ADDRESS = re.compile(r"https?://\S+(?<!,)")
_MARKUP = re.compile(r"</[a-z]\w*>|<(?:br|img|p)\b[^<>]*>", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]+")


class Fields(NamedTuple):
    at: str
    values: dict[str, str]


def table_of(records: list[Fields], caption: str = "", always: Iterable[str] = ()) -> list[Block]:
    """The columns in `always` come first and stay when empty, so that every page of a list has them."""
    names = dict.fromkeys(always)
    names |= {name: None for record in records for name, text in record.values.items() if text}
    if not records or not names:
        return []
    check_cells(len(names) * len(records), len(records))
    body = [[cell_of(values.get(name, ""), at) for name in names] for at, values in records]
    return [Grid([[Cell(name) for name in names]], body, caption)]


def cell_of(text: str, at: str = "") -> Cell:
    return Cell(text, at, href=text if _ADDRESS.fullmatch(text) else "")


def joined(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, texts)))


def as_words(name: str) -> str:
    """`unitPrice` and `unit_price` as a header would have them."""
    return _WORD_BREAK.sub(" ", name).strip() or name


def html_text(html: str) -> str:
    return Document("", html).visible_text


def without_markup(text: str) -> str:
    """For a text that may or may not be HTML."""
    return html_text(text) if _MARKUP.search(text) else text.strip()
