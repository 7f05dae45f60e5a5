"""Calibrating a screening on the listed authors' own texts, for any method."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lngspark.evidence.open_set import LEAST_NON_TARGETS, LEAST_TARGETS, RIVALS, OpenSetCalibrator
from lngspark.execution.engine import Engine
from lngspark.kernels.counts import Tally, pool_rows, take_rows
from lngspark.kernels.jit import Array
from lngspark.methods.screener import NOBODY, Chunks, FitContext, ProfileShard, Sample, Screener
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.gallery import Gallery
from lngspark.pipelines.stages.passages import runs, with_counts

_FOLDS = 10
_LEAST_AUTHORS = 5
_ROWS_LEARNT_FROM = 10_000
"""Over all folds. A large sample has trials enough in a few of them."""
_MOST_PROBES = 800
_MOST_WHOLE_LIST_PROBES = 2000


class Trials(NamedTuple):
    """`[trial, rank]` closeness of texts whose writer was off the list, and of those whose writer
    was on it; and whether that writer came first."""

    non_targets: Array
    targets: Array
    right: Array


def run_trials(
    corpus: CountedAuthors, screener: Screener, context: FitContext, engine: Engine
) -> Trials | None:
    """Each fold takes a tenth of the authors off the list, and some of the others' sources out of
    their profiles. The method learns from the rest, and screens what was taken out."""
    sample = corpus.sample
    rows, authors = len(sample.authors), len(sample.numbers)
    if authors < _LEAST_AUTHORS or rows < LEAST_NON_TARGETS or sample.sources[-1] < authors:
        return None
    background = context.background and context.background.sample
    trial = partial(_trial, screener=screener, context=replace(context, background=None))
    # A list beyond the sample gets its non-target trials from the whole list, if it can.
    wanted = _ROWS_LEARNT_FROM * (authors / corpus.listed if screener.can_pass_over else 1)
    folds = range(min(_FOLDS, authors, math.ceil(wanted / rows)))
    results = engine.run_each(trial, (sample, background), folds, "Calibrating")
    width = min(result.non_targets.shape[1] for result in results)
    narrowed = [(a[:, :width], b[:, :width], right) for a, b, right in results]
    return Trials(*map(np.concatenate, zip(*narrowed, strict=True)))


def calibrate(
    trials: Trials | None, corpus: CountedAuthors, gallery: Gallery, engine: Engine
) -> OpenSetCalibrator | None:
    if trials is None or trials.right.sum() < LEAST_TARGETS:
        return None
    non_targets, targets, right = trials
    crowding = corpus.listed / len(corpus.sample.numbers)
    if crowding > 1 and gallery.screener.can_pass_over:
        non_targets, crowding = _without_own_author(corpus, gallery, engine), 1.0
    return OpenSetCalibrator.fit(non_targets, targets[right], float(right.mean()), crowding)


def _without_own_author(corpus: CountedAuthors, gallery: Gallery, engine: Engine) -> Array:
    """Non-target trials against the whole list, whose nearest non-targets a sample would miss."""
    sample, drawn = corpus.sample, corpus.drawn
    places = np.arange(len(drawn)) - np.searchsorted(sample.authors, sample.authors)
    chosen = np.argsort(places, kind="stable")[:_MOST_WHOLE_LIST_PROBES]
    # A table is searched author by author, so each has at most one row by any.
    turns = (chosen[places[chosen] == place] for place in np.unique(places[chosen]))
    parts = [rows for turn in turns for rows in np.array_split(turn, min(len(turn), engine.slots))]
    tables = [with_counts(drawn.take(rows), take_rows(sample.tally, rows)) for rows in parts]
    return gallery.others(engine.spread(tables), RIVALS)[2]


def _trial(
    samples: tuple[Sample, Sample | None], fold: int, screener: Screener, context: FitContext
) -> Trials:
    sample, background = samples
    absent, held_out = _split(sample, fold)
    kept = np.flatnonzero(~absent & ~held_out)
    known = sample.only(kept)
    scorer = screener.learn(known, replace(context, background=background))
    numbers = known.numbers.astype(np.int32)
    bounds = np.searchsorted(known.authors, np.arange(len(numbers) + 1))
    profiles = scorer.profile(_grouped(known.tally, bounds, screener), numbers)
    non_targets, targets = (
        rows[:: 1 + len(rows) // _MOST_PROBES] for rows in map(np.flatnonzero, (absent, held_out))
    )
    probes = np.append(non_targets, targets)
    search = scorer.begin(np.full(len(probes), NOBODY), min(RIVALS, len(numbers)), len(numbers))
    texts = _grouped(take_rows(sample.tally, probes), np.arange(len(probes) + 1), screener)
    scorer.scan(texts, [ProfileShard(numbers, profiles)], search, range(scorer.passes))
    ranking = scorer.conclude(search)
    writers = np.searchsorted(np.unique(sample.authors[kept]), sample.authors[targets])
    right = ranking.authors[len(non_targets) :, 0] == writers
    unlisted, listed = np.split(ranking.closeness, [len(non_targets)])
    return Trials(unlisted, listed, right)


def _grouped(tally: Tally, bounds: Array, screener: Screener) -> Iterator[Chunks]:
    """The items that these bounds make of a sample's rows, a few at a time."""
    for start, stop in runs(np.diff(tally[0].offsets[bounds])):
        own = bounds[start : stop + 1]
        if screener.chunk_chars:
            yield Chunks(take_rows(tally, np.arange(own[0], own[-1])), own - own[0])
        else:
            yield Chunks(pool_rows(tally, own), np.arange(len(own)))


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
