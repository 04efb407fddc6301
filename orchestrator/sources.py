"""One source from start to end: get a recipe, run it, and follow up on what it left."""

from collections.abc import Sequence

from orchestrator.dispatch import Dispatcher
from orchestrator.followup import FollowUp
from orchestrator.outcome import SourceReport
from orchestrator.scouting.likeness import Likeness
from orchestrator.scouting.scout import Scout
from orchestrator.scouting.tracker import Tracker
from skills.library import Library
from skills.recipe import Recipe
from workers.context import Context
from workers.matching.draft import Author, Sample
from workers.matching.examples import Example
from workers.matching.teacher import Teacher
from workers.matching.matcher import Matcher
from workers.matching.proposer import Proposer
from workers.models.encoder import Encoder
from workers.web.page import FetchFailed

PREVIEW_PAGES = 5
NO_ROW = "no row could be read from it"


class SourceReader:
    def __init__(
        self,
        context: Context,
        library: Library,
        encoder: Encoder,
        preview: bool,
        examples: Sequence[Example] = (),
    ) -> None:
        self._context = context
        self._library = library
        self._encoder = encoder
        self._preview = preview
        self._examples = examples
        self._earlier: list[tuple[Recipe, Likeness]] = []

    @property
    def _author(self) -> Author:
        job = self._context.board.job
        if self._examples:
            return Teacher(job, self._examples, self._encoder)
        return Matcher(job, self._encoder) if job.columns else Proposer()

    async def read(self, number: int, report: SourceReport) -> None:
        """Fills in `report` as it goes, so that a run that is stopped can still tell what it did."""
        board = self._context.board
        name = f"source {number}"
        if remembered := board.recall(name):
            report.recipe = Recipe.model_validate(remembered["recipe"])
            report.reused, report.notes = remembered["reused"], remembered["notes"]
        elif not self._examples and (recipe := self._library.recipe_for(board.job, report.source)):
            report.recipe, report.reused = recipe, True
        if report.recipe and await self._run(number, report):
            return
        if report.reused:
            report.notes.append(
                f"The saved recipe for {report.source} no longer finds rows, so a new one was written."
            )
        report.reused = False
        report.recipe = await self._scout(number, report)
        if report.recipe:
            await self._run(number, report)

    async def _scout(self, number: int, report: SourceReport) -> Recipe | None:
        board = self._context.board
        task = f"s{number}-find"
        board.plan(task, f"Find the rows on {report.source}", {})
        board.set_state(task, "running")
        try:
            first = await self._context.pages.open(report.source)
        except FetchFailed as failure:
            self._context.lose("scout", task, report.source, failure.reason)
            board.set_state(task, "stopped")
            return None
        board.recovered(task, report.source)
        recipe = next(
            (
                r.model_copy(update={"start": (first.url,)})
                for r, like in self._earlier
                if like.holds_for(Sample(first))
            ),
            None,
        )
        if recipe is None:
            author = self._author
            scout = (
                Tracker(self._context, board.job, author, self._encoder)
                if isinstance(author, Teacher)
                else Scout(self._context, board.job, author, self._encoder)
            )
            if family := await scout.find(report.source):
                recipe = family.recipe
                report.notes += filter(None, [family.note])
                if family.draft.columns:
                    board.set_columns(family.draft.columns, board.job.key)
                if recipe.start == (first.url,) and not recipe.route:
                    self._earlier.append((recipe, Likeness(recipe.layouts[0], family.samples[0])))
            else:
                tried = len(scout.atlas.opened)
                report.notes.append(
                    f"No records that match the columns were found on {tried} pages of {report.source}."
                )
                self._context.lose(
                    "scout", task, report.source, "no records that match the columns were found"
                )
        board.set_state(task, "done")
        return recipe

    async def _run(self, number: int, report: SourceReport) -> bool:
        """Whether the recipe is still good: it gave rows, or its pages could not be had."""
        board = self._context.board
        follow_up = FollowUp(self._context, self._author)
        assert report.recipe is not None
        dispatcher = await self._dispatch(number, report, report.recipe)
        if (
            not dispatcher.findings.misfits
            or report.recipe.layouts[0].records.kind != "page"
            or (len(dispatcher.findings.misfits) < 0.2 * dispatcher.targets)
        ):
            mended = await follow_up.with_gaps_filled(report.recipe, dispatcher.findings)
            if mended != report.recipe:
                dispatcher = await self._dispatch(number, report, mended)
        findings = dispatcher.findings
        if report.reused and len(findings.misfits) >= dispatcher.targets and not board.failures():
            return False
        recipe = report.recipe = await follow_up.with_more_templates(report.recipe, findings.misfits)
        await follow_up.read_again(recipe, findings, findings.misfits + findings.unreached)
        self._report(report, dispatcher)
        if not self._preview and board.row_count:
            self._library.save_recipe(board.job, report.source, recipe)
        return True

    async def _dispatch(self, number: int, report: SourceReport, recipe: Recipe) -> Dispatcher:
        board = self._context.board
        report.recipe = recipe
        stored = recipe.model_dump(mode="json", exclude_defaults=True)
        board.remember(f"source {number}", {"recipe": stored, "reused": report.reused, "notes": report.notes})
        self._context.trace.step(
            "orchestrator", "use recipe", source=report.source, id=recipe.digest, recipe=stored
        )
        prefix = f"s{number}-{recipe.digest}"
        for subtask in board.subtasks():
            if subtask.id.startswith(f"s{number}-") and subtask.spec and not subtask.id.startswith(prefix):
                board.set_state(subtask.id, "withdrawn")
        if self._preview:
            recipe = recipe.model_copy(update={"paged": False})
        dispatcher = Dispatcher(self._context, recipe, prefix)
        await dispatcher.run(PREVIEW_PAGES if self._preview else None)
        return dispatcher

    def _report(self, report: SourceReport, dispatcher: Dispatcher) -> None:
        assert report.recipe is not None
        findings = dispatcher.findings
        board = self._context.board
        empty = [
            (task, target.url) for task, target in findings.misfits if not board.rows_read(task, target.url)
        ]
        one_record_each = report.recipe.layouts[0].records.kind == "page"
        if one_record_each:
            for task, url in empty:
                self._context.lose("orchestrator", task, url, NO_ROW)
        elif empty:
            shown = ", ".join(url for _, url in empty[:3])
            report.notes.append(
                f"{len(empty)} of {dispatcher.targets} listed pages hold no such records, such as {shown}."
            )
        if outside := sorted(dispatcher.lister.out_of_scope):
            report.notes.append(
                f"{len(outside)} listed links lead out of scope and were not read, such as {outside[0]}."
            )
        totals = findings.stated_totals or (dispatcher.lister.stated_totals if one_record_each else [])
        if totals and all(totals):
            report.stated_total = sum(filter(None, totals))
