"""How a list in JSON goes on: by a link, a cursor, or a page number or offset in its address."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote_plus, urlsplit

from workers.addresses import normalise
from workers.extract.document import Document

# Names are compared in lower case, without punctuation, and with their parent's name in front.
_NEXT = re.compile(r".*next(?:page)?(?:url|uri|link|href)?")
_CURSOR = re.compile(r".*(?:cursor|(?:page|next|continuation)token|after|continuation|continue)")
_BACKWARDS = re.compile(r"prev|before|start(?!ingafter)")
_HAS_MORE = re.compile(r".*(?:has(?:more|next)(?:pages?|results|items)?|more)")
_LAST_PAGE = re.compile(r".*(?:(?:total|num|nb)pages|pagecount|lastpage)|pages")
_TOTAL = re.compile(r".*total(?:count|items|results|records|hits|elements)?")
_PAGE = re.compile(r"p|pg|(?:current)?page(?:no|num|number|index)?")
_OFFSET = re.compile(r"(?:page)?offset|skip|start(?:at|index|row)?|from")
_PAGE_IN_PATH = re.compile(r"(?<=page[/_-])\d{1,9}|(?<=page)\d{1,9}")


def longest_list(data: Any, depth: int = 0) -> list[Any]:
    """The records of a reply: its longest list of objects or rows."""
    if isinstance(data, list):
        return [item for item in data if isinstance(item, dict | list)]
    if isinstance(data, dict) and depth < 5:
        return max((longest_list(value, depth + 1) for value in data.values()), key=len, default=[])
    return []


def next_json_page(document: Document) -> str | None:
    """Its address. None for an HTML page, or for a reply that is the last."""
    if document.tree.css_first("head > *, body > *") or not (count := len(longest_list(document.data))):
        return None
    url = _following(document, dict(_facts(document.data)), count)
    return normalise(url) if url and normalise(url) != document.url else None


def _following(document: Document, facts: dict[str, Any], count: int) -> str | None:
    url = document.url
    if any(value is False and _HAS_MORE.fullmatch(name) for name, value in facts.items()):
        return None
    asked = dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))
    onward = {name: value for name, value in facts.items() if _NEXT.fullmatch(name) and value is not True}
    for value in onward.values():
        if isinstance(value, str) and (value.startswith(("http:", "https:", "/", "?")) or "?" in value):
            return document.resolve(value)
    cursors = {n: v for n, v in facts.items() if _CURSOR.fullmatch(n) and not _BACKWARDS.search(n)}
    if any(_CURSOR.fullmatch(_plain(key)) for key in asked) and any(cursors.values()):
        return _as_replied(url, asked, cursors, facts, count)
    page, offset = (_number_named(pattern, asked) for pattern in (_PAGE, _OFFSET))
    if onward and not any(onward.values()) and not any(cursors.values()):
        return None
    if page:
        last = _number_named(_LAST_PAGE, facts)
        return None if last and page[1] >= last[1] else _with(url, page[0], page[1] + 1)
    if offset:
        total = _number_named(_TOTAL, facts)
        return (
            None
            if total and offset[1] + count >= total[1] > count
            else _with(url, offset[0], offset[1] + count)
        )
    if in_path := _PAGE_IN_PATH.search(url):
        last = _number_named(_LAST_PAGE, facts)
        following = int(in_path[0]) + 1
        return (
            None
            if last and following > last[1]
            else f"{url[: in_path.start()]}{following}{url[in_path.end() :]}"
        )
    return _as_replied(url, asked, cursors | onward, facts, count)


def _as_replied(
    url: str, asked: dict[str, str], marks: dict[str, Any], facts: dict[str, Any], count: int
) -> str | None:
    """By a cursor, or by the page number or offset that the reply gives for itself."""
    for name, value in sorted(marks.items(), key=lambda mark: "next" not in mark[0]):
        if value and isinstance(value, str):
            used = next((key for key in asked if _CURSOR.fullmatch(_plain(key))), None)
            return _with(url, used or _parameter_for(name), value)
    total, last = _number_named(_TOTAL, facts), _number_named(_LAST_PAGE, facts)
    if (total and total[1] <= count) or (last and last[1] <= 1):
        return None
    for name, value in facts.items():
        if isinstance(value, str) and value.isdecimal() and len(value) < 10:
            if name.endswith(("offset", "skip")):
                return _with(url, "offset" if name.endswith("offset") else "skip", int(value) + count)
            if re.fullmatch(r"(?:meta|pagination|paging)?(?:current)?page", name):
                return _with(url, "page", int(value) + 1)
    return None


def _parameter_for(name: str) -> str:
    endings = {"pagetoken": "pageToken", "endcursor": "after", "after": "after", "page": "page"}
    return next((parameter for ending, parameter in endings.items() if name.endswith(ending)), "cursor")


def _facts(data: Any, parent: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The single values that stand outside the records."""
    for key, value in data.items() if isinstance(data, dict) and depth < 5 else ():
        if isinstance(value, dict):
            yield from _facts(value, _plain(key), depth + 1)
        elif not isinstance(value, list):
            yield parent + _plain(key), value


def _number_named(pattern: re.Pattern[str], values: dict[str, Any]) -> tuple[str, int] | None:
    for name, value in values.items():
        if (
            pattern.fullmatch(_plain(name))
            and isinstance(value, str)
            and value.isdecimal()
            and len(value) < 10
        ):
            return name, int(value)
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _with(url: str, name: str, value: object) -> str:
    address, _, query = url.partition("?")
    pairs = dict.fromkeys(filter(None, query.split("&")))
    others = [pair for pair in pairs if dict(parse_qsl(pair, keep_blank_values=True)).keys() != {name}]
    return f"{address}?{'&'.join([*others, f'{quote_plus(name)}={quote_plus(str(value))}'])}"
