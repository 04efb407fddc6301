"""What a column's words lead one to expect: how a page labels it, and how its values read and look.

A small network, fitted by benchmarks/reader/expectation.py, turns the column's vector into three weightings.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from workers.induction.features.forms import TRAITS, traits
from workers.llm.encoder import DIMENSIONS, Vectors

FILE = Path(__file__).with_name("expectation.npz")
# Each part ends in its bias.
LABEL = slice(0, DIMENSIONS + 1)
TEXT = slice(LABEL.stop, LABEL.stop + DIMENSIONS + 1)
FORM = slice(TEXT.stop, TEXT.stop + TRAITS + 1)
SCALE = 8.0  # spreads a unit vector over the range that the network works in


@cache
def _shipped() -> Mapping[str, Vectors]:
    with np.load(FILE) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


def hidden_layer(asked: Vectors, network: Mapping[str, Vectors]) -> Vectors:
    hidden: Vectors = np.maximum(SCALE * asked @ network["first"] + network["bias"], 0)
    return hidden


def weightings(asked: Vectors, hidden: Vectors, network: Mapping[str, Vectors]) -> Vectors:
    """The network only corrects plain likeness, so a column unlike any that it knows still gets that."""
    found: Vectors = hidden @ network["second"] + network["base"]
    found[..., LABEL][..., :-1] += 1.2 * SCALE * asked
    found[..., TEXT][..., :-1] += SCALE * asked
    return found


class Expectation:
    """Each answer is about the log odds that the thing belongs to the column."""

    def __init__(self, asked: Vectors) -> None:
        found = weightings(asked, hidden_layer(asked, _shipped()), _shipped())
        self._label, self._text, self._form = found[LABEL], found[TEXT], found[FORM].tolist()
        self._forms: dict[str, float] = {}

    def of_label(self, label: Vectors) -> float:
        return float(self._label[:-1] @ label + self._label[-1])

    def of_text(self, values: Vectors) -> float:
        return float(self._text[:-1] @ values + self._text[-1])

    def of_form(self, values: Sequence[str]) -> float:
        for value in values:
            if value not in self._forms:
                self._forms[value] = sum(self._form[trait] for trait in traits(value)) + self._form[-1]
        return sum(self._forms[value] for value in values) / len(values)


def as_asked(name: str, meaning: str) -> str:
    return name if meaning == name else f"{name}: {meaning}"


def as_shown(values: Sequence[str]) -> str:
    return ", ".join(value[:50] for value in list(dict.fromkeys(values))[:3])
