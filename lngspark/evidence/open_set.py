"""When a first author may be claimed: how unusual would their lead be for an unlisted writer?"""

import math
from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.calibration import Calibration
from lngspark.kernels.jit import Array

RIVALS = 10
"""A lead is measured among this many best candidates."""
LEAST_NON_TARGETS = 19
"""Fewer can't show a p-value of 0.05."""
LEAST_TARGETS = 5
_LEAST_NULL_SHARE = 0.25
_PSEUDO_NON_TARGETS = 4
_TAIL_SHARE = 0.1
# p-values are rounded up to this grid, so that q-values need only a histogram of them.
P_GRID = np.geomspace(1e-6, 1, 2048)


class OpenSetCalibrator(Struct, frozen=True):
    spread: float
    """The usual spread of the runners-up."""
    unit: float
    ratios: Calibration
    """Its `different` holds the leads of first candidates whose text's writer was off the list."""
    accuracy: float
    """The share of target trials whose writer came first."""
    crowding: float
    """How many times longer the real list is than the sample that was calibrated."""
    ceiling: float
    """On log10 LR: the largest ratio of hit rate to false alarm rate that any threshold reached."""

    @classmethod
    def fit(cls, strangers: Array, genuine: Array, accuracy: float, crowding: float) -> Self:
        """From the closeness of the best candidates for texts whose writer was off the list, and
        for held-out texts whose writer came first, as `accuracy` of them did."""
        spread = max(float(np.median(_spreads(strangers))), 1e-12)
        right, wrong = (_leads(closeness, spread)[:, 0] for closeness in (genuine, strangers))
        unit = max(float(np.std(wrong)), 1e-12)
        leads = np.append(right, wrong) / unit
        truth = np.arange(len(leads)) < len(right)
        prior = 1.0, float(np.quantile(wrong, 0.8)) / unit
        ratios = Calibration.fit(leads, truth, np.ones(len(leads)), (len(right), len(wrong)), prior)
        false_alarms = _p_values(ratios.same, ratios.different)
        hits = accuracy * np.linspace(1, 0, len(false_alarms), endpoint=False)
        ceiling = max(0.0, math.log10(np.max(hits / false_alarms)))
        return cls(spread, unit, ratios, accuracy, crowding, ceiling)

    def assess(self, closeness: Array) -> tuple[Array, Array]:
        """Each candidate's log10 LR against an unlisted writer, and the first's place on P_GRID."""
        leads, null = _leads(closeness, self.spread) / self.unit, self.ratios.different
        log10_lr = self.ratios.log10_lr(
            self.ratios.log_odds(leads, 1) + math.log(self.accuracy / self.crowding)
        )
        p_values = _p_values(leads[:, 0], null)
        if self.crowding > 1:
            # A longer list gives more chances of a freak lead than the sample can count, so its
            # tail is continued as an exponential.
            edge = np.quantile(null, 1 - _TAIL_SHARE)
            decay = max(float(np.mean(null[null >= edge] - edge)), 1e-9)
            tail = _TAIL_SHARE * np.exp(-(leads[:, 0] - edge).clip(0) / decay)
            p_values = np.where(leads[:, 0] > null[-1], np.minimum(p_values, tail), p_values)
            p_values = np.clip(p_values * self.crowding, 1 / (len(null) + 1), 1)
        places = np.searchsorted(P_GRID, p_values).clip(max=len(P_GRID) - 1)
        return np.minimum(log10_lr, self.ceiling), places


def _p_values(leads: Array, null: Array) -> Array:
    """The share of the ascending `null` that reaches each lead, counting the lead itself."""
    return (1 + len(null) - np.searchsorted(null, leads)) / (len(null) + 1)


def q_values(p_values: Array, counts: Array) -> Array:
    """Benjamini and Hochberg's, for ascending p-values that each stand for `counts` tests."""
    ratios = p_values * counts.sum() / np.maximum(np.cumsum(counts), 1)
    return np.minimum.accumulate(ratios[::-1])[::-1].clip(max=1)


def batch_q_values(counts: Array) -> Array:
    """For each place on P_GRID, from a batch's histogram on it.

    Wrong first candidates have uniform p-values, and nearly all above a half are theirs, which
    gives Storey's estimate of their share. A few imagined strangers join the batch, or a text
    screened alone would be claimed whenever one stranger in twenty would be.
    """
    above = 1 + counts[P_GRID > 0.5].sum()
    null_share = np.clip(2 * above / max(1, counts.sum()), _LEAST_NULL_SHARE, 1)
    padded = np.append(counts[:-1], counts[-1] + _PSEUDO_NON_TARGETS)
    return np.asarray(q_values(P_GRID, padded) * null_share)


def _spreads(closeness: Array) -> Array:
    rivals = closeness[:, 1:RIVALS]
    return np.asarray(rivals.max(axis=1) - rivals.min(axis=1))


def _leads(closeness: Array, usual_spread: float) -> Array:
    """The first's lead over the best other, and each other's lag behind the first.

    A text unlike the calibration's, a much longer one say, spreads all candidates further apart.
    Its leads are scaled back by that much.
    """
    leads = closeness - closeness[:, :1]
    leads[:, 0] = -leads[:, 1:RIVALS].max(axis=1)
    return np.asarray(leads / np.maximum(1, _spreads(closeness) / usual_spread / 1.5)[:, None])
