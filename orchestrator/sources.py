"""Reading a source with no chat model: a saved recipe if it still holds, or else a new one."""

from collections.abc import Sequence
from functools import partial

from orchestrator.drift import baseline_of, drift, examples_from
from orchestrator.outcome import Report
from orchestrator.replaying import Replayed, replay
from orchestrator.scouting.family import Family
from orchestrator.scouting.search import author_for, find_family, lend
from orchestrator.turns import Turns
from skills.library import Baseline, site_skill_name
from skills.recipe import Recipe
from workboard.job import Job
from workboard.sources import covers, widened
from workers.context import Context
from workers.deadline import why_too_costly
from workers.matching.examples import Example
from workers.web.page import FetchFailed


class SourceReader:
    """Reads one source, whose number is the context's rank."""

    def __init__(self, context: Context, turns: Turns, examples: Sequence[Example] = ()) -> None:
        self._context = context
        self._examples = examples
        self._taught = [repr(dict(example.cells)) for example in examples]
        self._turns = turns
        self._borrowed: Recipe | None = None

    async def read(self, report: Report) -> None:
        """Fills in `report` as it goes, so that a run that is stopped can still tell what it did."""
        context, owner = self._context, f"s{self._context.rank}"
        remembered = context.board.recall(owner)
        if remembered and remembered["examples"] == self._taught:
            report.recipes = [Recipe.model_validate(each) for each in remembered["recipes"]]
            report.reused, report.notes = remembered["reused"], remembered["notes"]
        elif not self._examples and (recipe := context.library.recipe_for(self._job(report), report.source)):
            report.recipes, report.reused = [recipe], True
        else:
            await self._scout(owner, report, self._examples)
        self._turns.has_chosen(context.rank)
        if not report.recipes:
            return
        reused = report.reused
        done = await self._run(owner, report)
        # Two sites can have the same front and nothing else in common.
        if (
            self._borrowed
            and not self._suits(done)
            and await self._scout(owner, report, self._examples, quietly=True)
        ):
            done = await self._run(owner, report)
        reason = "taught by examples" if self._examples else "written by the embedded matcher"
        before = context.library.baseline_for(self._job(report), report.source) if report.reused else None
        if report.reused and (changed := drift(context, done, before)) and not self._is_down(done):
            done, reason = await self._repair(owner, report, changed, before, done), f"repaired: {changed}"
        if reused and not self._is_down(done):
            context.library.record_use(
                site_skill_name(self._job(report), report.source), report.reused and not report.suspect
            )
        report.recipes[0], report.stated_total = done.recipe, done.stated_total
        report.short = bool(done.missing)
        report.notes += done.notes
        report.notes += (
            f"{column.name} is pinned to {column.field!r}, but {report.source} has no such field."
            for column in self._job(report).columns
            if column.field and not any(column.name in recipe.columns for recipe in report.recipes)
        )
        if done.rows and not context.preview and not report.suspect and len(report.recipes) == 1:
            context.library.save_recipe(self._job(report), report.source, done.recipe, reason)
            if not self._is_down(done):
                context.library.save_baseline(self._job(report), report.source, baseline_of(context, done))

    def _job(self, report: Report) -> Job:
        """The job with only the columns that this source is to fill."""
        job = self._context.board.job
        computed = {each.name for each in job.compute}
        columns = [
            column
            for column in job.columns
            if column.name not in computed
            and (not column.source or covers(widened(column.source, job.sources), report.source))
        ]
        return job.model_copy(update={"columns": columns})

    def _suits(self, done: Replayed) -> bool:
        """Whether a recipe read its own columns with no help from the follow-ups."""
        filled = baseline_of(self._context, done).fill
        return done.recipe == self._borrowed and all(
            filled.get(column, 0.0) > 0.5 for column in done.recipe.columns
        )

    def _is_down(self, done: Replayed) -> bool:
        """Pages that could not be reached say nothing about the recipe."""
        failures = self._context.pages.web.failures
        lost = (
            failure.url
            for failure in self._context.board.failures()
            if failure.subtask.startswith(done.prefix)
        )
        return any(url in failures and failures[url].kind != "missing" for url in lost)

    async def _run(self, owner: str, report: Report) -> Replayed:
        stored = [recipe.model_dump(mode="json", exclude_defaults=True) for recipe in report.recipes]
        state = {"recipes": stored, "reused": report.reused, "notes": report.notes, "examples": self._taught}
        self._context.board.remember(owner, state)
        author = author_for(self._context, self._job(report), self._examples)
        done = await replay(self._context, report.recipes[0], owner, author)
        for index, partner in enumerate(report.recipes[1:], 1):
            await replay(self._context, partner, f"{owner}+{index}", None)
        return done

    async def _repair(
        self, owner: str, report: Report, changed: str, before: Baseline | None, done: Replayed
    ) -> Replayed:
        """Induce the recipe again from the values that it read before, or failing that, from nothing."""
        old = report.recipes
        examples = examples_from(before, self._job(report)) if before else []
        family = await self._scout(owner, report, examples, quietly=True) if examples else None
        if family is None or family.draft.explained < 0.6:
            family = await self._scout(owner, report, [], quietly=True)
        # A column whose old values are nowhere to be found has changed on the site, not moved.
        if family and set(family.recipe.columns) >= set(
            old[0].columns if done.rows and "most values" in changed else ()
        ):
            report.reused = False
            repaired = await self._run(owner, report)
            if not (still := drift(self._context, repaired, before)) or not done.rows:
                report.notes.append(
                    f"The saved recipe for {report.source} no longer fits: {changed}. "
                    "A new one was written, and the old one is in `rowcall skills history`."
                )
                report.notes += [f"Even so, {still}."] if still else []
                return repaired
        report.recipes, report.reused = old, True
        report.suspect = "most values" not in changed and "none of the rows" not in changed
        report.notes.append(
            f"The saved recipe for {report.source} may no longer fit: {changed}. "
            "No better one was found. Check the table; if it is wrong, give a few right rows with --examples."
        )
        return await self._run(owner, report)

    async def _scout(
        self, owner: str, report: Report, examples: Sequence[Example], quietly: bool = False
    ) -> Family | None:
        context, board, task = self._context, self._context.board, f"find {owner}"
        board.plan(task, f"Find the rows on {report.source}", {"rank": context.rank})
        board.set_state(task, "running", "scout")
        try:
            first = await context.pages.open(report.source)
        except FetchFailed as failure:
            context.lose("scout", task, report.source, failure.reason)
            board.set_state(task, "stopped")
            return None
        board.recovered(task, report.source)
        turns, family = self._turns, None
        # Without columns, a source must see the ones that an earlier source has found.
        await (turns.after_first if board.job.columns else turns.after_earlier)(context.rank)
        if quietly or not turns.recipe_for(first):
            family = await find_family(context, self._job(report), report.source, examples)
            await turns.after_earlier(context.rank)
        if not quietly and (borrowed := turns.recipe_for(first)):
            report.recipes, family, self._borrowed = [borrowed], None, borrowed if borrowed.route else None
        elif family:
            report.recipes = [family.recipe, *family.partners]
            report.notes += filter(None, [family.note])
            if family.draft.columns:
                board.set_columns(family.draft.columns, board.job.key)
            if not quietly and not family.partners:
                turns.offer(partial(lend, family, first))
        elif not quietly and not why_too_costly(first.url):
            context.lose("scout", task, report.source, "no records that match the columns were found there")
        board.set_state(task, "done")
        return family
