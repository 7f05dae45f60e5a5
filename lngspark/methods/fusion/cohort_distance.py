"""How far a text is from the reference population as a whole.

Over the commonest features of each view, it is Σ ((r - u)² - r / n) / u, where r is the text's rate
among its n features of that view and u the reference's. That is a chi-square distance, less what
sampling adds to it at this length.
"""

from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.counts import Counts, row_numbers
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.views import HASH_BITS, VIEWS

_FEATURES_A_VIEW = 60
_MOST_CHUNKS = 400
_LEAST_UNIT = 0.05


class CohortDistance(Struct, frozen=True):
    keys: np.ndarray
    rates: np.ndarray
    unit: float
    """Nine tenths of the reference's own chunks are nearer than this."""

    @classmethod
    def fit(cls, counts: Counts, frequent: Array) -> Self:
        """The features are chosen among the ascending keys `frequent`."""
        counts = counts.take(np.arange(0, counts.rows, 1 + counts.rows // _MOST_CHUNKS))
        usual, views = _rates(counts, frequent)[0].mean(axis=0), frequent >> HASH_BITS
        order = np.lexsort((-usual, views))
        places = np.arange(len(order)) - np.searchsorted(views, views)
        kept = np.sort(order[(places < _FEATURES_A_VIEW) & (usual[order] > 0)])
        found = cls(frequent[kept], usual[kept], 1.0)
        return replace(found, unit=max(float(np.quantile(found.of(counts), 0.9)), _LEAST_UNIT))

    def of(self, counts: Counts) -> Array:
        """For each row."""
        rates, sizes = _rates(counts, self.keys)
        terms = ((rates - self.rates) ** 2 - rates / sizes) / self.rates
        return np.asarray(terms.sum(axis=1) / self.unit)


def _rates(counts: Counts, wanted: Array) -> tuple[Array, Array]:
    """`[row, key]`: its rate within its view, and the row's count of that view."""
    keys, rows = counts.keys.ravel(), row_numbers(counts.offsets)
    cells = rows * len(VIEWS) + (keys >> HASH_BITS)
    totals = np.bincount(cells, counts.counts, counts.rows * len(VIEWS)).reshape(counts.rows, -1)
    sizes = np.maximum(totals, 1)[:, wanted >> HASH_BITS]
    return counts.columns(wanted) / sizes, sizes
