"""What wide search is compared with: a model reads each page whole, and types each row."""

import asyncio
from collections.abc import Sequence

from pydantic import BaseModel

from workboard.job import Job
from workboard.values.folding import fold_spelling
from workers.fetch.pages import Pages
from workers.llm.chat import Chat
from workers.page import FetchFailed
from workers.search import Searcher
from workers.wide.filling import describe_table

PAGE_CHARS = 40_000
HITS_FOR_A_ROW = 2
HITS_FOR_A_SEARCH = 10
AT_ONCE = 8
SEARCH = "Give up to five web searches, of a few keywords each, that find the rows of this table."
TYPE = """\
Type the rows of the table that this page states. If a row is named, give that row only. Write numbers \
plainly and dates as YYYY-MM-DD. Leave out what the page does not state, and use no knowledge of your own."""

Row = dict[str, str]


class Searches(BaseModel):
    searches: list[str] = []


class TypedCell(BaseModel):
    column: str
    value: str


class TypedRows(BaseModel):
    rows: list[list[TypedCell]] = []


class TypingBaseline:
    def __init__(self, job: Job, chat: Chat, pages: Pages, searcher: Searcher) -> None:
        self._job, self._chat, self._pages, self._searcher = job, chat, pages, searcher
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def table(self, given: Sequence[Row]) -> list[Row]:
        rows = [dict(row) for row in given] or await self._gathered()
        await asyncio.gather(*map(self._fill, rows))
        return rows

    async def _gathered(self) -> list[Row]:
        brief = describe_table(self._job, "")
        planned = await self._chat.ask("baseline", Searches, task=SEARCH, brief=brief, default=Searches())
        hits = [
            hit
            for query in planned.searches[:5]
            for hit in await self._searcher.search(query, HITS_FOR_A_SEARCH)
        ]
        found: dict[tuple[str, ...], Row] = {}
        for typed in await asyncio.gather(
            *(self._typed(url, "") for url in dict.fromkeys(h.url for h in hits))
        ):
            for row in typed:
                if all(key := tuple(fold_spelling(row.get(name, "")) for name in self._job.key)):
                    found[key] = row | found.get(key, {})
        return list(found.values())

    async def _fill(self, row: Row) -> None:
        name = " ".join(row[part] for part in self._job.key)
        for hit in await self._searcher.search(name, HITS_FOR_A_ROW) if self._has_gaps(row) else ():
            for typed in (await self._typed(hit.url, name))[:1]:
                row.update({column: value for column, value in typed.items() if not row.get(column)})
            if not self._has_gaps(row):
                return

    def _has_gaps(self, row: Row) -> bool:
        return not all(row.get(column.name) for column in self._job.columns)

    async def _typed(self, url: str, name: str) -> list[Row]:
        async with self._slots:
            try:
                document = await self._pages.open(url)
            except FetchFailed:
                return []
            lines = [
                f"The row: {name}" if name else "",
                url,
                document.title,
                document.visible_text[:PAGE_CHARS],
            ]
            brief, data = describe_table(self._job, ""), "\n".join(lines).strip()
            reply = await self._chat.ask(
                "baseline", TypedRows, task=TYPE, brief=brief, data=data, default=TypedRows()
            )
        return [{cell.column: cell.value for cell in row if cell.value} for row in reply.rows]
