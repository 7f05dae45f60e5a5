"""The voter that meets every author: how telling are the features that a text shares with them?

An author's level for a feature is the log of how much likelier it is in their next text than in
anyone's. A text scores the sum of the levels of its features, in standard deviations above what a
stranger's text would. Levels are small integers, so sums are exact in any order: common features
are added as rows of bytes, 128 authors at a time, and rare ones from posting lists.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts, join_rows
from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.keyset import KeySet
from lngspark.kernels.lookup import mix
from lngspark.kernels.simd import BYTE_WIDTH, aligned_zeros, load, splat, store, widen
from lngspark.methods.fusion.screening.features import PAIRS, VIEW_SHIFT
from lngspark.methods.fusion.screening.usage import Usage

COMMON = 2048
MOST_RARE = 3500
PROFILE_BYTES = COMMON + 4 * MOST_RARE
_ROWS_AT_ONCE = 8
_TOP_COMMON_LEVEL = 255 // _ROWS_AT_ONCE
_MOST_ROWS = 65535 // _TOP_COMMON_LEVEL // _ROWS_AT_ONCE * _ROWS_AT_ONCE
_TOP_RARE_LEVEL = 255
_KEY_LIMIT = (PAIRS + 1) << VIEW_SHIFT
"""Only words and pairs count here. Adding the other views ranked worse, at five times the cost."""
_LONGEST_IN_PASSAGES = 4


class Levels(NamedTuple):
    """Some authors' profiles."""

    tiles: Array
    """`[tile, common feature, author]`, with a last row of zeros."""
    rare: KeySet
    starts: Array
    postings: Array
    """For each rare feature, its authors: `author << 8 | level`."""
    means: Array
    inverse_deviations: Array


class Asked(NamedTuple):
    """Some questioned texts."""

    row_offsets: Array
    rows: Array
    key_offsets: Array
    keys: Array
    sizes: Array
    """What a stranger scores with each text, relative to an average passage."""

    def part(self, start: int, stop: int) -> "Asked":
        rows, keys = self.row_offsets[start : stop + 1], self.key_offsets[start : stop + 1]
        return Asked(rows, self.rows, keys, self.keys, self.sizes[start:stop])

    @classmethod
    def join(cls, parts: list["Asked"]) -> "Asked":
        rows, keys = (join_rows([part[at : at + 2] for part in parts]) for at in (0, 2))
        return cls(
            rows[0], rows[1], keys[0], keys[1], np.concatenate([part.sizes for part in parts])
        )


class Matches:
    def __init__(self, usage: Usage) -> None:
        self._passage_size = usage.passage_size
        shares = usage.shares * (usage.keys < _KEY_LIMIT)
        common, places = usage.commonest(min(COMMON, int(np.count_nonzero(shares[1:]))), shares)
        self._common = len(common)
        # Overstating stickiness flattens the levels, which ranked better in training.
        gains = 3 * (usage.stickiness + 0.01) / usage.rates
        expected = usage.shares * np.log1p(gains * usage.rates / usage.shares)
        expected /= expected @ shares
        # Side by side, a feature's figures cost one cache miss.
        self._table = np.stack([places, usage.shares, gains, expected], axis=1, dtype=np.float32)

    def profile(self, batches: Iterable[tuple[Counts, Array]]) -> Levels:
        """From pooled counts, with the feature number of each key."""
        parts = [
            _levels(
                c.offsets,
                c.keys.ravel(),
                c.counts,
                numbers,
                self._table,
                self._common,
                self._passage_size,
            )
            for c, numbers in batches
        ]
        offsets, entries = join_rows([part[:2] for part in parts])
        common, moments = (np.concatenate([part[at] for part in parts]) for at in (2, 3))
        tiles = aligned_zeros(
            (-(-len(common) // BYTE_WIDTH), self._common + 1, BYTE_WIDTH), np.uint8
        )
        for number, tile in enumerate(tiles):
            own = common[number * BYTE_WIDTH : (number + 1) * BYTE_WIDTH]
            tile[:-1, : len(own)] = own.T
        keys = entries >> 8
        rare = KeySet.of(keys, VIEW_SHIFT + 1)
        starts, postings = _invert(offsets, entries, rare.numbers(keys), rare.size)
        means, variances = np.ascontiguousarray(moments.T, np.float32)
        return Levels(tiles, rare, starts, postings, means, 1 / np.sqrt(np.maximum(variances, 1)))

    def ask(self, counts: Counts, numbers: Array) -> Asked:
        longest = _LONGEST_IN_PASSAGES * self._passage_size
        keys = counts.keys.ravel()
        return Asked(
            *_ask(counts.offsets, keys, counts.counts, numbers, self._table, self._common, longest)
        )


def match_scores(asked: Asked, levels: Levels) -> Array:
    """`[text, author]`"""
    sums = np.empty((len(asked.sizes) * len(levels.tiles), BYTE_WIDTH), np.uint16)
    _add_rows(asked.row_offsets, asked.rows, levels.tiles, sums)
    first, last = asked.key_offsets[[0, -1]]
    lists = levels.rare.numbers(asked.keys[first:last])
    sums = sums.reshape(len(asked.sizes), -1)
    return _add_postings(asked.key_offsets - first, lists, asked.sizes, sums, *levels[2:])


@inlined
def _span(offsets: Array, keys: Array, counts: Array, row: int) -> tuple[np.uint64, np.uint64, int]:
    """Where a row's words and pairs start and stop, and its count of all features."""
    total = used = 0
    for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
        total += counts[i]
        used += keys[i] < _KEY_LIMIT
    return np.uint64(offsets[row]), np.uint64(offsets[row] + used), max(total, 1)


@kernel
def _levels(
    offsets: Array,
    keys: Array,
    counts: Array,
    numbers: Array,
    table: Array,
    common: int,
    passage_size: float,
) -> tuple[Array, Array, Array, Array]:
    authors = len(offsets) - 1
    rare_offsets, entries = np.zeros(authors + 1, np.int64), np.empty(len(keys) + 1, np.uint32)
    levels, moments = np.zeros((authors, common + 1), np.uint8), np.zeros((authors, 2))
    values = np.empty(len(keys), np.float32)
    end = np.uint64(0)
    for author in range(authors):
        start, stop, total = _span(offsets, keys, counts, author)
        own = range(start, stop)
        per_passage, highest = np.float32(passage_size / total), np.float32(1e-9)
        for i in own:
            values[i] = np.log(
                np.float32(1) + table[numbers[i], 2] * np.float32(counts[i]) * per_passage
            )
            top = _TOP_RARE_LEVEL if table[numbers[i], 0] == common else _TOP_COMMON_LEVEL
            highest = max(highest, values[i] / np.float32(top))
        histogram = np.zeros(_TOP_RARE_LEVEL + 1, np.int64)
        for i in own:
            values[i] = np.floor(values[i] / highest + np.float32(0.5))
            histogram[int(values[i])] += table[numbers[i], 0] == common
        # Of the rare features, those with the highest levels are kept.
        least, room = _TOP_RARE_LEVEL, MOST_RARE
        while least > 1 and histogram[least] <= room:
            room -= histogram[least]
            least -= 1
        mean = variance = 0.0
        for i in own:
            place, share, level = (
                np.uint32(table[numbers[i], 0]),
                table[numbers[i], 1],
                np.uint32(values[i]),
            )
            is_rare = place == common
            tied = is_rare & (level == least) & (room > 0)
            kept = is_rare & (level > least) | tied
            room -= tied
            levels[author, place], entries[end] = level, keys[i] << 8 | level
            end += np.uint64(kept)
            level *= kept | ~is_rare
            mean += share * level
            variance += share * (1 - share) * level * level
        rare_offsets[author + 1], moments[author, 0], moments[author, 1] = end, mean, variance
    return rare_offsets, entries[: rare_offsets[-1]].copy(), levels[:, :common], moments


@kernel
def _invert(offsets: Array, entries: Array, lists: Array, size: int) -> tuple[Array, Array]:
    starts = np.zeros(size + 2, np.uint32)
    for number in lists:
        starts[number + 2] += 1
    for number in range(size):
        starts[number + 2] += starts[number + 1]
    postings = np.zeros(len(entries) + 1, np.uint32)
    for author in range(len(offsets) - 1):
        for i in range(np.uint64(offsets[author]), np.uint64(offsets[author + 1])):
            postings[starts[lists[i] + 1]] = author << 8 | entries[i] & 255
            starts[lists[i] + 1] += 1
    return starts, postings


@kernel
def _ask(
    offsets: Array,
    keys: Array,
    counts: Array,
    numbers: Array,
    table: Array,
    common: int,
    longest: float,
) -> tuple[Array, Array, Array, Array, Array]:
    texts = len(offsets) - 1
    row_offsets, key_offsets = np.zeros(texts + 1, np.int64), np.zeros(texts + 1, np.int64)
    rows, rare = (
        np.empty(len(keys) + _ROWS_AT_ONCE * texts + 1, np.uint16),
        np.empty(len(keys) + 1, np.uint32),
    )
    sizes = np.zeros(texts, np.float32)
    row_end = key_end = np.uint64(0)
    for text in range(texts):
        start, stop, total = _span(offsets, keys, counts, text)
        own = range(start, stop)
        size, last_row = 0.01, row_end + np.uint64(_MOST_ROWS)
        for i in own:
            # A long text has every feature. It stands as a fixed draw of a few passages' worth.
            if (
                total > longest
                and mix(np.uint64(1), keys[i]) / 2.0**64 * total > counts[i] * longest
            ):
                continue
            place = np.uint16(table[numbers[i], 0])
            rows[row_end], rare[key_end] = place, keys[i]
            row_end += np.uint64((place != common) & (row_end < last_row))
            key_end += np.uint64(place == common)
            size += table[numbers[i], 3]
        while row_end % np.uint64(_ROWS_AT_ONCE):
            rows[row_end] = common
            row_end += np.uint64(1)
        row_offsets[text + 1], key_offsets[text + 1], sizes[text] = row_end, key_end, size
    return (
        row_offsets,
        rows[: row_offsets[-1]].copy(),
        key_offsets,
        rare[: key_offsets[-1]].copy(),
        sizes,
    )


@kernel
def _add_rows(offsets: Array, rows: Array, tiles: Array, sums: Array) -> None:
    for number in range(len(tiles)):
        tile = tiles[number]
        for text in range(len(offsets) - 1):
            total = splat(sums, 0)
            for first in range(offsets[text], offsets[text + 1], _ROWS_AT_ONCE):
                part = splat(tile, 0)
                for step in range(_ROWS_AT_ONCE):
                    part = part + load(tile, rows[np.uint64(first + step)])
                total = total + widen(part)
            store(sums, text * len(tiles) + number, total)


@kernel
def _add_postings(
    offsets: Array,
    lists: Array,
    sizes: Array,
    sums: Array,
    starts: Array,
    postings: Array,
    means: Array,
    inverse_deviations: Array,
) -> Array:
    scores, totals = np.empty((len(sizes), len(means)), np.float32), np.empty(len(means), np.int32)
    spans = np.empty((len(lists) + 1, 3), np.uint32)
    for text in range(len(sizes)):
        for author in range(len(means)):
            totals[author] = sums[text, author]
        # Fetching every list's head first lets the cache misses overlap.
        found = np.uint64(0)
        for number in lists[offsets[text] : offsets[text + 1]]:
            spans[found, 0], spans[found, 1] = starts[number], starts[number + 1]
            spans[found, 2] = postings[starts[number]]
            found += np.uint64(number != 0)
        for span in range(found):
            totals[spans[span, 2] >> np.uint32(8)] += spans[span, 2] & 255
            for i in range(np.uint64(spans[span, 0]) + np.uint64(1), np.uint64(spans[span, 1])):
                totals[postings[i] >> np.uint32(8)] += postings[i] & 255
        size, scale = sizes[text], np.float32(1) / np.sqrt(sizes[text])
        for author in range(len(means)):
            surplus = np.float32(totals[author]) - size * means[author]
            scores[text, author] = surplus * inverse_deviations[author] * scale
    return scores
