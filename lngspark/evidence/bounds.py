"""How large a likelihood ratio the validation data can support.

These are the empirical lower and upper bounds, ELUB, of Vergeer, van Es, de Jongh, Alberink and
Stoel (2016). A decision at the threshold t costs P(LR <= t | same) + t P(LR > t | different), and
costs min(1, t) with no evidence at all. With one more misleading case added on each side, the
bounds are where the ratios first do worse than no evidence.
"""

import numpy as np

from lngspark.kernels.jit import Array

_STEP = 0.01


def empirical_bounds(
    same: Array, different: Array, independent: tuple[float, float]
) -> tuple[float, float]:
    """From the log10 LRs of each kind of case, ascending. The misleading case is one more beside
    the `independent` ones of its kind, so n of those can't support a ratio beyond n + 1."""
    lower = _upper_bound(-different[::-1], -same[::-1], *independent[::-1])
    return -lower, _upper_bound(same, different, *independent)


def _upper_bound(same: Array, different: Array, targets: float, non_targets: float) -> float:
    thresholds = np.arange(0, np.log10(1 + non_targets) + 2 * _STEP, _STEP)
    below, others_below = (
        np.searchsorted(own, thresholds, "right") / len(own) for own in (same, different)
    )
    missed = (1 + targets * below) / (1 + targets)
    misled = 1 - non_targets * others_below / (1 + non_targets)
    first_worse = int(np.argmax(missed + 10**thresholds * misled > 1))
    return float(thresholds[max(0, first_worse - 1)])
