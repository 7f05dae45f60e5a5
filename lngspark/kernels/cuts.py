"""From n-gram counts to profiles: the L most frequent, or the L most unlike the language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts, compare_keys, join_rows
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.lookup import Vocabulary, hash_key, hash_keys


class Profiles(NamedTuple):
    """Sparse rows of n-gram hashes and their values."""

    offsets: Array
    hashes: Array
    values: Array


def join_profiles(parts: Sequence[Profiles]) -> Profiles:
    return Profiles(*join_rows(parts))


def most_frequent(counts: Counts, size: int) -> Profiles:
    """Relative frequencies, taken before the cut. Ties go to the lower code points."""
    return Profiles(*_most_frequent(*counts, counts.totals(), size))


class LanguageProfile:
    """The uncut n-gram frequencies of a language, from one row of counts."""

    def __init__(self, counts: Counts) -> None:
        # Most frequent first: `recentre` walks them in that order, and look-ups stay in cache.
        order = np.argsort(-counts.counts, kind="stable")
        self._keys = counts.keys[order]
        self._vocabulary = Vocabulary(hash_keys(self._keys))
        self._frequencies = np.append(0.0, counts.counts[order] / max(1, counts.counts.sum()))

    def cut_frequencies(self, hashes: Array, size: int) -> Array:
        """The frequency of each n-gram in the language's profile cut to `size`, or 0."""
        numbers = Vocabulary(self._vocabulary.hashes[1 : size + 1]).numbers(hashes)
        frequencies: Array = self._frequencies[numbers]
        return frequencies

    def recentre(self, counts: Counts, size: int) -> Profiles:
        """The largest differences from the language, scaled to unit length."""
        numbers = self._vocabulary.numbers(hash_keys(counts.keys))
        totals = counts.totals()
        return Profiles(*_recentre(*counts, totals, numbers, self._keys, self._frequencies, size))


@kernel
def _most_frequent(
    offsets: Array, keys: Array, counts: Array, totals: Array, size: int
) -> tuple[Array, Array, Array]:
    cut_offsets = np.zeros(len(offsets), np.int64)
    for row in range(len(totals)):
        cut_offsets[row + 1] = cut_offsets[row] + min(size, offsets[row + 1] - offsets[row])
    hashes, values = np.empty(cut_offsets[-1], np.uint64), np.empty(cut_offsets[-1], np.float64)
    kept = np.empty(size + 1, np.uint32)
    for row in range(len(totals)):
        row_keys, row_counts = keys[offsets[row] :], counts[offsets[row] : offsets[row + 1]]
        threshold, ties = _count_threshold(row_counts, totals[row], size)
        filled = np.uint64(0)
        for i in range(len(row_counts)):
            tied = (row_counts[i] == threshold) & (ties > 0)
            kept[filled] = i
            filled += np.uint64((row_counts[i] > threshold) | tied)
            ties -= tied
        row_hashes = hashes[cut_offsets[row] : cut_offsets[row + 1]]
        row_values, total = values[cut_offsets[row] :], totals[row]
        for i in range(len(row_hashes)):
            row_hashes[i] = hash_key(row_keys, kept[i])
            row_values[i] = row_counts[kept[i]] / total
    return cut_offsets, hashes, values


@kernel
def _count_threshold(counts: Array, total: int, size: int) -> tuple[int, int]:
    """The lowest count that makes the cut, and how many n-grams with that count fit in."""
    low, high = 0, total // size + 1  # `size` n-grams can't all exceed total / size.
    above_high = -1
    while low < high or above_high < 0:
        middle = (low + high) // 2
        above = 0
        for count in counts:
            above += count > middle
        if above <= size:
            high, above_high = middle, above
        else:
            low = middle + 1
    return high, size - above_high


@kernel
def _recentre(
    offsets: Array,
    keys: Array,
    counts: Array,
    totals: Array,
    numbers: Array,
    language_keys: Array,
    frequencies: Array,
    size: int,
) -> tuple[Array, Array, Array]:
    cut_offsets = np.zeros(len(offsets), np.int64)
    room = len(counts) + len(totals) * min(size, len(language_keys))
    room = min(room, len(totals) * size) + 1
    hashes, values = np.empty(room, np.uint64), np.empty(room, np.float64)
    last_seen_in = np.zeros(len(frequencies), np.int32)
    end = 0
    for row in range(len(totals)):
        start, own = offsets[row], offsets[row + 1] - offsets[row]
        # Candidates: the text's n-grams, then the language's most frequent that the text lacks.
        gaps = np.empty(own + min(size, len(language_keys)) + 1, np.float64)
        lacking = np.empty(len(gaps) - own, np.int64)
        for i in range(own):
            gaps[i] = counts[start + i] / totals[row] - frequencies[numbers[start + i]]
            last_seen_in[numbers[start + i]] = row + 1
        found, number = 0, 1
        while found < size and number < len(frequencies):
            lacking[found], gaps[own + found] = number - 1, -frequencies[number]
            found += last_seen_in[number] != row + 1
            number += 1
        chosen = _largest_gaps(gaps[: own + found], keys[start:], own, language_keys, lacking, size)
        squares = 0.0
        for i in chosen:
            squares += gaps[i] * gaps[i]
        scale = 1 / np.sqrt(squares) if squares > 0 else 0.0
        for i in chosen:
            if i < own:
                hashes[end] = hash_key(keys, start + i)
            else:
                hashes[end] = hash_key(language_keys, lacking[i - own])
            values[end] = gaps[i] * scale
            end += 1
        cut_offsets[row + 1] = end
    return cut_offsets, hashes[:end], values[:end]


@kernel
def _largest_gaps(
    gaps: Array, keys: Array, own: int, language_keys: Array, lacking: Array, size: int
) -> Array:
    threshold = _largest_magnitude(gaps, size)
    chosen = np.empty(min(size, len(gaps)) + 1, np.int64)
    filled = 0
    for i in range(len(gaps)):
        chosen[filled] = i
        filled += abs(gaps[i]) > threshold
    # Ties are in key order among the text's n-grams and among the language's: merge the two.
    left, right = 0, own
    while filled < len(chosen) - 1:
        while left < own and abs(gaps[left]) != threshold:
            left += 1
        while right < len(gaps) and abs(gaps[right]) != threshold:
            right += 1
        if right == len(gaps) or (
            left < own and compare_keys(keys, left, language_keys, lacking[right - own]) < 0
        ):
            chosen[filled] = left
            left += 1
        else:
            chosen[filled] = right
            right += 1
        filled += 1
    return chosen[:filled]


@kernel
def _largest_magnitude(values: Array, rank: int) -> float:
    """The `rank`-th largest absolute value, or 0 if there are fewer: a branch-free quickselect."""
    pool, larger = np.abs(values), np.empty(len(values), np.float64)
    size = len(pool)
    while size >= rank:
        pivot = pool[size // 2]
        above, below = np.uint64(0), np.uint64(0)
        for value in pool[:size]:
            larger[above] = pool[below] = value
            above += np.uint64(value > pivot)
            below += np.uint64(value < pivot)
        if np.int64(above) >= rank:
            pool, larger, size = larger, pool, int(np.int64(above))
        elif size - np.int64(below) >= rank:
            return float(pivot)
        else:
            rank -= size - int(np.int64(below))
            size = int(np.int64(below))
    return 0.0
