"""What comparing a problem's two sides yields, with a cohort or without."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lngspark.evidence.calibrator import CLOSENESS_A_DEVIATION
from lngspark.evidence.searches import RIVALS, Searches
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.verifier import Vote


class Comparison(NamedTuple):
    votes: list[Vote]
    features: Callable[[], tuple[Array, Array]]
    """Keys, and their parts in the evidence; a key may come twice. Only a report needs them."""
    atypicality: Array | None = None
    """`[known | questioned, measure]`: how unlike the cohort's writers each side is."""
    rivals: Array = np.zeros(1)
    """Each impostor's evidence."""
    traits: Array = np.zeros(0, np.float32)

    @property
    def evidence(self) -> float:
        """Higher is more alike."""
        return sum(vote.vote * vote.weight for vote in self.votes)

    def search(self, pair: TextPair) -> Searches:
        """The known writer among the nearest impostors, of whose traits nothing is kept."""
        nearest = np.pad(-np.sort(-self.rivals), (0, RIVALS), "edge")[: RIVALS - 1]
        closeness = CLOSENESS_A_DEVIATION * np.append(self.evidence, nearest)
        sizes = [len(pair.questioned)], [len(self.rivals) + 1], [pair.words]
        return Searches(
            closeness[None], np.tile(self.traits, (1, RIVALS, 1)), *map(np.array, sizes)
        )
