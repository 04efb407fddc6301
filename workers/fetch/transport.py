"""Connections to sites, with the private-address rule built in."""

import asyncio
import socket
import ssl
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from workers.addresses import origin
from workers.fetch.networks import is_private
from workers.fetch.outbound import page_proxy, tls_context
from workers.fetch.scope import private_address
from workers.page import FetchFailed


class PassingFault(Exception):
    """Asking again may help. The message is the reason that the retry is counted under."""


class _NotPublic(OSError):
    pass


class _Route(NamedTuple):
    session: aiohttp.ClientSession
    proxy: str | None
    tls: ssl.SSLContext | bool


class Transport:
    """Only `named_hosts` may be on private networks. Errors have fixed wording, to keep secrets out."""

    def __init__(self, named_hosts: Collection[str], proxy: str | None) -> None:
        self._named_hosts = named_hosts
        self._proxy = proxy
        self._routes: dict[str, _Route] = {}
        # Two pools, so that a connection made for a named host never serves another.
        self._trusting = _session(public_only=False)
        self._guarded = _session(public_only=True)

    async def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> aiohttp.ClientResponse:
        """The response, with its body unread. `url` is sent as it is. Raises PassingFault or FetchFailed."""
        try:
            address, site = URL(url, encoded=True), origin(url)
            if site not in self._routes:
                self._routes[site] = await self._route(url, address.raw_host or "")
            session, proxy, tls = self._routes[site]
            return await session.request(
                method, address, headers=headers, data=body, allow_redirects=False, proxy=proxy, ssl=tls
            )
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise _translated(url, error) from error

    async def close(self) -> None:
        await self._trusting.close()
        await self._guarded.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context()

    async def _route(self, url: str, host: str) -> _Route:
        proxy = page_proxy(url, self._proxy)
        encrypted = any(origin(hop).startswith("https:") for hop in (url, proxy or ""))
        tls = self._tls if encrypted else True
        if host in self._named_hosts:
            return _Route(self._trusting, proxy, tls)
        if proxy is None:
            return _Route(self._guarded, None, tls)
        # The proxy makes the connection, so the name is all that can be checked.
        if await _resolves_privately(host):
            raise FetchFailed(url, private_address(host), "refused")
        return _Route(self._trusting, proxy, tls)


async def next_chunk(response: aiohttp.ClientResponse) -> bytes:
    """More of the body, still compressed. Empty at its end."""
    try:
        return await response.content.readany()
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
        raise PassingFault("body cut short") from error


def _session(*, public_only: bool) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=256,
        resolver=aiohttp.ThreadedResolver(),
        socket_factory=_public_socket if public_only else None,
    )
    return aiohttp.ClientSession(
        connector=connector,
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        max_field_size=65_536,
        middlewares=[_no_hidden_retry],
    )


async def _no_hidden_retry(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp would repeat a dropped request at once, uncounted and outside the host's rate."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise PassingFault("connection reset") from error


def _public_socket(address_info: tuple[Any, ...]) -> socket.socket:
    """Sees the very address about to be connected to, so a name cannot change after it is checked."""
    family, kind, protocol, _, address = address_info
    if is_private(address[0]):
        raise _NotPublic("private address")
    return socket.socket(family, kind, protocol)


async def _resolves_privately(host: str) -> bool:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False  # behind a proxy, outside names often do not resolve
    return any(is_private(str(address[0])) for *_, address in found)


def _translated(url: str, error: Exception) -> PassingFault | FetchFailed:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            advice = "if a private authority signed it, add that to the system's store or to SSL_CERT_FILE"
            return FetchFailed(url, f"its TLS certificate is not valid or not trusted; {advice}")
        case aiohttp.ClientSSLError():
            return FetchFailed(url, "its TLS handshake failed")
        case aiohttp.ClientHttpProxyError(status=status):
            reason = f"HTTP {status} from the proxy"
            return PassingFault(reason) if status in (502, 503, 504) else FetchFailed(url, reason)
        case aiohttp.ClientProxyConnectionError():
            return PassingFault("cannot connect to the proxy")
        case aiohttp.ClientConnectorError(os_error=_NotPublic()):
            return FetchFailed(url, private_address(error.host), "refused")
        case aiohttp.ClientConnectorError(os_error=socket.gaierror(errno=code)) if code != socket.EAI_AGAIN:
            return FetchFailed(url, "there is no host of that name")
        case aiohttp.ClientConnectorError():
            return PassingFault("cannot connect")
        case ValueError():
            return FetchFailed(url, "the address is malformed", "refused")
        case aiohttp.ClientResponseError():
            return PassingFault("malformed reply")
    return PassingFault("connection reset")
