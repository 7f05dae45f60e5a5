"""A list too short to show how strangers score is filled up with a background's writers.

These decoys are learnt from, tried and searched like anyone on the list, so the calibration is that
of the longer list. They are then taken out of the rankings, and stay only as the first
candidate's rivals.
"""

import hashlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.kind import leaves_room_for_a_claim, other_kind
from lngspark.evidence.searches import RIVALS
from lngspark.execution.engine import one_thread
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.cohort import LEAST_CHUNKS
from lngspark.methods.fusion.cohort_distance import CohortDistance
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.screener import FusionScreener
from lngspark.methods.fusion.views import in_views
from lngspark.methods.screener import FitContext, Ranking, Screener
from lngspark.pipelines.stages.authors import Authors, CountedAuthors
from lngspark.pipelines.stages.passages import PASSAGES, with_counts
from lngspark.reasons import Reason

_DECOYS = 100
_MOST_CHUNKS = 800
_LAST = "\U0010ffff"
"""Their names start with this, so that the listed authors keep their numbers."""


class Lineup(NamedTuple):
    """Who is searched: the listed authors, and then any decoys."""

    authors: Authors
    corpus: CountedAuthors
    context: FitContext
    decoys: int
    hindrance: Reason | None = None
    """Why a background could give no decoys."""

    def for_the_list(self, calibrator: Calibrator) -> Calibrator:
        share = 1 - self.decoys / self.corpus.listed
        return replace(calibrator, listed_share=share)


def lineup(authors: Authors, screener: Screener, context: FitContext) -> Lineup:
    corpus = CountedAuthors(authors, screener)
    if not isinstance(screener, FusionScreener) or corpus.listed >= RIVALS:
        return Lineup(authors, corpus, context, 0)
    others = screener.others(corpus.language, context)
    if others is None or others.counts.rows < LEAST_CHUNKS:
        return Lineup(authors, corpus, context, 0)
    own = screener.reference(corpus.sample)
    with one_thread():
        log_g = other_kind(CohortDistance.fit(others).of(own.counts, own.bounds)).mean()
    # Among decoys of another kind, any text of the list's kind would lead.
    if not leaves_room_for_a_claim(log_g):
        return Lineup(authors, corpus, context, 0, Reason.LIST_UNLIKE_BACKGROUND)
    chars_a_token = corpus.drawn["chars"].to_numpy().sum() / max(1, _tokens(own).sum())
    passages = authors.engine.spread([_passages(others, chars_a_token, corpus.language)])
    everyone = Authors(authors.passages.union(passages).keep(), authors.engine)
    decoys = len(everyone.names) - corpus.listed
    return Lineup(
        everyone,
        CountedAuthors(everyone, screener),
        FitContext(context.settings, linking=context.linking),
        decoys,
    )


def without(ranked: tuple[pa.Table, Ranking], listed: int) -> tuple[pa.Table, Ranking]:
    """From a ranking of all. Closeness and traits are of the first listed author, then of the
    nearest others, whoever those are."""
    labels, ranking = ranked
    real = ranking.authors < listed
    order = np.argsort(np.arange(real.shape[1]) != real.argmax(axis=1)[:, None], 1, "stable")
    rows, near = np.arange(len(real))[:, None], order[:, :RIVALS]
    return labels, ranking._replace(
        authors=ranking.authors[real].reshape(len(real), -1),
        scores=ranking.scores[real].reshape(len(real), -1),
        closeness=ranking.closeness[rows, near],
        traits=None if ranking.traits is None else ranking.traits[rows, near],
    )


def _passages(others: Reference, chars_a_token: float, language: str) -> pa.Table:
    """Of the writers with the most text, and from all over each one's."""
    sizes = np.diff(others.bounds)
    chosen = np.sort(np.argsort(-sizes, kind="stable")[:_DECOYS])
    most = _MOST_CHUNKS // len(chosen)
    starts, steps = others.bounds, -(-sizes // most)
    rows = [np.arange(starts[own], starts[own + 1], steps[own]) for own in chosen]
    decoys = others.only(np.concatenate(rows))
    digests = [hashlib.sha256(b"decoy %d" % row).digest() for row in range(decoys.counts.rows)]
    columns = [
        [f"{_LAST}{writer}" for writer in decoys.writers],
        decoys.sources.astype(str),
        digests,
        np.zeros(len(digests), np.int32),
        (chars_a_token * _tokens(decoys)).astype(np.int64) + 1,
        pa.repeat(language, len(digests)),
        [int.from_bytes(digest[:7]) for digest in digests],
    ]
    return with_counts(pa.table(columns, schema=PASSAGES), (decoys.counts,))


def _tokens(reference: Reference) -> Array:
    return in_views(reference.counts, "words").totals()
