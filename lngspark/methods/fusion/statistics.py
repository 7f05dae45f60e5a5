"""What the reference shows of each feature: how common it is, and how it varies.

A feature's *reliability* is the correlation of its levels between two sources by one writer. Its
*burstiness* is how much more it varies between one writer's sources than within them.
"""

from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.keyset import KeySet
from lngspark.kernels.simd import aligned_zeros, prefetch
from lngspark.methods.fusion.parameters import Parameters
from lngspark.methods.fusion.views import HASH_BITS, KEY_BITS, VIEWS

_OCTAVES = 32
_RELIABILITY_RANGE = (0.002, 0.9)
_LEAST_RELATIVE_VARIANCE = 1e-3
"""Of a level's square. A feature that never varies would otherwise have no bound on its weight."""
_SUMS = 9
_WRITER, _SOURCE, _BY_WRITER, _BY_SOURCE = range(_SUMS, _SUMS + 4)
_CACHE_LINE = 16
_FETCHED_AHEAD = 16


class Origins(NamedTuple):
    """Each chunk's writer and source."""

    writers: Array
    sources: Array

    @property
    def pair_weights(self) -> Array:
        """Of a chunk's pair with another by its writer: 1 / (n - 1) among n chunks."""
        return np.asarray(1 / np.maximum(_sizes(self.writers) - 1, 1))

    @property
    def partners(self) -> Array:
        """The weight of all a chunk's pairs with its writer's chunks from other sources."""
        return np.asarray(self.pair_weights * (_sizes(self.writers) - _sizes(self.sources)))


class Statistics(NamedTuple):
    """For each feature in the reference."""

    keys: Array
    chunks: Array
    writers: Array
    """How many use it."""
    mean: Array
    square: Array
    """The mean square of its level, where it is used."""
    covariance: Array
    variance: Array
    """Sums over the pairs of one writer's chunks from different sources."""
    within_sources: Array
    between_sources: Array
    """Sums of squares: of levels about their source's mean, and of those about their writer's."""

    @classmethod
    def of(cls, levels: Counts, origins: Origins) -> Statistics:
        keys, partners = levels.keys.ravel(), origins.partners
        seen = KeySet.of(keys, KEY_BITS)
        parts = (1 / _sizes(groups) for groups in origins)
        weights = np.stack([origins.pair_weights, partners, *parts], axis=1, dtype=np.float32)
        sums = aligned_zeros((seen.size, _CACHE_LINE), np.float32)
        _add_up(levels.offsets, seen.numbers(keys), levels.counts, *origins, weights, sums)
        columns = np.ascontiguousarray(sums[1:, :_SUMS].T)
        chunks, users, total, squares, paired, paired_squares, products = columns[:7]
        of_writers, of_sources = columns[7:]
        mean = total / levels.rows
        centring = mean * (np.float32(partners.sum()) * mean - 2 * paired)
        moments = mean, squares / chunks, products + centring, paired_squares + centring
        spreads = squares - of_sources, of_sources - of_writers
        return cls(seen.keys(), chunks, users, *moments, *spreads)

    def only(self, features: Array) -> Statistics:
        return Statistics(*(column[features] for column in self))

    def view_squares(self) -> Array:
        """The mean square of a level in each view."""
        view_of = self.keys >> HASH_BITS
        uses = np.bincount(view_of, self.chunks, len(VIEWS))
        return (np.bincount(view_of, self.chunks * self.square, len(VIEWS)) + 1e-3) / (uses + 1)

    def spreads(self, rows: int) -> Array:
        """The variance of each feature's level over all the reference's chunks."""
        mean_square = self.square * self.chunks / rows
        return np.asarray(mean_square - (1 - _LEAST_RELATIVE_VARIANCE) * self.mean**2)

    def reliabilities(self, known: Statistics, p: Parameters) -> Array:
        """Of the known features, and then of each view's unknown ones, by empirical Bayes: a
        feature's correlation is drawn towards that of its kind. Sums are in units of one use."""
        kinds, size = self._kinds, len(VIEWS) * _OCTAVES
        excess = np.bincount(kinds, self.covariance / self.square, size)
        room = np.bincount(kinds, self.variance / self.square, size)
        usual = _shrunk(excess, room, p.usual_reliability, p.uses_to_trust_a_kind)
        sums = known.covariance / known.square, known.variance / known.square
        own = _shrunk(*sums, usual[known._kinds], p.uses_to_trust)
        return np.append(own, usual[::_OCTAVES]).clip(*_RELIABILITY_RANGE)

    def burstiness(self, origins: Origins, much: float, p: Parameters) -> Array:
        """The F ratio of a nested analysis of variance, and never below 1.

        A heroine's name, or one printer's dashes, fills one book and is absent from the writer's
        next. Its many chunks are then a single sample. Where writers have `much` text and no second
        source, a book can't be told from its writer, so the ratio is drawn towards that of the
        writers, as Burrows's Delta has it. With little text it is drawn towards 1.
        """
        rows, writers, sources = len(origins.writers), *(len(np.unique(own)) for own in origins)
        within = _shrunk(self.within_sources, rows - sources, self.spreads(rows), p.chunks_to_trust)
        between_writers = self.spreads(rows) * rows - self.within_sources - self.between_sources
        usual = np.maximum(between_writers / max(1, writers - 1) / within, 1) ** much**0.5
        ratios = _shrunk(
            self.between_sources / within, sources - writers, usual, p.sources_to_trust
        )
        return np.asarray(np.maximum(ratios, 1))

    @property
    def _kinds(self) -> Array:
        """Features of one view that about as many writers use are of a kind."""
        return np.asarray((self.keys >> HASH_BITS) * _OCTAVES + np.log2(self.writers).astype(int))


def _sizes(groups: Array) -> Array:
    """For each chunk, how many are in its group."""
    return np.bincount(groups)[groups]


def _shrunk(total: Array, count: Array | int, usual: Array | float, trust: float) -> Array:
    return np.asarray((total + trust * usual) / (count + trust))


@kernel
def _add_up(
    offsets: Array,
    numbers: Array,
    levels: Array,
    writers: Array,
    sources: Array,
    weights: Array,
    sums: Array,
) -> None:
    """Four columns after the sums follow a feature's latest writer and source, and its levels so
    far in each. So one pass adds up the products between sources, and the squares of totals."""
    last = np.uint64(len(numbers) - 1)
    for row in range(len(writers)):
        writer, source = np.float32(writers[row] + 1), np.float32(sources[row] + 1)
        pair_weight, partners, writer_part, source_part = weights[row]
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            prefetch(sums, _CACHE_LINE * numbers[min(i + np.uint64(_FETCHED_AHEAD), last)])
            n, level = numbers[i], levels[i]
            by_writer = sums[n, _BY_WRITER] * (sums[n, _WRITER] == writer)
            by_source = sums[n, _BY_SOURCE] * (sums[n, _SOURCE] == source)
            sums[n, 0] += np.float32(1)
            sums[n, 1] += np.float32(sums[n, _WRITER] != writer)
            sums[n, 2] += level
            sums[n, 3] += level * level
            sums[n, 4] += partners * level
            sums[n, 5] += partners * level * level
            sums[n, 6] += pair_weight * (level + level) * (by_writer - by_source)
            sums[n, 7] += writer_part * level * (level + by_writer + by_writer)
            sums[n, 8] += source_part * level * (level + by_source + by_source)
            sums[n, _WRITER], sums[n, _SOURCE] = writer, source
            sums[n, _BY_WRITER], sums[n, _BY_SOURCE] = by_writer + level, by_source + level
