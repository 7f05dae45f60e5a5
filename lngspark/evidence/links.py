"""From each account's nearest neighbours to links with a false discovery rate, and to groups.

A link is a pair of accounts that lead each other's neighbours, alone or in a small group with a gap
after it. Colleagues and friends can look so too, but they share more topic than habit, and each has
other near neighbours that the other lacks. One statistic s weighs all of that.

A list of accounts has no pair that is known to be by two people, so it can't show its own null.
The statistic's scale is fitted on public corpora instead, such that a list of n accounts is
expected to have n exp(-s) pairs of strangers beyond s. A list does show how crowded it is: few
links are among its middling pairs, so an excess of those means circles of friends or colleagues,
and the expected number is raised for it (an empirical null; Efron, 2004).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from lngspark.evidence.fdr import q_values
from lngspark.evidence.kind import out_of_range
from lngspark.evidence.names import without_names
from lngspark.evidence.second_stage import FORM, HABITS, TEXT_USUAL, Searches
from lngspark.kernels.jit import Array

LEAST_ACCOUNTS = 8
NEIGHBOURS = 24
GROUP = 5
"""Only accounts that are among each other's so many nearest can be linked."""
COEFFICIENTS = {
    "constant": 0.06,
    "accounts": 0.63,
    "spread of the list": -4.97,
    "lead over the nearest other": 0.37,
    "lead over the second other": 0.52,
    "lead over the field": 3.38,
    "gap after the group": 2.47,
    "field": 3.80,
    "form": -1.33,
    "atypical": -0.39,
    "neighbour of only one": -0.83,
    "other kind": -1.15,
}
"""`python -m benchmarks fit-links` fits them."""
_FIELD_FROM = 8
_COST_OF_A_MEMBER = 0.15
"""A gap further down the list is likelier to be chance, so it counts for this much less."""
_LEAST_SPREAD = 0.4
"""Less is chance on a short list, and would make ordinary leads look large."""
_SMALL = 0.12
"""Added before a logarithm, of the size of a difference in closeness that means nothing."""
_MIDDLING = (0, 2)
_USUAL_MIDDLING = 0.2
_PAIRS_TO_TRUST = 12
"""On the training lists without such circles, up to that share of the pairs below the upper end are
middling. On the others, the excess of false links is about the square of this share's."""


class Links(NamedTuple):
    """Pairs of account numbers, the lower first."""

    first: Array
    second: Array
    scores: Array
    q_values: Array


def nearest_pairs(
    neighbours: Array, searches: Searches, top: int, fdr: float, tested: Array, log_g: Array
) -> Links:
    """Each account with its `top` nearest, from `[account, rank]`, and any other pair that is a
    link. A q-value is NaN unless both accounts are `tested`, and the pair is in range. `log_g` is
    each account's log odds of being of another kind than the rest. Any accounts past the end of
    `tested` are decoys, which are only others' neighbours."""
    accounts, listed = len(neighbours), len(tested)
    tested = np.pad(tested, (0, accounts - listed))
    own = np.arange(accounts)[:, None]
    keys = np.minimum(own, neighbours) * accounts + np.maximum(own, neighbours)
    pairs, place = np.unique(keys.ravel(), return_inverse=True)
    place = place.reshape(keys.shape)
    counted = (np.arange(keys.shape[1]) < NEIGHBOURS) | ~np.isin(place, place[:, :NEIGHBOURS])
    scores = np.bincount(place[counted], searches.closeness[counted]) / np.bincount(place[counted])
    one, other = np.divmod(pairs, accounts)
    in_range = ~out_of_range(np.maximum(log_g[one], log_g[other]))
    q = np.where(tested[one] & tested[other] & in_range, 1.0, np.nan)
    if tested.any():
        first, second, features = link_features(neighbours, searches, log_g)
        statistic = (features * list(COEFFICIENTS.values())).sum(axis=1)
        places = np.searchsorted(pairs, first * accounts + second)
        both = ~np.isnan(q[places])
        q[places[both]] = link_q_values(statistic[both], accounts)
    real = (own < listed) & (neighbours < listed)
    shown = place[real & (np.cumsum(real, axis=1) <= top)]
    kept = (q <= fdr) | np.isin(np.arange(len(pairs)), shown)
    return Links(one[kept], other[kept], scores[kept], q[kept])


def link_q_values(statistic: Array, accounts: int) -> Array:
    """Benjamini and Hochberg's rule needs only each p-value times the number of tests."""
    order = np.argsort(-statistic, kind="stable")
    below, up_to = np.searchsorted(statistic[order[::-1]], _MIDDLING)
    share = (up_to - below + _PAIRS_TO_TRUST * _USUAL_MIDDLING) / (up_to + _PAIRS_TO_TRUST)
    expected = accounts * max(1, share / _USUAL_MIDDLING) ** 2 * np.exp(-statistic[order])
    return q_values(expected / max(1, len(order)), np.ones(len(order)))[np.argsort(order)]


def link_features(
    neighbours: Array, searches: Searches, log_g: Array
) -> tuple[Array, Array, Array]:
    """The pairs that can be linked, and `[pair, feature]` in the order of COEFFICIENTS."""
    closeness, traits = searches.closeness[:, :NEIGHBOURS], searches.traits.astype(float)
    accounts, width = closeness.shape
    ranks = _by_pair(neighbours[:, :GROUP], np.tile(np.arange(GROUP) + 1, (accounts, 1)))
    mutual = ranks.minimum(ranks.T).tocoo()
    first, second = (own[mutual.row < mutual.col].astype(int) for own in (mutual.row, mutual.col))
    field = closeness[:, min(_FIELD_FROM, width // 2) : max(10, min(width, accounts // 3))]
    gaps = -np.diff(closeness[:, : GROUP + 2]) - _COST_OF_A_MEMBER * np.arange(GROUP + 1)
    gaps = np.maximum.accumulate(gaps[:, ::-1], axis=1)[:, ::-1]

    def seen_from(own: Array, other: Array) -> Array:
        rank = ranks[own, other] - 1
        pair, far = traits[own, rank], field[own].mean(axis=1)
        near = without_names(closeness[own, rank], pair[:, HABITS])
        return np.array(
            [
                near - closeness[own, (rank == 0) * 1],
                np.log1p(np.maximum(near - closeness[own, (rank <= 1) + 1], 0)),
                np.log(_SMALL + np.maximum(near - far, 0)),
                np.log(_SMALL + np.maximum(gaps[own, rank] + near - closeness[own, rank], 0)),
                far,
                pair[:, FORM],
            ]
        )

    usual = traits[:, 0, TEXT_USUAL]
    atypical = (np.median(usual) - usual) / (usual.std() + 1e-9)
    of_list = [1, np.log(accounts), np.log(_spread(closeness))]
    features = [
        *np.repeat(of_list, len(first)).reshape(len(of_list), -1),
        *(seen_from(first, second) + seen_from(second, first)) / 2,
        np.minimum(atypical[first], atypical[second]),
        _unshared_neighbour(neighbours, closeness, first, second),
        np.logaddexp(0, (log_g[first] + log_g[second]) / 2),
    ]
    return first, second, np.transpose(features)


def clusters(first: Array, second: Array, accounts: int) -> Array:
    """For each of these links, its group's number, from 1 in the order of their first accounts."""
    graph = coo_array((np.ones(len(first)), (first, second)), (accounts, accounts))
    return (
        np.unique(connected_components(graph, directed=False)[1][first], return_inverse=True)[1] + 1
    )


def _spread(closeness: Array) -> float:
    """The deviation of strangers' closeness: the slope of the farther neighbours' normal quantile
    plot, where rank r of n is at (r - 3/8) / (n + 1/4) (Blom, 1958)."""
    ranks = np.arange(closeness.shape[1] * 3 // 8, closeness.shape[1])
    quantiles = -ndtri((ranks + 0.625) / (len(closeness) - 0.75))
    centred = quantiles - quantiles.mean()
    slopes = (closeness[:, ranks] * centred).sum(axis=1) / (centred @ centred)
    return max(float(np.median(slopes)), _LEAST_SPREAD)


def _unshared_neighbour(neighbours: Array, closeness: Array, first: Array, second: Array) -> Array:
    """The most by which any third account is nearer to one of a pair than to the other. One
    person's accounts agree on who is near them."""
    ties = _by_pair(neighbours[:, :GROUP], closeness[:, :GROUP] - closeness[:, [GROUP]])
    ties, pairs = (ties + ties.T) / 2, np.arange(len(first))
    both = np.tile(ties[first, second], 2), (np.tile(pairs, 2), np.append(first, second))
    differences = abs(ties[first] - ties[second]) - csr_array(both, (len(first), len(closeness)))
    return np.asarray(differences.max(axis=1).toarray()).ravel()


def _by_pair(neighbours: Array, values: Array) -> csr_array:
    accounts, width = neighbours.shape
    places = np.repeat(np.arange(accounts), width), neighbours.ravel()
    return csr_array((values.ravel(), places), (accounts, accounts))
