"""Search with no key, through the ddgs package, which reads public search engines' pages."""

import asyncio

from workers.fetch.outbound import service_proxy
from workers.fetch.pace import pace_of
from workers.llm.services import safe_detail
from workers.search.hits import FEWEST_BELIEVED, Hit, SearchIncomplete, SearchUnavailable, web_hits
from workers.search.site_filter import is_on_site, with_operator

TIMEOUT = 15
INTERVAL = 1.0  # seconds between searches: the engines block bursts
_AN_ENGINE = "https://duckduckgo.com"
_ADVICE = "Reword the query, or set SERPER_API_KEY, BRAVE_API_KEY or TAVILY_API_KEY."


class Keyless:
    name = "The keyless search"

    def __init__(self, proxy: str | None = None) -> None:
        self._proxy = service_proxy(_AN_ENGINE, proxy)
        self._pace = pace_of(self.name, INTERVAL)

    async def search(self, query: str, limit: int, page: int = 1, site: str = "") -> list[Hit]:
        await self._pace.wait_for_turn()
        asked = with_operator(query, site)
        found = await asyncio.to_thread(self._search, asked, max(limit, FEWEST_BELIEVED), page)
        hits = [hit for hit in found if is_on_site(hit.url, site)]
        # ddgs does not say which engines turned it away.
        if len(found) < FEWEST_BELIEVED:
            message = f"{self.name} found only {len(found)}, and may be blocked by some engines. {_ADVICE}"
            raise SearchIncomplete(message, hits[:limit])
        return hits[:limit]

    def _search(self, query: str, limit: int, page: int) -> list[Hit]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        # Its HTTP client reads the system's certificates and SSL_CERT_FILE by itself.
        engines = DDGS(proxy=self._proxy, timeout=TIMEOUT)
        try:
            results = engines.text(query, max_results=limit, page=page)
        except DDGSException as error:
            # Engines that turn a robot away are reported as "No results found" too, so that is not believed.
            detail = safe_detail(str(error), "", None, self._proxy)
            raise SearchUnavailable(
                f"{self.name} got nothing ({detail}), and may be blocked. {_ADVICE}"
            ) from None
        return web_hits(results, self.name, url="href", snippet="body")
