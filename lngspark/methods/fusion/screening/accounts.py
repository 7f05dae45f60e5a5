"""Comparing whole accounts, to link them.

What many accounts share (a period, a genre, a forum's topic) would link strangers. So the main
directions in which a sample of accounts vary are shrunk before cosines are taken.
"""

from collections.abc import Iterable

import numpy as np

from lngspark.jit import Array
from lngspark.methods.fusion.screening.features import AFFIXES, KEY_BITS, VIEW_SHIFT
from lngspark.methods.fusion.screening.habits import Habits
from lngspark.methods.screener import NearestScorer
from lngspark.profiles.counts import Tally
from lngspark.profiles.keyset import KeySet

_FEATURES = 12288
_LEAST_SHARE = 0.2
_LEAST_FEATURES = 2048
_SHRINKAGE = 0.3
_SCALE = 4000
"""Whole numbers with this length have products that single precision holds exactly, so that the
order in which BLAS adds them can't matter."""


class AccountScorer(NearestScorer):
    name = "account cosine"

    def __init__(self, accounts: Tally) -> None:
        (counts,) = accounts
        keys = counts.keys.ravel()
        self._features = KeySet.of(keys[keys >> VIEW_SHIFT <= AFFIXES], KEY_BITS)
        numbers = self._features.numbers(keys)
        shares = np.bincount(numbers, minlength=self._features.size) / counts.rows
        roots = np.sqrt(counts.counts / np.repeat(counts.totals(), np.diff(counts.offsets)))
        spread = np.bincount(numbers, roots, self._features.size)
        # A name that one or two books are full of is no habit.
        widespread = shares >= _LEAST_SHARE
        size = np.clip(widespread[1:].sum(), _LEAST_FEATURES, _FEATURES)
        chosen = 1 + np.lexsort((-spread[1:], ~widespread[1:]))[:size]
        places = np.full(self._features.size, len(chosen), np.uint32)
        places[chosen] = np.arange(len(chosen))
        self._habits = Habits(places, len(chosen), counts, numbers)
        self._sample = self._habits.vectors(counts, numbers).astype(np.float64)
        variances, axes = np.linalg.eigh(self._sample @ self._sample.T)
        variances = np.maximum(variances, 1e-6)
        self._shrink = axes * (1 - (1 + variances / _SHRINKAGE) ** -0.5) / variances @ axes.T
        self.profile_bytes = 4 * max(1, len(chosen))

    def profile(self, authors: Iterable[Tally]) -> Array:
        parts = [
            self._habits.vectors(c, self._features.numbers(c.keys.ravel())) for (c,) in authors
        ]
        vectors = np.concatenate(parts, dtype=np.float64)
        vectors -= vectors @ self._sample.T @ self._shrink @ self._sample
        vectors *= _SCALE / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return np.asarray(np.rint(vectors), np.float32)

    def distances(self, texts: Array, authors: Array) -> Array:
        return -(texts @ authors.T).astype(np.float64) / _SCALE**2
