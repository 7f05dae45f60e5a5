"""The training texts of one language as counts, with what is known of who wrote them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.lookup import Vocabulary
from lngspark.methods.fusion.views import VIEWS, occurrences
from lngspark.text.overlap import sketch
from lngspark.text.tokens import tokenise

_CANDIDATES_PER_VIEW = 5000
_MOST_CHARS = 100_000
"""Of one training text. Its frequencies have long since settled."""


class Cohort(Struct, frozen=True):
    prints: np.ndarray
    views: np.ndarray
    """Each feature's view. A view's features are together."""
    counts: np.ndarray
    """`[text, feature]`"""
    totals: np.ndarray
    """`[text, view]`, with the features that were too rare to keep."""
    writers: np.ndarray
    """Texts with the same number are by one person."""
    sketches: np.ndarray
    chars: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], writers: Array) -> Self:
        texts = [text[:_MOST_CHARS] for text in texts]
        tokens = [tokenise([text]) for text in texts]
        found: list[list[Array]] = [[] for _ in VIEWS]
        totals = np.zeros((len(texts), len(VIEWS)), np.int64)
        for row, own in enumerate(tokens):
            for view, grams in occurrences(own):
                found[view].append(grams.symbols)
                totals[row, view] += len(grams.symbols)
        prints, counts = zip(*map(_count_view, found, totals.T), strict=True)
        return cls(
            np.concatenate(prints),
            np.repeat(np.arange(len(VIEWS)), list(map(len, prints))),
            np.hstack(counts),
            totals,
            writers,
            np.array(list(map(sketch, tokens))),
            np.array([len(own.codes) for own in tokens]),
        )

    def only(self, texts: Array) -> Self:
        fields = ("counts", "totals", "writers", "sketches", "chars")
        return replace(self, **{name: getattr(self, name)[texts] for name in fields})

    def with_features(self, features: Array) -> Self:
        counts = np.take(self.counts, features, axis=1)
        return replace(
            self, prints=self.prints[features], views=self.views[features], counts=counts
        )


def _count_view(found: list[Array], totals: Array) -> tuple[Array, Array]:
    prints = np.concatenate([np.zeros(0, np.uint64), *found])
    vocabulary = Vocabulary(prints)
    numbers, totals = vocabulary.numbers(prints), np.ascontiguousarray(totals)
    spread = _spread(numbers, totals, len(vocabulary))
    kept = np.argsort(-spread, kind="stable")[: min(_CANDIDATES_PER_VIEW, np.count_nonzero(spread))]
    columns = np.full(len(vocabulary), len(kept))
    columns[kept] = np.arange(len(kept))
    cells = np.repeat(np.arange(len(totals)), totals) * (len(kept) + 1) + columns[numbers]
    counts = np.bincount(cells, minlength=len(totals) * (len(kept) + 1)).reshape(len(totals), -1)
    return vocabulary.hashes[kept], np.minimum(counts[:, :-1], 2**16 - 1).astype(np.uint16)


@kernel
def _spread(numbers: Array, totals: Array, size: int) -> Array:
    """Each feature's sum of root frequencies, which favours use by many texts; 0 if by only one."""
    sums, texts, counts = np.zeros(size), np.zeros(size, np.int64), np.zeros(size, np.int64)
    start = 0
    for total in totals:
        for number in numbers[start : start + total]:
            counts[number] += 1
        for number in numbers[start : start + total]:
            sums[number] += np.sqrt(counts[number] / total)
            texts[number] += counts[number] > 0
            counts[number] = 0
        start += total
    for number in range(size):
        sums[number] *= texts[number] > 1
    return sums
