"""After a recipe has run: second tries for pages that gave nothing, other templates, and gaps in columns."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from orchestrator.tasks.dispatch import Dispatcher
from orchestrator.tasks.kinds import ReadTask
from skills.recipe import Layout, Reading, Recipe
from workboard.trace import Trace
from workers.crawl.listing import Target
from workers.crawl.reader import PageReader
from workers.extract.replay import read_page, read_record
from workers.extract.selectors import landmark
from workers.induction.draft import Sample, records_of
from workers.limits.deadline import TooCostly
from workers.page import FetchFailed

if TYPE_CHECKING:
    from workers.induction.reader import Reader

Author = Callable[[], "Reader"]  # called only once a page does not fit, since a reader is slow to load

MAX_TEMPLATES = 40
GIVE_UP_AFTER = 6  # pages in a row on which no layout could be found
SHORTEST_MISFITS = 20
PAGES_COMPARED = 3


class FollowUp:
    def __init__(self, dispatcher: Dispatcher, trace: Trace) -> None:
        self._dispatcher = dispatcher
        self._collected = dispatcher.collected
        self._pages = dispatcher.reader.pages
        self._trace = trace

    async def fetch_apologies_again(self) -> None:
        """A passing fault is often served as an ordinary page, which is short or the same many times.

        Other misfits are not asked for twice, since many chapters of a manual rightly hold no rows.
        """
        misfits = sorted(self._collected.misfits, key=lambda pair: (pair[1].length, pair[1].target.position))
        copies = Counter(misfit.checksum for _, misfit in misfits)
        suspects = {
            misfit.target.url
            for place, (_, misfit) in enumerate(misfits)
            if place < SHORTEST_MISFITS or copies[misfit.checksum] > 1
        }
        async with asyncio.TaskGroup() as group:
            second_looks = {url: group.create_task(self._has_changed(url)) for url in sorted(suspects)}
        changed = {url for url, look in second_looks.items() if look.result()}
        self._collected.misfits = [(task, each) for task, each in misfits if each.target.url not in changed]
        again = [(task, misfit.target) for task, misfit in misfits if misfit.target.url in changed]
        await self._read(self._dispatcher.reader, again, last_try=False)

    async def read_the_rest(self, recipe: Recipe) -> None:
        """Pages that could not be reached get another try, and misfits give what they can."""
        reader = PageReader(self._pages, recipe, self._dispatcher.reader.columns, set())
        misfits = [(task, misfit.target) for task, misfit in self._collected.misfits]
        await self._read(reader, misfits + self._collected.unreached, last_try=True)

    async def with_more_templates(self, recipe: Recipe, author: Author, varied: bool) -> Recipe:
        """Where each page is one record, a page that fits no layout gets one of its own.

        Unless the list is `varied` in its templates, such a page must prove that it is a record at all.
        """
        first = recipe.layouts[0]
        if first.records.kind != "page":
            return recipe
        layouts = list(recipe.layouts)
        in_vain = 0
        for target in sorted((each.target for _, each in self._collected.misfits), key=lambda t: t.position):
            if in_vain >= GIVE_UP_AFTER or len(layouts) >= MAX_TEMPLATES:
                break
            sample = await self._sample(target)
            try:
                if sample is None or (before := read_page(sample.document, layouts, target.entry)).fitted:
                    continue
                layout = _layout_for(sample, first, author())
                after = read_page(sample.document, [layout], target.entry) if layout else before
            except TooCostly:
                continue  # it is reported when the misfits are read again
            sure = sum(not claim.doubt for row in after.rows for claim in row)
            proven = 2 * sure > len(recipe.columns) or (varied and bool(first.entry_places))
            if layout and proven and after.cells > before.cells:
                layouts.append(layout)
                in_vain = 0
                self._trace.step("orchestrator", "add layout", url=target.url)
            else:
                in_vain += 1
        return recipe.model_copy(update={"layouts": tuple(layouts)})

    async def with_gaps_filled(self, recipe: Recipe, author: Author) -> Recipe:
        """Looks at the records that lack a column, for another place in which they have it."""
        if len(recipe.layouts) > 1:
            return recipe
        targets = {target.url: target for listed in self._collected.gaps.values() for target in listed[:2]}
        samples = [sample for target in list(targets.values())[:8] if (sample := await self._sample(target))]
        if not samples:
            return recipe
        before = recipe.layouts[0]
        layout = author().fill_gaps(before, samples)
        added = [
            each for each in layout.readings[len(before.readings) :] if not await self._is_other(each, before)
        ]
        layout = before.model_copy(update={"readings": (*before.readings, *added)})
        return recipe.model_copy(update={"layouts": (layout,)})

    async def _is_other(self, added: Reading, layout: Layout) -> bool:
        """A label means something else if other pages have it too, beside another value of the column."""
        if added.place.kind != "label":
            return False
        having = (target for gaps, target in self._collected.by_gaps.items() if added.column not in gaps)
        for target in sorted(having, key=lambda each: each.position)[:PAGES_COMPARED]:
            sample = await self._sample(target)
            for record in records_of(layout.records, [sample] if sample else []):
                own, other = (
                    read_record(record, each).get(added.column) for each in (layout.readings, [added])
                )
                if own and other and own.text != other.text:
                    return True
        return False

    async def _has_changed(self, url: str) -> bool:
        try:
            fresh = await self._pages.open_again(url)
        except FetchFailed:
            return True  # reading it again records the loss
        if fresh:
            self._dispatcher.reader.seen.discard(fresh.url)
        return fresh is not None

    async def _read(
        self, reader: PageReader, pages: Iterable[tuple[ReadTask, Target]], last_try: bool
    ) -> None:
        by_task = defaultdict(list)
        for task, target in pages:
            by_task[task].append(target)
        for task, targets in by_task.items():
            self._trace.step("orchestrator", "follow up", task.id, pages=len(targets))
            await self._dispatcher.read("follow-up", reader, task, targets, last_try)

    async def _sample(self, target: Target) -> Sample | None:
        try:
            return Sample(await self._pages.open(target.url), target.entry)
        except FetchFailed:
            return None


def _layout_for(sample: Sample, first: Layout, author: "Reader") -> Layout | None:
    carried = tuple(reading for reading in first.readings if reading.place.scope == "entry")
    bare = first.model_copy(update={"readings": carried, "fits": ""})
    layout = author.fill_gaps(bare, [sample])
    return layout.model_copy(update={"fits": landmark(sample.document)}) if layout != bare else None
