"""Which sites a Gather or a Lookup keeps to, and which it tries first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from orchestrator.tasks.kinds import WideTask
from orchestrator.wide.context import Context, together
from orchestrator.wide.records import Authority
from workboard.job.sources import bare_host_url, covers, source_of
from workboard.problems import Problem
from workboard.transform.result import shaping_of
from workers.agent.wording import clip
from workers.wide.gathering import named_sites

TITLES_SHOWN = 3


class Sites(NamedTuple):
    preferred: tuple[str, ...] = ()  # the best first
    are_all: bool = False  # no other site counts
    problems: tuple[Problem, ...] = ()

    def rank(self, url: str) -> int:
        return next((n for n, site in enumerate(self.preferred) if covers(site, url)), len(self.preferred))

    def allow(self, url: str) -> bool:
        return not self.are_all or self.rank(url) < len(self.preferred)

    @property
    def filters(self) -> tuple[str, ...]:
        """What each search is narrowed to in turn; "" is the whole web."""
        remote = tuple(site for site in self.preferred if bare_host_url(site.partition("//")[2] or site))
        return remote if self.are_all and remote else (*remote, "")


async def sites_for(context: Context, task: WideTask, samples: Sequence[str]) -> Sites:
    """`samples` are searches that the named source should have an answer to."""
    board = context.board
    preferred = tuple(dict.fromkeys([*board.job.prefer, *shaping_of(board).prefer]))
    if not task.authority:
        return Sites(preferred)
    if not (known := board.get(Authority, task.authority)):
        known = Authority(sites=await _recognised(context, task.authority, samples))
    if not known.sites:
        message = f"No site was recognised as {clip(task.authority, 80)!r}, so others were used."
        problem = Problem(kind="authority_not_found", message=message, fix="Name its address with --from.")
        return Sites(preferred, problems=(problem,))
    board.put(known, task.authority)
    return Sites(known.sites, are_all=True)


async def _recognised(context: Context, name: str, samples: Sequence[str]) -> tuple[str, ...]:
    """A name such as "Node.js" looks like a host, so even a host must turn up in a search."""
    host = name.partition("//")[2] or name
    queries = [name, *(f"{name} {sample}" for sample in samples[:2])]
    titles: dict[str, list[str]] = defaultdict(list)
    for hits in await together(context.search(query, []) for query in queries):
        for hit in hits:
            if bare_host_url(host) and covers(host, hit.url):
                return (host,)
            titles[source_of(hit.url, ())].append(clip(hit.title, 80))
    if bare_host_url(host) and await context.search(samples[0] if samples else name, [], site=host):
        return (host,)
    if context.chat is None or not titles:
        return ()
    lines = [f"{site}: {'; '.join(list(dict.fromkeys(own))[:TITLES_SHOWN])}" for site, own in titles.items()]
    return tuple(list(titles)[at] for at in await named_sites(context.chat, context.board.job, name, lines))
