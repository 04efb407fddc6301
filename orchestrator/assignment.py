"""One planned subtask, from the cheapest able reader upward."""

from typing import NamedTuple

from orchestrator.outcome import Findings, Report
from orchestrator.planning import PlannedSubtask, describe_job
from orchestrator.replaying import Replayed, replay, rows_under
from orchestrator.scouting.family import Family
from orchestrator.scouting.search import find_family
from skills.recipe import Recipe
from workboard.job import Job
from workers.agent.loop import Agent
from workers.agent.outline import as_json, clip
from workers.agent.tools import Brief, Result
from workers.agent.trial import describe_rows
from workers.context import Context
from workers.models.chat import Chat
from workers.outside_tools import HOW_TO_CALL
from workers.search import Searcher
from workers.web.page import FetchFailed


class Ending(NamedTuple):
    name: str
    goal: str
    words: str


class Assignment:
    def __init__(
        self,
        context: Context,
        chat: Chat,
        searcher: Searcher,
        findings: Findings,
        name: str,
        subtask: PlannedSubtask,
    ) -> None:
        self._context = context
        self._chat = chat
        self._searcher = searcher
        self._findings = findings
        self._name = name
        self._subtask = subtask
        self._report = Report(subtask.source or clip(subtask.goal, 80))
        self._saved: Recipe | None = None
        self._applied: dict[int, Replayed] = {}  # by the recipe's place in the report
        job = context.board.job
        wanted = [
            c for c in job.columns if not subtask.columns or c.name in subtask.columns or c.name in job.key
        ]
        self._job: Job = job.model_copy(update={"columns": wanted})
        findings.reports.append(self._report)
        context.board.plan(name, subtask.goal, subtask.model_dump(exclude_defaults=True))

    async def carry_out(self, needed: list[Ending]) -> Ending:
        board = self._context.board
        for applied in board.recall(f"applied {self._name}") or []:
            # A resumed run fetches what was lost, at no cost in model calls.
            await self._apply(Recipe.model_validate(applied))
        if (words := board.recall(f"ending {self._name}")) is None:
            board.set_state(self._name, "running", self._name)
            words = await self._work(needed)
        else:
            self._findings.dropped_values += (board.recall(f"agent {self._name}") or {}).get(
                "dropped_values", 0
            )
        return Ending(self._name, self._subtask.goal, words)

    async def _work(self, needed: list[Ending]) -> str:
        board, job = self._context.board, self._job
        topic = " ".join(
            [self._subtask.goal, *(f"{column.name} {column.description}" for column in job.columns)]
        )
        brief = Brief(
            self._name, self._briefing(), topic, self._apply, self._discard, self._handed_over(needed)
        )
        brief.handed_over = "\n".join(
            filter(None, [self._context.pages.outside.descriptions, brief.handed_over])
        )
        agent = Agent(self._context, self._chat, self._searcher, brief)
        try:
            if not agent.turns and self._subtask.source:
                await self._head_start(agent)
            finished, words = await agent.work()
        finally:
            self._findings.dropped_values += brief.dropped_values
            self._findings.steps += agent.steps
        wrote = any(
            task.rows
            for task in board.subtasks()
            if task.id.startswith(f"{self._name}-") and task.state != "withdrawn"
        )
        if finished:
            board.remember(f"ending {self._name}", words)
            self._remember_recipe()
        else:
            self._report.suspect = True
            self._report.notes.append(f"The subtask {self._subtask.goal!r} was not finished: {words}.")
            if not wrote and (recipe := agent.first_proposal or await self._last_resort()):
                await self._apply(recipe)
                self._report.notes.append("Its rows come from a recipe that the model did not confirm.")
        board.set_state(self._name, "done" if finished else "stopped")
        return words

    async def _last_resort(self) -> Recipe | None:
        """A weak model that only searched the job's one source must not do worse than none."""
        sources = self._context.pages.web.sources
        if self._subtask.source or len(sources) != 1:
            return None
        family = await self._scouted(sources[0])
        return family.recipe if family else None

    async def _scouted(self, source: str) -> Family | None:
        """What the embedded matcher finds, where the subtask and the profile call for it."""
        if self._subtask.kind != "list" or not self._context.profile.cascade.embedded_first:
            return None
        try:
            return await find_family(self._context, self._job, source, self._findings.examples)
        except FetchFailed:
            return None

    async def _head_start(self, agent: Agent) -> None:
        context, source = self._context, self._subtask.source
        if recipe := context.library.recipe_for(self._job, source):
            self._saved = recipe
            await agent.propose(recipe, "an earlier run")
            return
        if family := await self._scouted(source):
            await agent.look_at(family.samples[0].document.url)
            await agent.propose(family.recipe, "a small matcher that is often wrong")
            return
        await agent.look_at(source)

    def _remember_recipe(self) -> None:
        recipes, source = self._report.recipes, self._subtask.source
        if len(recipes) == 1 and source and not self._context.preview:
            self._report.reused = (
                self._saved is not None and recipes[0].layouts[0].readings == self._saved.layouts[0].readings
            )
            self._context.library.save_recipe(self._job, source, recipes[0], "written with a chat model")

    def _briefing(self) -> str:
        context = self._context
        lines = [
            describe_job(self._job, list(context.pages.web.sources)),
            *(f"Code applies this afterwards: {line}" for line in self._findings.shaping.describe()),
            f"Your subtask: {self._subtask.goal}",
            *([f"Its source: {self._subtask.source}"] if self._subtask.source else []),
            *([HOW_TO_CALL] if context.pages.outside.descriptions else []),
        ]
        return "\n".join(lines)

    def _handed_over(self, needed: list[Ending]) -> str:
        return "\n".join(
            f"Result of an earlier subtask ({ending.goal}): {ending.words}\n"
            + describe_rows(rows_under(self._context, f"{ending.name}-", 40), self._context.board.job)
            for ending in needed
        )

    async def _apply(self, recipe: Recipe) -> Result:
        """A recipe for the same pages and records replaces the earlier one; any other adds to it."""
        context, report = self._context, self._report
        reach = (recipe.start, recipe.layouts[0].records, set(recipe.columns))
        slot = next(
            (
                i
                for i, r in enumerate(report.recipes)
                if (r.start, r.layouts[0].records, set(r.columns)) == reach
            ),
            len(report.recipes),
        )
        report.recipes[slot : slot + 1] = [recipe]
        context.board.remember(
            f"applied {self._name}", [each.model_dump(mode="json") for each in report.recipes]
        )
        done = await replay(context, recipe, f"{self._name}-{slot + 1}", None)
        self._applied[slot] = done
        applied = self._applied.values()
        report.notes = [note for each in applied for note in each.notes]
        report.stated_total = done.stated_total if len(applied) == 1 else None
        # Another recipe for the same pages may read the rows that this one misses.
        report.short = any(
            each.missing
            > sum(o.rows for o in applied if o is not each and o.recipe.start == each.recipe.start)
            for each in applied
        )
        if done.rows:
            context.board.note(
                self._name, clip(f"Read {done.rows} rows with the recipe {as_json(recipe)}", 1500)
            )
        lost = [f for f in context.board.failures() if f.subtask.startswith(done.prefix)]
        short = bool(done.missing)
        lines = [
            f"{done.rows} rows written"
            + (f"; the site states {done.stated_total}." if done.stated_total else "."),
            *done.notes,
            *([f"{len(lost)} pages gave nothing, such as {lost[0].url}: {lost[0].reason}"] if lost else []),
            "Among them: " + describe_rows(rows_under(context, done.prefix, 300), context.board.job),
        ]
        return Result("\n".join(lines), failed=not done.rows or bool(lost) or short, rows=done.rows)

    def _discard(self) -> None:
        self._context.withdraw(f"{self._name}-")
        self._context.board.remember(f"applied {self._name}", [])
        self._report.recipes, self._report.notes, self._report.stated_total = [], [], None
        self._report.short, self._applied = False, {}
