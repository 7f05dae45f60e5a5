"""The pair scores: a cosine for each channel, between a questioned text and a profile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import offsets_of, row_numbers
from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.packed import PackedRows, gather, locate
from lngspark.kernels.postings import InvertedIndex
from lngspark.kernels.simd import WIDTH, as_floats, load, splat, store
from lngspark.methods.fusion.features import DISCRIMINANTS, SPARSE, STYLE, FeatureTable
from lngspark.methods.fusion.vectors import Vectors


class Profiles(NamedTuple):
    """Some authors' vectors, laid out for being compared with many texts."""

    frequent: PackedRows
    sparse: InvertedIndex
    lengths: Array
    to_centre: Array
    nuisances: Array
    discriminants: Array

    @classmethod
    def of(cls, authors: Vectors, columns: int) -> Profiles:
        frequent, sparse = authors.frequent[:3], authors.sparse[:3]
        return cls(PackedRows.of(*frequent, columns), InvertedIndex.of(*sparse), *authors[2:6])

    @classmethod
    def join(cls, parts: Sequence[Profiles], order: Array) -> Profiles:
        """Their authors end to end, and then in this order."""
        frequent, sparse, *rest = zip(*parts, strict=True)
        rows = PackedRows.join(frequent, order), InvertedIndex.join(sparse, order)
        return cls(*rows, *(np.concatenate(own)[order] for own in rest))


class Pairs(NamedTuple):
    """Text i is compared with `authors[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    authors: Array
    complete: bool = False
    """Whether that is every author, in order."""

    @classmethod
    def every(cls, texts: int, authors: int) -> Pairs:
        return cls(np.arange(texts + 1) * authors, np.tile(np.arange(authors), texts), True)

    @classmethod
    def where(cls, wanted: Array) -> Pairs:
        """From `[text, place]`, where a negative author is not wanted."""
        return cls(offsets_of(np.count_nonzero(wanted >= 0, axis=1)), wanted[wanted >= 0])

    @property
    def texts(self) -> Array:
        return row_numbers(self.offsets)


Matches = tuple[Array, Array, Array]
"""The sparse features that pairs share: the text's entry, the pair, and the author's level."""


def matches_of(texts: Vectors, profiles: Profiles, pairs: Pairs) -> Matches:
    return profiles.sparse.matches(*texts.sparse[:2], *pairs[:2])


def cosines(
    texts: Vectors,
    profiles: Profiles,
    pairs: Pairs,
    table: FeatureTable,
    matches: Matches | None = None,
) -> Array:
    """`[pair, channel]`, each less the text's usual one."""
    matches, style = matches or matches_of(texts, profiles, pairs), table.style_products
    products = np.empty((len(pairs.authors), texts.lengths.shape[1]), np.float32)
    if pairs.complete:
        _frequent_with_all(texts.frequent[:5], style, profiles.frequent[:], products)
    else:
        _frequent_with_some(texts.frequent[:5], style, *pairs[:2], profiles.frequent[:], products)
    _add_sparse(*matches, texts.sparse.channels, texts.sparse.gains, products)
    _finish(*pairs[:2], texts[2:7], profiles[2:], products)
    return products


@inlined
def _add_up(
    entries: tuple[Array, ...], style: Array, text: int, tile: Array, rows: Array, sums: Array
) -> None:
    """One text's products with WIDTH authors, whose levels for entry i are `tile[rows[i]]`."""
    offsets, columns, levels, channels, gains = entries
    first, total = np.uint64(offsets[text]), splat(sums, 0)
    sums[:] = 0
    for i in range(first, np.uint64(offsets[text + 1])):
        theirs = as_floats(load(tile, rows[i - first]))
        store(sums, channels[i], load(sums, channels[i]) + splat(sums, gains[i]) * theirs)
        total = total + splat(sums, np.float32(levels[i]) * style[columns[i]]) * theirs
    store(sums, STYLE, total)


@kernel
def _frequent_with_some(
    entries: tuple[Array, ...],
    style: Array,
    pair_offsets: Array,
    authors: Array,
    profiles: tuple[Array, ...],
    products: Array,
) -> None:
    tile, sums = (
        np.zeros((len(style), WIDTH), np.uint8),
        np.empty((products.shape[1], WIDTH), np.float32),
    )
    rows, places = np.arange(len(style)).astype(np.uint32), np.empty((len(style), 2), np.uint32)
    for text in range(len(pair_offsets) - 1):
        columns = entries[1][entries[0][text] : entries[0][text + 1]]
        locate(columns, places)
        for first in range(pair_offsets[text], pair_offsets[text + 1], WIDTH):
            lanes = min(WIDTH, pair_offsets[text + 1] - first)
            for lane in range(lanes):
                upcoming = authors[min(first + lane + 1, len(authors) - 1)]
                gather(
                    profiles, authors[first + lane], upcoming, places[: len(columns)], tile, lane
                )
            _add_up(entries, style, text, tile, rows, sums)
            _copy_lanes(sums, products, first, lanes)


@kernel
def _frequent_with_all(
    entries: tuple[Array, ...], style: Array, profiles: tuple[Array, ...], products: Array
) -> None:
    tile, sums = (
        np.zeros((len(style), WIDTH), np.uint8),
        np.empty((products.shape[1], WIDTH), np.float32),
    )
    authors, places = len(profiles[0]), np.empty((len(style), 2), np.uint32)
    locate(np.arange(len(style)), places)
    for first in range(0, authors, WIDTH):
        lanes = min(WIDTH, authors - first)
        for lane in range(lanes):
            gather(profiles, first + lane, min(first + lane + 1, authors - 1), places, tile, lane)
        for text in range(len(entries[0]) - 1):
            _add_up(entries, style, text, tile, entries[1][entries[0][text] :], sums)
            _copy_lanes(sums, products, text * authors + first, lanes)


@inlined
def _copy_lanes(sums: Array, products: Array, first: int, lanes: int) -> None:
    for lane in range(lanes):
        for channel in range(len(sums)):
            products[first + lane, channel] = sums[channel, lane]


@kernel
def _add_sparse(
    entries: Array, pairs: Array, levels: Array, channels: Array, gains: Array, products: Array
) -> None:
    for i in range(len(entries)):
        term = gains[entries[i]] * np.float32(levels[i])
        products[pairs[i], channels[entries[i]]] += term
        products[pairs[i], SPARSE] += term


@kernel
def _finish(
    offsets: Array,
    authors: Array,
    ours: tuple[Array, ...],
    theirs: tuple[Array, ...],
    products: Array,
) -> None:
    """Centre and shrink the style product, add the discriminants', and divide by the lengths."""
    lengths, to_centre, nuisances, discriminants, usual = ours
    their_lengths, their_to_centre, their_nuisances, their_discriminants = theirs
    lanes = np.empty((1, WIDTH), np.float32)
    for text in range(len(offsets) - 1):
        for pair in range(offsets[text], offsets[text + 1]):
            author = authors[pair]
            shrunk = _dot(nuisances, text, their_nuisances, author, lanes)
            products[pair, STYLE] -= to_centre[text] + their_to_centre[author] + shrunk
            product = _dot(discriminants, text, their_discriminants, author, lanes)
            products[pair, DISCRIMINANTS] = product
            for channel in range(products.shape[1]):
                length = lengths[text, channel] * their_lengths[author, channel]
                products[pair, channel] = products[pair, channel] / length - usual[text, channel]


@kernel
def _dot(left: Array, i: int, right: Array, j: int, lanes: Array) -> np.float32:
    """Of two rows that are whole SIMD vectors long."""
    blocks, total = left.shape[1] // WIDTH, splat(lanes, 0)
    for block in range(blocks):
        total = total + load(left, i * blocks + block) * load(right, j * blocks + block)
    store(lanes, 0, total)
    product = np.float32(0)
    for lane in range(WIDTH):
        product += lanes[0, lane]
    return product
