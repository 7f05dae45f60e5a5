"""The core, one to one: a problem's two sides, compared against a model's training texts."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.attribution import feature_parts
from lngspark.methods.fusion.cohort_distance import CohortDistance
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.core import NOT_IN_REFERENCE, Core
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.views import count
from lngspark.methods.verifier import Vote
from lngspark.text.overlap import copies
from lngspark.text.passages import chunks
from lngspark.text.tokens import tokenise

LEAST_CHUNKS = 8
_DISTANCE_CANDIDATES = 4000
_GROUPS = 8
"""Writers are left out by whole groups, so that a batch of any size needs only a few refits."""


class Cohort(Struct, frozen=True, dict=True):
    reference: Reference
    sketches: np.ndarray
    sketch_writers: np.ndarray
    """By which a copy of a training text is recognised, and who wrote that text."""
    core: Core
    distance: CohortDistance

    @classmethod
    def fit(cls, reference: Reference, sketches: Array, sketch_writers: Array) -> Self:
        core = Core.fit(reference)
        distance = CohortDistance.fit(
            reference.counts, np.sort(core.table.keys[:_DISTANCE_CANDIDATES])
        )
        return cls(reference, sketches, sketch_writers, core, distance)

    def compare(self, known: Sequence[str], questioned: Sequence[str]) -> Comparison | None:
        """From each side's passages. None if nearly all of the cohort is by these texts' writers.

        What was learnt from a copy of these very texts would remember who wrote them. So a core is
        used that has seen nothing by the writer of such a copy.
        """
        tokens = tokenise([*known, *questioned])
        copied = self.sketch_writers[copies(self.sketches, tokens).any(axis=0)]
        core = self._without(frozenset((copied % _GROUPS).tolist()))
        if core is None:
            return None
        sides = np.array([0, len(known), len(known) + len(questioned)])
        starts, bounds = chunks(np.diff(tokens.code_bounds), sides, self.reference.chunk_chars)
        counts = count(tokens, core.views, starts)
        distances = np.split(self.distance.of(counts), bounds[1:2])
        return _compare(core, counts, bounds, float(min(map(np.mean, distances))))

    def _without(self, groups: frozenset[int]) -> Core | None:
        if groups not in self._cores:
            rows = np.flatnonzero(~np.isin(self.reference.writers % _GROUPS, list(groups)))
            enough = len(rows) >= LEAST_CHUNKS
            self._cores[groups] = Core.fit(self.reference.only(rows)) if enough else None
        return self._cores[groups]

    @cached_property
    def _cores(self) -> dict[frozenset[int], Core | None]:
        return {frozenset(): self.core}


def _compare(core: Core, counts: Counts, bounds: Array, distance: float) -> Comparison:
    vectors = core.represent(counts, bounds)
    known, questioned = vectors.part(0, 1), vectors.part(1, 2)
    enrolled = core.enrol(known, np.array([NOT_IN_REFERENCE]))
    scores = core.standard_scores(questioned, enrolled, Pairs.every(1, 1))
    (usual, (spread,)), voters = core.among_impostors(questioned), core.voters
    leads = voters.votes(core.weigh(scores) - usual * core.weights)[0].tolist()
    found = zip(voters.names, leads, (voters.weights / spread).tolist(), strict=True)
    votes = [Vote(name, -vote, vote, weight) for name, vote, weight in found]
    divisors = enrolled.deviations[0] * spread
    features = partial(feature_parts, core, known, questioned, scores[0], divisors)
    return Comparison(votes, features, distance)
