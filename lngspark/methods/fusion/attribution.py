"""Each feature's part in one pair's evidence.

A channel's cosine is a sum over features, and the channel's part of the evidence is shared among
them in proportion. What is left over is each side's usual likeness to strangers.
"""

import numpy as np

from lngspark.kernels.jit import Array
from lngspark.methods.fusion.core import Core
from lngspark.methods.fusion.features import DISCRIMINANTS, SPARSE, STYLE
from lngspark.methods.fusion.scoring import saturated
from lngspark.methods.fusion.vectors import Vectors, densely


def feature_parts(
    core: Core, known: Vectors, questioned: Vectors, scores: Array, deviations: Array
) -> tuple[Array, Array]:
    """Keys and their parts, from the pair's standard scores and what a cosine is divided by."""
    scores = np.where(abs(scores) < 1e-3, 1e-3, scores)
    slopes = core.weights * saturated(scores, core.parameters.knee) / scores / deviations
    ours, theirs = questioned.lengths[0], known.lengths[0]
    steps = [densely(*side.frequent[:3], len(core.table.keys))[0] for side in (known, questioned)]
    dense = _dense_parts(core, steps, slopes[STYLE] / (ours * theirs)[STYLE], slopes[DISCRIMINANTS])
    parts = np.pad(dense, (0, len(core.table.keys) - len(dense)))

    columns, _, channels, gains = questioned.frequent[1:5]
    excess = steps[0][columns] / theirs[channels] - core.mean_profile[columns]
    parts[columns] += gains * excess * (slopes / ours)[channels]

    keys, _, channels, gains = questioned.sparse[1:5]
    known_keys, levels = known.sparse[1:3]
    shared, here, there = np.intersect1d(keys, known_keys, assume_unique=True, return_indices=True)
    per_product = slopes / (ours * theirs)
    matches = gains[here] * levels[there] * (per_product[channels[here]] + per_product[SPARSE])
    return np.append(core.table.keys, shared), np.append(parts, matches)


def _dense_parts(core: Core, steps: list[Array], style: float, discriminants: float) -> Array:
    """Each is xᵀ M y for a symmetric M, of which f has (x_f (M y)_f + y_f (M x)_f) / 2."""
    embedding = core.embedding
    sides = np.array(steps)[:, : len(embedding.centre)] * core.table.style_steps - embedding.centre
    within, between = np.hsplit(embedding.basis * embedding.scales[:, None], [embedding.nuisances])
    projected = sides @ between
    lengths = max(float(np.linalg.norm(projected, axis=1).prod()), 1e-12)
    images = style * (sides - sides @ within @ within.T)
    images += discriminants / lengths * (projected @ between.T)
    return np.asarray((sides * images[::-1]).mean(axis=0))
