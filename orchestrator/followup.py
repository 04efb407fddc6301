"""After a recipe has run: second tries for lost pages, other templates, and gaps in columns."""

from collections import defaultdict

from skills.recipe import Layout, Recipe
from workers.context import Context
from workers.deadline import TooCostly
from workers.listing import Target
from workers.matching.draft import Author, Sample
from workers.reading.replay import read_page
from workers.reading.selectors import landmark
from workers.web.page import FetchFailed
from workers.worker import Findings, Subtask, Worker

MAX_TEMPLATES = 40
GIVE_UP_AFTER = 6  # pages in a row on which no layout could be found


class FollowUp:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def read_again(self, recipe: Recipe, findings: Findings, pages: list[tuple[str, Target]]) -> None:
        by_subtask = defaultdict(list)
        for subtask, target in pages:
            by_subtask[subtask].append(target)
        worker = Worker("follow-up", self._context, recipe, findings)
        for subtask, targets in by_subtask.items():
            self._context.trace.step("orchestrator", "follow up", subtask, pages=len(targets))
            await worker.work(Subtask(subtask, "", targets), last_try=True)

    async def with_more_templates(
        self, recipe: Recipe, misfits: list[tuple[str, Target]], author: Author, varied: bool
    ) -> Recipe:
        """Where each page is one record, a page that fits no layout gets one of its own.

        Unless the list is `varied` in its templates, such a page must prove that it is a record at all.
        """
        first = recipe.layouts[0]
        if first.records.kind != "page":
            return recipe
        layouts = list(recipe.layouts)
        in_vain = 0
        for _, target in sorted(misfits, key=lambda pair: pair[1].position):
            sample = await self._sample(recipe, target)
            if in_vain >= GIVE_UP_AFTER or len(layouts) >= MAX_TEMPLATES:
                break
            try:
                if sample is None or (before := read_page(sample.document, layouts, target.entry)).fitted:
                    continue
                layout = _layout_for(sample, first, author)
                after = read_page(sample.document, [layout], target.entry) if layout else before
            except TooCostly:
                continue  # it is reported when the misfits are read again
            sure = sum(not claim.doubt for row in after.rows for claim in row)
            proven = 2 * sure > len(recipe.columns) or (varied and bool(first.entry_places))
            if layout and proven and after.cells > before.cells:
                layouts.append(layout)
                in_vain = 0
                self._context.trace.step("orchestrator", "add layout", url=target.url)
            else:
                in_vain += 1
        return recipe.model_copy(update={"layouts": tuple(layouts)})

    async def with_gaps_filled(self, recipe: Recipe, findings: Findings, author: Author) -> Recipe:
        """Looks at the records that lack a column, for another place in which they have it."""
        if len(recipe.layouts) > 1:
            return recipe
        targets = {target.url: target for listed in findings.gaps.values() for target in listed[:2]}
        samples = [
            sample for target in list(targets.values())[:8] if (sample := await self._sample(recipe, target))
        ]
        if not samples:
            return recipe
        layout = author.fill_gaps(recipe.layouts[0], samples)
        return recipe.model_copy(update={"layouts": (layout,)})

    async def _sample(self, recipe: Recipe, target: Target) -> Sample | None:
        try:
            return Sample(await self._context.pages.for_recipe(recipe).open(target.url), target.entry)
        except FetchFailed:
            return None


def _layout_for(sample: Sample, first: Layout, author: Author) -> Layout | None:
    carried = tuple(reading for reading in first.readings if reading.place.scope == "entry")
    bare = first.model_copy(update={"readings": carried, "fits": ""})
    layout = author.fill_gaps(bare, [sample])
    return layout.model_copy(update={"fits": landmark(sample.document)}) if layout != bare else None
