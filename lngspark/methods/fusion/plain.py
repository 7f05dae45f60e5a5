"""Comparing two sides with nothing else to go on.

If both came from one unchanging source, each feature would be split between them by chance. The
evidence is how far the splits exceed chance, as a chi-square per feature, turned upside down.
"""

import math
from collections.abc import Sequence

import numpy as np

from lngspark.kernels.jit import Array
from lngspark.kernels.lookup import Vocabulary
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.views import VIEWS, occurrences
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
    sides: dict[int, tuple[list[Array], list[Array]]] = {}
    for view, grams in occurrences(tokenise([*known, *questioned]), plain=True):
        theirs, ours = sides.setdefault(view, ([], []))
        theirs.append(grams.symbols[: grams.bounds[len(known)]])
        ours.append(grams.symbols[grams.bounds[len(known)] :])
    votes, prints, parts = [], [], []
    for view, (theirs, ours) in sides.items():
        weight = VIEWS[view].plain_weight / sum(each.plain_weight for each in VIEWS)
        own_prints, excess = _excess(np.concatenate(theirs), np.concatenate(ours))
        votes.append(Vote(VIEWS[view].name, float(excess.sum()), -float(excess.sum()), weight))
        prints.append(own_prints)
        parts.append(-weight * excess)
    return Comparison(votes, lambda: (np.concatenate(prints), np.concatenate(parts)))


def _excess(known: Array, questioned: Array) -> tuple[Array, Array]:
    """Each feature's share of the weighted mean of (chi-square - what chance gives)."""
    if not len(known) or not len(questioned):
        return np.zeros(0, np.uint64), np.zeros(0)
    both = np.concatenate([known, questioned])
    vocabulary = Vocabulary(both)
    numbers = vocabulary.numbers(both)
    totals = np.bincount(numbers)
    repeated = np.flatnonzero(totals >= 2)
    ours, totals = (
        np.bincount(numbers[len(known) :], minlength=len(totals))[repeated],
        totals[repeated],
    )
    share = len(questioned) / len(both)
    sizes, splits = np.arange(_EXACT_UP_TO + 1)[:, None], np.arange(_EXACT_UP_TO + 1)
    chances = _BINOMIALS * share**splits * (1 - share) ** np.maximum(sizes - splits, 0)
    by_chance = (chances * _chi_square(splits, np.maximum(sizes, 1), share)).sum(axis=1)
    excess = _chi_square(ours, totals, share) - by_chance[np.minimum(totals, _EXACT_UP_TO)]
    # A real difference shows in proportion to a feature's variance, so weigh it by that.
    variances = totals * share * (1 - share)
    weights = variances / (variances + _HALF_WEIGHT_VARIANCE)
    return vocabulary.hashes[repeated], excess * weights / max(np.sum(weights**2), _LEAST_WEIGHT)


def _chi_square(ours: Array, totals: Array, share: float) -> Array:
    terms: Array = np.minimum((ours - totals * share) ** 2 / (totals * share * (1 - share)), _CAP)
    return terms
