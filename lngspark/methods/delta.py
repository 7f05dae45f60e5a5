"""Delta: the mean absolute difference between two texts' z-scores for the commonest words
(Burrows, 2002). Cosine Delta is 1 less the cosine of the same z-scores."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.errors import InputError
from lngspark.kernels.counts import Counts, Tally
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.symbols import commonest, relative_frequencies
from lngspark.methods.screener import (
    Chunks,
    Corpus,
    FitContext,
    NearestScorer,
    Scorer,
    Screener,
    total_counts,
)
from lngspark.text.tokens import tokenise

DEFAULT_WORDS = 150
_LIMB = 2**30
_TILE = 512


class Moments(NamedTuple):
    """Sums over texts, in fixed point: the order in which partitions add up can't change them."""

    texts: int
    limbs: Array
    """`[high or low, frequency or its square, word]`"""
    least: Array
    most: Array

    @classmethod
    def of(cls, frequencies: Array) -> Moments:
        high, rest = np.divmod(np.stack([frequencies, frequencies**2]) * _LIMB, 1)
        limbs = np.stack([high, np.rint(rest * _LIMB)]).astype(np.int64).sum(axis=2)
        return cls(len(frequencies), limbs, frequencies.min(axis=0), frequencies.max(axis=0))

    @classmethod
    def total(cls, parts: list[Moments]) -> Moments:
        texts, limbs, least, most = zip(*parts, strict=True)
        return cls(sum(texts), np.sum(limbs, 0), np.min(least, 0), np.max(most, 0))


class DeltaSpace(Struct, frozen=True):
    """The commonest words, commonest first. A word with no variance has a deviation of 0."""

    words: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, words: Array, moments: Moments) -> Self:
        means, squares = (moments.limbs[0] + moments.limbs[1] / _LIMB) / _LIMB / moments.texts
        variances = (squares - means**2).clip(0) * moments.texts / max(1, moments.texts - 1)
        return cls(words, means, np.sqrt(variances) * (moments.least < moments.most))

    def z_scores(self, frequencies: Array) -> Array:
        """From the frequencies of the first few words, or of all."""
        varies = np.flatnonzero(self.deviations[: frequencies.shape[1]])
        scores: Array = (frequencies[:, varies] - self.means[varies]) / self.deviations[varies]
        return scores


def count_words(texts: Sequence[str]) -> Counts:
    return tokenise(texts).words().counted()


def delta(questioned: Array, known: Array, cosine: bool) -> Array:
    """`[questioned, known]`, from z-scores with a row per text and a column per known text."""
    if cosine:  # For vectors of unit length, 1 - cosine is half of the squared distance.
        return _sum_gaps(_unit(questioned, 1), _unit(known, 0), True) / 2
    return _sum_gaps(np.ascontiguousarray(questioned), np.ascontiguousarray(known), False) / max(
        1, len(known)
    )


class DeltaScreener(Screener, frozen=True):
    method: ClassVar[str] = "delta"

    def count(self, texts: Sequence[str]) -> Tally:
        return (count_words(texts),)

    def learn(self, corpus: Corpus, context: FitContext) -> Scorer:
        reference = context.background or corpus
        words = commonest(total_counts(reference)[0], context.settings.words or DEFAULT_WORDS)
        moments = reference.fold(
            lambda t: Moments.of(relative_frequencies(t[0], words)), Moments.total
        )
        space = DeltaSpace.of(words, moments)
        if not space.deviations.any():
            raise InputError("Delta needs at least two known texts that differ in their words.")
        return _DeltaScorer(space, context.settings.cosine)


class _DeltaScorer(NearestScorer):
    def __init__(self, space: DeltaSpace, cosine: bool) -> None:
        self._space, self._cosine = space, cosine
        self.name = "cosine delta" if cosine else "delta"

    def profile_bytes(self, chars: float) -> int:
        return self._space.means.nbytes

    def vectors(self, items: Iterable[Chunks]) -> Array:
        frequencies = [relative_frequencies(tally[0], self._space.words) for tally, _ in items]
        return self._space.z_scores(np.concatenate(frequencies))

    def distances(self, texts: Array, authors: Array) -> Array:
        return delta(texts, authors.T, self._cosine)


def _unit(scores: Array, axis: int) -> Array:
    # A running sum adds in one order whatever the array's shape, which `sum` doesn't promise.
    squares = np.take(np.cumsum(scores**2, axis), [-1], axis) if scores.shape[axis] else 1
    return np.ascontiguousarray(scores / np.maximum(np.sqrt(squares), 1e-12))


@kernel
def _sum_gaps(questioned: Array, known: Array, squared: bool) -> Array:
    sums = np.zeros((len(questioned), known.shape[1]))
    for start in range(0, known.shape[1], _TILE):
        for text in range(len(questioned)):
            row = sums[text, start : start + _TILE]
            for word in range(len(known)):
                ours, theirs = questioned[text, word], known[word, start : start + _TILE]
                for i in range(len(row)):
                    gap = abs(ours - theirs[i])
                    row[i] += gap * gap if squared else gap
    return sums
