"""How hard one host may be asked, and for how many pages in all."""

import asyncio
import time

from asyncio_throttle import Throttler  # type: ignore[attr-defined]

from workers.fetch.pace import Pace, pace_of
from workers.page import OutOfPages

POLITE_RATE = 2.0
POLITE_CONCURRENCY = 4
LOOPBACK_CONCURRENCY = 8

_FIRST_SLOWDOWN = 0.02  # seconds between requests
_LONGEST_SLOWDOWN = 2.0
_RECOVERY = 0.85


class HostLimiter:
    """`async with` it around each request to its host."""

    def __init__(self, concurrency: int, pace: Pace | None = None) -> None:
        """`pace` is shared with the limiters that other runs in the process have for this host."""
        self._pace = pace
        self._slots = asyncio.Semaphore(concurrency)
        # The throttler serves out of order; the lock makes a queue of those who wait.
        self._queue = asyncio.Lock()
        self._throttler = Throttler(rate_limit=1)
        self._interval = 0.0
        self._slowdown = 0.0
        self._paused_until = 0.0

    def keep_apart(self, seconds: float) -> None:
        """Leave at least this long between requests. The strictest demand holds."""
        self._interval = max(self._interval, seconds)

    def slow_down(self, pause: float) -> None:
        """The host is overloaded: ask nothing for `pause` seconds, then ask more slowly."""
        now = time.monotonic()
        # Requests that were in flight together are one complaint.
        if now >= self._paused_until:
            doubled = max(2 * self._slowdown, 2 * self._interval, _FIRST_SLOWDOWN)
            self._slowdown = min(doubled, _LONGEST_SLOWDOWN)
        self._paused_until = max(self._paused_until, now + pause)

    def recover(self) -> None:
        self._slowdown = self._slowdown * _RECOVERY if self._slowdown > _FIRST_SLOWDOWN / 4 else 0.0

    async def __aenter__(self) -> None:
        await self._slots.acquire()
        try:
            if self._interval or self._slowdown or self._paused_until > time.monotonic():
                await self._wait_for_turn()
        except asyncio.CancelledError:
            self._slots.release()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()

    async def _wait_for_turn(self) -> None:
        async with self._queue:
            while True:
                self._throttler.period = max(self._interval, self._slowdown)
                self._throttler.retry_interval = min(0.01, self._throttler.period / 20)
                await self._throttler.acquire()  # type: ignore[no-untyped-call]
                pause = self._paused_until - time.monotonic()
                if pause <= 0:
                    break
                await asyncio.sleep(pause)
            if self._pace:
                self._pace.interval = self._interval
                await self._pace.wait_for_turn()


class HostLimits:
    """The limiters of all hosts. Give one to several `Web`s on an event loop, and they share the limits."""

    def __init__(self) -> None:
        self._limiters: dict[str, HostLimiter] = {}

    def limiter(self, site: str, rate: float | None, concurrency: int) -> HostLimiter:
        """The limiter for an origin. The lowest rate and the first concurrency asked for hold."""
        host = site.partition("://")[2]
        limiter = self._limiters.setdefault(host, HostLimiter(concurrency, pace_of(host)))
        if rate is not None:
            limiter.keep_apart(1 / rate)
        return limiter


class PageBudget:
    """Give one to several `Web`s, and they spend from it together."""

    def __init__(self, pages: int | None) -> None:
        self.pages = pages
        self._spent = 0

    async def spend(self) -> None:
        if self.pages is not None and self._spent >= self.pages:
            raise OutOfPages(f"The budget of {self.pages} pages is spent.")
        self._spent += 1
