"""Tables that JSON gives as names and arrays, turned into lists of objects."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

_MAX_DEPTH = 6
_MAX_WRAPPERS = 20  # a longer list holds records, rather than tables
_NAMES_KEY = re.compile(r"col(?:umn)?s|col(?:umn)?_?names|field|head|schema|keys|names|labels|^meta$", re.I)
_NAME_KEYS = ("name", "title", "label", "text", "header", "field", "key", "id")
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_NO_WORD = re.compile(r"\d|@|://")
_YEAR = re.compile(r"(?:19|20)\d\d")
_USUAL_NAME = re.compile(r"(?:\w+[ _])?(?:name|title|id|code|date|type|category|description|url)", re.I)


def with_named_rows(data: Any, *, guess: bool, depth: int = 0) -> Any:
    """Changes `data` in place. With `guess`, arrays count as a table even where no names are listed."""
    if depth > _MAX_DEPTH:
        return data
    if isinstance(data, list):
        if guess and _are_rows(data):
            return _by_first_row(data)
        if len(data) <= _MAX_WRAPPERS:
            for item in data:
                with_named_rows(item, guess=guess and len(data) == 1, depth=depth + 1)
    elif isinstance(data, dict):
        for key, value in data.items():
            rows = _unwrapped(value)
            if _are_rows(rows) and (names := _names_for(rows, data, key)):
                data[key] = _objects(names, rows[1:] if rows[0] == names else rows)
            else:
                data[key] = with_named_rows(value, guess=guess, depth=depth + 1)
        if guess and "rows" not in data and (columns := _columns(data)):
            data["rows"] = _objects(list(columns), list(zip(*columns.values(), strict=True)))
    return data


def _are_rows(value: Any) -> bool:
    if not isinstance(value, list) or not all(isinstance(row, list) for row in value):
        return False
    # A list of lists of objects is records in groups.
    return any(not isinstance(cell, dict | list) for row in value[:5] for cell in row)


def _unwrapped(rows: Any) -> Any:
    """Some services wrap each row and each cell: {"c": [{"v": 1}, {"v": 2}]}."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) and len(row) == 1 for row in rows):
        return rows
    inner = [next(iter(row.values())) for row in rows]
    if not all(isinstance(cells, list) for cells in inner):
        return rows
    return [
        [cell.get("v", cell.get("value", cell)) if isinstance(cell, dict) else cell for cell in cells]
        for cells in inner
    ]


def _names_for(rows: list[list[Any]], holder: dict[str, Any], own_key: str) -> list[str]:
    width = max(map(len, rows))
    others = {key: value for key, value in holder.items() if key != own_key}
    fitting = [(key, names) for key, names in _lists_of_names(others, 0) if len(names) == width]
    # Row labels, too, can be as many as the columns.
    return min(fitting, key=lambda pair: not pair[0].lower().startswith("col"), default=("", []))[1]


def _lists_of_names(holder: dict[str, Any], depth: int) -> Iterator[tuple[str, list[str]]]:
    for key, value in holder.items():
        if isinstance(value, dict) and depth < 2:
            yield from _lists_of_names(value, depth + 1)
        elif isinstance(value, list) and _NAMES_KEY.search(key):
            names = [_name_of(item) for item in value]
            if any(names):
                yield key, names


def _name_of(item: Any) -> str:
    if isinstance(item, dict):
        item = next((item[key] for key in _NAME_KEYS if item.get(key)), "")
    return item if isinstance(item, str) else ""


def _by_first_row(rows: list[list[Any]]) -> list[dict[str, Any]]:
    return _objects(rows[0], rows[1:]) if _is_header(rows[0], rows[1:50]) else _objects([], rows)


def _is_header(first: list[Any], below: list[list[Any]]) -> bool:
    if not below or not all(isinstance(cell, str) for cell in first):
        return False
    if any(_FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in first):
        return False
    if any(name and name == cell for row in below for name, cell in zip(first, row, strict=False)):
        return False
    for x, name in enumerate(first):
        column = [str(row[x]) for row in below if x < len(row) and row[x] not in (None, "")]
        # One word over figures may be a stand-in for a missing one, such as "n/a".
        is_word = name.replace(" ", "").replace("_", "")[:2].isalpha()
        if is_word and column and all(map(_FIGURE.fullmatch, column)):
            return True
        if is_word and column and not _NO_WORD.search(name) and all(map(_NO_WORD.search, column)):
            return True
    return any(map(_USUAL_NAME.fullmatch, first))


def _columns(data: dict[str, Any]) -> dict[str, list[Any]]:
    """The arrays of one length that stand side by side, each a column."""
    arrays = {key: value for key, value in data.items() if _is_column(value)}
    for value in data.values():
        # Charts name each series in an object of its own.
        for series in value if isinstance(value, list) and len(value) <= _MAX_WRAPPERS else ():
            if name := isinstance(series, dict) and _name_of(series):
                own = [each for each in series.values() if _is_column(each)]
                arrays |= {name: own[0]} if len(own) == 1 and ("data" in series or "values" in series) else {}
    # Data frames give each column as an object, keyed by row number.
    if len(data) > 1 and all(isinstance(value, dict) and "0" in value for value in data.values()):
        numbers = next(iter(data.values()))
        arrays = {key: [value.get(number) for number in numbers] for key, value in data.items()}
    lengths = Counter(map(len, arrays.values()))
    length = max((length for length, count in lengths.items() if count > 1), default=0)
    is_beside_records = any(
        isinstance(value, list) and len(value) >= length and isinstance(value[0], dict)
        for value in data.values()
        if value
    )
    if length < 2 or is_beside_records:
        return {}
    return {key: value for key, value in arrays.items() if len(value) == length}


def _is_column(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(cell, dict | list) for cell in value)


def _objects(names: list[str], rows: list[Any]) -> list[dict[str, Any]]:
    keys: dict[str, None] = {}
    for x in range(max(map(len, rows), default=0)):
        name = names[x] if x < len(names) and names[x] else f"column {x + 1}"
        keys[f"{name} ({x + 1})" if name in keys else name] = None
    return [dict(zip(keys, row, strict=False)) for row in rows if row]
