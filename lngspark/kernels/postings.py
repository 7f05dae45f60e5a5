"""An inverted index: for each 24-bit key, the rows that have it, each with a byte.

Postings lie in buckets by their keys' low bits, so there is no dictionary to build or consult, and
an index of one row is as cheap to make as it is small. A posting is 32 bits: its row, the rest of
its key, and its value.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.simd import prefetch

KEY_BITS = 24
_MOST_BUCKET_BITS = 21
_VALUE = np.uint64(255)
_POSTINGS_A_LINE = 16
_LISTS_AHEAD = 8


class InvertedIndex(NamedTuple):
    starts: Array
    """Of each bucket."""
    postings: Array
    bits: int
    """Of a bucket's number. A row's number fits in as many."""
    rows: int

    @classmethod
    def of(cls, offsets: Array, keys: Array, values: Array) -> InvertedIndex:
        rows = len(offsets) - 1
        starts, postings, bits = _room(rows, len(keys))
        _invert(offsets, keys, values, starts, postings, bits)
        return cls(starts[:-1], postings, bits, rows)

    @classmethod
    def join(cls, parts: Sequence[InvertedIndex], order: Array) -> InvertedIndex:
        """Their rows end to end, and then in this order."""
        starts, postings, bits = _room(len(order), sum(len(part.postings) for part in parts))
        numbers = np.split(np.argsort(order), np.cumsum([part.rows for part in parts])[:-1])
        for counting in (True, False):
            for part, own in zip(parts, numbers, strict=True):
                _move(*part[:3], own, starts, postings, bits, counting)
            if counting:
                np.cumsum(starts, out=starts)
        return cls(starts[:-1], postings, bits, len(order))

    def products(self, offsets: Array, keys: Array, weights: Array) -> Array:
        """`[query, row]`: the sum of weight x value over the keys that the two share."""
        return _products(offsets, keys, weights, *self)

    def matches(
        self, offsets: Array, keys: Array, pair_offsets: Array, rows: Array
    ) -> tuple[Array, Array, Array]:
        """The keys that each query shares with its own few `rows`: for each, its place in `keys`,
        the row's place in `rows`, and the value. A pair's matches are in the order of its keys."""
        return _matches(offsets, keys, pair_offsets, rows, *self)


def _room(rows: int, size: int) -> tuple[Array, Array, int]:
    bits = max(min(_MOST_BUCKET_BITS, size.bit_length()), rows.bit_length())
    # NumPy asks for huge pages, which Numba doesn't, and look-ups land all over these.
    return np.zeros(2**bits + 2, np.uint32), np.zeros(size, np.uint32), bits


@inlined
def _post(starts: Array, postings: Array, bits: int, row: int, key: int, value: int) -> None:
    bucket = (key & ((1 << bits) - 1)) + 1
    postings[starts[bucket]] = (row << KEY_BITS | key) >> bits << 8 | value
    starts[bucket] += 1


@kernel
def _move(
    old_starts: Array,
    old_postings: Array,
    old_bits: int,
    numbers: Array,
    starts: Array,
    postings: Array,
    bits: int,
    counting: bool,
) -> None:
    """One index's postings into another, which has these numbers for its rows."""
    mask = 2**bits - 1
    for bucket in range(len(old_starts) - 1):
        for posting in old_postings[old_starts[bucket] : old_starts[bucket + 1]]:
            whole = np.int64(posting) >> 8 << old_bits | bucket
            row, key = whole >> KEY_BITS, whole & (2**KEY_BITS - 1)
            if counting:
                starts[(key & mask) + 2] += 1
            else:
                _post(starts, postings, bits, numbers[row], key, posting & 255)


@kernel
def _invert(
    offsets: Array, keys: Array, values: Array, starts: Array, postings: Array, bits: int
) -> None:
    mask = 2**bits - 1
    for key in keys:
        starts[(key & mask) + 2] += 1
    for bucket in range(mask + 1):
        starts[bucket + 2] += starts[bucket + 1]
    for row in range(len(offsets) - 1):
        for i in range(offsets[row], offsets[row + 1]):
            _post(starts, postings, bits, row, keys[i], values[i])


@inlined
def _layout(bits: int) -> tuple[np.uint64, np.uint64]:
    """The shift that leaves a posting's row, and the mask that leaves the rest of its key."""
    return np.uint64(KEY_BITS - bits + 8), np.uint64((2 ** (KEY_BITS - bits) - 1) << 8)


@kernel
def _lists(keys: Array, starts: Array, bits: int) -> Array:
    """For each key: where its bucket starts and stops, and its rest as a posting holds that."""
    mask, lists = 2**bits - 1, np.zeros((len(keys) + _LISTS_AHEAD, 3), np.uint64)
    for key in keys:
        prefetch(starts, key & mask)
    for i in range(len(keys)):
        bucket = keys[i] & mask
        lists[i, 0], lists[i, 1], lists[i, 2] = (
            starts[bucket],
            starts[bucket + 1],
            keys[i] >> bits << 8,
        )
    return lists


@inlined
def _fetch_ahead(lists: Array, i: int, postings: Array) -> None:
    """Lists are short and far apart, so the processor can't foresee which comes next."""
    start, stop = np.int64(lists[i + _LISTS_AHEAD, 0]), np.int64(lists[i + _LISTS_AHEAD, 1])
    for at in range(start, stop + _POSTINGS_A_LINE - 1, _POSTINGS_A_LINE):
        prefetch(postings, at)


@kernel
def _products(
    offsets: Array,
    keys: Array,
    weights: Array,
    starts: Array,
    postings: Array,
    bits: int,
    rows: int,
) -> Array:
    sums, (shift, mask) = np.zeros((len(offsets) - 1, rows), np.float32), _layout(bits)
    for query in range(len(sums)):
        first, stop, own = offsets[query], offsets[query + 1], sums[query]
        lists = _lists(keys[first:stop], starts, bits)
        for i in range(stop - first):
            _fetch_ahead(lists, i, postings)
            rest, weight = lists[i, 2], weights[first + i]
            for at in range(lists[i, 0], lists[i, 1]):
                posting = np.uint64(postings[at])
                value = np.int32(posting & _VALUE) * (posting & mask == rest)
                own[posting >> shift] += weight * np.float32(value)
    return sums


@kernel
def _matches(
    offsets: Array,
    keys: Array,
    pair_offsets: Array,
    rows: Array,
    starts: Array,
    postings: Array,
    bits: int,
    size: int,
) -> tuple[Array, Array, Array]:
    pair_of, (shift, mask) = np.full(size, -1, np.int32), _layout(bits)
    found, hits, end = np.empty((2**14, 3), np.int32), np.empty(2**14, np.uint64), 0
    for query in range(len(offsets) - 1):
        first, stop = offsets[query], offsets[query + 1]
        pairs = range(pair_offsets[query], pair_offsets[query + 1])
        if not len(pairs):
            continue
        lists, room = _lists(keys[first:stop], starts, bits), 1
        for i in range(stop - first):
            room += int(np.int64(lists[i, 1] - lists[i, 0]))
        if room > len(hits):
            hits = np.empty(2 * room, np.uint64)
        for pair in pairs:
            pair_of[rows[pair]] = pair
        count = _of_wanted_rows(lists, postings, shift, pair_of, hits)
        if end + count > len(found):
            found = np.concatenate((found, np.empty((end + count, 3), np.int32)))
        for hit in hits[:count]:
            own, posting = hit >> np.uint64(32), hit & np.uint64(2**32 - 1)
            found[end, 0], found[end, 1] = first + np.int64(own), pair_of[posting >> shift]
            found[end, 2] = posting & _VALUE
            end += posting & mask == lists[own, 2]
        for pair in pairs:
            pair_of[rows[pair]] = -1
    return found[:end, 0], found[:end, 1], found[:end, 2]


@kernel
def _of_wanted_rows(
    lists: Array, postings: Array, shift: np.uint64, pair_of: Array, hits: Array
) -> int:
    """Each posting is written after its list's number, and only a wanted one is not overwritten.
    That needs no branch."""
    count = np.uint64(0)
    for i in range(len(lists) - _LISTS_AHEAD):
        _fetch_ahead(lists, i, postings)
        number = np.uint64(i) << np.uint64(32)
        for at in range(lists[i, 0], lists[i, 1]):
            posting = np.uint64(postings[at])
            hits[count] = number | posting
            count += np.uint64(pair_of[posting >> shift] >= 0)
    return int(np.int64(count))
