"""From a pair's cosines to its evidence: standardise each, saturate it, and add them by weight.

Some authors are near everyone. So a cosine is restated in standard deviations of those that other
writers' chunks, the probes, have with the same author (Z-norm; Auckenthaler, Carey and
Lloyd-Thomas, 2000).
"""

from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.methods.fusion.features import BANDS, DISCRIMINANTS, FIRST_MATCH, STYLE, channel_names
from lngspark.methods.fusion.parameters import Parameters


class Moments(NamedTuple):
    """Of each author's cosines with the probes by other writers."""

    probes: Array
    """`[author, 1]`"""
    means: Array
    squares: Array
    """`[author, channel]`: the sum of squares about the mean."""

    @classmethod
    def of(cls, cosines: Array, by_others: Array) -> Moments:
        """From `[probe, author, channel]` and `[probe, author]`."""
        probes, (sums, squares) = by_others.sum(axis=0)[:, None], _sums(cosines, by_others)
        means = sums / np.maximum(probes, 1)
        moments = probes, means, np.maximum(squares - sums * means, 0)
        return cls(*(own.astype(np.float32) for own in moments))

    def pooled_variances(self, p: Parameters) -> Array:
        """By channel, over all authors, and drawn towards the usual when those are few."""
        trust = p.writers_to_trust_deviation * self.probes.mean() + 1
        left = (1 - self._shares(p)) * self.means
        squares = (self.squares + self.probes * left**2).sum(axis=0) + trust * p.usual_deviation**2
        return np.asarray(squares / (self.probes.sum() + trust), np.float32)

    def standards(self, pooled: Array, p: Parameters) -> tuple[Array, Array]:
        """Each author's means and deviations, the latter drawn towards the pooled ones."""
        own = (self.squares + p.probes_to_trust * pooled) / (self.probes + p.probes_to_trust)
        shares = self._shares(p)
        return shares * self.means, np.sqrt(pooled + shares * (own - pooled))

    def _shares(self, p: Parameters) -> Array:
        """How far each channel is standardised for the author. Two are centred already."""
        shares = np.ones(self.means.shape[1], np.float32)
        shares[[STYLE, DISCRIMINANTS]] = p.style_normalisation, 0
        return shares


def saturated(scores: Array, knee: float) -> Array:
    """knee x log(1 + z / knee) above 0, so that no one channel carries a pair."""
    return np.asarray(np.minimum(scores, 0) + knee * np.log(1 + np.maximum(scores, 0) / knee))


def standard_score(mean: Array, knee: float) -> Array:
    """The standard score that, in every channel, would give this weighted mean of saturated scores.
    It orders pairs as the evidence does, means the same whatever the weights, and never flattens
    out."""
    return np.asarray(np.minimum(mean, 0) + knee * np.expm1(np.maximum(mean, 0) / knee))


def regimes(writers: float, much: float | None, p: Parameters) -> Array:
    """The share that each column of weights has, for a reference of so many writers, and a list
    whose rival candidates have this share of `much` text.

    Among few writers a rare feature is mostly a topic, and it takes many to show a habit. A topic
    is little evidence in a single pair. It does help to tell a short list's candidates apart,
    until they have text enough for the style score to do that.
    """
    many = writers / (writers + p.many_writers)
    few = [1.0, 0.0, 0.0] if much is None else [0.0, 1 - much, much]
    return np.array([*(share * (1 - many) for share in few), many], np.float32)


def channel_weights(views: tuple[str, ...], shares: Array, p: Parameters) -> Array:
    table = np.array(
        [p.weights.get(name, (0,) * len(shares)) for name in channel_names(views)], np.float32
    )
    return np.asarray((table * shares).sum(axis=1))


class Voters(NamedTuple):
    """The channels as users see them: the first three, then each view's bands together."""

    names: list[str]
    weights: Array
    firsts: Array
    """Each voter's first channel. Any between two voters' has no weight."""

    @classmethod
    def of(cls, views: tuple[str, ...], weights: Array) -> Voters:
        names = np.array([*channel_names(()), *(f"shared {view}" for view in views)])
        firsts = np.append(range(FIRST_MATCH), np.arange(FIRST_MATCH, len(weights), len(BANDS)))
        sums = np.add.reduceat(weights, firsts)
        return cls(names[sums > 0].tolist(), sums[sums > 0].astype(float), firsts[sums > 0])

    def votes(self, parts: Array) -> Array:
        """`[pair, voter]`, from each channel's part of the evidence."""
        return np.asarray(np.add.reduceat(parts, self.firsts, axis=1) / self.weights)


@kernel
def _sums(cosines: Array, counted: Array) -> tuple[Array, Array]:
    """Of the cosines and of their squares, over the probes."""
    sums, squares = np.zeros(cosines.shape[1:]), np.zeros(cosines.shape[1:])
    for author in range(len(sums)):
        own, own_squares = sums[author], squares[author]
        for probe in range(len(cosines)):
            if counted[probe, author]:
                for channel in range(len(own)):
                    cosine = np.float64(cosines[probe, author, channel])
                    own[channel] += cosine
                    own_squares[channel] += cosine * cosine
    return sums, squares
