"""The pages that a run read after its login had expired: finding them, and having them read again."""

from collections.abc import Iterator

from pydantic import Field

from orchestrator.credentials.compare import Comparison
from orchestrator.tasks.kinds import KeepTask, QuoteTask
from workboard.board import Board
from workboard.claims import PageRows
from workboard.records import Record
from workboard.state import StoredPage
from workers.addresses import origin
from workers.fetch.store import PageStore

IN_FLIGHT_SECONDS = 60.0  # a reply that left the site in time may arrive after one that did not
DOUBT = "it may have been read after the login expired"
_QUOTED = "it may have been quoted after the login expired; `rowcall refresh` looks for its values again"


class ExpiredLogins(Record):
    kind = "expired logins"
    # By site: the time of fetching from which pages may be the public's.
    since: dict[str, float] = Field(default_factory=dict)


def expired_logins(board: Board) -> dict[str, float]:
    return (board.get(ExpiredLogins) or ExpiredLogins()).since


async def record_expiry(compared: Comparison, site: str) -> None:
    """Earlier pages are kept, or a crawl that takes longer than a session lasts could never finish."""
    board, times = compared.board, compared.store.fetch_times()
    urls = sorted(times.keys() & compared.pages_with_rows().get(site, []), key=times.__getitem__)
    since, low, high = 0.0, 0, len(urls)
    while low < high:
        middle = (low + high) // 2
        if await _was_read_logged_in(compared, urls[middle]):
            since, low = times[urls[middle]] - IN_FLIGHT_SECONDS, middle + 1
        else:
            high = middle
    board.put(ExpiredLogins(since=expired_logins(board) | {site: since}))
    late = {(page.subtask, page.url) for page in _late_pages(board, compared.store, {site: since})}
    for task in sorted({task for task, _ in late}):
        pages = [page for page in board.read_back(task) if (page.subtask, page.url) in late]
        board.add("checker", list(map(_doubted, pages)))


def read_late_pages_again(board: Board, store: PageStore) -> None:
    """Before a run goes on. It can be repeated from any point."""
    if not (expired := expired_logins(board)):
        return
    quotes = {task.id for task in board.tasks(QuoteTask)}
    late = list(_late_pages(board, store, expired))
    # Their rows go now, since a member's list need not lead to the same addresses.
    crawled = (page for page in late if page.subtask not in quotes)
    board.add("checker", [PageRows(p.subtask, p.url, p.recipe, p.position, []) for p in crawled])
    for page in late:
        if page.subtask in quotes:
            board.fail("checker", page.subtask, page.url, _QUOTED)
    for url, fetched in store.fetch_times().items():
        if origin(url) in expired and fetched > expired[origin(url)]:
            store.set_aside(url)
    board.put(ExpiredLogins())


async def _was_read_logged_in(compared: Comparison, url: str) -> bool:
    """While the login works, a page that has merely changed is told by differing from both."""
    saved, public = compared.saved(url), await compared.public.values(url)
    return public not in (None, saved) and await compared.ours.values(url) in (saved, public)


def _late_pages(board: Board, store: PageStore, expired: dict[str, float]) -> Iterator[StoredPage]:
    kept, times = {task.id for task in board.tasks(KeepTask)}, store.fetch_times()
    for page in board.pages():
        if page.rows and page.subtask not in kept and origin(page.url) in expired:
            url = page.url.partition("#")[0]
            saved = None if url in times else store.get(url)  # it was redirected, or set aside
            if (saved.fetched_at if saved else times.get(url, float("inf"))) > expired[origin(url)]:
                yield page


def _doubted(page: PageRows) -> PageRows:
    rows = [[c._replace(doubt="; ".join(filter(None, [DOUBT, c.doubt]))) for c in row] for row in page.rows]
    return page._replace(rows=rows)
