"""Dense profiles of how often the commonest features are used: cosine Delta on root frequencies."""

import numpy as np

from lngspark.jit import Array, kernel
from lngspark.profiles.counts import Counts


class Habits:
    def __init__(self, places: Array, size: int, sample: Counts, numbers: Array) -> None:
        """`places` gives each feature number its column, or `size` if it has none."""
        self._places, self.size = places, size
        roots = self._roots(sample, numbers)
        self._centre = roots.mean(axis=0)
        self._scale = 1 / np.maximum(roots.std(axis=0), 1e-4)

    def vectors(self, counts: Counts, numbers: Array) -> Array:
        """Of unit length."""
        return _standardise(self._roots(counts, numbers), self._centre, self._scale)

    def _roots(self, counts: Counts, numbers: Array) -> Array:
        return _roots(counts.offsets, counts.counts, numbers, self._places, self.size)


@kernel
def _roots(offsets: Array, counts: Array, numbers: Array, places: Array, size: int) -> Array:
    roots, row = np.empty((len(offsets) - 1, size), np.float32), np.empty(size + 1, np.float32)
    for text in range(len(roots)):
        row[:] = 0
        total = 1
        for i in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            row[places[numbers[i]]] = counts[i]
            total += counts[i]
        for place in range(size):
            roots[text, place] = np.sqrt(row[place] / np.float32(total))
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
