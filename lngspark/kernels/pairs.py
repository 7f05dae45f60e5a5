"""Distances between every query profile and every reference profile.

References are laid out a tile at a time: a dense table with a row per n-gram and a lane per
profile. A query then meets the whole tile in one pass over its own n-grams, and that
pass yields CNG, SCAP, d1 and d2 together. Each lane adds the same terms in the same order whatever
shares its tile, so a distance never depends on the batch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.simd import WIDTH, aligned_zeros, load, present, splat, store

# Summing in short runs keeps single precision's rounding error near 1e-6.
_RUN = 32


class Numbered(NamedTuple):
    """Profiles whose n-grams are numbers in a vocabulary."""

    offsets: Array
    numbers: Array
    values: Array

    def rows(self, start: int, stop: int) -> Numbered:
        return self._replace(offsets=self.offsets[start : stop + 1])


def tiles_for(profiles: int) -> int:
    return -(-profiles // WIDTH)


def frequency_distances(
    queries: Numbered, weights: Array, references: Numbered, vocabulary_size: int, out: Array
) -> None:
    """Fill `out[4, tile, query, lane]` with CNG, SCAP, d1 and d2.

    `weights` holds d2's weight for each n-gram of `queries`: (2(q - c) / (q + c))², where q is its
    frequency in the query and c in the language.
    """
    for tile, table, row_of in _tiles(references, vocabulary_size):
        sizes = np.zeros((1, WIDTH), table.dtype)
        lengths = np.diff(references.offsets[tile * WIDTH : (tile + 1) * WIDTH + 1])
        sizes[0, : len(lengths)] = lengths
        _compare_frequencies(*queries, weights, table, row_of, sizes, *out[:, tile])


def cosine_distances(
    queries: Numbered, references: Numbered, vocabulary_size: int, out: Array
) -> None:
    """Fill `out[tile, query, lane]` with 1 - cosine of profiles of unit length."""
    for tile, table, row_of in _tiles(references, vocabulary_size):
        _compare_directions(*queries, table, row_of, out[tile])
    np.maximum(out, 0, out=out)


def _tiles(references: Numbered, vocabulary_size: int) -> Iterator[tuple[int, Array, Array]]:
    most = min(vocabulary_size, WIDTH * int(np.diff(references.offsets).max())) + 1
    table = aligned_zeros((most, WIDTH), references.values.dtype)
    row_of = np.zeros(vocabulary_size, np.uint32)
    for tile in range(tiles_for(len(references.offsets) - 1)):
        rows = _lay_out(*references.rows(tile * WIDTH, (tile + 1) * WIDTH), table, row_of)
        yield tile, table, row_of
        table[:rows] = 0
        row_of[:] = 0


@kernel
def _lay_out(offsets: Array, numbers: Array, values: Array, table: Array, row_of: Array) -> int:
    """Row 0 stays empty. It stands for every n-gram that the tile lacks."""
    rows = 1
    for lane in range(len(offsets) - 1):
        lane_numbers = numbers[offsets[lane] : offsets[lane + 1]]
        lane_values = values[offsets[lane] :]
        for i in range(len(lane_numbers)):
            row = row_of[lane_numbers[i]]
            new = row == 0
            row = np.uint32(row + rows * new)
            rows += new
            row_of[lane_numbers[i]] = row
            table[row, lane] = lane_values[i]
    return rows


@kernel
def _compare_frequencies(
    offsets: Array,
    numbers: Array,
    values: Array,
    weights: Array,
    table: Array,
    row_of: Array,
    sizes: Array,
    cng: Array,
    scap: Array,
    d1: Array,
    d2: Array,
) -> None:
    zero, four = splat(table, 0), splat(table, 4)
    for query in range(len(offsets) - 1):
        start, stop = offsets[query], offsets[query + 1]
        shared = plain = weighted = zero
        for run in range(start, stop, _RUN):
            run_plain = run_weighted = zero
            for i in range(np.uint64(run), np.uint64(min(run + _RUN, stop))):
                ours, theirs = splat(table, values[i]), load(table, row_of[numbers[i]])
                gap = (ours - theirs) / (ours + theirs)
                term = gap * gap
                shared = shared + present(theirs)
                run_plain = run_plain + term
                run_weighted = run_weighted + term * splat(table, weights[i])
            plain, weighted = plain + run_plain, weighted + run_weighted
        size = splat(table, max(1, stop - start))
        store(cng, query, four * (plain + (load(sizes, 0) - shared)))
        store(scap, query, (size - shared) / size)
        store(d1, query, four * plain)
        store(d2, query, four * weighted)


@kernel
def _compare_directions(
    offsets: Array, numbers: Array, values: Array, table: Array, row_of: Array, out: Array
) -> None:
    zero = splat(table, 0)
    for query in range(len(offsets) - 1):
        stop = offsets[query + 1]
        cosine = zero
        for run in range(offsets[query], stop, _RUN):
            part = zero
            for i in range(np.uint64(run), np.uint64(min(run + _RUN, stop))):
                part = part + splat(table, values[i]) * load(table, row_of[numbers[i]])
            cosine = cosine + part
        store(out, query, splat(table, 1) - cosine)
