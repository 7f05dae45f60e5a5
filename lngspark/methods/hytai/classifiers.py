"""The paper's six classifiers.

Each is fitted on `rows`, where `own` marks the known author's, and returns a margin for each row of
`asked`: positive for that author, and on roughly the scale of log odds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from lngspark.kernels.jit import Array

_NETWORK_FEATURES = 120
_TABLE_FEATURES = 6
_NEIGHBOURS = 5


def svm(rows: Array, own: Array, asked: Array) -> Array:
    fitted = SVC(kernel="linear", class_weight="balanced").fit(normalize(rows), own)
    return np.asarray(10 * fitted.decision_function(normalize(asked)))


def naive_bayes(rows: Array, own: Array, asked: Array) -> Array:
    # Variances from a handful of rows need heavy smoothing.
    fitted = GaussianNB(priors=[0.5, 0.5], var_smoothing=0.2).fit(rows, own)
    return np.asarray(np.diff(fitted.predict_joint_log_proba(asked))[:, 0] / rows.shape[1] ** 0.5)


def decision_tree(rows: Array, own: Array, asked: Array) -> Array:
    tree = DecisionTreeClassifier(criterion="entropy", class_weight="balanced", random_state=0)
    return _margin(tree.fit(rows, own).predict_proba(asked)[:, 1])


def nearest_neighbours(rows: Array, own: Array, asked: Array) -> Array:
    count = min(_NEIGHBOURS, own.sum(), (~own).sum())
    voters = KNeighborsClassifier(count, weights="distance", p=1, algorithm="ball_tree")
    return _margin(voters.fit(rows, own).predict_proba(asked)[:, 1])


def bayesian_network(rows: Array, own: Array, asked: Array) -> Array:
    """Tree-augmented: each feature depends on the class, and on the feature that best tells it."""
    high, asked_high = _above_median(rows, asked)
    kept = np.argsort(-abs(high[own].mean(0) - high[~own].mean(0)), kind="stable")
    high, asked_high = high[:, kept[:_NETWORK_FEATURES]], asked_high[:, kept[:_NETWORK_FEATURES]]
    joints = [_joint_table(high[own == label]) for label in (False, True)]
    information = sum(
        (joint * np.log(joint / joint.sum(0, keepdims=True) / joint.sum(1, keepdims=True))).sum(
            (0, 1)
        )
        for joint in joints
    )
    # The spanning tree of most conditional mutual information (Friedman, Geiger and Goldszmidt).
    tree = minimum_spanning_tree(np.triu(1 + np.max(information) - information, 1))
    parents = breadth_first_order(tree, 0, directed=False)[1][1:]
    children = np.arange(1, high.shape[1])
    likelihoods = []
    for joint in joints:
        given_parent = joint / joint.sum(0, keepdims=True)
        edges = given_parent[asked_high[:, children], asked_high[:, parents], children, parents]
        likelihoods.append(np.log(joint.sum(1)[asked_high[:, 0], 0, 0]) + np.log(edges).sum(axis=1))
    return np.asarray((likelihoods[1] - likelihoods[0]) / high.shape[1] ** 0.5)


def decision_table(rows: Array, own: Array, asked: Array) -> Array:
    """Kohavi's table of majorities, adding features while its leave-one-out error falls."""
    high, asked_high = _above_median(rows, asked)
    weights = np.where(own, 0.5 / own.mean(), 0.5 / (~own).mean())
    together = ~np.eye(len(rows), dtype=bool)
    agree = high.T[:, :, None] == high.T[:, None, :]
    chosen: list[int] = []
    least_error = 0.25 * len(rows)
    while len(chosen) < _TABLE_FEATURES:
        errors = (_cell_share(agree & together, own, weights) - own) ** 2 @ weights
        if errors.min() >= least_error - 1e-9:
            break
        least_error = errors.min()
        chosen.append(int(errors.argmin()))
        together &= agree[chosen[-1]]
    same_cell = (asked_high[:, None, chosen] == high[None, :, chosen]).all(axis=2)
    return _margin(_cell_share(same_cell, own, weights))


CLASSIFIERS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "svm": svm,
    "bayes-net": bayesian_network,
    "naive-bayes": naive_bayes,
    "table": decision_table,
    "tree": decision_tree,
    "knn": nearest_neighbours,
}


def _above_median(rows: Array, asked: Array) -> tuple[Array, Array]:
    medians = np.median(rows, axis=0)
    return (rows > medians).astype(np.int8), (asked > medians).astype(np.int8)


def _joint_table(high: Array) -> Array:
    """`[a, b, i, j]`: the smoothed chance that feature i is a and feature j is b."""
    states = np.stack([1.0 - high, high])
    return np.asarray((states.swapaxes(1, 2)[:, None] @ states[None] + 0.5) / (len(high) + 2))


def _cell_share(same_cell: Array, own: Array, weights: Array) -> Any:
    return (same_cell @ (own * weights) + 0.5) / (same_cell @ weights + 1)


def _margin(probability: Array) -> Array:
    return 4 * (probability - 0.5)
