"""Full-text search over fetched pages."""

import sqlite3

from workers.extract.words import words

MAX_QUERY_WORDS = 200
TITLE_WEIGHT = 3.0


class TextIndex:
    """An in-memory BM25 index of pages. Adding an address again replaces its text."""

    def __init__(self) -> None:
        self._row_ids: dict[str, int] = {}
        self._database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        # Marks count as letters, or words in Indic scripts would fall apart at every vowel sign.
        self._database.execute(
            "CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, body, "
            "tokenize=\"porter unicode61 remove_diacritics 2 categories 'L* N* M*'\")"
        )

    def __len__(self) -> int:
        return len(self._row_ids)

    def add(self, url: str, title: str, text: str) -> None:
        row_id = self._row_ids.setdefault(url, len(self._row_ids))
        self._database.execute(
            "INSERT OR REPLACE INTO pages(rowid, url, title, body) VALUES (?, ?, ?, ?)",
            (row_id, url, " ".join(words(title)), " ".join(words(text))),
        )

    def search(self, query: str, limit: int) -> list[tuple[str, float]]:
        """Addresses of pages that hold any of the query's words, with scores; the best and highest first."""
        terms = list(dict.fromkeys(words(query)))[:MAX_QUERY_WORDS]
        if not terms or limit <= 0:
            return []
        # Words hold no quotes, and inside quotes nothing is an operator.
        expression = " OR ".join(f'"{term}"' for term in terms)
        return self._database.execute(
            "SELECT url, -bm25(pages, 0, ?, 1) AS score FROM pages WHERE pages MATCH ? "
            "ORDER BY score DESC, rowid LIMIT ?",
            (TITLE_WEIGHT, expression, limit),
        ).fetchall()

    def __del__(self) -> None:
        self._database.close()
