"""Sources are read side by side, and yet choose their recipes as if one came after another."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence

from skills.recipe import Recipe
from workers.reading.document import Document
from workers.web.addresses import origin

SOURCES_AT_ONCE = 24


class Turns:
    """A source may take over an earlier one's recipe. Which one it gets must not depend on timing."""

    def __init__(self, sources: Sequence[str]) -> None:
        """Sources are numbered from 1."""
        met: Counter[str] = Counter()
        rounds = []
        for number, source in enumerate(sources, 1):
            met[origin(source)] += 1
            rounds.append((met[origin(source)], number))
        # Hosts alternate, so that many sources on one do not keep the others waiting.
        self._order = [number for _, number in sorted(rounds)]
        self._choosing = deque(self._order)
        self._chosen: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)
        self._up: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)
        self._up[1].set()
        self._offered: list[Callable[[Document], Recipe | None]] = []

    async def each(self, read: Callable[[int], Awaitable[None]]) -> None:
        pending = iter(self._order)

        async def lane() -> None:
            for number in pending:
                await read(number)

        async with asyncio.TaskGroup() as lanes:
            for _ in range(min(SOURCES_AT_ONCE, len(self._order))):
                lanes.create_task(lane())

    async def after_first(self, number: int) -> None:
        """The first source often spares all the others their search."""
        if number != 1:
            await self._chosen[1].wait()

    async def after_earlier(self, number: int) -> None:
        await self._up[number].wait()

    def has_chosen(self, number: int) -> None:
        self._chosen[number].set()
        while self._choosing and self._chosen[self._choosing[0]].is_set():
            self._choosing.popleft()
            if self._choosing:
                self._up[self._choosing[0]].set()

    def offer(self, lend: Callable[[Document], Recipe | None]) -> None:
        """Only after `after_earlier`, so that the first offer that fits a page stays the first."""
        self._offered.append(lend)

    def recipe_for(self, first: Document) -> Recipe | None:
        return next(filter(None, (lend(first) for lend in self._offered)), None)
