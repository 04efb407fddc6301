"""JSON that a page carries in script tags, and paths into JSON."""

import json
import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from workers.extract.json_rows import with_named_rows
from workers.limits.sizes import MAX_JSON_VALUES, TooLarge

_MAX_DEPTH = 12
_ESCAPE = re.compile(r"&#?\w+;")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def parse_json(text: str, *, in_script: bool = False) -> Any:
    """Numbers stay as they were written, so that they can be quoted. Raises TooLarge."""
    if may_be_too_large(text) and _values_in(_STRING.sub("", text)) > MAX_JSON_VALUES:
        raise TooLarge(f"its JSON has over {MAX_JSON_VALUES:,} values")
    data = json.loads(text, strict=False, parse_float=str, parse_int=str)
    # A page's scripts are full of arrays that are no tables.
    return with_named_rows(data, guess=not in_script)


def may_be_too_large(text: str) -> bool:
    return len(text) > MAX_JSON_VALUES and _values_in(text) > MAX_JSON_VALUES


def _values_in(text: str) -> int:
    """Each but the outermost comes after a comma or a bracket."""
    return sum(map(text.count, ",[{"))


def embedded_data(tree: LexborHTMLParser) -> dict[str, list[Any]]:
    """JSON-LD objects by their type, and other JSON scripts by their id."""
    found: dict[str, list[Any]] = {}
    for script in tree.css('script[type*="json"]'):
        try:
            content = parse_json(script.text(), in_script=True)
        except (ValueError, RecursionError):
            continue  # a browser ignores it too, so it is nothing that a reader sees
        if isinstance(content, dict) and "@graph" in content:
            content = content["@graph"]
        for item in content if isinstance(content, list) else [content]:
            if isinstance(item, dict):
                kind = item.get("@type") or script.id or "script"
                found.setdefault(str(kind[0] if isinstance(kind, list) else kind), []).append(item)
    return found


def items_at(data: Any, path: str) -> list[Any]:
    """All that is at a path of keys joined by "/". Lists on the way are spread."""
    items = _spread([data])
    for key in filter(None, path.split("/")):
        key = key.replace("~1", "/")
        items = _spread([item[key] for item in items if isinstance(item, dict) and key in item])
    return items


def text_at(data: Any, path: str, nth: int = 0) -> str:
    values = [item for item in items_at(data, path) if not isinstance(item, dict | list | None)]
    if not -len(values) <= nth < len(values):
        return ""
    return json.dumps(values[nth]) if isinstance(values[nth], bool) else _as_shown(str(values[nth]))


def _as_shown(text: str) -> str:
    """Sites put their HTML's escapes into JSON too. Without a semicolon, "&copy" is part of an address."""
    return _ESCAPE.sub(lambda found: unescape(found[0]), text) if "&" in text else text


def paths(data: Any, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Every path with what is there, looking at the first few items of each list."""
    for item in _spread([data])[:3]:
        if isinstance(item, dict) and depth < _MAX_DEPTH:
            for key, value in item.items():
                path = prefix + key.replace("/", "~1")
                yield path, value
                yield from paths(value, path + "/", depth + 1)


def _spread(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
