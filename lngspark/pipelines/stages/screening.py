"""The screening job: questioned documents and listed authors in, ranked candidates out."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.evidence.open_set import P_GRID, RIVALS, OpenSetCalibrator, batch_q_values
from lngspark.execution.engine import Shards, one_thread
from lngspark.kernels.jit import Array
from lngspark.methods.screener import FitContext, Ranking, Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines.stages.authors import Authors, CountedAuthors
from lngspark.pipelines.stages.calibrating import calibrate
from lngspark.pipelines.stages.gallery import Gallery
from lngspark.reading.records import usable, with_reasons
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
UNCALIBRATED = "uncalibrated: a ranking, with no claim that any listed author wrote this"
_UNLISTED = "rejected: the lead is more like an unlisted writer's"
_WEAK = "weak evidence: the lead is too small for the false discovery rate"
_SHORT = "too short to claim: much shorter than the known texts"
_FOREIGN = "another language: the known texts are not in this text's"
_BEHIND = "not ranked first"
_SHORTEST_SHARE = 0.3


class Screening(NamedTuple):
    batches: Shards[dict[str, pa.Table]]
    """Of `results` and `votes`."""
    figures: dict[str, Any]


class _Limits(NamedTuple):
    """What the calibration's texts were like, and so where it holds."""

    least_chars: float
    languages: pa.Array


class _Assessed(NamedTuple):
    doc_ids: pa.ChunkedArray
    ranking: Ranking
    objections: list[str | None]
    log10_lr: Array | None = None
    p_places: Array | None = None


def skip_tiny(documents: pa.Table, screener: Screener) -> pa.Table:
    least = screener.least_chars
    start = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(documents["text"], 0, 200))
    doubtful = np.flatnonzero(
        pc.fill_null(pc.utf8_length(start), least).to_numpy() < least
    ).tolist()
    rows = [row for row in doubtful if len(documents["text"][row].as_py().strip()) < least]
    return with_reasons(documents, dict.fromkeys(rows, f"too short: under {least} characters"))


def screen(
    questioned: Shards[pa.Table],
    authors: Authors,
    screener: Screener,
    settings: Settings,
    model: Verifier | None = None,
    background: Authors | None = None,
) -> Screening:
    engine, corpus = authors.engine, CountedAuthors(authors, screener)
    context = FitContext(
        settings, model, CountedAuthors(background, screener) if background else None
    )
    with one_thread():
        gallery = Gallery(authors, screener, screener.learn(corpus, context), settings)
    claims = calibrate(corpus, gallery, context, engine) if authors.has_several_sources else None
    limits = _limits(corpus.drawn) if claims else None
    rankings = gallery.search(questioned.flat_map(_queries), max(settings.top, RIVALS))
    assessed = rankings.map(lambda ranked: _assess(*ranked, claims, limits))
    q_by_place = None
    if claims:
        assessed = assessed.keep()
        counts = assessed.map_partitions(_count_p_values).reduce(partial(np.sum, axis=0), "Scoring")
        q_by_place = batch_q_values(counts)
    names = engine.share(authors.names)
    figures = {"authors": len(authors.names), "blocks": gallery.blocks, "calibrated": bool(claims)}
    return Screening(assessed.map(lambda a: _tables(a, names.value, q_by_place, settings)), figures)


def _queries(documents: pa.Table) -> Iterator[pa.Table]:
    texts = usable(documents).select(["doc_id", "language", "text"])
    yield texts.append_column("chars", pc.utf8_length(texts["text"]))


def _limits(drawn: pa.Table) -> _Limits:
    least = _SHORTEST_SHARE * float(np.quantile(drawn["chars"].to_numpy(), 0.1))
    languages = [
        row["values"]
        for row in drawn["language"].value_counts().to_pylist()
        if row["counts"] >= 0.05 * len(drawn)
    ]
    return _Limits(
        least, pa.array([] if UNKNOWN in languages else [*languages, UNKNOWN], pa.string())
    )


def _assess(
    texts: pa.Table, ranking: Ranking, claims: OpenSetCalibrator | None, limits: _Limits | None
) -> _Assessed:
    objections = np.array(ranking.rejections or [None] * len(texts), object)
    if claims is None or limits is None:
        return _Assessed(texts["doc_id"], ranking, objections.tolist())
    log10_lr, p_places = claims.assess(ranking.closeness)
    objections[texts["chars"].to_numpy() < limits.least_chars] = _SHORT
    if len(limits.languages):
        objections[~pc.is_in(texts["language"], limits.languages).to_numpy()] = _FOREIGN
    outside = np.isin(objections, [_SHORT, _FOREIGN])
    log10_lr[outside], p_places[objections.astype(bool)] = 0, len(P_GRID) - 1
    if ranking.rejections is None:
        objections[(log10_lr[:, 0] < 0) & (p_places > np.searchsorted(P_GRID, 0.25))] = _UNLISTED
    else:
        objections = np.where(
            np.array(ranking.rejections, bool), np.array(ranking.rejections), objections
        )
    return _Assessed(texts["doc_id"], ranking, objections.tolist(), log10_lr, p_places)


def _count_p_values(_: int, batches: Iterator[_Assessed]) -> list[Array]:
    counts = np.zeros(len(P_GRID), np.int64)
    for batch in batches:
        counts += np.bincount(np.asarray(batch.p_places), minlength=len(P_GRID))
    return [counts]


def _tables(
    batch: _Assessed, names: pa.Array, q_by_place: Array | None, settings: Settings
) -> dict[str, pa.Table]:
    doc_ids, ranking, objections, log10_lr, p_places = batch
    texts, top = len(doc_ids), min(settings.top, ranking.authors.shape[1])
    text_of, is_first = np.repeat(np.arange(texts), top), np.arange(texts * top) % top == 0
    ratios = q_column = pa.nulls(texts * top, pa.float64())
    claimed, rest = np.zeros(texts, bool), UNCALIBRATED
    reasons: list[str | None] = [f"{why}; {rest}" if why else rest for why in objections]
    if q_by_place is not None and log10_lr is not None:
        q_first, rest = q_by_place[p_places], _BEHIND
        claimed = (q_first <= settings.fdr) & ~np.array(objections, bool)
        reasons = [
            None if yes else why or _WEAK for yes, why in zip(claimed, objections, strict=True)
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
    return {"results": pa.table(results, schema=RESULTS), "votes": pa.table(votes, schema=VOTES)}
