"""Features of a field beside the places that are likeliest for its own column and for the others."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from workers.extract.words import share_in, stems
from workers.induction.candidates.field import Field
from workers.induction.columns import ColumnSpec, Question
from workers.induction.features.shapes import mean_of
from workers.induction.scorer import Scores, chance

RIVALS = 4
COMPARED = 8  # records


class Likely(NamedTuple):
    field: Field
    chance: float


class Relations:
    """For one column."""

    def __init__(
        self,
        spec: ColumnSpec,
        question: Question,
        fields: Sequence[Field],
        places: Mapping[ColumnSpec, Scores],
    ) -> None:
        """`places` has each column's score for each of the `fields`."""
        ranked = {
            each: [
                Likely(fields[at], chance(scores[at])) for at in np.argsort(-scores, kind="stable")[:RIVALS]
            ]
            for each, scores in places.items()
        }
        self._own = ranked[spec]
        self._others = [likely for each, likely in ranked.items() if each is not spec]
        self._key = next(
            (ranked[each][0] for each in question.keys if each is not spec and each in ranked), None
        )
        self._of_origin: dict[Field, dict[str, float]] = {}

    def of(self, field: Field) -> dict[str, float]:
        origin = field.origin
        if origin not in self._of_origin:
            self._of_origin[origin] = self._of_place(origin)
        rivals = [each for each in self._own if each.field is not origin]
        features = dict(self._of_origin[origin])
        for name, places in (("rival", rivals), ("other_column", [likely[0] for likely in self._others])):
            overlaps = [
                [
                    each.chance * share
                    for share in _overlap(field.values[:COMPARED], each.field.values[:COMPARED])
                ]
                for each in places
            ]
            same, holds, inside = map(max, (0.0,) * 3, *overlaps) if overlaps else (0.0,) * 3
            features |= {f"same_as_{name}": same, f"holds_{name}": holds, f"inside_{name}": inside}
        return features

    def _of_place(self, field: Field) -> dict[str, float]:
        key = self._key.field if self._key else field
        pairs = list(zip(field.values, key.values, strict=True))
        linked = [(words, name) for words, name in zip(field.link_words, key.values, strict=False) if name]
        addresses = [(value, name) for value, name in pairs[:4] if name and "://" in value[:12]]
        needed = (
            likely[0].chance - max((each.chance for each in likely[1:2]), default=0.0)
            for likely in self._others
            if likely[0].field is field
        )
        companions = [likely[0] for likely in self._others if likely[0].chance > 0.3]
        beside = [bool(a) for c in companions for a, b in zip(field.values, c.field.values, strict=True) if b]
        return {
            "filled_with_key": mean_of([bool(value) for value, name in pairs if name]),
            "filled_without_key": mean_of([bool(value) and not name for value, name in pairs]),
            "filled_with_others": mean_of(beside) if beside else 1.0,
            "elements_after_key": field.traits.get("elements_before", 0)
            - key.traits.get("elements_before", 0),
            "link_shows_key": mean_of(
                [bool(words) and (words in name or name in words) for words, name in linked]
            ),
            "address_spells_key": mean_of(
                [share_in(stems(n[:80]), stems(unquote(v[:300]))) for v, n in addresses]
            ),
            "other_column_needs_it": max(needed, default=0.0),
            "best_place_chance": self._own[0].chance,
        }


@lru_cache(maxsize=4096)
def _overlap(values: tuple[str, ...], others: tuple[str, ...]) -> tuple[float, float, float]:
    """The shares of the records in which a field's value is the other's, holds it, and is part of it."""
    pairs = [(a, b) for a, b in zip(values, others, strict=True) if a and b]
    same = sum(a == b for a, b in pairs)
    counts = same, sum(b in a for a, b in pairs) - same, sum(a in b for a, b in pairs) - same
    size = len(pairs) or 1
    return counts[0] / size, counts[1] / size, counts[2] / size
