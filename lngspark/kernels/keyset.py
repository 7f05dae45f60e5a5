"""A set of small integer keys that numbers them in order, and fits in the processor's cache."""

from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.simd import count_ones, prefetch

_FETCHED_AHEAD = 32


class KeySet(NamedTuple):
    """Keys are numbered from 1. Any other key is 0."""

    bits: np.ndarray
    before: np.ndarray
    """How many keys the earlier words of `bits` hold."""

    @classmethod
    def of(cls, keys: Array, key_bits: int) -> KeySet:
        bits = np.zeros(2**key_bits // 64, np.uint64)
        _set_bits(keys, bits)
        return cls(bits, np.append(0, np.cumsum(np.bitwise_count(bits))).astype(np.uint32))

    @property
    def size(self) -> int:
        """The count of numbers in use, 0 included."""
        return int(self.before[-1]) + 1

    def keys(self) -> Array:
        """Ascending."""
        found = np.unpackbits(self.bits.astype("<u8").view(np.uint8), bitorder="little")
        return np.flatnonzero(found.view(bool)).astype(np.uint32)

    def numbers(self, keys: Array) -> Array:
        return _numbers(self.bits, self.before, keys)

    def places(self, keys: Array, shift: int) -> Array:
        """In a table that has a row for each key of the set, and then one for all the other keys
        with each value of `key >> shift`."""
        return _places(self.bits, self.before, keys, shift)


@inlined
def _number_of(bits: Array, before: Array, key: np.uint32) -> np.uint32:
    word = np.uint32(key) >> np.uint32(6)
    up_to = bits[word] << np.uint64(63 - (key & 63))
    return np.uint32((before[word] + count_ones(up_to)) * (up_to >> np.uint64(63)))


@kernel
def _set_bits(keys: Array, bits: Array) -> None:
    for key in keys:
        bits[key >> 6] |= np.uint64(1) << np.uint64(key & 63)


@kernel
def _numbers(bits: Array, before: Array, keys: Array) -> Array:
    numbers = np.empty(len(keys), np.uint32)
    for i in range(len(keys)):
        numbers[i] = _number_of(bits, before, keys[i])
    return numbers


@kernel
def _places(bits: Array, before: Array, keys: Array, shift: int) -> Array:
    """With no branch on whether a key is in the set."""
    places, known = np.empty(len(keys), np.uint32), np.int64(before[-1])
    for i in range(len(keys)):
        ahead = keys[min(i + _FETCHED_AHEAD, len(keys) - 1)] >> 6
        prefetch(bits, ahead)
        prefetch(before, ahead)
        number = np.int64(_number_of(bits, before, keys[i]))
        places[i] = number - 1 + (number == 0) * (1 + known + (keys[i] >> shift))
    return places
