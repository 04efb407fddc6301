"""Which service a run searches with, and its results kept for a resumed run."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from workboard.errors import BadInput
from workers.llm.replay import Replay
from workers.llm.services import check_base_url
from workers.search.hits import Hit, Searcher
from workers.search.keyless import Keyless
from workers.search.services import Brave, SearXNG, Serper, Service, Tavily

SEARCHES = "searches"  # in the run folder
_KEYLESS = "ddgs"
_SERVICES: dict[str, type[Service]] = {"serper": Serper, "brave": Brave, "tavily": Tavily, "searxng": SearXNG}
SEARCHERS = (*_SERVICES, _KEYLESS)
_HITS = TypeAdapter(list[Hit])


def open_searcher(
    name: str | None = None, base_url: str | None = None, folder: Path | None = None, proxy: str | None = None
) -> Searcher:
    """The named service, else the first with a key, else SearXNG at `base_url`, else the keyless one.

    `folder` is the run folder. There is nothing to close.
    """
    if base_url is not None:
        check_base_url(base_url, "The search URL")
    keyed = (known for known, service in _SERVICES.items() if os.getenv(service.key_variable, "").strip())
    name = name.lower() if name else next(keyed, "searxng" if base_url else _KEYLESS)
    if name not in SEARCHERS:
        raise BadInput(f"There is no search service {name!r}. Choose among {', '.join(SEARCHERS)}.")
    if name == _KEYLESS and base_url:
        raise BadInput("The keyless search takes no URL. Leave it out, or name the service that is there.")
    searcher = Keyless(proxy) if name == _KEYLESS else _SERVICES[name](base_url, proxy)
    return searcher if folder is None else _Stored(searcher, name, Replay(folder / SEARCHES))


class _Stored:
    """Failed and incomplete searches are not kept, so a rerun tries them again."""

    def __init__(self, searcher: Searcher, name: str, replay: Replay) -> None:
        self._searcher = searcher
        self._name = name
        self._replay = replay

    async def search(self, query: str, limit: int, page: int = 1, site: str = "") -> list[Hit]:
        # A plain search keeps the name that it has in older run folders.
        narrowing = (page, site) if page > 1 or site else ()
        async with self._replay.entry(self._name, query, limit, *narrowing) as entry:
            with suppress(ValidationError):  # none is stored
                return _HITS.validate_json(entry.read() or "")
            hits = await self._searcher.search(query, limit, page, site)
            entry.write(_HITS.dump_json(hits).decode())
            return hits
