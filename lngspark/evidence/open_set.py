"""Open-set calibration: is a text by its first candidate, or by nobody on the list?

The statistic is the margin of the first candidate's closeness over the second's. In a target trial
the text's writer is on the list, and in a non-target trial they have been taken off it. Non-target
margins are the null distribution for p-values, and both kinds fit the likelihood ratio.
"""

import math
from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.calibration import Calibration
from lngspark.evidence.fdr import P_GRID
from lngspark.kernels.jit import Array

RIVALS = 10
"""A margin is measured among this many best candidates."""
LEAST_NON_TARGETS = 19
"""The least p-value from n trials is 1 / (n + 1), so 0.05 needs this many."""
LEAST_TARGETS = 5
_TAIL_SHARE = 0.1


class OpenSetCalibrator(Struct, frozen=True):
    spread: float
    """The median range of closeness among the runners-up, in non-target trials."""
    unit: float
    """The standard deviation of non-target margins, by which all margins are divided."""
    ratios: Calibration
    """Its `same` holds the target margins and its `different` the non-target ones, ascending."""
    accuracy: float
    """The share of target trials whose writer came first."""
    crowding: float
    """How many times longer the real list is than the sample that was calibrated."""
    ceiling: float
    """On log10 LR: the largest ratio of hit rate to false alarm rate that any threshold reached."""

    @classmethod
    def fit(cls, non_targets: Array, targets: Array, accuracy: float, crowding: float) -> Self:
        """From `[trial, rank]` closeness. `targets` has only the trials whose writer came first."""
        spread = max(float(np.median(_spreads(non_targets))), 1e-12)
        right, wrong = (_margins(closeness, spread)[:, 0] for closeness in (targets, non_targets))
        unit = max(float(np.std(wrong)), 1e-12)
        margins = np.append(right, wrong) / unit
        truth = np.arange(len(margins)) < len(right)
        prior = 1.0, float(np.quantile(wrong, 0.8)) / unit
        ratios = Calibration.fit(
            margins, truth, np.ones(len(margins)), (len(right), len(wrong)), prior
        )
        false_alarms = _p_values(ratios.same, ratios.different)
        hits = accuracy * np.linspace(1, 0, len(false_alarms), endpoint=False)
        ceiling = max(0.0, math.log10(np.max(hits / false_alarms)))
        return cls(spread, unit, ratios, accuracy, crowding, ceiling)

    def assess(self, closeness: Array) -> tuple[Array, Array]:
        """Each candidate's log10 LR against an unlisted writer, and the first's place on P_GRID."""
        margins, null = _margins(closeness, self.spread) / self.unit, self.ratios.different
        log10_lr = self.ratios.log10_lr(
            self.ratios.log_odds(margins, 1) + math.log(self.accuracy / self.crowding)
        )
        p_values = _p_values(margins[:, 0], null)
        if self.crowding > 1:
            # Bonferroni's correction for the longer list needs p-values below 1 / (n + 1). Past the
            # largest null margin, they come from an exponential fitted to the null's top tenth.
            edge = np.quantile(null, 1 - _TAIL_SHARE)
            decay = max(float(np.mean(null[null >= edge] - edge)), 1e-9)
            tail = _TAIL_SHARE * np.exp(-(margins[:, 0] - edge).clip(0) / decay)
            p_values = np.where(margins[:, 0] > null[-1], np.minimum(p_values, tail), p_values)
            p_values = np.clip(p_values * self.crowding, 1 / (len(null) + 1), 1)
        places = np.searchsorted(P_GRID, p_values).clip(max=len(P_GRID) - 1)
        return np.minimum(log10_lr, self.ceiling), places


def _p_values(margins: Array, null: Array) -> Array:
    """(1 + b) / (1 + n), where b of the n ascending `null` values reach the margin. The ones keep
    an empirical p-value valid (Phipson and Smyth, 2010)."""
    return (1 + len(null) - np.searchsorted(null, margins)) / (len(null) + 1)


def _spreads(closeness: Array) -> Array:
    rivals = closeness[:, 1:RIVALS]
    return np.asarray(rivals.max(axis=1) - rivals.min(axis=1))


def _margins(closeness: Array, usual_spread: float) -> Array:
    """The first candidate's closeness less the best other's; for the rest, theirs less the first's.

    A text unlike the calibration's, such as a much longer one, spreads all candidates further
    apart. So margins are divided by max(1, spread / (1.5 * usual spread)).
    """
    margins = closeness - closeness[:, :1]
    margins[:, 0] = -margins[:, 1:RIVALS].max(axis=1)
    return np.asarray(margins / np.maximum(1, _spreads(closeness) / usual_spread / 1.5)[:, None])
