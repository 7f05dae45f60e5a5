"""The voter that is fitted to the listed authors: ridge regression, one against the rest."""

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.methods.fusion.screening.usage import Usage
from lngspark.methods.screener import Sample

MOST_AUTHORS = 1000
_MOST_WEIGHTS = 40_000_000
_RIDGE = 0.02
_RARITY = 0.25
_DENSE_SHARE = 0.03
_LONGEST_IN_PASSAGES = 2


class Linear:
    def __init__(self, usage: Usage, sample: Sample, numbers: Array) -> None:
        """Passages of a negative author are by nobody on the list."""
        from scipy.linalg import solve
        from scipy.sparse import csr_array

        authors = int(sample.authors.max()) + 1
        chosen, self._places = usage.commonest(_MOST_WEIGHTS // authors, usage.shares)
        self._rarities = np.append((1 - np.log(usage.shares[chosen])) ** _RARITY, 0).astype(
            np.float32
        )
        self._longest = _LONGEST_IN_PASSAGES * usage.passage_size
        (counts,) = sample.tally
        places, values = self._values(counts, numbers)
        rows = csr_array((values, places, counts.offsets.copy()), (counts.rows, len(chosen) + 1))
        rows.eliminate_zeros()
        common = int(np.sum(usage.shares[chosen] > _DENSE_SHARE))
        dense, sparse = rows[:, :common].toarray(), rows[:, common:]
        products = dense @ dense.T + (sparse @ sparse.T).toarray()
        # Centring the passages gives the model an offset that the ridge doesn't shrink.
        to_mean = products.mean(axis=0)
        products += to_mean.mean() - to_mean - to_mean[:, None]
        products.flat[:: counts.rows + 1] += _RIDGE * max(np.trace(products) / counts.rows, 1e-3)
        targets = (sample.authors[:, None] == np.arange(authors)).astype(np.float32)
        duals = solve(products, targets - targets.mean(axis=0), assume_a="pos", overwrite_a=True)
        duals -= duals.mean(axis=0)
        self._weights, self._offsets = np.ascontiguousarray(rows.T @ duals), -to_mean @ duals

    def scores(self, counts: Counts, numbers: Array) -> Array:
        """`[text, author]`"""
        return _apply(counts.offsets, *self._values(counts, numbers), self._weights, self._offsets)

    def _values(self, counts: Counts, numbers: Array) -> tuple[Array, Array]:
        places = self._places[numbers]
        return places, _values(counts.offsets, counts.counts, places, self._rarities, self._longest)


@kernel
def _values(offsets: Array, counts: Array, places: Array, rarities: Array, longest: float) -> Array:
    """Unit vectors in which a feature's presence counts for much more than its repeats."""
    values = np.empty(len(counts), np.float32)
    for text in range(len(offsets) - 1):
        own = range(np.uint64(offsets[text]), np.uint64(offsets[text + 1]))
        total, squares = 1, 1e-12
        for i in own:
            total += counts[i]
        # A long text becomes what its passages would average to.
        share = min(1.0, longest / total)
        for i in own:
            count = np.float32(counts[i] * share)
            values[i] = min(count, np.sqrt(np.sqrt(count))) * rarities[places[i]]
            squares += values[i] ** 2
        for i in own:
            values[i] *= np.float32(1 / np.sqrt(squares))
    return values


@kernel
def _apply(
    offsets: Array, places: Array, values: Array, weights: Array, intercepts: Array
) -> Array:
    scores = np.empty((len(offsets) - 1, len(intercepts)), np.float32)
    for text in range(len(scores)):
        for author in range(len(intercepts)):
            scores[text, author] = intercepts[author]
        for i in range(offsets[text], offsets[text + 1]):
            value, place = values[i], places[i]
            if value != 0:
                for author in range(len(intercepts)):
                    scores[text, author] += value * weights[place, author]
    return scores
