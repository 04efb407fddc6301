"""A finished run, open for a person to mend. Every step lands in the journal and in the table's files."""

import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator import swap
from orchestrator.credentials.use import record_credentials, take_tokens
from orchestrator.discovery.discovery import Discovery
from orchestrator.fixing import actions
from orchestrator.fixing.changes import Proposal, differences
from orchestrator.fixing.choices import FieldOption, RecordsOption, field_choices, records_choices
from orchestrator.fixing.context import Context
from orchestrator.fixing.edits import Editor
from orchestrator.fixing.history import Step, Update, standing_steps
from orchestrator.fixing.pages import ReviewPages
from orchestrator.fixing.rewriting import replay, write_after_edit, write_after_reading
from orchestrator.fixing.teacher import Teacher
from orchestrator.planner.sources import searching_tasks
from orchestrator.resume import LastCommand
from orchestrator.run import Progress, SavedScope, run_job
from orchestrator.settings import Settings, SharedResources
from orchestrator.verdict.accept import accept, saved_summary
from skills.library import Library
from workboard.board import Board
from workboard.errors import BadInput
from workboard.files import JOURNAL
from workboard.merge.cells import MergedTable, merge
from workboard.trace import Trace
from workboard.transform.correcting import correctable
from workboard.transform.result import build_table, given_rows, shaping_of
from workboard.views.unrecorded import adopt_run
from workers.addresses import source_url
from workers.extract.document import Document
from workers.fetch.client import Web
from workers.llm.encoder import Encoder, shared_encoder
from workers.page import FetchFailed, OutOfPages

WARM_PAGES = 120
WARM_ROWS = 10_000  # with more, warming up would hold back the first click
PREVIEW_PAGES = 150  # fetched for one hint, at most; the others are fetched if it is kept


@asynccontextmanager
async def open_fixer(folder: Path, settings: Settings) -> AsyncIterator["Fixer"]:
    saved_summary(folder)  # refuses what is no finished run
    stored = Board.read(folder)
    scope, access = stored.get(SavedScope), settings.web
    access = replace(access, sources_only=access.sources_only or bool(scope and scope.sources_only))
    if scope and scope.skills and not settings.skills:
        settings = replace(settings, skills=Path(scope.skills))
    with suppress(BadInput):  # without its tokens, a run still has its saved pages
        access = take_tokens(stored.asked, access)[1]
    sources = list(dict.fromkeys(map(source_url, stored.job.sources)))
    with swap.held(folder), Board.open(folder, stored.asked) as board, TemporaryDirectory() as scratch:
        adopt_run(folder)
        async with Web(sources, folder, settings.home, access) as web:
            record_credentials(board, web)
            with Trace(Path(scratch)) as trace:
                pages, encoder = ReviewPages(web, board), shared_encoder(settings.encoder, access.proxy)
                library = Library(settings.library, encoder.embed, access.tokens)
                discovery = Discovery(pages, encoder, settings.profile, library, trace)
                confined = replace(settings, web=replace(settings.web, sources_only=access.sources_only))
                yield Fixer(board, pages, discovery, library, confined, encoder)


class Fixer:
    """Call its methods one at a time. They raise BadInput with a message for the person."""

    def __init__(
        self,
        board: Board,
        pages: ReviewPages,
        discovery: Discovery,
        library: Library,
        settings: Settings,
        encoder: Encoder,
    ) -> None:
        self._board = board
        self._pages = pages
        self._discovery = discovery
        self._library = library
        self._settings = settings
        self._encoder = encoder
        self._is_warm = False
        self._state: tuple[int, MergedTable, Editor] | None = None  # for the journal at this length

    @property
    def history(self) -> list[str]:
        """What can be undone, the oldest first."""
        return [step.said for step in standing_steps(self._board)]

    @property
    def columns(self) -> list[str]:
        """Those that are read from pages."""
        return [column.name for column in correctable(self._board.job)]

    def saved_pages(self) -> list[str]:
        return list(self._pages.web.store.fetch_times())

    async def page(self, url: str) -> Document:
        """One that is not saved is fetched, if the run could have."""
        pages = self._pages
        if not pages.web.store.has(url) and (refusal := pages.refusal(url)):
            raise BadInput(f"Cannot open {url}: {refusal}.")
        try:
            return await pages.open(url)
        except FetchFailed as failure:
            raise BadInput(f"Cannot open {url}: {failure.reason}.") from None
        except OutOfPages as error:
            raise BadInput(str(error)) from None

    async def warm_up(self) -> None:
        """Loads the reader and parses the pages, while the person is still looking at the table."""
        if self._is_warm or self._board.row_count() > WARM_ROWS:
            return
        self._is_warm = True
        context = Context(self._board, self._pages, self._discovery)
        for read in context.crawls.read[:WARM_PAGES]:
            await context.crawls.located(read)
        for name in self.columns[:1]:
            await self.fields(name)

    async def fields(self, column: str) -> list[FieldOption]:
        """The one that is read, and the runners-up."""
        context = Context(self._board, self._pages, self._discovery)
        choices = await field_choices(context, self._editor.column(column).name)
        return [option for option, _ in choices.readings] if choices else []

    async def record_sets(self) -> list[RecordsOption]:
        return await records_choices(Context(self._board, self._pages, self._discovery))

    async def edit(self, action: actions.Edit) -> None:
        edits, said = self._editor.with_action(action)
        await self._take(Update(edits=edits), said)

    async def propose(self, hint: actions.Hint) -> Proposal:
        """It changes nothing, but for the pages that it has to fetch."""
        board, pages, editor = self._board, self._pages, self._editor
        pages.allowance.pages = PREVIEW_PAGES
        try:
            update, said = await Teacher(board, pages, self._discovery, editor).update_for(hint)
            with TemporaryDirectory() as scratch, Trace(Path(scratch)) as trace:
                shutil.copyfile(board.folder / JOURNAL, Path(scratch, JOURNAL))
                trial = Board.read(Path(scratch))
                update.apply(trial)
                _, stop = await replay(
                    trial, trace, pages, (each.task for each in update.crawls if each.chosen)
                )
                after, key = build_table(trial).final, trial.job.key
        except OutOfPages:
            raise BadInput(
                "That takes too many new pages to look into. Run a job from that page instead."
            ) from None
        finally:
            pages.allowance.pages = None
        changed, added, removed = differences(editor.stages.final, after, key)
        more = " These are the first pages; the others are read if you keep it." * bool(stop)
        steps = len(board.all(Step))
        return Proposal(
            said=said + more,
            table=after.table,
            changed=changed,
            added=added,
            removed=removed,
            update=update,
            steps=steps,
        )

    async def keep(self, proposal: Proposal) -> None:
        self._board.refresh()
        if proposal.steps != len(self._board.all(Step)):
            raise BadInput("The table has changed since. Point again.")
        await self._take(
            proposal.update, proposal.said.partition(" These are the first")[0].removesuffix(".")
        )

    async def undo(self) -> None:
        self._board.refresh()
        steps = standing_steps(self._board)
        if not steps or steps[-1].undo is None:
            raise BadInput("There is nothing to undo.")
        await self._apply(steps[-1].undo, Step())

    async def accept(self) -> None:
        accept(self._board.folder, self._library)
        self._board.refresh()

    async def run_again(self, on_progress: Callable[[Progress], None] = lambda _: None) -> None:
        """As the run's own command would, for the pages that it lost or did not get to."""
        board, web = self._board, self._pages.web
        last = board.get(LastCommand) or LastCommand()
        if (
            last.examples
            or last.has_model
            or last.always_draws
            or given_rows(board)
            or searching_tasks(board)
        ):
            raise BadInput("This run needs options that are not saved with it. Repeat its command.")
        web.flush()
        await run_job(board.asked, board.folder, self._settings, on_progress, SharedResources(self._encoder))
        web.failures.clear()
        self._pages.forget()
        board.refresh()

    @property
    def _editor(self) -> Editor:
        board = self._board
        size = (board.folder / JOURNAL).stat().st_size
        if self._state is None or self._state[0] != size:
            merged = merge(board, shaping_of(board).prefer)
            self._state = size, merged, Editor(board, merged)
        return self._state[2]

    async def _take(self, update: Update, said: str) -> None:
        await self._apply(update, Step(said=said, undo=update.inverse(self._board)))

    async def _apply(self, update: Update, step: Step) -> None:
        board = self._board
        _ = self._editor
        assert self._state is not None
        merged = self._state[1]
        board.append(step)
        update.apply(board)
        if update.crawls or update.amendments:
            await write_after_reading(board, self._pages)
            return
        editor = Editor(board, merged)
        write_after_edit(board, merged, editor.stages, self._pages)
        self._state = (board.folder / JOURNAL).stat().st_size, merged, editor
