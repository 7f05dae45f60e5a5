"""The core that `verify`, `screen` and `link` share, from counts of chunks to a pair's evidence.

learn      learning.py                 from a reference population
represent  levels.py, vectors.py       any text, questioned or known
enrol      pairs.py, scoring.py        make known authors ready to be compared
retrieve   retrieval.py                find a text's nearest authors
compare    pairs.py, scoring.py        each channel's part of the evidence
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.embedding import Embedding
from lngspark.methods.fusion.features import FeatureTable
from lngspark.methods.fusion.levels import levels_of
from lngspark.methods.fusion.pairs import Matches, Pairs, Profiles, cosines
from lngspark.methods.fusion.parameters import Parameters
from lngspark.methods.fusion.retrieval import retrieval_costs
from lngspark.methods.fusion.scoring import Moments, Voters, channel_weights, saturated
from lngspark.methods.fusion.vectors import Vectors, represent

NOT_IN_REFERENCE = -1
_PAIRS_PROBED_AT_ONCE = 2**17


class Enrolled(NamedTuple):
    """Authors' profiles, with how strangers' texts score against each: `[author, channel]`."""

    profiles: Profiles
    means: Array
    deviations: Array

    @classmethod
    def join(cls, parts: Sequence[Enrolled], order: Array) -> Enrolled:
        """Their authors end to end, and then in this order, which leaves a single part as it is."""
        if len(parts) == 1:
            return parts[0]
        profiles, *standards = zip(*parts, strict=True)
        return cls(
            Profiles.join(profiles, order), *(np.concatenate(own)[order] for own in standards)
        )


class Probes(Struct, frozen=True):
    """Chunks of the reference, by which every author's cosines are standardised."""

    vectors: Vectors
    writers: np.ndarray

    def moments(self, authors: Vectors, writers: Array, table: FeatureTable) -> Moments:
        """A few authors at a time, since every pair has a cosine for each channel."""
        parts, step = [], max(1, _PAIRS_PROBED_AT_ONCE // len(self.writers))
        for start in range(0, authors.rows, step):
            own = writers[start : start + step]
            profiles = Profiles.of(authors.part(start, start + len(own)), len(table.keys))
            found = cosines(self.vectors, profiles, Pairs.every(len(self.writers), len(own)), table)
            by_others = self.writers[:, None] != own
            parts.append(Moments.of(found.reshape(*by_others.shape, -1), by_others))
        return Moments(*map(np.concatenate, zip(*parts, strict=True)))


class Core(Struct, frozen=True, dict=True):
    parameters: Parameters
    views: tuple[str, ...]
    regimes: np.ndarray
    """The share that each column of the parameters' weights has here."""
    table: FeatureTable
    embedding: Embedding
    mean_profile: np.ndarray
    """Of the reference's writers, each with unit length in every channel."""
    probes: Probes
    variances: np.ndarray
    """Of each channel's cosine between strangers."""

    def represent(self, chunks: Counts, bounds: Array) -> Vectors:
        """Text or author i has the chunks from `bounds[i]` to before `bounds[i + 1]`."""
        levels = levels_of(chunks, bounds, self.parameters)
        return represent(levels, self.table, self.embedding, self.mean_profile, len(self.weights))

    def enrol(self, authors: Vectors, writers: Array) -> Enrolled:
        """`writers` has each author's number in the reference, or NOT_IN_REFERENCE."""
        profiles = Profiles.of(authors, len(self.table.keys))
        moments = self.probes.moments(authors, writers, self.table)
        return Enrolled(profiles, *moments.standards(self.variances, self.parameters))

    def retrieve(self, texts: Vectors, enrolled: Enrolled) -> Array:
        """`[text, author]`, lowest for the nearest."""
        return retrieval_costs(texts, *enrolled, self.parameters.retrieval_weight)

    def scores(
        self, texts: Vectors, enrolled: Enrolled, pairs: Pairs, matches: Matches | None = None
    ) -> Array:
        """`[pair, channel]`, standardised and saturated. Their sum by `weights` is the evidence."""
        standard = self.standard_scores(texts, enrolled, pairs, matches)
        return saturated(standard, self.parameters.knee)

    def standard_scores(
        self, texts: Vectors, enrolled: Enrolled, pairs: Pairs, matches: Matches | None = None
    ) -> Array:
        """Give the pairs' `matches` if they are at hand."""
        found = cosines(texts, enrolled.profiles, pairs, self.table, matches)
        found -= enrolled.means.take(pairs.authors, axis=0)
        found /= enrolled.deviations.take(pairs.authors, axis=0)
        return found

    @cached_property
    def weights(self) -> Array:
        return channel_weights(self.views, self.regimes, self.parameters)

    @cached_property
    def voters(self) -> Voters:
        return Voters.of(self.views, self.weights)
