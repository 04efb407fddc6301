"""One request, within its host's limits, repeated while that can help."""

import asyncio
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http.cookiejar import CookieJar
from typing import NamedTuple

import httpx

from workers.web import limits
from workers.web.addresses import host_of, origin
from workers.web.bodies import CutShort, inflate
from workers.web.networks import is_loopback
from workers.web.page import FetchFailed, too_large
from workers.web.scope import Scope, private_address
from workers.web.settings import USER_AGENT, Stats, WebSettings
from workers.web.transport import Hopeless, PrivateAddress, Transport
from workers.web.walls import is_challenge

LONGEST_WAIT = 120.0  # that a Retry-After is sat out
SLOWEST_BYTES_PER_SECOND = 10_000  # a slower body runs out of time
LOSSES_BEFORE_NO_RETRIES = 10  # in a row: the host is down, and the run should end soon and say so

_LONGEST_BACKOFF = 8.0
_OVERLOADED = (429, 503)
_PASSING = frozenset({408, 425, 429, *range(500, 600)}) - {501, 505}
_HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/html, */*;q=0.8", "Accept-Encoding": "gzip"}


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]  # names in lower case
    body: bytes


class Sent(NamedTuple):
    """What a page in the browser sends with a request."""

    method: str
    headers: Mapping[str, str]  # names in lower case
    body: bytes | None = None


@dataclass
class _Site:
    limiter: limits.HostLimiter
    headers: httpx.Headers
    first_backoff: float
    cookies: httpx.Cookies  # those that it set
    losses: int = 0
    closed_until: float = 0.0
    rest: float = 0.0  # how long it is closed after each request


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        pass


class _Client(httpx.AsyncClient):
    # Cookies are kept per origin. httpx's own jar would also cost a fifth of each request's CPU.
    cookies = _NoCookies()  # type: ignore[override]


class Requester:
    def __init__(self, scope: Scope, settings: WebSettings, hosts: limits.HostLimits, stats: Stats) -> None:
        self._scope = scope
        self._settings = settings
        self._hosts = hosts
        self._stats = stats
        self._sites: dict[str, _Site] = {}
        self._client = _Client(transport=Transport(scope.named_hosts, settings.proxy), trust_env=False)

    def obey_delay(self, url: str, seconds: float) -> None:
        """Keep to a Crawl-delay. One that is too long to sit out allows a single request."""
        site = self._site(url)
        if seconds > LONGEST_WAIT:
            site.rest = seconds
        else:
            site.limiter.keep_apart(seconds)

    def script_cookies(self, url: str) -> dict[str, str]:
        """The cookies that a site has set and lets its scripts read."""
        return {
            cookie.name: cookie.value or ""
            for cookie in self._site(url).cookies.jar
            if not any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly")))
        }

    async def get(
        self, url: str, conditions: Mapping[str, str] | None = None, sent: Sent | None = None
    ) -> Reply:
        """The site's answer, whatever its status, unless that is a passing fault that does not pass."""
        site = self._site(url)
        doubted: bytes | None = None
        tries = 0
        while True:
            tries += 1
            reply, fault = await self._attempt(url, site, conditions, sent)
            if reply is not None and not fault and _may_be_cut(reply) and reply.body != doubted:
                doubted, fault = reply.body, "body cut short"
            if reply is not None and not fault:
                site.losses = 0
                site.limiter.recover()
                return reply
            pause = min(site.first_backoff * 2 ** min(tries - 1, 10), _LONGEST_BACKOFF)
            retries = self._settings.retries if site.losses < LOSSES_BEFORE_NO_RETRIES else 0
            if reply is not None and reply.status in _OVERLOADED:
                pause = max(pause, _retry_after(reply.headers))
                if pause > LONGEST_WAIT:
                    site.closed_until = time.monotonic() + pause
                    raise _come_back_later(url, pause)
                site.limiter.slow_down(pause)
                retries *= 2 if reply.status == 429 else 1
            # The second look at a doubted body is no retry of a failure.
            if tries > retries + (doubted is not None):
                site.losses += 1
                raise FetchFailed(url, f"{fault}, after {tries} {'try' if tries == 1 else 'tries'}")
            self._stats.retries[fault] += 1
            await asyncio.sleep(pause * random.uniform(1, 1.25))

    async def close(self) -> None:
        await self._client.aclose()

    async def _attempt(
        self, url: str, site: _Site, conditions: Mapping[str, str] | None, sent: Sent | None
    ) -> tuple[Reply | None, str]:
        """The reply, if any, and the passing fault, if any."""
        try:
            async with site.limiter:
                if (closed_for := site.closed_until - time.monotonic()) > 0:
                    raise _come_back_later(url, closed_for)
                site.closed_until = time.monotonic() + site.rest
                reply = await self._exchange(self._request(url, site, conditions, sent), site)
            if "content-encoding" in reply.headers and (reply.body or reply.status == 200):
                limit = self._settings.max_body_bytes
                reply = reply._replace(
                    body=inflate(url, reply.body, reply.headers["content-encoding"], limit)
                )
        except TimeoutError:
            return None, "timed out"
        except CutShort:
            return None, "body cut short"
        except PrivateAddress as error:
            raise FetchFailed(url, private_address(str(error)), "refused") from error
        except Hopeless as error:
            raise FetchFailed(url, str(error)) from error
        except (httpx.InvalidURL, UnicodeError) as error:
            raise FetchFailed(
                url, "the address, or one that it redirects to, is malformed", "refused"
            ) from error
        except httpx.TransportError as error:
            return None, str(error).partition(":")[0]
        passing = reply.status in _PASSING and not is_challenge(reply.headers, reply.body)
        return reply, f"HTTP {reply.status}" if passing else ""

    def _request(
        self, url: str, site: _Site, conditions: Mapping[str, str] | None, sent: Sent | None
    ) -> httpx.Request:
        if sent is None:
            request = httpx.Request("GET", url, headers=site.headers)
        else:
            request = httpx.Request(sent.method, url, headers=_joined(sent, site), content=sent.body)
        if conditions:
            request.headers.update(conditions)
        if site.cookies or self._scope.login:
            given = request.headers.pop("Cookie", "").split(";")
            if self._scope.login:
                saved = self._scope.login.cookies_for(origin(url))
                given += [f"{c.name}={c.value}" for c in saved if request.url.path.startswith(c.path)]
            site.cookies.set_cookie_header(request)
            # A cookie that the site has renewed replaces the user's.
            pairs = [pair.strip() for pair in given + request.headers.pop("Cookie", "").split(";")]
            if cookies := {pair.partition("=")[0]: pair for pair in pairs if pair}:
                request.headers["Cookie"] = "; ".join(cookies.values())
        return request

    async def _exchange(self, request: httpx.Request, site: _Site) -> Reply:
        timeout, limit = self._settings.timeout, self._settings.max_body_bytes
        clock = asyncio.get_running_loop().time
        self._stats.requests += 1
        started = clock()
        async with asyncio.timeout_at(started + timeout) as deadline:
            response = await self._client.send(request, stream=True)
            try:
                headers = dict(response.headers.items())
                if "set-cookie" in headers:
                    site.cookies.extract_cookies(response)
                announced = headers.get("content-length", "")
                expected = int(announced) if announced.isdecimal() else 0
                if expected > limit:
                    raise too_large(str(request.url), limit)
                chunks, size = [], 0
                async for chunk in response.aiter_raw():
                    chunks.append(chunk)
                    size += len(chunk)
                    if size > limit:
                        raise too_large(str(request.url), limit)
                    if size != expected and not deadline.expired():
                        earned = started + size / SLOWEST_BYTES_PER_SECOND
                        deadline.reschedule(min(clock(), earned) + timeout)
            finally:
                await response.aclose()
        return Reply(response.status_code, headers, b"".join(chunks))

    def _site(self, url: str) -> _Site:
        name = origin(url)
        if name not in self._sites:
            settings, host = self._settings, host_of(name)
            own = host in self._scope.named_hosts and is_loopback(host)
            rate = settings.rate or (None if own else limits.POLITE_RATE)
            concurrency = settings.concurrency or (
                limits.LOOPBACK_CONCURRENCY if own else limits.POLITE_CONCURRENCY
            )
            headers = httpx.Headers(_HEADERS)
            if name in self._scope.credited_origins:
                headers.update({name: value.strip() for name, value in settings.headers.items()})
                cookies = [headers.get("Cookie"), *map("=".join, settings.cookies.items())]
                if any(cookies):
                    headers["Cookie"] = "; ".join(filter(None, cookies))
            limiter = self._hosts.limiter(name, rate, concurrency)
            jar = httpx.Cookies(self._scope.cookie_jars.setdefault(name, CookieJar()))
            self._sites[name] = _Site(limiter, headers, first_backoff=0.05 if own else 0.5, cookies=jar)
        return self._sites[name]


def _joined(sent: Sent, site: _Site) -> httpx.Headers:
    """A script's headers, under the user's and rowcall's own."""
    headers = httpx.Headers(sent.headers, encoding="utf-8")
    headers.update(site.headers)
    headers["Accept"] = sent.headers.get("accept", "*/*")
    if "cookie" in sent.headers and "cookie" in site.headers:
        headers["Cookie"] = f"{sent.headers['cookie']}; {site.headers['cookie']}"
    return headers


def _may_be_cut(reply: Reply) -> bool:
    """With no stated length, a dropped connection looks like the end. Such a page must come twice alike."""
    if reply.status != 200 or reply.headers.keys() & {
        "content-length",
        "transfer-encoding",
        "content-encoding",
    }:
        return False
    body = reply.body.lower()
    return b"<html" in body[:1024] and b"</html" not in body and b"</body" not in body


def _retry_after(headers: Mapping[str, str]) -> float:
    text = headers.get("retry-after", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    when, now = parsedate_tz(text), parsedate_tz(headers.get("date", ""))
    try:
        # The site's own clock is the one that its date is meant by.
        return mktime_tz(when) - (mktime_tz(now) if now else time.time()) if when else 0.0
    except (ValueError, OverflowError):
        return 0.0


def _come_back_later(url: str, seconds: float) -> FetchFailed:
    return FetchFailed(url, f"the site asks for a pause of {seconds:.0f} s; run the same command after that")
