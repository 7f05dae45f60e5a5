"""Dense profiles of how often the commonest features are used: cosine Delta on root frequencies."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.keyset import KeySet
from lngspark.methods.fusion.screening.features import KEY_BITS, VIEW_SHIFT


class Habits:
    def __init__(self, sample: Counts, keys: Array) -> None:
        self._features, self.size = KeySet.of(keys, KEY_BITS), len(keys)
        roots = self._roots(sample)
        self._centre = roots.mean(axis=0)
        self.scale = 1 / np.maximum(roots.std(axis=0), 1e-4)

    @classmethod
    def widest(
        cls, sample: Counts, views: Sequence[int], size: int, least_share: float = 0
    ) -> Self:
        """On the features of these views that are spread most widely over the sample's rows.

        Those in under `least_share` of the rows are taken only to make up an eighth of `size`.
        """
        keys = sample.keys.ravel()
        seen = KeySet.of(keys, KEY_BITS)
        numbers, own_keys = seen.numbers(keys), np.zeros(seen.size, np.uint32)
        own_keys[numbers] = keys
        roots = np.sqrt(sample.counts / np.repeat(sample.totals(), np.diff(sample.offsets)))
        spread = np.bincount(numbers, roots, seen.size) * np.isin(own_keys >> VIEW_SHIFT, views)
        common = (spread > 0) & (
            np.bincount(numbers, minlength=seen.size) >= least_share * sample.rows
        )
        count = min(np.count_nonzero(spread), int(np.clip(common.sum(), size // 8, size)))
        return cls(sample, own_keys[np.lexsort((-spread, ~common))[:count]])

    def deviations(self, counts: Counts) -> Array:
        return np.asarray(self._roots(counts) - self._centre)

    def vectors(self, counts: Counts) -> Array:
        """Standardised, and of unit length."""
        return _standardise(self._roots(counts), self._centre, self.scale)

    def _roots(self, counts: Counts) -> Array:
        return _roots(
            counts.offsets, counts.counts, self._features.numbers(counts.keys.ravel()), self.size
        )


@kernel
def _roots(offsets: Array, counts: Array, numbers: Array, size: int) -> Array:
    roots, row = np.empty((len(offsets) - 1, size), np.float32), np.empty(size + 1, np.float32)
    for text in range(len(roots)):
        row[:] = 0
        total = 1
        for i in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            row[numbers[i]] = counts[i]
            total += counts[i]
        for place in range(size):
            roots[text, place] = np.sqrt(row[place + 1] / np.float32(total))
    return roots


@kernel
def _standardise(roots: Array, centre: Array, scale: Array) -> Array:
    for text in range(len(roots)):
        squares = 1e-12
        for place in range(len(centre)):
            roots[text, place] = (roots[text, place] - centre[place]) * scale[place]
            squares += roots[text, place] ** 2
        for place in range(len(centre)):
            roots[text, place] *= np.float32(1 / np.sqrt(squares))
    return roots
