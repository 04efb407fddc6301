"""A JSON document, or the data that a page carries, laid out as a page of its own."""

import json
from collections.abc import Iterator
from html import escape
from typing import Any

from workers.extract.claim_places import IN_DATA
from workers.extract.document import Document
from workers.extract.embedded import items_at, text_at
from workers.extract.nodes import Node

_DEEPEST = 60  # far below any value that a recipe reads


class _Value(str):
    """Equal values are told apart by their numbers."""

    number = 0


class DataPage:
    def __init__(self, source: Document) -> None:
        self._count = 0
        self._data = self._numbered(source.data, 0)
        self._records: dict[str, list[Any]] = {}
        self.document = Document(source.url, "".join(_markup(self._data)))

    def node_at(self, place: str) -> Node:
        """Raises LookupError if the data has no such place."""
        records_path, record, path, nth = json.loads(place.removeprefix(IN_DATA))
        if record is not None and records_path not in self._records:
            self._records[records_path] = items_at(self._data, records_path)
        data = self._data if record is None else self._records[records_path][record]
        values: list[_Value] = [item for item in items_at(data, path) if isinstance(item, _Value)]
        return self.document.select("p")[values[int(nth)].number]

    def _numbered(self, data: Any, depth: int) -> Any:
        if data is None or depth > _DEEPEST:
            return None
        if isinstance(data, dict):
            return {key: self._numbered(each, depth + 1) for key, each in data.items()}
        if isinstance(data, list):
            return [self._numbered(each, depth + 1) for each in data]
        value = _Value(text_at(data, ""))
        value.number, self._count = self._count, self._count + 1
        return value


def data_page(source: Document) -> DataPage:
    if "data page" not in source.memo:
        source.memo["data page"] = DataPage(source)
    page: DataPage = source.memo["data page"]
    return page


def is_only_data(document: Document) -> bool:
    body = document.tree.body
    return (body is None or body.first_child is None) and bool(document.data)


def _markup(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield "<dl>"
        for key, each in data.items():
            yield from (f"<dt>{escape(str(key))}</dt><dd>", *_markup(each), "</dd>")
        yield "</dl>"
    elif isinstance(data, list):
        for each in data:
            yield from (
                ("<article>", *_markup(each), "</article>") if isinstance(each, dict) else _markup(each)
            )
    elif data is not None:
        yield f"<p>{escape(data)}</p>"
