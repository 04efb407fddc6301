"""Search with no key, through the ddgs package, which reads public search engines' pages."""

import asyncio

from workers.models.services import safe_detail
from workers.search.hits import Hit, SearchUnavailable, web_hits

TIMEOUT = 15


class Keyless:
    name = "The keyless search"

    async def search(self, query: str, limit: int) -> list[Hit]:
        return await asyncio.to_thread(self._search, query, limit)

    def _search(self, query: str, limit: int) -> list[Hit]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        try:
            results = DDGS(timeout=TIMEOUT).text(query, max_results=limit)
        except DDGSException as error:
            # Engines that turn a robot away are reported as "No results found" too, so that is not believed.
            raise SearchUnavailable(
                f"{self.name} got nothing ({safe_detail(str(error), '')}), and may be blocked. "
                "Reword the query, or set SERPER_API_KEY, BRAVE_API_KEY or TAVILY_API_KEY."
            ) from error
        return web_hits(results, self.name, url="href", snippet="body")[:limit]
