"""Retrieval: a cheap score for every pair, and a text's features among its nearest authors."""

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.methods.fusion.features import DISCRIMINANTS, SPARSE
from lngspark.methods.fusion.pairs import Matches, Profiles
from lngspark.methods.fusion.vectors import UNIT, Vectors


def retrieval_costs(
    texts: Vectors, profiles: Profiles, means: Array, deviations: Array, weight: float
) -> Array:
    """`[text, author]`, lowest for the nearest: minus the discriminants' standard score, and minus
    `weight` times twice the root of one more than the sparse features'."""
    sparse, lengths = texts.sparse, profiles.lengths[:, SPARSE]
    costs = profiles.sparse.products(sparse.offsets, sparse.ids, sparse.gains)
    _combine(
        costs,
        1 / texts.lengths[:, SPARSE],
        1 / (lengths * deviations[:, SPARSE]),
        1 - means[:, SPARSE] / deviations[:, SPARSE],
        texts.discriminants @ profiles.discriminants.T,
        1 / (UNIT**2 * deviations[:, DISCRIMINANTS]),
        np.float32(2 * weight),
    )
    return costs


def uses_in(texts: Vectors, matches: Matches) -> Array:
    """For each of the texts' sparse features, how many of the matched authors use it."""
    return np.bincount(matches[0], minlength=len(texts.sparse.ids)).astype(np.uint8)


def discounted(texts: Vectors, uses: Array, neighbours: int) -> Vectors:
    """A feature that is rare at large may be usual among the authors who are like a text: a word of
    their dialect, or of the week's news. It can't tell those apart, so its weight is multiplied by
    min(1, (1 + the uses that its share predicts) / uses)."""
    expected = 1 + texts.sparse.shares * np.float32(neighbours)
    gains = texts.sparse.gains * (expected / np.maximum(uses, expected))
    return texts._replace(sparse=texts.sparse._replace(gains=gains))


@kernel
def _combine(
    sparse: Array,
    text_scales: Array,
    scales: Array,
    shifts: Array,
    dense: Array,
    dense_scales: Array,
    weight: np.float32,
) -> None:
    for text in range(len(sparse)):
        own, products, scale = sparse[text], dense[text], text_scales[text]
        for author in range(len(own)):
            score = max(own[author] * scale * scales[author] + shifts[author], np.float32(0))
            own[author] = -(weight * np.sqrt(score) + products[author] * dense_scales[author])
