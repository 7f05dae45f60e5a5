"""The WCCN embedding of the frequent features.

Within-class covariance normalisation (Hatch, Kajarekar and Stolcke, 2006) shrinks the directions in
which one writer's texts differ, such as topic and genre. With S the scatter of chunks about their
writers' means, and v and e its leading eigenvectors and eigenvalues, two centred texts have the
product x·y - Σ (v·x)(v·y) e / (e + ridge). On a list, S has a part of the scatter between the
candidates too, so that what several of them share counts for less.

The discriminants are the directions in which writers then differ most, as in linear discriminant
analysis.
"""

from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.jit import Array
from lngspark.kernels.simd import WIDTH
from lngspark.methods.fusion.parameters import Parameters

_OVERSAMPLING = 16
_ITERATIONS = 4
_LEAST_EIGENVALUE = 1e-4


class Embedding(Struct, frozen=True):
    centre: np.ndarray
    basis: np.ndarray
    """`[feature, direction]` in bytes: first v √(e / (e + ridge)), then the discriminants."""
    scales: np.ndarray
    """What one unit of each row of `basis` stands for."""
    origin: np.ndarray
    """The centre in that basis."""
    nuisances: int

    @classmethod
    def fit(
        cls,
        chunks: Array,
        writers: Array,
        means: Array,
        centre: Array,
        shares: Array,
        p: Parameters,
    ) -> Self:
        """From rows of weighted levels: some writers' chunks, and the mean of each of those
        writers and of any more. Both are overwritten. `shares` is each chunk's, of the scatter
        between writers."""
        chunks -= means[writers]
        freedom = max(1, len(writers) - len(np.unique(writers)))
        # The scatter grows with the sample, and so must the ridge, or noise would be shrunk too.
        ridge = float(np.einsum("ij,ij", chunks, chunks)) * (p.shrinkage / freedom + p.ridge)
        means -= centre
        # As ridge regression would, one against the rest; but only for writers with much text.
        sizes = np.bincount(writers, minlength=1)[writers]
        shares = (shares * sizes**2 / (sizes**2 + p.much_text**2)).astype(np.float32)
        chunks += np.sqrt(shares)[:, None] * means[writers]
        spreads, within = _principal_axes(chunks, -(-len(centre) // p.features_a_nuisance))
        removed = spreads / (spreads + ridge)
        shrunk = (1 - np.sqrt(1 - removed))[:, None] * within

        def whiten(rows: Array) -> Array:
            rows -= rows @ within.T @ shrunk
            return rows

        means = whiten(means)
        means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-9)
        axes = _principal_axes(means, p.discriminants)[1]
        nuisances = _padded(np.sqrt(removed)[:, None] * within)
        basis = np.vstack([nuisances, _padded(whiten(axes))]).T
        scales = np.abs(basis).max(axis=1, initial=1e-12) / 127
        rounded = np.ascontiguousarray(np.rint(basis / scales[:, None]), np.int8)
        return cls(centre, rounded, scales, (centre * scales) @ rounded, len(nuisances))


def _padded(axes: Array) -> Array:
    """With rows of zeros, up to whole SIMD vectors."""
    return np.pad(axes, ((0, -len(axes) % WIDTH), (0, 0)))


def _principal_axes(rows: Array, count: int) -> tuple[Array, Array]:
    """The leading eigenvalues and unit eigenvectors of rowsᵀ rows, from the smaller matrix of the
    rows' products, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    products, width = rows @ rows.T, count + _OVERSAMPLING
    subspace = np.eye(len(rows), dtype=np.float32)
    if width * _ITERATIONS < len(rows):  # Otherwise the exact answer costs no more.
        subspace = np.random.default_rng(0).standard_normal((len(rows), width), np.float32)
        for _ in range(_ITERATIONS):
            subspace = np.linalg.qr(products @ subspace)[0]
    values, vectors = np.linalg.eigh(subspace.T @ products @ subspace)
    kept = np.flatnonzero(values > _LEAST_EIGENVALUE)[::-1][:count]
    return values[kept], (subspace @ vectors[:, kept] / np.sqrt(values[kept])).T @ rows
