"""Values that a chat model quoted, checked against their pages as they are now, without the model."""

import re

from orchestrator.outcome import Report
from orchestrator.refreshing.keeping import Earlier, kept
from workboard.claims import Claim, PageRows
from workboard.job import Column
from workboard.values import find_dates, find_numbers
from workers.agent.quoting import checked_claim
from workers.context import Context
from workers.reading.document import Document, squash
from workers.web.page import FetchFailed

REREAD = "read from between the words that surrounded the earlier value"
MIN_SURROUNDINGS = 8  # characters; fewer would match by chance
MAX_VALUE = 200


def quoted_pages(earlier: Earlier) -> list[PageRows]:
    tasks = (task.id for task in earlier.board.subtasks() if "-quote-" in task.id)
    return [page for task in tasks for page in earlier.pages(task)]


async def requote(context: Context, earlier: Earlier, report: Report) -> None:
    board, gone = context.board, []
    for page in quoted_pages(earlier):
        board.plan(page.subtask, f"Values quoted from {page.url}", {})
        rows = []
        failures: dict[str, str] = {}
        for row in page.rows:
            claims = []
            context.pages.trust(claim.url for claim in row)
            for claim in row:
                try:
                    document = await context.pages.open(claim.url)
                except FetchFailed as failure:
                    failures[claim.url] = failure.reason
                    claims += kept([claim], context, earlier)
                    continue
                column = board.job.column(claim.column)
                if now := _as_it_is_now(claim, column, document, column.name in board.job.key):
                    claims.append(now)
                else:
                    gone.append(claim)
            rows.append(claims)
        context.pages.web.flush()
        board.add("refresh", [page._replace(rows=rows)])
        for url, reason in failures.items():
            context.lose("refresh", page.subtask, url, reason)
        board.set_state(page.subtask, "done")
    if gone:
        report.suspect = True
        report.notes.append(
            f"Quoted values that their pages no longer bear out were left out: {len(gone):,}, such as "
            f"{gone[0].text!r} on {gone[0].url}. "
            "To look for them again, run the job with --model into a new folder."
        )


def _as_it_is_now(claim: Claim, column: Column, document: Document, is_key: bool) -> Claim | None:
    same = checked_claim(column, claim.text, claim.quote, document)
    if isinstance(same, Claim):
        return same._replace(doubt=REREAD) if REREAD in claim.doubt else same
    if is_key:
        # Its quote may have held another cell's value. A different key would be a different row.
        alone = checked_claim(column, claim.text, claim.text, document)
        return alone if isinstance(alone, Claim) else None
    before, value, after = claim.quote.partition(claim.text)
    is_span = column.type in ("integer", "number", "date")
    if claim.quote.count(claim.text) != 1 or len(before + after) < MIN_SURROUNDINGS:
        return None
    if not is_span and not (column.type == "text" and before and after):
        return None
    page = squash(document.visible_text or str(document.data))
    between = f"(.{{1,{MAX_VALUE}}}?)" if before and after else f"(.{{1,{len(value) + 20}}})"
    places = re.findall(re.escape(before) + between + re.escape(after), page)
    if len(places) != 1:
        return None
    value = places[0]
    if not (before and after):
        # Only one side is known, so the value is the number or date that touches it.
        spans = (find_dates if column.type == "date" else find_numbers)(value)
        value = next((value[a:b] for a, b in spans if (a == 0 if before else b == len(value))), "")
    now = checked_claim(column, value, before + value + after, document)
    return now._replace(doubt=REREAD) if isinstance(now, Claim) else None
