"""A run's pages for a review: each is parsed once, and a new one is fetched only as the run would have."""

from collections import OrderedDict

from orchestrator.credentials.compare import logs_in
from orchestrator.credentials.use import credentials_used
from workboard.board import Board
from workboard.redaction.tokens import PLACEHOLDER
from workers.addresses import origin
from workers.extract.document import Document
from workers.fetch.client import Web
from workers.fetch.pages import Pages
from workers.page import FetchFailed, OutOfPages

KEPT_CHARACTERS = 40_000_000  # of source; a parsed page takes over ten times as much


class Allowance:
    pages: int | None = None  # that may still be fetched


class ReviewPages(Pages):
    def __init__(self, web: Web, board: Board) -> None:
        super().__init__(web, query=board.job.query)
        self.fetches_again = False
        self.allowance = Allowance()
        self._logins = credentials_used(board).origins
        self._parsed: OrderedDict[tuple[str, bool], Document] = OrderedDict()

    def abridged(self, is_on: bool = True) -> Pages:
        """Never: a person may point at any row."""
        return self

    def forget(self) -> None:
        """For when the saved pages may have changed."""
        self._parsed.clear()

    async def _read(self, url: str) -> Document:
        key = (url, self._always)
        if key not in self._parsed:
            if not self.web.store.has(url):
                self._before_fetching(url)
            document = await super()._read(url)
            self._parsed[key] = self._parsed.setdefault((document.url, self._always), document)
            if not len(self._parsed) % 16:
                self._make_room()
        self._parsed.move_to_end(key)
        return self._parsed[key]

    def _before_fetching(self, url: str) -> None:
        site = origin(url)
        lacks_token = PLACEHOLDER.search(url) and not self.web.settings.tokens
        if lacks_token or (site in self._logins and not logs_in(self.web, site)):
            # The public's pages must not mix with a member's.
            raise FetchFailed(url, "the run had a login there; give it to `rowcall review` too", "refused")
        if self.allowance.pages is not None and url not in self.web.failures:
            if self.allowance.pages <= 0:
                raise OutOfPages("Enough pages were fetched for a preview.")
            self.allowance.pages -= 1

    def _make_room(self) -> None:
        size = sum(each.size for each in self._parsed.values())
        while size > KEPT_CHARACTERS and len(self._parsed) > 16:
            size -= self._parsed.popitem(last=False)[1].size
