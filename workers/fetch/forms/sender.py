"""Fetching a page that only a form leads to, by doing what its address says."""

import asyncio
import html
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

from w3lib.encoding import html_to_unicode

from workers.addresses import origin
from workers.documents.html import parse_html
from workers.extract.document import Document
from workers.extract.paging import POSTED
from workers.fetch.forms.addresses import SEARCH, FormAddress
from workers.fetch.forms.choices import drop_downs, search, sending
from workers.fetch.forms.pagers import turns
from workers.fetch.forms.submission import Submission
from workers.fetch.requester import Sent
from workers.fetch.scope import Scope
from workers.fetch.store import PageStore
from workers.page import FetchFailed, Page

Exchange = Callable[[str, Sent, str], Awaitable[Page]]  # an address, what is sent there, and from which page


@dataclass
class _Visit:
    """Where one form has been taken. A site may keep that in its session, so requests go one at a time."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    first: Page | None = None
    last: Page | None = None


class FormSender:
    """Forms are sent only from pages of this command: a saved page's hidden fields may have expired."""

    def __init__(self, scope: Scope, store: PageStore, exchange: Exchange, since: float) -> None:
        self._scope = scope
        self._store = store
        self._exchange = exchange
        self._since = since
        self._visits: defaultdict[str, _Visit] = defaultdict(_Visit)

    async def fetch(self, url: str) -> Page:
        """Raises FetchFailed. Only the page that is asked for is saved, and not those on the way."""
        wanted = FormAddress.of(url)
        visit = self._visits[wanted.base]
        async with visit.lock:
            try:
                page = await self._start(visit, wanted)
                while FormAddress.of(page.url).page < wanted.page:
                    page = await self._turn(page, wanted)
            except FetchFailed as failure:
                visit.first = visit.last = None
                raise FetchFailed(url, failure.reason, failure.kind) from None
            visit.last = page
        return self._store.put(page, asked=url)

    async def _start(self, visit: _Visit, wanted: FormAddress) -> Page:
        """The nearest page before the wanted one."""
        if visit.last:
            reached = FormAddress.of(visit.last.url)
            if reached.choice == wanted.choice and reached.page < wanted.page:
                return visit.last
        if visit.first is None or not wanted.choice:
            saved = None if visit.last else self._store.fetched(wanted.base)
            is_fresh = saved is not None and saved.fetched_at >= self._since
            visit.first = (
                saved if saved and is_fresh else await self._exchange(wanted.base, Sent("GET", {}), "")
            )
        if not wanted.choice:
            return replace(visit.first, url=wanted.base)
        document = _document(visit.first)
        sent = self._choice(document, wanted.choice)
        if sent is None:
            raise FetchFailed(wanted.base, "its form offers no such choice that only finds rows", "refused")
        return await self._send(visit.first, sent, wanted._replace(page=1))

    def _choice(self, document: Document, choice: str) -> Submission | None:
        logged_in = self._scope.has_credentials(origin(document.url))
        if choice == SEARCH:
            return search(document, logged_in)
        for drop_down in drop_downs(document):
            for option in filter(None, [*drop_down.options, drop_down.everything]):
                if option.choice == choice:
                    return sending(document, drop_down, option, logged_in)
        return None

    async def _turn(self, page: Page, wanted: FormAddress) -> Page:
        offered = turns(_document(page), self._scope.has_credentials(origin(page.url)))
        number = max((each for each in offered if each <= wanted.page), default=0)
        if not number:
            raise FetchFailed(page.url, "the pager does not lead to this page", "missing")
        if (sent := offered[number].sent) is None:
            raise FetchFailed(page.url, offered[number].refusal, "refused")
        return await self._send(page, sent, wanted._replace(page=number))

    async def _send(self, page: Page, sent: Submission, address: FormAddress) -> Page:
        refusal = self._scope.refusal(sent.url, page.url) or self._scope.link_guard.request_refusal(sent.url)
        if refusal:
            raise FetchFailed(sent.url, refusal, "refused")
        if not sent.is_post:
            reply = await self._exchange(sent.url, Sent("GET", {}), page.url)
            if address.page == 1:
                return reply  # it has an address of its own
        else:
            encoding = html_to_unicode(page.content_type, page.body)[0]
            body = urlencode(sent.fields, encoding=encoding, errors="xmlcharrefreplace").encode()
            headers = {
                "content-type": "application/x-www-form-urlencoded",
                "origin": origin(page.url),
                "referer": address.base,
            }
            reply = await self._exchange(sent.url, Sent("POST", headers, body), page.url)
        # Its links are relative to the address that answered.
        mark = f'<base href="{html.escape(reply.url)}" {POSTED}>'.encode() if reply.is_html else b""
        return Page(address.url, reply.body + mark, reply.content_type, time.time())


def _document(page: Page) -> Document:
    return parse_html(page.url, page.text)
