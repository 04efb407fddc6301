"""Makes a job from a file or from the command line. Every error is one line that ends with the fix."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from workboard.errors import BadInput
from workboard.job import Column, ColumnType, Job, suggest
from workboard.userfile import as_text, read_bytes

MAX_JOB_MB = 2
# A few YAML aliases can stand for billions of values.
MAX_JOB_VALUES = 200_000

_LISTS = ("sources", "columns", "key", "where", "prefer", "found_on", "compute", "sort", "limit_per")
_TEXT_FIELDS = frozenset(
    {*_LISTS, "query", "name", "type", "description", "field", "source"}
    | {"column", "other_column", "value", "values", "of", "per"}
)
_JSON_SCALAR = re.compile(r"true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?")
_TYPE_HINTS = {"str": "text", "string": "text", "int": "integer", "float": "number", "bool": "boolean"}
_FIXES = {
    "missing": "is missing. Add it.",
    "string_too_short": "is empty. Fill it in or remove it.",
    "string_type": "must be text. Put it in quotes.",
    "list_type": "must be a list. Write [first, second], or one '- item' on each line.",
    "model_type": "must be a set of 'field: value' pairs.",
    "bool_parsing": "must be true or false.",
}


def load_job(path: str | Path) -> Job:
    """Reads a YAML or JSON job. Local sources are taken from the job file's folder."""
    file = Path(path)
    text = as_text(read_bytes(file, MAX_JOB_MB), file)
    try:
        fields = parse_json(text) if file.suffix.lower() == ".json" else _parse_yaml(text)
        if not isinstance(fields, dict):
            raise BadInput("holds no job. Start it with a line such as 'query: all products with prices'.")
        return make_job(fields, file.parent)
    except RecursionError:
        raise BadInput(f"{file}: is nested too deeply to be a job. Check its brackets and aliases.") from None
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None


def build_job(
    query: str, sources: Sequence[str] = (), columns: Sequence[str] = (), key: Sequence[str] = ()
) -> Job:
    """The job of a command line, where a column is NAME or NAME:TYPE."""
    fields = {"query": query, "sources": list(sources), "columns": list(columns), "key": list(key)}
    return make_job(fields, Path())


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise BadInput(
            f"line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). Check commas and quotes."
        ) from None
    except ValueError:
        raise BadInput("holds a number of thousands of digits. Put it in quotes.") from None


def _without_repeats(pairs: list[tuple[str, Any]], where: str = "") -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise BadInput(f"{where}{name!r} is given twice. Keep one.")
        fields[name] = value
    return fields


def _parse_yaml(text: str) -> Any:
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(
            f"line {line}: not valid YAML ({error.problem}). "
            "Indent with spaces, and put text that holds ': ' or starts with a symbol in quotes."
        ) from None
    except yaml.YAMLError:
        raise BadInput("holds control characters. Save it as plain text.") from None
    return None if root is None else _from_node(root, "", count())


def _from_node(node: yaml.Node, field: str, values: Iterator[int]) -> Any:
    """Plain data, without YAML's guesses: `no`, `007` and `1:30` stay the text that was typed."""
    if next(values) > MAX_JOB_VALUES:
        raise BadInput(f"holds over {MAX_JOB_VALUES:,} values. Split it into several jobs.")
    where = f"line {node.start_mark.line + 1}: "
    if isinstance(node, yaml.SequenceNode):
        return [_from_node(item, field, values) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        if not all(isinstance(name, yaml.ScalarNode) for name, _ in node.value):
            raise BadInput(f"{where}a field's name must be plain text. Put text with brackets in quotes.")
        pairs = [(name.value, _from_node(value, name.value, values)) for name, value in node.value]
        return _without_repeats(pairs, f"in the block at {where}")
    if node.tag.endswith(":null") and not (field in ("name", "value", "values") and node.value):
        return None
    is_quoted = node.tag.endswith(":str")
    if not is_quoted and field not in _TEXT_FIELDS and _JSON_SCALAR.fullmatch(node.value.lower()):
        return json.loads(node.value.lower())
    return node.value


def make_job(fields: dict[str, Any], folder: Path) -> Job:
    fields = {name: value for name, value in fields.items() if value is not None}
    for name in _LISTS:
        if isinstance(fields.get(name), str if name in ("sources", "columns", "key") else str | dict):
            fields[name] = [fields[name]]
    if isinstance(fields.get("columns"), list):
        fields["columns"] = [_long_form(column) for column in fields["columns"]]
    try:
        job = Job.model_validate(fields)
    except ValidationError as error:
        # A misspelt field is also a missing one, and the misspelling is what to fix.
        first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        raise BadInput(_explain(first)) from None
    located = {source: _locate(source, folder) for source in job.sources}
    # A local source is named elsewhere in the job as it is under `sources`.
    update: dict[str, Any] = {
        name: [located.get(source, source) for source in getattr(job, name)]
        for name in ("sources", "prefer", "found_on")
    }
    update["columns"] = [
        c.model_copy(update={"source": located.get(c.source or "", c.source)}) for c in job.columns
    ]
    return job.model_copy(update=update)


def _long_form(column: Any) -> Any:
    if isinstance(column, str):
        name, colon, kind = column.rpartition(":")
        column = {"name": name, "type": kind} if colon else {"name": column}
    elif isinstance(column, dict) and len(column) == 1 and "name" not in column:
        # With a space after the colon, YAML reads the short form as a mapping.
        [(name, kind)] = column.items()
        if name not in Column.model_fields or kind in get_args(ColumnType):
            column = {"name": name, "type": kind}
    if not isinstance(column, dict):
        return column
    if isinstance(column.get("type"), str):
        column = column | {"type": column["type"].strip().lower()}
    return {name: value for name, value in column.items() if value is not None}


def _locate(source: str, folder: Path) -> str:
    """An address as it is; a local file or folder as an absolute path."""
    try:
        if re.match(r"[A-Za-z][\w+.-]+:/", source):
            address = urlsplit(source)
            if address.scheme == "file" or (address.scheme in ("http", "https") and address.hostname):
                return source
            raise BadInput(f"sources: {source!r} cannot be fetched. Use http://HOST, https://HOST or a path.")
        path = (folder / Path(source).expanduser()).resolve()
        if path.exists():
            return str(path)
    except (OSError, RuntimeError, ValueError) as error:
        raise BadInput(f"sources: {source!r} is no address or path ({error}). Check its spelling.") from None
    raise BadInput(
        f"sources: there is no file or folder {str(path)!r}. For a site, write {'https://' + source!r}."
    )


def _explain(error: ErrorDetails) -> str:
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    place = " ".join("".join(steps).removeprefix(".").split())
    given = error["input"]
    if error["type"] == "value_error":
        fix = str(error["ctx"]["error"])
    elif error["type"] == "extra_forbidden":
        known = _fields_beside(error["loc"])
        fix = f"is not a known field. {suggest(str(error['loc'][-1]), known) if known else 'Remove it.'}"
    elif place == "version":
        fix = f"{given!r} is not a version that this rowcall reads. Write 1, or upgrade rowcall."
    elif error["type"] == "literal_error" and place.startswith("columns") and place.endswith(".type"):
        hint = _TYPE_HINTS.get(str(given), str(given))
        fix = f"{given!r} is not a type. {suggest(hint, list(get_args(ColumnType)))}"
    elif error["type"] == "literal_error" and place.endswith(".op"):
        fix = f"{given!r} is not known. Write, in quotes, one of {error['ctx']['expected']}."
    else:
        fix = _FIXES.get(error["type"], f"{error['msg']}.")
    return f"{place}: {fix}" if place else fix


def _fields_beside(location: tuple[int | str, ...]) -> list[str]:
    """The field names that the schema allows where this one stands."""
    models: list[type[BaseModel]] = [Job]
    for step in location[:-1]:
        fields = [field for model in models for name, field in model.model_fields.items() if name == step]
        models = [model for field in fields for model in _models_in(field.annotation)] or models
    return [name for model in models for name in model.model_fields]


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]
