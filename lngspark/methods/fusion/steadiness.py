"""Feature weights, from how steady each feature stays between two texts by one writer."""

from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.jit import Array

_TEXTS_TO_TRUST_A_FEATURE = 1000
_LEAST_USUAL = 0.005
_LEAST_SQUARED_WEIGHT = 0.5


class Steadiness(Struct, frozen=True):
    mean: np.ndarray
    variance: np.ndarray
    covariance: np.ndarray
    """Summed over `texts`, each with its writer's other texts."""
    texts: int

    @classmethod
    def of(cls, vectors: Array, writers: Array) -> Self:
        mean = vectors.mean(axis=0)
        return cls(mean, vectors.var(axis=0) + 1e-18, *_sums(vectors, mean, writers))

    def without(self, vectors: Array, writers: Array) -> Self:
        """As if these writers, all of whose texts are given, had not been there."""
        covariance, texts = _sums(vectors, self.mean, writers)
        return replace(self, covariance=self.covariance - covariance, texts=self.texts - texts)

    def weights(self, views: list[slice]) -> Array:
        """From each feature's correlation, drawn towards that of its view."""
        correlations = self.covariance / self.variance / max(self.texts, 1)
        trust = self.texts / (self.texts + _TEXTS_TO_TRUST_A_FEATURE)
        squares = np.ones(len(self.mean), np.float32)
        for span in views:
            if span.stop > span.start:
                usual = max(correlations[span].mean(), _LEAST_USUAL)
                squares[span] = 1 + trust * (correlations[span] / usual - 1)
        return np.asarray(np.sqrt(np.maximum(squares, _LEAST_SQUARED_WEIGHT)))


def _sums(vectors: Array, mean: Array, writers: Array) -> tuple[Array, int]:
    covariance, texts = np.zeros(len(mean)), 0
    for writer in np.flatnonzero(np.bincount(writers) > 1):
        own = vectors[writers == writer] - mean
        covariance += (own.sum(axis=0) ** 2 - np.square(own).sum(axis=0)) / (len(own) - 1)
        texts += len(own)
    return covariance, texts
