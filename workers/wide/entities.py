"""The things that a Gather has found, each once however it is spelled, and how many it has missed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from workboard.values.folding import fold_spelling
from workers.wide.names import tokens

Key = tuple[str, ...]
MOST_PAIRS = 200
COMMON_WORD = 50  # names; a word that more of them have cannot point to an alias


@dataclass
class Entity:
    key: Key  # as it was first spelled
    pages: set[str] = field(default_factory=set)
    is_listed: bool = False  # on a page that is complete for its part of the set


class Entities:
    def __init__(self) -> None:
        self._by_spelling: dict[Key, Entity] = {}
        self.all: list[Entity] = []

    def get(self, key: Key) -> Entity | None:
        return self._by_spelling.get(_folded(key))

    def add(self, key: Key, same_as: Key | None = None) -> Entity:
        entity = self.get(key) or (self.get(same_as) if same_as else None)
        if entity is None:
            entity = Entity(key)
            self.all.append(entity)
        return self._by_spelling.setdefault(_folded(key), entity)

    def possible_aliases(self, found: Sequence[tuple[Key, str]]) -> list[tuple[Key, Key]]:
        """Of keys with their pages: pairs of a new key and an earlier one that may be the same thing.

        Two names on one page are two things.
        """
        pages = {entity.key: set(entity.pages) for entity in self.all}
        known = len(pages)
        for key, url in found:
            entity = self.get(key)
            pages.setdefault(entity.key if entity else key, set()).add(url)
        by_word: dict[str, list[Key]] = defaultdict(list)
        pairs: list[tuple[Key, Key]] = []
        for place, key in enumerate(pages):
            words = sorted(set(_index_words(key)))
            near = (each for word in words if len(by_word[word]) <= COMMON_WORD for each in by_word[word])
            for other in dict.fromkeys(near) if place >= known else ():
                if _folded(key) != _folded(other) and _resemble(key, other) and not pages[key] & pages[other]:
                    pairs.append((key, other))
            for word in words:
                by_word[word].append(key)
        return pairs[:MOST_PAIRS]

    def missing(self, pages_by_search: Mapping[str, set[str]]) -> float | None:
        """Chao's estimate: many things that only one search met mean that others were met by none.

        None if fewer than two searches met any.
        """
        met = [[q for q, urls in pages_by_search.items() if urls & entity.pages] for entity in self.all]
        searches = len({search for each in met for search in each})
        if searches < 2:
            return None
        times = Counter(len(each) for each, e in zip(met, self.all, strict=True) if not e.is_listed)
        return (searches - 1) / searches * times[1] * max(times[1] - 1, 0) / (2 * (times[2] + 1))


def _folded(key: Key) -> Key:
    return tuple(map(fold_spelling, key))


def _initials(words: Sequence[str]) -> str:
    return "".join(word[0] for word in words if len(word) > 3 or len(words) < 4)


def _index_words(key: Key) -> Iterator[str]:
    words = tokens(" ".join(key))
    yield from words
    if len(words) > 1:
        yield _initials(words)


def _resemble(first: Key, second: Key) -> bool:
    short, long = sorted((tokens(" ".join(first)), tokens(" ".join(second))), key=len)
    abbreviates = len(short) == len(long) and all(
        (a.startswith(b) or b.startswith(a)) and (a == b or not a.isdigit())
        for a, b in zip(short, long, strict=True)
    )
    return set(short) <= set(long) or abbreviates or short == [_initials(long)]
