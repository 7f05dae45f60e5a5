"""Representation: from a text's levels to all that its pair scores need.

Questioned texts, known authors and the reference's probes are all represented in this one way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts, join_rows
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.simd import WIDTH, as_floats, load, prefetch, splat, store
from lngspark.methods.fusion.embedding import Embedding
from lngspark.methods.fusion.features import (
    CHANNEL,
    COLUMN,
    DISCRIMINANTS,
    RARITY,
    SHARE,
    SPARSE,
    STYLE,
    TOP_LEVEL,
    FeatureTable,
)
from lngspark.methods.fusion.views import HASH_BITS

UNIT = 2000
"""Discriminants are whole numbers of this length. Single precision holds their products exactly,
so the order in which BLAS adds them can't matter."""
_TINY = 1e-9
_FETCHED_AHEAD = 32


class Entries(NamedTuple):
    """Sparse rows, a row per text."""

    offsets: Array
    ids: Array
    """A frequent feature's column, or a sparse one's key."""
    levels: Array
    """In steps."""
    channels: Array
    gains: Array
    """What the product gains from one step of the other side's level: level x (step x rarity)²."""
    shares: Array
    """Of the reference's writers, who use a sparse feature."""

    def part(self, start: int, stop: int) -> Entries:
        offsets = self.offsets[start : stop + 1]
        own = slice(offsets[0], offsets[-1])
        return Entries(offsets - offsets[0], *(column[own] for column in self[1:]))


class Vectors(NamedTuple):
    frequent: Entries
    sparse: Entries
    lengths: Array
    """`[text, channel]`"""
    to_centre: Array
    """The product with the centre, less half of the centre's with itself."""
    nuisances: Array
    discriminants: Array
    usual: Array
    """`[text, channel]`: its mean cosine with the reference's writers, in the frequent features."""

    @property
    def rows(self) -> int:
        return len(self.lengths)

    @classmethod
    def join(cls, parts: Sequence[Vectors]) -> Vectors:
        frequent, sparse, *rest = zip(*parts, strict=True)
        entries = Entries(*join_rows(frequent)), Entries(*join_rows(sparse))
        return cls(*entries, *map(np.concatenate, rest))

    def part(self, start: int, stop: int) -> Vectors:
        entries = self.frequent.part(start, stop), self.sparse.part(start, stop)
        return Vectors(*entries, *(column[start:stop] for column in self[2:]))


def encode(levels: Counts, table: FeatureTable) -> tuple[Entries, Entries]:
    """Levels rounded to steps: those of the frequent features, and those of the others."""
    keys = levels.keys.ravel()
    frequent, sparse = _room(levels.rows, len(keys)), _room(levels.rows, len(keys))
    frequent = frequent._replace(shares=np.zeros(0, np.float32))
    numbers = table.vocabulary.places(keys, HASH_BITS)
    _encode(
        levels.offsets,
        keys,
        levels.counts,
        numbers,
        table.rows,
        table.steps,
        len(table.keys),
        frequent[:],
        sparse[:],
    )
    return frequent.part(0, levels.rows), sparse.part(0, levels.rows)


def _room(rows: int, size: int) -> Entries:
    kinds = np.uint32, np.uint8, np.uint8, np.float32, np.float32
    return Entries(np.zeros(rows + 1, np.int64), *(np.empty(size + 1, kind) for kind in kinds))


def represent(
    levels: Counts, table: FeatureTable, embedding: Embedding, mean_profile: Array, channels: int
) -> Vectors:
    frequent, sparse = encode(levels, table)
    squares, usual = _frequent_sums(*frequent[:5], mean_profile, channels)
    sparse_squares = _sparse_sums(sparse.offsets, *sparse[2:5], channels)
    projections, to_centre, style = _project(
        *frequent[:3], table.style_steps, embedding.centre, embedding.basis, embedding.scales
    )
    nuisances, discriminants = np.hsplit(projections - embedding.origin, [embedding.nuisances])
    to_centre -= np.square(embedding.centre).sum() / 2
    squares += sparse_squares
    squares[:, STYLE] = style - 2 * to_centre - np.square(nuisances).sum(axis=1)
    squares[:, DISCRIMINANTS], squares[:, SPARSE] = UNIT**2, sparse_squares.sum(axis=1)
    lengths = np.sqrt(np.maximum(squares, _TINY))
    spans = np.sqrt(np.square(discriminants).sum(axis=1, keepdims=True))
    return Vectors(
        frequent,
        sparse,
        lengths,
        to_centre,
        np.ascontiguousarray(nuisances),
        np.rint(discriminants * (UNIT / np.maximum(spans, _TINY))),
        usual / lengths,
    )


@kernel
def densely(offsets: Array, columns: Array, levels: Array, width: int) -> Array:
    matrix = np.zeros((len(offsets) - 1, width), np.uint8)
    for row in range(len(matrix)):
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            matrix[row, columns[i]] = levels[i]
    return matrix


@kernel
def _frequent_sums(
    offsets: Array,
    columns: Array,
    levels: Array,
    channels: Array,
    gains: Array,
    mean_profile: Array,
    width: int,
) -> tuple[Array, Array]:
    """`[text, channel]`: its product with itself, and with the mean profile."""
    sums = np.zeros((len(offsets) - 1, width, 2), np.float32)
    for row in range(len(sums)):
        own = sums[row]
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            own[channels[i], 0] += gains[i] * np.float32(levels[i])
            own[channels[i], 1] += gains[i] * mean_profile[columns[i]]
    return sums[:, :, 0].copy(), sums[:, :, 1].copy()


@kernel
def _sparse_sums(offsets: Array, levels: Array, channels: Array, gains: Array, width: int) -> Array:
    sums = np.zeros((len(offsets) - 1, width), np.float32)
    for row in range(len(sums)):
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            sums[row, channels[i]] += gains[i] * np.float32(levels[i])
    return sums


@kernel
def _encode(
    offsets: Array,
    keys: Array,
    levels: Array,
    numbers: Array,
    rows: Array,
    steps: Array,
    columns: int,
    frequent: tuple[Array, ...],
    sparse: tuple[Array, ...],
) -> None:
    """Each entry is written to both outputs and kept in at most one, which needs no branch."""
    own_offsets, own_columns, own_levels, own_channels, own_gains, _ = frequent
    rare_offsets, rare_keys, rare_levels, rare_channels, rare_gains, rare_shares = sparse
    m = n = np.uint64(0)
    for text in range(len(offsets) - 1):
        for i in range(offsets[text], offsets[text + 1]):
            prefetch(rows, rows.shape[1] * numbers[min(i + _FETCHED_AHEAD, len(keys) - 1)])
            at = np.uint64(i)
            number = numbers[at]
            column, channel = np.int32(rows[number, COLUMN]), np.int32(rows[number, CHANNEL])
            step = steps[np.uint32(column)]
            level = min(np.int32(levels[at] / step + np.float32(0.5)), np.int32(TOP_LEVEL))
            weight = step * rows[number, RARITY]
            gain = np.float32(level) * weight * weight
            own_columns[m], own_levels[m], own_channels[m], own_gains[m] = (
                column,
                level,
                channel,
                gain,
            )
            rare_keys[n], rare_levels[n], rare_channels[n] = keys[at], level, channel
            rare_gains[n], rare_shares[n] = gain, rows[number, SHARE]
            m += np.uint64((gain > 0) & (column < columns))
            n += np.uint64((gain > 0) & (column >= columns))
        own_offsets[text + 1], rare_offsets[text + 1] = m, n


@kernel
def _project(
    offsets: Array,
    columns: Array,
    levels: Array,
    weights: Array,
    centre: Array,
    basis: Array,
    scales: Array,
) -> tuple[Array, Array, Array]:
    """Each text's weighted levels times the basis, times the centre, and times themselves."""
    texts, blocks = len(offsets) - 1, basis.shape[1] // WIDTH
    rows, scaled = np.empty(len(weights) + 1, np.uint32), np.empty(len(weights) + 1, np.float32)
    projections = np.zeros((texts, basis.shape[1]), np.float32)
    to_centre, squares = np.zeros(texts, np.float32), np.zeros(texts, np.float32)
    for text in range(texts):
        product = square = 0.0
        used = np.uint64(0)
        for i in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            rows[used], scaled[used] = columns[i], levels[i]
            used += np.uint64(columns[i] < len(weights))
        for i in range(used):
            value = scaled[i] * weights[rows[i]]
            product += value * centre[rows[i]]
            square += value * value
            scaled[i] = value * scales[rows[i]]
        to_centre[text], squares[text] = product, square
        for block in range(blocks):
            total = splat(scaled, 0)
            for i in range(used):
                row = as_floats(load(basis, rows[i] * blocks + block))
                total = total + splat(scaled, scaled[i]) * row
            store(projections, text * blocks + block, total)
    return projections, to_centre, squares
