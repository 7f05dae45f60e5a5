"""Exact n-gram counts, for every n at once.

A radix sort orders a text's positions by the longest n-gram that starts there. Equal n-grams of
every shorter length are then neighbours too, already in the code point order that breaks ties.
A key packs three 21-bit code points into each 64-bit word, so it is exact in every script.
"""

from collections.abc import Sequence

import numpy as np

from lngspark.kernels.counts import Counts, Tally, offsets_of
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.simd import leading_zeros

_BITS = 21
_PER_WORD = 3


def count_ngrams(texts: Sequence[str], lengths: Sequence[int], in_bytes: bool = False) -> Tally:
    """One `Counts` per n-gram length, each with a row per text."""
    if in_bytes:
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        codes = np.frombuffer(b"".join(encoded), np.uint8).astype(np.uint32)
        bounds = offsets_of([len(text) for text in encoded])
    else:
        codes, bounds = code_points(texts)
    words, order, common = _sort_positions(codes, bounds, max(lengths))
    return tuple(Counts(*_count_runs(words, order, common, bounds, n)) for n in lengths)


def code_points(texts: Sequence[str]) -> tuple[Array, Array]:
    """All texts end to end, and the bounds between them."""
    encoded = bytearray("".join(texts), "utf-32-le", "surrogatepass")
    return np.frombuffer(encoded, np.uint32), offsets_of([len(text) for text in texts])


@kernel
def _sort_positions(codes: Array, bounds: Array, longest: int) -> tuple[Array, Array, Array]:
    """The key word at each position, each text's positions in order, and how many code points
    each shares with the one before it."""
    largest = 0
    for code in codes:
        largest = max(largest, code)
    frequency = np.zeros(largest + 1, np.uint32)
    slot = np.empty(largest + 1, np.uint32)
    alphabet = np.empty(largest + 1, np.uint32)
    words = np.zeros(len(codes) + longest, np.uint64)
    order = np.empty(len(codes), np.uint32)
    common = np.empty(len(codes), np.uint8)
    spare = np.empty(len(codes), np.uint32)
    for row in range(len(bounds) - 1):
        start, stop = bounds[row], bounds[row + 1]
        if start == stop:
            continue
        text = codes[start:stop]
        letters = 0
        for code in text:
            if frequency[code] == 0:
                alphabet[letters] = code
                letters += 1
            frequency[code] += 1
        _heapsort(alphabet[:letters])
        # Alternating buffers must leave the last pass's result in `order`.
        source, target = order[start:stop], spare[: len(text)]
        if longest % 2:
            source, target = target, source
        for i in range(len(text)):
            source[i] = i
        for _ in range(longest):
            _prepend_one(text, alphabet[:letters], frequency, slot, source, target)
            source, target = target, source
        for code in alphabet[:letters]:
            frequency[code] = 0
        _pack_words(text, words[start:stop])
        _measure_common(words[start:], order[start:stop], longest, common[start:stop])
    return words, order, common


@kernel
def _heapsort(values: Array) -> None:
    """In place. Numba's own sort takes seconds to compile, and alphabets are small."""
    size, parent = len(values), len(values) // 2
    while size > 1:
        if parent > 0:
            parent -= 1
        else:
            size -= 1
            values[0], values[size] = values[size], values[0]
        at, sinking = parent, values[parent]
        while 2 * at + 1 < size:
            child = 2 * at + 1
            child += values[min(child + 1, size - 1)] > values[child]
            if values[child] <= sinking:
                break
            values[at], at = values[child], child
        values[at] = sinking


@kernel
def _prepend_one(
    text: Array, alphabet: Array, frequency: Array, slot: Array, source: Array, target: Array
) -> None:
    """From positions sorted by their next k code points, positions sorted by their next k + 1.

    The text is read as a ring. N-grams that wrap around are left out when runs are counted.
    """
    filled = 0
    for code in alphabet:
        slot[code] = filled
        filled += frequency[code]
    last = np.uint32(len(text) - 1)
    for position in source:
        before = min(np.uint32(position - 1), last)
        code = text[before]
        at = slot[code]
        target[at] = before
        slot[code] = at + 1


@kernel
def _pack_words(text: Array, words: Array) -> None:
    for place in range(_PER_WORD):
        shift = np.uint64(_BITS * (_PER_WORD - 1 - place))
        later = text[place:]
        for i in range(len(later)):
            # One more than the code point, so that nothing equals the zeros past the end.
            words[i] |= np.uint64(later[i] + 1) << shift


@kernel
def _measure_common(words: Array, order: Array, longest: int, common: Array) -> None:
    """A position whose n-gram wraps is a member of its run in the ring, so compare in the ring."""
    size = len(order)
    ring = np.empty(size + longest, np.uint64)
    for i in range(size):
        ring[i] = words[i]
    for i in range(max(0, size - _PER_WORD), size + longest):
        word = np.uint64(0)
        for place in range(_PER_WORD):
            word = word << np.uint64(_BITS) | words[(i + place) % size] >> np.uint64(2 * _BITS)
        ring[i] = word
    for i in range(size):
        common[i] = 0
    for skip in range(0, longest, _PER_WORD):
        later = ring[skip:]
        previous = np.uint64(0)
        for i in range(size):
            word = later[order[i]]
            shared = np.uint32(leading_zeros(word ^ previous) - 1) // np.uint32(_BITS)
            common[i] += shared * (common[i] == skip)
            previous = word


@kernel
def _count_runs(
    words: Array, order: Array, common: Array, bounds: Array, n: int
) -> tuple[Array, Array, Array]:
    width = (n + _PER_WORD - 1) // _PER_WORD
    room = 1
    for shared in common:
        room += shared < n
    offsets = np.zeros(len(bounds), np.int64)
    keys = np.empty((room, width), np.uint64)
    counts = np.empty(room, np.int64)
    firsts = np.empty(room + 1, np.uint32)
    seen_before = np.empty(room + 1, np.uint32)
    end = 0
    for row in range(len(bounds) - 1):
        start, stop = bounds[row], bounds[row + 1]
        positions, shares = order[start:stop], common[start:stop]
        runs, seen, open_run = np.uint64(0), 0, False
        for i in range(len(positions)):
            whole = positions[i] + n <= len(positions)
            open_run &= shares[i] >= n
            firsts[runs], seen_before[runs] = positions[i], seen
            runs += np.uint64(whole & ~open_run)
            open_run |= whole
            seen += whole
        seen_before[runs] = seen
        row_counts, row_keys = counts[end : end + np.int64(runs)], keys[end:]
        for run in range(len(row_counts)):
            row_counts[run] = seen_before[run + 1] - seen_before[run]
        for word in range(width):
            unused = np.uint64(_BITS * max(0, _PER_WORD * (word + 1) - n))
            later = words[start + _PER_WORD * word :]
            for run in range(len(row_counts)):
                row_keys[run, word] = later[firsts[run]] >> unused
        end += len(row_counts)
        offsets[row + 1] = end
    return offsets, keys[:end], counts[:end]
