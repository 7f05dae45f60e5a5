"""From a method's evidence to a likelihood ratio, a score and a cautious decision."""

import math
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.evidence.bounds import empirical_bounds
from lngspark.evidence.logistic import fit_logistic, sigmoid
from lngspark.kernels.jit import Array

LEAST_LOG10_LR = 1.0
"""No decision is made on a likelihood ratio between 1/10 and 10."""
_ERRORS_ALLOWED = 0.025
"""The error rate allowed in validation: half of the stated 5%, as new texts differ from those."""
_PRIOR_PRECISION = np.array([2.0, 0.5])
"""Of the slope, where the prior slope is 1.8, and of the offset."""
TRIALS_A_WRITER = 5
_STEPS = 100
_SOFT_LIMIT = 3.0


class Calibration(Struct, frozen=True):
    slope: float
    threshold: float
    same: np.ndarray
    different: np.ndarray
    """The evidence of the validation problems of each kind."""
    bounds: tuple[float, float]
    """On log10 LR: the empirical bounds, and no wider than the independent problems allow, since n
    can't show that an error is rarer than 1 in n + 1."""
    words: float
    """The tenth percentile of the validation problems' sizes."""

    @classmethod
    def fit(
        cls,
        evidence: Array,
        truth: Array,
        words: Array,
        independent: tuple[int, int],
        prior: tuple[float, float],
        share: float = 1,
    ) -> Self:
        """Logistic regression, drawn towards a usual (slope, threshold) when problems are few.

        `independent` counts the same-author and the different-author problems that are not
        repeats of each other. They weigh as that many, and equally for both kinds. Only this
        `share` of same-author problems give any evidence.
        """
        precision = _PRIOR_PRECISION * [(1.8 / prior[0]) ** 2, 1]
        usual = np.array([prior[0], 0.0])
        fitted = fit_logistic(
            evidence - prior[1], truth, sum(independent), usual, precision, _STEPS
        )
        slope = max(float(fitted[0]), prior[0] / 100)
        threshold = float(prior[1] - (fitted[1] + math.log(share)) / slope)
        bounds = -math.log10(1 + independent[0]), math.log10(1 + independent[1])
        short = float(np.quantile(words, 0.1))
        return cls(
            slope, threshold, np.sort(evidence[truth]), np.sort(evidence[~truth]), bounds, short
        ).bounded()

    def bounded(self) -> Self:
        """With its bounds drawn in to the empirical ones."""
        scale = self.slope / math.log(10)
        ratios = (scale * (own - self.threshold) for own in (self.same, self.different))
        lower, upper = empirical_bounds(*ratios)
        return replace(self, bounds=(max(lower, self.bounds[0]), min(upper, self.bounds[1])))

    def rescaled(self, non_targets: Array) -> Self:
        """For another scale of evidence, on which different-author problems get `non_targets`."""
        stretch = max(float(non_targets.std()), 1e-6) / max(float(self.different.std()), 1e-6)
        shift = float(non_targets.mean() - stretch * self.different.mean())
        return replace(
            self,
            slope=self.slope / stretch,
            threshold=self.threshold * stretch + shift,
            same=self.same * stretch + shift,
            different=self.different * stretch + shift,
        )

    def log_odds(self, evidence: Array | float, words: Array | float) -> Array:
        """slope * (evidence - threshold), corrected for a problem shorter than validation's.

        With less text, the mean of non-target evidence (`floor`) stays, and target evidence nears
        it by the factor r = sqrt(words / self.words). So the slope, and the threshold's distance
        from the floor, are both multiplied by r.
        """
        reach = np.sqrt(np.minimum(1, words / self.words))
        floor = min(float(self.different.mean()), self.threshold)
        return np.asarray(
            self.slope * reach * (evidence - floor - reach * (self.threshold - floor))
        )

    def log10_lr(self, log_odds: Array | float) -> Array:
        return np.asarray(np.clip(np.divide(log_odds, math.log(10)), *self.bounds))

    def decisive(self, evidence: float, log10_lr: float) -> bool:
        """Whether the ratio is strong, and the evidence past nearly all of the other class's."""
        if log10_lr >= LEAST_LOG10_LR:
            return bool(evidence > np.quantile(self.different, 1 - _ERRORS_ALLOWED))
        return log10_lr <= -LEAST_LOG10_LR and bool(
            evidence < np.quantile(self.same, _ERRORS_ALLOWED)
        )

    def band(self) -> float:
        """The log odds within which PAN's c@1 is expected to gain from giving no answer."""
        odds = np.sort(abs(self.slope * (np.append(self.same, self.different) - self.threshold)))
        unanswered = np.arange(len(odds) // 4 + 1)
        correct = np.cumsum(sigmoid(odds)[::-1])[::-1][unanswered]
        best = int(np.argmax(correct * (1 + unanswered / len(odds))))
        return float(odds[best]) if best else 0.0


def independent_trials(writers: Array) -> int:
    """Many trials about one person are worth only a few."""
    return int(np.minimum(np.unique(writers, return_counts=True)[1], TRIALS_A_WRITER).sum())


def score_of(log_odds: Array | float) -> Array:
    """The probability at even prior odds. Past _SOFT_LIMIT, an excess x in the log odds counts as
    ln(1 + x), so that strong results don't all round to 0 or 1."""
    beyond = np.maximum(np.abs(log_odds) - _SOFT_LIMIT, 0)
    return sigmoid(log_odds - np.sign(log_odds) * (beyond - np.log1p(beyond)))
