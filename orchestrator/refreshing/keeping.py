"""A page that did not load says nothing about its rows. They are kept, each cell with a doubt."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from orchestrator.replaying import Replayed, rows_under
from workboard.board import Board
from workboard.claims import Claim, PageRows
from workboard.identity import match_keys
from workers.context import Context
from workers.web.store import PageStore

NOT_CHECKED = "kept from an earlier run, because its page could not be checked"
KEPT = "-kept"
EMPTIED = "it held rows before, and now none could be read from it"


class Earlier(NamedTuple):
    """The run that is refreshed."""

    board: Board
    store: PageStore
    copied: set[str]  # the addresses whose pages the new store has been given

    def pages(self, prefix: str) -> Iterator[PageRows]:
        stored = [page for page in self.board.pages() if page.subtask.startswith(prefix) and page.rows]
        for page, claims in zip(stored, self.board.claims(stored), strict=True):
            rows: dict[int, list[Claim]] = {}
            for row, column, text, quote, url, doubt, _ in claims:
                claim = Claim(column, text, quote or text, url or page.url, doubt or "")
                rows.setdefault(row, []).append(claim)
            yield PageRows(
                page.subtask, page.url, page.recipe, page.position, [*rows.values()], page.language
            )


def kept(claims: Iterable[Claim], context: Context, earlier: Earlier) -> list[Claim]:
    """The claims with their doubt. The pages that they quote go into the new store."""
    claims = list(claims)
    for url in {_address(claim.url) for claim in claims} - earlier.copied:
        context.pages.web.store.put_earlier(url, earlier.store.copies(url))
        earlier.copied.add(url)
    return [
        c if NOT_CHECKED in c.doubt else c._replace(doubt="; ".join(filter(None, [NOT_CHECKED, c.doubt])))
        for c in claims
    ]


def keep_unchecked(context: Context, earlier: Earlier, owner: str, done: Replayed) -> None:
    board = context.board
    before = list(earlier.pages(f"{owner}-"))
    lost, may_be_anywhere = _losses(context, earlier, owner, done, before)
    if not (lost or may_be_anywhere):
        return
    now = rows_under(context, done.prefix)
    read = {page.url for page in board.pages() if page.subtask.startswith(done.prefix) and page.rows}
    # With no key, a row is known by all its cells, and a changed one cannot be told from a missing one.
    names = board.job.key or done.recipe.columns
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
            doubted = [kept(row, context, earlier) for row in rows]
            pages.append(page._replace(subtask=owner + KEPT, rows=doubted))
    if pages:
        board.plan(owner + KEPT, "Rows kept from the earlier run", {"rank": context.rank})
        context.pages.web.flush()
        board.add("refresh", _one_for_each_address(pages))
        board.set_state(owner + KEPT, "done")


def _losses(
    context: Context, earlier: Earlier, owner: str, done: Replayed, before: list[PageRows]
) -> tuple[set[str], bool]:
    """The pages that were lost, and whether the rows of other pages may have gone with them."""
    board = context.board
    has_lists = any(layout.records.kind != "page" for layout in done.recipe.layouts)
    held_rows = {page.url for page in before if not page.subtask.endswith(KEPT)}
    pages = [page for page in board.pages() if page.subtask.startswith(done.prefix)]
    failures = [failure for failure in board.failures() if failure.subtask.startswith(done.prefix)]
    lost = {failure.url for failure in failures}
    for page in pages:
        if not page.rows and page.url in held_rows and _address(page.url) not in lost:
            context.lose("refresh", page.subtask, page.url, EMPTIED)
    failures = [failure for failure in board.failures() if failure.subtask.startswith(done.prefix)]
    # A link that was dead already hid none of the earlier rows, and must not hold back removals for ever.
    were_all_read = not any(page.subtask.endswith(KEPT) for page in before)
    harmless = {f.url for f in earlier.board.failures() if were_all_read} - held_rows
    hides_others = (f for f in failures if has_lists or f.subtask == f"{done.prefix}-list")
    cut_short = any(context.pages.is_partly_read(page.url) for page in pages)
    return (
        {_address(failure.url) for failure in failures},
        not done.rows or cut_short or any(failure.url not in harmless for failure in hides_others),
    )


def _one_for_each_address(pages: list[PageRows]) -> list[PageRows]:
    """A subtask holds a page once, and the earlier run may have both read and kept rows of it."""
    joined: dict[str, PageRows] = {}
    for page in pages:
        joined.setdefault(page.url, page._replace(rows=[])).rows.extend(page.rows)
    return list(joined.values())


def _key(row: list[Claim], names: list[str]) -> tuple[str, ...]:
    texts = {claim.column: claim.text for claim in reversed(row)}
    return tuple(texts.get(name, "") for name in names)


def _address(url: str) -> str:
    return url.partition("#")[0]
