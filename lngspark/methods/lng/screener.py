"""Screening by Kešelj and Cercone's weighted vote. Each model votes for its nearest author, with
the weight 1 - a / b, where a and b are its two least distances."""

from collections.abc import Container, Iterable, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from lngspark.errors import InputError
from lngspark.kernels.counts import Tally
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.topk import EMPTY, TopK
from lngspark.methods.lng.ensemble import Comparer, Ensemble, Known
from lngspark.methods.lng.verifier import LngVerifier
from lngspark.methods.screener import (
    Chunks,
    Corpus,
    FitContext,
    ProfileShard,
    Ranking,
    Scorer,
    Screener,
    total_counts,
)
from lngspark.methods.verifier import Verifier
from lngspark.reasons import Reason
from lngspark.settings import Settings

_DISTANCE_BUFFER_BYTES = 256 * 2**20
_PROFILE_BUFFER_BYTES = 64 * 2**20
_TINY = 1e-12
_RETRIEVE, _RERANK = range(2)


class LngScreener(Screener, frozen=True):
    method: ClassVar[str] = "lng"
    ensemble: Ensemble

    @classmethod
    def of(cls, settings: Settings, model: Verifier | None) -> Self:
        return cls(model.ensemble if isinstance(model, LngVerifier) else Ensemble.of(settings))

    @property
    def least_chars(self) -> int:
        return max(self.ensemble.lengths)

    def count(self, texts: Sequence[str]) -> Tally:
        return self.ensemble.count(texts)

    def learn(self, corpus: Corpus, context: FitContext) -> Scorer:
        weights, language = [1.0] * len(self.ensemble.names), None
        if isinstance(model := context.model, LngVerifier):
            if model.ensemble != self.ensemble:
                raise InputError("The model and the index differ in their n-gram settings.")
            weights, language = model.weights, model.languages.get(corpus.language)
        language = language or total_counts(context.background or corpus)
        return _LngScorer(Comparer(self.ensemble, language, np.float32), np.array(weights))


class _Search(NamedTuple):
    own: Array
    nearest: list[TopK]
    """Each model's two nearest authors."""
    backed_costs: Array
    """The mean relative distance of each model's nearest author."""
    closest: TopK
    """The authors of least mean relative distance."""


class _LngScorer(Scorer):
    passes = 2

    def __init__(self, comparer: Comparer, weights: Array) -> None:
        self._comparer, self._weights = comparer, weights
        self._bytes = 17 * len(comparer.ensemble.lengths) * sum(comparer.ensemble.sizes)

    def profile_bytes(self, chars: float) -> int:
        return self._bytes

    def batch_size(self, block_authors: int) -> int:
        by_distances = _DISTANCE_BUFFER_BYTES // (4 * len(self._weights) * block_authors)
        return max(1, min(by_distances, _PROFILE_BUFFER_BYTES // (2 * self._bytes)))

    def profile(self, authors: Iterable[Chunks], numbers: Array) -> list[Known]:
        return self._comparer.as_known(self._comparer.profile(tally for tally, _ in authors))

    def begin(self, own: Array, top: int, authors: int) -> _Search:
        texts = len(own)
        nearest = [TopK.empty(texts, 2) for _ in self._weights]
        return _Search(own, nearest, np.zeros((texts, len(nearest))), TopK.empty(texts, top))

    def scan(
        self,
        texts: Iterable[Chunks],
        block: Sequence[ProfileShard],
        search: _Search,
        passes: Container[int],
    ) -> None:
        questioned = self._comparer.profile(tally for tally, _ in texts)
        distances = [
            shard.passing_over(search.own, self._comparer.distances(questioned, shard.profiles))
            for shard in block
        ]
        if _RETRIEVE in passes:
            for shard, by_model in zip(block, distances, strict=True):
                for nearest, costs in zip(search.nearest, by_model, strict=True):
                    nearest.offer(costs, shard.authors)
        if _RERANK in passes:
            least = np.array([nearest.costs[:, 0] for nearest in search.nearest])
            backed = np.transpose([nearest.ids[:, 0] for nearest in search.nearest])
            for shard, by_model in zip(block, distances, strict=True):
                relative = _mean_relative(by_model, least)
                search.closest.offer(relative, shard.authors)
                places = np.searchsorted(shard.authors, backed).clip(max=len(shard.authors) - 1)
                here = shard.authors[places] == backed
                search.backed_costs[here] = np.take_along_axis(relative, places, 1)[here]

    def conclude(self, search: _Search) -> Ranking:
        backed = np.transpose([nearest.ids[:, 0] for nearest in search.nearest])
        first, second = np.transpose([nearest.costs for nearest in search.nearest])
        contested = np.isfinite(second) & (second > 0)
        weights = (1 - first / np.where(contested, second, 1)) * contested * self._weights
        # The candidates: authors with a vote, and those who would rank first without one.
        authors = np.hstack([backed, search.closest.ids])
        costs = np.hstack([search.backed_costs, search.closest.costs])
        received, cast = np.zeros(authors.shape), np.zeros((len(authors), 1))
        for model in range(backed.shape[1]):
            received += weights[:, [model]] * (authors == backed[:, [model]])
            cast += weights[:, [model]]
        scores = received / np.maximum(cast, _TINY)
        order = np.lexsort((authors, costs, -scores, _repeated(authors) | (authors == EMPTY)))
        order = order[:, : search.closest.ids.shape[1]]
        authors, scores, costs = (np.take_along_axis(a, order, 1) for a in (authors, scores, costs))
        rejections = [Reason.MINORITY_VOTE if score < 0.5 else None for score in scores[:, 0]]
        names = self._comparer.ensemble.names
        return Ranking(authors, scores, -np.log(costs), rejections, names, backed, first, weights)


def _repeated(rows: Array) -> Array:
    order = np.argsort(rows, axis=1, kind="stable")
    repeated = np.zeros(rows.shape, bool)
    equal = np.diff(np.take_along_axis(rows, order, 1), axis=1) == 0
    np.put_along_axis(repeated, order[:, 1:], equal, 1)
    return repeated


@kernel
def _mean_relative(distances: Array, least: Array) -> Array:
    """The mean over models of each author's distance relative to the nearest author's."""
    models, texts, authors = distances.shape
    means = np.zeros((texts, authors))
    for text in range(texts):
        for model in range(models):
            scale = 1 / (max(least[model, text], _TINY) * models)
            for author in range(authors):
                means[text, author] += max(distances[model, text, author], _TINY) * scale
    return means
