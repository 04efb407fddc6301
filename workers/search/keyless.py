"""Search with no key, through the ddgs package, which reads public search engines' pages."""

import asyncio

from workers.fetch.outbound import service_proxy
from workers.fetch.pace import pace_of
from workers.llm.services import safe_detail
from workers.search.hits import FEWEST_BELIEVED, Hit, SearchIncomplete, SearchUnavailable, web_hits

TIMEOUT = 15
INTERVAL = 1.0  # seconds between searches: the engines block bursts
_AN_ENGINE = "https://duckduckgo.com"
_ADVICE = "Reword the query, or set SERPER_API_KEY, BRAVE_API_KEY or TAVILY_API_KEY."


class Keyless:
    name = "The keyless search"

    def __init__(self, proxy: str | None = None) -> None:
        self._proxy = service_proxy(_AN_ENGINE, proxy)
        self._pace = pace_of(self.name, INTERVAL)

    async def search(self, query: str, limit: int) -> list[Hit]:
        await self._pace.wait_for_turn()
        hits = await asyncio.to_thread(self._search, query, max(limit, FEWEST_BELIEVED))
        # ddgs does not say which engines turned it away.
        if len(hits) < FEWEST_BELIEVED:
            message = f"{self.name} found only {len(hits)}, and may be blocked by some engines. {_ADVICE}"
            raise SearchIncomplete(message, hits[:limit])
        return hits[:limit]

    def _search(self, query: str, limit: int) -> list[Hit]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        # Its HTTP client reads the system's certificates and SSL_CERT_FILE by itself.
        engines = DDGS(proxy=self._proxy, timeout=TIMEOUT)
        try:
            results = engines.text(query, max_results=limit)
        except DDGSException as error:
            # Engines that turn a robot away are reported as "No results found" too, so that is not believed.
            detail = safe_detail(str(error), "", None, self._proxy)
            raise SearchUnavailable(
                f"{self.name} got nothing ({detail}), and may be blocked. {_ADVICE}"
            ) from None
        return web_hits(results, self.name, url="href", snippet="body")
