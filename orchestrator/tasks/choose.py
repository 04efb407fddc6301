"""Which recipe a source's crawl starts with: the journal's, the library's, another source's or a new one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from orchestrator.tasks.collect import lose_page
from orchestrator.tasks.drift import examples_from
from orchestrator.tasks.followup import Author
from orchestrator.tasks.grafting import EarlierRecipe, Graft
from orchestrator.tasks.kinds import CrawlTask
from orchestrator.tasks.recipe_files import Asked, file_of, note_file, take_file
from orchestrator.tasks.recipes import ChosenRecipe, LastExamples, Origin, ReaderChoices, digest_of, job_for
from orchestrator.tasks.source_order import SourceOrder
from skills.authorship import RecipeFile
from skills.library import Library
from skills.recipe import Recipe
from workboard.board import Board
from workboard.job import Job
from workboard.trace import Trace
from workers.fetch.pages import Pages
from workers.induction.examples import Example
from workers.limits.deadline import why_too_costly
from workers.page import FetchFailed

if TYPE_CHECKING:  # a saved recipe needs none of the embedded reader, which is slow to import
    from orchestrator.discovery.discovery import Discovery
    from orchestrator.discovery.groups import PageGroup

__all__ = ["NOTHING_FOUND", "RecipeChooser", "job_for"]

NOTHING_FOUND = "no records that match the columns were found there"


class RecipeChooser:
    def __init__(
        self,
        board: Board,
        trace: Trace,
        pages: Pages,
        library: Library,
        discovery: Callable[[], "Discovery"],
        examples: Sequence[Example],
        order: SourceOrder,
        among_saved: Callable[[], "Discovery"],
    ) -> None:
        """`among_saved` sends no request, and has the first try once the job's columns have changed."""
        self._among_saved = among_saved
        self._discovery = discovery
        self.examples = examples
        self._board = board
        self._trace = trace
        self._pages = pages
        self._library = library
        self._order = order
        self._changed_from: dict[str, EarlierRecipe] = {}  # by source, while its first recipe is chosen
        # By task, until its first replay: a large page that is still in memory is not parsed and read again.
        self.examined: dict[str, object] = {}
        self._taught = tuple(repr(dict(example.cells)) for example in examples)

    async def choose(self, task: CrawlTask) -> ChosenRecipe | None:
        """None if the source has no such rows or cannot be had, which is then recorded as a lost page."""
        board = self._board
        board.recovered(task.id, task.source)
        try:
            chosen = board.get(ChosenRecipe, task.id)
            if chosen and self._still_holds(task, chosen):
                return chosen
            if chosen := await self._choose_again(task, is_first=chosen is None):
                return chosen
            if why_too_costly(task.source):
                return None  # and that is recorded already
            reason = NOTHING_FOUND
        except FetchFailed as failure:
            reason = failure.reason
        finally:
            if self.examples and (now := board.get(ChosenRecipe, task.id)) and now.examples == self._taught:
                board.put(LastExamples(digest=digest_of(self.examples)), task.id)
            self._changed_from.pop(task.source, None)
            self._order.has_chosen(task.id)
        lose_page(board, self._trace, "scout", task.id, task.source, reason)
        return None

    async def discover(self, task: CrawlTask, source: str, examples: Sequence[Example]) -> "PageGroup | None":
        """For a crawl that has a recipe and needs a better one. Nothing is kept yet."""
        try:
            return await self._find(job_for(self._board, task), source, examples)
        except FetchFailed:
            return None

    def author(self, task: CrawlTask) -> Author | None:
        """What may add to the crawl's recipe while it runs. A recipe that a task is given runs as it is."""
        chosen = self._board.get(ChosenRecipe, task.id)
        if not task.source or (chosen and chosen.is_by_person):
            return None
        return cache(lambda: self._discovery().reader(job_for(self._board, task), self.examples))

    def adopt(self, task: CrawlTask, group: "PageGroup") -> ChosenRecipe:
        if group.draft.columns:
            self._board.set_columns(group.draft.columns, self._board.job.key)
        choices = ReaderChoices(
            recipe=group.recipe.digest, scorer=_scorer_digest(), decisions=group.decisions
        )
        self._board.put(choices, task.id)
        self._trace.step("scout", "judge recipe", task.id, features=group.confidence)
        return self._keep(task, group.recipe, "discovery", group)

    def _still_holds(self, task: CrawlTask, chosen: ChosenRecipe) -> bool:
        """Other examples call for a new choice. A refresh is given none."""
        last = self._board.get(LastExamples, task.id)
        if chosen.is_by_person and last and last.digest == digest_of(self.examples):
            return True
        is_kept = chosen.origin == "last run" or chosen.is_by_person
        return chosen.examples == self._taught or (is_kept and not self._taught)

    async def _choose_again(self, task: CrawlTask, is_first: bool) -> ChosenRecipe | None:
        board, job = self._board, job_for(self._board, task)
        file = file_of(self._library, Asked(job, task.source))
        if persons := self._persons(task, file):
            return persons
        saved = file.recipe if file and file.author != "draft" and not self.examples else None
        if is_first and (earlier := board.get(EarlierRecipe, task.source)):
            self._changed_from[task.source] = earlier
            if (graft := Graft(earlier, job, self.examples)).kept:
                return await self._with_kept_columns(task, graft, saved)
        chosen = await self._choose_anew(task, saved)
        if chosen and not job.columns:  # its file goes by the columns that have only now been found
            file = file_of(self._library, Asked(job_for(board, task), task.source))
            return self._persons(task, file) or chosen
        return chosen

    def _persons(self, task: CrawlTask, file: RecipeFile | None) -> ChosenRecipe | None:
        """An edit is the answer to the examples that taught its file. Other examples ask for a new recipe."""
        note_file(self._board, task, file)
        if file and file.is_by_person and digest_of(self.examples) in ("", file.examples):
            return take_file(self._board, task, file, self._taught)
        return None

    async def _choose_anew(self, task: CrawlTask, saved: Recipe | None) -> ChosenRecipe | None:
        return self._keep(task, saved, "library") if saved else await self._borrow_or_discover(task)

    async def _with_kept_columns(self, task: CrawlTask, graft: Graft, saved: Recipe | None) -> ChosenRecipe:
        """The reader first has a free choice: earlier values as examples would make it sure of itself."""
        board, earlier = self._board, graft.earlier
        new = None if graft.is_whole else await self._choose_anew(task, saved)
        if new and not graft.fits(new.recipe):
            values = [each for each in examples_from(earlier.values, graft.kept_job) if graft.holds_to_rows]
            guided = await self.discover(task, task.source, values) if values and not self.examples else None
            if guided is None or not graft.reads_as_much(guided.recipe, new.recipe):
                return new
            new = self.adopt(
                task, replace(guided, cautions=graft.cautions([*guided.cautions, *new.recipe.cautions]))
            )
            if not graft.fits(new.recipe):
                return new
        recipe, choices = graft.onto(new.recipe if new else None), board.get(ReaderChoices, task.id)
        if new and new.origin == "library" and recipe.digest == new.recipe.digest:
            return new
        decisions = graft.decisions(choices.decisions if choices else ())
        board.put(ReaderChoices(recipe=recipe.digest, scorer=_scorer_digest(), decisions=decisions), task.id)
        chosen = new or self._keep(task, recipe, "discovery")
        # A person's columns must stay as they are, so nothing is added to the whole.
        origin = "extended" if earlier.is_by_person else "discovery"
        beside = (*chosen.partner_columns, *self._plan_partners(task, graft.partners))
        update = {"recipe": recipe, "origin": origin, "is_junk": earlier.is_junk, "partner_columns": beside}
        board.put(chosen := chosen.model_copy(update=update), task.id)
        return chosen

    async def _find(self, job: Job, source: str, examples: Sequence[Example]) -> "PageGroup | None":
        if (earlier := self._changed_from.get(source)) and not earlier.recipe.rendered:
            with suppress(FetchFailed):
                group = await self._among_saved().find(job, source, examples)
                if group and Graft(earlier, job, self.examples).is_content_with(group.recipe):
                    return group
        return await self._discovery().find(job, source, examples)

    async def _borrow_or_discover(self, task: CrawlTask) -> ChosenRecipe | None:
        from orchestrator.discovery.discovery import lend

        board, order, group = self._board, self._order, None
        first = await self._pages.abridged(not self.examples).open(task.source)
        # Without columns, a source must see the ones that an earlier source has found.
        await (order.after_first if board.job.columns else order.after_earlier)(task.id)
        if not order.recipe_for(first):
            job = job_for(board, task)
            group = await self._find(job, task.source, self.examples)
            # A passing fault is often served as an ordinary page.
            if group is None and (fresh := await self._pages.open_again(task.source)):
                first, group = fresh, await self._discovery().find(job, task.source, self.examples)
            await order.after_earlier(task.id)
        if borrowed := order.recipe_for(first):
            return self._keep(task, borrowed, "other source")
        if group:
            order.offer(partial(lend, group, first))
            self.examined[task.id] = None if group.route else group.samples[0]
        return self.adopt(task, group) if group else None

    def _keep(
        self, task: CrawlTask, recipe: Recipe, origin: Origin, group: "PageGroup | None" = None
    ) -> ChosenRecipe:
        board = self._board
        earlier = board.get(ChosenRecipe, task.id)
        for other in board.tasks(CrawlTask) if earlier else ():
            if other.partner_of == task.id:
                board.withdraw(other)
        chosen = ChosenRecipe(
            recipe=recipe,
            origin=origin,
            examples=self._taught,
            notes=(group.note,) if group and group.note else (),
            is_junk=bool(group and group.is_junk),
        )
        board.put(chosen, task.id)
        return chosen

    def _plan_partners(self, task: CrawlTask, partners: Sequence[ChosenRecipe]) -> tuple[str, ...]:
        """After those that the crawl has. Gives the columns that they read."""
        board = self._board
        planned = sum(each.partner_of == task.id for each in board.tasks(CrawlTask)) if partners else 0
        for number, chosen in enumerate(partners, planned + 1):
            title = f"Read more columns from {chosen.recipe.start[0]}"
            partner = CrawlTask(
                id=f"{task.id}+{number}", title=title, rank=(*task.rank, number), partner_of=task.id
            )
            board.put(chosen, partner.id)
            board.plan(partner)
            board.set_state(partner.id, "planned")
        return tuple(column for chosen in partners for column in chosen.recipe.columns)


def _scorer_digest() -> str:
    from workers.induction.scorer import shipped

    return shipped().digest
