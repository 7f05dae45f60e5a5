"""Open-set calibration: is a text by its first candidate, or by nobody on the list?

In a target trial the text's writer is on the list, and in a non-target trial they have been taken
off it. Non-target trials give the null distribution of the second stage's statistic, and both kinds
fit the likelihood ratio. Trials come in several lengths, and a statistic is first put on the scale
that non-target trials of its length have.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.calibration import Calibration, Line, Scored, independent_trials
from lngspark.evidence.kind import lead_by_kind
from lngspark.evidence.null import Null
from lngspark.evidence.second_stage import Searches, SecondStage, Trend
from lngspark.kernels.jit import Array

LEAST_NON_TARGETS = 19
"""The least p-value that n trials show is 1 / (n + 1), so 0.05 needs this many."""
LEAST_TARGETS = 5
_LOWEST_SHARE = 0.05
_DEVIATIONS = 4.3
"""A normal distribution's standard deviation, in that mean excess."""


class Trials(NamedTuple):
    searches: Searches
    writers: Array
    """Each text's."""
    right: Array
    """Whether that writer came first."""

    @classmethod
    def join(cls, parts: "list[Trials]") -> "Trials":
        searches, *rest = zip(*parts, strict=True)
        return cls(Searches.join(list(searches)), *map(np.concatenate, rest))


class Standardiser(Struct, frozen=True):
    """The statistic, on the scale of the non-target trials of a text's length. That is taken from
    their upper half, as the lower one shows only how atypical some sides are."""

    stage: SecondStage
    lengths: tuple[float, float]
    """The trials' range, in characters."""
    least: float
    """A lower statistic counts as this, so that a few very odd writers can't widen the null."""
    mean: Trend
    deviation: Trend

    @classmethod
    def fit(cls, non_targets: Searches) -> Self:
        stage, lengths = SecondStage.fit(non_targets), np.quantile(non_targets.chars, [0.1, 1])
        values, chars = stage.statistic(non_targets), np.clip(non_targets.chars, *lengths)
        least = float(np.quantile(values, _LOWEST_SHARE))
        values = np.maximum(values, least)
        middle = Trend.fit(values, chars).at(chars)
        mean = Trend.fit(np.maximum(values, middle + np.median(values - middle)), chars)
        excess = np.maximum(values - mean.at(chars), 0) * _DEVIATIONS
        return cls(
            stage, (float(lengths[0]), float(lengths[1])), least, mean, Trend.fit(excess, chars)
        )

    def scores(self, searches: Searches, allowance: Array | float = 0) -> Array:
        chars = np.clip(searches.chars, *self.lengths)
        leads = np.maximum(self.stage.statistic(searches) - allowance, self.least)
        leads -= self.mean.at(chars)
        return np.asarray(leads / np.maximum(self.deviation.at(chars), 1e-12))


class OpenSetCalibrator(Struct, frozen=True):
    standardiser: Standardiser
    null: Null
    ratios: Calibration
    listed_share: float = 1
    """Of a list that was filled up with decoys."""

    @classmethod
    def fit(cls, non_targets: Trials, targets: Trials) -> Self:
        standardiser = Standardiser.fit(non_targets.searches)
        right = standardiser.scores(targets.searches.take(targets.right).with_whole_authors())
        wrong = standardiser.scores(non_targets.searches)
        scores, writers = np.append(right, wrong), targets.writers[targets.right]
        independent = independent_trials(writers), independent_trials(non_targets.writers)
        truth, prior = np.arange(len(scores)) < len(right), Line(1, float(np.quantile(wrong, 0.8)))
        # A writer who doesn't come first gives no such score at all.
        trials = Scored(scores, truth, np.ones(len(scores)), np.zeros(len(scores), bool))
        ratios = Calibration.fit(trials, independent, prior, float(targets.right.mean()))
        return cls(standardiser, Null.fit(wrong, non_targets.writers), ratios)

    def assess(self, searches: Searches) -> tuple[Array, Array]:
        """Each first candidate's log10 LR against an unlisted writer, and its p-value.

        Among decoys, a stranger comes near someone on the list only `listed_share` as often. The
        p-value takes no credit for that, since a list's strangers may be more like it than the
        decoys are.
        """
        scores = self.standardiser.scores(searches, lead_by_kind(searches.other_kind[:, 0]))
        log_odds = self.ratios.log_odds(scores) - math.log(self.listed_share)
        return self.ratios.log10_lr(log_odds), self.null.p_values(scores)
