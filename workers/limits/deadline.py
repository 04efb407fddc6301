"""Ending long computations: when the run's time is up, at an interrupt, and when one page costs too much.

The event loop can cancel a task only at an `await`, so loops over a page's parts call `checkpoint`.
"""

import asyncio
import math
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

PAGE_SECONDS = 60  # of CPU, so that a busy machine loses no page
PAGE_SECONDS_PER_MB = 10
PAGE_MEMORY_MB = 2500
POLL_SECONDS = 0.05  # CPU time and memory take a system call to read, so small pages are never measured
_CANCEL_SECONDS = 5


class TooCostly(Exception):
    """One page takes too much time or memory. The run goes on without it."""


class Stopped(Exception):
    """The run is over. Only `within_limits` catches this."""


@dataclass
class _Run:
    end: float
    interrupt: threading.Event | None
    on_lost: Callable[[str, str], None]
    too_costly: dict[str, str] = field(default_factory=dict)  # the reason, by address


@dataclass(slots=True)
class _Page:
    seconds: float
    next_poll: float
    first_poll: tuple[float, float] | None = None  # CPU time and peak memory
    reason: str = ""


_interrupt: ContextVar[threading.Event | None] = ContextVar("interrupt", default=None)
_run: ContextVar[_Run | None] = ContextVar("run", default=None)
_page: ContextVar[_Page | None] = ContextVar("page", default=None)


def start_task(
    loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]
) -> tuple[asyncio.Task[T], Callable[[], None]]:
    """The task, and a function that cancels it, even in a computation, from any thread or signal handler."""
    interrupt, context = threading.Event(), copy_context()
    context.run(_interrupt.set, interrupt)
    task = context.run(loop.create_task, work)

    def cancel() -> None:
        loop.call_soon_threadsafe(task.cancel)
        interrupt.set()

    return task, cancel


async def within_limits(
    work: Awaitable[object], seconds: float | None, on_lost: Callable[[str, str], None]
) -> None:
    """`work` under `asyncio.timeout(seconds)`, except that computations and threads are stopped too.

    `on_lost` gets the address and the reason for each page that is passed to `skip_page`.
    """
    run = _Run(math.inf if seconds is None else time.monotonic() + seconds, _interrupt.get(), on_lost)

    async def was_stopped() -> bool:
        _run.set(run)
        stopped = False
        try:
            await work
        except* Stopped:
            stopped = True
        return stopped

    task = asyncio.current_task()
    assert task is not None
    cancellations = task.cancelling()
    try:
        async with asyncio.timeout(seconds):
            # In a task of its own, because task groups leave their task's count of cancellations wrong.
            if await asyncio.create_task(was_stopped()):
                if task.cancelling() == cancellations:
                    # The cancellation is on its way, and must not arrive while the table is written.
                    await asyncio.sleep(_CANCEL_SECONDS)
                raise asyncio.CancelledError
    finally:
        run.end = 0.0


def checkpoint() -> None:
    """Raises Stopped within `within_limits`, and TooCostly within `page_limits`."""
    now = time.monotonic()
    run = _run.get()
    if run and (now >= run.end or (run.interrupt and run.interrupt.is_set())):
        raise Stopped
    page = _page.get()
    if page and now >= page.next_poll:
        page.reason = page.reason or _excess(page)
        if page.reason:
            raise TooCostly(page.reason)
        page.next_poll = now + POLL_SECONDS


@contextmanager
def page_limits(url: str, size: int) -> Iterator[None]:
    """Caps one step of the work on a page of `size` characters. The block must not await."""
    if _page.get():
        yield
        return
    page = _Page(PAGE_SECONDS + PAGE_SECONDS_PER_MB * size / 2**20, time.monotonic() + POLL_SECONDS)
    token = _page.set(page)
    try:
        yield
    except MemoryError:
        page.reason = "reading it takes more memory than there is"
    finally:
        _page.reset(token)
        if page.reason and (run := _run.get()):
            run.too_costly[url] = page.reason
    if page.reason:  # also where a step inside the block went on without the page
        raise TooCostly(page.reason)


def why_too_costly(url: str) -> str:
    """The cap that the page has passed in this run, or "". It is not worth a second try."""
    run = _run.get()
    return run.too_costly.get(url, "") if run else ""


def skip_page(url: str, error: TooCostly) -> None:
    """For a caller that goes on without the page, and has no way of its own to report it as lost."""
    if (run := _run.get()) and not _page.get():
        run.on_lost(url, str(error))


def _excess(page: _Page) -> str:
    seconds, memory = time.thread_time(), _peak_memory_mb()
    page.first_poll = page.first_poll or (seconds, memory)
    if seconds - page.first_poll[0] > page.seconds:
        return f"reading it takes over {page.seconds:.0f} s of CPU"
    if memory - page.first_poll[1] > PAGE_MEMORY_MB:
        return f"reading it takes over {PAGE_MEMORY_MB:,} MB of memory"
    return ""


def _peak_memory_mb() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
