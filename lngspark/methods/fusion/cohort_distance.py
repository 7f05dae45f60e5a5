"""How unlike the reference's writers a text is, in three measures.

surprise  the mean of -log p over its word pairs, where p is a pair's rate in the reference: their
          cross-entropy
words     the log of the mean z² of its rates of the commonest words, less what sampling adds to
          that at its length
form      the same for the commonest features of the other views

None grows with a text's length. Each is restated in standard deviations of the reference's own
chunks, measured without their writers.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.counts import Counts, row_numbers
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.views import HASH_BITS, NUMBERS, VIEWS, in_views

_FEATURES_A_VIEW = 150
_MOST_SQUARE = 12
"""Of one feature's z, so that a topic's few words can't make a text unusual."""
_LEAST_DISTANCE = 0.3
_UNSEEN_COUNT = 0.3
_MOST_CHUNKS = 1000
FOLDS = 4
_LEAST_DEVIATION = 0.1
"""A few writers may happen to be alike."""


class CohortDistance(Struct, frozen=True):
    view: str
    """Of the surprise: word pairs, or words for a reference that has none."""
    surprises: np.ndarray
    """By a feature's hash."""
    keys: np.ndarray
    rates: np.ndarray
    variances: np.ndarray
    usual: np.ndarray
    """`[mean | deviation, measure]`"""

    @classmethod
    def fit(cls, reference: Reference) -> "CohortDistance":
        return cls.by_folds(reference, reference.writers)[-1]

    @classmethod
    def by_folds(cls, reference: Reference, numbers: Array) -> "list[CohortDistance]":
        """One for each fold, that has not seen it, and last one that has seen all. Each chunk has
        its writer's number, and its fold is that modulo FOLDS."""
        view = "word pairs" if "word pairs" in reference.views else "words"
        rows = np.arange(0, reference.counts.rows, 1 + reference.counts.rows // _MOST_CHUNKS)
        counts, folds = reference.counts.take(rows), numbers[rows] % FOLDS
        folds = folds if np.ptp(folds) else np.arange(len(rows)) % FOLDS
        keys, unit, fitted, measures = _commonest(counts), np.array([[0.0] * 3, [1] * 3]), [], []
        rates, surprising = _rates(counts, keys)[0], in_views(counts, view)
        for held in (folds == fold for fold in range(FOLDS + 1)):
            own = surprising.take(np.flatnonzero(~held))
            totals = np.bincount(own.keys.ravel() % 2**HASH_BITS, own.counts, 2**HASH_BITS)
            surprises = np.log(max(totals.sum(), 1) / (totals + _UNSEEN_COUNT)).astype(np.float16)
            moments = rates[~held].mean(axis=0), rates[~held].var(axis=0) + 1e-12
            fitted.append(cls(view, surprises, keys, *moments, unit))
            measures += [fitted[-1].of(counts.take(np.flatnonzero(held)))] if held.any() else []
        held_out = np.concatenate(measures)
        usual = held_out.mean(axis=0), np.maximum(held_out.std(axis=0), _LEAST_DEVIATION)
        return [replace(own, usual=np.array(usual)) for own in fitted]

    def of(self, chunks: Counts, bounds: Array | None = None) -> Array:
        """`[chunk, measure]`, or the mean for each group of chunks between these bounds."""
        own = in_views(chunks, self.view)
        costs = self.surprises[own.keys.ravel() % 2**HASH_BITS] * own.counts.astype(float)
        sizes = np.maximum(own.totals(), 1)
        measures = [np.bincount(row_numbers(own.offsets), costs, own.rows) / sizes]
        rates, totals = _rates(chunks, self.keys)
        squares = ((rates - self.rates) ** 2 - rates / totals) / self.variances
        is_word = self.keys >> HASH_BITS == NUMBERS["words"]
        for wanted in (is_word, ~is_word):
            mean = np.minimum(squares[:, wanted], _MOST_SQUARE).sum(axis=1) / max(1, wanted.sum())
            measures.append(np.log(_LEAST_DISTANCE + np.maximum(mean, 0)))
        scores = (np.stack(measures, axis=1) - self.usual[0]) / self.usual[1]
        if bounds is None:
            return np.asarray(scores)
        weights = np.add.reduceat(sizes, bounds[:-1])[:, None]
        return np.asarray(np.add.reduceat(scores * sizes[:, None], bounds[:-1]) / weights)


def _commonest(counts: Counts) -> Array:
    """Of each view, the keys that most chunks have."""
    _, keys, users = counts._replace(counts=np.ones_like(counts.counts)).pool_all()
    views = keys.ravel() >> HASH_BITS
    order = np.lexsort((-users.astype(int), views))
    places = np.arange(len(order)) - np.searchsorted(views, views)
    return np.asarray(keys.ravel()[np.sort(order[places < _FEATURES_A_VIEW])])


def _rates(counts: Counts, wanted: Array) -> tuple[Array, Array]:
    """`[row, key]`: its rate within its view, and the row's count of that view."""
    keys, rows = counts.keys.ravel(), row_numbers(counts.offsets)
    cells = rows * len(VIEWS) + (keys >> HASH_BITS)
    totals = np.bincount(cells, counts.counts, counts.rows * len(VIEWS)).reshape(counts.rows, -1)
    sizes = np.maximum(totals, 1)[:, wanted >> HASH_BITS]
    return counts.columns(wanted) / sizes, sizes
