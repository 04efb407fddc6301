"""Reads a YAML or JSON file that a person wrote. Every error is one line that ends with the fix."""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from workboard.errors import BadInput, suggest
from workboard.io.userfile import as_text, read_bytes

# A few YAML aliases can stand for billions of values.
MAX_VALUES = 200_000

_Model = TypeVar("_Model", bound=BaseModel)
_JSON_SCALAR = re.compile(r"true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?")
_FENCED = re.compile(r"(\n*)```[\w-]* *(\n.*\n)```", re.S)
# A line's indentation and dashes, and its field's name with the sign after it.
_LINE_START = re.compile(r'^[ \xa0-]*(?:"?[\w-]+"?[ \xa0]*[:=][ \xa0]*)?', re.M)
_FIXES = {
    "missing": "is missing. Add it.",
    "string_too_short": "is empty. Fill it in or remove it.",
    "string_type": "must be text. Put it in quotes.",
    "list_type": "must be a list. Write [first, second], or one '- item' on each line.",
    "model_type": "must be a set of 'field: value' pairs.",
    "bool_parsing": "must be true or false.",
}


@contextmanager
def fields_of(file: Path, limit_mb: int, text_fields: Container[str] = ()) -> Iterator[Any]:
    """The file's plain data. Its name is put before any BadInput that is raised over them."""
    text = as_typed_by_hand(as_text(read_bytes(file, limit_mb), file))
    try:
        yield parse_json(text) if file.suffix.lower() == ".json" else _parse_yaml(text, text_fields)
    except RecursionError:
        raise BadInput(f"{file}: is nested too deeply. Check its brackets and aliases.") from None
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None


def as_typed_by_hand(text: str) -> str:
    """Without what pasting from a page or a chat adds: a code fence, and no-break spaces in the syntax."""
    text = re.sub(r"\r\n?", "\n", text)
    if fenced := _FENCED.fullmatch(text.rstrip()):
        text = "".join(fenced.groups())
    return _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), text)


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). Check commas and quotes."
        ) from None
    except ValueError:
        raise BadInput("holds a number of thousands of digits. Put it in quotes.") from None


def _refuse_constant(word: str) -> None:
    raise BadInput(f"holds {word}, which is no number in JSON. Write a number, or leave the field out.")


def without_repeats(pairs: Iterable[tuple[str, Any]], where: str = "") -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise BadInput(f"{where}{name[:80]!r} is given twice. Keep one.")
        fields[name] = value
    return fields


def _count_value(values: Iterator[int]) -> None:
    if next(values) > MAX_VALUES:
        raise BadInput(f"holds over {MAX_VALUES:,} values. Split it into several files.")


class _CountingLoader(yaml.SafeLoader):
    """Stops at the limit: parsing all of a file that is far past it takes half a minute."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._values = count()

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        is_name = isinstance(parent, yaml.MappingNode) and index is None
        if not is_name:
            _count_value(self._values)
        return super().compose_node(parent, index)


def _parse_yaml(text: str, text_fields: Container[str]) -> Any:
    try:
        root = yaml.compose(text, Loader=_CountingLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(
            f"line {line}: not valid YAML ({error.problem}). "
            "Indent with spaces, and put text that holds ': ' or starts with a symbol in quotes."
        ) from None
    except yaml.YAMLError:
        raise BadInput("holds control characters. Save it as plain text.") from None
    return None if root is None else _from_node(root, "", count(), text_fields)


def _from_node(node: yaml.Node, field: str, values: Iterator[int], text_fields: Container[str]) -> Any:
    """Plain data, without YAML's guesses: `no`, `007` and `1:30` stay the text that was typed."""
    _count_value(values)
    where = f"line {node.start_mark.line + 1}: "
    if isinstance(node, yaml.SequenceNode):
        return [_from_node(item, field, values, text_fields) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        if not all(isinstance(name, yaml.ScalarNode) for name, _ in node.value):
            raise BadInput(f"{where}a field's name must be plain text. Put text with brackets in quotes.")
        pairs = [
            (name.value, _from_node(value, name.value, values, text_fields)) for name, value in node.value
        ]
        return without_repeats(pairs, f"in the block at {where}")
    if node.tag.endswith(":null") and not (field in ("name", "value", "values") and node.value):
        return None
    is_quoted = node.tag.endswith(":str")
    if not is_quoted and field not in text_fields and _JSON_SCALAR.fullmatch(node.value.lower()):
        return json.loads(node.value.lower())
    return node.value


def validated(
    model: type[_Model], fields: object, own_fix: Callable[[str, ErrorDetails], str | None] = lambda *_: None
) -> _Model:
    """`own_fix` is given the place of a mistake, and may word the fix itself."""
    if isinstance(fields, dict) and fields.get("version") == "1":
        fields = fields | {"version": 1}
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # A misspelt field is also a missing one, and the misspelling is what to fix.
        first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
    place = " ".join("".join(steps).removeprefix(".").split())
    fix = own_fix(place, first) or _fix(model, place, first)
    raise BadInput(f"{place}: {fix}" if place else fix)


def _fix(model: type[BaseModel], place: str, error: ErrorDetails) -> str:
    given = error["input"]
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "extra_forbidden":
        known = _fields_beside(model, error["loc"])
        return f"is not a known field. {suggest(str(error['loc'][-1]), known) if known else 'Remove it.'}"
    if given is None and place:
        return _FIXES["string_too_short"]
    if place == "version":
        return f"{given!r} is not a version that this rowcall reads. Write 1, or upgrade rowcall."
    if error["type"] == "literal_error":
        return f"{given!r} is not known. Write, in quotes, one of {error['ctx']['expected']}."
    return _FIXES.get(error["type"], f"{error['msg']}.")


def _fields_beside(root: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """The field names that the schema allows where this one stands."""
    models = [root]
    for step in location[:-1]:
        fields = [field for model in models for name, field in model.model_fields.items() if name == step]
        models = [model for field in fields for model in _models_in(field.annotation)] or models
    return [name for model in models for name in model.model_fields]


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]
