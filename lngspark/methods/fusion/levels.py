"""From counts to levels.

A chunk's *level* for a feature is a root of its relative frequency within its view. The square root
makes sampling noise about equal for all features. Words and the like come in bursts (Church and
Gale, 1995), so that a repeat says less than a first use, and those views take the fourth root.
"""

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.methods.fusion.parameters import Parameters
from lngspark.methods.fusion.views import HASH_BITS, among


def levels_of(chunks: Counts, bounds: Array, p: Parameters) -> Counts:
    """A row for each group of chunks: the mean of their levels, weighted by their sizes' roots."""
    levels = chunks._replace(counts=_weighted_levels(*chunks, bounds, among(p.open_views)))
    return levels if len(bounds) > chunks.rows else levels.pool(np.arange(chunks.rows), bounds)


@kernel
def _weighted_levels(
    offsets: Array, keys: Array, counts: Array, bounds: Array, is_open: Array
) -> Array:
    flat, levels = keys.ravel(), np.empty(len(counts), np.float32)
    views = np.arange(len(is_open) + 1) << HASH_BITS
    for group in range(len(bounds) - 1):
        all_weights = 0.0
        for row in range(bounds[group], bounds[group + 1]):
            all_weights += np.sqrt(counts[offsets[row] : offsets[row + 1]].sum())
        for row in range(bounds[group], bounds[group + 1]):
            start, stop = offsets[row], offsets[row + 1]
            weight = np.float32(np.sqrt(counts[start:stop].sum()) / all_weights)
            edges = start + np.searchsorted(flat[start:stop], views)
            for view in range(len(is_open)):
                own, target = counts[edges[view] : edges[view + 1]], levels[edges[view] :]
                one, twice = np.float32(1 / max(own.sum(), 1)), is_open[view]
                for i in range(len(own)):
                    root = np.sqrt(np.float32(own[i]) * one)
                    target[i] = (np.sqrt(root) if twice else root) * weight
    return levels
