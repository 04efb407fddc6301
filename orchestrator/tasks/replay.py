"""One recipe from start to end: read its pages, follow up on what it left, and say what is missing."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakSet

from orchestrator.tasks.collect import Collector
from orchestrator.tasks.dispatch import Cluster, Dispatcher
from orchestrator.tasks.followup import Author, FollowUp
from orchestrator.tasks.kinds import CrawlTask, ReplayTask
from orchestrator.tasks.recipes import UsedRecipe
from skills.recipe import Recipe
from workboard.board import Board
from workboard.problems import Problem
from workboard.trace import Trace
from workers.crawl.pool import ReadingPool
from workers.fetch.pages import Pages
from workers.induction.naming.names import tests_name
from workers.limits.deadline import why_too_costly

PREVIEW_PAGES = 5
MANY_MISFITS = 0.2  # the share of pages from which a list counts as one of many templates
NO_ROW = "no row could be read from it"


@dataclass(frozen=True)
class ReplayResult:
    task_id: str  # the rows are on the board under it
    recipe: Recipe  # with what the follow-up added
    rows: int
    stated_total: int | None
    missing: int  # of the stated total
    is_sample: bool  # only a few pages were read, for a preview
    lost_pages: bool  # some could not be fetched
    site_down: bool  # some could not be had or read, and not because they are gone
    notes: tuple[str, ...]
    problems: tuple[Problem, ...]


class Replayer:
    def __init__(
        self,
        board: Board,
        trace: Trace,
        pages: Pages,
        cluster: Cluster | None = None,
        preview: bool = False,
        pool: ReadingPool | None = None,
    ) -> None:
        self._board = board
        self._trace = trace
        self._pages = pages
        self._cluster = cluster
        self._preview = preview
        self._pool = pool
        self._collecting: WeakSet[Collector] = WeakSet()
        self._stated: dict[str, tuple[list[int | None], ...]] = {}  # by crawl; they grow as lists are opened

    def unsaved_rows(self) -> int:
        """Read, and not yet on the board."""
        return sum(each.unsaved_rows() for each in self._collecting)

    def expected_rows(self) -> int | None:
        """What the lists under way say that they hold, if all of them say."""
        totals = [total for own, listed in self._stated.values() for total in own or listed or [None]]
        return sum(filter(None, totals)) if totals and all(totals) and not self._preview else None

    async def replay(self, crawl: CrawlTask, recipe: Recipe, author: Author | None) -> ReplayResult:
        """Its rows replace those of the crawl's other recipes. With no `author`, it is run as it is."""
        read, follow_up = await self._read(crawl, recipe)
        varied = _is_one_record_each(recipe) and len(read.collected.misfits) >= MANY_MISFITS * read.listed
        if author and not varied and (mended := await follow_up.with_gaps_filled(recipe, author)) != recipe:
            recipe = mended
            read, follow_up = await self._read(crawl, recipe)
        if author:
            recipe = await follow_up.with_more_templates(recipe, author, varied)
            self._board.put(UsedRecipe(recipe=recipe), recipe.digest)
        await follow_up.read_the_rest(self._limited(recipe))
        self._board.set_state(read.task.id, "done")
        return self._result(read, recipe)

    async def _read(self, crawl: CrawlTask, recipe: Recipe) -> tuple[Dispatcher, FollowUp]:
        board, digest = self._board, recipe.digest
        title = f"Replay a recipe from {recipe.start[0]}"
        task = ReplayTask(
            id=f"{crawl.id}-{digest}", title=title, parent=crawl.id, rank=crawl.rank, recipe=digest
        )
        for other in board.tasks(ReplayTask, crawl.id):
            if other.id != task.id:
                board.withdraw(other)
        board.put(UsedRecipe(recipe=recipe), digest)
        board.plan(task)
        board.set_state(task.id, "running")
        stored = recipe.model_dump(mode="json", exclude_defaults=True)
        self._trace.step("orchestrator", "use recipe", task.id, id=digest, recipe=stored)
        dispatcher = Dispatcher(
            task, self._limited(recipe), board, self._trace, self._pages, self._cluster, self._pool
        )
        of_entries = dispatcher.lister.stated_totals if _is_one_record_each(recipe) else []
        self._stated[crawl.id] = dispatcher.collected.stated_totals, of_entries
        self._collecting.add(dispatcher.collected)
        await dispatcher.run(PREVIEW_PAGES if self._preview else None)
        follow_up = FollowUp(dispatcher, self._trace)
        await follow_up.fetch_apologies_again()
        return dispatcher, follow_up

    def _limited(self, recipe: Recipe) -> Recipe:
        return recipe.model_copy(update={"paged": False}) if self._preview else recipe

    def _result(self, read: Dispatcher, recipe: Recipe) -> ReplayResult:
        board, task_id = self._board, read.task.id
        misfits = ((task.id, misfit.target.url) for task, misfit in read.collected.misfits)
        # What a page's entry says is known whatever the page holds.
        carried = len({each.column for each in recipe.layouts[0].readings if each.place.scope == "entry"})
        is_own = _is_one_record_each(recipe) and carried < len(recipe.columns)
        empty = sorted(page for page in misfits if board.cells_read(*page) <= carried * is_own)
        tests, unread = recipe.layouts[0].only, tuple(_unread(read))
        notes = [f"Only records whose {tests_name(tests)} were kept."] if tests else []
        if _is_one_record_each(recipe):
            for batch, url in empty:
                read.collected.lose("orchestrator", batch, url, NO_ROW)
        elif empty:
            shown = ", ".join(url for _, url in empty[:3])
            notes.insert(
                0, f"{len(empty)} of {read.listed} listed pages hold no such records, such as {shown}."
            )
        stated, found = self._stated_and_found(read, recipe)
        missing = max(stated - found, 0) if stated and not self._preview else 0
        if missing:
            notes.append(f"{recipe.start[0]} states {stated} rows, and gave {found} that differ.")
        unfetched = self._pages.web.failures
        lost = [failure.url for failure in board.failures(task_id)]
        kinds = {unfetched[url].kind for url in lost if url in unfetched}
        return ReplayResult(
            task_id=task_id,
            recipe=recipe,
            rows=board.row_count(task_id),
            stated_total=stated,
            missing=missing,
            is_sample=self._preview,
            lost_pages=bool(kinds),
            site_down=bool(kinds - {"missing"}) or any(map(why_too_costly, lost)),
            notes=(*notes, *(problem.message for problem in unread)),
            problems=unread,
        )

    def _stated_and_found(self, read: Dispatcher, recipe: Recipe) -> tuple[int | None, int]:
        """The rows that the lists say they have, if all of them say, and the rows that they gave."""
        one_record_each = _is_one_record_each(recipe)
        totals = read.collected.stated_totals or (read.lister.stated_totals if one_record_each else [])
        found = self._board.row_count(read.task.id)
        if not totals or not all(totals) or any(layout.only for layout in recipe.layouts):
            return None, found
        if len(totals) == 1 and self._board.job.key and not one_record_each:
            # A list that shifts between its pages repeats some rows and skips as many.
            rows = self._board.each_row(read.task.id)
            found = len({hash(tuple(claim.text for claim in row)) for row in rows})
        return sum(filter(None, totals)), found


def _is_one_record_each(recipe: Recipe) -> bool:
    return recipe.layouts[0].records.kind == "page"


def _unread(read: Dispatcher) -> Iterator[Problem]:
    if read.collected.near_misses:
        url, headers = min(read.collected.near_misses)
        message = f"Tables with most but not all of the headers were not read, such as '{headers}' on {url}."
        yield Problem(
            kind="records_not_read",
            message=message,
            fix="If they belong, give a row of each with --examples.",
        )
    if outside := read.lister.out_of_scope:
        message = f"{len(outside)} listed links lead out of scope and were not read, such as {min(outside)}."
        fix = f"If they belong, add: --from {shlex.quote(min(outside))}"
        yield Problem(kind="records_not_read", message=message, fix=fix)
