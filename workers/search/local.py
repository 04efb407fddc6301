"""Search over pages that the run already has."""

from collections.abc import Callable

from workers.extract.words import words
from workers.search.fulltext import TextIndex
from workers.search.hits import Hit
from workers.search.site_filter import is_on_site

SNIPPET_CHARS = 300


class LocalSearch:
    def __init__(self, index: TextIndex, text_of: Callable[[str], tuple[str, str]] | None = None) -> None:
        """`text_of(url)` gives a page's title and text, which the index does not keep."""
        self._index = index
        self._text_of = text_of

    async def search(self, query: str, limit: int, page: int = 1, site: str = "") -> list[Hit]:
        hits = []
        ranked = self._index.search(query, len(self._index) if site else page * limit)
        for url in [url for url, _ in ranked if is_on_site(url, site)][(page - 1) * limit : page * limit]:
            title, text = self._text_of(url) if self._text_of else ("", "")
            hits.append(Hit(url, title, _snippet(text, query)))
        return hits


def _snippet(text: str, query: str) -> str:
    """The stretch of text that holds the most of the query's words."""
    wanted = set(words(query))
    text = " ".join(text.split())
    stretches = (text[start : start + SNIPPET_CHARS] for start in range(0, len(text), SNIPPET_CHARS // 2))
    return max(stretches, key=lambda stretch: len(wanted.intersection(words(stretch))), default="")
