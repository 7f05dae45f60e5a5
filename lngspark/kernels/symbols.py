"""Counting sequences of hashes, and reading the counts as columns of a matrix."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.lookup import mix, unmix


class Sequences(NamedTuple):
    """A row of symbols per text. Symbol i stands for the characters `starts[i]:ends[i]`."""

    symbols: Array
    bounds: Array
    starts: Array
    ends: Array

    @property
    def rows(self) -> int:
        return len(self.bounds) - 1

    def only(self, kept: Array) -> Sequences:
        places = np.flatnonzero(kept)
        bounds = np.searchsorted(places, self.bounds)
        return Sequences(self.symbols[places], bounds, self.starts[places], self.ends[places])

    def grams(self, n: int | Array, salt: int = 0) -> Sequences:
        """A hash for each run of n symbols inside one row. Each row can have its own n."""
        symbols, lengths = self.symbols.astype(np.uint64, copy=False), np.full(self.rows, n)
        return Sequences(*_grams(symbols, *self[1:], lengths, salt))

    def after(self, context: Sequences) -> Sequences:
        """Each symbol mixed into the previous one of `context`, or into 0 at a row's start."""
        symbols, starts = _after(context.symbols, context.starts, self.symbols, *self[1:3])
        return self._replace(symbols=symbols, starts=starts)

    def runs(self, closes: Array) -> Sequences:
        """A hash for each run of symbols up to one that `closes` it."""
        symbols, starts = _runs(self.symbols, self.bounds, self.starts, closes)
        return self._replace(symbols=symbols, starts=starts).only(closes)

    def counted(self) -> Counts:
        return count_rows(self.symbols.astype(np.uint64), self.bounds, np.int64)


def count_keys(parts: Mapping[int, Sequence[Sequences]], groups: Array, bits: int) -> Counts:
    """Counts of 32-bit keys: the number of a symbol's part, then the top `bits` of the symbol.

    Row g counts the sequences' rows from `groups[g]` to before `groups[g + 1]`.
    """
    bounds = np.zeros(len(groups), np.int64)
    for sequences in chain(*parts.values()):
        bounds += sequences.bounds[groups]
    keys, filled = np.empty(bounds[-1], np.uint32), bounds[:-1].copy()
    for number, own in parts.items():
        for sequences in own:
            _append_keys(sequences.symbols, sequences.bounds[groups], number, bits, keys, filled)
    return count_rows(keys, bounds, np.uint32)


@kernel
def keys_of(symbols: Array, number: int, bits: int) -> Array:
    """The keys under which `count_keys` counts these symbols."""
    keys = np.empty(len(symbols), np.uint32)
    for i in range(len(keys)):
        keys[i] = _key(symbols[i], number, bits)
    return keys


@kernel
def mixed(states: Array, words: Array) -> Array:
    hashes = np.empty(len(words), np.uint64)
    for i in range(len(hashes)):
        hashes[i] = mix(states[i], words[i])
    return hashes


def unigram_symbols(hashes: Array) -> Array:
    """The inverse of `grams(1)`."""
    return unmix(int(mixed(np.zeros(1, np.uint64), np.ones(1, np.uint64))[0]), hashes)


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
    return np.asarray(counts.columns(keys) / np.maximum(counts.totals(), 1)[:, None])


@inlined
def _key(symbol: np.uint64, number: int, bits: int) -> np.uint32:
    return np.uint32(np.uint64(number << bits) | symbol >> np.uint64(64 - bits))


@kernel
def _append_keys(
    symbols: Array, bounds: Array, number: int, bits: int, keys: Array, filled: Array
) -> None:
    for row in range(len(filled)):
        own, target = symbols[bounds[row] : bounds[row + 1]], keys[filled[row] :]
        for i in range(len(own)):
            target[i] = _key(own[i], number, bits)
        filled[row] += len(own)


@kernel
def _after(
    context: Array, context_starts: Array, symbols: Array, bounds: Array, starts: Array
) -> tuple[Array, Array]:
    hashes, firsts = np.empty(len(symbols), np.uint64), np.empty_like(starts)
    for i in range(len(symbols) - 1):
        hashes[i + 1], firsts[i + 1] = mix(context[i], symbols[i + 1]), context_starts[i]
    for i in bounds:
        if i < len(symbols):
            hashes[i], firsts[i] = mix(np.uint64(0), symbols[i]), starts[i]
    return hashes, firsts


@kernel
def _runs(symbols: Array, bounds: Array, starts: Array, closes: Array) -> tuple[Array, Array]:
    hashes, firsts = np.empty(len(symbols), np.uint64), np.empty_like(starts)
    for row in range(len(bounds) - 1):
        state, first, fresh = np.uint64(0), starts.dtype.type(0), True
        for i in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            state = mix(state * np.uint64(not fresh), symbols[i])
            first = starts[i] if fresh else first
            hashes[i], firsts[i], fresh = state, first, closes[i]
    return hashes, firsts


@kernel
def _grams(
    symbols: Array, bounds: Array, starts: Array, ends: Array, lengths: Array, salt: int
) -> tuple[Array, Array, Array, Array]:
    gram_bounds = np.zeros(len(bounds), np.int64)
    for row, n in enumerate(lengths):
        gram_bounds[row + 1] = gram_bounds[row] + max(0, bounds[row + 1] - bounds[row] - n + 1)
    hashes = np.empty(gram_bounds[-1], np.uint64)
    firsts, lasts = np.empty(len(hashes), starts.dtype), np.empty(len(hashes), ends.dtype)
    for row, n in enumerate(lengths):
        seed = mix(np.uint64(0), np.uint64(n + 256 * salt))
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
