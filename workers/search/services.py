"""Search services with a JSON API: each one's dialect, over one request loop."""

import asyncio
import json
import random
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import httpx

from workboard.errors import BadInput
from workers.models.prompt import encodable
from workers.models.services import key_from, may_use_proxy, safe_detail, shown_host
from workers.search.hits import Hit, SearchUnavailable, web_hits

TIMEOUT = 30.0
RETRIES = 3
FIRST_PAUSE = 1.0  # free plans allow about a request a second
LONGEST_PAUSE = 30.0
_PASSING = frozenset({429, 500, 502, 503, 504})


class Service(ABC):
    name: ClassVar[str]
    key_variable: ClassVar[str] = ""
    home: ClassVar[str] = ""
    path: ClassVar[str] = "/search"
    url_field: ClassVar[str] = "url"
    snippet_field: ClassVar[str] = "content"

    def __init__(self, base_url: str | None = None) -> None:
        self._key = key_from(self.key_variable) if self.key_variable else ""
        if not base_url and not self.home:
            raise BadInput(f"{self.name} needs the address of your server. Give it as the search URL.")
        if not base_url and not self._key:
            raise BadInput(f"Searching with {self.name} needs a key. Set {self.key_variable}.")
        self._url = (base_url or self.home).rstrip("/").removesuffix(self.path) + self.path

    @abstractmethod
    def _request(self, query: str, limit: int) -> dict[str, Any]:
        """The arguments of an HTTP request, less its address."""

    @abstractmethod
    def _results(self, reply: dict[str, Any]) -> object:
        """The reply's list of results. Anything else means that this is not the service's reply."""

    def _advice(self, status: int) -> str:
        if status in _PASSING:
            return "Try again later."
        return f"Check {self.key_variable} and the account's credit."

    async def search(self, query: str, limit: int) -> list[Hit]:
        response = await self._send(self._request(encodable(query), limit))
        if not response.is_success:
            detail = safe_detail(_complaint(response), self._key)
            raise self._failure(
                f"answered {response.status_code} ({detail})", self._advice(response.status_code)
            )
        reply = _json(response)
        results = self._results(reply) if isinstance(reply, dict) else None
        if not isinstance(results, list):
            raise self._failure("did not answer with search results", "Check the service's name and address.")
        return web_hits(results, self.name, url=self.url_field, snippet=self.snippet_field)[:limit]

    async def _send(self, request: dict[str, Any]) -> httpx.Response:
        # Redirects are not followed: the key's header would go along.
        async with httpx.AsyncClient(timeout=TIMEOUT, trust_env=may_use_proxy(self._url)) as client:
            for attempt in range(RETRIES + 1):
                try:
                    async with asyncio.timeout(TIMEOUT):
                        response = await client.request(url=self._url, **request)
                except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
                    detail = safe_detail(str(error), self._key) or "timed out"
                    raise self._failure(
                        f"cannot be reached ({detail})", "Check the address and the network."
                    ) from None
                asked = response.headers.get("Retry-After", "")
                pause = (
                    float(asked) if asked.isdecimal() else FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5)
                )
                if response.status_code not in _PASSING or attempt == RETRIES or pause > LONGEST_PAUSE:
                    break
                await asyncio.sleep(pause)
        return response

    def _failure(self, what: str, advice: str) -> SearchUnavailable:
        return SearchUnavailable(f"{self.name} at {shown_host(self._url)} {what}. {advice}")


def _json(response: httpx.Response) -> object:
    try:
        return json.loads(response.content)
    except ValueError:
        return None


def _complaint(response: httpx.Response) -> str:
    match _json(response):
        case (
            {"message": words}
            | {"detail": {"error": words}}
            | {"error": {"detail": words}}
            | {"error": words}
        ):
            return str(words)
    return response.reason_phrase


class Serper(Service):
    name = "Serper"
    key_variable = "SERPER_API_KEY"
    home = "https://google.serper.dev"
    url_field = "link"
    snippet_field = "snippet"

    def _request(self, query: str, limit: int) -> dict[str, Any]:
        return {
            "method": "POST",
            "headers": {"X-API-KEY": self._key},
            "json": {"q": query, "num": min(limit, 100)},
        }

    def _results(self, reply: dict[str, Any]) -> object:
        return reply.get("organic", [] if "searchParameters" in reply else None)


class Brave(Service):
    name = "Brave"
    key_variable = "BRAVE_API_KEY"
    home = "https://api.search.brave.com"
    path = "/res/v1/web/search"
    snippet_field = "description"

    def _request(self, query: str, limit: int) -> dict[str, Any]:
        return {
            "method": "GET",
            "headers": {"X-Subscription-Token": self._key, "Accept": "application/json"},
            "params": {"q": query, "count": min(limit, 20), "text_decorations": "false"},
        }

    def _results(self, reply: dict[str, Any]) -> object:
        match reply:
            case {"web": {"results": results}}:
                return results
            case {"type": "search"} if not reply.get("web"):
                return []
        return None


class Tavily(Service):
    name = "Tavily"
    key_variable = "TAVILY_API_KEY"
    home = "https://api.tavily.com"

    def _request(self, query: str, limit: int) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        return {"method": "POST", "headers": headers, "json": {"query": query, "max_results": min(limit, 20)}}

    def _results(self, reply: dict[str, Any]) -> object:
        return reply.get("results")


class SearXNG(Service):
    name = "SearXNG"

    def _request(self, query: str, limit: int) -> dict[str, Any]:
        return {"method": "GET", "params": {"q": query, "format": "json"}}

    def _results(self, reply: dict[str, Any]) -> object:
        if not reply.get("results") and (silent := reply.get("unresponsive_engines")):
            raise self._failure(
                f"got no answer from its engines ({safe_detail(str(silent), '')})", "Try again later."
            )
        return reply.get("results")

    def _advice(self, status: int) -> str:
        if status == 403:
            return "Add json to search.formats in its settings.yml."
        return "Try again later." if status in _PASSING else "Check its address."
