"""From each account's nearest neighbours to links with a false discovery rate, and to groups.

A link is a pair of accounts that lead each other's neighbours, alone or in a small group. Its
statistic s is the second stage's, seen from both sides, and how well the two agree on who else is
near them. A list of n accounts is expected to have n exp(level - s) pairs of strangers beyond s.

No pair of accounts is known to be by two people, so a list can't count those pairs. It does show
what sets their level. Friends and colleagues come in circles, whose members lead by degrees, and
mostly by topic. One person's second account stands alone, and in the common features too.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from lngspark.evidence.fdr import q_values
from lngspark.evidence.kind import lead_by_kind, out_of_range
from lngspark.evidence.names import without_names
from lngspark.evidence.second_stage import COMMON, HABITS, Searches, SecondStage
from lngspark.kernels.jit import Array

LEAST_ACCOUNTS = 8
NEIGHBOURS = 24
GROUP = 5
"""Only accounts that are among each other's so many nearest can be linked."""
COEFFICIENTS = {
    "second stage": 0.7,
    "lead over the second other": 9.06,
    "neighbour of only one": -3.54,
}
LEVEL = {
    "least": -0.92,
    "few accounts": 9.93,
    "constant": 45.72,
    "best lead in common features": -23.21,
    "second's lead": 21.13,
    "field": -8.28,
    "length": -3.86,
}
"""`python -m benchmarks fit-links` fits both."""
_FIELD_FROM = 8
_LONGEST = 120_000
"""In characters. No longer accounts were fitted on, so more text earns no more trust."""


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
        first, second, features = link_features(neighbours, searches)
        level = null_level(list_features(searches), np.array(list(LEVEL.values())))
        statistic = (features * list(COEFFICIENTS.values())).sum(axis=1) - level
        places = np.searchsorted(pairs, first * accounts + second)
        both = ~np.isnan(q[places])
        q[places[both]] = link_q_values(statistic[both], accounts)
    real = (own < listed) & (neighbours < listed)
    shown = place[real & (np.cumsum(real, axis=1) <= top)]
    kept = (q <= fdr) | np.isin(np.arange(len(pairs)), shown)
    return Links(one[kept], other[kept], scores[kept], q[kept])


def link_q_values(excess: Array, accounts: int) -> Array:
    """From s - level. Benjamini and Hochberg's rule needs only each p-value times the number of
    tests."""
    order = np.argsort(-excess, kind="stable")
    expected = accounts * np.exp(-excess[order])
    return q_values(expected / max(1, len(order)), np.ones(len(order)))[np.argsort(order)]


def link_features(neighbours: Array, searches: Searches) -> tuple[Array, Array, Array]:
    """The pairs that can be linked, and `[pair, feature]` in the order of COEFFICIENTS."""
    searches = searches.at_ranks(np.arange(min(NEIGHBOURS, neighbours.shape[1]))[None])
    accounts, width = searches.closeness.shape
    ranks = _by_pair(neighbours[:, :GROUP], np.tile(np.arange(GROUP) + 1, (accounts, 1)))
    mutual = ranks.minimum(ranks.T).tocoo()
    first, second = (own[mutual.row < mutual.col].astype(int) for own in (mutual.row, mutual.col))
    stage = SecondStage.fit(searches)

    def seen_from(own: Array, other: Array) -> Array:
        """The nearest other account may be the same person's third, so it is no rival."""
        rank, places = ranks[own, other][:, None] - 1, np.arange(1, width - 1)
        seen = searches.take(own).at_ranks(np.hstack([rank, places + (places >= rank)]))
        seen = seen._replace(candidates=seen.candidates - 1)
        lead = without_names(seen.closeness[:, 0], seen.traits[:, 0, HABITS]) - seen.closeness[:, 1]
        statistic = stage.statistic(seen) - lead_by_kind(seen.other_kind[:, 0])
        return np.array([statistic, np.log1p(np.maximum(lead, 0))])

    both = (seen_from(first, second) + seen_from(second, first)) / 2
    unshared = _unshared_neighbour(neighbours, searches.closeness, first, second)
    return first, second, np.transpose([*both, unshared])


def list_features(searches: Searches) -> Array:
    """Means over the accounts, in the order of LEVEL. The field is the farther neighbours."""
    closeness = searches.closeness[:, :NEIGHBOURS]
    common = -np.sort(-searches.traits[:, :NEIGHBOURS, COMMON].astype(float))
    accounts, width = closeness.shape
    far = slice(min(_FIELD_FROM, width // 2), max(10, accounts // 3))
    field, length = closeness[:, far].mean(), np.log(searches.chars.clip(1, _LONGEST)).mean()
    leads = common[:, 0].mean() - common[:, far].mean(), closeness[:, 1].mean() - field
    return np.array([1, accounts**-0.5, 1, *leads, field, length])


def null_level(features: Array, coefficients: Array) -> Array:
    """That of a list with no circles, and a part for those that is never negative."""
    terms = features * coefficients
    return np.asarray(terms[..., :2].sum(axis=-1) + np.logaddexp(0, terms[..., 2:].sum(axis=-1)))


def clusters(first: Array, second: Array, accounts: int) -> Array:
    """For each of these links, its group's number, from 1 in the order of their first accounts."""
    graph = coo_array((np.ones(len(first)), (first, second)), (accounts, accounts))
    return (
        np.unique(connected_components(graph, directed=False)[1][first], return_inverse=True)[1] + 1
    )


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
