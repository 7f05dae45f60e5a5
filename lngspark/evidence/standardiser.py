"""Putting the statistics of short and of long texts on one scale: that of strangers' trials."""

from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.jit import Array

_LOWEST_SHARE = 0.05
_DEVIATIONS = 4.3
"""A normal distribution's standard deviation, in its mean excess over the mean of its upper half
and its median."""


class Trend(Struct, frozen=True):
    """A line in the sampling noise of a text, 1 / sqrt(size), so that it levels off."""

    level: float
    slope: float = 0

    @classmethod
    def fit(cls, values: Array, sizes: Array) -> Self:
        noise = sizes**-0.5
        centred = noise - noise.mean()
        slope = float(centred @ values / (centred @ centred + 0.001 * noise @ noise))
        return cls(float(values.mean() - slope * noise.mean()), slope)

    def at(self, sizes: Array) -> Array:
        return np.asarray(self.level + self.slope * sizes**-0.5)


class Standardiser(Struct, frozen=True):
    mean: Trend
    deviation: Trend
    sizes: tuple[float, float] = (1, np.inf)
    """The trials' range."""
    least: float = -np.inf
    """A lower statistic counts as this, so that a few very odd writers can't widen the null."""

    @classmethod
    def fit(cls, values: Array, sizes: Array) -> Self:
        """From the upper half of non-target trials. The lower one shows only how atypical some
        sides are."""
        shortest, longest = np.quantile(sizes, [0.1, 1]).tolist()
        sizes, least = np.clip(sizes, shortest, longest), float(np.quantile(values, _LOWEST_SHARE))
        values = np.maximum(values, least)
        middle = Trend.fit(values, sizes).at(sizes)
        mean = Trend.fit(np.maximum(values, middle + np.median(values - middle)), sizes)
        excess = np.maximum(values - mean.at(sizes), 0) * _DEVIATIONS
        return cls(mean, Trend.fit(excess, sizes), (shortest, longest), least)

    def scores(self, values: Array, sizes: Array) -> Array:
        sizes = np.clip(sizes, *self.sizes)
        leads = np.maximum(values, self.least) - self.mean.at(sizes)
        return np.asarray(leads / np.maximum(self.deviation.at(sizes), 1e-12))
