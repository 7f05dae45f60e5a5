"""`link`: screen every account against all the others, and group those that one person writes."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.evidence.kind import likelier_unlike
from lngspark.evidence.links import LEAST_ACCOUNTS, NEIGHBOURS, clusters, nearest_pairs
from lngspark.evidence.searches import Searches
from lngspark.kernels.jit import Array
from lngspark.methods.screener import FitContext, Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Input, Job, Tables
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import decoys, outputs
from lngspark.pipelines.stages.authors import Authors, CountedAuthors
from lngspark.pipelines.stages.gallery import gallery_of
from lngspark.reading.records import Record
from lngspark.reasons import Reason

RESULTS = pa.schema(
    [
        ("author_a", pa.string()),
        ("author_b", pa.string()),
        ("score", pa.float64()),
        ("log10_lr", pa.float64()),
        ("q_value", pa.float64()),
        ("decision", pa.string()),
        ("cluster", pa.int64()),
        ("reason", pa.string()),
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
_LEAST_CHARS = 1000
"""An account with less text is ranked, but never claimed."""


class Linking(NamedTuple):
    tables: Tables
    """`results` and `votes`."""
    record: dict[str, Any]


class Neighbourhoods(NamedTuple):
    authors: Authors
    screener: Screener
    uncalibrated: Reason
    """What to say if there are too few accounts, even with any decoys after them."""
    neighbours: Array
    """Each account's, nearest first."""
    searches: Searches
    log_g: Array
    """Each account's log odds of being of another kind than the rest."""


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
        if not tables["results"]["q_value"].drop_null():
            run.notes.append(f"No claims: {tables['results']['reason'][0]}.")
        results = outputs.summarise(run, ["q_value", "score", "author_a", "author_b"])
    return run, results


def find_links(
    job: Job,
    accounts: Input[Record],
    model: Verifier | None = None,
    background: Input[Record] | None = None,
) -> Linking:
    """The job, for every shell."""
    authors, screener, uncalibrated, neighbours, searches, log_g = nearest_accounts(
        job, accounts, model, background
    )
    names, count, settings = authors.names, len(authors.names), job.settings
    untested = None
    if not searches.has_traits:
        untested = Reason.LINKS_NEED_FUSION
    elif authors.shingles is None:
        untested = Reason.HIDES_COPIES
    elif len(neighbours) < LEAST_ACCOUNTS:
        untested = uncalibrated
    tested = (authors.census["chars"].to_numpy() >= _LEAST_CHARS) & (untested is None)
    first, second, scores, log10_lr, bounded, q = nearest_pairs(
        neighbours, searches, settings.top, settings.fdr, tested, log_g
    )
    same = q <= settings.fdr
    reasons = _reasons(np.array([first, second]), q, same, tested, log_g, untested)
    notes = pa.array([Reason.BOUNDED.worded()]).take(pa.array(bounded * 0, mask=~bounded))
    reasons = pc.coalesce(pc.binary_join_element_wise(reasons, notes, "; "), reasons, notes)
    groups = np.zeros(len(first), np.int64)
    groups[same] = clusters(first[same], second[same], count)
    pair = [names.take(first), names.take(second)]
    results = [
        *pair,
        scores,
        pa.array(log10_lr, from_pandas=True),
        pa.array(q, from_pandas=True),
        pa.array(["undecided", "same"]).take(same.astype(int)),
        pa.array(groups, mask=~same),
        reasons,
    ]
    votes = [*pair, pa.repeat(screener.method, len(first)), -scores, scores, np.ones(len(first))]
    tables = {"results": pa.table(results, schema=RESULTS), "votes": pa.table(votes, schema=VOTES)}
    counts = {"authors": count, "clusters": len(np.unique(groups[same]))}
    return Linking(tables, {"method": screener.method, "counts": counts})


def _reasons(
    pairs: Array, q: Array, same: Array, tested: Array, log_g: Array, untested: Reason | None
) -> pa.Array:
    """Being unlike the rest is named where it barred a pair's test, or holds of both accounts."""
    doubts = [
        Reason.WEAK_LINK.worded(),
        Reason.UNLIKE_ACCOUNTS.worded(sides="one account is"),
        Reason.UNLIKE_ACCOUNTS.worded(sides="both accounts are"),
        (untested or Reason.SMALL_ACCOUNT).worded(),
    ]
    unlike = likelier_unlike(log_g[pairs]).sum(axis=0)
    causes = np.select([~tested[pairs].all(axis=0), unlike == 2, np.isnan(q)], [3, 2, 1], 0)
    return pa.array(doubts).take(pa.array(causes, mask=same))


def nearest_accounts(
    job: Job,
    accounts: Input[Record],
    model: Verifier | None = None,
    background: Input[Record] | None = None,
) -> Neighbourhoods:
    """The driver holds these, and never all pairs."""
    authors, screener = prepare.listed_authors(job, accounts, model, joint=False)
    others = prepare.background_authors(job, background, screener)
    counted = CountedAuthors(others, screener) if others else None
    context = FitContext(job.settings, model, counted, linking=True)
    with job.stage("scoring"):
        if len(authors.names) < 2:
            raise InputError("Linking needs at least two accounts.")
        lineup = decoys.lineup(authors, screener, context)
        passages = lineup.authors.together(screener).keep()
        gallery = gallery_of(lineup.authors, screener, lineup.context, passages)
        count = max(job.settings.top, NEIGHBOURS) + lineup.decoys
        own, neighbours, searches = gallery.others(passages, count)
    # An account that is nobody's neighbour is in no pair that could be linked.
    order, log_g = np.argsort(own), np.full(len(own), -np.inf)
    log_g[neighbours] = searches.log_g[..., 0]
    found = neighbours[order], searches.take(order), log_g
    return Neighbourhoods(authors, screener, lineup.hindrance or Reason.FEW_ACCOUNTS, *found)
