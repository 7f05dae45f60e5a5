"""The screening job: questioned documents and listed authors in, ranked candidates out."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.engine import Shards
from lngspark.methods.screener import Guidance, Ranking, Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines.authors import Authors, CountedAuthors
from lngspark.pipelines.gallery import Gallery
from lngspark.reading.records import usable, with_reasons
from lngspark.settings import Settings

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


def skip_tiny(documents: pa.Table, screener: Screener) -> pa.Table:
    least = screener.least_chars
    chars = pc.fill_null(pc.utf8_length(pc.utf8_trim_whitespace(documents["text"])), least)
    rows = np.flatnonzero(chars.to_numpy() < least).tolist()
    return with_reasons(documents, dict.fromkeys(rows, f"too short: under {least} characters"))


def screen(
    questioned: Shards[pa.Table],
    authors: Authors,
    screener: Screener,
    settings: Settings,
    model: Verifier | None = None,
    background: Authors | None = None,
) -> tuple[Shards[dict[str, pa.Table]], int]:
    """Batches of `results` and `votes`, and how many blocks the profiles took."""
    guidance = Guidance(
        settings, model, CountedAuthors(background, screener) if background else None
    )
    scorer = screener.learn(CountedAuthors(authors, screener), guidance)
    budget = min(int(settings.broadcast_mb * 2**20), authors.engine.largest_share)
    gallery = Gallery(authors, screener, scorer, budget)
    names = authors.engine.share(authors.names)
    rankings = gallery.search(questioned.flat_map(_queries), settings.top)
    return rankings.map(
        lambda ranked: _tables(ranked[0]["doc_id"], ranked[1], names.value)
    ), gallery.blocks


def _queries(documents: pa.Table) -> Iterator[pa.Table]:
    texts = usable(documents).select(["doc_id", "language", "text"])
    yield texts.append_column("chars", pc.utf8_length(texts["text"]))


def _tables(doc_ids: pa.ChunkedArray, ranking: Ranking, names: pa.Array) -> dict[str, pa.Table]:
    texts, top = ranking.authors.shape
    reasons = np.full((texts, top), UNCALIBRATED, object)
    reasons[:, 0] = [
        f"{why}; {UNCALIBRATED}" if why else UNCALIBRATED for why in ranking.rejections
    ]
    results = [
        doc_ids.take(np.repeat(np.arange(texts), top)),
        np.tile(np.arange(1, top + 1, dtype=np.int32), texts),
        names.take(ranking.authors.ravel()),
        ranking.scores.ravel(),
        pa.repeat("undecided", texts * top),
        pa.nulls(texts * top, pa.float64()),
        pa.nulls(texts * top, pa.float64()),
        reasons.ravel(),
    ]
    models = len(ranking.models)
    votes = [
        doc_ids.take(np.repeat(np.arange(texts), models)),
        pa.array(ranking.models).take(np.tile(np.arange(models), texts)),
        ranking.distances.ravel(),
        names.take(ranking.voted_for.ravel()),
        ranking.weights.ravel(),
    ]
    return {"results": pa.table(results, schema=RESULTS), "votes": pa.table(votes, schema=VOTES)}
