"""Comparing whole accounts, to link them.

What many accounts share (a period, a genre, a forum's topic) would link strangers. So the main
directions in which a sample of accounts vary are shrunk before cosines are taken.
"""

from collections.abc import Iterable

import numpy as np

from lngspark.kernels.counts import Tally
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.screening.features import AFFIXES, PAIRS, WORDS
from lngspark.methods.fusion.screening.habits import Habits
from lngspark.methods.screener import NearestScorer

_FEATURES = 16384
_LEAST_SHARE = 0.2
_SHRINKAGE = 0.3
_SCALE = 4000
"""Whole numbers with this length have products that single precision holds exactly, so that the
order in which BLAS adds them can't matter."""


class AccountScorer(NearestScorer):
    name = "account cosine"

    def __init__(self, accounts: Tally) -> None:
        (counts,) = accounts
        # A name that one or two books are full of is no habit.
        self._habits = Habits.widest(counts, (WORDS, PAIRS, AFFIXES), _FEATURES, _LEAST_SHARE)
        self._sample = self._habits.vectors(counts).astype(np.float64)
        variances, axes = np.linalg.eigh(self._sample @ self._sample.T)
        variances = np.maximum(variances, 1e-6)
        self._shrink = axes * (1 - (1 + variances / _SHRINKAGE) ** -0.5) / variances @ axes.T
        self.profile_bytes = 4 * max(1, self._habits.size)

    def profile(self, authors: Iterable[Tally]) -> Array:
        vectors = np.concatenate([self._habits.vectors(c) for (c,) in authors], dtype=np.float64)
        vectors -= vectors @ self._sample.T @ self._shrink @ self._sample
        vectors *= _SCALE / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return np.asarray(np.rint(vectors), np.float32)

    def distances(self, texts: Array, authors: Array) -> Array:
        return -(texts @ authors.T).astype(np.float64) / _SCALE**2
