"""How unlike the reference's writers a text is, in four measures.

surprise  the mean of -log p over its word pairs, where p is a pair's rate in the reference: their
          cross-entropy
words     the log of the mean z² of its rates of the commonest words, less what sampling adds to
          that at its length
form      the same for the commonest features of the other views
oddity    how far the most unusual of all views' surprises is beyond the ordinary, either way.
          Writing in capitals shows here, and in no word

None grows with a text's length. Each is in standard deviations of the reference's own chunks,
measured without their writers.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.counts import Counts, offsets_of, row_numbers
from lngspark.kernels.jit import Array
from lngspark.kernels.keyset import KeySet
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.views import HASH_BITS, KEY_BITS, NUMBERS, VIEWS

FOLDS = 4
_FEATURES_A_VIEW = 150
_MOST_SQUARE = 12
"""Of one feature's z, so that a topic's few words can't make a text unusual."""
_LEAST_DISTANCE = 0.3
_UNSEEN_COUNT = 0.3
_MOST_CHUNKS = 1000
_LEAST_DEVIATION = 0.1
"""A few writers may happen to be alike."""
_MOST_DEVIATIONS = 10
"""Median absolute ones."""
_ORDINARY = 2
"""In standard deviations. No measure makes up for the others by more."""


class CohortDistance(Struct, frozen=True):
    vocabulary: KeySet
    costs: np.ndarray
    """-log p of an unseen feature of each view, then by the vocabulary's numbers."""
    keys: np.ndarray
    rates: np.ndarray
    variances: np.ndarray
    """Of the commonest features."""
    wording: int
    """The view of the surprise: word pairs, or words for a reference that has none."""
    usual: np.ndarray
    """`[mean | deviation, each view's surprise | words | form]`"""

    @classmethod
    def fit(cls, reference: Reference) -> "CohortDistance":
        return cls.by_folds(reference, reference.writers)[-1]

    @classmethod
    def by_folds(cls, reference: Reference, numbers: Array) -> "list[CohortDistance]":
        """One for each fold, that has not seen it, and last one that has seen all. Each chunk has
        its writer's number, and its fold is that modulo FOLDS."""
        wording = NUMBERS["word pairs" if "word pairs" in reference.views else "words"]
        rows = np.arange(0, reference.counts.rows, 1 + reference.counts.rows // _MOST_CHUNKS)
        counts, folds = reference.counts.take(rows), numbers[rows] % FOLDS
        folds = folds if np.ptp(folds) else np.arange(len(rows)) % FOLDS
        _, seen, users = counts._replace(counts=np.ones_like(counts.counts)).pool_all()
        vocabulary, keys = KeySet.of(seen.ravel(), KEY_BITS), _commonest(seen.ravel(), users)
        views, sizes = np.append(range(len(VIEWS)), seen >> HASH_BITS), _by_view(counts)
        totals = np.maximum(sizes, 1)[:, keys >> HASH_BITS]
        rates = counts.columns(keys) / totals
        # A feature that is once in every chunk varies less than the sampling that is taken off.
        sampling = (rates / totals).mean(axis=0)
        places, fitted, measures = _places(vocabulary, counts), [], []
        for held in (folds == fold for fold in range(FOLDS + 1)):
            kept = np.repeat(~held, np.diff(counts.offsets))
            uses = np.bincount(places, counts.counts * kept, len(views)) + _UNSEEN_COUNT
            costs = np.log(np.maximum(sizes[~held].sum(axis=0), 1)[views] / uses)
            moments = rates[~held].mean(axis=0), np.maximum(rates[~held].var(axis=0), sampling)
            fitted.append(
                cls(vocabulary, costs.astype(np.float16), keys, *moments, wording, np.zeros(0))
            )
            measures.append(fitted[-1]._unscaled(counts.take(np.flatnonzero(held))))
        found = np.concatenate(measures)
        # A few members of a rare kind must not widen the scale by which they are to stand out.
        middle = np.median(found, axis=0)
        reach = _MOST_DEVIATIONS * np.maximum(
            np.median(abs(found - middle), axis=0), _LEAST_DEVIATION
        )
        found = found.clip(middle - reach, middle + reach)
        usual = found.mean(axis=0), np.maximum(found.std(axis=0), _LEAST_DEVIATION)
        return [replace(own, usual=np.array(usual)) for own in fitted]

    def of(self, chunks: Counts, bounds: Array) -> Array:
        """`[text, measure]`. Text i has the chunks from `bounds[i]` to before `bounds[i + 1]`."""
        sizes = np.maximum(chunks.totals(), 1)[:, None]
        scores = (self._unscaled(chunks) - self.usual[0]) / self.usual[1]
        scores = np.add.reduceat(scores * sizes, bounds[:-1]) / np.add.reduceat(sizes, bounds[:-1])
        oddity = np.maximum(abs(scores[:, :-2]).max(axis=1) - _ORDINARY, 0)
        return np.column_stack([np.maximum(scores[:, [self.wording, -2, -1]], -_ORDINARY), oddity])

    def _unscaled(self, chunks: Counts) -> Array:
        sizes = np.maximum(_by_view(chunks), 1)
        measures = [_by_view(chunks, self.costs[_places(self.vocabulary, chunks)]) / sizes]
        views = self.keys >> HASH_BITS
        rates = chunks.columns(self.keys) / sizes[:, views]
        squares = ((rates - self.rates) ** 2 - rates / sizes[:, views]) / self.variances
        for wanted in (views == NUMBERS["words"], views != NUMBERS["words"]):
            own = np.ascontiguousarray(squares[:, wanted])  # So each row adds up in one order.
            mean = np.minimum(own, _MOST_SQUARE).sum(axis=1) / max(1, wanted.sum())
            measures.append(np.log(_LEAST_DISTANCE + np.maximum(mean, 0)))
        return np.column_stack(measures)


def held_out(folds: list[CohortDistance], chunks: Counts, bounds: Array, numbers: Array) -> Array:
    """`[writer, measure]` for the writers with these numbers, each by the fold without them."""
    measures, owners = np.empty((len(numbers), 4)), np.repeat(numbers % FOLDS, np.diff(bounds))
    for fold in np.unique(owners):
        own = numbers % FOLDS == fold
        rows = chunks.take(np.flatnonzero(owners == fold))
        measures[own] = folds[fold].of(rows, offsets_of(np.diff(bounds)[own]))
    return measures


def _commonest(keys: Array, users: Array) -> Array:
    """Of each view, the keys that most chunks have."""
    views = keys >> HASH_BITS
    order = np.lexsort((-users.astype(int), views))
    places = np.arange(len(order)) - np.searchsorted(views, views)
    return np.asarray(keys[np.sort(order[places < _FEATURES_A_VIEW])])


def _places(vocabulary: KeySet, counts: Counts) -> Array:
    """Each entry's in `costs`."""
    keys = counts.keys.ravel()
    numbers = vocabulary.numbers(keys)
    return np.where(numbers > 0, len(VIEWS) - 1 + numbers, keys >> HASH_BITS)


def _by_view(counts: Counts, weights: Array | float = 1) -> Array:
    """`[row, view]`: the sum of its weighted counts."""
    cells = row_numbers(counts.offsets) * len(VIEWS) + (counts.keys.ravel() >> HASH_BITS)
    sums = np.bincount(cells, counts.counts.astype(float) * weights, counts.rows * len(VIEWS))
    return sums.reshape(counts.rows, len(VIEWS))
