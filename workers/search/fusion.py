"""Several wordings of one search, merged by reciprocal rank."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from workers.addresses import normalise
from workers.search.hits import Hit, Searcher, SearchIncomplete, SearchUnavailable

RANK_OFFSET = 60  # the usual constant: agreement between wordings outweighs one high rank


@dataclass(frozen=True)
class Fused:
    hits: list[Hit]
    failures: dict[str, str]  # why, by query; the hits may be incomplete if there are any


async def fused(
    searcher: Searcher, queries: Sequence[str], limit: int, page: int = 1, site: str = ""
) -> Fused:
    """Up to `limit` hits of each query, so that none is lost between one page and the next.

    Give the original first: it wins ties. Raises SearchUnavailable if every search fails.
    """
    distinct = list(dict.fromkeys(" ".join(query.split()) for query in queries if query.strip()))
    searches = (searcher.search(query, limit, page, site) for query in distinct)
    outcomes = await asyncio.gather(*searches, return_exceptions=True)
    rankings: list[list[Hit]] = []
    failures: dict[str, str] = {}
    for query, outcome in zip(distinct, outcomes, strict=True):
        if isinstance(outcome, SearchUnavailable):
            failures[query] = str(outcome)
            if isinstance(outcome, SearchIncomplete) and outcome.hits:
                rankings.append(outcome.hits)
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            rankings.append(outcome)
    if failures and not rankings:
        raise SearchUnavailable(failures[distinct[0]])
    return Fused(_by_reciprocal_rank(rankings), failures)


def _by_reciprocal_rank(rankings: list[list[Hit]]) -> list[Hit]:
    first_seen: dict[str, Hit] = {}
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for hit in ranking:
            first_seen.setdefault(normalise(hit.url), hit)
        for rank, page in enumerate(dict.fromkeys(normalise(hit.url) for hit in ranking), start=1):
            scores[page] += 1 / (RANK_OFFSET + rank)
    return [first_seen[page] for page in sorted(scores, key=lambda page: -scores[page])]
