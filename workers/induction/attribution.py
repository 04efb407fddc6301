"""Why one candidate scores above another: by feature, by stage, and by swapping groups of features."""

import re
from collections.abc import Mapping

import numpy as np

from workers.induction.scorer import Trees

ORDERS = 24  # in which the features are swapped; each is also taken backwards
STAGES = (0.1, 0.25, 0.5, 1.0)  # shares of the trees
# A feature belongs to the first group that matches its name.
_GROUPS = {
    "examples": r"example|literal",
    "earlier stage": r"^place_(score|below|for)|_chance$|^table$|_table(_key)?$|cells",
    "names": r"name|^words_(before|after)|^within_|^headers|in_markup|in_selector",
    "the query's words": r"query|meaning|words$|topic|mention|relation|negat|restriction|inclusion|overview",
    "cut": r"^cut_(is|by|parts|nth|keeps|changes|asked)|^(is_cut|left_|right_|uncut|removed|could_lose)",
    "markup": r"^(tag|place|also|kind|record|facet)_|^in_(menu|edge|extra|main|hidden|heading|link|control)"
    r"|position|order|rank|look_alikes|selector|elements|parts|parents|heading|starts_at|visible|^in_(record|entry)",
    "amount": r"rows|records$|pages|length$|share_of|volume|rivals|holder|sets_of|kept",
}
_OTHER = "values"

Row = Mapping[str, float]


def group_of(feature: str) -> str:
    return next((group for group, pattern in _GROUPS.items() if re.search(pattern, feature)), _OTHER)


class Contest:
    """Between two candidates. All figures are in log odds, and positive where they favour the winner."""

    def __init__(self, trees: Trees, winner: Row, loser: Row) -> None:
        self._trees = trees
        self._pair = np.array(
            [[row.get(name, 0.0) for name in trees.names] for row in (winner, loser)], np.float32
        )

    def margin(self, trees: int | None = None) -> float:
        winner, loser = self._trees.score_matrix(self._pair, trees)
        return float(winner - loser)

    def stages(self) -> dict[int, float]:
        """The margin after the first so many trees."""
        counts = (max(round(share * len(self._trees.roots)), 1) for share in STAGES)
        return {count: self.margin(count) for count in counts}

    def shares(self, orders: int = ORDERS) -> dict[str, float]:
        """Shapley values, the largest first: what each feature adds as the loser's are swapped one by one.

        They sum to the margin. A feature on which the two agree has none.
        """
        differing = np.flatnonzero(self._pair[0] != self._pair[1])
        dice, count = np.random.default_rng(0), len(differing)
        swapped = np.tri(count + 1, count, -1, dtype=bool)
        added = np.zeros(len(self._trees.names))
        for drawn in (dice.permutation(differing) for _ in range(orders)):
            for order in (drawn, drawn[::-1]):
                steps = np.tile(self._pair[1], (count + 1, 1))
                steps[:, order] = np.where(swapped, self._pair[0, order], self._pair[1, order])
                added[order] += np.diff(self._trees.score_matrix(steps)) / (2 * orders)
        ranked = np.argsort(-np.abs(added), kind="stable")
        return {self._trees.names[at]: float(added[at]) for at in ranked if added[at]}

    def patched(self) -> dict[str, float]:
        """For each group of features, the margin once the two have exchanged it. Below 0, the loser wins."""
        groups = np.array([group_of(name) for name in self._trees.names])
        margins = {}
        for group in dict.fromkeys(groups[self._pair[0] != self._pair[1]].tolist()):
            winner, loser = self._trees.score_matrix(np.where(groups == group, self._pair[::-1], self._pair))
            margins[group] = float(winner - loser)
        return dict(sorted(margins.items(), key=lambda pair: pair[1]))
