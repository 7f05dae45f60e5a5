"""From each account's nearest neighbours to links with a false discovery rate, and to groups.

A link is a pair of accounts that lead each other's neighbours, alone or in a small group. Its
statistic s is the second stage's, seen from both sides, and how well the two agree on who else is
near them. A list of n accounts is expected to have n exp(level - s) pairs of strangers beyond s.

No pair of accounts is known to be by two people, so a list can't count those pairs. It does show
what sets their level. Friends and colleagues come in circles, whose members lead by degrees, and
mostly by topic. One person's second account stands alone, and in the common features too.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.fdr import q_values
from lngspark.evidence.kind import out_of_range
from lngspark.evidence.null import Null
from lngspark.evidence.ratios import Ratios
from lngspark.evidence.searches import COMMON, HABITS, Searches
from lngspark.evidence.second_stage import BY_ATYPICALITY, Leads, SecondStage
from lngspark.evidence.standardiser import Standardiser, Trend
from lngspark.evidence.verbal import LEAST_SUPPORT
from lngspark.kernels.jit import Array

LEAST_ACCOUNTS = 8
NEIGHBOURS = 24
GROUP = 5
"""Only accounts that are among each other's so many nearest can be linked."""
COEFFICIENTS = {
    "second stage": 1.25,
    "lead over the nearest other": 2.56,
    "lead over the second other": 5.23,
    "neighbour of only one": -2.07,
}
LEAST_LEVEL = {
    "constant": 0.57,
    "second's lead": -2.67,
}
CIRCLES = {
    "constant": 48.29,
    "second's lead": 14.6,
    "best lead in common features": -13.13,
    "best lead owed to rare words": 23.29,
    "field": -12.29,
    "length": -3.99,
    "accounts": -1.19,
}
RATIOS = Ratios(0.91, 2.19, bounds=(-0.19, 2.38))
"""Of s - level. `python -m benchmarks fit-links` fits all four."""
_FIELD_FROM = 8
_LONGEST, _LARGEST_LEAD = 120_000, 1.5
"""In characters, and of the second neighbours. The lists that set the least level went no further,
so more earns no more trust."""


class Links(NamedTuple):
    """Pairs of account numbers, the lower first."""

    first: Array
    second: Array
    scores: Array
    log10_lr: Array
    """NaN unless each is among the other's nearest."""
    bounded: Array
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
    log10_lr, bounds = np.full(len(pairs), np.nan), _bounds(accounts)
    if tested.any():
        first, second, ratios, p_values = _assess(neighbours, neighbourhoods(searches))
        places = np.searchsorted(pairs, first * accounts + second)
        both = ~np.isnan(q[places])
        log10_lr[places[both]] = ratios[both]
        # However many links a list has, a ratio that gives no support can carry no claim.
        both &= ratios >= LEAST_SUPPORT
        q[places[both]] = link_q_values(p_values[both], accounts)
    real = (own < listed) & (neighbours < listed)
    shown = place[real & (np.cumsum(real, axis=1) <= top)]
    kept = (q <= fdr) | np.isin(np.arange(len(pairs)), shown)
    columns = one, other, scores, log10_lr, np.isin(log10_lr, bounds), q
    return Links(*(column[kept] for column in columns))


def neighbourhoods(searches: Searches) -> Searches:
    """However many rows were asked for, links rest on the same neighbours."""
    return searches.at_ranks(np.arange(min(NEIGHBOURS, searches.closeness.shape[1]))[None])


def _assess(neighbours: Array, searches: Searches) -> tuple[Array, Array, Array, Array]:
    """The pairs that can be linked, with their log10 LRs and p-values. Both are against an account
    whose owner has no other on the list."""
    stage, (scale, *weights) = SecondStage.fit(searches), COEFFICIENTS.values()
    first, second, leads, features = link_features(neighbours, searches, stage)
    coefficients = np.array([*LEAST_LEVEL.values(), *CIRCLES.values()])
    level = float(null_level(list_features(searches), coefficients))
    calibrator = Calibrator(
        stage,
        Standardiser(Trend(level / scale), Trend(1 / scale), least=level / scale),
        replace(RATIOS, bounds=_bounds(len(neighbours))),
        null=Null.exponential(),
    )
    own = scale * leads.beyond_kind
    statistic = through_a_third(first, second, own + (features * weights).sum(axis=1))
    leads = leads._replace(leads=leads.leads + (statistic - own) / scale)
    *_, log10_lr, p_values = calibrator.assess(leads)
    return first, second, log10_lr, p_values


def through_a_third(first: Array, second: Array, statistic: Array) -> Array:
    """If a and c are by two people, then so are a and b, or b and c. So the sum of those two pairs'
    p-values is one for a and c too, and their statistic is at least what that gives."""
    if not len(statistic):
        return statistic
    (ends, others), own = np.hstack([[first, second], [second, first]]), np.tile(statistic, 2)
    order = np.argsort(ends, kind="stable")
    places = np.arange(len(order)) - np.searchsorted(ends[order], ends[order])
    thirds, strengths = np.full((2, ends.max() + 1, GROUP), -np.inf)
    thirds[ends[order], places], strengths[ends[order], places] = others[order], own[order]
    sums = np.logaddexp(-strengths[first, :, None], -strengths[second, None])
    shared = thirds[first, :, None] == thirds[second, None]
    return np.asarray(np.maximum(statistic, -sums.min(axis=(1, 2), where=shared, initial=np.inf)))


def _bounds(accounts: int) -> tuple[float, float]:
    """n accounts are at most n non-target trials."""
    return RATIOS.bounds[0], min(RATIOS.bounds[1], math.log10(1 + accounts))


def link_q_values(p_values: Array, accounts: int) -> Array:
    """Each account is one test."""
    order = np.argsort(p_values, kind="stable")
    scaled = p_values[order] * accounts / max(1, len(order))
    return q_values(scaled, np.ones(len(order)))[np.argsort(order)]


def link_features(
    neighbours: Array, searches: Searches, stage: SecondStage
) -> tuple[Array, Array, Leads, Array]:
    """The pairs that can be linked, the second stage's mean from their two sides, and
    `[pair, feature]` for the rest of COEFFICIENTS."""
    accounts, width = searches.closeness.shape
    ranks = _by_pair(neighbours[:, :GROUP], np.tile(np.arange(GROUP) + 1, (accounts, 1)))
    mutual = ranks.minimum(ranks.T).tocoo()
    first, second = (own[mutual.row < mutual.col].astype(int) for own in (mutual.row, mutual.col))

    def seen_from(own: Array, other: Array) -> tuple[Leads, Array]:
        """The nearest other account may be the same person's third, so it is no rival."""
        rank, places = ranks[own, other][:, None] - 1, np.arange(1, width - 1)
        seen = searches.take(own).at_ranks(np.hstack([rank, places + (places >= rank)]))
        leads = stage.leads(seen._replace(candidates=seen.candidates - 1))
        owed = leads.allowances[:, :BY_ATYPICALITY].sum(axis=1)
        nearest = searches.closeness[own, (rank[:, 0] == 0).astype(int)]
        lead = np.maximum(seen.closeness[:, 0] - owed - seen.closeness[:, 1], 0)
        return leads, np.array([seen.closeness[:, 0] - nearest, np.log1p(lead)])

    (one, gaps), (other, other_gaps) = seen_from(first, second), seen_from(second, first)
    both = Leads(*((ours + theirs) / 2 for ours, theirs in zip(one, other, strict=True)))
    both = both._replace(log_g=np.transpose([other.log_g[:, 0], one.log_g[:, 0]]))
    unshared = _unshared_neighbour(neighbours, searches.closeness, first, second)
    return first, second, both, np.transpose([*(gaps + other_gaps) / 2, unshared])


def list_features(searches: Searches) -> Array:
    """Means over the accounts, in the order of CIRCLES. The field is the farther neighbours."""
    closeness, common = searches.closeness, -np.sort(-searches.traits[..., COMMON].astype(float))
    accounts, width = closeness.shape
    far = slice(min(_FIELD_FROM, width // 2), max(10, accounts // 3))
    field, length = closeness[:, far].mean(), np.log(searches.chars.clip(1, _LONGEST)).mean()
    leads = closeness[:, 1].mean() - field, common[:, 0].mean() - common[:, far].mean()
    rare = np.mean(closeness[:, 0] - searches.traits[:, 0, HABITS])
    return np.array([1, *leads, rare, field, length, np.log(accounts)])


def null_level(features: Array, coefficients: Array) -> Array:
    """That of a list with no circles, and a part for those that is never negative. The first is
    lower where owners have several accounts each, which leave less room for a stranger to lead."""
    least, circles = np.split(coefficients, [len(LEAST_LEVEL)])
    floor = np.minimum(features[..., : len(least)], _LARGEST_LEAD) @ least
    return np.asarray(floor + np.logaddexp(0, features @ circles))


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
