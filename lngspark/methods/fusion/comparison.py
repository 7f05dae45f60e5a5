"""What comparing a problem's two sides yields, with a cohort or without."""

import math
from collections.abc import Callable
from typing import NamedTuple

from lngspark.evidence.kind import other_kind
from lngspark.kernels.jit import Array
from lngspark.methods.verifier import Vote


class Comparison(NamedTuple):
    votes: list[Vote]
    features: Callable[[], tuple[Array, Array]]
    """Keys, and their parts in the evidence; a key may come twice. Only a report needs them."""
    atypicality: Array | None = None
    """`[known | questioned, measure]`: how unlike the cohort's writers each side is."""
    habits_and_rare_words: tuple[float, float] | None = None
    """The evidence that habits alone would give, and that rare words alone would."""

    @property
    def other_kind(self) -> tuple[float, float]:
        """Each side's log odds of being of a kind of writing that the cohort lacks."""
        if self.atypicality is None:
            return -math.inf, -math.inf
        known, questioned = other_kind(self.atypicality).tolist()
        return known, questioned

    @property
    def evidence(self) -> float:
        """Higher is more alike."""
        return sum(vote.vote * vote.weight for vote in self.votes)
