"""From a screening's rankings to its rows: likelihood ratios, q-values, decisions and reasons."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.fdr import PLACES, batch_q_values, places_on_grid
from lngspark.evidence.kind import likelier_unlike
from lngspark.evidence.verbal import LEAST_SUPPORT
from lngspark.execution.engine import Shards, Shared
from lngspark.kernels.jit import Array
from lngspark.methods.screener import Ranking
from lngspark.pipelines.job import Tables
from lngspark.pipelines.stages.gallery import Rankings
from lngspark.pipelines.stages.objections import Range, notes
from lngspark.reading.records import usable
from lngspark.reasons import Reason
from lngspark.settings import Settings
from lngspark.text.passages import size_of

RESULTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("rank", pa.int32()),
        ("author", pa.string()),
        ("score", pa.float64()),
        ("decision", pa.string()),
        ("log10_lr", pa.float64()),
        ("q_value", pa.float64()),
        ("reason", pa.string()),
    ]
)
VOTES = pa.schema(
    [
        ("doc_id", pa.string()),
        ("model", pa.string()),
        ("distance", pa.float64()),
        ("vote", pa.string()),
        ("weight", pa.float64()),
    ]
)
ANSWERS = pa.schema([("doc_id", pa.string()), ("author", pa.string())])
"""Each text's first candidate, or null if the text is taken to be by nobody on the list."""
_LABELS = [
    "doc_id",
    "language",
    "text",
    "digest",
    "sketch",
    "listed",
    "left_out",
    "first_sharer",
    "last_sharer",
]
_UNLISTED_P_VALUE = 0.25


class _Assessed(NamedTuple):
    doc_ids: pa.ChunkedArray
    sketches: Array
    ranking: Ranking
    log10_lr: Array
    """Of the first candidate. NaN where the calibration doesn't hold, or there is none."""
    p_places: Array
    rejected: Array
    """Whether the text is taken to be by nobody on the list."""
    doubts: list[str]
    """The reason, unless the text is claimed."""
    notes: list[list[str]]


def queries(documents: pa.Table) -> pa.Table:
    """The texts to search for, with all that their rows will need."""
    texts = usable(documents, *_LABELS)
    texts = texts.append_column("filings", pa.array(np.zeros(len(texts), np.int64)))
    return texts.append_column(
        "chars", pa.array(map(size_of, texts["text"].to_pylist()), pa.int64())
    )


def decide(
    rankings: Rankings,
    calibrator: Calibrator | None,
    within: Range,
    names: Shared[pa.Array],
    settings: Settings,
) -> Shards[Tables]:
    """Batches of `results`, `votes` and `answers`. Only q-values need a pass over all texts."""
    assessed = rankings.map(lambda ranked: _assess(*ranked, calibrator, within, names.value))
    q_by_place = np.ones(PLACES)
    if calibrator:
        assessed = assessed.keep()
        tests = assessed.flat_map(partial(_tests, partitions=assessed.partitions))
        counts = tests.shuffle(assessed.partitions).map_partitions(_count_p_values)
        q_by_place = batch_q_values(counts.reduce(lambda parts: np.add.reduce(parts), "Scoring"))
    return assessed.map(lambda batch: _tables(batch, names.value, q_by_place, settings))


def _assess(
    texts: pa.Table,
    ranking: Ranking,
    calibrator: Calibrator | None,
    within: Range,
    names: pa.Array,
) -> _Assessed:
    rejections, said = ranking.rejections or [None] * len(texts), notes(texts)
    log10_lr, p_values = np.full(len(texts), np.nan), np.ones(len(texts))
    objections: list[str | None] = [within.uncalibrated.worded()] * len(texts)
    searches = ranking.searches(texts["chars"].to_numpy(), len(names))
    log_g = searches.log_g[:, 0, 0]
    if calibrator:
        least = calibrator.standardiser.sizes[0]
        objections = within.objections(texts, names.take(ranking.authors[:, 0]), least)
        *_, log10_lr, p_values = calibrator.assess(calibrator.stage.leads(searches))
        for row in np.flatnonzero(np.isnan(log10_lr)):
            objections[row] = objections[row] or Reason.RARE_KIND.worded()
        log10_lr[np.array(objections, bool)] = np.nan
        for row in np.flatnonzero(np.isin(log10_lr, calibrator.ratios.bounds)):
            said[row].append(Reason.BOUNDED.worded())
    if ranking.rejections is None:
        unlisted = (log10_lr < 0) & (p_values > _UNLISTED_P_VALUE)
        rejections = [Reason.LIKELY_UNLISTED if own else None for own in unlisted]
    rejected = np.array(rejections, bool)
    # However many hits a batch has, a ratio that gives no support can carry no claim.
    barred = rejected | ~(log10_lr >= LEAST_SUPPORT)
    weak = (Reason.RARE_KIND if own else Reason.WEAK_EVIDENCE for own in likelier_unlike(log_g))
    doubts = [
        "; ".join(filter(None, [why and why.worded(), objection])) or otherwise.worded()
        for why, objection, otherwise in zip(rejections, objections, weak, strict=True)
    ]
    places = places_on_grid(p_values, barred)
    labels = texts["doc_id"], texts["sketch"].to_numpy(), ranking._replace(traits=None)
    return _Assessed(*labels, log10_lr, places, rejected, doubts, said)


def _tests(batch: _Assessed, partitions: int) -> Iterator[tuple[int, tuple[Array, Array]]]:
    """The texts that were tested. Copies of one text have one sketch, and go to one partition."""
    tested = ~np.isnan(batch.log10_lr)
    sketches, places = batch.sketches[tested], batch.p_places[tested]
    targets = sketches % np.uint64(partitions)
    for target in np.unique(targets):
        yield int(target), (sketches[targets == target], places[targets == target])


def _count_p_values(_: int, parts: Iterator[tuple[Array, Array]]) -> list[Array]:
    """Copies count as one test, with the weakest evidence of any."""
    nothing = np.zeros(0, np.uint64), np.zeros(0, np.int64)
    sketches, places = map(np.concatenate, zip(nothing, *parts, strict=True))
    order = np.argsort(-places, kind="stable")
    firsts = np.unique(sketches[order], return_index=True)[1]
    return [np.bincount(places[order[firsts]], minlength=PLACES)]


def _tables(batch: _Assessed, names: pa.Array, q_by_place: Array, settings: Settings) -> Tables:
    doc_ids, ranking, log10_lr = batch.doc_ids, batch.ranking, batch.log10_lr
    texts, top = len(doc_ids), min(settings.top, ranking.authors.shape[1])
    text_of, is_first = np.repeat(np.arange(texts), top), np.arange(texts * top) % top == 0
    q_values, untested = q_by_place[batch.p_places], np.isnan(log10_lr)
    claimed = q_values <= settings.fdr
    reasons = [
        "; ".join(said if yes else [doubt, *said]) or None
        for yes, doubt, said in zip(claimed, batch.doubts, batch.notes, strict=True)
    ]
    decided = claimed[text_of]
    results = [
        doc_ids.take(text_of),
        np.tile(np.arange(1, top + 1, dtype=np.int32), texts),
        names.take(ranking.authors[:, :top].ravel()),
        ranking.scores[:, :top].ravel(),
        pa.array(["undecided", "different", "same"]).take(decided * (1 + is_first)),
        pa.array(log10_lr[text_of], mask=untested[text_of] | ~is_first),
        pa.array(np.where(is_first, q_values[text_of], 1.0), mask=untested[text_of]),
        pa.array([*reasons, Reason.NOT_FIRST.worded(), None], pa.string()).take(
            np.where(is_first, text_of, texts + decided)
        ),
    ]
    models = len(ranking.models)
    votes = [
        doc_ids.take(np.repeat(np.arange(texts), models)),
        pa.array(ranking.models).take(np.tile(np.arange(models), texts)),
        ranking.distances.ravel().astype(float),
        names.take(ranking.voted_for.ravel()),
        ranking.weights.ravel(),
    ]
    answers = [doc_ids, names.take(pa.array(ranking.authors[:, 0], mask=batch.rejected))]
    return {
        "results": pa.table(results, schema=RESULTS),
        "votes": pa.table(votes, schema=VOTES),
        "answers": pa.table(answers, schema=ANSWERS),
    }
