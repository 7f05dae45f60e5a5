"""What comparing a problem's two sides yields, with a background or without."""

from collections.abc import Callable
from typing import NamedTuple

from lngspark.kernels.jit import Array
from lngspark.methods.verifier import Vote


class Comparison(NamedTuple):
    votes: list[Vote]
    features: Callable[[], tuple[Array, Array]]
    """Fingerprints, and each one's part in the views' votes. Only a report needs them."""
    strangeness: float = 0.0
    """How unlike the cohort both sides are. Two strangers to it look alike for that alone."""

    @property
    def evidence(self) -> float:
        """Higher is more alike."""
        return sum(vote.vote * vote.weight for vote in self.votes)
