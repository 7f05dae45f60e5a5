"""From a screening's rankings to its rows: likelihood ratios, q-values, decisions and reasons."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.evidence.fdr import P_GRID, batch_q_values
from lngspark.evidence.open_set import OpenSetCalibrator
from lngspark.execution.engine import Shards, Shared
from lngspark.kernels.jit import Array
from lngspark.methods.screener import Ranking
from lngspark.pipelines.job import Tables
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.reasons import REJECTIONS, Reason
from lngspark.settings import Settings
from lngspark.text.language import UNKNOWN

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
_SHORTEST_SHARE = 0.3
_LEAST_LANGUAGE_SHARE = 0.05
_UNLISTED_P_VALUE = 0.25


class _Limits(NamedTuple):
    """The lengths and languages of the calibration's texts. It holds only for others like them."""

    least_chars: float
    languages: pa.Array


class _Assessed(NamedTuple):
    doc_ids: pa.ChunkedArray
    ranking: Ranking
    objections: list[Reason | None]
    log10_lr: Array | None = None
    p_places: Array | None = None


def decide(
    rankings: Shards[tuple[pa.Table, Ranking]],
    calibrator: OpenSetCalibrator | None,
    corpus: CountedAuthors,
    names: Shared[pa.Array],
    settings: Settings,
) -> Shards[Tables]:
    """Batches of `results`, `votes` and `answers`. Only q-values need a pass over all texts."""
    limits = _limits(corpus.drawn) if calibrator else None
    assessed = rankings.map(lambda ranked: _assess(*ranked, calibrator, limits))
    q_by_place = None
    if calibrator:
        assessed = assessed.keep()
        counts = assessed.map_partitions(_count_p_values).reduce(partial(np.sum, axis=0), "Scoring")
        q_by_place = batch_q_values(counts)
    return assessed.map(lambda batch: _tables(batch, names.value, q_by_place, settings))


def _limits(drawn: pa.Table) -> _Limits:
    least = _SHORTEST_SHARE * float(np.quantile(drawn["chars"].to_numpy(), 0.1))
    languages = [
        row["values"]
        for row in drawn["language"].value_counts().to_pylist()
        if row["counts"] >= _LEAST_LANGUAGE_SHARE * len(drawn)
    ]
    return _Limits(
        least, pa.array([] if UNKNOWN in languages else [*languages, UNKNOWN], pa.string())
    )


def _assess(
    texts: pa.Table, ranking: Ranking, calibrator: OpenSetCalibrator | None, limits: _Limits | None
) -> _Assessed:
    rejections = np.array(ranking.rejections or [None] * len(texts), object)
    if calibrator is None or limits is None:
        return _Assessed(texts["doc_id"], ranking, rejections.tolist())
    log10_lr, p_places = calibrator.assess(ranking.closeness)
    objections = np.full(len(texts), None, object)
    objections[texts["chars"].to_numpy() < limits.least_chars] = Reason.SHORTER_THAN_KNOWN
    if len(limits.languages):
        foreign = ~pc.is_in(texts["language"], limits.languages).to_numpy()
        objections[foreign] = Reason.OTHER_LANGUAGE
    # The calibration says nothing of a text outside its limits: LR = 1.
    log10_lr[objections.astype(bool)] = 0
    objections = np.where(rejections.astype(bool), rejections, objections)
    p_places[objections.astype(bool)] = len(P_GRID) - 1
    if ranking.rejections is None:
        ordinary = p_places > np.searchsorted(P_GRID, _UNLISTED_P_VALUE)
        objections[(log10_lr[:, 0] < 0) & ordinary] = Reason.LIKELY_UNLISTED
    return _Assessed(texts["doc_id"], ranking, objections.tolist(), log10_lr, p_places)


def _count_p_values(_: int, batches: Iterator[_Assessed]) -> list[Array]:
    counts = np.zeros(len(P_GRID), np.int64)
    for batch in batches:
        counts += np.bincount(np.asarray(batch.p_places), minlength=len(P_GRID))
    return [counts]


def _tables(
    batch: _Assessed, names: pa.Array, q_by_place: Array | None, settings: Settings
) -> Tables:
    doc_ids, ranking, objections, log10_lr, p_places = batch
    texts, top = len(doc_ids), min(settings.top, ranking.authors.shape[1])
    text_of, is_first = np.repeat(np.arange(texts), top), np.arange(texts * top) % top == 0
    ratios = q_column = pa.nulls(texts * top, pa.float64())
    claimed, rest = np.zeros(texts, bool), Reason.UNCALIBRATED.worded()
    reasons: list[str | None] = [f"{why.worded()}; {rest}" if why else rest for why in objections]
    if q_by_place is not None and log10_lr is not None:
        q_first, rest = q_by_place[p_places], Reason.NOT_FIRST.worded()
        claimed = (q_first <= settings.fdr) & ~np.array(objections, bool)
        reasons = [
            None if yes else (why or Reason.WEAK_EVIDENCE).worded()
            for yes, why in zip(claimed, objections, strict=True)
        ]
        ratios, q_column = log10_lr[:, :top].ravel(), np.where(is_first, q_first[text_of], 1.0)
    decided = claimed[text_of]
    results = [
        doc_ids.take(text_of),
        np.tile(np.arange(1, top + 1, dtype=np.int32), texts),
        names.take(ranking.authors[:, :top].ravel()),
        ranking.scores[:, :top].ravel(),
        pa.array(["undecided", "different", "same"]).take(decided * (1 + is_first)),
        ratios,
        q_column,
        pa.array([*reasons, rest, None], pa.string()).take(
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
    rejected = np.array([why in REJECTIONS for why in objections], bool)
    answers = [doc_ids, names.take(pa.array(ranking.authors[:, 0], mask=rejected))]
    return {
        "results": pa.table(results, schema=RESULTS),
        "votes": pa.table(votes, schema=VOTES),
        "answers": pa.table(answers, schema=ANSWERS),
    }
