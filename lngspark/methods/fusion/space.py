"""A space in which texts are near when their style is, learnt from a cohort.

A text is its features' root frequencies less the cohort's mean. Features that stay the same across
one writer's texts weigh more. Directions in which one writer's texts differ, such as topic and
genre, are then shrunk (within-class covariance normalisation). Those directions are combinations of
the cohort's texts, so the shrinking needs only a text's products with them.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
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
_VIEW_WEIGHTS = np.array([view.weight for view in VIEWS], np.float32)
_TINY = 1e-9


class Embedding(NamedTuple):
    """A row per text. A vector is `weights * (roots - factors[view] * centre)`."""

    roots: Array
    factors: Array
    vectors: Array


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
        products, correction = products.astype(np.float32), correction.astype(np.float32)
        return cls(
            cohort, centre, weights, view_scales * text_scales, products, correction, lengths
        )

    def embed(self, tokens: Tokens, weights: Array) -> tuple[Embedding, Array]:
        """The texts at unit length, and each one's distance from the cohort, where 1 is beyond
        nine tenths of the cohort's own texts."""
        texts = len(tokens.bounds) - 1
        counts = np.zeros((texts, len(self._vocabulary)), np.float32)
        totals = np.zeros((texts, len(VIEWS)), np.int64)
        for view, grams in occurrences(tokens):
            _tally(self._vocabulary.numbers(grams.symbols), grams.bounds, counts)
            totals[:, view] += grams.bounds[1:] - grams.bounds[:-1]
        strangeness = self._distance_from_cohort(counts[:, 1:], totals) / self._usual_distance
        return Embedding(
            *_embed(counts, totals, self.bounds, _VIEW_WEIGHTS, self.centre, weights)
        ), strangeness

    def cohort_products(self, texts: Embedding, weights: Array) -> Array:
        """`[text, view, cohort]`. Most roots are zero, so only the others meet the table."""
        levels, steps, factors = self._table
        sums = _products(texts.roots * (weights * self.weights * steps), self.bounds, levels)
        centres = (
            self._centre_sums if weights is self.weights else self._sums_of(weights * self.centre)
        )
        to_centre = self.by_view(texts.vectors * (self.weights * self.centre))
        return np.asarray(
            (sums - texts.factors[..., None] * centres) * factors
            - to_centre[..., None] * self.scales.T
        )

    def by_view(self, values: Array) -> Array:
        """Each row's sum over each view's features."""
        return np.transpose([values[:, a:b].sum(axis=1) for a, b in pairwise(self.bounds.tolist())])

    def combination(self, amounts: Array) -> Array:
        """The sum of the cohort's vectors, in these amounts."""
        (levels, steps, factors), parts = self._table, []
        for view, span in enumerate(_spans(self.cohort.views)):
            roots = levels[span] @ (amounts * factors[view]).astype(np.float32) * steps[span]
            parts.append(roots - self.centre[span] * (amounts @ self.scales[:, view]))
        return np.asarray(np.concatenate(parts) * self.weights)

    def pulls(self, products: Array, without: Array) -> Array:
        """`products @ correction`, as it would be had some of the cohort's texts not been there."""
        pulls: Array = products @ self.correction
        if len(without):
            own = self.correction[without]
            pulls -= (
                pulls[:, without]
                @ np.linalg.pinv(own[:, without], rcond=1e-4, hermitian=True)
                @ own
            )
        return pulls

    @cached_property
    def bounds(self) -> Array:
        return np.searchsorted(self.cohort.views, np.arange(len(VIEWS) + 1))

    @cached_property
    def passage_chars(self) -> int:
        """Texts longer than the cohort's are compared a passage at a time."""
        return max(1000, int(np.quantile(self.cohort.chars, 0.9)))

    @cached_property
    def _table(self) -> tuple[Array, Array, Array]:
        """The cohort's root counts as bytes, `[feature, text]`, which keeps them in cache; each
        feature's step; and `[view, text]`, what turns a root count into a scaled root frequency."""
        cohort = self.cohort
        per_root = (
            255 // np.sqrt(np.maximum(cohort.counts.max(axis=0), 1), dtype=np.float32)
        ).clip(0.99)
        factors = (self.scales / np.sqrt(np.maximum(cohort.totals, 1))).T
        return _levels(cohort.counts, per_root), 1 / per_root, factors

    @cached_property
    def _centre_sums(self) -> Array:
        return self._sums_of(self.weights * self.centre)

    def _sums_of(self, values: Array) -> Array:
        levels, steps, _ = self._table
        return _products((values * self.weights * steps)[None], self.bounds, levels)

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
        return Vocabulary(self.cohort.prints, slots_each=8)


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
    return np.asarray(np.sqrt(_VIEW_WEIGHTS / np.maximum(squares, _TINY)))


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
def _embed(
    counts: Array, totals: Array, bounds: Array, view_weights: Array, centre: Array, weights: Array
) -> tuple[Array, Array, Array]:
    roots, factors = (
        np.empty((len(counts), len(centre)), np.float32),
        np.empty(totals.shape, np.float32),
    )
    vectors = np.empty_like(roots)
    for text in range(len(counts)):
        length = 0.0
        for view in range(len(view_weights)):
            start, stop = bounds[view], bounds[view + 1]
            own, found = roots[text, start:stop], counts[text, start + 1 : stop + 1]
            usual, steadiness = centre[start:stop], weights[start:stop]
            per_total, plain, weighted = np.float32(1 / max(totals[text, view], 1)), _TINY, 0.0
            for i in range(len(own)):
                own[i] = np.sqrt(found[i] * per_total)
            for i in range(len(own)):
                plain += (own[i] - usual[i]) ** 2
                weighted += ((own[i] - usual[i]) * steadiness[i]) ** 2
            factors[text, view] = np.sqrt(view_weights[view] / plain)
            length += weighted * view_weights[view] / plain
        for view in range(len(view_weights)):
            factor = np.float32(factors[text, view] / np.sqrt(max(length, _TINY)))
            factors[text, view] = factor
            for i in range(np.uint64(bounds[view]), np.uint64(bounds[view + 1])):
                roots[text, i] *= factor
                vectors[text, i] = weights[i] * (roots[text, i] - factor * centre[i])
    return roots, factors, vectors


@kernel
def _levels(counts: Array, per_root: Array) -> Array:
    levels = np.empty((len(per_root), len(counts)), np.uint8)
    for start in range(0, len(per_root), 64):  # Transposing a strip at a time stays in cache.
        for text in range(len(counts)):
            for feature in range(start, min(start + 64, len(per_root))):
                levels[feature, text] = (
                    np.sqrt(np.float32(counts[text, feature])) * per_root[feature] + 0.5
                )
    return levels


@kernel
def _products(values: Array, bounds: Array, levels: Array) -> Array:
    """Four features at a time, to load and store each sum less often."""
    sums = np.zeros((len(values), len(bounds) - 1, levels.shape[1]), np.float32)
    used = np.zeros(len(levels) + 4, np.int64)
    amounts = np.zeros(len(levels) + 4, np.float32)
    for text in range(len(values)):
        for view in range(len(bounds) - 1):
            count = 0
            for feature in range(bounds[view], bounds[view + 1]):
                used[count], amounts[count] = feature, values[text, feature]
                count += amounts[count] != 0
            amounts[count : count + 4] = 0
            own = sums[text, view]
            for at in range(0, count, 4):
                a, b, c, d = used[at], used[at + 1], used[at + 2], used[at + 3]
                p, q, r, s = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
                for i in range(len(own)):
                    own[i] += (p * levels[a, i] + q * levels[b, i]) + (
                        r * levels[c, i] + s * levels[d, i]
                    )
    return sums
