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

from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.keyset import KeySet
from lngspark.kernels.simd import prefetch
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.views import HASH_BITS, KEY_BITS, NUMBERS, VIEWS

_FOLDS = 4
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
_STEPS_A_NAT = 1024
_VIEWS, _WORDS = len(VIEWS), NUMBERS["words"]
_FETCHED_AHEAD = 32


class CohortDistance(Struct, frozen=True):
    """It holds a fit without each fold of the reference's writers, and last a fit with them all."""

    vocabulary: KeySet
    features: np.ndarray
    """`[feature, its column among the commonest | each fit's -log p, in steps]`, by the
    vocabulary's numbers, and then a row for the unseen features of each view."""
    views: np.ndarray
    rates: np.ndarray
    precisions: np.ndarray
    """Of the commonest features. The last two are `[fit, column]`."""
    wording: int
    """The view of the surprise: word pairs, or words for a reference that has none."""
    usual: np.ndarray
    """`[mean | deviation, each view's surprise | words | form]`"""

    @classmethod
    def fit(cls, reference: Reference, numbers: Array | None = None) -> Self:
        """Each chunk's fold follows from its writer's number, which by default is the
        reference's."""
        rows = np.arange(0, reference.counts.rows, 1 + reference.counts.rows // _MOST_CHUNKS)
        counts = reference.counts.take(rows)
        folds = (reference.writers if numbers is None else numbers)[rows] % _FOLDS
        folds = folds if np.ptp(folds) else np.arange(len(rows)) % _FOLDS
        vocabulary = KeySet.of(counts.keys.ravel(), KEY_BITS)
        seen, places = vocabulary.keys(), vocabulary.places(counts.keys.ravel(), HASH_BITS)
        views = np.append(seen >> HASH_BITS, range(_VIEWS))
        commonest = _commonest(views[: len(seen)], np.bincount(places))
        columns = np.full(len(views), len(commonest))
        columns[commonest] = np.arange(len(commonest))

        sizes, uses = _uses(counts.offsets, places, counts.counts, folds, views)
        learnt_from = [folds != fold for fold in range(_FOLDS + 1)]
        totals = np.maximum(np.transpose([sizes[own].sum(axis=0) for own in learnt_from]), 1)
        costs = np.log(totals.astype(np.float32)[views] / (uses + _UNSEEN_COUNT)).clip(0)
        features = np.empty((len(views), _FOLDS + 2), np.uint16)
        features[:, 0], features[:, 1:] = columns, np.rint(costs * _STEPS_A_NAT)

        sizes = np.maximum(sizes, 1)[:, views[commonest]]
        rates = counts.columns(seen[commonest]) / sizes
        # A feature that is once in every chunk varies less than the sampling that is taken off.
        sampling = (rates / sizes).mean(axis=0)
        fitted = cls(
            vocabulary,
            features,
            views[commonest],
            np.array([rates[own].mean(axis=0) for own in learnt_from]),
            1 / np.maximum([rates[own].var(axis=0) for own in learnt_from], sampling),
            NUMBERS["word pairs" if "word pairs" in reference.views else "words"],
            np.array([[0], [1]]),
        )
        return replace(fitted, usual=_mean_and_deviation(fitted._scores(counts, folds)))

    def for_strangers(self) -> Self:
        """With only the last fit, which is all that a model needs to store."""
        features = np.ascontiguousarray(self.features[:, [0, -1]])
        return replace(
            self, features=features, rates=self.rates[-1:], precisions=self.precisions[-1:]
        )

    def of(self, chunks: Counts, bounds: Array, numbers: Array | None = None) -> Array:
        """`[text, measure]`. Text i has the chunks from `bounds[i]` to before `bounds[i + 1]`.
        With its writer's number, it is measured by the fit without that writer."""
        fits = (
            np.full(len(bounds) - 1, len(self.rates) - 1) if numbers is None else numbers % _FOLDS
        )
        scores = self._scores(chunks, np.repeat(fits.astype(np.int64), np.diff(bounds)))
        sizes = np.maximum(chunks.totals(), 1)[:, None]
        scores = np.add.reduceat(scores * sizes, bounds[:-1]) / np.add.reduceat(sizes, bounds[:-1])
        oddity = np.maximum(abs(scores[:, :-2]).max(axis=1) - _ORDINARY, 0)
        return np.column_stack([np.maximum(scores[:, [self.wording, -2, -1]], -_ORDINARY), oddity])

    def _scores(self, chunks: Counts, fits: Array) -> Array:
        """`[chunk, each view's surprise | words | form]`"""
        places = self.vocabulary.places(chunks.keys.ravel(), HASH_BITS)
        commonest = self.views, self.rates, self.precisions
        surprises, squares = _measure(
            chunks.offsets,
            chunks.keys.ravel(),
            places,
            chunks.counts,
            fits,
            self.features,
            *commonest,
        )
        features = np.maximum(np.bincount(self.views != _WORDS, minlength=2), 1)
        distances = np.log(_LEAST_DISTANCE + np.maximum(squares / features, 0))
        return np.asarray((np.hstack([surprises, distances]) - self.usual[0]) / self.usual[1])


def _commonest(views: Array, users: Array) -> Array:
    """Of each view, the features that most chunks have. `views` ascend."""
    order = np.lexsort((-users, views))
    ranks = np.arange(len(order)) - np.searchsorted(views, range(_VIEWS))[views]
    return np.sort(order[ranks < _FEATURES_A_VIEW])


def _mean_and_deviation(measures: Array) -> Array:
    """A few members of a rare kind must not widen the scale by which they are to stand out."""
    middle = np.median(measures, axis=0)
    spread = np.maximum(np.median(abs(measures - middle), axis=0), _LEAST_DEVIATION)
    near = measures.clip(middle - _MOST_DEVIATIONS * spread, middle + _MOST_DEVIATIONS * spread)
    return np.array([near.mean(axis=0), np.maximum(near.std(axis=0), _LEAST_DEVIATION)])


@kernel
def _uses(
    offsets: Array, places: Array, counts: Array, folds: Array, views: Array
) -> tuple[Array, Array]:
    """Of each view in each chunk, and `[feature, fit]` in the chunks that a fit learns from."""
    sizes = np.zeros((len(folds), _VIEWS), np.int64)
    uses = np.zeros((len(views), _FOLDS + 1), np.float32)
    for row in range(len(folds)):
        for i in range(offsets[row], offsets[row + 1]):
            sizes[row, views[places[i]]] += counts[i]
            for fit in range(_FOLDS + 1):
                uses[places[i], fit] += counts[i] * (fit != folds[row])
    return sizes, uses


@kernel
def _measure(
    offsets: Array,
    keys: Array,
    places: Array,
    counts: Array,
    fits: Array,
    features: Array,
    views: Array,
    rates: Array,
    precisions: Array,
) -> tuple[Array, Array]:
    """For each chunk: each view's surprise, and the sums of z² of the words and of the rest."""
    surprises, squares = np.zeros((len(fits), _VIEWS)), np.zeros((len(fits), 2))
    last = np.uint64(len(places) - 1)
    for row, fit in enumerate(fits):
        sums, common = np.zeros((_VIEWS, 2), np.int64), np.zeros(len(views) + 1, np.float32)
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            prefetch(features, features.shape[1] * places[min(i + np.uint64(_FETCHED_AHEAD), last)])
            view, count = np.uint64(keys[i] >> HASH_BITS), np.int64(counts[i])
            sums[view, 0] += count
            sums[view, 1] += count * features[places[i], np.uint64(1 + fit)]
            common[features[places[i], 0]] = count
        ones = 1 / np.maximum(sums[:, 0], 1)
        surprises[row] = sums[:, 1] * ones / _STEPS_A_NAT
        for column, view in enumerate(views):
            rate = common[column] * ones[view]
            square = ((rate - rates[fit, column]) ** 2 - rate * ones[view]) * precisions[
                fit, column
            ]
            squares[row, int(view != _WORDS)] += min(square, _MOST_SQUARE)
    return surprises, squares
