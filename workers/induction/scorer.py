"""The trained scorer: for each kind of choice, boosted trees over named features, read with numpy alone."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from workboard.errors import RowcallError
from workers.induction.decisions import Choice

FILE = Path(__file__).with_name("weights.npz")
VERSION = 1  # of the file's layout
Scores = NDArray[np.float64]  # log odds, one for each candidate
Features = dict[str, NDArray[np.float64]]  # by name, one value for each candidate
START = "odds_before"  # the feature, if any, to which the trees only add a correction
_AT_A_TIME = 128  # candidates, so that the arrays of a step stay in the processor's cache


def by_name(candidates: Sequence[Mapping[str, float]]) -> Features:
    """A feature that a candidate lacks is 0. A mapping that several candidates share is gone through once."""
    numbers: dict[int, int] = {}
    at = [numbers.setdefault(id(each), len(numbers)) for each in candidates]
    distinct = list({id(each): each for each in candidates}.values())
    names = list(distinct[0]) if distinct else []
    if all(list(each) == names for each in distinct):
        values = chain.from_iterable(each.values() for each in distinct)
    else:
        names = list(dict.fromkeys(chain.from_iterable(distinct)))
        values = chain.from_iterable([each.get(name, 0.0) for name in names] for each in distinct)
    rows = np.fromiter(values, np.float64).reshape(len(distinct), len(names))
    return dict(zip(names, rows[at].T, strict=True))


def one_of(features: Features, index: int) -> dict[str, float]:
    return {name: float(values[index]) for name, values in features.items()}


def chance(score: float) -> float:
    return float(1 / (1 + np.exp(-np.clip(score, -30, 30))))


@dataclass(frozen=True)
class Trees:
    """All trees' nodes in flat arrays. A node's children stand side by side, and a leaf is its own child."""

    names: tuple[str, ...]
    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]  # a greater value goes to the second child
    child: NDArray[np.int32]
    value: NDArray[np.float32]

    def score(self, features: Features) -> Scores:
        return self.score_matrix(self._matrix(features))

    def score_matrix(self, matrix: NDArray[np.float32], trees: int | None = None) -> Scores:
        """Its columns are the `names`. With the first so many `trees`, or all."""
        parts = (matrix[at : at + _AT_A_TIME] for at in range(0, len(matrix), _AT_A_TIME))
        sums = [self.value[self._leaves(part, trees)].sum(axis=1, dtype=np.float64) for part in parts]
        start = matrix[:, self.names.index(START)] if START in self.names else 0.0
        return (np.concatenate(sums) if sums else np.zeros(0)) + start

    def _matrix(self, features: Features) -> NDArray[np.float32]:
        count = len(next(iter(features.values()), ()))
        matrix = np.zeros((count, len(self.names)), np.float32)
        for index, name in enumerate(self.names):
            if name in features:
                matrix[:, index] = features[name]
        return matrix

    @cached_property
    def _indexes(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """In the type that numpy would otherwise convert to at every step."""
        return self.child.astype(np.intp), self.feature.astype(np.intp)

    def _leaves(self, matrix: NDArray[np.float32], trees: int | None) -> NDArray[np.intp]:
        """Where each candidate ends up in each tree."""
        flat, starts = matrix.ravel(), np.arange(len(matrix))[:, None] * matrix.shape[1]
        child, feature = self._indexes
        node = np.broadcast_to(self.roots[:trees].astype(np.intp), (len(matrix), len(self.roots[:trees])))
        while True:
            below = child.take(node) + (flat.take(starts + feature.take(node)) > self.threshold.take(node))
            if (below == node).all():
                return node
            node = below


@dataclass(frozen=True)
class Scorer:
    trees: Mapping[Choice, Trees]
    vectors: Mapping[str, NDArray[np.float32]]  # what features need beside the encoder

    def score(self, choice: Choice, features: Features) -> Scores:
        return self.trees[choice].score(features)

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(each.value.tobytes() for each in self.trees.values())).hexdigest()[:12]

    def save(self, path: Path) -> None:
        arrays = {
            f"{choice}.{part.name}": np.array(getattr(each, part.name))
            for choice, each in self.trees.items()
            for part in fields(each)
        }
        arrays |= {name: vectors.astype(np.float16) for name, vectors in self.vectors.items()}
        np.savez_compressed(path, allow_pickle=False, version=VERSION, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Scorer":
        with np.load(path) as stored:
            arrays = dict(stored)
        if arrays.pop("version") != VERSION:
            raise RowcallError(f"{path} was written by another version of rowcall. Train it again.")
        trees = {}
        for choice in get_args(Choice):
            if own := {n.partition(".")[2]: a for n, a in arrays.items() if n.startswith(f"{choice}.")}:
                trees[choice] = Trees(tuple(own.pop("names").tolist()), **own)
        return cls(trees, {name: each.astype(np.float32) for name, each in arrays.items() if "." not in name})


@cache
def shipped() -> Scorer:
    return Scorer.load(FILE)
