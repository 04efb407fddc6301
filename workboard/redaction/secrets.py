"""Takes known secrets out of a text, however the text escapes them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from html.entities import codepoint2name
from typing import TypeVar, cast
from urllib.parse import unquote

from workboard.redaction.tokens import Token, is_ordinary

_Data = TypeVar("_Data")
_WHOLE_WORDS_BELOW = 12  # characters; a shorter secret can be part of a longer word by chance


class Secret:
    """One that could be an ordinary word is taken out only where it follows its `name` and an equals sign."""

    def __init__(self, name: str, value: str, placeholder: str, *, only_by_name: bool = False) -> None:
        self.name = name
        self.value = value
        self.placeholder = placeholder
        self._only_by_name = only_by_name or len(value) < 6 or is_ordinary(value)
        # No escaping changes letters and digits, so most texts are cleared by one plain search.
        self._core = max(re.findall("[A-Za-z0-9]+", value), key=len, default="").encode()

    @classmethod
    def of(cls, token: Token) -> "Secret":
        return cls(token.name, unquote(token.value), token.placeholder, only_by_name=not token.is_secret)

    def hide(self, data: bytes, *, keep_length: bool = False) -> bytes:
        if self._core not in data:
            return data
        placeholder = self.placeholder.encode()

        def replacement(found: re.Match[bytes]) -> bytes:
            size = len(found[0]) - len(found[1])
            return found[1] + (placeholder.ljust(size, b"_")[:size] if keep_length else placeholder)

        return self._pattern.sub(replacement, data)

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        value = "".join(map(_spellings, self.value))
        start, end = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4}))", "(?![A-Za-z0-9])"
        if self._only_by_name:
            return re.compile(f"{start}({''.join(map(_spellings, self.name + '='))}){value}{end}".encode())
        is_short = len(self.value) < _WHOLE_WORDS_BELOW
        return re.compile((f"{start}(){value}{end}" if is_short else f"(){value}").encode())


class Redactor:
    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self.secrets: list[Secret] = []
        self.add(secrets)

    def add(self, secrets: Iterable[Secret]) -> None:
        distinct: dict[tuple[str, str], Secret] = {}
        for secret in (*self.secrets, *secrets):
            if secret.value:
                distinct.setdefault((secret.name, secret.value), secret)
        # The longest first, because one secret can hold another.
        self.secrets = sorted(distinct.values(), key=lambda secret: -len(secret.value))

    def __bool__(self) -> bool:
        return bool(self.secrets)

    def body(self, data: bytes, *, keep_length: bool = False) -> bytes:
        for secret in self.secrets:
            data = secret.hide(data, keep_length=keep_length)
        return data

    def text(self, text: str) -> str:
        if not self.secrets:
            return text
        data = text.encode(errors="surrogatepass")
        return text if (hidden := self.body(data)) == data else hidden.decode(errors="surrogatepass")

    def data(self, data: _Data) -> _Data:
        """Every text in JSON data."""
        return map_texts(data, self.text) if self.secrets else data


def map_texts(data: _Data, change: Callable[[str], str]) -> _Data:
    """JSON data with `change` applied to each text, names included."""
    if isinstance(data, str):
        return cast(_Data, change(data))
    if isinstance(data, dict):
        return cast(_Data, {map_texts(name, change): map_texts(each, change) for name, each in data.items()})
    if isinstance(data, list | tuple):
        return cast(_Data, [map_texts(each, change) for each in data])
    return data


def _spellings(character: str) -> str:
    """A pattern for the character as it is, and as addresses, HTML and JSON escape it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    in_address = "".join(f"%(?:25)*{byte:02x}" for byte in character.encode(errors="replace"))
    escapes = [in_address, f"&#0*{code};", f"&#x0*{code:x};", rf"\\u{code:04x}"]
    if code in codepoint2name:
        escapes.append(f"&{codepoint2name[code]};")
    if character in "+ ":  # a form reads one as the other
        escapes += r"\+", " ", "%20"
    return rf"(?:(?i:{'|'.join(escapes)})|\\?{re.escape(character)})"
