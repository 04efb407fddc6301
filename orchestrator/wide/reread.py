"""The Found task in a refresh: cells that were gathered or looked up, read again with no model."""

from orchestrator.scheduler import TaskResult
from orchestrator.tasks.collect import lose_page
from orchestrator.tasks.keep import RowKeeper
from orchestrator.tasks.kinds import FoundTask
from orchestrator.tasks.recipes import recipe_named
from orchestrator.tasks.requote import as_it_is_now
from orchestrator.wide.context import together
from orchestrator.wide.rows import key_columns, name_column
from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.problems import Problem
from workboard.trace import Trace
from workers.extract.claim_places import page_text
from workers.extract.document import Document
from workers.extract.quotes import quote_fault
from workers.fetch.pages import Pages, document_of
from workers.fetch.store import PageStore
from workers.page import FetchFailed
from workers.wide.names import Names
from workers.wide.quoting import placed_about
from workers.wide.subject import subject_of
from workers.wide.templates import read_row


class Rereader:
    def __init__(
        self, board: Board, trace: Trace, pages: Pages, earlier: Board, store: PageStore, keeper: RowKeeper
    ) -> None:
        """`earlier` and `store` are those of the run that is refreshed."""
        self._board, self._trace, self._pages = board, trace, pages
        self._earlier, self._store, self._keeper = earlier, store, keeper

    async def run(self, task: FoundTask) -> TaskResult:
        before = list(self._earlier.read_back(task.id))
        self._pages.trust(page.url for page in before)
        gone: list[Claim] = []
        failures: dict[str, str] = {}
        pages = await together(self._page_now(page, gone, failures) for page in before)
        self._pages.web.flush()
        self._board.add("refresh", pages)
        for url, reason in failures.items():
            lose_page(self._board, self._trace, "refresh", task.id, url, reason)
        if not gone:
            return TaskResult()
        message = (
            f"Pages no longer bear out some looked-up values, such as {gone[0].text[:60]!r} on {gone[0].url}."
        )
        fix = "To look for them again, run the job with the same command as at first."
        return TaskResult(problems=(Problem(kind="drift", message=message, fix=fix),))

    async def _page_now(self, page: PageRows, gone: list[Claim], failures: dict[str, str]) -> PageRows:
        try:
            document = await self._pages.open(page.url)
        except FetchFailed as failure:
            failures[page.url] = failure.reason
            return page._replace(rows=[self._keeper.kept(row) for row in page.rows])
        key, job = key_columns(self._board), self._board.job
        claims = (claim for row in page.rows for claim in row)
        if self._is_unchanged(document) and not any(
            quote_fault(c, job.column(c.column).type, document) for c in claims
        ):
            return page
        named = name_column(job, key)
        names = Names(claim.text for row in page.rows for claim in row if claim.column == named)
        rows = [self._row_now(row, page.recipe, document, names) for row in page.rows]
        for old, new in zip(page.rows, rows, strict=True):
            gone += [claim for claim in old if claim.column not in {each.column for each in new}]
        return page._replace(rows=rows)

    def _is_unchanged(self, document: Document) -> bool:
        saved = self._store.get(document.url)
        return saved is not None and page_text(document_of(saved)) == page_text(document)

    def _row_now(self, row: list[Claim], digest: str, document: Document, names: Names) -> list[Claim]:
        job, key = self._board.job, key_columns(self._board)
        parts = {claim.column: claim for claim in row if claim.column in key}
        name = parts[name_column(job, key)]
        spelled = next((note.words for note in name.notes if note.kind == "replaced"), name.text)
        subject = subject_of(document, name.text, names) or subject_of(document, spelled, names)
        if subject is None:
            return []
        key_claims = subject.key_claims({column: claim.text for column, claim in parts.items()}, name.column)
        cells = [claim for claim in row if claim.column not in key]
        if recipe := recipe_named(self._board, digest):
            read = read_row(subject, recipe.layouts[0])
            return [*key_claims, *(read[claim.column] for claim in cells if claim.column in read)]
        found = []
        for claim in cells:
            now = as_it_is_now(claim, job.column(claim.column), document, False)
            if now and (now := placed_about(subject, now)):
                found.append(now._replace(doubt=now.doubt or claim.doubt))
        return [*key_claims, *found]
