"""Words of other languages in English, for an encoder that knows only that.

benchmarks/reader/lexicon.py makes the list from a multilingual encoder.
"""

import lzma
from functools import cache, lru_cache
from pathlib import Path

import regex

FILE = Path(__file__).with_name("lexicon.tsv.xz")
SHORTEST_PART = 5  # letters of a compound's part, or of a word without its ending
LONGEST_UNSPACED = 6
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_WORD = regex.compile(rf"([{_UNSPACED}]+)|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]{{2,}}", regex.V1)


@cache
def _lexicon() -> dict[str, str]:
    lines = lzma.decompress(FILE.read_bytes()).decode().split("\n")
    return {word: english for word, _, english in (line.partition("\t") for line in lines)}


@lru_cache(maxsize=50_000)
def in_english(text: str) -> str:
    """Word by word. What has no translation stays as it is."""
    return _WORD.sub(lambda found: _unspaced(found[0]) if found[1] else _spaced(found[0]), text).strip()


def _spaced(word: str) -> str:
    known, plain = _lexicon(), word.lower()
    if plain in known:
        return known[plain]
    # English words are not listed, so only a foreign letter shows that a word's opening is its stem.
    stems = (
        () if plain.isascii() else (plain[:-cut] for cut in (1, 2, 3) if len(plain) - cut >= SHORTEST_PART)
    )
    if stem := next((each for each in stems if each in known), ""):
        return known[stem]
    for at in range(SHORTEST_PART - 1, len(plain) - SHORTEST_PART + 2):
        first, last = plain[:at], plain[at:]
        if last in known and (first := known.get(first) or known.get(first.removesuffix("s")) or ""):
            return f"{first} {known[last]}"
    return word


def _unspaced(run: str) -> str:
    known, said, at = _lexicon(), "", 0
    while at < len(run):
        pieces = (run[at : at + length] for length in range(LONGEST_UNSPACED, 1, -1))
        piece = next((each for each in pieces if each in known), run[at])
        said += f" {known[piece]} " if piece in known else piece
        at += len(piece)
    return said
