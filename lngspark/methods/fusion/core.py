"""The core that `verify`, `screen` and `link` share, from counts of chunks to a pair's evidence.

fit        features.py, embedding.py   learn from a reference population
represent  vectors.py                  any text, questioned or known
enrol      pairs.py, scoring.py        make known authors ready to be compared
retrieve   retrieval.py                find a text's nearest authors
compare    pairs.py, scoring.py        each channel's part of the evidence
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.embedding import Embedding
from lngspark.methods.fusion.features import FeatureTable, channel_names, levels_of
from lngspark.methods.fusion.pairs import Matches, Pairs, Profiles, cosines, matches_of
from lngspark.methods.fusion.parameters import PARAMETERS, Parameters
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.retrieval import retrieval_costs
from lngspark.methods.fusion.scoring import Moments, Voters, channel_weights, regimes, saturated
from lngspark.methods.fusion.vectors import Vectors, densely, encode, represent
from lngspark.methods.fusion.views import HASH_BITS, NUMBERS

NOT_IN_REFERENCE = -1
_AUTHORS_PROBED_AT_ONCE = 512
_CHUNKS_A_TURN = 4


class Enrolled(NamedTuple):
    """Authors' profiles, with how strangers' texts score against each: `[author, channel]`."""

    profiles: Profiles
    means: Array
    deviations: Array


class Core(Struct, frozen=True, dict=True):
    parameters: Parameters
    views: tuple[str, ...]
    regimes: np.ndarray
    """The share that each column of the parameters' weights has here."""
    table: FeatureTable
    embedding: Embedding
    mean_profile: np.ndarray
    """Of the reference's writers, each with unit length in every channel."""
    probes: Vectors
    probe_writers: np.ndarray
    variances: np.ndarray
    """Of each channel's cosine between strangers."""
    impostors: Enrolled | None = None
    """Some of the reference's writers. It is None only while they are being enrolled."""

    @classmethod
    def fit(cls, reference: Reference, p: Parameters = PARAMETERS) -> Self:
        views, counts, writers = reference.views, reference.counts, reference.writers
        levels, bounds = levels_of(counts, np.arange(counts.rows + 1)), reference.bounds
        table = FeatureTable.fit(views, levels, writers, reference.sources, p)
        embedding = _fit_embedding(levels, table, reference, p)

        columns, channels = len(table.keys), len(channel_names(views))
        some, nothing = bounds[: p.impostors + 1], np.zeros(columns, np.float32)
        cohort_levels = levels_of(counts.take(np.arange(some[-1])), some)
        cohort = represent(cohort_levels, table, embedding, nothing, channels)
        entries, owners = cohort.frequent, Pairs(*cohort.frequent[:2]).texts
        units = entries.levels / cohort.lengths[owners, entries.channels]
        mean = (np.bincount(entries.ids, units, columns) / cohort.rows).astype(np.float32)

        rows = _in_turns(reference, 1)[: p.probes]
        probes = represent(levels.take(rows), table, embedding, mean, channels)
        rivals = reference.rivals
        each = rivals and float(np.median(np.diff(bounds)[:rivals]))
        shares = regimes(_worth(reference, p), each, p)
        core = cls(p, views, shares, table, embedding, mean, probes, writers[rows], mean)
        moments = core._probe(cohort, np.arange(cohort.rows))
        variances = moments.pooled_variances(p)
        impostors = Enrolled(Profiles.of(cohort, columns), *moments.standards(variances, p))
        return replace(core, variances=variances, impostors=impostors)

    def represent(self, chunks: Counts, bounds: Array) -> Vectors:
        """Text or author i has the chunks from `bounds[i]` to before `bounds[i + 1]`."""
        levels = levels_of(chunks, bounds)
        return represent(levels, self.table, self.embedding, self.mean_profile, len(self.weights))

    def enrol(self, authors: Vectors, writers: Array) -> Enrolled:
        """`writers` has each author's number in the reference, or NOT_IN_REFERENCE."""
        standards = self._probe(authors, writers).standards(self.variances, self.parameters)
        return Enrolled(Profiles.of(authors, len(self.table.keys)), *standards)

    def retrieve(self, texts: Vectors, enrolled: Enrolled) -> Array:
        """`[text, author]`, lowest for the nearest."""
        return retrieval_costs(texts, *enrolled, self.parameters.retrieval_weight)

    def standard_scores(
        self, texts: Vectors, enrolled: Enrolled, pairs: Pairs, matches: Matches | None = None
    ) -> Array:
        """`[pair, channel]`. Give the pairs' `matches` if they are at hand."""
        found = self._cosines(texts, enrolled.profiles, pairs, matches)
        means, deviations = (own[pairs.authors] for own in enrolled[1:])
        return np.asarray((found - means) / deviations)

    def weigh(self, scores: Array) -> Array:
        """Each channel's part of the evidence, which is their sum."""
        return np.asarray(saturated(scores, self.parameters.knee) * self.weights)

    def among_impostors(self, texts: Vectors) -> tuple[Array, Array]:
        """Each text's mean saturated scores with the impostors, `[text, channel]`, and the
        deviation of its evidence among them (T-norm).

        They put different texts' evidence on one scale. A ranking has no need of that, and a
        single pair has no rivals to be read against but these.
        """
        assert self.impostors
        p, count = self.parameters, len(self.impostors.means)
        scores = self.standard_scores(texts, self.impostors, Pairs.every(texts.rows, count))
        scores = saturated(scores, p.knee).reshape(texts.rows, count, -1)
        squares = count * (scores * self.weights).sum(axis=2).var(axis=1)
        trust, usual = p.writers_to_trust_deviation, p.usual_evidence_deviation
        return scores.mean(axis=1), np.sqrt((squares + trust * usual**2) / (count - 1 + trust))

    @cached_property
    def weights(self) -> Array:
        return channel_weights(self.views, self.regimes, self.parameters)

    @cached_property
    def voters(self) -> Voters:
        return Voters.of(self.views, self.weights)

    @cached_property
    def _style_steps(self) -> Array:
        steps = self.table.style_steps
        return np.pad(np.square(steps), (0, len(self.table.keys) - len(steps)))

    def _cosines(
        self, texts: Vectors, profiles: Profiles, pairs: Pairs, matches: Matches | None
    ) -> Array:
        matches = matches or matches_of(texts, profiles, pairs)
        return cosines(texts, profiles, pairs, matches, self._style_steps)

    def _probe(self, authors: Vectors, writers: Array) -> Moments:
        parts = []
        for start in range(0, authors.rows, _AUTHORS_PROBED_AT_ONCE):
            own = writers[start : start + _AUTHORS_PROBED_AT_ONCE]
            profiles = Profiles.of(authors.part(start, start + len(own)), len(self.table.keys))
            pairs = Pairs.every(self.probes.rows, len(own))
            found = self._cosines(self.probes, profiles, pairs, None)
            by_others = self.probe_writers[:, None] != own
            parts.append(Moments.of(found.reshape(*by_others.shape, -1), by_others))
        return Moments(*map(np.concatenate, zip(*parts, strict=True)))


def _worth(reference: Reference, p: Parameters) -> float:
    """The count of writers, in which one with little text is a part of one."""
    counts = reference.counts
    words = counts._replace(
        counts=counts.counts * (counts.keys[:, 0] >> HASH_BITS == NUMBERS["words"])
    )
    tokens = np.bincount(reference.writers, words.totals())
    return float(np.minimum(tokens / p.tokens_of_a_writer, 1).sum())


def _in_turns(reference: Reference, each: int) -> Array:
    """The chunks in an order that takes a few from every writer before more from any."""
    places = np.arange(len(reference.writers)) - reference.bounds[reference.writers]
    # A writer's chunks are in the order of their sources, so they are taken from all over.
    spread = np.lexsort((places * 0.618034 % 1, reference.writers))
    return np.asarray(spread[np.argsort(places // each, kind="stable")])


def _fit_embedding(
    levels: Counts, table: FeatureTable, reference: Reference, p: Parameters
) -> Embedding:
    weights = table.style_steps
    steps = densely(*encode(levels, table)[0][:3], len(table.keys))[:, : len(weights)]
    bounds, writers = reference.bounds[: p.embedding_rows + 1], reference.writers
    means = np.stack([steps[a:b].mean(axis=0, dtype=np.float32) for a, b in pairwise(bounds)])
    rows = _in_turns(reference, _CHUNKS_A_TURN)
    rows = rows[(writers[rows] < len(means)) & (np.bincount(writers)[writers[rows]] > 1)]
    rows, centre = rows[: p.embedding_rows], steps.mean(axis=0, dtype=np.float32)
    chunks, means, centre = (own * weights for own in (steps[rows], means, centre))
    return Embedding.fit(chunks, writers[rows], means, centre, reference.rivals or 0, p)
