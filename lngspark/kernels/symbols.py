"""Counting sequences of hashes, and reading the counts as columns of a matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.lookup import mix


class Sequences(NamedTuple):
    """A row of symbols per text. Symbol i stands for the characters `starts[i]:ends[i]`."""

    symbols: Array
    bounds: Array
    starts: Array
    ends: Array

    def only(self, kept: Array) -> "Sequences":
        places = np.flatnonzero(kept)
        bounds = np.searchsorted(places, self.bounds)
        return Sequences(self.symbols[places], bounds, self.starts[places], self.ends[places])

    def grams(self, n: int, salt: int = 0) -> "Sequences":
        """A hash for each run of n symbols inside one row."""
        return Sequences(*_grams(self.symbols.astype(np.uint64, copy=False), *self[1:], n, salt))

    def counted(self) -> Counts:
        return count_rows(self.symbols.astype(np.uint64), self.bounds, np.int64)


def count_rows(keys: Array, bounds: Array, dtype: type) -> Counts:
    """Sorts each row of `keys` in place."""
    for start, stop in pairwise(bounds.tolist()):
        keys[start:stop].sort()
    counts: Array = np.empty(len(keys), dtype)
    offsets = _run_lengths(keys, bounds, counts)
    return Counts(offsets, keys[: offsets[-1]].reshape(-1, 1), counts[: offsets[-1]])


def commonest(counts: Counts, size: int) -> Array:
    """The keys with the highest total counts, highest first; ties go to the lower key."""
    total = counts.pool_all()
    keys: Array = total.keys[np.argsort(-total.counts, kind="stable")[:size], 0]
    return keys


def relative_frequencies(counts: Counts, keys: Array) -> Array:
    """`[row, key]`: each key's share of all that the row counted."""
    order = np.argsort(keys)
    return _frequencies(counts.offsets, counts.keys.ravel(), counts.counts, keys[order], order)


@kernel
def _grams(
    symbols: Array, bounds: Array, starts: Array, ends: Array, n: int, salt: int
) -> tuple[Array, Array, Array, Array]:
    gram_bounds = np.zeros(len(bounds), np.int64)
    for row in range(len(bounds) - 1):
        gram_bounds[row + 1] = gram_bounds[row] + max(0, bounds[row + 1] - bounds[row] - n + 1)
    seed = mix(np.uint64(0), np.uint64(n + 256 * salt))
    hashes = np.empty(gram_bounds[-1], np.uint64)
    firsts, lasts = np.empty(len(hashes), starts.dtype), np.empty(len(hashes), ends.dtype)
    for row in range(len(bounds) - 1):
        start, stop = gram_bounds[row], gram_bounds[row + 1]
        states, own_firsts, own_lasts = hashes[start:stop], firsts[start:stop], lasts[start:stop]
        row_starts, row_ends = starts[bounds[row] :], ends[bounds[row] + n - 1 :]
        for i in range(len(states)):
            states[i], own_firsts[i], own_lasts[i] = seed, row_starts[i], row_ends[i]
        for place in range(n):  # One symbol of every run at a time, which vectorises.
            later = symbols[bounds[row] + place :]
            for i in range(len(states)):
                states[i] = mix(states[i], later[i])
    return hashes, gram_bounds, firsts, lasts


@kernel
def _run_lengths(keys: Array, bounds: Array, counts: Array) -> Array:
    """Leaves each row's distinct keys at the front of `keys`, and returns their offsets."""
    offsets = np.zeros(len(bounds), np.int64)
    end = 0
    for row in range(len(bounds) - 1):
        run, last = 0, keys.dtype.type(0)
        for key in keys[bounds[row] : bounds[row + 1]]:
            new = (run == 0) | (key != last)
            end += new
            run, last = 1 if new else run + 1, key
            keys[np.uint64(end - 1)], counts[np.uint64(end - 1)] = key, run
        offsets[row + 1] = end
    return offsets


@kernel
def _frequencies(
    offsets: Array, keys: Array, counts: Array, wanted: Array, columns: Array
) -> Array:
    matrix = np.zeros((len(offsets) - 1, len(wanted)))
    for row in range(len(matrix)):
        i, stop, j = offsets[row], offsets[row + 1], 0
        total = 0
        for count in counts[i:stop]:
            total += count
        while i < stop and j < len(wanted):
            key, target = keys[i], wanted[j]
            if key == target:
                matrix[row, columns[j]] = counts[i] / total
            i += key <= target
            j += key >= target
    return matrix
