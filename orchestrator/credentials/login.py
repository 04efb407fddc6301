"""A table that was read with a login is never replaced by, or mixed with, what the public sees."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from orchestrator.credentials.compare import Comparison, can_compare, comparing, logs_in
from orchestrator.credentials.expiry import expired_logins, record_expiry
from orchestrator.credentials.unrecorded import require_unrecorded_login
from orchestrator.credentials.use import LoginLost, credentials_used
from workboard.board import Board
from workboard.records import Record
from workers.addresses import origin
from workers.extract.document import Document
from workers.fetch.client import Web
from workers.fetch.limits import HostLimits
from workers.fetch.store import PageStore

_OPTIONS = {"cookie": "--cookie", "header": "--header", "login": "--login"}


class MembersPages(Record):
    """For each site that was compared, the sampled pages whose values the credentials change."""

    kind = "members pages"
    sites: dict[str, list[str]] = Field(default_factory=dict)


class LoginCheck:
    def __init__(self, board: Board, web: Web, limits: HostLimits) -> None:
        self._board = board
        self._web = web
        self._limits = limits
        self._public_sources: dict[str, Document] = {}  # as they were before the first page was read
        settings = web.settings
        self._has_credentials = bool(
            settings.cookies or settings.headers or settings.login or settings.tokens
        )

    @property
    def may_bring_more(self) -> bool:
        """Whether a site gets credentials on which the last ones made no difference."""
        return any(not urls and self._web.credential_kinds(site) for site, urls in self._known().items())

    async def before_run(self) -> None:
        board, store = self._board, self._web.store
        await self._require_login_of(board, store)
        if self._has_credentials:
            async with comparing(board, store, self._web, self._limits) as compared:
                for site, urls in self._sample(compared).items():
                    await self._require_login_at(compared, site, urls)
                    if site not in expired_logins(board) and await self._ended_logged_out(
                        compared, site, urls
                    ):
                        await record_expiry(compared, site)
                if not board.row_count():
                    await self._see_public_sources(compared)

    async def after_run(self) -> None:
        if not self._has_credentials:
            return
        async with comparing(self._board, self._web.store, self._web, self._limits) as compared:
            for site, urls in self._sample(compared).items():
                if not self._known().get(site):
                    await self._learn(compared, site, urls)
            for site, urls in self._known().items():
                # Where strangers are refused, the later pages were lost, and say why.
                if await compared.all_same(urls) and not compared.public.refused.issuperset(urls):
                    await record_expiry(compared, site)

    async def before_refresh(self, earlier: Board, store: PageStore) -> None:
        await self._require_login_of(earlier, store)
        if self._has_credentials:
            async with comparing(earlier, store, self._web, self._limits) as compared:
                for site, urls in self._sample(compared).items():
                    await self._require_login_at(compared, site, urls)
        if self._has_credentials and (fetched := self._web.store.fetch_times()):  # by a refresh that stopped
            async with comparing(earlier, self._web.store, self._web, self._limits) as compared:
                for site, urls in self._sample(compared).items():
                    if await self._ended_logged_out(compared, site, urls):
                        for url in (url for url in fetched if origin(url) == site):
                            self._web.store.set_aside(url)

    async def after_refresh(self, earlier: Board, store: PageStore) -> None:
        """By the earlier recipes: the refresh may have repaired its own to fit the public's pages."""
        if self._has_credentials:
            async with comparing(earlier, store, self._web, self._limits) as compared:
                for site, urls in self._known().items():
                    if await compared.all_same(urls):
                        raise _expired(site)

    async def _require_login_of(self, earlier: Board, store: PageStore) -> None:
        for site, kinds in credentials_used(earlier).origins.items():
            options = [_OPTIONS[kind] for kind in kinds if kind in _OPTIONS]
            if options and not logs_in(self._web, site):
                raise LoginLost(
                    f"This run read {site} with {' and '.join(options)}, which is never saved. Give it again."
                )
        await require_unrecorded_login(self._board, earlier, store, self._web, self._limits)

    async def _require_login_at(self, compared: Comparison, site: str, sample: list[str]) -> None:
        known = self._known().get(site)
        if known:
            if await compared.all_same(known):
                raise _expired(site)
        elif members := [url for url in sample if await compared.differs(url)]:
            self._record(site, members)
        elif await compared.all_same(sample):
            # With nothing on record, only a page that has changed can tell. Many a key only raises a rate.
            if (
                known is None
                and logs_in(self._web, site)
                and credentials_used(compared.board).may_be_private(site)
            ):
                for url in sample:
                    if await compared.ours.values(url) not in (None, compared.saved(url)):
                        raise _expired(site)
            self._record(site, [])

    async def _ended_logged_out(self, compared: Comparison, site: str, sample: list[str]) -> bool:
        """Whether an earlier command saved what the public sees, where the credentials now give more."""
        if not self._known().get(site):
            return False
        times = compared.store.fetch_times()
        last = max(compared.pages_with_rows().get(site, sample), key=lambda url: times.get(url, 0.0))
        for url in dict.fromkeys([last, *sample]):
            if (
                (saved := compared.saved(url))
                and await compared.public.values(url) == saved
                and await compared.differs(url)
            ):
                return True
        return False

    async def _see_public_sources(self, compared: Comparison) -> None:
        for source in {origin(url): url for url in reversed(self._web.sources)}.values():
            if can_compare(self._web, source) and (document := await compared.public.document(source)):
                self._public_sources[source] = document

    async def _learn(self, compared: Comparison, site: str, sample: list[str]) -> None:
        """From the saved pages, since the login may have expired by now."""
        public = {url: values for url in sample if (values := await compared.public.values(url)) is not None}
        members = [url for url in public if public[url] != compared.saved(url)]
        if members and (site in self._known() or await self._changes_by_itself(compared, site)):
            members = [url for url in members if await compared.differs(url)]
        if public:
            self._record(site, members)

    async def _changes_by_itself(self, compared: Comparison, site: str) -> bool:
        """Whether a source was the same for strangers when the run began, and is another page now."""
        for url, document in self._public_sources.items():
            if origin(url) == site and compared.values(document) == (saved := compared.saved(url)):
                return await compared.public.values(url) not in (None, saved)
        return False

    def _sample(self, compared: Comparison) -> dict[str, list[str]]:
        sites = {s: [u for u in urls if can_compare(self._web, u)] for s, urls in compared.sample().items()}
        return {site: urls for site, urls in sites.items() if urls}

    def _known(self) -> dict[str, list[str]]:
        return (self._board.get(MembersPages) or MembersPages()).sites

    def _record(self, site: str, members: Sequence[str]) -> None:
        self._board.put(MembersPages(sites=self._known() | {site: list(members)}))


def login_notes(board: Board) -> Iterator[str]:
    for site in expired_logins(board):
        yield (
            f"The credentials for {site} expired during the run: pages that gave other values with them now "
            "give what the public sees. Cells that may have been read since then are marked doubtful."
        )
    for site, urls in (board.get(MembersPages) or MembersPages()).sites.items():
        if not urls:
            yield (
                f"The credentials made no difference on {site}: the pages that were compared give the same "
                "values without them. If they should give more, they may have expired; give fresh ones."
            )


def _expired(site: str) -> LoginLost:
    return LoginLost(
        f"{site} now gives the same with your credentials as without them, "
        "so they have most likely expired. Log in again."
    )
