"""Spacing the requests of all runs in a process, which a host or a service counts together."""

import asyncio
import threading
import time

_FIRST_SLOWDOWN = 1.1  # seconds between requests; free search plans allow one a second
_LONGEST_SLOWDOWN = 8.0
_RECOVERY = 0.95
_LONGEST_NAP = 0.1  # the service may state a shorter interval in the meantime


class Pace:
    """Safe across threads, because the MCP server gives each job an event loop of its own."""

    def __init__(self, interval: float) -> None:
        self.interval = interval  # seconds between requests, as far as the service's limit is known
        self._slowdown = 0.0
        self._last_request = float("-inf")
        self._paused_until = float("-inf")
        self._lock = threading.Lock()

    async def wait_for_turn(self) -> None:
        while (seconds := self._take_turn()) > 0:
            await asyncio.sleep(min(seconds, _LONGEST_NAP))

    def slow_down(self, pause: float) -> None:
        """The service turned a request away: ask nothing for `pause` seconds, then ask more slowly."""
        with self._lock:
            now = time.monotonic()
            # Requests that were in flight together are one complaint.
            if now >= self._paused_until:
                self._slowdown = min(max(1.5 * self._slowdown, _FIRST_SLOWDOWN), _LONGEST_SLOWDOWN)
            self._paused_until = max(self._paused_until, now + max(pause, self._slowdown))

    def recover(self) -> None:
        with self._lock:
            self._slowdown *= _RECOVERY

    def _take_turn(self) -> float:
        """The seconds still to wait. If there are none, the turn is taken."""
        with self._lock:
            now = time.monotonic()
            due = max(self._last_request + max(self.interval, self._slowdown), self._paused_until)
            if due <= now:
                self._last_request = now
            return due - now


_paces: dict[str, Pace] = {}


def pace_of(service: str, interval: float = 0.0) -> Pace:
    """The one pace that all runs in this process keep with a host or a service."""
    return _paces.setdefault(service, Pace(interval))
