"""Folds for cross-validation that keep related problems together."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from lngspark.kernels.jit import Array
from lngspark.text.problems import Problem


def assign_folds(problems: Sequence[Problem], folds: int) -> Array:
    """Each problem's fold. Problems that share a text or a group share a fold.

    Some collections reuse texts so much that nearly all problems are linked. Only those with the
    same known texts are then kept together, and failing that, none.
    """
    if not problems:
        return np.zeros(0, np.int64)
    links: list[Callable[[Problem], Iterable[Hashable]]] = [
        lambda problem: problem.texts if problem.group is None else [problem.group],
        lambda problem: [frozenset(problem.known)],
    ]
    groups = np.arange(len(problems))
    for link in links:
        linked = components([link(problem) for problem in problems])
        if np.bincount(linked).max() <= 0.6 * len(problems):
            groups = linked
            break
    sizes = np.bincount(groups)
    filled = np.zeros(folds, np.int64)
    fold_of = np.zeros(len(sizes), np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[groups]


def components(keys: Sequence[Iterable[Hashable]]) -> Array:
    """A number for each row, the same for rows that are linked by shared keys."""
    first_with: dict[Hashable, int] = {}
    edges = [(row, first_with.setdefault(key, row)) for row, own in enumerate(keys) for key in own]
    edges.append((0, 0))
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)), (len(keys), len(keys)))
    labels: Array = connected_components(graph, directed=False)[1]
    return labels
