"""The config file, which gives the settings that neither a flag nor the environment gives."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from workboard.errors import BadInput
from workboard.userfile import as_text, default_home, read_bytes

VERSION = 1
MAX_CONFIG_MB = 1


def _load(context: click.Context, _: click.Parameter, named: Path | None) -> None:
    # Never the working folder: a file among downloaded jobs could send keys and pages elsewhere.
    path = named or default_home() / "config.toml"
    if named or os.path.exists(path):  # noqa: PTH110 (Path.exists raises where the home may not be read)
        context.default_map = _read(path, context)


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="ROWCALL_CONFIG",
    is_eager=True,
    expose_value=False,
    callback=_load,
    metavar="FILE",
    help="Settings in TOML, below flags and ROWCALL_* variables (default: ROWCALL_HOME/config.toml).",
)


def _read(path: Path, context: click.Context) -> dict[str, Any]:
    import tomllib

    try:
        fields = tomllib.loads(as_text(read_bytes(path, MAX_CONFIG_MB), path))
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"{path}: is not valid TOML: {error}. Write lines such as rate = 2 and browser = 'never'."
        ) from None
    if str(version := fields.pop("version", VERSION)) != str(VERSION):
        raise BadInput(f"{path}: version {version!r} is not one that this rowcall reads. Write {VERSION}.")
    own = {option.opts[0][2:]: option for option in _settings(context.command)}
    known = {option.opts[0][2:]: option for option in _settings(context.find_root().command)} | own
    defaults: dict[str, Any] = {}
    for key, value in fields.items():
        option = known.get(key.replace("_", "-"))
        if option is None:
            from workboard.job import suggest

            raise BadInput(f"{path}: {key!r} is not a setting. {suggest(key, list(known))}")
        if option.name in defaults:
            raise BadInput(f"{path}: {key!r} is given twice. Keep one.")
        try:
            typed = _as_typed(value, option, path.parent)
            option.type_cast_value(context, typed)
        except click.BadParameter as error:
            raise BadInput(f"{path}: {key}: {error.message}") from None
        defaults[str(option.name)] = typed
    return {name: defaults[name] for option in own.values() if (name := str(option.name)) in defaults}


def _settings(command: click.Command) -> Iterator[click.Parameter]:
    """The options of all commands that the environment can give too. One file serves every command."""
    yield from (option for option in command.params if option.envvar and option.expose_value)
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            yield from _settings(inner)


def _as_typed(value: Any, option: click.Parameter, folder: Path) -> Any:
    """The value as a command line would give it, so that 2.5 is no more a count here than there."""

    def word(item: Any) -> str:
        if isinstance(item, list | dict):
            raise click.BadParameter("takes plain values. Write it as you would after its flag.")
        if isinstance(option.type, click.Path):
            return str(folder / os.path.expanduser(str(item)))  # noqa: PTH111 (Path's raises for ~nobody)
        return str(item)

    def words(item: Any) -> str | list[str]:
        if option.nargs == 1:
            return word(item)
        return list(map(word, item)) if isinstance(item, list) else word(item).split()

    if option.multiple:
        return list(map(words, value if isinstance(value, list) else [value]))
    return words(value)
