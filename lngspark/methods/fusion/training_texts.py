"""A model's training texts as counts, from which any fold's cohort can be fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.execution.engine import Engine
from lngspark.kernels.counts import Counts, join_rows
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.parameters import CHUNK_CHARS, MODEL_VIEWS
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.views import count
from lngspark.text.left_out import retweets_and_links, without
from lngspark.text.overlap import sketch
from lngspark.text.passages import passages
from lngspark.text.tokens import tokenise

MOST_TEXTS = 2600
_SKETCHED_CHARS = 100_000


class TrainingTexts(NamedTuple):
    reference: Reference
    texts: Array
    """The text that each of the reference's chunks is from."""
    sketches: Array
    writers: Array
    """Each text's."""

    @classmethod
    def of(
        cls, texts: Sequence[str], writers: Array, sources: Array, engine: Engine
    ) -> TrainingTexts:
        """The texts must be in the order of their writers, and then of their sources."""
        most_chars = CHUNK_CHARS * max(1, MOST_TEXTS // len(texts))
        counts, sketches = zip(*engine.run_each(_count, most_chars, texts, "Counting"), strict=True)
        owners = np.repeat(np.arange(len(texts)), [own.rows for own in counts])
        writers, joined = np.unique(writers, return_inverse=True)[1], Counts(*join_rows(counts))
        reference = Reference(MODEL_VIEWS, CHUNK_CHARS, joined, writers[owners], sources[owners])
        return cls(reference, owners, np.array(sketches), writers)

    def cohort(self, kept: Array) -> Cohort:
        """Of the texts in this mask."""
        reference = self.reference.only(np.flatnonzero(kept[self.texts]))
        writers = np.unique(self.writers[kept], return_inverse=True)[1]
        return Cohort.fit(reference, self.sketches[kept], writers)


def _count(most_chars: int, text: str) -> tuple[Counts, Array]:
    text = without(text, retweets_and_links(text))
    counts = count(tokenise(passages(text, CHUNK_CHARS, most_chars)), MODEL_VIEWS)
    return counts, sketch(tokenise([text[:_SKETCHED_CHARS]]))
