"""A space in which texts are near when their style is, learnt from a cohort.

A text is its features' root frequencies less the cohort's mean. Features that stay the same across
one writer's texts weigh more. Directions in which one writer's texts differ, such as topic and
genre, are then shrunk (within-class covariance normalisation). Those directions are combinations of
the cohort's texts, so the shrinking needs only a text's products with them.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.jit import Array
from lngspark.kernels.lookup import Vocabulary
from lngspark.methods.fusion import kernels
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.steadiness import Steadiness
from lngspark.methods.fusion.views import VIEWS, occurrences
from lngspark.text.tokens import Tokens

_FEATURES_PER_VIEW = 4000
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
    steadiness: Steadiness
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
        steadiness = Steadiness.of(vectors, cohort.writers)
        vectors *= steadiness.weights(_spans(cohort.views))
        text_scales = 1 / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _TINY)
        vectors *= text_scales
        products = (vectors @ vectors.T).astype(np.float64)
        correction = _correction(products, cohort.writers)
        squares = np.diag(products) - np.sum(products @ correction * products, axis=1)
        lengths = np.sqrt(np.maximum(squares, _TINY))
        products, correction = products.astype(np.float32), correction.astype(np.float32)
        return cls(
            cohort, centre, steadiness, view_scales * text_scales, products, correction, lengths
        )

    def embed(self, tokens: Tokens, weights: Array) -> tuple[Embedding, Array]:
        """The texts at unit length, and each one's distance from the cohort, where 1 is beyond
        nine tenths of the cohort's own texts."""
        texts = len(tokens.bounds) - 1
        counts = np.zeros((texts, len(self._vocabulary)), np.float32)
        totals = np.zeros((texts, len(VIEWS)), np.int64)
        for view, grams in occurrences(tokens):
            kernels.tally(self._vocabulary.numbers(grams.symbols), grams.bounds, counts)
            totals[:, view] += grams.bounds[1:] - grams.bounds[:-1]
        strangeness = self._distance_from_cohort(counts[:, 1:], totals) / self._usual_distance
        return Embedding(
            *kernels.unit_vectors(counts, totals, self.bounds, _VIEW_WEIGHTS, self.centre, weights)
        ), strangeness

    def cohort_products(self, texts: Embedding, weights: Array) -> Array:
        """`[text, view, cohort]`. Most roots are zero, so only the others meet the table."""
        levels, steps, factors = self._table
        sums = kernels.level_sums(
            texts.roots * (weights * self.weights * steps), self.bounds, levels
        )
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

    def weights_without(self, texts: Array) -> Array:
        """`weights`, had the writers of some of the cohort's texts not been there."""
        gone = self.cohort.only(np.isin(self.cohort.writers, self.cohort.writers[texts]))
        vectors = _roots(gone.counts, gone.totals, gone.views) - self.centre
        vectors *= _view_scales(vectors, gone.views)[:, gone.views]
        return self.steadiness.without(vectors, gone.writers).weights(_spans(gone.views))

    @cached_property
    def weights(self) -> Array:
        return self.steadiness.weights(_spans(self.cohort.views))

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
        return kernels.root_levels(cohort.counts, per_root), 1 / per_root, factors

    @cached_property
    def _centre_sums(self) -> Array:
        return self._sums_of(self.weights * self.centre)

    def _sums_of(self, values: Array) -> Array:
        levels, steps, _ = self._table
        return kernels.level_sums((values * self.weights * steps)[None], self.bounds, levels)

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


def _spans(views: Array) -> list[slice]:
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


def _correction(products: Array, writers: Array) -> Array:
    sizes = np.bincount(writers)
    centring = np.eye(len(writers)) - (writers[:, None] == writers) / sizes[writers]
    within = centring @ products @ centring
    directions = len(writers) - np.count_nonzero(sizes)
    if directions < 3 or np.trace(within) < _TINY:
        return np.zeros_like(products)
    ridge = _SHRINKAGE * np.trace(within) / directions
    return np.linalg.solve(within + ridge * np.eye(len(writers)), centring)
