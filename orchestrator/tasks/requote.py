"""The Quote task in a refresh: values that a chat model quoted, looked for again without the model."""

import re

from orchestrator.scheduler import TaskResult
from orchestrator.tasks.collect import lose_page
from orchestrator.tasks.keep import RowKeeper
from orchestrator.tasks.kinds import QuoteTask
from workboard.board import Board
from workboard.claims import Claim
from workboard.job import Column, Job
from workboard.trace import Trace
from workboard.values import find_dates, find_numbers
from workers.extract.claim_places import page_text
from workers.extract.document import Document
from workers.extract.quotes import LOOSELY_TIED, claim_from_quote
from workers.extract.subject import Name
from workers.fetch.pages import Pages
from workers.page import FetchFailed

REREAD = "read from between the words that surrounded the earlier value"
MIN_SURROUNDINGS = 8  # characters; fewer would match by chance
MAX_VALUE = 200


class Requoter:
    def __init__(self, board: Board, trace: Trace, pages: Pages, earlier: Board, keeper: RowKeeper) -> None:
        self._board = board
        self._trace = trace
        self._pages = pages
        self._earlier = earlier
        self._keeper = keeper

    async def run(self, task: QuoteTask) -> TaskResult:
        gone: list[Claim] = []
        failures: dict[str, str] = {}
        for page in list(self._earlier.read_back(task.id)):
            rows = [await self._row_now(row, gone, failures) for row in page.rows]
            self._pages.web.flush()
            self._board.add("refresh", [page._replace(rows=rows)])
        for url, reason in failures.items():
            lose_page(self._board, self._trace, "refresh", task.id, url, reason)
        if not gone:
            return TaskResult()
        note = (
            f"Quoted values that their pages no longer bear out were left out: {len(gone):,}, such as "
            f"{gone[0].text!r} on {gone[0].url}. "
            "To look for them again, run the job with --model into a new folder."
        )
        return TaskResult(finished=False, notes=(note,))

    async def _row_now(self, row: list[Claim], gone: list[Claim], failures: dict[str, str]) -> list[Claim]:
        """Adds the claims that their pages no longer bear out to `gone`, and lost pages to `failures`."""
        job, claims = self._board.job, []
        self._pages.trust(claim.url for claim in row)
        names = [Name(claim.text) for claim in row if claim.column in job.key]
        for claim in row:
            try:
                document = await self._pages.open(claim.url)
            except FetchFailed as failure:
                failures[claim.url] = failure.reason
                claims += self._keeper.kept([claim])
                continue
            if now := as_it_is_now(claim, job.column(claim.column), document, claim.column in job.key):
                is_checked = claim.column in job.key or not names
                claims.append(now if is_checked else _about_its_row(now, claim, job, document, names))
            else:
                gone.append(claim)
        return claims


def _about_its_row(now: Claim, earlier: Claim, job: Job, document: Document, names: list[Name]) -> Claim:
    """On a page that changed, the same words may have come to stand with another row."""
    tied = claim_from_quote(job.column(now.column), now.text, now.quote, document, names)
    has_moved = bool(earlier.place) and earlier.place != now.place
    if isinstance(tied, Claim):
        now = now._replace(quote=tied.quote, place=tied.place)
    if LOOSELY_TIED in earlier.doubt or (has_moved and isinstance(tied, str)):
        return now._replace(doubt="; ".join(filter(None, [now.doubt, LOOSELY_TIED])))
    return now


def as_it_is_now(claim: Claim, column: Column, document: Document, is_key: bool) -> Claim | None:
    same = claim_from_quote(column, claim.text, claim.quote, document)
    if isinstance(same, Claim):
        return same._replace(doubt=REREAD) if REREAD in claim.doubt else same
    if is_key:
        # Its quote may have held another cell's value. A different key would be a different row.
        alone = claim_from_quote(column, claim.text, claim.text, document)
        return alone if isinstance(alone, Claim) else None
    before, value, after = claim.quote.partition(claim.text)
    is_span = column.type in ("integer", "number", "date")
    if claim.quote.count(claim.text) != 1 or len(before + after) < MIN_SURROUNDINGS:
        return None
    if not is_span and not (column.type == "text" and before and after):
        return None
    page = page_text(document)
    between = f"(.{{1,{MAX_VALUE}}}?)" if before and after else f"(.{{1,{len(value) + 20}}})"
    places = re.findall(re.escape(before) + between + re.escape(after), page)
    if len(places) != 1:
        return None
    value = places[0]
    if not (before and after):
        # Only one side is known, so the value is the number or date that touches it.
        spans = (find_dates if column.type == "date" else find_numbers)(value)
        value = next((value[a:b] for a, b in spans if (a == 0 if before else b == len(value))), "")
    now = claim_from_quote(column, value, before + value + after, document)
    return now._replace(doubt=REREAD) if isinstance(now, Claim) else None
