"""A run on a thread and an event loop of its own, so that the caller's loop stays free."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeVar

from workers.limits.deadline import start_task

T = TypeVar("T")


class Background(Generic[T]):
    """`future` ends only when the work has, so after a `stop` it still says when the files are written."""

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self.future: Future[T] = Future()
        self.future.set_running_or_notify_cancel()
        self._loop = asyncio.new_event_loop()
        self._task, self._cancel = start_task(self._loop, work)
        self._stopping = False
        threading.Thread(target=self._run, name="rowcall", daemon=True).start()

    def stop(self) -> None:
        # Only once: a second cancellation would cut short the writing of the table.
        if not self._stopping:
            self._stopping = True
            with suppress(RuntimeError):  # the loop has closed already
                self._cancel()

    async def ended(self, timeout: float | None = None) -> bool:
        waiter = asyncio.wrap_future(self.future)
        try:
            await asyncio.wait([waiter], timeout=timeout)
        finally:
            if not waiter.cancel():
                waiter.exception()  # it is for whoever reads `future`
        return self.future.done()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._task]))
        if self._task.cancelled():
            self.future.set_exception(InterruptedError("The run was stopped before it began."))
        elif error := self._task.exception():
            self.future.set_exception(error)
        else:
            self.future.set_result(self._task.result())
