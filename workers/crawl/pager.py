"""Going through the pages of one list."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Hashable, Iterable
from typing import NamedTuple

from workers.addresses import origin
from workers.crawl.parts import Parts, other_parts
from workers.extract.document import Document
from workers.extract.paging import NextPage, next_pages, same_title
from workers.fetch.forms.addresses import FormAddress
from workers.fetch.forms.pagers import turns
from workers.fetch.pages import Pages
from workers.page import FetchFailed

AHEAD = 4  # numbered pages fetched side by side
EMPTY_PAGES = 3  # in a row, before a list is taken to have ended
NOTICE_LINES = 4  # the most that a page needs to say that the list is over
NOTICE_CHARACTERS = 300
IDLE_PARTS = 2  # that repeat known rows, before a drop-down list is taken for a setting
MAX_PAGES = 10_000  # of one list in one command, unless the user sets a page budget


class _Waiting(NamedTuple):
    number: int
    link: NextPage
    title: str  # of the page that has the link


class _Empty(NamedTuple):
    document: Document
    number: int
    filtered: bool


class Pager:
    """Yields a list's pages with their numbers. It goes on from a page only if told that it had news."""

    def __init__(self, pages: Pages, seen: set[str], on_lost: Callable[[FetchFailed], None]) -> None:
        self._pages = pages
        self._seen = seen
        self._on_lost = on_lost
        self._waiting: dict[str, _Waiting] = {}
        self._asked: set[str] = set()
        self._guessed: set[str] = set()
        self._contents: set[int] = set()
        self._same_list: set[str] = set()
        self._last_full: Document | None = None
        self._just_empty: _Empty | None = None
        self._empty: list[tuple[int, str]] = []  # since then; with no address, there is nothing to report
        self._fetched = 0
        self._number = 1  # of the page in hand, within its part
        self._posted: set[str] = set()
        self._named: set[str] = set()  # pages that a control names by their number
        self._keys: set[int] | None = None  # of the rows so far, if the list may have other parts
        self._part: Document | None = None  # the first page of another part, while it is read
        self._repeats = False  # whether that page had only known rows

    async def walk(
        self, first: Document, asked: str = "", is_start: bool = False
    ) -> AsyncIterator[tuple[int, Document]]:
        """`asked` is the address that gave `first`, and `is_start` says that no link led there."""
        self._keys = set() if first.tree.css_first("select") or "rowcall-form" in asked else None
        last = 0
        async for number, document in self._pages_from(first):
            last = max(last, number)
            yield number, document
        if self._keys is None or self._last_full is None:
            return
        try:
            controls = await other_parts(self._pages, first, asked or first.url, is_start)
        except FetchFailed as failure:
            self._on_lost(failure)
            return
        fruitful = []
        for parts in controls:
            known = len(self._keys)
            async for part in self._first_pages(parts, first):
                before = last
                async for number, document in self._pages_from(part):
                    last = max(last, before + number)
                    yield before + number, document
            if len(self._keys) > known:
                fruitful.append(parts)
        if len(fruitful) > 1:
            reason = "several drop-down lists divide the list, and their combinations were not read"
            self._on_lost(FetchFailed(FormAddress(first.url, "combinations").url, reason, "refused"))

    async def _first_pages(self, parts: Parts, first: Document) -> AsyncIterator[Document]:
        """Of each part in turn, for as long as the control may be more than a setting."""
        control, known, idle = (origin(first.url), parts.control), len(self._keys or ()), 0
        for url in parts.urls:
            if control in self._pages.settings_lists:
                return
            if url in self._seen:
                continue
            try:
                part = await self._pages.open(url)
            except FetchFailed as failure:
                if parts.is_certain or failure.kind != "missing" or len(self._keys or ()) > known:
                    self._on_lost(failure)
                continue
            if part.url in self._seen:
                continue
            self._part, self._repeats = part, part.language != first.language and bool(part.language)
            self._last_full, self._empty = None, []
            if not self._repeats:
                yield part
            idle += self._repeats
            if idle >= IDLE_PARTS and len(self._keys or ()) == known and not parts.is_certain:
                self._pages.settings_lists.add(control)
        if parts.is_certain and idle and len(self._keys or ()) == known:
            self._pages.web.warn(
                f"The other choices of a drop-down list on {first.url} gave the same keys again."
            )

    async def _pages_from(self, first: Document) -> AsyncIterator[tuple[int, Document]]:
        self._seen.add(first.url)
        self._number = 1
        yield 1, first
        while self._waiting:
            wave = sorted(self._waiting.values(), key=lambda each: each.number)[:AHEAD]
            if self._fetched >= MAX_PAGES and self._pages.web.settings.max_pages is None:
                reason = f"its list may never end: {MAX_PAGES:,} pages were fetched, and this one comes next"
                self._on_lost(FetchFailed(wave[0].link.url, reason, "too_large"))
                return
            for waiting, document in zip(wave, await asyncio.gather(*map(self._open, wave)), strict=True):
                del self._waiting[waiting.link.url]
                if document is None:
                    continue
                self._number = waiting.number
                yield waiting.number, document
                if fresh := await self._second_look(waiting.link.url):
                    yield waiting.number, fresh
                if self._just_empty:
                    self._settle(*self._just_empty)
                    self._just_empty = None

    def is_news(self, document: Document, content: Hashable, keys: Iterable[Hashable]) -> bool:
        """False for the same list under another address, which is also how most endless pagers end.

        Another order or currency is no other part of the list: the `keys` of its rows are known.
        """
        digest = hash(content)
        known = digest in self._contents
        self._contents.add(digest)
        if known and document.url in self._named:
            reason = "the pager names this page, but the site answered with an earlier one"
            self._on_lost(FetchFailed(document.url, reason, "missing"))
        if self._keys is not None:
            before = len(self._keys)
            self._keys.update(map(hash, keys))
            if document is self._part and len(self._keys) == before:
                self._repeats = known = True
        return not known

    def is_repeat(self, document: Document) -> bool:
        """Whether a drop-down list led to it, and it has turned out to show known rows."""
        return document is self._part and self._repeats

    def go_on_from(self, document: Document) -> None:
        number = self._number
        for earlier, url in self._empty:
            if url and earlier < number:
                self._lose(url)
        self._last_full, self._empty = document, []
        self._follow(document, number, self._later_pages(document))

    def _later_pages(self, document: Document) -> list[NextPage]:
        links = next_pages(document)
        if any(link.same_list for link in links) or self._pages.is_drawn(document):
            return links
        address = FormAddress.of(document.url)
        offered = turns(document, self._pages.web.link_guard.is_logged_in(document.url))
        for number, turn in sorted(offered.items()):
            if turn.sent is None:
                self._on_lost(FetchFailed(address._replace(page=number).url, turn.refusal, "refused"))
                break
            if turn.sent.is_post:
                # One at a time, since each is sent from the page before it.
                url = address._replace(page=number).url
                self._named.update([url] if turn.is_named else [])
                self._pages.trust([url])
                self._posted.add(url)
                return [*links, NextPage(url, number, True)]
            self._pages.trust([turn.sent.url])
            links.append(NextPage(turn.sent.url, number if turn.is_named else None, True))
        return links

    def found_nothing(self, document: Document, filtered: bool = False) -> None:
        """`filtered` says that the page has records, and none of them is wanted."""
        if self._last_full and document.url in self._same_list:
            self._just_empty = _Empty(document, self._number, filtered)

    async def _second_look(self, url: str) -> Document | None:
        """A passing fault is often served as an ordinary page."""
        if self._just_empty is None or self._just_empty.filtered or url in self._guessed:
            return None
        try:
            fresh = await self._pages.open_again(url)
        except FetchFailed as failure:
            self._on_lost(failure)
            self._just_empty = None
            return None
        if fresh:
            self._just_empty = None
        return fresh

    def _settle(self, document: Document, number: int, filtered: bool) -> None:
        """A later page with no records is the list's end, unless it holds other matter or rows follow."""
        if self._last_full is None or document.url in self._guessed:
            return
        lines = set(document.visible_text.split("\n")) - set(self._last_full.visible_text.split("\n"))
        wordy = sum(any(map(str.isalpha, line)) for line in lines) > NOTICE_LINES
        lost = not filtered and (wordy or not same_title(self._last_full.title, document.title))
        if lost:
            self._lose(document.url)
        self._empty.append((number, "" if lost or filtered else document.url))
        if len(self._empty) >= EMPTY_PAGES:
            return
        links = self._later_pages(document)
        if document.url in self._posted:
            if document.url in self._named and not (lost or filtered):
                self._lose(document.url)
            self._follow(document, number, links)
            return
        # An apology has no pager, and only the page after it can show that the list goes on.
        if not (links or self._waiting or filtered) and (
            guess := _following(document.url, self._last_full.url)
        ):
            self._guessed.add(guess)
            self._pages.trust([guess])  # it differs from a page of the list only by its number
            links = [NextPage(guess, None, True)]
        self._follow(document, number, links)

    def _lose(self, url: str) -> None:
        self._on_lost(
            FetchFailed(url, "it is a page of the list, but no row could be read from it", "missing")
        )

    def _follow(self, document: Document, number: int, links: list[NextPage]) -> None:
        for link in links:
            if link.url in self._seen or link.url in self._asked:
                if document is self._part and link.number == 2 and not FormAddress.of(document.url).is_plain:
                    reason = "its later pages have the same addresses as those of another choice"
                    self._on_lost(
                        FetchFailed(FormAddress.of(document.url)._replace(page=2).url, reason, "refused")
                    )
                continue
            if link.url in self._posted:
                self._asked.add(link.url)
                self._waiting[link.url] = _Waiting(link.number or number + 1, link, document.title)
            elif link.same_list and (refusal := self._pages.link_refusal(link.url, document.url)):
                self._asked.add(link.url)
                self._on_lost(FetchFailed(link.url, refusal.reason, "refused"))
            elif self._pages.may_follow(link.url, document.url):
                self._asked.add(link.url)
                self._waiting[link.url] = _Waiting(link.number or number + 1, link, document.title)

    async def _open(self, waiting: _Waiting) -> Document | None:
        number, link, title = waiting
        self._fetched += not self._pages.web.store.has(link.url)
        try:
            document = await self._pages.open(link.url)
            is_foreign = not (link.same_list or same_title(title, document.title))
            if is_foreign and (number > 2 or len(document.visible_text) < NOTICE_CHARACTERS):
                document = await self._pages.open_again(link.url) or document
        except FetchFailed as failure:
            is_beside_the_list = failure.kind == "missing" and not (link.same_list or link.says_next)
            if link.url not in self._guessed and not is_beside_the_list:
                self._on_lost(failure)
            return None
        if document.url in self._seen or not (link.same_list or same_title(title, document.title)):
            return None
        self._seen.update((link.url, document.url))
        if link.same_list:
            self._same_list.add(document.url)
        return document


def _following(url: str, previous: str) -> str | None:
    """The address one step further than `previous` and `url`, as `?page=5` after `?page=3` and `?page=4`."""
    parts, before = re.split(r"(\d{1,9})", url), re.split(r"(\d{1,9})", previous)
    if len(parts) == len(before):
        changed = [index for index, pair in enumerate(zip(parts, before, strict=True)) if pair[0] != pair[1]]
        if len(changed) != 1 or not changed[0] % 2:
            return None
        index, step = changed[0], int(parts[changed[0]]) - int(before[changed[0]])
    elif len(parts) == len(before) + 2:
        # A first page has no number: the second is page 2, or starts at an offset of one page's rows.
        index = -2
        step = int(parts[index]) if int(parts[index]) > 2 else 1
    else:
        return None
    parts[index] = str(int(parts[index]) + step).zfill(len(parts[index]))
    return "".join(parts) if step > 0 else None
