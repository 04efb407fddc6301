"""Hard limits on tokens and money. A call's worst case is set aside before the call is made."""

import asyncio
import bisect
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from workboard.errors import RowcallError

MIN_OUTPUT_TOKENS = 200  # a call with less room would pay for its input and be cut off
_POLL_SECONDS = 0.02


class OutOfBudget(RowcallError):
    """The next call might pass a limit, so it was not made."""


@dataclass(frozen=True, eq=False)
class Reservation:
    input_tokens: int
    output_tokens: int
    cost: float

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Budget:
    """Can be shared by the chats of one process, on any thread or event loop."""

    def __init__(self, max_cost: float | None = None, max_tokens: int | None = None) -> None:
        self.max_cost = max_cost
        self.max_tokens = max_tokens
        self.cost = 0.0
        self.tokens = 0
        self._held: set[Reservation] = set()
        self._lock = threading.Lock()

    async def reserve(
        self, input_tokens: int, output_tokens: int, price: Callable[[int, int], float]
    ) -> Reservation:
        """Room for one call. Its output is lowered only when no other call can give room back."""

        def call(output: int) -> Reservation:
            return Reservation(input_tokens, output, price(input_tokens, output))

        wanted = call(output_tokens)
        while True:
            with self._lock:
                if self._limit_passed_by(wanted) and not self._held:
                    least = min(MIN_OUTPUT_TOKENS, output_tokens)
                    if limit := self._limit_passed_by(call(least)):
                        raise self._exhausted(limit)
                    sizes = range(least, output_tokens)
                    fitting = bisect.bisect(sizes, False, key=lambda n: bool(self._limit_passed_by(call(n))))
                    wanted = call(sizes[fitting - 1])
                if not self._limit_passed_by(wanted):
                    self._held.add(wanted)
                    return wanted
            await asyncio.sleep(_POLL_SECONDS)

    def settle(self, reservation: Reservation, tokens: int, cost: float) -> None:
        with self._lock:
            self._held.remove(reservation)
            self.tokens += tokens
            self.cost += cost

    def _limit_passed_by(self, call: Reservation) -> str:
        calls = [call, *self._held]
        if self.max_tokens is not None and self.tokens + sum(c.tokens for c in calls) > self.max_tokens:
            return f"--max-tokens {self.max_tokens}"
        if self.max_cost is not None and self.cost + math.fsum(c.cost for c in calls) > self.max_cost:
            return f"--max-cost {self.max_cost:g}"
        return ""

    def _exhausted(self, limit: str) -> OutOfBudget:
        spent = f"{self.tokens} tokens" + (f" and ${self.cost:.4f}" if self.cost else "")
        return OutOfBudget(
            f"The next model call might pass {limit} ({spent} spent). Run again with a higher limit to go on."
        )
