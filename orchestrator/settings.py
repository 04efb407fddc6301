"""How a job is run, as opposed to what it asks for."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from skills.profile import Profile
from workboard.io.fieldfile import fields_of, validated
from workboard.io.userfile import default_home
from workers.extras import require_extra
from workers.fetch.limits import HostLimits, PageBudget
from workers.fetch.settings import WebSettings
from workers.llm.budget import Budget
from workers.llm.chat_settings import ChatSettings
from workers.llm.encoder import Encoder, shared_encoder

if TYPE_CHECKING:
    from orchestrator.cluster.coordinator import DaskCluster
    from workers.fetch.pages import Pages


def load_profile(path: Path | None) -> Profile:
    if path is None:
        return Profile()
    with fields_of(path, 1) as fields:
        return validated(Profile, {} if fields is None else fields)


@dataclass(frozen=True)
class Settings:
    web: WebSettings = field(default_factory=WebSettings)
    chat: ChatSettings | None = None
    search: str | None = None
    search_url: str | None = None
    profile: Profile = field(default_factory=Profile)
    home: Path = field(default_factory=default_home)
    skills: Path | None = None
    encoder: Path | None = None
    max_seconds: float | None = None
    examples: Path | None = None
    rows: Path | None = None
    preview: bool = False
    is_passing: bool = False  # the run folder is deleted afterwards
    mcp_config: Path | None = None
    formats: tuple[str, ...] = ()
    cite: bool | None = None  # add the sources to the CSV; None leaves it as the folder has it
    cluster: str | None = None  # a Dask scheduler's address

    def __post_init__(self) -> None:
        if self.cluster:
            require_extra("cluster", "--cluster")
        if self.mcp_config:
            require_extra("mcp", "--mcp-config")

    @property
    def library(self) -> Path:
        return self.skills or self.home / "skills"


@dataclass(frozen=True)
class SharedResources:
    """What runs in one process can have in common."""

    encoder: Encoder
    limits: HostLimits = field(default_factory=HostLimits)
    budget: Budget | None = None
    pages: PageBudget | None = None
    cluster: "DaskCluster | None" = None
    on_open: Callable[["Pages"], None] = lambda _: None  # before a run's first request


@asynccontextmanager
async def sharing(settings: Settings) -> AsyncIterator[SharedResources]:
    """One set of limits and budgets, for every run that is given it."""
    budget = Budget(settings.chat.max_cost, settings.chat.max_tokens) if settings.chat else None
    encoder, pages = shared_encoder(settings.encoder, settings.web.proxy), settings.web.max_pages
    if not settings.cluster:
        yield SharedResources(encoder, HostLimits(), budget, PageBudget(pages))
        return
    from orchestrator.cluster.coordinator import connect
    from orchestrator.cluster.permits import ClusterBudget

    async with connect(settings.cluster, pages) as cluster:
        yield SharedResources(
            encoder, cluster.permits, budget, ClusterBudget(cluster.permits, pages), cluster
        )
