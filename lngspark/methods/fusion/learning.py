"""Fitting the core to a reference population."""

from itertools import pairwise

import numpy as np

from lngspark.kernels.counts import Counts, row_numbers
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.core import Core, Enrolled, Probes
from lngspark.methods.fusion.embedding import Embedding
from lngspark.methods.fusion.features import FeatureTable, channel_names
from lngspark.methods.fusion.levels import levels_of
from lngspark.methods.fusion.pairs import Profiles
from lngspark.methods.fusion.parameters import PARAMETERS, Parameters
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.scoring import regimes
from lngspark.methods.fusion.statistics import Origins
from lngspark.methods.fusion.vectors import densely, encode, represent
from lngspark.methods.fusion.views import in_views

_CHUNKS_A_TURN = 4
_GOLDEN_RATIO = 0.618034


def learn(
    reference: Reference, p: Parameters = PARAMETERS, authors: int = 0
) -> tuple[Core, Enrolled]:
    """The core, and the first writers, from whom it learnt how strangers' cosines are spread.

    `authors` is the length of the list, if the reference has only a sample of it.
    """
    views, counts, writers = reference.views, reference.counts, reference.writers
    levels, bounds = levels_of(counts, np.arange(counts.rows + 1), p), reference.bounds
    each = float(np.median(np.diff(bounds)[: reference.listed or None]))
    much = each**2 / (each**2 + p.much_text**2) if reference.listed else 0
    table = FeatureTable.fit(views, levels, Origins(writers, reference.sources), each, much, p)
    embedding = _fit_embedding(levels, table, reference, p)

    columns, channels = len(table.keys), len(channel_names(views))
    some, nothing = bounds[: p.impostors + 1], np.zeros(columns, np.float32)
    first_levels = levels_of(counts.take(np.arange(some[-1])), some, p)
    first = represent(first_levels, table, embedding, nothing, channels)
    entries = first.frequent
    units = entries.levels / first.lengths[row_numbers(entries.offsets), entries.channels]
    mean = (np.bincount(entries.ids, units, columns) / first.rows).astype(np.float32)

    afforded = min(reference.listed, p.probed_pairs // max(1, authors, reference.listed))
    rows = _in_turns(reference, 1)[: max(p.probes, afforded)]
    probes = Probes(represent(levels.take(rows), table, embedding, mean, channels), writers[rows])
    moments = probes.moments(first, np.arange(first.rows), table)
    variances = moments.pooled_variances(p)
    shares = regimes(_worth(reference, p), much if reference.listed else None, p)
    core = Core(p, views, shares, table, embedding, mean, probes, variances)
    return core, Enrolled(Profiles.of(first, columns), *moments.standards(variances, p))


def _worth(reference: Reference, p: Parameters) -> float:
    """The count of writers, in which one with little text is a part of one."""
    tokens = np.bincount(reference.writers, in_views(reference.counts, "words").totals())
    return float(np.minimum(tokens / p.tokens_of_a_writer, 1).sum())


def _in_turns(reference: Reference, each: int) -> Array:
    """The chunks in an order that takes a few from every writer before more from any."""
    places = np.arange(len(reference.writers)) - reference.bounds[reference.writers]
    # A writer's chunks are in the order of their sources, so they are taken from all over.
    spread = np.lexsort((places * _GOLDEN_RATIO % 1, reference.writers))
    return np.asarray(spread[np.argsort(places // each, kind="stable")])


def _fit_embedding(
    levels: Counts, table: FeatureTable, reference: Reference, p: Parameters
) -> Embedding:
    weights = table.style_steps
    most = int(np.interp(len(weights), p.style_features, p.embedding_rows))
    steps = densely(*encode(levels, table)[0][:3], len(table.keys))[:, : len(weights)]
    bounds, writers = reference.bounds[: most + 1], reference.writers
    means = np.stack([steps[a:b].mean(axis=0, dtype=np.float32) for a, b in pairwise(bounds)])
    rows = _in_turns(reference, _CHUNKS_A_TURN)
    rows = rows[(writers[rows] < len(means)) & (np.bincount(writers)[writers[rows]] > 1)]
    rows, centre = rows[:most], steps.mean(axis=0, dtype=np.float32)
    chunks, means, centre = (own * weights for own in (steps[rows], means, centre))
    shares = p.between_shares[reference.linking] * (writers[rows] < reference.listed)
    return Embedding.fit(chunks, writers[rows], means, centre, shares, p)
