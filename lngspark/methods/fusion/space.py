"""A space in which texts are near when their style is, learnt from a cohort.

A text is its features' root frequencies less the cohort's mean. Features that stay the same across
one writer's texts weigh more. Directions in which one writer's texts differ, such as topic and
genre, are then shrunk (within-class covariance normalisation). Those directions are combinations of
the cohort's texts, so the shrinking needs only a text's products with them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.jit import Array, kernel
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.views import VIEWS, occurrences
from lngspark.profiles.lookup import Vocabulary
from lngspark.text.tokens import Tokens

_FEATURES_PER_VIEW = 4000
_TEXTS_TO_TRUST_A_FEATURE = 1000
_SHRINKAGE = 0.2
_TELLTALES_PER_VIEW = 60
_TINY = 1e-9


class Embedding(NamedTuple):
    vectors: Array
    products: Array
    """With the cohort's texts, as `[text, view, cohort]`."""
    strangeness: Array
    """Each text's distance from the cohort, where 1 is beyond nine tenths of its own texts."""


class Space(Struct, frozen=True, dict=True):
    cohort: Cohort
    centre: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    """`[text, view]`: what gives each of the cohort's texts a length of 1."""
    products: np.ndarray
    """Between the cohort's texts."""
    correction: np.ndarray
    """The shrunk product of x and y is x·y - a(x) @ correction @ a(y), where a is a text's
    products with the cohort's texts."""
    lengths: np.ndarray
    """Of the cohort's texts, after shrinking."""

    @classmethod
    def fit(cls, cohort: Cohort) -> Self:
        roots = _roots(cohort.counts, cohort.totals, cohort.views)
        features = _commonest(roots, cohort.views)
        cohort, vectors = cohort.with_features(features), np.take(roots, features, axis=1)
        centre = vectors.mean(axis=0)
        vectors -= centre
        view_scales = _view_scales(vectors, cohort.views)
        vectors *= view_scales[:, cohort.views]
        weights = _steadiness(vectors, cohort)
        vectors *= weights
        text_scales = 1 / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _TINY)
        vectors *= text_scales
        products = (vectors @ vectors.T).astype(np.float64)
        correction = _correction(products, cohort.writers)
        squares = np.diag(products) - np.sum(products @ correction * products, axis=1)
        lengths = np.sqrt(np.maximum(squares, _TINY))
        return cls(
            cohort, centre, weights, view_scales * text_scales, products, correction, lengths
        )

    def embed(self, tokens: Tokens) -> Embedding:
        views, texts = self.cohort.views, len(tokens.bounds) - 1
        counts = np.zeros((texts, len(self._vocabulary)), np.float32)
        totals = np.zeros((texts, len(VIEWS)), np.int64)
        for view, grams in occurrences(tokens):
            _tally(self._vocabulary.numbers(grams.symbols), grams.bounds, counts)
            totals[:, view] += np.diff(grams.bounds)
        roots = _roots(counts[:, 1:], totals, views)
        scales = _view_scales(roots - self.centre, views)
        vectors = (roots - self.centre) * scales[:, views] * self.weights
        text_scales = 1 / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _TINY)
        # Most roots are zero, so multiply those, and take the centre's part away afterwards.
        products = _products(roots * self.weights, views, self.columns, len(VIEWS))
        products = (products - self._centre_products) * (scales * text_scales)[..., None]
        strangeness = self._distance_from_cohort(counts[:, 1:], totals) / self._usual_distance
        return Embedding(vectors * text_scales, products, strangeness)

    def correction_without(self, texts: Array) -> Array:
        """What `correction` would be had these texts of the cohort not been there."""
        if not len(texts):
            return self.correction
        own = self.correction[texts]
        inverse = np.linalg.pinv(own[:, texts], rcond=1e-8, hermitian=True)
        return np.asarray(self.correction - own.T @ inverse @ own)

    @cached_property
    def columns(self) -> Array:
        """The cohort's vectors, as `[feature, text]`."""
        cohort = self.cohort
        return _columns(
            cohort.counts, cohort.totals, cohort.views, self.centre, self.weights, self.scales
        )

    def _distance_from_cohort(self, counts: Array, totals: Array) -> Array:
        """A chi-square on the commonest features, less what sampling adds at this length."""
        features, usual = self._telltales
        sizes = np.maximum(totals, 1)[:, self.cohort.views[features]]
        rates = counts[:, features] / sizes
        return np.asarray(np.sum(((rates - usual) ** 2 - rates / sizes) / usual, axis=1))

    @cached_property
    def _usual_distance(self) -> float:
        distances = self._distance_from_cohort(self.cohort.counts, self.cohort.totals)
        return max(float(np.quantile(distances, 0.9)), 0.05)

    @cached_property
    def _telltales(self) -> tuple[Array, Array]:
        cohort, views = self.cohort, self.cohort.views
        features = np.flatnonzero(
            np.arange(len(views)) - np.searchsorted(views, views) < _TELLTALES_PER_VIEW
        )
        return features, (
            cohort.counts[:, features] / np.maximum(cohort.totals, 1)[:, views[features]]
        ).mean(axis=0)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.cohort.prints)

    @cached_property
    def _centre_products(self) -> Array:
        return _products(
            (self.centre * self.weights)[None], self.cohort.views, self.columns, len(VIEWS)
        )


def _roots(counts: Array, totals: Array, views: Array) -> Array:
    return np.asarray(np.sqrt(counts / np.maximum(totals, 1).astype(np.float32)[:, views]))


def _spans(views: Array) -> Sequence[slice]:
    bounds = np.searchsorted(views, np.arange(len(VIEWS) + 1))
    return list(map(slice, bounds[:-1], bounds[1:]))


def _commonest(roots: Array, views: Array) -> Array:
    spread = roots.sum(axis=0) * (np.count_nonzero(roots, axis=0) > 1)
    orders = (span.start + np.argsort(-spread[span], kind="stable") for span in _spans(views))
    features = np.concatenate([order[:_FEATURES_PER_VIEW] for order in orders])
    return np.asarray(features[spread[features] > 0])


def _view_scales(centred: Array, views: Array) -> Array:
    """What gives each view of each text the squared length that is the view's weight."""
    squares = np.transpose([np.square(centred[:, span]).sum(axis=1) for span in _spans(views)])
    weights = np.array([view.weight for view in VIEWS], np.float32)
    return np.asarray(np.sqrt(weights / np.maximum(squares, _TINY)))


def _steadiness(vectors: Array, cohort: Cohort) -> Array:
    """From each feature's correlation between two texts by one writer, drawn towards its view's."""
    mean, variance = vectors.mean(axis=0), vectors.var(axis=0) + _TINY**2
    covariance, texts = np.zeros(len(mean)), 0
    for writer in np.flatnonzero(np.bincount(cohort.writers) > 1):
        own = vectors[cohort.writers == writer] - mean
        covariance += (own.sum(axis=0) ** 2 - np.square(own).sum(axis=0)) / (len(own) - 1)
        texts += len(own)
    correlations, weights = covariance / variance / max(texts, 1), np.ones(len(mean), np.float32)
    trust = texts / (texts + _TEXTS_TO_TRUST_A_FEATURE)
    for span in _spans(cohort.views):
        if span.stop > span.start:
            usual = max(correlations[span].mean(), 0.005)
            weights[span] = np.sqrt(np.maximum(1 + trust * (correlations[span] / usual - 1), 0.5))
    return weights


def _correction(products: Array, writers: Array) -> Array:
    sizes = np.bincount(writers)
    centring = np.eye(len(writers)) - (writers[:, None] == writers) / sizes[writers]
    within = centring @ products @ centring
    directions = len(writers) - np.count_nonzero(sizes)
    if directions < 3 or np.trace(within) < _TINY:
        return np.zeros_like(products)
    ridge = _SHRINKAGE * np.trace(within) / directions
    return np.linalg.solve(within + ridge * np.eye(len(writers)), centring)


@kernel
def _tally(numbers: Array, bounds: Array, counts: Array) -> None:
    for row in range(len(counts)):
        for number in numbers[bounds[row] : bounds[row + 1]]:
            counts[row, number] += 1


@kernel
def _columns(
    counts: Array, totals: Array, views: Array, centre: Array, weights: Array, scales: Array
) -> Array:
    columns = np.empty((len(views), len(counts)), np.float32)
    for start in range(0, len(views), 64):  # Transposing a strip at a time stays in cache.
        for text in range(len(counts)):
            for feature in range(start, min(start + 64, len(views))):
                view = views[feature]
                root = np.sqrt(
                    np.float32(counts[text, feature]) / np.float32(max(totals[text, view], 1))
                )
                columns[feature, text] = (
                    (root - centre[feature]) * weights[feature] * scales[text, view]
                )
    return columns


@kernel
def _products(values: Array, views: Array, columns: Array, view_count: int) -> Array:
    products = np.zeros((len(values), view_count, columns.shape[1]), np.float32)
    for feature in range(len(views)):
        for text in range(len(values)):
            value = values[text, feature]
            if value != 0:
                for i in range(columns.shape[1]):
                    products[text, views[feature], i] += value * columns[feature, i]
    return products
