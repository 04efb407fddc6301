"""What a search gives."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from workboard.errors import RowcallError
from workers.addresses import host_of, origin

MAX_TEXT_CHARS = 500
# When a metasearch is blocked by its web engines, its encyclopaedias still give a hit each.
FEWEST_BELIEVED = 5


class SearchUnavailable(RowcallError):
    """The search failed. Whether there is anything to find is not known."""


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    snippet: str


class SearchIncomplete(SearchUnavailable):
    """Part of the search may have failed. `hits` are what the rest found."""

    def __init__(self, message: str, hits: list[Hit]) -> None:
        super().__init__(message)
        self.hits = hits


class Searcher(Protocol):
    async def search(self, query: str, limit: int, page: int = 1, site: str = "") -> list[Hit]:
        """At most `limit` hits, the best first. Empty means that there are none: a failure raises.

        `page` counts from 1, and goes on where the one before it ended if `limit` is the same. A short page
        need not be the last. `site` is a host or the start of an address, and no hit lies outside it.
        """


def web_hits(results: Iterable[object], service: str, *, url: str, snippet: str) -> list[Hit]:
    """A service's results, given its names for the fields. Only web addresses are kept."""
    hits, unreadable = [], 0
    for result in results:
        if not isinstance(result, dict) or not isinstance(address := result.get(url), str):
            unreadable += 1
        elif address.isprintable() and host_of(origin(address)):
            hits.append(Hit(address, _line(result.get("title")), _line(result.get(snippet))))
    if unreadable and not hits:
        raise SearchUnavailable(f"{service} sent results with no addresses. Try another search service.")
    return hits


def _line(text: object) -> str:
    if not isinstance(text, str):
        return ""
    return " ".join(html.unescape(text).split())[:MAX_TEXT_CHARS].encode(errors="replace").decode()
