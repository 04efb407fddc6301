"""A saved browser login: the storage state that Playwright writes."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from workboard.errors import BadInput
from workboard.io.userfile import as_text, read_bytes
from workboard.redaction.secrets import Secret
from workers.addresses import host_of, origin
from workers.fetch.secrets import named_secrets

MAX_LOGIN_MB = 100


class Cookie(BaseModel):
    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    httpOnly: bool = False
    secure: bool = False
    sameSite: Literal["Lax", "None", "Strict"] = "Lax"

    def goes_to(self, site: str) -> bool:
        host, domain = host_of(site), self.domain.lower()
        if 0 <= self.expires < time.time() or (self.secure and not site.startswith("https:")):
            return False
        return host == domain or (domain.startswith(".") and f".{host}".endswith(domain))


class _Item(BaseModel):
    name: str
    value: str


class _Storage(BaseModel):
    origin: str
    localStorage: list[_Item] = []

    def goes_to(self, site: str) -> bool:
        return bool(self.localStorage) and site == origin(self.origin)


class Login(BaseModel):
    cookies: list[Cookie]
    origins: list[_Storage] = []

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(as_text(read_bytes(path, MAX_LOGIN_MB), path))
        except ValidationError:
            # The error would quote the file, secrets and all.
            raise BadInput(
                f"{path} is not a saved login. Make one with: playwright open --save-storage=FILE ADDRESS"
            ) from None

    def cookies_for(self, site: str) -> list[Cookie]:
        return [cookie for cookie in self.cookies if cookie.goes_to(site)]

    def is_for(self, site: str) -> bool:
        return bool(self.cookies_for(site)) or any(storage.goes_to(site) for storage in self.origins)

    def secrets(self) -> Iterator[tuple[Secret, Callable[[str], bool]]]:
        """Each with the test of whether an origin may have it."""
        for cookie in self.cookies:
            for secret in named_secrets("login", [(cookie.name, cookie.value)]):
                yield secret, cookie.goes_to
        for storage in self.origins:
            for secret in named_secrets("stored", ((item.name, item.value) for item in storage.localStorage)):
                yield secret, storage.goes_to

    def is_quoted_in(self, text: str) -> bool:
        """Whether the text has one of its long values, or a long word of one."""
        values = [cookie.value for cookie in self.cookies]
        values += [item.value for storage in self.origins for item in storage.localStorage]
        return any(word in text for value in values for word in re.findall(r"[\w.~+-]{12,}", value))
