"""From a method's evidence to a likelihood ratio, a score and a cautious decision."""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.evidence.bounds import empirical_bounds
from lngspark.evidence.logistic import balanced_loss, fit_logistic, sigmoid
from lngspark.kernels.jit import Array

LEAST_LOG10_LR = 1.0
"""No decision is made on a likelihood ratio between 1/10 and 10."""
_PRIOR_PRECISION = np.array([2.0, 0.5])
"""Of the slope, where the prior slope is 1.8, and of the offset."""
TRIALS_A_WRITER = 5
_STEPS = 100
_SOFT_LIMIT = 3.0
_LEVELLINGS = (0, 1 / 3000, 1 / 1000, 1 / 300, 1 / 100)


class Scored(NamedTuple):
    """Validation trials."""

    evidence: Array
    truth: Array
    words: Array
    shortened: Array
    """Whether a trial is another one again, with less text."""

    def take(self, rows: Array) -> "Scored":
        return Scored(*(column[rows] for column in self))


class Line(Struct, frozen=True):
    slope: float
    threshold: float

    def log_odds(self, evidence: Array | float) -> Array:
        return np.asarray(self.slope * np.subtract(evidence, self.threshold))


class Calibration(Line, frozen=True, dict=True):
    """The line holds for a problem of `words` or more.

    With less text, the mean of non-target evidence (`floor`) stays, and target evidence nears it
    by a factor r. So the slope, and the threshold's distance from the floor, are both multiplied by
    r. Noise is part sampling, and part the drift of a writer's style, so r² is in proportion to
    words / (1 + levelling x words).
    """

    same: np.ndarray
    different: np.ndarray
    """For the validation problems of each kind, the evidence that gives their ratios here."""
    bounds: tuple[float, float]
    """On log10 LR: the empirical bounds, and no wider than the independent problems allow, since n
    can't show that an error is rarer than 1 in n + 1."""
    words: float
    levelling: float = 0
    floor: float = 0

    @classmethod
    def fit(
        cls,
        trials: Scored,
        independent: tuple[int, int],
        prior: Line,
        share: float = 1,
    ) -> "Calibration":
        """Logistic regression, drawn towards a usual line when problems are few.

        `independent` counts the same-author and the different-author problems that are not
        repeats of each other. They weigh as that many, and equally for both kinds. Only this
        `share` of same-author problems give any evidence.
        """
        (evidence, truth, words, shortened), usual = trials, np.array([prior.slope, 0.0])
        precision = _PRIOR_PRECISION * [(1.8 / prior.slope) ** 2, 1]
        floor, longest = float(evidence[~truth].mean()), float(np.quantile(words[~shortened], 0.9))
        bounds = -math.log10(1 + independent[0]), math.log10(1 + independent[1])

        def fitted(levelling: float) -> tuple[float, "Calibration"]:
            r = _reach(words, longest, levelling)
            leads = r * (evidence - floor - r * (prior.threshold - floor))
            weight = sum(independent)
            slope, offset = fit_logistic(leads, truth, weight, usual, precision, _STEPS, r**2)
            slope = max(float(slope), prior.slope / 100)
            threshold = float(prior.threshold - (offset + math.log(share)) / slope)
            margins = r * (evidence - floor - r * (threshold - floor))
            same, different = (
                np.sort(threshold + margins[own & ~shortened]) for own in (truth, ~truth)
            )
            found = cls(slope, threshold, same, different, bounds, longest, levelling, floor)
            return balanced_loss(truth, slope * margins), found

        tried = [fitted(own) for own in (_LEVELLINGS if shortened.any() else _LEVELLINGS[:1])]
        return tried[int(np.argmin([loss for loss, _ in tried]))][1].bounded()

    def at(self, words: float) -> Self:
        """For a problem of this size."""
        r = float(_reach(words, self.words, self.levelling))
        threshold = self.floor + r * (self.threshold - self.floor)
        same, different = (
            threshold + (own - self.threshold) / r for own in (self.same, self.different)
        )
        return replace(
            self,
            slope=self.slope * r,
            threshold=threshold,
            same=same,
            different=different,
            words=min(words, self.words),
        )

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
            floor=self.floor * stretch + shift,
        )

    def log10_lr(self, log_odds: Array | float) -> Array:
        return np.asarray(np.clip(np.divide(log_odds, math.log(10)), *self.bounds))

    @cached_property
    def band(self) -> float:
        """The log odds within which PAN's c@1 is expected to gain from giving no answer. It is
        the same at every length."""
        odds = np.sort(abs(self.log_odds(np.append(self.same, self.different))))
        unanswered = np.arange(len(odds) // 4 + 1)
        correct = np.cumsum(sigmoid(odds)[::-1])[::-1][unanswered]
        best = int(np.argmax(correct * (1 + unanswered / len(odds))))
        return float(odds[best]) if best else 0.0


def _reach(words: Array | float, longest: float, levelling: float) -> Array:
    words = np.minimum(words, longest)
    return np.asarray(
        np.sqrt(words / longest * (1 + levelling * longest) / (1 + levelling * words))
    )


def independent_trials(writers: Array) -> int:
    """Many trials about one person are worth only a few."""
    return int(np.minimum(np.unique(writers, return_counts=True)[1], TRIALS_A_WRITER).sum())


def score_of(log_odds: Array | float) -> Array:
    """The probability at even prior odds. Past _SOFT_LIMIT, an excess x in the log odds counts as
    ln(1 + x), so that strong results don't all round to 0 or 1."""
    beyond = np.maximum(np.abs(log_odds) - _SOFT_LIMIT, 0)
    return sigmoid(log_odds - np.sign(log_odds) * (beyond - np.log1p(beyond)))
