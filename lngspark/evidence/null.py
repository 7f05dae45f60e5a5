"""The distribution of a statistic among strangers, with a tail for searches larger than its trials.

One stranger's texts are no independent trials: a colleague of a listed author is near that author
in all of them. So a p-value is the larger of two estimates.

- Trial by trial: the share of trials that reach it, with an exponential tail fitted to the top
  ones.
- Stranger by stranger: the statistic is a stranger's effect plus a text's noise. The effects'
  variance comes from a one-way analysis of variance, and they are taken to be exponential, since a
  few strangers are far nearer to someone than the rest are.

An exponential whose mean m is estimated from n values predicts a new one above x with probability
(1 + x / (n m))^-n. That is heavier for few values, as it should be.
"""

from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.jit import Array

_TAIL_SHARE = 0.1
_TAIL_TRIALS = (5, 200)
_NOISE_QUANTILES = 200
_UNSEEN = 2
"""n strangers may happen to include none of the few who are nearest. The deviation of n exponential
values has a relative error of sqrt(2 / n), so the effects' scale is raised by this over sqrt(n)."""
_STRANGERS_TO_TRUST = 20
"""Of an effect that is suspected but not seen, this over (this + n) of the variance is added."""
_POINTS = 2000
_REACH = 40
"""In standard deviations. No p-value is needed further out."""


class Null(Struct, frozen=True):
    points: np.ndarray
    log_p_values: np.ndarray

    @classmethod
    def fit(cls, values: Array, strangers: Array, suspected: float = 0) -> Self:
        """From each trial's statistic, and whose text it was. `suspected` is the deviation of the
        effects that strangers unlike these may have."""
        points = np.linspace(values.min(), values.max() + _REACH * values.std() + 1e-9, _POINTS)
        by_stranger = _by_stranger(points, values, strangers, suspected)
        p_values = np.maximum(_by_trial(points, values), by_stranger)
        return cls(points, np.log(np.maximum(p_values, np.finfo(float).tiny)))

    @classmethod
    def exponential(cls) -> Self:
        """Of a statistic that is minus the logarithm of its p-value."""
        points = np.array([0, -np.log(np.finfo(float).tiny)])
        return cls(points, -points)

    def p_values(self, values: Array) -> Array:
        return np.asarray(np.exp(np.interp(values, self.points, self.log_p_values)))


def _by_trial(points: Array, values: Array) -> Array:
    values, trials = np.sort(values), len(values)
    top = int(np.clip(_TAIL_SHARE * trials, *_TAIL_TRIALS))
    edge = values[-top - 1]
    # The ones keep an empirical p-value valid (Phipson and Smyth, 2010).
    counted = (1 + trials - np.searchsorted(values, points)) / (1 + trials)
    tail = (1 + top) / (1 + trials) * _beyond(points - edge, values[-top:].mean() - edge, top)
    return np.where(points > edge, tail, counted)


def _by_stranger(points: Array, values: Array, strangers: Array, suspected: float) -> Array:
    _, groups, sizes = np.unique(strangers, return_inverse=True, return_counts=True)
    means = np.bincount(groups, values) / sizes
    noise = (values - means[groups]) * np.sqrt(len(values) / max(1, len(values) - len(means)))
    effects = np.sqrt(max(means.var(ddof=1) - noise.var() * np.mean(1 / sizes), 0))
    unseen = suspected**2 * _STRANGERS_TO_TRUST / (_STRANGERS_TO_TRUST + len(means))
    scale = np.sqrt(effects**2 + unseen) * (1 + _UNSEEN / np.sqrt(len(means)))
    noise = np.quantile(noise, (np.arange(_NOISE_QUANTILES) + 0.5) / _NOISE_QUANTILES)
    excess = points[:, None] - noise - (means.mean() - effects)
    return np.asarray(_beyond(excess, scale, len(means)).mean(axis=1))


def _beyond(excess: Array, mean: float, count: int) -> Array:
    return np.asarray((1 + np.maximum(excess, 0) / (count * max(mean, 1e-12))) ** -count)
