"""What chat and search services have in common: a key, an address, and errors that are safe to show."""

import os
from urllib.parse import urlsplit

from workboard.errors import BadInput
from workboard.redaction.secrets import Redactor, Secret
from workers.addresses import host_of, origin
from workers.fetch.secrets import address_secrets, proxy_secrets

MAX_DETAIL_CHARS = 300


def key_from(variable: str) -> str:
    """The key in an environment variable, or "" if there is none."""
    key = os.getenv(variable, "").strip()
    # An HTTP library would refuse such a header, and quote it in its error.
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{variable} must be one line of ASCII text. Copy the key again.")
    return key


def check_base_url(url: str, setting: str) -> None:
    if not host_of(origin(url)) or not url.isprintable():
        raise BadInput(f"{setting} is not usable. Give it as http://HOST:PORT/PATH or https://HOST/PATH.")


def shown_host(url: str) -> str:
    """The host and port alone: the rest of an address can hold a password."""
    return urlsplit(url).netloc.rpartition("@")[2]


def safe_detail(text: str, key: str, address: str | None, proxy: str | None) -> str:
    """A service's own words as one short line. Some repeat the key, address or password that they refuse."""
    secrets = [
        Secret("key", key, "[key]"),
        *address_secrets("service", [address or ""]),
        *proxy_secrets(proxy),
    ]
    text = Redactor(secrets).text(text.replace(key, "[key]") if key else text)
    line = " ".join(text.split())[:MAX_DETAIL_CHARS]
    return "".join(filter(str.isprintable, line)).rstrip(".")
