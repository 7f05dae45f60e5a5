"""What comparing a problem's two sides yields, with a cohort or without."""

from collections.abc import Callable
from typing import NamedTuple

from lngspark.kernels.jit import Array
from lngspark.methods.verifier import Vote


class Comparison(NamedTuple):
    votes: list[Vote]
    features: Callable[[], tuple[Array, Array]]
    """Keys, and their parts in the evidence; a key may come twice. Only a report needs them."""
    cohort_distance: float = 0.0
    """The lesser of the two sides'. Two texts that are both far from the cohort differ from it in
    the same ways, and so look alike whoever wrote them."""

    @property
    def evidence(self) -> float:
        """Higher is more alike."""
        return sum(vote.vote * vote.weight for vote in self.votes)
