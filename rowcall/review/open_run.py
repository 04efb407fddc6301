"""The run that the page is on. Its methods answer the page's messages, on the worker's thread."""

from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from orchestrator.fixing.actions import Point
from orchestrator.fixing.changes import Proposal
from orchestrator.fixing.fixer import Fixer, open_fixer
from orchestrator.fixing.history import standing_steps
from orchestrator.settings import Settings
from orchestrator.verify.run import Verification
from orchestrator.verify.saved import open_store
from rowcall.review import messages
from rowcall.review.disclosure import Disclosure
from rowcall.review.proposals import preview
from rowcall.review.results import Results, revision_of
from rowcall.review.viewer import PageWanted, Viewer
from workboard.errors import BadInput
from workboard.job.sources import local_roots
from workers.addresses import normalise, source_url

PAGES_LISTED = 200
Reply = dict[str, Any]


class Outdated(BadInput):
    """The page shows a table that is no longer the folder's."""


class OpenRun:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder
        self._settings = settings
        self._stack = AsyncExitStack()
        self._fixer: Fixer | None = None
        self._results = Results(folder)
        self._viewer = Viewer(folder)
        self._proposal: Proposal | None = None
        self._proposals = 0

    async def release(self) -> None:
        """An open fixer keeps `rowcall refresh` out of the folder. Looking needs none."""
        self._fixer = None
        await self._stack.aclose()

    async def state(self, _: messages.Message | None = None) -> Reply:
        results = await self._current()
        disclosure = Disclosure(results.board, results.table, results.evidence, for_owner=True)
        sources = results.board.job.sources
        return results.overview(disclosure, Verification()) | {
            "revision": results.revision,
            "name": self.folder.resolve().name,
            "problems": results.summary.get("problems", []),
            "history": [step.said for step in standing_steps(results.board)],
            "addresses": list(map(source_url, sources)),
            "folders": [root.rpartition("/")[0] + "/" for root in local_roots(sources)],
        }

    async def cell(self, wanted: messages.CellWanted) -> Reply:
        return (await self._current(wanted)).cell(wanted.row, wanted.column)

    async def export(self, wanted: messages.ExportWanted) -> bytes:
        return (await self._current(wanted)).exported(wanted.rows, wanted.format)

    async def page(self, wanted: PageWanted) -> Reply:
        results = await self._current()
        opened = await (await self.fixer()).page(wanted.url) if wanted.fetch else None
        shown = self._viewer.view(wanted, opened)
        return shown | {"isCited": normalise(shown["url"]) in results.cited_pages}

    async def pages(self, wanted: messages.PagesWanted) -> Reply:
        await self._current()
        saved, words = self._saved_pages(), wanted.words.casefold().split()
        found = [url for url in saved if all(word in f"{url} {unquote(url)}".casefold() for word in words)]
        linking = (
            self._viewer.linking_to(wanted.near, saved, self._results.cited_pages) if wanted.near else []
        )
        return {"count": len(found), "saved": found[:PAGES_LISTED], "linking": linking}

    async def fields(self, wanted: messages.FieldsWanted) -> Reply:
        options = await (await self.fixer()).fields(wanted.column)
        return {
            "fields": [
                {
                    "name": each.name,
                    "samples": each.samples,
                    "filled": each.filled,
                    "isChosen": each.is_chosen,
                }
                for each in options
            ]
        }

    async def warm(self, _: messages.Message) -> Reply:
        """For when the user begins to point, and has yet to find the value."""
        await (await self.fixer()).warm_up()
        return {}

    async def propose(self, hint: messages.HintGiven) -> Reply:
        fixer, action = await self.fixer(hint), hint.action
        # The reader may have had the page drawn in a browser since, which numbers its elements anew.
        if isinstance(action, Point) and not self._viewer.has_shown(await fixer.page(action.url)):
            raise Outdated("The reader takes a newer copy of this page. Point at the value again.")
        self._proposal = await fixer.propose(action)
        self._proposals += 1
        return preview(self._proposal, self._results.table) | {"proposal": self._proposals}

    async def keep(self, kept: messages.ProposalKept) -> Reply:
        fixer = await self.fixer(kept)
        if self._proposal is None or kept.proposal != self._proposals:
            raise Outdated("Something else was tried since, in another tab. Make this change again.")
        await fixer.keep(self._proposal)
        return await self._changed()

    async def edit(self, asked: messages.EditAsked) -> Reply:
        await (await self.fixer(asked)).edit(asked.action)
        return await self._changed()

    async def undo(self, asked: messages.OnTable) -> Reply:
        await (await self.fixer(asked)).undo()
        return await self._changed()

    async def accept(self, asked: messages.OnTable) -> Reply:
        await (await self.fixer(asked)).accept()
        return await self._changed()

    async def fixer(self, message: messages.OnTable | None = None) -> Fixer:
        await self._current(message)
        if self._fixer is None:
            self._fixer = await self._stack.enter_async_context(open_fixer(self.folder, self._settings))
        return self._fixer

    def _saved_pages(self) -> list[str]:
        if self._fixer:
            return self._fixer.saved_pages()
        with open_store(self.folder) as store:
            return list(store.fetch_times())

    async def _changed(self) -> Reply:
        self._results, self._proposal = Results(self.folder), None
        return await self.state()

    async def _current(self, message: messages.OnTable | None = None) -> Results:
        """As they are now: a command in a terminal may have written them again."""
        if revision_of(self.folder) != self._results.revision:
            await self.release()
            self._results, self._viewer, self._proposal = Results(self.folder), Viewer(self.folder), None
        if message and message.revision != self._results.revision:
            raise Outdated("The table was changed elsewhere. This is how it stands now.")
        return self._results
