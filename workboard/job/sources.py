"""Which source an address belongs to, and how much the user trusts it."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

_BARE_HOST = re.compile(
    r"(?:(?P<machine>localhost|\d+(?:\.\d+){3}|\[[0-9a-fA-F:]+\])|(?:[\w-]+\.)+(?P<ending>[^\W\d_][\w-]+))"
    r"(?::\d+)?(?:[/?#]\S*)?"
)
# "prices.csv" is a file that is not there, rather than a host.
_FILE_ENDINGS = re.compile(
    r"x?html?|pdf|[ct]sv|xlsx?|jsonl?|xml|rss|atom|ics|txt|md|ya?ml|parquet|docx?", re.IGNORECASE
)


def bare_host_url(text: str) -> str | None:
    """The address meant by `shop.example/list` or `localhost:8000`, where no file has that name."""
    host = _BARE_HOST.fullmatch(text)
    if host is None or _FILE_ENDINGS.fullmatch(host["ending"] or ""):
        return None
    return f"{'http' if host['machine'] else 'https'}://{text}"


def source_of(url: str, roots: Sequence[str]) -> str:
    """The host, with its port. For a local file, the one of `local_roots` that holds it, or its folder."""
    host, path = _split(url)
    if host:
        return host
    path = unquote(path)
    holders = [root for root in roots if path == root or path.startswith(root + "/")]
    return max(holders, key=len) if holders else path.rpartition("/")[0]


def local_roots(sources: Sequence[str]) -> list[str]:
    addresses = (source if "://" in source else Path(source).resolve().as_uri() for source in sources)
    return [unquote(path).rstrip("/") for host, path in map(_split, addresses) if not host]


def rank(url: str, prefer: Sequence[str]) -> int:
    """The place of the first host or address prefix that covers the address; lower is better."""
    return next((place for place, wanted in enumerate(prefer) if covers(wanted, url)), len(prefer))


def widened(wanted: str, sources: Sequence[str]) -> str:
    """A job's source stands for the pages it leads to: as much of its host as holds no other source."""
    host, path = _split(wanted)
    others = [source for source in sources if _split(source) != (host, path)]
    if len(others) == len(sources):
        return wanted
    folders = [host + path[: end + 1] for end, mark in enumerate(path) if host and mark == "/"]
    # The closing slash tells /shop from /shop2.
    prefixes = [*folders, wanted, f"{wanted}/"]
    return next((prefix for prefix in prefixes if not any(covers(prefix, url) for url in others)), wanted)


def covers(wanted: str, url: str) -> bool:
    """Whether the address lies under a host, an address prefix or a local path."""
    (wanted_host, wanted_path), (host, path) = _split(wanted), _split(url)
    if ":" not in wanted_host:
        host = host.partition(":")[0]
    if wanted_path != "/":
        path, prefix = unquote(path), unquote(wanted_path)
        return host == wanted_host and (path.startswith(prefix) or path.partition("?")[0] + "/" == prefix)
    return host == wanted_host or host.endswith("." + wanted_host)


def _split(address: str) -> tuple[str, str]:
    """Host and the rest. Unlike `urlsplit`, this takes a bare host, and is cheap enough for every page."""
    if address[1:3] == ":\\" or address[:2] == "\\\\":  # a Windows path
        address = ("file:///" if address[1] == ":" else "file:") + address.replace("\\", "/")
    if address[:7].lower() == "file://":
        # A share's machine is part of the path: two of its folders are two sources.
        machine, _, path = address[7:].partition("/")
        return "", f"/{path}" if machine.lower() in ("", "localhost") else f"//{machine.lower()}/{path}"
    host, _, path = address.split("://", 1)[-1].partition("/")
    host = host.partition("?")[0].partition("#")[0].rpartition("@")[2]
    return host.lower().removeprefix("www."), "/" + path
