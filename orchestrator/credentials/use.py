"""Where a run takes in its credentials, and what its folder says of them: origins and kinds, never values."""

from collections import defaultdict
from dataclasses import replace

from pydantic import Field

from workboard.board import Board
from workboard.errors import BadInput
from workboard.job import Job
from workboard.records import Record
from workboard.redaction.tokens import PLACEHOLDER, Token, Tokens, placeholders_in
from workers.addresses import origin, source_url
from workers.fetch.client import Web
from workers.fetch.credentials import CredentialKind
from workers.fetch.settings import WebSettings


class LoginLost(BadInput):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} The table was left as it is. To start afresh, run the job into a new folder."
        )


class CredentialsUsed(Record):
    kind = "credentials"
    origins: dict[str, list[CredentialKind]] = Field(default_factory=dict)
    is_complete: bool = True  # False for a folder that was begun before these were recorded

    def may_be_private(self, url: str) -> bool:
        site = origin(url)
        return not self.is_complete or site in self.origins or not site.startswith("http")


def take_tokens(job: Job, settings: WebSettings) -> tuple[Job, WebSettings]:
    """The job with placeholders, and the settings with what they stand for. Raises BadInput for a gap."""
    job, tokens = job.redacted()
    sources = list(dict.fromkeys(source_url(source) for source in job.sources if placeholders_in(source)))
    tokens += _given_again(sources, settings.addresses)
    known = {(origin(token.address), token.placeholder) for token in tokens}
    for source in sources:
        if any((origin(source), name) not in known for name in placeholders_in(source)):
            raise BadInput(
                f"The source {source} needs its token, which is never saved. "
                "Give the whole address again with --from, or in the job."
            )
    return job, replace(settings, tokens=tuple(tokens), addresses=())


def _given_again(sources: list[str], addresses: tuple[str, ...]) -> list[Token]:
    """Sources that differ in nothing but their tokens take the addresses in order."""
    waiting = defaultdict(list)
    for source in sources:
        waiting[PLACEHOLDER.sub("", source)].append(source)
    found: list[Token] = []
    for address in dict.fromkeys(map(source_url, addresses)):
        hidden = (tokens := Tokens()).hide(address)
        alike = waiting[PLACEHOLDER.sub("", hidden)]
        if not alike or not tokens.found:
            raise BadInput(
                f"--from {hidden} is not a source of this run with its token. "
                f"Those that need one: {', '.join(sources[:5]) or 'none'}."
            )
        source = alike.pop(0)
        names = dict(zip(PLACEHOLDER.findall(hidden), PLACEHOLDER.findall(source), strict=False))
        found += (t._replace(address=source, placeholder=names.get(t.placeholder, "")) for t in tokens.found)
    return found


def record_credentials(board: Board, web: Web) -> None:
    """From now on, each origin is noted before it is first sent any."""

    def note(site: str, kinds: list[CredentialKind]) -> None:
        used = credentials_used(board)
        origins = used.origins | {site: sorted({*used.origins.get(site, []), *kinds})}
        board.put(used.model_copy(update={"origins": origins}))

    web.on_credentials(note)


def credentials_used(board: Board) -> CredentialsUsed:
    return board.get(CredentialsUsed) or CredentialsUsed()
