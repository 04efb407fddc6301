"""Sources are read side by side, and yet choose their recipes as if one came after another."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from skills.recipe import Recipe
from workers.extract.document import Document


class SourceOrder:
    """A source may take over an earlier one's recipe. Which one it gets must not depend on timing."""

    def __init__(self, crawls: Sequence[str]) -> None:
        """`crawls` are the tasks' ids, in the order in which they start."""
        self._crawls = crawls
        self._choosing = deque(crawls)
        self._chosen: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._up: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._offered: list[Callable[[Document], Recipe | None]] = []
        if crawls:
            self._up[crawls[0]].set()

    async def after_first(self, crawl: str) -> None:
        """The first source often spares all the others their search."""
        if crawl != self._crawls[0]:
            await self._chosen[self._crawls[0]].wait()

    async def after_earlier(self, crawl: str) -> None:
        await self._up[crawl].wait()

    def has_chosen(self, crawl: str) -> None:
        self._chosen[crawl].set()
        while self._choosing and self._chosen[self._choosing[0]].is_set():
            self._choosing.popleft()
            if self._choosing:
                self._up[self._choosing[0]].set()
        if not self._choosing:
            self._offered.clear()  # an offer holds its pages, which may be large

    def offer(self, lend: Callable[[Document], Recipe | None]) -> None:
        """Only after `after_earlier`, so that the first offer that fits a page stays the first."""
        self._offered.append(lend)

    def recipe_for(self, first: Document) -> Recipe | None:
        return next(filter(None, (lend(first) for lend in self._offered)), None)
