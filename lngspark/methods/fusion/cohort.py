"""The core, one to one: a problem's two sides, compared against a model's training texts."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.calibrator import CLOSENESS_A_DEVIATION
from lngspark.evidence.kind import other_kind
from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.attribution import feature_parts
from lngspark.methods.fusion.cohort_distance import CohortDistance
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.impostors import Impostors
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.traits import traits_of
from lngspark.methods.fusion.views import count
from lngspark.methods.verifier import Vote
from lngspark.text.overlap import copies
from lngspark.text.passages import chunks, size_of
from lngspark.text.tokens import tokenise

LEAST_CHUNKS = 8
_GROUPS = 8
_REFITS_KEPT = 36
"""Writers are left out by whole groups. A case has one writer or two, so a batch of any size needs
about one refit for each group and each pair of groups."""


class Cohort(Struct, frozen=True, dict=True):
    reference: Reference
    sketches: np.ndarray
    sketch_writers: np.ndarray
    """By which a copy of a training text is recognised, and who wrote that text."""
    impostors: Impostors
    distance: CohortDistance

    @classmethod
    def fit(cls, reference: Reference, sketches: Array, sketch_writers: Array) -> Self:
        fitted = Impostors.fit(reference), CohortDistance.fit(reference).for_strangers()
        return cls(reference, sketches, sketch_writers, *fitted)

    def compare(self, known: Sequence[str], questioned: Sequence[str]) -> Comparison | None:
        """From each side's passages. None if nearly all of the cohort is by these texts' writers.

        What was learnt from a copy of these very texts would remember who wrote them. So a core is
        used that has seen nothing by the writer of such a copy.
        """
        tokens = tokenise([*known, *questioned])
        copied = self.sketch_writers[copies(self.sketches, tokens).any(axis=0)]
        groups = frozenset((copied % _GROUPS).tolist())
        impostors = self._without(groups) if groups else self.impostors
        if impostors is None:
            return None
        sides = np.array([0, len(known), len(known) + len(questioned)])
        sizes = np.array([size_of(text.strip()) for text in (*known, *questioned)])
        starts, bounds = chunks(sizes, sides, self.reference.chunk_chars)
        counts = count(tokens, self.reference.views, starts)
        return _compare(impostors, counts, bounds, self.distance.of(counts, bounds))

    @cached_property
    def _without(self) -> Callable[[frozenset[int]], Impostors | None]:
        @lru_cache(_REFITS_KEPT)
        def refit(groups: frozenset[int]) -> Impostors | None:
            rows = np.flatnonzero(~np.isin(self.reference.writers % _GROUPS, list(groups)))
            return Impostors.fit(self.reference.only(rows)) if len(rows) >= LEAST_CHUNKS else None

        return refit


def _compare(impostors: Impostors, counts: Counts, bounds: Array, atypicality: Array) -> Comparison:
    core, voters = impostors.core, impostors.core.voters
    vectors = core.represent(counts, bounds)
    known, questioned = vectors.part(0, 1), vectors.part(1, 2)
    leads, scores, divisors, rivals, means = impostors.compare(questioned, known, Pairs.every(1, 1))
    own = voters.votes(leads * core.weights)[0].tolist()
    found = zip(voters.names, own, voters.weights.tolist(), strict=True)
    votes = [Vote(name, -vote, vote, weight) for name, vote, weight in found]
    features = partial(feature_parts, core, known, questioned, scores[0], divisors[0])
    closeness = leads * core.weights.sum() * CLOSENESS_A_DEVIATION
    traits = traits_of(core, questioned.usual, means, other_kind(atypicality), closeness)
    return Comparison(votes, features, atypicality, rivals[0], traits[0])
