"""Finding a row's name in a text, whatever its case, accents and punctuation."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from workboard.values.folding import fold_case

Span = tuple[int, int]
_UNSPACED = "\u2e80-\ud7af"  # scripts in which a word may touch the next
_LETTER = rf"[^\W_{_UNSPACED}]"
_TOKEN = re.compile(rf"{_LETTER}+(?:\+\+|#)?|[{_UNSPACED}](?<=\w)")
_IDENTIFIER_DIGITS = 6
_MOST_TOKENS = 16


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = fold_case(chr(code))
        self[code] = plain if len(plain) == 1 else chr(code)
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """As long as the text itself, so that positions carry over."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(folded(text))


def compact(text: str) -> str:
    return "".join(tokens(text))


def is_identifier(name: str) -> bool:
    """A code, such as an ISBN, which no page holds by chance."""
    digits = sum(map(str.isdigit, name))
    return digits >= _IDENTIFIER_DIGITS and 2 * digits >= len(compact(name))


def mentions(name: str, folded_text: str) -> Iterator[Span]:
    return (found.span() for found in _pattern(name).finditer(folded_text))


def is_named(name: str, text: str) -> bool:
    return any(mentions(name, folded(text)))


@lru_cache(maxsize=1024)
def _pattern(name: str) -> re.Pattern[str]:
    parts = list(compact(name)) if is_identifier(name) else tokens(name)
    if not parts:
        return re.compile(re.escape(folded(name)) or "(?!)")
    body = re.escape(parts[0])
    for before, part in pairwise(parts):
        # 1.5 is not 15, though a code may be grouped in any way.
        least = int(before[-1].isdigit() and part[0].isdigit() and not is_identifier(name))
        body += rf"[\W_]{{{least},3}}{re.escape(part)}"
    opens = rf"(?<!{_LETTER})" if re.match(_LETTER, parts[0]) else ""
    closes = rf"(?!{_LETTER}|\+\+|#)" if re.match(_LETTER, parts[-1]) else ""
    return re.compile(opens + body + closes)


class Names:
    """The names of all the rows, for telling which of them a sentence or a title speaks of."""

    def __init__(self, names: Iterable[str]) -> None:
        self._known = {compact(name): name for name in names}

    def others_in(self, text: str, name: str) -> list[str]:
        return [self._known[each] for _, each in self.within(text) if each != compact(name)]

    def within(self, text: str) -> Iterator[tuple[Span, str]]:
        """Each name in compact form, with its place. The longest wins: "New York" does not name York."""
        found = list(_TOKEN.finditer(folded(text)))
        at = 0
        while at < len(found):
            joined, length = "", 0
            for count, token in enumerate(found[at : at + _MOST_TOKENS], 1):
                joined += token[0]
                if joined in self._known:
                    name, length = joined, count
            if length:
                yield (found[at].start(), found[at + length - 1].end()), name
            at += length or 1
