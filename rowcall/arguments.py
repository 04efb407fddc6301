"""The Python API's arguments, as a job and its settings."""

import datetime
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypedDict, Union, get_args, get_origin

import click
from pydantic import AnyUrl, BaseModel

from orchestrator.settings import Settings
from rowcall.cli import commands
from rowcall.cli.options import run_options, settings_from
from workboard.errors import BadInput
from workboard.job import Job, suggest
from workboard.jobfile import load_job, make_job, names_job_file

PathLike = str | os.PathLike[str]
Columns = type[BaseModel] | Sequence[str | Mapping[str, Any]]

# In this order, because a bool is an int.
_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    datetime.date: "date",
    AnyUrl: "url",
    str: "text",
}


class Options(TypedDict, total=False):
    """Each is the option of `rowcall run` that has the same name."""

    examples: PathLike
    rows: PathLike
    sources_only: bool
    model: str
    strong_model: str
    base_url: str
    model_timeout: float
    price: Sequence[tuple[str, float, float]]
    max_cost: float
    max_tokens: int
    search: Literal["serper", "brave", "tavily", "searxng", "ddgs"]
    search_url: str
    mcp_config: PathLike
    max_pages: int
    max_seconds: float
    rate: float
    concurrency: int
    timeout: float
    browser: Literal["auto", "always", "never"]
    chromium: PathLike
    browser_steps: int
    header: Sequence[str]
    cookie: Sequence[str]
    credentials_for: str
    login: PathLike
    proxy: str
    allow_host: Sequence[str]
    format: Sequence[str]
    cluster: str
    config: PathLike
    profile: PathLike
    skills: PathLike
    encoder: PathLike


def job_of(
    job: PathLike | Mapping[str, Any], sources: Sequence[PathLike], columns: Columns, key: Sequence[str]
) -> Job:
    is_file = isinstance(job, os.PathLike) or (
        isinstance(job, str) and names_job_file(job, has_sources=bool(sources))
    )
    if is_file and not isinstance(job, Mapping):
        if sources or columns or key:
            raise BadInput(f"sources, columns and key go with a query. Put them in {job} instead.")
        return load_job(Path(job))
    given = {"sources": sources, "columns": columns, "key": key}
    fields = dict(job) if isinstance(job, Mapping) else {"query": job}
    if twice := [name for name, value in given.items() if value and name in fields]:
        raise BadInput(f"{twice[0]} is given both in the job and as an argument. Keep one.")
    fields |= {name: value for name, value in given.items() if value}
    if isinstance(schema := fields.get("columns"), type) and issubclass(schema, BaseModel):
        fields["columns"] = [
            {"name": name, "type": _type_of(name, field.annotation), "description": field.description}
            for name, field in schema.model_fields.items()
        ]
    return make_job({name: _plain(value) for name, value in fields.items()}, Path())


def _plain(value: object) -> object:
    """As a job file would give it."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _type_of(name: str, annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type_of(name, parts[0])
    if origin is Literal or (isinstance(annotation, type) and issubclass(annotation, Enum)):
        values = parts or [member.value for member in annotation]
        origin, parts = Union, tuple(map(type, values))
    if origin in (Union, UnionType):
        kinds = {_type_of(name, part) for part in parts if part is not NoneType}
        if len(kinds) == 1 or kinds == {"integer", "number"}:
            return max(kinds)
    elif isinstance(annotation, type) and annotation is not datetime.datetime:
        for python_type, kind in _TYPES.items():
            if issubclass(annotation, python_type):
                return kind
    raise BadInput(
        f"The field {name!r} is a {annotation}, which no column can hold. "
        "Use str, int, float, Decimal, bool, date or HttpUrl."
    )


def settings_of(options: Mapping[str, Any]) -> Settings:
    """Checked by the command line's own rules, with its defaults, variables and config file."""
    given = {name: value for name, value in options.items() if value is not None}
    files = {name: Path(given.pop(name)) if name in given else None for name in ("examples", "rows")}
    command = click.command()(run_options(lambda **_: None))
    known = {str(parameter.name): parameter for parameter in command.params}
    flags = ["--config", os.fspath(given.pop("config"))] if "config" in given else []
    try:
        # Under the whole command line, because one config file holds the settings of every command.
        context = command.make_context("run", flags, parent=click.Context(commands))
        for name, value in given.items():
            if name not in known:
                raise BadInput(f"{name!r} is not an option. {suggest(name, [*known, *files])}")
            one_of_many = known[name].multiple and isinstance(value, str)
            context.params[name] = known[name].type_cast_value(context, [value] if one_of_many else value)
    except click.BadParameter as error:
        raise BadInput(f"{error.param.name if error.param else 'An option'}: {error.message}") from None
    return replace(settings_from(context.params), examples=files["examples"], rows=files["rows"])
