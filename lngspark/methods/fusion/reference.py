"""The reference population: the counts from which everything is learnt."""

from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.counts import Counts, join_rows
from lngspark.kernels.jit import Array


class Reference(Struct, frozen=True):
    """A row per chunk of text, in the order of their writers and then of their sources."""

    views: tuple[str, ...]
    chunk_chars: int
    counts: Counts
    writers: np.ndarray
    """Numbered from 0, without gaps."""
    sources: np.ndarray
    """Equal for chunks of one text, book or thread, which are no independent samples."""
    listed: int = 0
    """How many of the first writers are on a list. A model's reference has none."""
    linking: bool = False
    """Whether those will be compared with each other."""

    @property
    def bounds(self) -> Array:
        """Where each writer's chunks start, and where the last one's end."""
        return np.append(np.flatnonzero(np.diff(self.writers, prepend=-1)), len(self.writers))

    def only(self, rows: Array) -> Self:
        """`rows` must ascend."""
        writers = np.unique(self.writers[rows], return_inverse=True)[1]
        counts = self.counts.take(rows)
        return replace(self, counts=counts, writers=writers, sources=self.sources[rows])

    def beside(self, others: Reference) -> Self:
        """With other writers after these, counted in the same views."""
        return replace(
            self,
            counts=Counts(*join_rows([self.counts, others.counts])),
            writers=np.append(self.writers, others.writers + self.writers[-1] + 1),
            sources=np.append(self.sources, others.sources + self.sources.max() + 1),
        )
