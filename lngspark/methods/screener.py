"""What a screening method provides.

A `Screener` turns texts into counts, which is all that an index keeps. From the listed authors'
counts it learns a `Scorer`, which makes their profiles and ranks them for each questioned text.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

from msgspec import Struct

from lngspark.jit import Array
from lngspark.methods.verifier import Verifier
from lngspark.profiles.counts import Tally, stack_tallies
from lngspark.settings import Settings

T = TypeVar("T")


class Corpus(Protocol):
    """The listed authors' texts, wherever they are."""

    @property
    def language(self) -> str: ...

    def fold(self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        """Measure every batch of texts, and combine the measurements in any order."""


class Piece(NamedTuple):
    """Some authors' profiles. Authors are numbered in the order of their names."""

    authors: Array
    profiles: Any


class Ranking(NamedTuple):
    """For each text, its best candidates and the votes behind them."""

    authors: Array
    scores: Array
    closeness: Array
    """Like `scores`, but free of any ceiling, for calibration to measure a lead by."""
    rejections: list[str | None]
    """Why the method's own rule won't name its first candidate."""
    models: Sequence[str]
    voted_for: Array
    distances: Array
    weights: Array


class Scorer(ABC):
    """Ranks authors whose profiles may come in several blocks.

    Every block is first surveyed for what a ranking needs to know of all authors (the nearest, or
    a shortlist), and then ranked. With one block, a single `scan` does both.
    """

    profile_bytes: int
    """Roughly what one author's profile takes."""

    @abstractmethod
    def batch_size(self, block_authors: int) -> int:
        """How many questioned texts to scan at once."""

    @abstractmethod
    def profile(self, authors: Iterable[Tally]) -> Any:
        """The profiles for a piece, from runs of pooled counts with a row per author."""

    @abstractmethod
    def begin(self, texts: int, top: int) -> Any:
        """The state of a search that has seen no author yet."""

    @abstractmethod
    def scan(
        self, texts: Iterable[Tally], block: Sequence[Piece], search: Any, survey: bool, rank: bool
    ) -> None:
        """Update `search` with one block."""

    @abstractmethod
    def conclude(self, search: Any) -> Ranking: ...


@dataclass(frozen=True)
class Guidance:
    """What a user may add to the listed authors' texts."""

    settings: Settings
    model: Verifier | None = None
    background: Corpus | None = None


class Screener(Struct, frozen=True):
    """Its fields are the settings that counts depend on. An index stores them."""

    method: ClassVar[str]
    passage_chars: ClassVar[int | None] = None
    """Known texts are counted in passages of about this length, or whole."""

    @classmethod
    def of(cls, settings: Settings, model: Verifier | None) -> Self:
        return cls()

    @property
    def least_chars(self) -> int:
        """A shorter text has nothing to count."""
        return 10

    def count(self, texts: Sequence[str]) -> Tally:
        raise NotImplementedError

    def learn(self, corpus: Corpus, guidance: Guidance) -> Scorer:
        raise NotImplementedError


def total_counts(corpus: Corpus) -> Tally:
    """One row that adds up all texts."""

    def add(tallies: list[Tally]) -> Tally:
        return tuple(counts.pool_all() for counts in stack_tallies(tallies))

    return corpus.fold(lambda tally: add([tally]), add)
