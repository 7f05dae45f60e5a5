"""Counts of features per text: the one form in which texts are stored, pooled and shipped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, inlined, kernel


class Counts(NamedTuple):
    """Sparse rows. Row i is `keys[offsets[i]:offsets[i + 1]]`, ascending, with their counts.

    A key is a row of one or more unsigned integers, compared left to right.
    """

    offsets: Array
    keys: Array
    counts: Array

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def totals(self) -> Array:
        return _totals(self.offsets, self.counts)

    def columns(self, keys: Array) -> Array:
        """`[row, key]`: the counts of these one-word keys."""
        order = np.argsort(keys)
        return _columns(self.offsets, self.keys.ravel(), self.counts, keys[order], order)

    def take(self, rows: Array) -> Counts:
        return self.pool(rows, np.arange(len(rows) + 1))

    def pool(self, rows: Array, bounds: Array) -> Counts:
        """Row g of the result adds up `rows[bounds[g]:bounds[g + 1]]`."""
        return Counts(*_pool(*self, np.asarray(rows, np.int64), np.asarray(bounds, np.int64)))

    def thinned(self, shares: Array, seeds: Array) -> Counts:
        """Each use in a row stays with the probability of its share, by the row's own seed."""
        counts = _thinned(self.offsets, self.counts, shares, seeds)
        return self._replace(counts=counts).only(counts > 0)

    def only(self, entries: Array) -> Counts:
        """Those in this mask."""
        kept = np.flatnonzero(entries)
        keys = self.keys.take(kept, axis=0)
        return Counts(np.searchsorted(kept, self.offsets), keys, self.counts[kept])

    def pool_all(self) -> Counts:
        return self.pool(np.arange(self.rows), np.array([0, self.rows]))


Tally = tuple[Counts, ...]
"""The counts of the same texts under each of a method's views."""


def offsets_of(lengths: Sequence[int] | Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def row_numbers(offsets: Array) -> Array:
    """The row that each entry is in."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def join_rows(parts: Sequence[tuple[Array, ...]]) -> tuple[Array, ...]:
    """Sparse rows end to end. Each part is its offsets, then the arrays that they index."""
    if len(parts) == 1:
        return parts[0]
    offsets, *columns = zip(*parts, strict=True)
    lengths = np.concatenate([np.diff(part) for part in offsets])
    return offsets_of(lengths), *map(np.concatenate, columns)


def stack_tallies(tallies: Sequence[Tally]) -> Tally:
    return tuple(Counts(*join_rows(parts)) for parts in zip(*tallies, strict=True))


def take_rows(tally: Tally, rows: Array) -> Tally:
    return tuple(counts.take(rows) for counts in tally)


def pool_rows(tally: Tally, bounds: Array) -> Tally:
    """Row g of the result adds up the rows from `bounds[g]` to before `bounds[g + 1]`."""
    rows = np.arange(bounds[0], bounds[-1])
    return tuple(counts.pool(rows, bounds - bounds[0]) for counts in tally)


def add_up(tallies: Sequence[Tally]) -> Tally:
    """One row that adds up every row of these tallies."""
    return tuple(counts.pool_all() for counts in stack_tallies(tallies))


@inlined
def compare_keys(left: Array, i: int, right: Array, j: int) -> int:
    """Negative, zero or positive as `left[i]` comes before, equals or follows `right[j]`."""
    order = 0
    for word in range(left.shape[1]):
        order = (
            2 * order + int(left[i, word] > right[j, word]) - int(left[i, word] < right[j, word])
        )
    return order


@kernel
def _totals(offsets: Array, counts: Array) -> Array:
    totals = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(totals)):
        for count in counts[offsets[row] : offsets[row + 1]]:
            totals[row] += count
    return totals


@kernel
def _thinned(offsets: Array, counts: Array, shares: Array, seeds: Array) -> Array:
    left = counts.copy()
    for row in np.flatnonzero(shares < 1):
        np.random.seed(seeds[row])  # Numba's own generator, of which each thread has one.
        for i in range(offsets[row], offsets[row + 1]):
            for _ in range(counts[i]):
                left[i] -= np.random.random() >= shares[row]
    return left


@kernel
def _columns(offsets: Array, keys: Array, counts: Array, wanted: Array, columns: Array) -> Array:
    matrix = np.zeros((len(offsets) - 1, len(wanted)))
    for row in range(len(matrix)):
        i, stop, j = offsets[row], offsets[row + 1], 0
        while i < stop and j < len(wanted):
            key, target = keys[i], wanted[j]
            if key == target:
                matrix[row, columns[j]] = counts[i]
            i += key <= target
            j += key >= target
    return matrix


@kernel
def _pool(
    offsets: Array, keys: Array, counts: Array, rows: Array, bounds: Array
) -> tuple[Array, Array, Array]:
    room = 0
    for row in rows:
        room += offsets[row + 1] - offsets[row]
    width = keys.shape[1]
    pooled_keys, pooled_counts = np.empty((room, width), keys.dtype), np.empty(room, counts.dtype)
    spare_keys, spare_counts = np.empty((room, width), keys.dtype), np.empty(room, counts.dtype)
    pooled_offsets = np.zeros(len(bounds), np.int64)
    # A stack of sorted runs, merged like a binary counter: n rows cost n log n, not n squared.
    run_starts = np.zeros(66, np.int64)
    end = 0
    for group in range(len(bounds) - 1):
        depth = 0
        members = bounds[group + 1] - bounds[group]
        for member in range(1, members + 1):
            row = rows[bounds[group] + member - 1]
            run_starts[depth] = end
            depth += 1
            end = _copy(
                keys, counts, offsets[row], offsets[row + 1], pooled_keys, pooled_counts, end
            )
            carry = member
            while depth > 1 and (carry % 2 == 0 or member == members):
                depth -= 1
                carry //= 2
                start, middle = run_starts[depth - 1], run_starts[depth]
                size = _merge(
                    pooled_keys, pooled_counts, start, middle, end, spare_keys, spare_counts
                )
                end = _copy(spare_keys, spare_counts, 0, size, pooled_keys, pooled_counts, start)
        pooled_offsets[group + 1] = end
    if 2 * end < room:
        return pooled_offsets, pooled_keys[:end].copy(), pooled_counts[:end].copy()
    return pooled_offsets, pooled_keys[:end], pooled_counts[:end]


@kernel
def _copy(
    keys: Array, counts: Array, start: int, stop: int, to_keys: Array, to_counts: Array, at: int
) -> int:
    width = keys.shape[1]
    source, target = keys.ravel()[start * width : stop * width], to_keys.ravel()[at * width :]
    for i in range(len(source)):
        target[i] = source[i]
    source_counts, target_counts = counts[start:stop], to_counts[at:]
    for i in range(len(source_counts)):
        target_counts[i] = source_counts[i]
    return at + stop - start


@kernel
def _merge(
    keys: Array, counts: Array, start: int, middle: int, end: int, to_keys: Array, to_counts: Array
) -> int:
    """Branch-free, since which run comes next can't be predicted."""
    left, right, size = start, middle, 0
    while left < middle and right < end:
        order = compare_keys(keys, left, keys, right)
        from_left, from_right = order <= 0, order >= 0
        source = left if from_left else right
        for word in range(keys.shape[1]):
            to_keys[size, word] = keys[source, word]
        to_counts[size] = counts[left] * from_left + counts[right] * from_right
        left += from_left
        right += from_right
        size += 1
    size = _copy(keys, counts, left, middle, to_keys, to_counts, size)
    return _copy(keys, counts, right, end, to_keys, to_counts, size)
