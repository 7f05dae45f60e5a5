"""How common each feature is, and how much it sticks to an author, in a sample of passages."""

from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.keyset import KeySet
from lngspark.methods.fusion.screening.features import KEY_BITS, VIEW_SHIFT
from lngspark.methods.screener import Sample

_USUAL_STICKINESS = 0.04
_CHANCES_TO_TRUST = 300
_PASSAGES_TO_DROP_SINGLES = 20
_BANDS = 16


class Usage(NamedTuple):
    """Arrays by feature number. Number 0 stands for every feature that is too rare to list."""

    features: KeySet
    keys: Array
    shares: Array
    """The share of passages that have the feature."""
    rates: Array
    """Its mean count in a passage."""
    stickiness: Array
    """The correlation of its presence between two sources by one author."""
    passage_size: float
    """The mean count of all features in a passage."""

    @classmethod
    def of(cls, sample: Sample) -> "Usage":
        (counts,) = sample.tally
        keys = counts.keys.ravel()
        everything = KeySet.of(keys, KEY_BITS)
        numbers = everything.numbers(keys)
        order = np.lexsort((sample.sources, sample.authors))
        figures = _figures(
            counts.offsets,
            numbers,
            counts.counts,
            order,
            sample.authors,
            sample.sources,
            everything.size,
        )
        own_keys = np.zeros(everything.size, np.uint32)
        own_keys[numbers] = keys
        passages, totals, authors, chances, repeats = figures[1:].T
        views, shares = own_keys[1:] >> VIEW_SHIFT, passages / (counts.rows + 1)
        listed = passages >= (2 if counts.rows >= _PASSAGES_TO_DROP_SINGLES else 1)
        # Features of one view that about as many authors use are alike, and vouch for each other.
        kinds = views * _BANDS + np.log2(authors).astype(np.int64)
        excess, room = repeats - chances * shares, chances * (1 - shares)
        usual = _shrunk(np.bincount(kinds, excess), np.bincount(kinds, room), _USUAL_STICKINESS)
        stickiness = _shrunk(excess[listed], room[listed], usual[kinds[listed]])
        rare = _shrunk(excess[authors == 1].sum(), room[authors == 1].sum(), _USUAL_STICKINESS)
        return cls(
            KeySet.of(own_keys[1:][listed], KEY_BITS),
            np.append(np.uint32(0), own_keys[1:][listed]),
            np.append(0.5 / (counts.rows + 1), shares[listed]),
            np.append(0.5 / (counts.rows + 1), totals[listed] / (counts.rows + 1)),
            np.append(rare, stickiness).clip(0.002, 0.6),
            max(1.0, float(counts.totals().mean())),
        )

    def commonest(self, count: int, by: Array) -> tuple[Array, Array]:
        """The features with most of `by`, and each feature's place among them, or their count."""
        chosen = 1 + np.argsort(-by[1:], kind="stable")[:count]
        places = np.full(len(by), len(chosen), np.uint32)
        places[chosen] = np.arange(len(chosen))
        return chosen, places


def _shrunk(excess: Array, room: Array, usual: Array | float) -> Array:
    return np.asarray((excess + _CHANCES_TO_TRUST * usual) / (room + _CHANCES_TO_TRUST))


@kernel
def _figures(
    offsets: Array,
    numbers: Array,
    counts: Array,
    order: Array,
    authors: Array,
    sources: Array,
    size: int,
) -> Array:
    """For each feature: its passages, its total count, its authors, how often a passage with it was
    paired with one from another source by that author, and how often that one had it too."""
    figures = np.zeros((size, 5), np.float32)
    seen = np.full((size, 4), -1, np.int32)  # Its last author and source, and its passages in each.
    by_author, by_source = np.bincount(authors), np.bincount(sources)
    for row in order:
        author, source = authors[row], sources[row]
        elsewhere = by_author[author] - by_source[source]
        for i in range(offsets[row], offsets[row + 1]):
            number = numbers[i]
            new_author = seen[number, 0] != author
            in_author = 0 if new_author else seen[number, 2]
            in_source = 0 if seen[number, 1] != source else seen[number, 3]
            figures[number, 0] += 1
            figures[number, 1] += counts[i]
            figures[number, 2] += new_author
            figures[number, 3] += elsewhere
            figures[number, 4] += 2 * (in_author - in_source)
            seen[number, 0], seen[number, 1] = author, source
            seen[number, 2], seen[number, 3] = in_author + 1, in_source + 1
    return figures
