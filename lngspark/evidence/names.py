"""Friends and colleagues share names, handles and hashtags, which must not carry a claim alone.

*Habits* is a pair's score in the features in which a name has no weight of its own, on the scale of
the whole score. The numbers here were chosen on `tune` bloggers, with names planted in strangers'
texts.
"""

import numpy as np

from lngspark.evidence.kind import allowing_for_kind
from lngspark.kernels.jit import Array

_MOST_CLOSENESS = 0.7
_EVEN_EXCESS = 6.3
_SLOPE = 1.4


def without_names(closeness: Array, habits: Array) -> Array:
    """On a list, they lift a pair's closeness only a little above its habits."""
    return np.asarray(np.minimum(closeness, habits + _MOST_CLOSENESS))


def allowing_for_names(log_odds: float, of_habits: float, excess: float) -> float:
    """In a case, a large `excess` of the rare words' score over the habits is likelier to be shared
    names than one author. That draws the log odds towards 0, but never below the habits' own."""
    drawn = float(allowing_for_kind(log_odds, _SLOPE * (excess - _EVEN_EXCESS)))
    return min(log_odds, max(of_habits, drawn))
