"""A finished run's recipes, replayed on its saved pages with no request and no model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from orchestrator.checking.saved import open_store
from orchestrator.checking.seal import seal
from orchestrator.outcome import Findings, Outcome, Report, StopReason
from orchestrator.replaying import replay
from orchestrator.tracing.audit import audit
from skills.library import Library
from skills.recipe import Recipe
from workboard.board import Board
from workboard.claims import PageRows
from workboard.conditions import Shaping
from workboard.errors import BadInput
from workboard.export import export, write_summary
from workboard.merge import merge
from workboard.trace import Trace
from workers.context import Context
from workers.models.encoder import Encoder
from workers.pages import Pages, document_of
from workers.reading.document import Document
from workers.web.addresses import source_url
from workers.web.client import Web, WebSettings
from workers.web.page import FetchFailed, Page
from workers.web.store import PageStore


@dataclass
class Harm:
    """What is to go wrong in a replay, by the page's address."""

    served: Mapping[str, Page] = field(default_factory=dict)  # saved and read in place of the real page
    read: Mapping[str, Page] = field(default_factory=dict)  # read in place of the saved page
    written: dict[str, Callable[[PageRows], PageRows]] = field(default_factory=dict)  # on the first write


class Use(NamedTuple):
    owner: str
    recipe: Recipe
    rank: int


def recipes_of(board: Board) -> list[Use]:
    """Each with the layouts that follow-ups added to it."""
    read_with = defaultdict(set)
    for page in board.pages():
        read_with[page.subtask].add(page.recipe)
    uses: dict[str, Use] = {}
    for task in board.subtasks():
        if task.state != "withdrawn" and (digest := task.spec.get("recipe")):
            owner = task.id.partition(f"-{digest}")[0]
            for stored in filter(None, (board.recall(f"recipe {d}") for d in {digest} | read_with[task.id])):
                recipe = Recipe.model_validate(stored)
                if owner not in uses or len(recipe.layouts) > len(uses[owner].recipe.layouts):
                    uses[owner] = Use(owner, recipe, task.spec.get("rank", 0))
    if not uses:
        raise BadInput(f"The run in {board.folder} used no recipe, so there is nothing to replay.")
    return list(uses.values())


async def replay_run(earlier: Board, folder: Path, harm: Harm, checks: bool = True) -> Outcome:
    """The rows as merged: conditions, sums and the user's own rows would hide what the damage did."""
    job = earlier.job
    unshaped = {name: getattr(Shaping(), name) for name in Shaping.model_fields if name != "prefer"}
    shown = [column.model_copy(update={"hidden": False}) for column in job.columns]
    job = job.model_copy(update={**unshaped, "columns": shown})
    findings = Findings(job.shaping)
    sources = [*map(source_url, job.sources), *_starts(earlier)]
    with open_store(earlier.folder) as saved, _Board.open(folder, job) as board, Trace(folder) as trace:
        board.harm = dict(harm.written)
        trace.step("orchestrator", "start", query=job.query)
        async with Web(list(dict.fromkeys(sources)), folder, folder, WebSettings(browser="never")) as web:
            encoder = Encoder(None)  # loads nothing until it is asked, and a replay never asks
            library = Library(folder / "skills", encoder.embed)
            context = Context(_SavedPages(web, saved, harm), board, trace, library, encoder)
            for owner, recipe, rank in recipes_of(earlier):
                ranked = replace(context, rank=rank)
                done = await replay(ranked, recipe, owner, None)
                findings.reports.append(Report(owner, stated_total=done.stated_total, notes=done.notes))
        merged, notes = audit(context, job.prefer) if checks else (merge(board), [])
        findings.notes += notes
        reason: StopReason = "rows_missing" if board.row_count < (findings.stated_total or 0) else "finished"
        reason = "pages_lost" if board.failures() else reason
        outcome = Outcome(merged, reason, findings, board.failures(), web.stats, board.row_count, 0.0)
        seal(board, findings.shaping, None)
        export(merged, folder)
        write_summary(folder, outcome.summary())
        board.write_markdown(merged)
        trace.step("orchestrator", "stop", reason=reason, rows=merged.table.height)
    return outcome


def _starts(board: Board) -> Iterator[str]:
    """A chat model may have found a site that the job does not name."""
    return (url for use in recipes_of(board) for url in use.recipe.start)


class _SavedPages(Pages):
    def __init__(self, web: Web, saved: PageStore, harm: Harm) -> None:
        super().__init__(web)
        self._saved = saved
        self._harm = harm

    async def _read(self, url: str) -> Document:
        page = self._saved.get(url)
        if page is None:
            raise FetchFailed(url, "it is not among the saved pages", "missing")
        page = self.web.store.put(self._harm.served.get(page.url, page), url)
        await self.web.get(url)  # answered by the store; a source that redirects widens the scope
        return document_of(self._harm.read.get(page.url, page))


class _Board(Board):
    harm: dict[str, Callable[[PageRows], PageRows]]

    def add(self, worker: str, pages: Sequence[PageRows]) -> None:
        harms = [self.harm.pop(page.url.partition("#")[0], None) for page in pages]
        super().add(worker, [harm(page) if harm else page for page, harm in zip(pages, harms, strict=True)])
