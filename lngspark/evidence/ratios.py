"""From a statistic to a likelihood ratio, for any amount of text."""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from lngspark.evidence.bounds import empirical_bounds
from lngspark.evidence.logistic import balanced_loss, fit_logistic, sigmoid
from lngspark.kernels.jit import Array

LEAST_LOG10_LR = 1.0
"""No case is decided on a likelihood ratio between 1/10 and 10."""
_PRIOR_PRECISION = np.array([2.0, 0.5])
"""Of the slope, where the prior slope is 1.8, and of the offset."""
_STEPS = 100
_SOFT_LIMIT = 3.0
_LEVELLINGS = (0, 0.5, 1.5, 3.5, 8, 20)


class Scored(NamedTuple):
    """Validation trials."""

    values: Array
    truth: Array
    sizes: Array
    shortened: Array
    """Whether a trial is another one again, with less text."""


class Line(Struct, frozen=True):
    slope: float
    threshold: float


class Reach(Struct, frozen=True):
    """How far apart targets and non-targets are with less text than `full`, as a share r.

    Noise is part sampling, and part the drift of a writer's style. So with x = size / full, r² is
    in proportion to x / (1 + levelling x). The mean of non-target values (`floor`) stays.
    """

    full: float = 1
    levelling: float = 0
    floor: float = 0

    def at(self, sizes: Array | float) -> Array:
        x = np.minimum(np.divide(sizes, self.full), 1)
        return np.asarray(np.sqrt(x * (1 + self.levelling) / (1 + self.levelling * x)))

    def margins(self, values: Array, sizes: Array, threshold: float) -> Array:
        """Over the threshold, as they would be with full text for the same ratio. The slope, and
        the threshold's distance from the floor, are both multiplied by r."""
        r = self.at(sizes)
        return np.asarray(r * (values - self.floor - r * (threshold - self.floor)))

    def values(self, margins: Array, size: float, threshold: float) -> Array:
        """The inverse of `margins`."""
        r = self.at(size)
        return np.asarray(self.floor + r * (threshold - self.floor) + margins / r)


class Ratios(Line, frozen=True, dict=True):
    """With full text, the log odds are slope x (value - threshold)."""

    bounds: tuple[float, float] = (-math.inf, math.inf)
    """On log10 LR."""
    reach: Reach = Reach()
    same: np.ndarray = field(default_factory=lambda: np.zeros(0))
    different: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """The margins of the validation trials of each kind, ascending."""

    @classmethod
    def fit(
        cls, trials: Scored, independent: tuple[int, int], prior: Line, share: float = 1
    ) -> Ratios:
        """Logistic regression, drawn towards a usual line when trials are few.

        `independent` counts the target and the non-target trials that are not repeats of each
        other. They weigh as that many, and equally for both kinds. Only this `share` of target
        trials give any value.
        """
        (values, truth, sizes, shortened), usual = trials, np.array([prior.slope, 0.0])
        precision, weight = _PRIOR_PRECISION * [(1.8 / prior.slope) ** 2, 1], sum(independent)
        floor, full = float(values[~truth].mean()), float(np.quantile(sizes[~shortened], 0.9))

        def fitted(reach: Reach) -> tuple[float, Ratios]:
            leads, scales = reach.margins(values, sizes, prior.threshold), reach.at(sizes) ** 2
            slope, offset = fit_logistic(leads, truth, weight, usual, precision, _STEPS, scales)
            slope = max(float(slope), prior.slope / 100)
            threshold = float(prior.threshold - (offset + math.log(share)) / slope)
            margins = reach.margins(values, sizes, threshold)
            same, different = (np.sort(margins[own & ~shortened]) for own in (truth, ~truth))
            found = cls(slope, threshold, reach=reach, same=same, different=different)
            return balanced_loss(truth, slope * margins + math.log(1 / share)), found

        tried = [fitted(Reach(full, levelling, floor)) for levelling in _LEVELLINGS]
        return tried[int(np.argmin([loss for loss, _ in tried]))][1].bounded(independent)

    def at(self, values: Array, sizes: Array) -> Array:
        """The log odds."""
        return self.slope * self.reach.margins(values, sizes, self.threshold)

    def bounded(self, independent: tuple[float, float]) -> Self:
        same, different = (self.slope / math.log(10) * own for own in (self.same, self.different))
        return replace(self, bounds=empirical_bounds(same, different, independent))

    def log10_lr(self, log_odds: Array | float) -> Array:
        return np.asarray(np.clip(np.divide(log_odds, math.log(10)), *self.bounds))

    @cached_property
    def band(self) -> float:
        """The log odds within which PAN's c@1 is expected to gain from giving no answer. It is
        the same at every length."""
        odds = np.sort(abs(self.slope * np.append(self.same, self.different)))
        unanswered = np.arange(len(odds) // 4 + 1)
        correct = np.cumsum(sigmoid(odds)[::-1])[::-1][unanswered]
        best = int(np.argmax(correct * (1 + unanswered / len(odds))))
        return float(odds[best]) if best else 0.0


def score_of(log_odds: Array | float) -> Array:
    """The probability at even prior odds. Past _SOFT_LIMIT, an excess x in the log odds counts as
    ln(1 + x), so that strong results don't all round to 0 or 1."""
    beyond = np.maximum(np.abs(log_odds) - _SOFT_LIMIT, 0)
    return sigmoid(log_odds - np.sign(log_odds) * (beyond - np.log1p(beyond)))
