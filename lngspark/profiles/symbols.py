"""Counting sequences of fingerprints, and reading the counts as columns of a matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lngspark.jit import Array, kernel
from lngspark.profiles.counts import Counts
from lngspark.profiles.lookup import mix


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
        """A fingerprint for each run of n symbols inside one row."""
        return Sequences(*_grams(self.symbols.astype(np.uint64, copy=False), *self[1:], n, salt))

    def counted(self) -> Counts:
        ordered = self.symbols.astype(np.uint64)
        for start, stop in pairwise(self.bounds.tolist()):
            ordered[start:stop].sort()
        offsets, keys, counts = _run_lengths(ordered, self.bounds)
        return Counts(offsets, keys.reshape(-1, 1), counts)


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
    prints = np.empty(gram_bounds[-1], np.uint64)
    firsts, lasts = np.empty(len(prints), starts.dtype), np.empty(len(prints), ends.dtype)
    for row in range(len(bounds) - 1):
        start, stop = gram_bounds[row], gram_bounds[row + 1]
        states, own_firsts, own_lasts = prints[start:stop], firsts[start:stop], lasts[start:stop]
        row_starts, row_ends = starts[bounds[row] :], ends[bounds[row] + n - 1 :]
        for i in range(len(states)):
            states[i], own_firsts[i], own_lasts[i] = seed, row_starts[i], row_ends[i]
        for place in range(n):  # One symbol of every run at a time, which vectorises.
            later = symbols[bounds[row] + place :]
            for i in range(len(states)):
                states[i] = mix(states[i], later[i])
    return prints, gram_bounds, firsts, lasts


@kernel
def _run_lengths(ordered: Array, bounds: Array) -> tuple[Array, Array, Array]:
    offsets = np.zeros(len(bounds), np.int64)
    keys, counts = np.empty(len(ordered), np.uint64), np.zeros(len(ordered), np.int64)
    end = 0
    for row in range(len(bounds) - 1):
        for i in range(bounds[row], bounds[row + 1]):
            end += (i == bounds[row]) | (ordered[i] != ordered[i - 1])
            keys[end - 1] = ordered[i]
            counts[end - 1] += 1
        offsets[row + 1] = end
    return offsets, keys[:end].copy(), counts[:end].copy()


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
