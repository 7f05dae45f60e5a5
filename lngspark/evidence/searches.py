"""What a calibrator is told: a text, its candidate, and who else is near it.

The rivals are a list's other authors, or in a single case, a model's impostors.
"""

from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array

RIVALS = 10
"""A neighbourhood is this many best candidates."""
TRAITS = 8
HABITS, TYPING, COMMON, TEXT_USUAL, TEXT_KIND, AUTHOR_USUAL, AUTHOR_SHARED, AUTHOR_KIND = range(
    TRAITS
)
"""What a method may know of a pair.

HABITS         its closeness in features that can hold no name
TYPING         how far its closeness in capitals, marks and spacing exceeds that in words
COMMON         its closeness in common features
_USUAL         how near a side is to everyone
AUTHOR_SHARED  how much of the author's rare features others use
_KIND          log g, the log odds that a side is of a kind of writing that the reference lacks. A
               text that was not measured is taken to be of its candidate's kind
"""
_TRIALS_A_WRITER = 3


class Searches(NamedTuple):
    """For each of some texts, the candidate in question and then its nearest rivals."""

    closeness: Array
    """`[text, rank]`"""
    traits: Array
    """`[text, rank, trait]`, with all traits or none."""
    chars: Array
    candidates: Array
    """How many authors each text was compared with."""
    sizes: Array
    """The amount of text on which the comparison rests, in any one unit."""

    @classmethod
    def join(cls, parts: list[Searches]) -> Searches:
        width = min(part.closeness.shape[1] for part in parts)
        narrowed = ((p.closeness[:, :width], p.traits[:, :width], *p[2:]) for p in parts)
        return cls(*map(np.concatenate, zip(*narrowed, strict=True)))

    @property
    def has_traits(self) -> bool:
        return bool(self.traits.shape[2])

    @property
    def log_g(self) -> Array:
        """`[text, rank, author | text]`"""
        if not self.has_traits:
            return np.full((*self.closeness.shape, 2), -np.inf)
        return self.traits[..., [AUTHOR_KIND, TEXT_KIND]].astype(float)

    def take(self, rows: Array) -> Searches:
        return Searches(*(column[rows] for column in self))

    def at_ranks(self, ranks: Array) -> Searches:
        """With these candidates of each text, by `[text, place]`."""
        texts = np.arange(len(self.chars))[:, None]
        return self._replace(
            closeness=self.closeness[texts, ranks], traits=self.traits[texts, ranks]
        )

    def with_whole_authors(self) -> Searches:
        """For a list's target trials, whose first candidate has lost a source and seems atypical
        for that alone. The second candidate's typicality stands in for theirs."""
        traits = self.traits.copy()
        traits[:, 0, AUTHOR_USUAL:] = traits[:, 1, AUTHOR_USUAL:]
        return self._replace(traits=traits)


class Trials(NamedTuple):
    """Searches whose truth is known."""

    searches: Searches
    writers: Array
    """Each text's."""
    right: Array
    """Whether the candidate is that writer."""
    shortened: Array
    """Whether a trial is another one again, with less text."""

    @classmethod
    def of(cls, searches: Searches, writers: Array, right: Array) -> Trials:
        return cls(searches, writers, right, np.zeros(len(right), bool))

    @classmethod
    def join(cls, parts: list[Trials]) -> Trials:
        searches, *rest = zip(*parts, strict=True)
        return cls(Searches.join(list(searches)), *map(np.concatenate, rest))

    def take(self, rows: Array) -> Trials:
        return Trials(self.searches.take(rows), *(column[rows] for column in self[1:]))

    @property
    def independent(self) -> int:
        """Many trials about one person are worth only a few."""
        each = np.unique(self.writers[~self.shortened], return_counts=True)[1]
        return int(np.minimum(each, _TRIALS_A_WRITER).sum())
