"""On a node: the ordinary worker, against stand-ins that collect what it would have written."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from http.cookiejar import Cookie, CookieJar
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from distributed import get_worker

from orchestrator.cluster.gate import Asker
from orchestrator.cluster.permits import ClusterBudget, Permits
from skills.recipe import Recipe
from workboard.claims import PageRows
from workboard.job import Job
from workers.context import Context
from workers.pages import Pages
from workers.web.client import Web
from workers.web.page import OutOfPages, Page
from workers.web.settings import Stats, WebSettings
from workers.web.store import PageStore
from workers.worker import Findings, Subtask, Worker

MAX_FURTHER_PAGES = 1000  # that paging may add to one errand; a haul travels whole


@dataclass(frozen=True)
class Errand:
    id: str
    client: str
    job: Job
    sources: list[str]
    settings: WebSettings
    cookies: dict[str, list[Cookie]]  # those that sites have set, by origin
    recipe: Recipe
    subtask: Subtask


@dataclass
class Haul:
    """All that an errand brings back."""

    node: str
    pages: list[tuple[Page, str | None]] = field(default_factory=list)  # packed, with the address asked for
    rows: list[PageRows] = field(default_factory=list)
    lost: set[str] = field(default_factory=set)
    findings: Findings = field(default_factory=Findings)
    stats: Stats = field(default_factory=Stats)
    whole: bool = False  # it ran to its end, with nothing to warn of


class _Board:
    """Stands in for the board and the trace."""

    def __init__(self, job: Job, haul: Haul) -> None:
        self.job = job
        self._haul = haul

    def add(self, worker: str, pages: Sequence[PageRows]) -> None:
        self._haul.rows += pages

    def fail(self, worker: str, subtask: str, url: str, reason: str) -> None:
        self._haul.lost.add(url)

    def cells_read(self, subtask: str, url: str) -> int:
        return 0

    def recovered(self, subtask: str, url: str) -> None:
        """The coordinator clears old failures as it adds the rows."""

    def step(self, *_: object, **__: object) -> None:
        """The coordinator traces the pages that it accepts."""


class _Store(PageStore):
    def __init__(self, haul: Haul) -> None:
        super().__init__(None)
        self._haul = haul

    def put(self, page: Page, asked: str | None = None) -> Page:
        kept = super().put(page, asked)
        self._haul.pages.append((replace(kept, body=self.pack(kept.body)), asked))
        return kept


def installed() -> str:
    return version("rowcall")


async def run_errand(packed: bytes) -> bytes:
    """Both ways in pickle, which spares Dask a search through thousands of claims for tasks."""
    errand: Errand = pickle.loads(packed)
    node = get_worker()
    haul = Haul(node.address)
    permits = Permits(node.scheduler, Asker(errand.client, node.address, errand.id))
    most = len(errand.subtask.targets) + MAX_FURTHER_PAGES
    budget = ClusterBudget(permits, errand.settings.max_pages, most)
    home = Path(node.local_directory)
    async with Web(errand.sources, None, home, errand.settings, limits=permits, budget=budget) as web:
        web.store.close()
        web.store = _Store(haul)
        for site, cookies in errand.cookies.items():
            for cookie in cookies:
                web.cookie_jars.setdefault(site, CookieJar()).set_cookie(cookie)
        pages, board, unused = Pages(web), cast(Any, _Board(errand.job, haul)), cast(Any, None)
        pages.trust(target.url for target in errand.subtask.targets)
        context = Context(pages, board, trace=board, library=unused, encoder=unused)
        try:
            await Worker(haul.node, context, errand.recipe, haul.findings).work(errand.subtask)
            haul.whole = not pages.warnings
        except* OutOfPages:
            pass  # what was fetched still goes back
        haul.stats = web.stats
        if pages.warnings:
            haul.rows.clear()  # they must not reach the board without their warning
    haul.findings.gaps = dict(haul.findings.gaps)
    return pickle.dumps(haul)
