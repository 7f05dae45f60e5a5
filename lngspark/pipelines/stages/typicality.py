"""How unlike a population's writers each listed author is."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.engine import Shards, one_thread
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.cohort_distance import FOLDS, CohortDistance
from lngspark.methods.fusion.screener import FusionScreener
from lngspark.methods.screener import FitContext, Sample
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.passages import author_chunks


def among_themselves(
    authors: Authors,
    passages: Shards[pa.Table],
    sample: Sample,
    screener: FusionScreener,
    context: FitContext,
) -> Array:
    """`[author, measure]`, each against a sample of the others and any background.
    `passages` is `authors.together`."""
    reference = screener.population(sample, context)
    numbers = np.append(sample.numbers[sample.authors], reference.writers[len(sample.authors) :])
    with one_thread():
        folds = CohortDistance.by_folds(reference, numbers)
    shared = authors.engine.share((folds[:FOLDS], authors.names))

    def measure(table: pa.Table) -> Iterator[tuple[Array, Array]]:
        distances, names = shared.value
        numbers = pc.index_in(table["author"], names).to_numpy()
        for fold in np.unique(numbers % FOLDS):
            own = numbers % FOLDS == fold
            counted = author_chunks(table.filter(own), screener)
            found = [distances[fold].of(tally[0], bounds) for tally, bounds in counted]
            yield np.unique(numbers[own]), np.concatenate(found)

    parts = passages.flat_map(measure).collect("Scoring")
    numbers, measures = map(np.concatenate, zip(*parts, strict=True))
    return np.asarray(measures[np.argsort(numbers)])
