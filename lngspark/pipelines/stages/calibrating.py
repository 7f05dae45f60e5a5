"""Trials for calibrating a screening, made of the listed authors' own texts, for any method."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lngspark.evidence.calibrator import LEAST_NON_TARGETS, LEAST_TARGETS, Calibrator
from lngspark.evidence.searches import RIVALS, Trials
from lngspark.execution.engine import Engine
from lngspark.kernels.counts import Tally, offsets_of, pool_rows, take_rows
from lngspark.kernels.jit import Array
from lngspark.methods.screener import NOBODY, Chunks, FitContext, ProfileShard, Sample, Screener
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.gallery import Gallery
from lngspark.pipelines.stages.passages import runs, with_counts
from lngspark.reading.records import with_column

LEAST_AUTHORS = 5
_FOLDS = 5
_FOLDS_OF_SOURCES = 10
_FEW_AUTHORS = 250
"""What is learnt from fewer remembers each of them, so their trials need fits without them."""
_LENGTHS = (0.2, 1, 2, 4, 8)
"""Of the trials' texts, in rows of the sample. An index has only counts, so a part of a row is that
share of its counts, drawn at random."""
_ROWS_TRIED = 4000
"""About so many, over all of the non-target trials."""


class _Text(NamedTuple):
    rows: Array
    share: float


class Tried(NamedTuple):
    """A part from each fold. A long list's folds have no non-target trials."""

    non_targets: list[Trials]
    targets: list[Trials]


def run_trials(
    corpus: CountedAuthors, screener: Screener, context: FitContext, engine: Engine
) -> Tried | None:
    """Each fold takes a fifth of the authors off the list, and some of the others' sources out of
    their profiles. The method learns from the rest, and screens what was taken out."""
    sample = corpus.sample
    rows, authors = len(sample.authors), len(sample.numbers)
    if authors < LEAST_AUTHORS or rows < max(LEAST_NON_TARGETS, authors + LEAST_TARGETS):
        return None
    background = context.background and context.background.sample
    trial = partial(
        _trial, screener=screener, context=replace(context, background=None, trial=True)
    )
    common = sample, corpus.drawn.select(["chars", "joint"]), background
    folds = range(_FOLDS if corpus.listed < _FEW_AUTHORS else 1)
    results = engine.run_each(trial, common, folds, "Calibrating")
    return Tried(*(list(chain(*own)) for own in zip(*results, strict=True)))


def non_target_trials(
    tried: Tried, corpus: CountedAuthors, gallery: Gallery, engine: Engine
) -> Trials:
    """A long list gets its non-target trials from the whole of it, with each text's own author
    passed over. A sample would miss the nearest strangers."""
    if tried.non_targets:
        return Trials.join(tried.non_targets)
    sample, drawn = corpus.sample, corpus.drawn
    texts = _texts(sample, np.flatnonzero(_own(drawn)))
    share = _ROWS_TRIED / sum(len(text.rows) for text in texts if text.share == 1)
    drawn_authors = _turns(sample) < share * len(sample.numbers)
    texts = [text for text in texts if drawn_authors[text.rows[0]]]
    writers = sample.authors[[text.rows[0] for text in texts]]
    # A table is searched author by author, so each has at most one text by any.
    turns, tables = np.arange(len(texts)) - np.searchsorted(writers, writers), []
    for turn in np.unique(turns):
        own = np.flatnonzero(turns == turn)
        for part in np.array_split(own, min(len(own), engine.slots)):
            rows, chars, tally = _counted([texts[number] for number in part], sample, drawn)
            tables.append(with_counts(with_column(drawn.take(rows), "chars", chars), tally))
    writers, _, searches = gallery.others(engine.spread(tables), RIVALS)
    order = np.lexsort((searches.closeness[:, 0], searches.chars, writers))
    return Trials.of(searches.take(order), writers[order], np.zeros(len(order), bool))


def calibrate(
    tried: Tried | None, corpus: CountedAuthors, gallery: Gallery, engine: Engine
) -> Calibrator | None:
    if tried is None or (targets := Trials.join(tried.targets)).right.sum() < LEAST_TARGETS:
        return None
    non_targets = non_target_trials(tried, corpus, gallery, engine)
    strangers = non_targets.writers
    if len(np.unique(strangers)) < LEAST_AUTHORS or len(strangers) < LEAST_NON_TARGETS:
        return None
    return Calibrator.for_list(non_targets, targets)


def _trial(
    common: tuple[Sample, pa.Table, Sample | None],
    fold: int,
    screener: Screener,
    context: FitContext,
) -> Tried:
    sample, drawn, background = common
    absent, held_out = _split(sample, fold)
    kept = np.flatnonzero(~absent & ~held_out)
    known, listed = sample.only(kept), np.unique(sample.authors[kept])
    scorer = screener.learn(known, replace(context, background=background))
    numbers = known.numbers.astype(np.int32)
    bounds = np.searchsorted(known.authors, np.arange(len(numbers) + 1))
    shard = ProfileShard(numbers, scorer.profile(_grouped(known.tally, bounds, screener), numbers))

    def search(mask: Array) -> Trials:
        texts = _texts(sample, np.flatnonzero(mask & _own(drawn)))
        rows, chars, tally = _counted(texts, sample, drawn)
        bounds = offsets_of([len(text.rows) for text in texts])
        state = scorer.begin(np.full(len(texts), NOBODY), min(RIVALS, len(listed)), len(listed))
        counts = _grouped(tally, bounds, screener)
        scorer.scan(counts, [shard], state, range(scorer.passes))
        ranking, writers = scorer.conclude(state), sample.authors[rows[bounds[:-1]]]
        searches = ranking.searches(np.diff(offsets_of(chars)[bounds]), len(listed))
        return Trials.of(searches, writers, listed[ranking.authors[:, 0]] == writers)

    return Tried([search(absent)] if sample.listed < _FEW_AUTHORS else [], [search(held_out)])


def _own(drawn: pa.Table) -> Array:
    """The rows to try. A text under two authors would be a stranger's perfect match."""
    return np.asarray(~drawn["joint"].to_numpy())


def _texts(sample: Sample, rows: Array) -> list[_Text]:
    """Runs of one author's rows in each length, from all over those, and equally for all
    authors."""
    most, texts = max(2, _ROWS_TRIED // len(_LENGTHS) // len(sample.numbers)), []
    for own in np.split(rows, np.flatnonzero(np.diff(sample.authors[rows])) + 1):
        for length in _LENGTHS:
            size = math.ceil(length)
            count = min(len(own) // size, max(1, most // size))
            starts = np.arange(count) * (len(own) // max(1, count))
            texts += [_Text(own[start : start + size], length / size) for start in starts]
    return texts


def _counted(texts: list[_Text], sample: Sample, drawn: pa.Table) -> tuple[Array, Array, Tally]:
    """These texts' rows end to end: their numbers, lengths and counts."""
    rows = np.concatenate([np.zeros(0, int), *(text.rows for text in texts)])
    shares = np.repeat([text.share for text in texts], [len(text.rows) for text in texts])
    chars = np.ceil(drawn["chars"].to_numpy()[rows] * shares).astype(np.int64)
    tally = take_rows(sample.tally, rows)
    return rows, chars, tuple(counts.thinned(shares, rows) for counts in tally)


def _grouped(tally: Tally, bounds: Array, screener: Screener) -> Iterator[Chunks]:
    """The items that these bounds make of a sample's rows, a few at a time."""
    for start, stop in runs(np.diff(tally[0].offsets[bounds])):
        own = bounds[start : stop + 1]
        if screener.chunk_chars:
            yield Chunks(take_rows(tally, np.arange(own[0], own[-1])), own - own[0])
        else:
            yield Chunks(pool_rows(tally, own), np.arange(len(own)))


def _split(sample: Sample, fold: int) -> tuple[Array, Array]:
    """The rows of absent authors, and those of held-out sources. An author keeps a source. Where
    each has only one, they are split by rows."""
    authors, turn = len(sample.numbers), _turns(sample)
    absent = turn % _FOLDS == fold
    sources = sample.sources if sample.sources[-1] >= authors else np.arange(len(turn))
    places = sources - sources[np.searchsorted(sample.authors, sample.authors)]
    held_out = (places + turn + 1) % min(authors, _FOLDS_OF_SOURCES) == fold
    stays = np.bincount(sample.authors, ~held_out, authors) > 0
    return absent, held_out & ~absent & stays[sample.authors]


def _turns(sample: Sample) -> Array:
    """For each row, its author's place in a fixed random order."""
    lots = [zlib.crc32(b"%d" % author) for author in range(len(sample.numbers))]
    return np.asarray(np.argsort(np.argsort(lots))[sample.authors])
