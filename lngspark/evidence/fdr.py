"""False discovery rates."""

import numpy as np

from lngspark.kernels.jit import Array

_P_GRID = np.geomspace(1e-12, 1, 4096)
"""p-values are rounded up to this grid, so that q-values need only a histogram of them."""
PLACES = len(_P_GRID) + 2
_LEAST_NULL_SHARE = 0.7
"""Where a short list's null is too light, the estimate of this share is too low as well, and the
two errors would multiply."""
_PSEUDO_NON_TARGETS = 4


def q_values(p_values: Array, counts: Array) -> Array:
    """q(i) = min over j >= i of p(j) * m / j, among m tests (Benjamini and Hochberg, 1995).

    The p-values ascend, and each stands for `counts` tests.
    """
    ratios = p_values * counts.sum() / np.maximum(np.cumsum(counts), 1)
    return np.minimum.accumulate(ratios[::-1])[::-1].clip(max=1)


def places_on_grid(p_values: Array, barred: Array) -> Array:
    """A test that is barred from being a discovery still shows how many nulls there are. It gets
    one of two places after the grid's, by whether its p-value is over 1/2."""
    places = np.searchsorted(_P_GRID, p_values).clip(max=len(_P_GRID) - 1)
    return np.where(barred, len(_P_GRID) + (p_values > 0.5), places)


def batch_q_values(counts: Array) -> Array:
    """For each place, from a batch's histogram of them.

    Null p-values are uniform, and few others exceed 1/2, so the share of nulls is estimated as
    2 * (1 + #{p > 1/2}) / m (Storey, 2002), and q-values are multiplied by it. A few pseudo-counts
    at p = 1 make small batches conservative: without them, a text screened alone would be claimed
    at p <= 0.05, as one non-target in twenty is.
    """
    counts, barred = np.split(counts, [len(_P_GRID)])
    above = 1 + counts[_P_GRID > 0.5].sum() + barred[1]
    null_share = np.clip(2 * above / max(1, counts.sum() + barred.sum()), _LEAST_NULL_SHARE, 1)
    padded = np.append(counts, barred.sum() + _PSEUDO_NON_TARGETS)
    return np.append(q_values(np.append(_P_GRID, 1), padded)[:-1] * null_share, [1, 1])
