"""What a screening method provides.

A `Screener` turns texts into counts, which is all that an index keeps. From the listed authors'
counts it learns a `Scorer`, which makes their profiles and ranks them for each questioned text.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.searches import Searches
from lngspark.kernels.counts import Tally, add_up, pool_rows, take_rows
from lngspark.kernels.jit import Array
from lngspark.kernels.topk import TopK
from lngspark.methods.verifier import Verifier
from lngspark.reasons import Reason
from lngspark.settings import Settings
from lngspark.text.language import UNKNOWN

NOBODY = -1
_DISTANCE_BUFFER_BYTES = 32 * 2**20


class Corpus(Protocol):
    """The listed authors' texts, wherever they are."""

    @property
    def language(self) -> str: ...

    @property
    def listed(self) -> int:
        """How many authors are on the list."""

    @property
    def sample(self) -> Sample:
        """As many authors as fit in the method's `sample_chars`."""

    def fold[T](self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        """Measure every batch of texts, and combine the measurements in any order."""


class Sample(NamedTuple):
    """Known chunks in memory, in the order of their authors. It is a corpus in its own right."""

    tally: Tally
    authors: Array
    """Numbered from 0, without gaps."""
    sources: Array
    numbers: Array
    """Each of these authors' number on the list."""
    language: str
    listed: int

    @classmethod
    def of(cls, tally: Tally, authors: Array) -> Sample:
        numbers = np.unique(authors)
        return cls(tally, authors, np.arange(len(authors)), numbers, UNKNOWN, len(numbers))

    @property
    def sample(self) -> Sample:
        return self

    def fold[T](self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        return measure(self.tally)

    def only(self, rows: Array) -> Sample:
        """These rows as a list of their own, which stands for as large a part of the whole."""
        numbers, authors = np.unique(self.authors[rows], return_inverse=True)
        tally, sources = take_rows(self.tally, rows), self.sources[rows]
        listed = self.listed * len(numbers) // len(self.numbers)
        return Sample(tally, authors, sources, np.arange(len(numbers)), self.language, listed)


class Chunks(NamedTuple):
    """The counts of some texts or authors. Item i has rows `bounds[i]` to before `bounds[i + 1]`,
    which is one row unless the method has a `chunk_chars`."""

    tally: Tally
    bounds: Array


class ProfileShard(NamedTuple):
    """Some authors' profiles. Authors are numbered in the order of their names."""

    authors: Array
    profiles: Any

    def passing_over(self, own: Array, costs: Array) -> Array:
        """Makes `costs[..., text, author]` infinite where that is the text's own author."""
        places = np.searchsorted(self.authors, own).clip(max=len(self.authors) - 1)
        texts = np.flatnonzero(self.authors[places] == own)
        costs[..., texts, places[texts]] = np.inf
        return costs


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
    traits: Array | None = None
    """`[text, rank, trait]`: what else the method knows of each pair, for calibration."""

    def searches(self, chars: Array, candidates: int) -> Searches:
        traits = np.zeros((*self.authors.shape, 0)) if self.traits is None else self.traits
        return Searches(self.closeness, traits, chars, np.full(len(chars), candidates), chars)


class Scorer(ABC):
    """Ranks authors whose profiles may come in several blocks.

    A ranking may need something of the whole list first, such as a shortlist, and so take several
    passes over the blocks. With one block, a single `scan` makes them all.
    """

    passes = 1

    @abstractmethod
    def profile_bytes(self, chars: float) -> int:
        """Roughly what the profile of an author with this much text takes."""

    @abstractmethod
    def batch_size(self, block_authors: int) -> int:
        """How many questioned texts to scan at once."""

    @abstractmethod
    def profile(self, authors: Iterable[Chunks], numbers: Array) -> Any:
        """A shard's profiles, from runs of its authors' counts and their ascending numbers."""

    def together(self, shards: list[ProfileShard]) -> list[ProfileShard]:
        """These shards, in the form in which they are best searched together."""
        return shards

    @abstractmethod
    def begin(self, own: Array, top: int, authors: int) -> Any:
        """The state of a search that has seen no author yet.

        `own` has each text's own author, who is passed over as if unlisted, or NOBODY.
        """

    @abstractmethod
    def scan(
        self,
        texts: Iterable[Chunks],
        block: Sequence[ProfileShard],
        search: Any,
        passes: Container[int],
    ) -> None:
        """Update `search` with one block, in these passes."""

    @abstractmethod
    def conclude(self, search: Any) -> Ranking: ...


class NearestScorer(Scorer):
    """One distance, between profiles that are a row of an array for texts and authors alike."""

    name: str

    @abstractmethod
    def vectors(self, items: Iterable[Chunks]) -> Array: ...

    def profile(self, authors: Iterable[Chunks], numbers: Array) -> Array:
        return self.vectors(authors)

    @abstractmethod
    def distances(self, texts: Array, authors: Array) -> Array:
        """`[text, author]`"""

    def batch_size(self, block_authors: int) -> int:
        return max(256, min(2000, _DISTANCE_BUFFER_BYTES // (8 * block_authors)))

    def begin(self, own: Array, top: int, authors: int) -> tuple[Array, TopK]:
        return own, TopK.empty(len(own), top)

    def scan(
        self,
        texts: Iterable[Chunks],
        block: Sequence[ProfileShard],
        search: tuple[Array, TopK],
        passes: Container[int],
    ) -> None:
        questioned, (own, nearest) = self.vectors(texts), search
        for shard in block:
            distances = self.distances(questioned, shard.profiles)
            nearest.offer(shard.passing_over(own, distances), shard.authors)

    def conclude(self, search: tuple[Array, TopK]) -> Ranking:
        distances, authors = search[1]
        votes = [self.name], authors[:, :1], distances[:, :1], np.ones((len(authors), 1))
        return Ranking(authors, -distances, -distances, None, *votes)


@dataclass(frozen=True)
class FitContext:
    """What a scorer is fitted with, beside the listed authors' texts."""

    settings: Settings
    model: Verifier | None = None
    background: Corpus | None = None
    linking: bool = False
    """Whether the listed authors will be compared with each other."""
    trial: bool = False
    """Whether it is for a calibration's trials, which need no measure of authors' kinds."""


class Screener(Struct, frozen=True):
    """Its fields are the settings that counts depend on. An index stores them."""

    method: ClassVar[str]
    sample_chars: ClassVar[int] = 3_000_000
    """How much of the known text to learn and calibrate from."""
    cuts_copies: ClassVar[bool] = False
    """Whether it is given texts without copied passages, retweets and links. A published method
    gets them whole, as it is defined, and then a copied passage rules out a claim."""

    @classmethod
    def of(cls, settings: Settings, model: Verifier | None) -> Self:
        return cls()

    @property
    def least_chars(self) -> int:
        """A shorter text has nothing to count."""
        return 10

    @property
    def chunk_chars(self) -> int | None:
        """Long texts are cut to about this length, and short ones grouped up to it. With None,
        texts are counted whole, and all of an author's are added up."""
        return None

    @property
    def most_chars(self) -> int | None:
        """Of one author or text, no more than about this is counted."""
        return None

    def count(self, texts: Sequence[str]) -> Tally:
        raise NotImplementedError

    def count_together(self, texts: Sequence[str], groups: Array) -> Tally:
        """Row g adds up the texts from `groups[g]` to before `groups[g + 1]`."""
        return pool_rows(self.count(texts), groups)

    def learn(self, corpus: Corpus, context: FitContext) -> Scorer:
        raise NotImplementedError


def total_counts(corpus: Corpus) -> Tally:
    """One row that adds up all texts."""
    return corpus.fold(lambda tally: add_up([tally]), add_up)
