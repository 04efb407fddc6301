"""Search services and the local index, behind one seam."""

from workers.search.choice import SEARCHERS, open_searcher
from workers.search.fusion import Fused, fused
from workers.search.hits import Hit, Searcher, SearchUnavailable
from workers.search.local import LocalSearch

__all__ = [
    "SEARCHERS",
    "Fused",
    "Hit",
    "LocalSearch",
    "SearchUnavailable",
    "Searcher",
    "fused",
    "open_searcher",
]
