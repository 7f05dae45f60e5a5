"""Numbering 64-bit hashes, and finding their numbers again."""

import numpy as np

from lngspark.kernels.jit import Array, inlined, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
ABSENT = 0


@inlined
def mix(state: np.uint64, word: np.uint64) -> np.uint64:
    """One step of a hash. For a given state it is one-to-one in `word`."""
    state = (state ^ np.uint64(word)) * _ODD
    return (state ^ state >> np.uint64(32)) * _ODD


def unmix(state: int, hashes: Array) -> Array:
    """The words that `mix` turned into these hashes from this state."""
    inverse = np.uint64(pow(int(_ODD), -1, 2**64))
    hashes = hashes * inverse
    return np.asarray((hashes ^ hashes >> np.uint64(32)) * inverse ^ np.uint64(state))


@inlined
def hash_key(keys: Array, i: int) -> np.uint64:
    """Exact for keys of one word. Two longer keys collide with probability 2^-64."""
    state = np.uint64(0)
    for word in range(keys.shape[1]):
        state = mix(state, keys[i, word])
    return state


@kernel
def hash_keys(keys: Array) -> Array:
    hashes = np.empty(len(keys), np.uint64)
    for i in range(len(keys)):
        hashes[i] = hash_key(keys, i)
    return hashes


class Vocabulary:
    """Numbers hashes from 1 in the order first seen. Any other hash is ABSENT."""

    def __init__(self, hashes: Array, slots_each: int = 2) -> None:
        """More slots for each make look-ups of absent hashes faster."""
        slots = 1024
        while True:
            self._slots = np.zeros(slots, np.uint32)
            self.hashes = _number(hashes, self._slots)
            if slots_each * (len(self.hashes) + 1) <= slots:
                break
            slots *= 4

    def __len__(self) -> int:
        """The count of numbers in use, ABSENT included."""
        return len(self.hashes)

    def numbers(self, hashes: Array) -> Array:
        return _find(hashes, self._slots, self.hashes)


@inlined
def _slot_of(value: np.uint64, slots: Array, known: Array) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = value >> np.uint64(32) & mask
    while slots[slot] != ABSENT and known[slots[slot]] != value:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _number(hashes: Array, slots: Array) -> Array:
    """Stops early once the table is more than half full."""
    known = np.zeros(len(slots) // 2 + 1, np.uint64)
    size = 1
    for value in hashes:
        slot = _slot_of(value, slots, known)
        if slots[slot] == ABSENT:
            slots[slot], known[size] = size, value
            size += 1
            if size == len(known):
                break
    return known[:size].copy()


@kernel
def _find(hashes: Array, slots: Array, known: Array) -> Array:
    numbers = np.empty(len(hashes), np.uint32)
    for i in range(len(hashes)):
        numbers[i] = slots[_slot_of(hashes[i], slots, known)]
    return numbers
