"""The addresses that a site lists for robots."""

import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from xml.sax.saxutils import unescape

from workers.addresses import normalise
from workers.fetch.bodies import GZIP_MAGIC, CutShort, inflate
from workers.fetch.settings import MEGABYTE, Stats
from workers.page import FetchFailed, Page

MAX_FILES = 50
MAX_ADDRESSES = 200_000
MAX_BYTES = 50 * MEGABYTE  # the protocol's own limit

# Not an XML parser: one bare ampersand, common in real sitemaps, would lose the rest of the file.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*))")
_PLAIN_LINE = re.compile(r"^https?://\S+", re.MULTILINE)
_ENTITIES = {"&apos;": "'", "&quot;": '"', "&#38;": "&", "&#038;": "&", "&#x26;": "&"}


async def walk_sitemaps(
    starts: Iterable[str],
    fetch: Callable[[str], Awaitable[Page]],
    wanted: Callable[[str], bool],
    stats: Stats,
) -> list[str]:
    """The wanted addresses in these sitemaps and in those that they index, in order."""
    waiting = deque(dict.fromkeys(map(normalise, starts)))
    seen = set(waiting)
    found: dict[str, None] = {}
    for _ in range(MAX_FILES):
        if not waiting or len(found) >= MAX_ADDRESSES:
            break
        try:
            text = _text(await fetch(waiting.popleft()))
        except FetchFailed as error:
            stats.sitemaps_lost += error.kind in ("unreachable", "too_large")
            continue
        addresses = map(normalise, _addresses(text))
        if "<sitemapindex" in text:
            children = [url for url in dict.fromkeys(addresses) if url not in seen]
            seen.update(children)
            waiting.extend(children)
        else:
            found.update(dict.fromkeys(filter(wanted, addresses)))
    stats.sitemaps_lost += len(waiting) + (len(found) > MAX_ADDRESSES)
    return list(found)[:MAX_ADDRESSES]


def _text(page: Page) -> str:
    try:
        body = inflate(page.url, page.body, "gzip" if page.body.startswith(GZIP_MAGIC) else "", MAX_BYTES)
    except CutShort as error:
        raise FetchFailed(page.url, "its gzip data is damaged") from error
    return body.decode("utf-8-sig", errors="replace")


def _addresses(text: str) -> list[str]:
    if text.lstrip().startswith("<"):
        return [literal or unescape(escaped, _ENTITIES) for literal, escaped in _LOCATION.findall(text)]
    return _PLAIN_LINE.findall(text)
