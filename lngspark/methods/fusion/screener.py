"""Screening and linking by fusion: the core, one to many and many to many."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import batched
from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from lngspark.errors import InputError
from lngspark.evidence.kind import other_kind
from lngspark.evidence.searches import TRAITS
from lngspark.kernels.counts import Tally
from lngspark.kernels.jit import Array
from lngspark.kernels.topk import TopK
from lngspark.methods.fusion.cohort import LEAST_CHUNKS
from lngspark.methods.fusion.cohort_distance import CohortDistance
from lngspark.methods.fusion.core import NOT_IN_REFERENCE, Core, Enrolled
from lngspark.methods.fusion.learning import learn
from lngspark.methods.fusion.pairs import Matches, Pairs, matches_of
from lngspark.methods.fusion.parameters import CHUNK_CHARS, DEFAULT_VIEWS, MOST_CHUNKS
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.retrieval import discounted, uses_in
from lngspark.methods.fusion.scoring import standard_score
from lngspark.methods.fusion.traits import traits_of
from lngspark.methods.fusion.vectors import Vectors
from lngspark.methods.fusion.verifier import FusionVerifier
from lngspark.methods.fusion.views import NUMBERS, count, in_views
from lngspark.methods.screener import (
    Chunks,
    Corpus,
    FitContext,
    ProfileShard,
    Ranking,
    Sample,
    Scorer,
    Screener,
)
from lngspark.methods.verifier import Verifier
from lngspark.settings import Settings
from lngspark.text.tokens import tokenise

_RETRIEVE, _COUNT_USES, _RERANK = range(3)
_RUNS_AT_ONCE = 12
_TEXTS_AT_ONCE = 128
_TEXTS_AT_ONCE_WITH_ALL = 8
_COLUMNS_A_BYTE, _FREQUENT_A_CHARACTER = 6, 0.4
_SPARSE_BYTES_A_CHARACTER = 1.2
_MOST_SPARSE_BYTES = 500_000


class FusionScreener(Screener, frozen=True):
    """The defaults are for a format 1 index, which names neither."""

    method: ClassVar[str] = "fusion"
    cuts_copies: ClassVar[bool] = True
    sample_chars: ClassVar[int] = 3600 * CHUNK_CHARS
    views: tuple[str, ...] = ("words", "word pairs", "affixes", "patterns")
    chunk: int = CHUNK_CHARS

    def __post_init__(self) -> None:
        if not self.views or not set(self.views) <= set(NUMBERS) or self.chunk < 1:
            raise ValueError("unknown views")

    @classmethod
    def of(cls, settings: Settings, model: Verifier | None) -> Self:
        """A model has only counts, so the texts beside it are counted as it was."""
        if isinstance(model, FusionVerifier):
            reference = model.reference_for(None)
            current = set(DEFAULT_VIEWS) <= set(reference.views)
            return cls(DEFAULT_VIEWS if current else reference.views, reference.chunk_chars)
        return cls(DEFAULT_VIEWS, CHUNK_CHARS)

    @property
    def chunk_chars(self) -> int:
        return self.chunk

    @property
    def most_chars(self) -> int:
        return MOST_CHUNKS * self.chunk

    def count(self, texts: Sequence[str]) -> Tally:
        return (count(tokenise(texts), self.views),)

    def count_together(self, texts: Sequence[str], groups: Array) -> Tally:
        return (count(tokenise(texts), self.views, groups),)

    def learn(self, corpus: Corpus, context: FitContext) -> Scorer:
        """A background's and a model's writers join the listed ones in the reference."""
        sample, others = corpus.sample, self.others(corpus.language, context)
        own = replace(self.reference(sample), listed=len(sample.numbers), linking=context.linking)
        reference, distance = own.beside(others) if others else own, None
        if reference.counts.rows >= LEAST_CHUNKS and not context.trial:
            rest = reference.writers[len(sample.authors) :]
            numbers = np.append(sample.numbers[sample.authors], rest)
            distance = CohortDistance.fit(reference, numbers)
        core = learn(reference, authors=corpus.listed)[0]
        return _FusionScorer(core, distance, sample.numbers, context.settings)

    def others(self, language: str, context: FitContext) -> Reference | None:
        found = [self.reference(context.background.sample)] if context.background else []
        if isinstance(context.model, FusionVerifier):
            stored = context.model.reference_for(language)
            if not set(self.views) <= set(stored.views):
                raise InputError("The model lacks features that the index has. Train it again.")
            found.append(
                replace(stored, views=self.views, counts=in_views(stored.counts, *self.views))
            )
        return reduce(Reference.beside, found) if found else None

    def reference(self, sample: Sample) -> Reference:
        return Reference(self.views, self.chunk, sample.tally[0], sample.authors, sample.sources)


class _Profiles(NamedTuple):
    enrolled: Enrolled
    log_g: Array
    """Each author's log odds of being of another kind than the rest."""


@dataclass
class _Search:
    own: Array
    nearest: TopK
    """By the retrieval score."""
    best: TopK
    favourites: list[TopK]
    """Each voter's."""
    traits: Array
    """Of the pairs in `best`."""
    uses: dict[int, Array]
    """Of the texts' sparse features by their nearest authors, under each part's first text."""

    def part(self, start: int, count: int) -> _Search:
        """A view, through which these texts' state is changed."""
        texts = slice(start, start + count)
        nearest, best, *rest = (k.rows(texts) for k in (self.nearest, self.best, *self.favourites))
        return _Search(self.own[texts], nearest, best, rest, self.traits[texts], self.uses)


class _FusionScorer(Scorer):
    passes = 3

    def __init__(
        self, core: Core, distance: CohortDistance | None, sampled: Array, settings: Settings
    ) -> None:
        """`sampled` has the list's number for each of the reference's first writers."""
        self._core, self._distance, self._sampled = core, distance, sampled
        self._shortlist = None if settings.exhaustive else settings.shortlist

    def profile_bytes(self, chars: float) -> int:
        columns = len(self._core.table.keys)
        frequent = columns // _COLUMNS_A_BYTE + min(columns, _FREQUENT_A_CHARACTER * chars)
        return int(frequent + min(_SPARSE_BYTES_A_CHARACTER * chars, _MOST_SPARSE_BYTES)) + 1000

    def batch_size(self, block_authors: int) -> int:
        return 1000

    def profile(self, authors: Iterable[Chunks], numbers: Array) -> _Profiles:
        """A few runs are enrolled at a time, since vectors are far larger than profiles."""
        places = np.searchsorted(self._sampled, numbers).clip(max=len(self._sampled) - 1)
        writers = np.where(self._sampled[places] == numbers, places, NOT_IN_REFERENCE)
        parts, log_g, done = [], np.full(len(numbers), -np.inf), 0
        for some in batched(authors, _RUNS_AT_ONCE, strict=False):
            vectors, first = [], done
            for (counts, *_), bounds in some:
                own, done = slice(done, done + len(bounds) - 1), done + len(bounds) - 1
                vectors.append(self._core.represent(counts, bounds))
                if self._distance:
                    log_g[own] = other_kind(self._distance.of(counts, bounds, numbers[own]))
            parts.append(self._core.enrol(Vectors.join(vectors), writers[first:done]))
        return _Profiles(Enrolled.join(parts, np.arange(done)), log_g)

    def together(self, shards: list[ProfileShard]) -> list[ProfileShard]:
        """One shard, since each of a text's features is looked up in every inverted index."""
        order = np.argsort(authors := np.concatenate([shard.authors for shard in shards]))
        enrolled, log_g = zip(*(shard.profiles for shard in shards), strict=True)
        profiles = _Profiles(Enrolled.join(enrolled, order), np.concatenate(log_g)[order])
        return [ProfileShard(authors[order], profiles)]

    def begin(self, own: Array, top: int, authors: int) -> _Search:
        nearest = max(top, self._shortlist or 0, self._core.parameters.neighbours)
        favourites = [TopK.empty(len(own), 1) for _ in self._core.voters.names]
        kept = TopK.empty(len(own), min(nearest, authors))
        traits = np.zeros((len(own), top, TRAITS), np.float32)
        return _Search(own, kept, TopK.empty(len(own), top), favourites, traits, {})

    def scan(
        self,
        texts: Iterable[Chunks],
        block: Sequence[ProfileShard],
        search: _Search,
        passes: Container[int],
    ) -> None:
        # The parts must be the same for every block, since `uses` is kept by part.
        step, done = _TEXTS_AT_ONCE if self._shortlist else _TEXTS_AT_ONCE_WITH_ALL, 0
        for tally, bounds in texts:
            vectors = self._core.represent(tally[0], bounds)
            for start in range(0, vectors.rows, step):
                part = vectors.part(start, start + step)
                uses = search.uses.setdefault(
                    done + start, np.zeros(len(part.sparse.ids), np.uint8)
                )
                self._scan(part, block, search.part(done + start, part.rows), uses, passes)
            done += vectors.rows

    def conclude(self, search: _Search) -> Ranking:
        voters, (costs, authors) = self._core.voters, search.best
        distances, favourites = (np.hstack(own) for own in zip(*search.favourites, strict=True))
        weights = np.tile(voters.weights, (len(authors), 1))
        closeness = -costs / float(self._core.weights.sum())
        scores = standard_score(closeness, self._core.parameters.knee)
        votes = voters.names, favourites, distances, weights
        return Ranking(authors, scores, closeness, None, *votes, search.traits)

    def _scan(
        self,
        texts: Vectors,
        block: Sequence[ProfileShard],
        search: _Search,
        uses: Array,
        passes: Container[int],
    ) -> None:
        core, top = self._core, search.best.ids.shape[1]
        neighbours = core.parameters.neighbours

        @cache  # By default the neighbours are the shortlist, and one look-up serves both.
        def nearest(number: int, count: int | None) -> tuple[Pairs, Matches]:
            shard = block[number]
            ids = search.nearest.ids[:, :count] if count else shard.authors
            pairs = _among(shard, ids, search.own)
            return pairs, matches_of(texts, shard.profiles.enrolled.profiles, pairs)

        for shard in block if _RETRIEVE in passes else ():
            costs = shard.passing_over(search.own, core.retrieve(texts, shard.profiles.enrolled))
            search.nearest.offer(costs, shard.authors)
        for number in range(len(block)) if _COUNT_USES in passes else ():
            uses += uses_in(texts, nearest(number, neighbours)[1])
        if _RERANK not in passes:
            return
        weighed = discounted(texts, uses, neighbours)
        for number, shard in enumerate(block):
            pairs, matches = nearest(number, self._shortlist and max(top, self._shortlist))
            enrolled, log_g = shard.profiles
            scores = core.scores(weighed, enrolled, pairs, matches)
            parts, authors = scores * core.weights, shard.authors[pairs.authors]
            origins = search.best.offer_each(pairs.offsets, -parts.sum(axis=1), authors)
            earlier, new = (-1 - origins).clip(0)[..., None], origins[origins >= 0]
            search.traits[:] = np.take_along_axis(search.traits, earlier, axis=1)
            search.traits[origins >= 0] = traits_of(
                core,
                texts.usual[pairs.texts[new]],
                enrolled.means[pairs.authors[new]],
                log_g[pairs.authors[new], None],
                scores[new],
            )
            for best, votes in zip(search.favourites, core.voters.votes(parts).T, strict=True):
                best.offer_each(pairs.offsets, -votes, authors)


def _among(shard: ProfileShard, candidates: Array, own: Array) -> Pairs:
    """Each text with those of its candidates who are in the shard, and did not write it."""
    places = np.full(shard.authors[-1] + 2, -1, np.int32)
    places[shard.authors] = np.arange(len(shard.authors))
    wanted = places[np.minimum(candidates, len(places) - 1)]
    return Pairs.where(np.where(candidates == own[:, None], -1, wanted))
