"""Calibrating a screening on the listed authors' own texts, for any method."""

import zlib
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from lngspark.engine import Engine
from lngspark.evidence.claims import LEAST_GENUINE, LEAST_STRANGERS, RIVALS, Claims
from lngspark.jit import Array
from lngspark.methods.screener import Guidance, Piece, Sample, Screener
from lngspark.pipelines.authors import CountedAuthors
from lngspark.pipelines.gallery import Gallery
from lngspark.pipelines.passages import runs
from lngspark.profiles.counts import take_rows

_FOLDS = 10
_LEAST_AUTHORS = 5
_MOST_PROBES = 800
_MOST_WHOLE_LIST_PROBES = 2000


def calibrate(
    corpus: CountedAuthors, gallery: Gallery, guidance: Guidance, engine: Engine
) -> Claims | None:
    """Each fold takes a tenth of the authors off the list, and some of the others' sources out of
    their profiles. The method learns from the rest, and screens what was taken out."""
    sample = corpus.sample
    authors = int(sample.authors.max()) + 1
    if authors < _LEAST_AUTHORS or len(sample.authors) < LEAST_STRANGERS:
        return None
    on_the_whole_list = corpus.listed > authors and gallery.scorer.pairwise
    background = guidance.background and guidance.background.sample
    trial = partial(_trial, screener=gallery.screener, guidance=replace(guidance, background=None))
    folds = range(2 if on_the_whole_list else min(_FOLDS, authors))
    results = engine.run_each(trial, (sample, background), folds, "Calibrating")
    width = min(strangers.shape[1] for strangers, _, _ in results)
    strangers, genuine = (np.concatenate([r[side][:, :width] for r in results]) for side in (0, 1))
    right = np.concatenate([r[2] for r in results])
    if right.sum() < LEAST_GENUINE:
        return None
    if on_the_whole_list:
        strangers = _without_own_author(corpus.drawn, gallery, engine)
    crowding = 1.0 if on_the_whole_list else corpus.listed / authors
    return Claims.fit(strangers, genuine[right], float(right.mean()), crowding)


def _without_own_author(passages: pa.Table, gallery: Gallery, engine: Engine) -> Array:
    """A list too long to sample has look-alikes that no sample would show. Where closeness is a
    matter of the pair alone, passing over a text's own author is as good as unlisting them."""
    rows = np.arange(len(passages))[:: 1 + len(passages) // (_MOST_WHOLE_LIST_PROBES + 1)]
    probes = engine.spread([passages.take(part) for part in np.array_split(rows, engine.slots)])
    return gallery.others(probes, RIVALS)[2]


def _trial(
    samples: tuple[Sample, Sample | None], fold: int, screener: Screener, guidance: Guidance
) -> tuple[Array, Array, Array]:
    sample, background = samples
    absent, held_out = _split(sample, fold)
    kept = np.flatnonzero(~absent & ~held_out)
    known = sample.only(kept)
    numbers = np.arange(known.authors.max() + 1, dtype=np.int32)
    scorer = screener.learn(known, replace(guidance, background=background))
    bounds = np.searchsorted(known.authors, np.arange(len(numbers) + 1))
    pooled = (
        tuple(
            c.pool(np.arange(bounds[a], bounds[b]), bounds[a : b + 1] - bounds[a])
            for c in known.tally
        )
        for a, b in runs(np.diff(known.tally[0].offsets[bounds]))
    )
    block = [Piece(numbers, scorer.profile(pooled))]
    strangers, genuine = (
        rows[:: 1 + len(rows) // _MOST_PROBES] for rows in map(np.flatnonzero, (absent, held_out))
    )
    probes = np.append(strangers, genuine)
    search = scorer.begin(len(probes), min(RIVALS, len(numbers)), len(numbers))
    spans = runs(np.diff(sample.tally[0].offsets)[probes])
    scorer.scan((take_rows(sample.tally, probes[a:b]) for a, b in spans), block, search, True, True)
    ranking = scorer.conclude(search)
    writers = np.searchsorted(np.unique(sample.authors[kept]), sample.authors[genuine])
    right = ranking.authors[len(strangers) :, 0] == writers
    return ranking.closeness[: len(strangers)], ranking.closeness[len(strangers) :], right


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
