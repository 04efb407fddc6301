"""The `mcpServers` file, read as other MCP clients read it."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from workboard.errors import BadInput
from workboard.io.fieldfile import as_typed_by_hand
from workboard.io.userfile import as_text, read_bytes
from workboard.redaction.secrets import Secret
from workers.fetch.secrets import address_secrets, header_secrets, named_secrets

MAX_CONFIG_MB = 1
# ${NAME}, ${NAME:-DEFAULT} and ${env:NAME}. A bare $NAME is left for a shell that the server may start.
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")
_NAMED = re.compile(r"([\w-]+)(?:=|:(?!//) ?)(.+)")
_NO_SECRET = re.compile(r"^(?:[-~.]|/\w*/|[A-Za-z]:\\)|://")  # a flag, a path or an address


class Server(BaseModel):
    """Other clients keep fields of their own in the same file, so unknown ones are ignored."""

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    type: str = ""
    disabled: bool = False
    tools: list[str] | None = None

    def secrets(self) -> Iterator[Secret]:
        """An argument may be `--token VALUE`, `NAME=VALUE`, `NAME: VALUE` or an address."""
        named = list(self.env.items())
        for before, word in pairwise(["", *self.args]):
            if found := _NAMED.fullmatch(word):
                named.append((found[1], found[2]))
            else:
                named.append((before if before.startswith("-") else "argument", word))
        yield from header_secrets(self.headers)
        yield from address_secrets("tool", [self.url, *(value for _, value in named if "://" in value)])
        yield from named_secrets("tool", (pair for pair in named if not _NO_SECRET.search(pair[1])))


class _Config(BaseModel):
    servers: dict[str, Server] = Field(alias="mcpServers")


def read_config(path: Path) -> dict[str, Server]:
    """The servers that are not disabled, with the environment's variables filled in."""
    try:
        config = _Config.model_validate_json(as_typed_by_hand(as_text(read_bytes(path, MAX_CONFIG_MB), path)))
    except ValidationError as error:
        # Without the value, which may be a secret.
        first = error.errors()[0]
        raise BadInput(
            f"{path}: {'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}. "
            'Write {"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}.'
        ) from None
    return {
        name: _filled_in(server, f"{path}: the server {name!r}")
        for name, server in config.servers.items()
        if not server.disabled
    }


def _filled_in(server: Server, named: str) -> Server:
    def value_of(variable: re.Match[str]) -> str:
        name, default = variable.groups()
        if default is not None:
            return os.getenv(name) or default
        if name not in os.environ:
            raise BadInput(f"{named} needs the environment variable {name}. Set it.")
        return os.environ[name]

    def fill(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    filled = server.model_copy(
        update={
            "command": fill(server.command),
            "args": [fill(argument) for argument in server.args],
            "env": {name: fill(value) for name, value in server.env.items()},
            "cwd": server.cwd and fill(server.cwd),
            "url": fill(server.url),
            "headers": {name: fill(value).strip() for name, value in server.headers.items()},
        }
    )
    if bool(filled.command) == bool(filled.url):
        raise BadInput(f"{named} needs either a 'command' or a 'url'.")
    for name, value in filled.headers.items():
        # The HTTP library would refuse such a header, and quote it in its error.
        if not (value.isascii() and value.isprintable()):
            raise BadInput(f"{named} has a header {name} that is not one line of ASCII text.")
    return filled
