"""The Keep task. A page that did not load says nothing about its rows, so a refresh keeps them, doubted."""

from collections.abc import Iterable
from typing import NamedTuple

from orchestrator.scheduler import TaskResult
from orchestrator.tasks.collect import has_partly_read_pages, lose_page
from orchestrator.tasks.kinds import KeepTask, ReplayTask
from orchestrator.tasks.recipes import recipe_named
from skills.recipe import Recipe
from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.merge.rows import match_keys
from workboard.trace import Trace
from workers.fetch.pages import Pages
from workers.fetch.store import PageStore

NOT_CHECKED = "kept from an earlier run, because its page could not be checked"
EMPTIED = "it held rows before, and now none could be read from it"


class EarlierRun(NamedTuple):
    """The run that is refreshed."""

    board: Board
    store: PageStore


class RowKeeper:
    def __init__(self, board: Board, trace: Trace, pages: Pages, earlier: EarlierRun) -> None:
        self._board = board
        self._trace = trace
        self._pages = pages
        self._earlier = earlier
        self._copied: set[str] = set()  # the addresses whose earlier pages the new store has been given

    async def run(self, task: KeepTask) -> TaskResult:
        board = self._board
        before = list(self._earlier.board.read_back(task.parent))
        for replay in board.tasks(ReplayTask, task.parent):
            recipe = recipe_named(board, replay.recipe)
            if recipe and (pages := self._unchecked(replay, recipe, before)):
                self._pages.web.flush()
                board.add(
                    "refresh", _one_for_each_address([page._replace(subtask=task.id) for page in pages])
                )
        return TaskResult()

    def kept(self, claims: Iterable[Claim]) -> list[Claim]:
        """The claims with their doubt. The pages that they quote go into the new store."""
        claims = list(claims)
        for url in {_address(claim.url) for claim in claims} - self._copied:
            self._pages.web.store.put_earlier(url, self._earlier.store.copies(url))
            self._copied.add(url)
        return [
            c if NOT_CHECKED in c.doubt else c._replace(doubt="; ".join(filter(None, [NOT_CHECKED, c.doubt])))
            for c in claims
        ]

    def _unchecked(self, replay: ReplayTask, recipe: Recipe, before: list[PageRows]) -> list[PageRows]:
        board = self._board
        lost, may_be_anywhere = self._losses(replay, recipe, before)
        if not (lost or may_be_anywhere):
            return []
        now = board.rows(replay.id)
        read = {page.url for page in board.pages(replay.id) if page.rows}
        # With no key, a row is known by all its cells, and a changed one cannot be told from a missing one.
        names = board.job.key or recipe.columns
        keys = [_key(row, names) for page in before for row in page.rows]
        matches = iter(match_keys(keys, [_key(row, names) for row in now], [*map(board.job.column, names)]))
        pages = []
        for page in before:
            failed = _address(page.url) in lost
            rows = []
            for row, same in zip(page.rows, matches, strict=False):
                # A list entry gives some of a row's cells even when the row's own page fails.
                filled = {claim.column for place in same for claim in now[place]}
                if same and failed and any(claim.column not in filled for claim in row):
                    rows.append([c for c in row if c.column in names or c.column not in filled])
                elif not same and (failed or (may_be_anywhere and (board.job.key or page.url not in read))):
                    rows.append(row)
            if rows:
                pages.append(page._replace(rows=[self.kept(row) for row in rows]))
        return pages

    def _losses(self, replay: ReplayTask, recipe: Recipe, before: list[PageRows]) -> tuple[set[str], bool]:
        """The pages that were lost, and whether the rows of other pages may have gone with them."""
        board, earlier = self._board, self._earlier.board
        kept_before = {task.id for task in earlier.tasks(KeepTask, replay.parent)}
        held_rows = {page.url for page in before if page.subtask not in kept_before}
        pages = board.pages(replay.id)
        lost = {failure.url for failure in board.failures(replay.id)}
        for page in pages:
            if not page.rows and page.url in held_rows and _address(page.url) not in lost:
                lose_page(board, self._trace, "refresh", page.subtask, page.url, EMPTIED)
        failures = board.failures(replay.id)
        # A link that was dead already hid none of the earlier rows, and must not hold back removals for ever.
        were_all_read = not any(page.subtask in kept_before for page in before)
        harmless = {failure.url for failure in earlier.failures(replay.parent) if were_all_read} - held_rows
        has_lists = any(layout.records.kind != "page" for layout in recipe.layouts)
        hide_others = (failure for failure in failures if has_lists or failure.subtask == replay.id)
        cut_short = has_partly_read_pages(board, self._pages, replay.id)
        return (
            {_address(failure.url) for failure in failures},
            not board.row_count(replay.id) or cut_short or any(f.url not in harmless for f in hide_others),
        )


def _one_for_each_address(pages: list[PageRows]) -> list[PageRows]:
    """A subtask holds a page once, and the earlier run may have both read and kept rows of it."""
    joined: dict[str, PageRows] = {}
    for page in pages:
        earlier = joined.get(page.url)
        joined[page.url] = earlier._replace(rows=[*earlier.rows, *page.rows]) if earlier else page
    return list(joined.values())


def _key(row: list[Claim], names: list[str]) -> tuple[str, ...]:
    texts = {claim.column: claim.text for claim in reversed(row)}
    return tuple(texts.get(name, "") for name in names)


def _address(url: str) -> str:
    return url.partition("#")[0]
