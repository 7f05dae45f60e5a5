"""`link`: screen every account against all the others, and group those that one person writes."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lngspark.errors import InputError
from lngspark.evidence.links import LEAST_ACCOUNTS, assess_links, clusters, neighbours_needed
from lngspark.execution.engine import one_thread
from lngspark.methods.screener import FitContext, Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Input, Job, Tables
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import outputs
from lngspark.pipelines.stages.authors import Authors, CountedAuthors
from lngspark.pipelines.stages.gallery import Gallery
from lngspark.reading.records import Record, rows_of

RESULTS = pa.schema(
    [
        ("author_a", pa.string()),
        ("author_b", pa.string()),
        ("score", pa.float64()),
        ("log10_lr", pa.float64()),
        ("q_value", pa.float64()),
        ("decision", pa.string()),
        ("cluster", pa.int64()),
    ]
)
VOTES = pa.schema(
    [
        ("author_a", pa.string()),
        ("author_b", pa.string()),
        ("model", pa.string()),
        ("distance", pa.float64()),
        ("vote", pa.float64()),
        ("weight", pa.float64()),
    ]
)
_UNCALIBRATED = f"With fewer than {LEAST_ACCOUNTS} accounts, pairs are ranked but none is claimed."
LEAST_CHARS = 1000
"""An account with less text is ranked, but never claimed."""


class Linking(NamedTuple):
    tables: Tables
    """`results` and `votes`."""
    record: dict[str, Any]


def link(
    location: str, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    """The command: a path in, a whole output folder out."""
    with running("link", call, [location, background], [model]) as run:
        given = prepare.model(run, model)
        others = run.input("background", background) if background else None
        tables, record = find_links(run, run.input("authors", location), given, others)
        run.write(run.engine.spread([tables]), {"results": RESULTS, "votes": VOTES}, "Writing")
        run.record |= record
        run.notes += [_UNCALIBRATED] if tables["results"]["q_value"].null_count else []
        rows, fdr = rows_of(tables["results"], "q_value", "decision"), run.settings.fdr
        if withheld := sum(q is not None and q <= fdr and d != "same" for q, d in rows):
            run.notes.append(
                f"Pairs that stand out but are undecided: {withheld:,}. One account has too "
                "little text."
            )
        results = outputs.summarise(run, ["q_value", "author_a", "author_b"])
    return run, results


def find_links(
    job: Job,
    accounts: Input[Record],
    model: Verifier | None = None,
    background: Input[Record] | None = None,
) -> Linking:
    """The job, for every shell."""
    authors, screener = prepare.listed_authors(job, accounts, model, keep_shared=False)
    others = prepare.background_authors(job, background, screener)
    counted = CountedAuthors(others, screener) if others else None
    context = FitContext(job.settings, model, counted, distinct=False)
    with job.stage("scoring"):
        return _compare(authors, screener, context)


def _compare(authors: Authors, screener: Screener, context: FitContext) -> Linking:
    """The driver holds a few neighbours per account, and never all pairs."""
    names, count, settings = authors.names, len(authors.names), context.settings
    if count < 2:
        raise InputError("Linking needs at least two accounts.")
    with one_thread():
        scorer = screener.learn(CountedAuthors(authors, screener), context)
    passages = authors.together(screener).keep()
    width = min(count - 1, max(settings.top, neighbours_needed(count)))
    gallery = Gallery(authors, passages, screener, scorer, settings)
    own, neighbours, closeness = gallery.others(passages, width)
    order = np.argsort(own)
    first, second, scores, log10_lr, q = assess_links(
        neighbours[order], closeness[order], settings.top
    )
    enough = authors.census["chars"].to_numpy() >= LEAST_CHARS
    same = enough[first] & enough[second] & (False if q is None else q <= settings.fdr)
    groups = np.zeros(len(first), np.int64)
    groups[same] = clusters(first[same], second[same], count)
    nothing, pair = pa.nulls(len(first), pa.float64()), [names.take(first), names.take(second)]
    evidence = [nothing if column is None else column for column in (log10_lr, q)]
    decisions = pa.array(["undecided", "same"]).take(same.astype(int))
    results = [*pair, scores, *evidence, decisions, pa.array(groups, mask=~same)]
    votes = [*pair, pa.repeat(screener.method, len(first)), -scores, scores, np.ones(len(first))]
    tables = {"results": pa.table(results, schema=RESULTS), "votes": pa.table(votes, schema=VOTES)}
    counts = {"authors": count, "clusters": len(np.unique(groups[same]))}
    return Linking(tables, {"method": screener.method, "counts": counts})
