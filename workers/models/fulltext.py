"""Full-text search over fetched pages, and the word splitting that it shares with the matcher."""

import sqlite3
import unicodedata

import regex

MAX_QUERY_WORDS = 200
TITLE_WEIGHT = 3.0

# These scripts put no spaces between words (Korean none before particles); ー is Japanese vowel length.
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_RUN = regex.compile(rf"([{_CJK}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_CJK}]]+)", regex.V1)
# "unitPrice" and "HTMLPage" are two words each; "URLs" is one.
_CAMEL_JOINT = regex.compile(
    r"(?<=[\p{Ll}\p{N}])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})"
)


def words(text: str) -> list[str]:
    """Lower-cased words, with camelCase and snake_case split, and CJK as overlapping pairs."""
    found: list[str] = []
    for cjk, word in _RUN.findall(unicodedata.normalize("NFKC", text)):
        if cjk:
            found.extend(cjk[start : start + 2] for start in range(max(len(cjk) - 1, 1)))
        elif word[1:].islower() or word.isdigit():
            found.append(word.lower())
        else:
            found.extend(part.lower() for part in _CAMEL_JOINT.split(word))
    return found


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
