"""Calibrating a screening on the listed authors' own texts, for any method."""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from lngspark.evidence.open_set import LEAST_NON_TARGETS, LEAST_TARGETS, RIVALS, OpenSetCalibrator
from lngspark.execution.engine import Engine
from lngspark.kernels.counts import pool_rows, take_rows
from lngspark.kernels.jit import Array
from lngspark.methods.screener import FitContext, ProfileShard, Sample, Screener
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.gallery import Gallery
from lngspark.pipelines.stages.passages import runs

_FOLDS = 10
_LEAST_AUTHORS = 5
_MOST_PROBES = 800
_MOST_WHOLE_LIST_PROBES = 2000


def calibrate(
    corpus: CountedAuthors, gallery: Gallery, context: FitContext, engine: Engine
) -> OpenSetCalibrator | None:
    """Each fold takes a tenth of the authors off the list, and some of the others' sources out of
    their profiles. The method learns from the rest, and screens what was taken out."""
    sample = corpus.sample
    authors = int(sample.authors.max()) + 1
    if authors < _LEAST_AUTHORS or len(sample.authors) < LEAST_NON_TARGETS:
        return None
    on_the_whole_list = corpus.listed > authors and gallery.scorer.pairwise
    background = context.background and context.background.sample
    trial = partial(_trial, screener=gallery.screener, context=replace(context, background=None))
    folds = range(2 if on_the_whole_list else min(_FOLDS, authors))
    results = engine.run_each(trial, (sample, background), folds, "Calibrating")
    width = min(non_targets.shape[1] for non_targets, _, _ in results)
    non_targets, targets = (
        np.concatenate([r[side][:, :width] for r in results]) for side in (0, 1)
    )
    right = np.concatenate([r[2] for r in results])
    if right.sum() < LEAST_TARGETS:
        return None
    if on_the_whole_list:
        non_targets = _without_own_author(corpus.drawn, gallery, engine)
    crowding = 1.0 if on_the_whole_list else corpus.listed / authors
    return OpenSetCalibrator.fit(non_targets, targets[right], float(right.mean()), crowding)


def _without_own_author(passages: pa.Table, gallery: Gallery, engine: Engine) -> Array:
    """Non-target trials against the whole list, whose nearest non-targets a sample would miss.

    When closeness depends on the pair alone, dropping a text's own author from its ranking equals
    taking that author off the list.
    """
    rows = np.arange(len(passages))[:: 1 + len(passages) // (_MOST_WHOLE_LIST_PROBES + 1)]
    probes = engine.spread([passages.take(part) for part in np.array_split(rows, engine.slots)])
    return gallery.others(probes, RIVALS)[2]


def _trial(
    samples: tuple[Sample, Sample | None], fold: int, screener: Screener, context: FitContext
) -> tuple[Array, Array, Array]:
    sample, background = samples
    absent, held_out = _split(sample, fold)
    kept = np.flatnonzero(~absent & ~held_out)
    known = sample.only(kept)
    numbers = np.arange(known.authors.max() + 1, dtype=np.int32)
    scorer = screener.learn(known, replace(context, background=background))
    bounds = np.searchsorted(known.authors, np.arange(len(numbers) + 1))
    sizes = np.diff(known.tally[0].offsets[bounds])
    pooled = (pool_rows(known.tally, bounds[a : b + 1]) for a, b in runs(sizes))
    block = [ProfileShard(numbers, scorer.profile(pooled))]
    non_targets, targets = (
        rows[:: 1 + len(rows) // _MOST_PROBES] for rows in map(np.flatnonzero, (absent, held_out))
    )
    probes = np.append(non_targets, targets)
    search = scorer.begin(len(probes), min(RIVALS, len(numbers)), len(numbers))
    spans = runs(np.diff(sample.tally[0].offsets)[probes])
    scorer.scan((take_rows(sample.tally, probes[a:b]) for a, b in spans), block, search, True, True)
    ranking = scorer.conclude(search)
    writers = np.searchsorted(np.unique(sample.authors[kept]), sample.authors[targets])
    right = ranking.authors[len(non_targets) :, 0] == writers
    return ranking.closeness[: len(non_targets)], ranking.closeness[len(non_targets) :], right


def _split(sample: Sample, fold: int) -> tuple[Array, Array]:
    """The passages of absent authors, and those of held-out sources. An author keeps a source."""
    authors = int(sample.authors.max()) + 1
    order = np.argsort([zlib.crc32(b"%d" % author) for author in range(authors)])
    turn = np.argsort(order)[sample.authors]
    folds = min(_FOLDS, authors)
    absent = turn % folds == fold
    first_source = np.full(authors, len(sample.sources))
    np.minimum.at(first_source, sample.authors, sample.sources)
    held_out = (sample.sources - first_source[sample.authors] + turn + 1) % folds == fold
    stays = np.bincount(sample.authors, ~held_out, authors) > 0
    return absent, held_out & ~absent & stays[sample.authors]
