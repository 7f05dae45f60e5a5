"""Which authors' texts have a run of words."""

from typing import NamedTuple, Self

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.simd import prefetch

TEXT_BITS = 20
"""An entry is 44 bits of a shingle's hash, then its text's number. So a shingle is wrongly found
among n others with probability n / 2^44."""
NO_ONE = -1
_TEXT = np.uint64(2**TEXT_BITS - 1)
_ENTRIES_A_BUCKET = 8
_FETCHED_AHEAD = 16


class ShingleIndex(NamedTuple):
    entries: Array
    """Ascending."""
    buckets: Array
    """Where the entries with each value of the top bits start."""
    authors: Array
    digests: Array
    """Each text's. The authors ascend."""

    @classmethod
    def of(cls, offsets: Array, shingles: Array, authors: Array, digests: Array) -> Self:
        """From a row of shingles for each of at most 2^20 texts. They are overwritten."""
        order = np.lexsort((digests, authors))
        entries = np.bitwise_and(shingles, ~_TEXT, out=shingles)
        entries |= np.repeat(np.argsort(order).astype(np.uint32), np.diff(offsets))
        entries.sort()
        bits = max(1, (len(entries) // _ENTRIES_A_BUCKET).bit_length())
        # NumPy asks for huge pages, which Numba doesn't, and look-ups land all over this.
        buckets = np.zeros(2**bits + 1, np.uint32)
        entries = _thinned(entries, authors[order], buckets, bits)
        return cls(entries, buckets, authors[order], digests[order])

    def find(
        self, offsets: Array, shingles: Array, authors: Array, digests: Array
    ) -> tuple[Array, Array]:
        """Whether each of some texts' shingles is in another text, by another author; and for each
        text, the first and the last such author. A questioned text's author is NO_ONE."""
        bits = (len(self.buckets) - 1).bit_length() - 1
        return _find(*self, bits, offsets, shingles, authors, digests)


@kernel
def _thinned(entries: Array, authors: Array, buckets: Array, bits: int) -> Array:
    """Two of an author's texts are enough to show that another than a given one has a shingle.
    With no more kept, a signature under thousands of posts makes no look-up slow."""
    size = 0
    for entry in entries:
        if size > 0 and entries[size - 1] == entry:
            continue
        third = size > 1 and entries[size - 2] ^ entry <= _TEXT
        if third and authors[entries[size - 2] & _TEXT] == authors[entry & _TEXT]:
            continue
        entries[size] = entry
        size += 1
        buckets[(entry >> np.uint64(64 - bits)) + np.uint64(1)] += 1
    for bucket in range(1, len(buckets)):
        buckets[bucket] += buckets[bucket - 1]
    return entries[:size]


@kernel
def _find(
    entries: Array,
    buckets: Array,
    known_authors: Array,
    known_digests: Array,
    bits: int,
    offsets: Array,
    shingles: Array,
    authors: Array,
    digests: Array,
) -> tuple[Array, Array]:
    found, sharers = np.zeros(len(shingles), np.bool_), np.full((len(authors), 2), NO_ONE)
    shift, last = np.uint64(64 - bits), len(shingles) - 1
    for row in range(len(authors)):
        for i in range(offsets[row], offsets[row + 1]):
            prefetch(buckets, shingles[min(i + 2 * _FETCHED_AHEAD, last)] >> shift)
            ahead = np.int64(shingles[min(i + _FETCHED_AHEAD, last)] >> shift)
            # A bucket usually lies across two lines of the cache.
            prefetch(entries, buckets[ahead])
            prefetch(entries, buckets[ahead + 1])
            bucket = np.int64(shingles[i] >> shift)
            start, stop = np.int64(buckets[bucket]), np.int64(buckets[bucket + 1])
            # From each end, up to the first entry that counts.
            for first, end, step in ((start, stop, 1), (stop - 1, start - 1, -1)):
                for place in range(first, end, step):
                    if entries[place] ^ shingles[i] > _TEXT:
                        continue
                    author = known_authors[entries[place] & _TEXT]
                    if author != authors[row] and (
                        known_digests[entries[place] & _TEXT] != digests[row]
                    ):
                        least = author if sharers[row, 0] == NO_ONE else sharers[row, 0]
                        sharers[row, 0] = min(least, author)
                        sharers[row, 1] = max(sharers[row, 1], author)
                        found[i] = True
                        break
                if not found[i]:
                    break
    return found, sharers
