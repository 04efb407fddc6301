"""The connections behind httpx: aiohttp, for a third of the CPU, with the private-address rule built in."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Collection
from functools import cached_property
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from yarl import URL

from workboard.errors import BadInput
from workers.web.addresses import host_of, origin
from workers.web.networks import is_loopback, is_private


class PrivateAddress(httpx.TransportError):
    """The host turned out to be on a private network."""


class Hopeless(httpx.TransportError):
    """Asking again will not help."""


class _NotPublic(OSError):
    pass


class Transport(httpx.AsyncBaseTransport):
    """Only `named_hosts` may be on private networks. Errors have fixed wording, to keep secrets out."""

    def __init__(self, named_hosts: Collection[str], proxy: str | None) -> None:
        self._named_hosts = named_hosts
        self._proxy = proxy
        self._routes: dict[tuple[str, str], tuple[aiohttp.ClientSession, str | None]] = {}
        # Two pools, so that a connection made for a named host never serves another.
        self._trusting = _session(public_only=False)
        self._guarded = _session(public_only=True)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = URL(str(request.url), encoded=True)
        key = (url.scheme, url.raw_host or "")
        if key not in self._routes:
            self._routes[key] = await self._route(*key)
        session, proxy = self._routes[key]
        try:
            response = await session.request(
                request.method,
                url,
                headers=[(name.decode(), value.decode()) for name, value in request.headers.raw],
                data=request.content or None,
                allow_redirects=False,
                proxy=proxy,
                ssl=self._certificates if url.scheme == "https" else True,
            )
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise _translated(error) from error
        return httpx.Response(response.status, headers=response.raw_headers, stream=_Body(response))

    async def aclose(self) -> None:
        await self._trusting.close()
        await self._guarded.close()

    @cached_property
    def _certificates(self) -> ssl.SSLContext:
        # httpx brings its own roots; aiohttp relies on the system's, which some Pythons cannot find.
        return httpx.create_ssl_context()

    async def _route(self, scheme: str, host: str) -> tuple[aiohttp.ClientSession, str | None]:
        proxy = self._proxy or _environment_proxy(scheme, host)
        if host in self._named_hosts:
            return self._trusting, proxy
        if proxy is None:
            return self._guarded, None
        # The proxy makes the connection, so the name is all that can be checked.
        if await _resolves_privately(host):
            raise PrivateAddress(host)
        return self._trusting, proxy


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            while chunk := await self._response.content.readany():
                yield chunk
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise httpx.ReadError("body cut short") from error

    async def aclose(self) -> None:
        self._response.release()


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
        raise httpx.ReadError("connection reset") from error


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


def _environment_proxy(scheme: str, host: str) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or is_loopback(host) or proxy_bypass(host):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not host_of(origin(proxy)):
        raise BadInput(f"The proxy in the environment is not usable. Set {scheme}_proxy to http://HOST:PORT.")
    return proxy


def _translated(error: Exception) -> httpx.TransportError:
    if isinstance(error, aiohttp.ClientSSLError):
        return Hopeless("its TLS certificate or handshake is not valid")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        passing = error.status in (502, 503, 504)
        return (httpx.ProxyError if passing else Hopeless)(f"HTTP {error.status} from the proxy")
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return httpx.ProxyError("cannot connect to the proxy")
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, _NotPublic):
            return PrivateAddress(error.host)
        if isinstance(error.os_error, socket.gaierror) and error.os_error.errno != socket.EAI_AGAIN:
            return Hopeless("there is no host of that name")
        return httpx.ConnectError("cannot connect")
    if isinstance(error, aiohttp.InvalidURL | UnicodeError):
        return Hopeless("the address is malformed")
    if isinstance(error, aiohttp.ClientResponseError):
        return httpx.RemoteProtocolError("malformed reply")
    return httpx.ReadError("connection reset")
