"""The headers of one origin's requests, with its cookies, and the headers of its replies."""

import re
import time
from collections.abc import Iterable, Mapping
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.cookiejar import CookieJar
from io import BytesIO
from urllib.parse import quote, urlsplit
from urllib.request import Request
from urllib.response import addinfourl

from workers.fetch.scope import Scope
from workers.fetch.settings import USER_AGENT, WebSettings

# Control characters, and the bytes that aiohttp could not read as UTF-8.
_UNSENDABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f\udc80-\udcff]")


class SiteHeaders:
    """Names are in lower case here, and capitalised only as they are sent."""

    def __init__(self, site: str, scope: Scope, settings: WebSettings) -> None:
        self._site = site
        self._login = scope.login
        self._jar = scope.cookie_jars.setdefault(site, CookieJar())
        self._fixed = {"user-agent": USER_AGENT, "accept": "text/html, */*;q=0.8"}
        self._given_cookies: list[str] = []
        # Some servers know a header only as their manual spells it.
        self._spelling = {name.lower(): name for name in settings.headers}
        if site in scope.credited_origins:
            self._fixed |= {name.lower(): value.strip() for name, value in settings.headers.items()}
            self._given_cookies = self._fixed.pop("cookie", "").split(";")
            self._given_cookies += map("=".join, settings.cookies.items())
        # Headers that were copied from a browser ask for encodings that cannot be unpacked here.
        self._fixed["accept-encoding"] = "gzip"

    def for_request(
        self, url: str, conditions: Mapping[str, str] | None, script: Mapping[str, str] | None
    ) -> dict[str, str]:
        """`script` is what a page in the browser sends. The user's headers and rowcall's own outrank it."""
        headers = {**(script or {}), **self._fixed}
        if script is not None:
            headers["accept"] = script.get("accept", "*/*")
        if conditions:
            headers |= {name.lower(): value for name, value in conditions.items()}
        if cookies := self._cookies(url, headers.pop("cookie", "")):
            headers["cookie"] = cookies
        return {self._spelling.get(name) or name.title(): _sendable(value) for name, value in headers.items()}

    def keep_cookies(self, url: str, set_cookies: Iterable[str]) -> None:
        message = Message()
        for line in set_cookies:
            message["Set-Cookie"] = _sendable(line)
        self._jar.extract_cookies(addinfourl(BytesIO(), message, url), Request(url))  # type: ignore[arg-type]

    def script_cookies(self) -> dict[str, str]:
        return {
            cookie.name: cookie.value or ""
            for cookie in self._jar
            if not any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))
        }

    def _cookies(self, url: str, from_script: str) -> str:
        pairs = from_script.split(";") + self._given_cookies
        if self._login:
            path = urlsplit(url).path
            saved = self._login.cookies_for(self._site)
            pairs += [f"{cookie.name}={cookie.value}" for cookie in saved if path.startswith(cookie.path)]
        if self._jar:
            request = Request(url)
            self._jar.add_cookie_header(request)
            pairs += request.get_header("Cookie", "").split(";")
        # The last of a name holds, so a cookie that the site has renewed replaces the user's.
        by_name = {pair.partition("=")[0]: pair for pair in map(str.strip, pairs) if pair}
        return "; ".join(by_name.values())


def reply_headers(received: Iterable[tuple[str, str]]) -> dict[str, str]:
    """By name in lower case, with repeated headers joined."""
    headers: dict[str, str] = {}
    for name, value in received:
        name, value = name.lower(), _sendable(value)
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a reply asks to be left alone for, if it says."""
    text = headers.get("retry-after", "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    when, now = parsedate_tz(text), parsedate_tz(headers.get("date", ""))
    try:
        # The site's own clock is the one that its date is meant by.
        return mktime_tz(when) - (mktime_tz(now) if now else time.time()) if when else None
    except (ValueError, OverflowError):
        return None


def _sendable(value: str) -> str:
    """aiohttp writes headers in UTF-8 only, so other bytes are percent-encoded, as in an address."""
    return _UNSENDABLE.sub(lambda byte: quote(byte[0], errors="surrogateescape"), value)
