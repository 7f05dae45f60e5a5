"""Comparing two sides with nothing else to go on.

If both came from one unchanging source, each feature would be split between them by chance. The
evidence is how far the splits exceed chance, as a chi-square per feature, turned upside down.
"""

import math
from collections.abc import Sequence

import numpy as np

from lngspark.kernels.jit import Array
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.parameters import PLAIN_WEIGHTS
from lngspark.methods.fusion.views import HASH_BITS, NUMBERS, count
from lngspark.methods.verifier import Vote
from lngspark.text.tokens import tokenise

_CAP = 4
"""On one feature's chi-square, so that a few topical features can't decide."""
_HALF_WEIGHT_VARIANCE = 3
_EXACT_UP_TO = 40
_LEAST_WEIGHT = 0.5
_BINOMIALS = np.array(
    [[math.comb(n, k) for k in range(_EXACT_UP_TO + 1)] for n in range(_EXACT_UP_TO + 1)], float
)


def compare_plainly(known: Sequence[str], questioned: Sequence[str]) -> Comparison:
    sides = np.array([0, len(known), len(known) + len(questioned)])
    counts = count(tokenise([*known, *questioned]), tuple(PLAIN_WEIGHTS), sides)
    both = counts.pool_all()
    keys = both.keys.ravel()
    ours = counts.columns(keys)[1]
    votes, parts = [], np.zeros(len(keys))
    for name, share in PLAIN_WEIGHTS.items():
        own, weight = keys >> HASH_BITS == NUMBERS[name], share / sum(PLAIN_WEIGHTS.values())
        excess = _excess(ours[own], both.counts[own].astype(np.int64))
        votes.append(Vote(name, float(excess.sum()), -float(excess.sum()), weight))
        parts[own] = -weight * excess
    return Comparison(votes, lambda: (keys, parts))


def _excess(ours: Array, totals: Array) -> Array:
    """Each feature's share of the weighted mean of (chi-square - what chance gives), from its
    count in the questioned text and in both sides."""
    share = ours.sum() / max(1, totals.sum())
    if not 0 < share < 1:
        return np.zeros(len(ours))
    sizes, splits = np.arange(_EXACT_UP_TO + 1)[:, None], np.arange(_EXACT_UP_TO + 1)
    chances = _BINOMIALS * share**splits * (1 - share) ** np.maximum(sizes - splits, 0)
    by_chance = (chances * _chi_square(splits, np.maximum(sizes, 1), share)).sum(axis=1)
    excess = _chi_square(ours, totals, share) - by_chance[np.minimum(totals, _EXACT_UP_TO)]
    # A real difference shows in proportion to a feature's variance, so weigh it by that.
    variances = totals * share * (1 - share)
    weights = variances / (variances + _HALF_WEIGHT_VARIANCE) * (totals > 1)
    return np.asarray(excess * weights / max(np.sum(weights**2), _LEAST_WEIGHT))


def _chi_square(ours: Array, totals: Array, share: float) -> Array:
    terms: Array = np.minimum((ours - totals * share) ** 2 / (totals * share * (1 - share)), _CAP)
    return terms
