"""False discovery rates."""

import numpy as np

from lngspark.kernels.jit import Array

P_GRID = np.geomspace(1e-6, 1, 2048)
"""p-values are rounded up to this grid, so that q-values need only a histogram of them."""
_LEAST_NULL_SHARE = 0.25
_PSEUDO_NON_TARGETS = 4


def q_values(p_values: Array, counts: Array) -> Array:
    """q(i) = min over j >= i of p(j) * m / j, among m tests (Benjamini and Hochberg, 1995).

    The p-values ascend, and each stands for `counts` tests.
    """
    ratios = p_values * counts.sum() / np.maximum(np.cumsum(counts), 1)
    return np.minimum.accumulate(ratios[::-1])[::-1].clip(max=1)


def batch_q_values(counts: Array) -> Array:
    """For each place on P_GRID, from a batch's histogram on it.

    Null p-values are uniform, and few others exceed 1/2, so the share of nulls is estimated as
    2 * (1 + #{p > 1/2}) / m (Storey, 2002), and q-values are multiplied by it. A few pseudo-counts
    at p = 1 make small batches conservative: without them, a text screened alone would be claimed
    at p <= 0.05, as one non-target in twenty is.
    """
    above = 1 + counts[P_GRID > 0.5].sum()
    null_share = np.clip(2 * above / max(1, counts.sum()), _LEAST_NULL_SHARE, 1)
    padded = np.append(counts[:-1], counts[-1] + _PSEUDO_NON_TARGETS)
    return np.asarray(q_values(P_GRID, padded) * null_share)
