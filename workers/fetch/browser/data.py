"""The JSON replies from which a page drew its rows. No I/O."""

import time
from collections.abc import Iterable

from workers.extract.embedded import parse_json
from workers.extract.json_paging import longest_list
from workers.page import Page


def row_data(replies: Iterable[Page], shown_text: str) -> list[Page]:
    """The first reply of each endpoint whose records can be seen on the page."""
    found: dict[str, Page] = {}
    for reply in replies:
        endpoint = reply.url.partition("?")[0].rstrip("0123456789")
        if endpoint in found:
            continue
        try:
            records = longest_list(parse_json(reply.text))[:10]
        except (ValueError, RecursionError):
            continue
        shown = sum(_is_shown(record, shown_text) for record in records)
        if shown >= max(2, len(records) / 2):
            found[endpoint] = Page(
                reply.url, reply.text.encode(), "application/json; charset=utf-8", time.time()
            )
    return list(found.values())


def _is_shown(value: object, text: str, depth: int = 0) -> bool:
    if isinstance(value, dict) and depth < 3:
        return any(_is_shown(inner, text, depth + 1) for inner in value.values())
    return isinstance(value, str) and len(value) > 2 and not value.isdigit() and value in text
