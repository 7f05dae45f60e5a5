"""Allowing for a case of a kind of writing that the background lacks.

Two texts of such a kind differ from the background in the same ways, so two strangers' evidence is
then like one author's. If g is the odds that a case is of such a kind, its likelihood ratio is
(1 + g) / (1 / LR + g). That is LR where g is small, and nears 1 as g grows. A case is out of
range, and gets no ratio, if either side's g is over ten, which is what a decision would need: one
writer's texts of two kinds differ as strangers' do.
"""

import numpy as np

from lngspark.evidence.ratios import LEAST_LOG10_LR
from lngspark.kernels.jit import Array

COEFFICIENTS = {"constant": -3.7, "surprise": 1.4, "words": 0.7, "form": 1.6, "oddity": 0.5}
"""Of log g. `python -m benchmarks fit-kinds` fits them."""
_ODDER_SIDE = 0.75
"""Its part in a case's log g. Of a near kind, often only one side shows."""
_LEAD_A_LOG_G = 0.5
_SHARPNESS = 4
"""Both were chosen on lists of `tune` bloggers beside one author of each other kind."""
_LOG_ODDS_TO_DECIDE = LEAST_LOG10_LR * np.log(10)


def other_kind(atypicality: Array) -> Array:
    """log g, from `[..., measure]`, in standard deviations of the background's own writers."""
    constant, *slopes = COEFFICIENTS.values()
    return np.asarray(constant + (atypicality * slopes).sum(axis=-1))


def of_both_sides(log_g: Array) -> Array:
    """A case's, from `[case, side]`."""
    return np.asarray(_ODDER_SIDE * log_g.max(axis=1) + (1 - _ODDER_SIDE) * log_g.min(axis=1))


def likelier_unlike(log_g: Array | float) -> Array:
    """Whether a reason names this side as unlike the background."""
    return np.asarray(np.greater(log_g, 0))


def out_of_range(log_g: Array | float) -> Array:
    return np.asarray(np.greater(log_g, _LOG_ODDS_TO_DECIDE))


def leaves_room_for_a_claim(log_g: float) -> bool:
    """Whether the ratio, which is at most (1 + g) / g, can reach what a decision needs."""
    return bool(allowing_for_kind(np.inf, log_g) >= _LOG_ODDS_TO_DECIDE)


def lead_by_kind(log_g: Array) -> Array:
    """How much of the second stage's statistic any stranger of an author's own kind would get. A
    list with no rival of that kind has no trial that shows it. It starts about where g is 1/10, and
    no ratio could decide a case, and then rises with log g."""
    excess = np.logaddexp(0, _SHARPNESS * (log_g + _LOG_ODDS_TO_DECIDE)) / _SHARPNESS
    return np.asarray(_LEAD_A_LOG_G * excess)


def allowing_for_kind(log_odds: Array | float, log_g: Array | float) -> Array:
    return np.asarray(np.logaddexp(0, log_g) - np.logaddexp(np.negative(log_odds), log_g))
