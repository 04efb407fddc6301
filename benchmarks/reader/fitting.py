"""Fitting one kind of choice: boosted trees by LightGBM, with scores from folds that did not see the site."""

import zlib

import lightgbm
import numpy as np

from workers.induction.scorer import START, Trees

FOLDS = 3


def fold_of(site):
    return zlib.crc32(site.encode()) % FOLDS


class Cases:
    """Candidates of one kind of choice, in groups of which each is one decision."""

    def __init__(self):
        self.blocks, self.labels, self.weights, self.sites = [], [], [], []

    def add(self, site, features, labels, weight):
        self.blocks.append((tuple(features), np.array(list(features.values()), np.float32).T))
        self.labels.append(np.array(labels, np.float32))
        self.weights.append(weight)
        self.sites.append(site)

    def extend(self, other):
        for name, values in vars(other).items():
            getattr(self, name).extend(values)

    def names(self, without=()):
        return sorted({name for own, _ in self.blocks for name in own} - set(without))

    def matrix(self, names, rows=None):
        """Of the candidates that `rows` marks. All of them together can take gigabytes."""
        rows = np.ones(sum(map(len, self.labels)), bool) if rows is None else rows
        places = {name: index for index, name in enumerate(names)}
        matrix, at = np.zeros((rows.sum(), len(names) + 1), np.float32), 0
        orders = {own: [places.get(name, -1) for name in own] for own in {own for own, _ in self.blocks}}
        for (own, block), wanted in zip(self.blocks, self.split(rows), strict=True):
            matrix[at : at + wanted.sum(), orders[own]] = block[wanted]
            at += wanted.sum()
        return matrix[:, :-1]

    def spread(self, values):
        return np.repeat(values, list(map(len, self.labels)))

    def split(self, values):
        return np.split(values, np.cumsum(list(map(len, self.labels)))[:-1])

    def folds(self):
        return self.spread(list(map(fold_of, self.sites)))

    def thinned(self, most):
        """The rows to fit on, and their weights: every good candidate, and about `most` others of a group."""
        labels = np.concatenate(self.labels)
        kept = np.where(labels > 0.05, 1, self.spread([min(most / len(each), 1) for each in self.labels]))
        chosen = np.random.default_rng(0).random(len(labels)) < kept
        weights = self.spread(self.weights) / np.sqrt(kept)
        return chosen, weights / weights[chosen].mean()

    def first_places(self, scores):
        """How right the first candidate is, and the best there is, over groups that have a good one."""
        groups = zip(self.labels, self.split(scores), self.weights, strict=True)
        rows = [(y[s.argmax()], y.max(), weight) for y, s, weight in groups if y.max() > 0.5]
        chosen, best, weights = np.array(rows).T
        return np.average(chosen, weights=weights), np.average(best, weights=weights)


def fit(cases, rounds, leaves, most=60, smallest=30, rising=(), falling=(), without=()):
    """The trees, those of each fold, and for each group the scores of a fit that saw nothing of its site."""
    names = cases.names(without)
    labels, folds = np.concatenate(cases.labels), cases.folds()
    chosen, weights = cases.thinned(most)
    settings = {
        "objective": "cross_entropy",
        "learning_rate": 18 / rounds,
        "num_leaves": leaves,
        "max_depth": 12,
        "min_data_in_leaf": smallest,
        "min_sum_hessian_in_leaf": 1.0,
        "lambda_l2": 5,
        "feature_fraction": 0.25,
        "extra_trees": True,
        "max_bin": 31,
        "monotone_constraints": [(name in rising) - (name in falling) for name in names],
        "monotone_constraints_method": "intermediate",
        "use_missing": False,
        "force_col_wise": True,
        "num_threads": 2,
        "deterministic": True,
        "verbose": -1,
    }
    start = cases.matrix([START])[:, 0] if START in names else None
    everything = lightgbm.Dataset(
        cases.matrix(names, chosen),
        labels[chosen],
        weight=weights[chosen],
        init_score=None if start is None else start[chosen],
        params=settings,
    )
    unseen, by_fold = np.zeros(len(labels)), []
    for fold in range(FOLDS):
        model = lightgbm.train(settings, everything.subset(np.flatnonzero(folds[chosen] != fold)), rounds)
        own = folds == fold
        unseen[own] = model.predict(cases.matrix(names, own), raw_score=True, num_threads=2)
        by_fold.append(_as_arrays(model, names))
    return (
        _as_arrays(lightgbm.train(settings, everything, rounds), names),
        by_fold,
        unseen + (0 if start is None else start),
    )


def _as_arrays(model, names):
    nodes, roots, children = [], [], []
    for tree in model.dump_model()["tree_info"]:
        roots.append(len(nodes))
        nodes.append(tree["tree_structure"])
        while len(children) < len(nodes):
            node = nodes[len(children)]
            children.append(len(nodes) if "left_child" in node else len(children))
            nodes += [node["left_child"], node["right_child"]] if "left_child" in node else []
    used = {node["split_feature"] for node in nodes if "split_feature" in node}
    used = sorted(used | {at for at, name in enumerate(names) if name == START}) or [0]
    return Trees(
        tuple(names[index] for index in used),
        np.array(roots, np.int32),
        np.array([used.index(node.get("split_feature", used[0])) for node in nodes], np.int32),
        np.array([node.get("threshold", np.inf) for node in nodes], np.float32),
        np.array(children, np.int32),
        np.array([node.get("leaf_value", 0) for node in nodes], np.float32),
    )
