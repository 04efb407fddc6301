"""Every request of a page in the browser, answered through rowcall's own client and under its rules."""

import html
from collections.abc import MutableMapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from playwright.async_api import BrowserContext, Error, Request, Route, WebSocket

from workers.addresses import file_host, normalise, origin
from workers.fetch.guard.action_addresses import asks_for_rows, body_acts, without_view
from workers.fetch.local import read_local
from workers.fetch.remote import Remote
from workers.fetch.requester import Reply, Sent
from workers.fetch.scope import Scope, is_local
from workers.page import FailureKind, FetchFailed, Page

# Scripts may not fetch file: addresses, so local files are shown under a site that does not exist.
LOCAL_SITE = "https://local-files.invalid"

_ASSETS = ("script", "stylesheet")
_DATA = ("xhr", "fetch")
_ASSET_BYTES = 128 * 1024 * 1024  # kept in memory for a run's other pages
_NOT_SENT = frozenset(["host", "connection", "content-length", "accept-encoding", "user-agent"])
_NOT_SHOWN = frozenset(["content-length", "content-encoding", "transfer-encoding", "set-cookie", "link"])


def shown_address(url: str) -> str:
    if not is_local(url):
        return url
    # The machine of a Windows share goes into the path.
    return LOCAL_SITE + url.removeprefix("file:" if file_host(url) else "file://")


def real_address(url: str) -> str:
    return with_real_addresses(url) if origin(url) == LOCAL_SITE else url


def with_real_addresses(text: str) -> str:
    return text.replace(f"{LOCAL_SITE}//", "file://").replace(LOCAL_SITE, "file://")


class Press(NamedTuple):
    is_plain: bool  # the control's words or role say that it shows rows
    page_number: int | None = None  # that it turns to


class _HeldBack(FetchFailed):
    """A request that may change something on the site."""


class Traffic:
    def __init__(
        self, page: Page, scope: Scope, remote: Remote, assets: MutableMapping[str, Reply], limit: int
    ) -> None:
        self._page = page
        self._scope = scope
        self._remote = remote
        self._assets = assets
        self._limit = limit
        self.navigations = 0
        self.in_flight = 0
        self.count = 0
        self.may_navigate = True
        self.lost_data: list[FetchFailed] = []  # what the page asked its own site for, in vain
        self.lost_others: list[FetchFailed] = []
        self.data: list[Page] = []  # replies that could be had again without a browser
        self.held_back: FetchFailed | None = None  # a request that was not sent since the last press
        self._press: Press | None = None
        self._usual: set[tuple[str, str]] = set()  # methods and addresses that the page used before any press

    async def attach(self, context: BrowserContext) -> None:
        self._context = context
        await self._share_cookies()
        await context.route("**/*", self._answer)
        context.on("page", lambda tab: tab.on("websocket", self._note_socket))

    def is_own(self, url: str) -> bool:
        return origin(url) == origin(self._page.url) or self._scope.on_sources(url)

    def expect(self, press: Press) -> None:
        """From now on, requests are rowcall's doing."""
        self._press, self.held_back = press, None

    async def _answer(self, route: Route, request: Request) -> None:
        kind = request.resource_type
        # The page may have been closed, or may have dropped the request, in the meantime.
        with suppress(Error):
            if kind not in ("document", *_ASSETS, *_DATA) or request.method not in ("GET", "POST"):
                return await route.abort()
            url = real_address(request.url)
            if kind == "document" and request.frame.parent_frame and not self.is_own(url):
                return await route.abort()  # another site's frame stays a link
            self.in_flight += 1
            self.count += 1
            try:
                reply = await self._reply(url, request)
                await route.fulfill(status=reply.status, headers=_shown(reply), body=reply.body)
            except _HeldBack as failure:
                # Most such requests bring no rows, so the page is not yet cut short.
                self.lost_others.append(failure)
                if self.is_own(url):
                    self.held_back = failure
                    self._scope.link_guard.held_back.add(failure.url)
                await route.abort("aborted")
            except FetchFailed as failure:
                self._note(failure, kind)
                await route.abort("aborted")
            finally:
                self.in_flight -= 1

    async def _reply(self, url: str, request: Request) -> Reply:
        kind = request.resource_type
        if kind == "document" and request.frame.parent_frame is None:
            if not self.may_navigate or request.frame.page is not self._context.pages[0]:
                return Reply(204, {}, b"")
            self.navigations += 1
            if self.navigations == 1:
                return Reply(200, {"content-type": "text/html; charset=utf-8"}, self._page.text.encode())
        # A script may have taken the tab to another site, which must not pass for the first.
        shown = real_address(self._context.pages[0].url)
        asker = shown if origin(shown) and origin(shown) != origin(self._page.url) else self._page.url
        if refusal := self._scope.script_refusal(url, asker):
            raise FetchFailed(url, refusal, "refused")
        if kind in _ASSETS and url in self._assets:
            return self._assets[url]
        sent = await self._sent(url, request)
        if refusal := self._action_refusal(url, sent, kind):
            raise _HeldBack(url.partition("?")[0], refusal, "refused")
        final, reply = await self._exchange(url, sent, asker)
        if kind == "document" and final != normalise(url):
            # The browser would follow a real redirect by itself, and get nowhere.
            onward = f'<meta http-equiv="refresh" content="0;url={html.escape(shown_address(final))}">'
            return Reply(200, {"content-type": "text/html"}, onward.encode())
        if reply.status >= 400:
            self._note(FetchFailed(url, f"HTTP {reply.status}", _kind_of(reply.status)), kind)
        elif kind in _ASSETS and sum(len(kept.body) for kept in self._assets.values()) < _ASSET_BYTES:
            self._assets[url] = reply
        elif kind in _DATA and _needs_no_browser(sent) and not self._holds_secret(final):
            self.data.append(Page(final, reply.body, reply.headers.get("content-type", "")))
        return reply

    def _action_refusal(self, url: str, sent: Sent, kind: str) -> str | None:
        if is_local(url) or (kind in _ASSETS and url.partition("?")[0].endswith((".js", ".mjs", ".css"))):
            return None
        guard = self._scope.link_guard
        if refusal := guard.request_refusal(url, self._page.url):
            return refusal
        body = (sent.body or b"").decode(errors="replace")
        if body_acts(body) or sent.headers.get("x-http-method-override", "GET").upper() != "GET":
            return "it may change something on the site: what it sends names an action"
        press, request = self._press, (sent.method, without_view(url))
        if press is None:
            self._usual.add(request)
            return None
        is_plain = (press.is_plain and sent.method == "GET") or request in self._usual
        if is_plain or not guard.is_logged_in(url) or asks_for_rows(url, body, press.page_number):
            return None
        return "it would be sent with your credentials, and nothing shows that it only asks for rows"

    def _holds_secret(self, url: str) -> bool:
        """Such an address must not become a cell's source."""
        return bool(self._scope.login and self._scope.login.is_quoted_in(unquote(url)))

    async def _exchange(self, url: str, sent: Sent, asker: str) -> tuple[str, Reply]:
        if is_local(url):
            file = read_local(url, self._scope, self._limit, ())
            return normalise(url), Reply(200, {"content-type": file.content_type}, file.body)
        final, reply = await self._remote.relay(url, sent, asker)
        if "set-cookie" in reply.headers:
            await self._share_cookies()
        return final, reply

    async def _sent(self, url: str, request: Request) -> Sent:
        headers = {
            name: value
            for name, value in (await request.all_headers()).items()
            if name not in _NOT_SENT and not name.startswith((":", "sec-ch-"))
        }
        if origin(url) != origin(self._page.url):
            headers.pop("cookie", None)  # a browser shares them between ports; rowcall does not
        return Sent(request.method, headers, request.post_data_buffer)

    async def _share_cookies(self) -> None:
        """Scripts read cookies, such as a token that they must send back."""
        if not is_local(self._page.url):
            for name, value in self._remote.script_cookies(self._page.url).items():
                with suppress(Error):  # one that Chromium would not have taken from the site either
                    await self._context.add_cookies(
                        [{"name": name, "value": value, "url": origin(self._page.url)}]
                    )

    def _note_socket(self, socket: WebSocket) -> None:
        self._note(FetchFailed(socket.url, "rowcall opens no WebSockets", "refused"), "websocket")

    def _note(self, failure: FetchFailed, kind: str) -> None:
        # A script's query can hold a token from the user's login.
        failure = FetchFailed(failure.url.partition("?")[0], failure.reason, failure.kind)
        if kind in ("document", *_DATA) and self.is_own(failure.url):
            self.lost_data.append(failure)
        elif kind != "stylesheet":
            self.lost_others.append(failure)


def _kind_of(status: int) -> FailureKind:
    return "missing" if status in (404, 410) else "blocked" if status in (401, 403) else "unreachable"


def _needs_no_browser(sent: Sent) -> bool:
    keys = (name for name in sent.headers if name == "authorization" or name.startswith("x-"))
    return sent.method == "GET" and not any(keys)


def _shown(reply: Reply) -> dict[str, str]:
    headers = {name: value for name, value in reply.headers.items() if name not in _NOT_SHOWN}
    # Without this header, Playwright adds one that lets any site read the reply.
    return {"access-control-allow-origin": "https://nobody.invalid"} | headers
