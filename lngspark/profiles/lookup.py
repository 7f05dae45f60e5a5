"""Numbering 64-bit fingerprints, and finding their numbers again."""

import numpy as np

from lngspark.jit import Array, inlined, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
ABSENT = 0


@inlined
def mix(state: np.uint64, word: np.uint64) -> np.uint64:
    """One step of a hash. For a given state it is one-to-one in `word`."""
    state = (state ^ np.uint64(word)) * _ODD
    return (state ^ state >> np.uint64(32)) * _ODD


@inlined
def fingerprint(keys: Array, i: int) -> np.uint64:
    """Exact for keys of one word. Two longer keys collide with probability 2^-64."""
    state = np.uint64(0)
    for word in range(keys.shape[1]):
        state = mix(state, keys[i, word])
    return state


@kernel
def fingerprints(keys: Array) -> Array:
    prints = np.empty(len(keys), np.uint64)
    for i in range(len(keys)):
        prints[i] = fingerprint(keys, i)
    return prints


class Vocabulary:
    """Numbers fingerprints from 1 in the order first seen. Any other fingerprint is ABSENT."""

    def __init__(self, prints: Array, slots_each: int = 2) -> None:
        """More slots for each make look-ups of absent fingerprints faster."""
        slots = 1024
        while True:
            self._slots = np.zeros(slots, np.uint32)
            self.prints = _number(prints, self._slots)
            if slots_each * (len(self.prints) + 1) <= slots:
                break
            slots *= 4

    def __len__(self) -> int:
        """The count of numbers in use, ABSENT included."""
        return len(self.prints)

    def numbers(self, prints: Array) -> Array:
        return _find(prints, self._slots, self.prints)


@inlined
def _slot_of(value: np.uint64, slots: Array, known: Array) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = value >> np.uint64(32) & mask
    while slots[slot] != ABSENT and known[slots[slot]] != value:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _number(prints: Array, slots: Array) -> Array:
    """Stops early once the table is more than half full."""
    known = np.zeros(len(slots) // 2 + 1, np.uint64)
    size = 1
    for value in prints:
        slot = _slot_of(value, slots, known)
        if slots[slot] == ABSENT:
            slots[slot], known[size] = size, value
            size += 1
            if size == len(known):
                break
    return known[:size].copy()


@kernel
def _find(prints: Array, slots: Array, known: Array) -> Array:
    numbers = np.empty(len(prints), np.uint32)
    for i in range(len(prints)):
        numbers[i] = slots[_slot_of(prints[i], slots, known)]
    return numbers
