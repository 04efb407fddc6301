"""Search over pages that the run already has."""

from collections.abc import Callable

from workers.extract.words import words
from workers.search.fulltext import TextIndex
from workers.search.hits import Hit

SNIPPET_CHARS = 300


class LocalSearch:
    def __init__(self, index: TextIndex, text_of: Callable[[str], tuple[str, str]] | None = None) -> None:
        """`text_of(url)` gives a page's title and text, which the index does not keep."""
        self._index = index
        self._text_of = text_of

    async def search(self, query: str, limit: int) -> list[Hit]:
        hits = []
        for url, _ in self._index.search(query, limit):
            title, text = self._text_of(url) if self._text_of else ("", "")
            hits.append(Hit(url, title, _snippet(text, query)))
        return hits


def _snippet(text: str, query: str) -> str:
    """The stretch of text that holds the most of the query's words."""
    wanted = set(words(query))
    text = " ".join(text.split())
    stretches = (text[start : start + SNIPPET_CHARS] for start in range(0, len(text), SNIPPET_CHARS // 2))
    return max(stretches, key=lambda stretch: len(wanted.intersection(words(stretch))), default="")
