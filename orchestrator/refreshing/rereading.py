"""The earlier run's recipes, run on the sites as they are now."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from orchestrator.checking.seal import sealed_shaping
from orchestrator.drift import baseline_of, drift, examples_from
from orchestrator.examples import unmet
from orchestrator.outcome import Findings, Report
from orchestrator.refreshing.keeping import Earlier, keep_unchecked
from orchestrator.refreshing.requoting import quoted_pages, requote
from orchestrator.replaying import Replayed, replay
from orchestrator.scouting.search import author_for, find_family
from orchestrator.sources import SourceReader
from orchestrator.turns import Turns
from skills.recipe import Recipe
from workboard.correcting import located, with_corrected_values
from workboard.job import Job
from workboard.merge import merge
from workers.context import Context
from workers.matching.examples import Example, example_of
from workers.web.page import FetchFailed

MAX_EXAMPLES = 12
# Changed values are what a refresh is for. The diff shows them, and they are no sign of a broken recipe.
_ORDINARY = ("most values", "none of the rows")


@dataclass
class _Use:
    """One recipe, under the name that its subtasks start with."""

    owner: str
    recipe: Recipe
    report: Report
    done: Replayed
    rank: int  # its source's number, or 0 under a chat model

    @property
    def source_number(self) -> int | None:
        """If it is a source's main recipe, written with no chat model."""
        return int(self.owner[1:]) if re.fullmatch(r"s\d+", self.owner) else None


class Rereader:
    def __init__(self, context: Context, earlier: Earlier, findings: Findings) -> None:
        self._context = context
        self._earlier = earlier
        self._findings = findings

    async def run(self) -> None:
        context, findings = self._context, self._findings
        findings.shaping = sealed_shaping(self._earlier.board)
        planned = self._carry_plan()
        uses = self._uses()
        findings.reports += [use.report for use in uses]
        if planned:
            starts = (url for use in uses for url in use.recipe.start)
            quoted = (c.url for page in quoted_pages(self._earlier) for row in page.rows for c in row)
            context.pages.outside.allow_again([*starts, *quoted])
            await self._read(uses)
            findings.reports.append(quotes := Report("quoted values"))
            await requote(context, self._earlier, quotes)
            if not quotes.notes:
                findings.reports.remove(quotes)
        else:
            await self._read_sources(uses)
        for use in uses:
            await self._learn_from_corrections(use)
        for use in uses:
            use.report.recipes, use.report.stated_total = [use.done.recipe], use.done.stated_total
            use.report.notes += use.done.notes
            keep_unchecked(replace(context, rank=use.rank), self._earlier, use.owner, use.done)

    async def _read(self, uses: list[_Use]) -> None:
        for use in uses:
            await self._replay(use, use.recipe)
            await self._mend(use)

    async def _read_sources(self, uses: list[_Use]) -> None:
        sources = self._context.pages.web.sources
        turns = Turns(sources)

        async def read(number: int) -> None:
            if own := [use for use in uses if use.rank == number]:
                turns.has_chosen(number)
                await self._read(own)
            else:  # the earlier run got nothing from it
                self._findings.reports.append(report := Report(sources[number - 1]))
                await SourceReader(replace(self._context, rank=number), turns).read(report)

        await turns.each(read)

    def _carry_plan(self) -> bool:
        """Whether a chat model planned the run. What it left undone is still undone."""
        board = self._context.board
        tasks = [t for t in self._earlier.board.subtasks() if re.fullmatch(r"t\d+", t.id)]
        tasks = [task for task in tasks if task.state != "withdrawn"]
        for task in tasks:
            board.plan(task.id, task.title, task.spec)
            board.set_state(task.id, "done" if task.state == "done" else "stopped")
            if task.state != "done":
                note = f"The subtask {task.title!r} was never finished. `rowcall run` goes on with it."
                self._findings.reports.append(Report(task.title, suspect=True, notes=[note]))
        self._findings.interpreted = bool(tasks) and board.recall("plan") is not None
        return bool(tasks)

    def _uses(self) -> list[_Use]:
        uses: dict[str, _Use] = {}
        for task in self._earlier.board.subtasks():
            if task.state != "withdrawn" and (digest := task.spec.get("recipe")):
                owner = task.id.partition(f"-{digest}")[0]
                if owner not in uses:
                    recipe = Recipe.model_validate(self._earlier.board.recall(f"recipe {digest}"))
                    report = Report(recipe.start[0], reused=True)
                    uses[owner] = _Use(owner, recipe, report, Replayed(recipe, ""), task.spec.get("rank", 0))
        for use in uses.values():
            if use.source_number:
                use.report.source = self._context.pages.web.sources[use.source_number - 1]
        return list(uses.values())

    def _job(self, use: _Use) -> Job:
        job = self._context.board.job
        return job.model_copy(update={"columns": [c for c in job.columns if c.name in use.recipe.columns]})

    async def _replay(self, use: _Use, recipe: Recipe) -> None:
        # Pages of other templates got their layouts from the matcher before, and so they do again.
        author = author_for(self._context, self._job(use)) if use.source_number else None
        use.done = await replay(replace(self._context, rank=use.rank), recipe, use.owner, author)

    async def _mend(self, use: _Use) -> None:
        """After a redesign, the earlier values show where to look."""
        context = self._context
        failures = [f for f in context.board.failures() if f.subtask.startswith(use.done.prefix)]
        if any(failure.url in context.pages.web.failures for failure in failures):
            return  # pages that could not be had say nothing about the recipe
        prefix = f"{use.owner}-"
        rows = sum(page.rows for page in self._earlier.board.pages() if page.subtask.startswith(prefix))
        before = baseline_of(replace(context, board=self._earlier.board), Replayed(use.recipe, prefix, rows))

        def misfit() -> str:
            found = drift(context, use.done, before)
            return "" if found.startswith(_ORDINARY) else found

        if not rows or not (changed := misfit()):
            return
        examples = examples_from(before, self._job(use))
        if await self._try_examples(use, examples):
            # A new recipe has only the earlier values to vouch for it, so it must find most of them.
            missed = list(unmet(examples, merge(context.board).table))
            if not misfit() and 2 * len(missed) <= len(examples):
                self._adopt(use, f"The recipe for {use.report.source} was rewritten, because {changed}.")
                return
            await self._replay(use, use.recipe)
        use.report.suspect = True
        use.report.notes.append(
            f"The recipe for {use.report.source} may no longer fit: {changed}, and no better one was found."
        )

    async def _learn_from_corrections(self, use: _Use) -> None:
        """A new recipe must give every corrected value of the columns it learns, and change no others."""
        board = self._context.board
        if len(located(pl.DataFrame(schema=dict.fromkeys(board.job.key, pl.String)), board)) < 2:
            return
        merged = merge(board)
        read, right = merged.table, with_corrected_values(merged, board).table
        own = set(merged.evidence.filter(pl.col("subtask").str.starts_with(use.done.prefix))["row"])
        cells: dict[str, list[int]] = {}
        for correction, rows in located(read, board):
            cells.setdefault(correction.column, []).extend(own.intersection(rows))
        job = self._job(use)
        for name, rows in cells.items():
            wrong = [row for row in rows if read[name][row] != right[name][row]]
            # One value can equal some other field of its page by chance.
            if len({right[name][row] for row in wrong}) < 2:
                continue
            wanted = job if name in use.recipe.columns else self._with_column(job, name)
            shown = right.drop(set(cells) - {name}).with_columns(read.select(set(cells) - {name}))
            examples = [
                example_of("a corrected row", shown.row(row, named=True), wanted)
                for row in wrong[:MAX_EXAMPLES]
            ]
            if not await self._try_examples(use, examples, wanted):
                continue
            now = merge(board).table
            if now.drop(name).equals(read.drop(name)) and now[name][rows].equals(right[name][rows]):
                self._adopt(use, f"Your corrections showed where {name} is on {use.report.source}.")
                read, job = now, wanted
            else:
                await self._replay(use, use.recipe)

    def _with_column(self, job: Job, name: str) -> Job:
        return job.model_copy(update={"columns": [*job.columns, self._context.board.job.column(name)]})

    async def _try_examples(self, use: _Use, examples: Sequence[Example], job: Job | None = None) -> bool:
        """Whether a different recipe came of them. If so, its rows are on the board."""
        try:
            family = await find_family(self._context, job or self._job(use), use.report.source, examples)
        except FetchFailed:
            return False
        if family is None or family.recipe == use.recipe:
            return False
        # A chat model's tests of which records belong are part of the question. Examples would lose them.
        if not use.source_number and any(layout.only for layout in use.recipe.layouts):
            return False
        await self._replay(use, family.recipe)
        return True

    def _adopt(self, use: _Use, note: str) -> None:
        """So that `rowcall run` on this folder resumes with the new recipe too."""
        board = self._context.board
        use.recipe = Recipe.model_validate(board.recall(f"recipe {use.done.prefix.rpartition('-')[2]}"))
        use.report.reused = False
        use.report.notes.append(note)
        stored = use.recipe.model_dump(mode="json", exclude_defaults=True)
        if use.owner.startswith("s"):
            name, _, partner = use.owner.partition("+")
            state = board.recall(name)
            state["recipes"][int(partner or 0)] = stored
        else:
            task, _, slot = use.owner.partition("-")
            state = board.recall(name := f"applied {task}")
            state[int(slot) - 1] = stored
        board.remember(name, state)
