"""Rows of bytes that are mostly zero, in which any column is still found at once.

Each word has a bit for 48 columns, and above those, how many of the row's values come before them.
A text is compared with rows from all over memory, so its time is that of fetching them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import offsets_of
from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.simd import count_ones, prefetch

_BITS = 48
_CACHE_LINE = 64


class PackedRows(NamedTuple):
    """Of fewer than 2^16 columns."""

    words: np.ndarray
    """`[row, word]`"""
    starts: np.ndarray
    """Of each row's values, before which is a zero."""
    values: np.ndarray

    @classmethod
    def of(cls, offsets: Array, columns: Array, values: Array, width: int) -> PackedRows:
        """From sparse rows, whose columns may be in any order."""
        words = np.zeros((len(offsets) - 1, 1 + width // _BITS), np.uint64)
        starts = offsets[:-1] + np.arange(len(words))
        packed = np.zeros(len(values) + len(words), np.uint8)
        _pack(offsets, columns, values, words, starts, packed)
        return cls(words, starts, packed)

    @classmethod
    def join(cls, parts: Sequence[PackedRows], order: Array) -> PackedRows:
        """Their rows end to end, and then in this order."""
        words, starts, values = zip(*parts, strict=True)
        before = np.repeat(offsets_of([*map(len, values)])[:-1], [*map(len, starts)])
        starts_in_all = np.concatenate(starts) + before
        return cls(np.concatenate(words)[order], starts_in_all[order], np.concatenate(values))


@inlined
def locate(columns: Array, places: Array) -> None:
    """Fills `places[i]` with the word of `columns[i]`, and the shift that puts its bit on top."""
    for i in range(len(columns)):
        places[i, 0], places[i, 1] = columns[i] // _BITS, 63 - columns[i] % _BITS


@inlined
def _value_number(word: np.uint64, shift: np.uint64) -> np.uint64:
    """From 1 in its row, or 0 for a column that has none."""
    up_to = word << shift
    return np.uint64(((word >> np.uint64(_BITS)) + count_ones(up_to)) * (up_to >> np.uint64(63)))


@kernel
def gather(
    rows: tuple[Array, ...], row: int, upcoming: int, places: Array, tile: Array, lane: int
) -> None:
    """`tile[i, lane]` gets the row's value at `places[i]`. The next row is fetched meanwhile."""
    words, starts, values = rows
    own, own_values, target = words[row], values[starts[row] :], tile.ravel()[lane:]
    next_words, next_values = words[upcoming], values[starts[upcoming] :]
    size, step = np.int64(next_words[-1] >> np.uint64(_BITS)), np.uint64(tile.shape[1])
    for at in range(0, len(own), _CACHE_LINE // 8):
        prefetch(next_words, at)
    for at in range(0, size + _CACHE_LINE, _CACHE_LINE):
        prefetch(next_values, at)
    for i in range(np.uint64(len(places))):
        target[i * step] = own_values[_value_number(own[places[i, 0]], np.uint64(places[i, 1]))]


@kernel
def _pack(
    offsets: Array, columns: Array, values: Array, words: Array, starts: Array, packed: Array
) -> None:
    for row in range(len(words)):
        own, before = words[row], np.uint64(0)
        for column in columns[offsets[row] : offsets[row + 1]]:
            own[column // _BITS] |= np.uint64(1) << np.uint64(column % _BITS)
        for word in range(len(own)):
            own[word], before = (
                own[word] | before << np.uint64(_BITS),
                before + count_ones(own[word]),
            )
        for i in range(offsets[row], offsets[row + 1]):
            number = _value_number(own[columns[i] // _BITS], np.uint64(63 - columns[i] % _BITS))
            packed[starts[row] + np.int64(number)] = values[i]
