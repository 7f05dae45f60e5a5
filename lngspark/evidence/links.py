"""From each account's nearest neighbours to links with a false discovery rate, and to groups.

There are no labels, but past an account's first few neighbours nearly every pair is a non-target.
A normal distribution fitted to those ranks is the null against which the nearest are tested.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import log_ndtr, ndtri

from lngspark.evidence.fdr import q_values
from lngspark.kernels.jit import Array

LEAST_ACCOUNTS = 8
_LEAST_LOG_P = -600


class Links(NamedTuple):
    """Pairs of account numbers, the lower first."""

    first: Array
    second: Array
    scores: Array
    log10_lr: Array | None
    q_values: Array | None


def neighbours_needed(accounts: int) -> int:
    return min(accounts - 1, 3 * _first_non_target(accounts))


def assess_links(neighbours: Array, closeness: Array, top: int) -> Links:
    """Both are `[account, rank]`, nearest first, without the account itself."""
    accounts = len(neighbours)
    own = np.repeat(np.arange(accounts), neighbours.shape[1]).reshape(neighbours.shape)
    keys = np.minimum(own, neighbours) * accounts + np.maximum(own, neighbours)
    pairs, place = np.unique(keys[:, :top], return_inverse=True)
    scores = np.bincount(place.ravel(), closeness[:, :top].ravel()) / np.bincount(place.ravel())
    first, second = np.divmod(pairs, accounts)
    if accounts < LEAST_ACCOUNTS:
        return Links(first, second, scores, None, None)
    centres, scale = _null_distribution(closeness)
    log_p = log_ndtr(((centres[first] + centres[second]) / 2 - scores) / scale)
    p_values = np.exp(log_p.clip(min=_LEAST_LOG_P))
    order, all_pairs = np.argsort(p_values), accounts * (accounts - 1) // 2
    counts = np.append(np.ones(len(pairs)), all_pairs - len(pairs))
    q = np.empty(len(pairs))
    q[order] = q_values(np.append(p_values[order], 1), counts)[:-1]
    # LR = 1 / (2 sqrt(p)): target p-values are taken as Beta(1/2, 1), and non-targets' as uniform.
    log10_lr = np.minimum(-np.log10(2 * np.sqrt(p_values)), np.log10(all_pairs))
    return Links(first, second, scores, log10_lr, q)


def clusters(first: Array, second: Array, accounts: int) -> Array:
    """For each of these links, its group's number, from 1 in the order of their first accounts."""
    graph = coo_array((np.ones(len(first)), (first, second)), (accounts, accounts))
    return (
        np.unique(connected_components(graph, directed=False)[1][first], return_inverse=True)[1] + 1
    )


def _first_non_target(accounts: int) -> int:
    """The rank from which an account's neighbours are taken to be other people's."""
    return min(accounts // 3, int(np.clip(accounts // 16, 6, 25)))


def _null_distribution(closeness: Array) -> tuple[Array, float]:
    """Each account's mean, and one standard deviation, from a line through its normal quantile
    plot. Rank r of n is plotted at (r - 3/8) / (n + 1/4) (Blom, 1958)."""
    accounts = len(closeness)
    ranks = np.arange(_first_non_target(accounts), neighbours_needed(accounts) + 1)
    quantiles, seen = -ndtri((ranks - 0.375) / (accounts - 0.75)), closeness[:, ranks - 1]
    centred = quantiles - quantiles.mean()
    scale = max(float(np.median(seen @ centred) / (centred @ centred)), 1e-9)
    return seen.mean(axis=1) - scale * quantiles.mean(), scale
