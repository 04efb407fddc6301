"""Going through one frame as a person would: waiting, scrolling, and pressing what brings more."""

import asyncio
import re
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Error, Frame

from workers.fetch.browser.accumulate import absorb, has_grown, stack
from workers.fetch.browser.traffic import Press, Traffic, real_address
from workers.fetch.browser.tree import Element, Snapshots, with_frames
from workers.fetch.guard.actions import control_acts
from workers.page import FetchFailed

PATIENCE = 4.0  # seconds that a page with no request under way may stay restless or look unfinished
LONGEST_VISIT = 900.0

_QUIET_PULSES = 2
_NAVIGATED = re.compile(r"context was destroyed|navigat|Cannot find context", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"(?:\W(?:page|p)\W?\d+)?/?$")


@dataclass
class Bounds:
    """Shared by a page and its frames."""

    steps: int
    timeout: float
    deadline: float
    cut: str = ""  # why the page may not be all there

    def allow_step(self) -> bool:
        self.steps -= 1
        if self.steps < 0:
            self.cut = "its list went on past the limit on clicks and scrolls; raise --browser-steps"
        elif time.monotonic() > self.deadline:
            self.cut = f"its list went on for more than {LONGEST_VISIT / 60:.0f} minutes"
        else:
            return True
        return False


def _without_number(path: str, number: int) -> str:
    return re.sub(rf"\W(?:{number}|{number - 1})(?:\.\w+)?$", "", path)


def _only_ticked(last: Element, now: Element) -> bool:
    """Whether a clock, say, is all that tells two states apart."""
    return len(last.words) == len(now.words) > 10 and sum(map(str.__ne__, last.words, now.words)) <= 1


class Visit:
    def __init__(self, frame: Frame, traffic: Traffic, bounds: Bounds) -> None:
        self._frame = frame
        self._traffic = traffic
        self._bounds = bounds
        self._snapshots = Snapshots()
        self._restless = False
        self._stays_unfinished = False

    async def arrive(self) -> None:
        await self.settle()
        if await self._press("Consent"):
            await self.settle()

    async def search(self) -> None:
        """Send what has been typed into a search box."""
        before = await self._snapshot()
        self._traffic.expect(Press(is_plain=True))
        await self._frame.page.keyboard.press("Enter")
        await self.settle()
        if (await self._snapshot()).words == before.words and await self._press("Search"):
            await self.settle()

    async def gather(self) -> Element:
        """All that the frame has to show."""
        frames = await self._frames()
        labels: list[str] = await self._call("tabs")
        if len(labels) < 2:
            page = await self._pages()
        else:
            panels = {label: await self._pages() for label in labels if await self._open_tab(label)}
            page = stack(list(panels.values()), list(panels)) if panels else await self._pages()
        return with_frames(page, frames) if frames else page

    async def settle(self) -> None:
        """Wait until no request, short timer or change is under way, and nothing says "loading"."""
        started = active = time.monotonic()
        before, quiet = None, 0
        while True:
            pulse = await self._call("pulse")
            now, state = time.monotonic(), (pulse["changes"], self._traffic.count)
            if self._traffic.in_flight or (before and before[1] != state[1]):
                active = now
            busy = self._traffic.in_flight or pulse["waiting"] or (state != before and not self._restless)
            before, quiet = state, 0 if busy else quiet + 1
            if quiet >= _QUIET_PULSES:
                if self._stays_unfinished or not await self._call("looksUnfinished"):
                    return
                await self._press("Consent")  # the page may be waiting for the answer
                await asyncio.sleep(0.1)
            if now - active > PATIENCE:
                # A ticker or a spinner that never ends is waited for once.
                self._stays_unfinished |= quiet >= _QUIET_PULSES
                self._restless |= not quiet
                return
            if now - started > 4 * self._bounds.timeout:
                self._bounds.cut = "it was still loading when the time was up; raise --timeout"
                self._bounds.deadline = now
                return

    async def _press(self, kind: str, argument: str | int | None = None) -> bool:
        """Press a control of this kind, passing over those that act."""
        while markup := await self._call(f"choose{kind}", argument):
            if not control_acts(real_address(self._frame.url), markup["control"], markup["form"]):
                page_number = argument + 1 if isinstance(argument, int) else None
                self._traffic.expect(Press(markup["isPlain"], page_number))
                await self._call("press")
                return True
            await self._call("giveUpOnChosen")
        return False

    async def _frames(self) -> dict[str, Element]:
        gathered = {}
        for number, frame in enumerate(self._frame.child_frames):
            if frame.is_detached() or not (
                frame.url.startswith("about:") or self._traffic.is_own(real_address(frame.url))
            ):
                continue
            holder = await frame.frame_element()
            if await holder.is_visible():
                await holder.evaluate("(e, n) => { e.rowcallFrame = n; e.scrollIntoView() }", str(number))
                visit = Visit(frame, self._traffic, self._bounds)
                visit._stays_unfinished = frame.url == "about:blank"
                await visit.arrive()
                gathered[str(number)] = await visit.gather()
        return gathered

    async def _open_tab(self, label: str) -> bool:
        if not (self._bounds.allow_step() and await self._press("Tab", label)):
            return False
        await self.settle()
        self._note_held_back(self._traffic.held_back)
        return True

    async def _pages(self) -> Element:
        pages = [await self._to_the_end()]
        seen = {pages[0].words}
        number = 1
        while await self._turn(number):
            held_back = self._traffic.held_back
            page = await self._to_the_end()
            if page.words in seen or _only_ticked(pages[-1], page):
                self._note_held_back(held_back)
                break
            seen.add(page.words)
            number += 1
            pages[-1:] = [page] if has_grown(pages[-1], page) else [pages[-1], page]
            if not self._bounds.allow_step():
                break
        return stack(pages)

    async def _turn(self, number: int) -> bool:
        place = self._place()
        self._traffic.may_navigate = True  # some pagers post a form
        try:
            if not await self._press("Next", number):
                return False
            await self.settle()
        finally:
            self._traffic.may_navigate = False
        host, path = self._place()
        return (host, _without_number(path, number + 1)) == (place[0], _without_number(place[1], number))

    async def _to_the_end(self) -> Element:
        """One page of a list, with all that scrolling and load-more controls add to it."""
        await self._call("rewind")
        await self._call("pulse")
        last = page = await self._snapshot()
        place = self._place()
        while True:
            moved = await self._call("scroll")
            await self.settle()
            now = await self._snapshot()
            if not moved and not self._has_news(last, now):
                if not await self._press("More"):
                    return page
                await self.settle()
                if self._place() != place:
                    await self._call("giveUpOnChosen")
                    await self._frame.evaluate("history.back()")
                    await self.settle()
                    if self._place() != place or not self._bounds.allow_step():
                        return page
                    continue
                now = await self._snapshot()
                if not self._has_news(last, now):
                    self._note_held_back(self._traffic.held_back)
                    await self._call("giveUpOnChosen")
                    if not self._bounds.allow_step():
                        return page
            news = self._has_news(last, now)
            page, last = absorb(page, now), now
            if (news or time.monotonic() > self._bounds.deadline) and not self._bounds.allow_step():
                return page

    def _note_held_back(self, request: FetchFailed | None) -> None:
        """A press brought no rows, perhaps because its request was not sent."""
        if request:
            self._bounds.cut = f"a control for more rows asks for {request}"

    def _has_news(self, last: Element, now: Element) -> bool:
        """A clock that ticks is no news: it changes a word or two and adds none."""
        added = len(set(now.words) - set(last.words))
        return (
            len(now.words) > len(last.words) or added > 2 or (added > 0 and len(now.words) < len(last.words))
        )

    def _place(self) -> tuple[str, str]:
        """The address, apart from a page number. A control that changes it has led away from the list."""
        parts = urlsplit(self._frame.url)
        return parts.netloc, _PAGE_NUMBER.sub("", parts.path, count=1)

    async def _snapshot(self) -> Element:
        return self._snapshots.read(await self._call("snapshot"))

    async def _call(self, name: str, argument: object = None) -> Any:
        async with asyncio.timeout(max(self._bounds.timeout, 10.0)):
            while True:
                try:
                    return await self._frame.evaluate(f"x => __rowcall.{name}(x)", argument)
                except Error as error:
                    if not _NAVIGATED.search(error.message):
                        raise
                    if name == "press":
                        return True
