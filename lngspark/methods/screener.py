"""What a screening method provides.

A `Screener` turns texts into counts, which is all that an index keeps. From the listed authors'
counts it learns a `Scorer`, which makes their profiles and ranks them for each questioned text.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Tally, add_up, stack_tallies, take_rows
from lngspark.kernels.jit import Array
from lngspark.kernels.topk import TopK
from lngspark.methods.verifier import Verifier
from lngspark.reasons import Reason
from lngspark.settings import Settings
from lngspark.text.language import UNKNOWN

T = TypeVar("T")
SAMPLE_AUTHORS = 1000
_DISTANCE_BUFFER_BYTES = 32 * 2**20


class Corpus(Protocol):
    """The listed authors' texts, wherever they are."""

    @property
    def language(self) -> str: ...

    @property
    def listed(self) -> int:
        """How many authors are on the list."""

    @property
    def sample(self) -> "Sample":
        """It has every author, unless there are more than SAMPLE_AUTHORS."""

    def fold(self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        """Measure every batch of texts, and combine the measurements in any order."""


class Sample(NamedTuple):
    """Known passages in memory, in the order of their authors. It is a corpus in its own right."""

    tally: Tally
    authors: Array
    """Numbered from 0, without gaps."""
    sources: Array
    language: str
    listed: int

    @classmethod
    def of(cls, tally: Tally, authors: Array) -> "Sample":
        return cls(tally, authors, np.arange(len(authors)), UNKNOWN, len(set(authors)))

    @property
    def sample(self) -> "Sample":
        return self

    def fold(self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        return measure(self.tally)

    def only(self, rows: Array) -> "Sample":
        authors = np.unique(self.authors[rows], return_inverse=True)[1]
        return self._replace(
            tally=take_rows(self.tally, rows), authors=authors, sources=self.sources[rows]
        )

    def beside(self, others: "Sample") -> "Sample":
        return self._replace(
            tally=stack_tallies([self.tally, others.tally]),
            authors=np.append(self.authors, others.authors + self.authors.max() + 1),
            sources=np.append(self.sources, others.sources + self.sources.max() + 1),
        )


class ProfileShard(NamedTuple):
    """Some authors' profiles. Authors are numbered in the order of their names."""

    authors: Array
    profiles: Any


class Ranking(NamedTuple):
    """For each text, its best candidates and the votes behind them."""

    authors: Array
    scores: Array
    closeness: Array
    """For calibration: like `scores`, but unbounded, so that margins never saturate."""
    rejections: list[Reason | None] | None
    """Why the method's own rule, if it has one, won't name its first candidate."""
    models: Sequence[str]
    voted_for: Array
    distances: Array
    weights: Array


class Scorer(ABC):
    """Ranks authors whose profiles may come in several blocks.

    A first pass over the blocks retrieves what a ranking needs from the whole list (the nearest
    authors, or a shortlist), and a second reranks. With one block, a single `scan` does both.
    """

    profile_bytes: int
    """Roughly what one author's profile takes."""
    pairwise = True
    """Whether an author's closeness to a text is the same whoever else is on the list."""

    @abstractmethod
    def batch_size(self, block_authors: int) -> int:
        """How many questioned texts to scan at once."""

    @abstractmethod
    def profile(self, authors: Iterable[Tally]) -> Any:
        """A shard's profiles, from runs of pooled counts with a row per author."""

    @abstractmethod
    def begin(self, texts: int, top: int, authors: int) -> Any:
        """The state of a search that has seen no author yet."""

    @abstractmethod
    def scan(
        self,
        texts: Iterable[Tally],
        block: Sequence[ProfileShard],
        search: Any,
        retrieve: bool,
        rerank: bool,
    ) -> None:
        """Update `search` with one block."""

    @abstractmethod
    def conclude(self, search: Any) -> Ranking: ...


class NearestScorer(Scorer):
    """One distance, between profiles that are a row of an array for texts and authors alike."""

    name: str

    @abstractmethod
    def distances(self, texts: Array, authors: Array) -> Array:
        """`[text, author]`"""

    def batch_size(self, block_authors: int) -> int:
        return max(256, min(2000, _DISTANCE_BUFFER_BYTES // (8 * block_authors)))

    def begin(self, texts: int, top: int, authors: int) -> TopK:
        return TopK.empty(texts, top)

    def scan(
        self,
        texts: Iterable[Tally],
        block: Sequence[ProfileShard],
        search: TopK,
        retrieve: bool,
        rerank: bool,
    ) -> None:
        if rerank:
            questioned = self.profile(texts)
            for shard in block:
                search.offer(self.distances(questioned, shard.profiles), shard.authors)

    def conclude(self, search: TopK) -> Ranking:
        distances, authors = search
        votes = [self.name], authors[:, :1], distances[:, :1], np.ones((len(authors), 1))
        return Ranking(authors, -distances, -distances, None, *votes)


class LinkCheck(Protocol):
    def traits(self, accounts: Tally) -> Array: ...

    def confounded(self, first: Array, second: Array) -> bool:
        """From two accounts' traits: might their likeness be only a shared topic?"""


@dataclass(frozen=True)
class FitContext:
    """What a scorer is fitted with, beside the listed authors' texts."""

    settings: Settings
    model: Verifier | None = None
    background: Corpus | None = None


class Screener(Struct, frozen=True):
    """Its fields are the settings that counts depend on. An index stores them."""

    method: ClassVar[str]
    passage_chars: ClassVar[int | None] = None
    """Known texts are counted in passages of about this length, or whole."""
    sample_passages: ClassVar[int] = 1000
    """How many passages to learn and calibrate from."""

    @classmethod
    def of(cls, settings: Settings, model: Verifier | None) -> Self:
        return cls()

    @property
    def least_chars(self) -> int:
        """A shorter text has nothing to count."""
        return 10

    def count(self, texts: Sequence[str]) -> Tally:
        raise NotImplementedError

    def learn(self, corpus: Corpus, context: FitContext) -> Scorer:
        raise NotImplementedError

    def learn_for_links(self, corpus: Corpus, accounts: Tally, context: FitContext) -> Scorer:
        """`accounts` is the pooled counts of a sample of the authors."""
        return self.learn(corpus, context)

    def topic_check(self, accounts: Tally) -> LinkCheck | None:
        """None for a method that can't tell topic from style."""
        return None


def total_counts(corpus: Corpus) -> Tally:
    """One row that adds up all texts."""
    return corpus.fold(lambda tally: add_up([tally]), add_up)
