"""How large a likelihood ratio the validation data can support.

These are the empirical lower and upper bounds, ELUB, of Vergeer, van Es, de Jongh, Alberink and
Stoel (2016). A decision at the threshold t costs P(LR <= t | same) + t P(LR > t | different), and
costs min(1, t) with no evidence at all. With one more misleading case added on each side, the
bounds are where the ratios first do worse than no evidence.
"""

import numpy as np

from lngspark.kernels.jit import Array

_STEP = 0.01


def empirical_bounds(same: Array, different: Array) -> tuple[float, float]:
    """From the log10 LRs of each kind of case, ascending."""
    return -_upper_bound(-different[::-1], -same[::-1]), _upper_bound(same, different)


def _upper_bound(same: Array, different: Array) -> float:
    thresholds = np.arange(0, np.log10(1 + len(different)) + 2 * _STEP, _STEP)
    missed = (1 + np.searchsorted(same, thresholds, "right")) / (1 + len(same))
    misled = 1 - np.searchsorted(different, thresholds, "right") / (1 + len(different))
    first_worse = int(np.argmax(missed + 10**thresholds * misled > 1))
    return float(thresholds[max(0, first_worse - 1)])
