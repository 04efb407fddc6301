"""Search services with a JSON API: each one's dialect, over one request loop."""

import asyncio
import json
import random
import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import httpx

from workboard.errors import BadInput
from workers.fetch.headers import retry_after
from workers.fetch.outbound import client_options
from workers.fetch.pace import pace_of
from workers.llm.prompt import encodable
from workers.llm.services import key_from, safe_detail, shown_host
from workers.search.hits import FEWEST_BELIEVED, Hit, SearchIncomplete, SearchUnavailable, web_hits

TIMEOUT = 30.0
RETRIES = 3
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 30.0
_MARGIN = 1.1  # requests arrive less evenly than they leave
_PASSING = frozenset({429, 500, 502, 503, 504})


class Service(ABC):
    name: ClassVar[str]
    key_variable: ClassVar[str] = ""
    home: ClassVar[str] = ""
    path: ClassVar[str] = "/search"
    url_field: ClassVar[str] = "url"
    snippet_field: ClassVar[str] = "content"
    first_interval: ClassVar[float] = 0.0  # seconds between requests, until the service says otherwise

    def __init__(self, base_url: str | None = None, proxy: str | None = None) -> None:
        self._key = key_from(self.key_variable) if self.key_variable else ""
        if not base_url and not self.home:
            raise BadInput(f"{self.name} needs the address of your server. Give it as the search URL.")
        if not base_url and not self._key:
            raise BadInput(f"Searching with {self.name} needs a key. Set {self.key_variable}.")
        self._url = (base_url or self.home).rstrip("/").removesuffix(self.path) + self.path
        self._given_url = base_url
        self._connection = client_options(self._url, proxy)
        self._pace = pace_of(self._url, self.first_interval)

    @abstractmethod
    def _request(self, query: str, limit: int) -> dict[str, Any]:
        """The arguments of an HTTP request, less its address."""

    @abstractmethod
    def _results(self, reply: dict[str, Any]) -> object:
        """The reply's list of results. Anything else means that this is not the service's reply."""

    def _silent_engines(self, reply: dict[str, Any]) -> object:
        """The engines behind the service that did not answer, if it has any."""
        return None

    def _read_limits(self, response: httpx.Response) -> float | None:
        """The seconds that the service asks to be left alone for, if it says."""
        return retry_after(response.headers)

    def _advice(self, response: httpx.Response) -> str:
        match response.status_code:
            case 400 | 413 | 414 | 422:
                return "Reword the query."
            case 401 | 403 if self.key_variable:
                return f"Check {self.key_variable}."
            case 402 | 432 | 433:
                return "Check the account's credit."
            case 407:
                return "Check the proxy's user name and password."
            case 429:
                return "Try again later, or check the account's quota."
            case status if status >= 500:
                return "Try again later."
        return "Check the service's name and address."

    async def search(self, query: str, limit: int) -> list[Hit]:
        response = await self._send(self._request(encodable(query), limit))
        if not response.is_success:
            detail = self._safe(_complaint(response))
            raise self._failure(f"answered {response.status_code} ({detail})", self._advice(response))
        reply = _json(response)
        if not isinstance(reply, dict) or not isinstance(results := self._results(reply), list):
            raise self._failure("did not answer with search results", "Check the service's name and address.")
        hits = web_hits(results, self.name, url=self.url_field, snippet=self.snippet_field)
        if len(hits) < FEWEST_BELIEVED and (silent := self._silent_engines(reply)):
            what = f"got no answer from some engines ({self._safe(str(silent))})"
            raise SearchIncomplete(str(self._failure(what, "Try again later.")), hits[:limit])
        return hits[:limit]

    async def _send(self, request: dict[str, Any]) -> httpx.Response:
        # Redirects are not followed: the key's header would go along.
        async with httpx.AsyncClient(timeout=TIMEOUT, **self._connection) as client:
            for attempt in range(RETRIES + 1):
                await self._pace.wait_for_turn()
                response = await self._exchange(client, request)
                pause = self._read_limits(response)
                if response.status_code not in _PASSING:
                    self._pace.recover()
                    break
                if pause is None:
                    pause = FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5)
                if attempt == RETRIES or pause > LONGEST_PAUSE:
                    break
                if response.status_code == 429:
                    self._pace.slow_down(pause)
                else:
                    await asyncio.sleep(pause)
        return response

    async def _exchange(self, client: httpx.AsyncClient, request: dict[str, Any]) -> httpx.Response:
        try:
            async with asyncio.timeout(TIMEOUT):
                return await client.request(url=self._url, **request)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            detail = self._safe(str(error)) or "timed out"
            way = "the proxy" if self._connection["proxy"] else "the network"
            raise self._failure(f"cannot be reached ({detail})", f"Check the address and {way}.") from None

    def _safe(self, text: str) -> str:
        return safe_detail(text, self._key, self._given_url, self._connection["proxy"])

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

    def _advice(self, response: httpx.Response) -> str:
        # It has the one status for an account with no credit and for a query that the plan does not allow.
        if response.status_code == 400:
            return "Unless the account is out of credit, reword the query without quotes or operators."
        return super()._advice(response)


class Brave(Service):
    name = "Brave"
    key_variable = "BRAVE_API_KEY"
    home = "https://api.search.brave.com"
    path = "/res/v1/web/search"
    snippet_field = "description"
    first_interval = _MARGIN * 1.0  # the free plan's

    def _request(self, query: str, limit: int) -> dict[str, Any]:
        query = " ".join(query.split()[:50])[:400]  # it refuses a longer one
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

    def _read_limits(self, response: httpx.Response) -> float | None:
        """Each header lists the plan's windows in one order: a second, then a month."""
        headers = response.headers
        if shortest := re.match(r"([1-9]\d*);w=(\d+)", headers.get("X-RateLimit-Policy", "")):
            self._pace.interval = min(_MARGIN * int(shortest[2]) / int(shortest[1]), LONGEST_PAUSE)
        columns = (headers.get(f"X-RateLimit-{name}", "") for name in ("Limit", "Remaining", "Reset"))
        windows = zip(*(map(int, re.findall(r"\d+", column)) for column in columns), strict=False)
        waits = [reset for limit, remaining, reset in windows if limit and not remaining]
        return max(waits) if waits else super()._read_limits(response)

    def _advice(self, response: httpx.Response) -> str:
        match _json(response):
            case {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}:
                return f"Check {self.key_variable}."
        return super()._advice(response)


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
        return reply.get("results")

    def _silent_engines(self, reply: dict[str, Any]) -> object:
        return reply.get("unresponsive_engines")

    def _advice(self, response: httpx.Response) -> str:
        match response.status_code:
            case 403:
                return "Add json to search.formats in its settings.yml."
            case 429:
                return "Try again later, or turn off server.limiter in its settings.yml."
        return super()._advice(response)
