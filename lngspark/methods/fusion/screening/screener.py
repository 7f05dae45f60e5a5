"""Screening by fusion: the cheap voters make a shortlist, and all voters rank it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts, Tally
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.topk import TopK
from lngspark.methods.fusion.screening import linear, matches
from lngspark.methods.fusion.screening.accounts import AccountScorer
from lngspark.methods.fusion.screening.features import count_features
from lngspark.methods.fusion.screening.habits import Habits
from lngspark.methods.fusion.screening.linear import Linear
from lngspark.methods.fusion.screening.matches import Asked, Levels, Matches, match_scores
from lngspark.methods.fusion.screening.topics import TopicCheck
from lngspark.methods.fusion.screening.usage import Usage
from lngspark.methods.pairing import PASSAGE_CHARS
from lngspark.methods.screener import (
    Corpus,
    FitContext,
    ProfileShard,
    Ranking,
    Sample,
    Scorer,
    Screener,
)
from lngspark.settings import Settings

VOTERS = ("shared features", "habits", "linear model")
_WEIGHTS = (0.002, 0.01, 1.0)
_WEIGHTS_WITHOUT_LINEAR = (1.0, 4.0, 0.0)
_HABITS = 384
_BYTE_SCALE = 400
_TEXTS_AT_ONCE = 128


class FusionScreener(Screener, frozen=True):
    method: ClassVar[str] = "fusion"
    passage_chars: ClassVar[int | None] = PASSAGE_CHARS
    sample_passages: ClassVar[int] = 4000

    def count(self, texts: Sequence[str]) -> Tally:
        return (count_features(texts),)

    def learn(self, corpus: Corpus, context: FitContext) -> Scorer:
        others = context.background.sample if context.background else None
        fitted = 1 < corpus.listed <= linear.MOST_AUTHORS
        return _FusionScorer(corpus.sample, others, fitted, context.settings)

    def learn_for_links(self, corpus: Corpus, accounts: Tally, context: FitContext) -> Scorer:
        return AccountScorer(accounts)

    def topic_check(self, accounts: Tally) -> TopicCheck:
        return TopicCheck(accounts)


class _Profiles(NamedTuple):
    levels: Levels
    habits: Array


class _Search(NamedTuple):
    top: int
    shortlist: TopK
    votes: Array
    """`[voter, text, place]`, for the voters other than the first."""


class _FusionScorer(Scorer):
    profile_bytes = matches.PROFILE_BYTES + _HABITS

    def __init__(
        self, sample: Sample, others: Sample | None, fitted: bool, settings: Settings
    ) -> None:
        both = sample.beside(others) if others else sample
        usage = Usage.of(both)
        self._features, self._matches = usage.features, Matches(usage)
        counts, numbers = next(self._numbered([both.tally]))
        self._habits = Habits(counts, usage.keys[usage.commonest(_HABITS, usage.rates)[0]])
        listed = np.where(np.arange(counts.rows) < len(sample.authors), both.authors, -1)
        self._linear = Linear(usage, both._replace(authors=listed), numbers) if fitted else None
        self._weights = np.array(_WEIGHTS if fitted else _WEIGHTS_WITHOUT_LINEAR, np.float32)
        self.pairwise = not fitted
        self._shortlist, self._exhaustive = settings.shortlist, settings.exhaustive

    def batch_size(self, block_authors: int) -> int:
        return 1000

    def profile(self, authors: Iterable[Tally]) -> _Profiles:
        habits = []

        def noting_habits() -> Iterator[tuple[Counts, Array]]:
            for counts, numbers in self._numbered(authors):
                habits.append(self._habit_bytes(counts))
                yield counts, numbers

        return _Profiles(self._matches.profile(noting_habits()), np.concatenate(habits))

    def begin(self, texts: int, top: int, authors: int) -> _Search:
        places = top if self._exhaustive else min(authors, max(top, self._shortlist))
        return _Search(top, TopK.empty(texts, places), np.zeros((2, texts, places), np.float32))

    def scan(
        self,
        texts: Iterable[Tally],
        block: Sequence[ProfileShard],
        search: _Search,
        retrieve: bool,
        rerank: bool,
    ) -> None:
        asked, habit_parts, linear_parts = [], [], []
        for counts, numbers in self._numbered(texts):
            asked.append(self._matches.ask(counts, numbers))
            habit_parts.append(self._habit_bytes(counts))
            linear_parts += [self._linear.scores(counts, numbers)] if self._linear else []
        habits = np.concatenate(habit_parts)
        fitted = np.concatenate(linear_parts) if self._linear else None
        if retrieve:
            self._retrieve(Asked.join(asked), habits, fitted, block, search.shortlist)
        if rerank:
            listed = search.shortlist.ids
            for shard in block:
                places = np.full(max(shard.authors.max(), listed.max()) + 1, -1, np.int32)
                places[shard.authors] = np.arange(len(shard.authors))
                _habit_cosines(habits, shard.profiles.habits, places[listed], search.votes[0])
            if fitted is not None:
                search.votes[1] = np.take_along_axis(fitted, listed, 1)

    def conclude(self, search: _Search) -> Ranking:
        costs, authors = search.shortlist
        habits, fitted = search.votes * self._weights[1:, None, None]
        scores = -costs.astype(np.float32) + (0 if self._exhaustive else habits)
        voters = 3 if self._linear else 2
        votes = np.stack([scores - habits - fitted, habits, fitted][:voters], axis=2)
        order = np.lexsort((authors, -scores))[:, : search.top]
        favourites = np.take_along_axis(authors, votes.argmax(axis=1), 1)
        weights = np.tile(self._weights[:voters].astype(float), (len(authors), 1))
        authors, scores = (np.take_along_axis(a, order, 1) for a in (authors, scores.astype(float)))
        distances = -votes.max(axis=1) / weights
        return Ranking(
            authors, scores, scores, None, VOTERS[:voters], favourites, distances, weights
        )

    def _retrieve(
        self,
        asked: Asked,
        habits: Array,
        fitted: Array | None,
        block: Sequence[ProfileShard],
        best: TopK,
    ) -> None:
        for shard in block:
            for start in range(0, len(habits), _TEXTS_AT_ONCE):
                rows = slice(start, start + _TEXTS_AT_ONCE)
                scores = match_scores(asked.part(rows.start, rows.stop), shard.profiles.levels)
                scores *= -self._weights[0]
                if fitted is not None:
                    scores -= self._weights[2] * fitted[rows, shard.authors]
                if self._exhaustive:
                    everyone = np.tile(
                        np.arange(len(shard.authors), dtype=np.int32), (len(scores), 1)
                    )
                    cosines = np.empty_like(scores)
                    _habit_cosines(habits[rows], shard.profiles.habits, everyone, cosines)
                    scores -= self._weights[1] * cosines
                TopK(best.costs[rows], best.ids[rows]).offer(scores, shard.authors)

    def _numbered(self, batches: Iterable[Tally]) -> Iterator[tuple[Counts, Array]]:
        return ((counts, self._features.numbers(counts.keys.ravel())) for (counts,) in batches)

    def _habit_bytes(self, counts: Counts) -> Array:
        vectors = self._habits.vectors(counts)
        return np.asarray(np.rint(vectors * _BYTE_SCALE).clip(-127, 127), np.int8)


@kernel
def _habit_cosines(texts: Array, authors: Array, wanted: Array, out: Array) -> None:
    """For each `wanted[text, i]` that isn't negative."""
    for text in range(len(texts)):
        for i in range(wanted.shape[1]):
            if wanted[text, i] >= 0:
                ours, theirs, product = texts[text], authors[wanted[text, i]], np.int32(0)
                for place in range(len(ours)):
                    product = np.int32(product + np.int32(ours[place]) * np.int32(theirs[place]))
                out[text, i] = product / _BYTE_SCALE**2
