"""The one calibrator: from a candidate among its rivals to a likelihood ratio and a p-value.

`verify`, `screen` and `link` all go through `Calibrator.assess`:

1. the second stage's statistic                       second_stage.py, confounds.py
2. on the scale of strangers' trials                  standardiser.py
3. the ratio for this amount of text, within bounds   ratios.py, bounds.py
4. allowing for another kind, or withheld             kind.py
5. how often strangers do as well                     null.py

They differ in their trials. A target trial's text is by its candidate, or by someone on the list.
A non-target trial's is by a stranger.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.confounds import colleagues_effect
from lngspark.evidence.kind import allowing_for_kind, of_both_sides, out_of_range
from lngspark.evidence.null import Null
from lngspark.evidence.ratios import Line, Ratios, Scored
from lngspark.evidence.searches import TYPING, Trials
from lngspark.evidence.second_stage import BY_ATYPICALITY, Leads, SecondStage
from lngspark.evidence.standardiser import Standardiser, Trend
from lngspark.kernels.jit import Array

LEAST_NON_TARGETS = 19
"""The least p-value that n trials show is 1 / (n + 1), so 0.05 needs this many."""
LEAST_TARGETS = 5
CLOSENESS_A_DEVIATION = 0.5
"""A case's evidence is in deviations of its impostors', and one of those is usually this much."""


class Assessment(NamedTuple):
    standard: Array
    """The statistic, on the scale that the ratios were fitted on."""
    whole: Array
    """The log odds of the lead, before any allowance. They rank cases best, since an allowance is
    for the worst that could be behind a likeness."""
    final: Array
    """The log odds that are reported, before the bounds."""
    withdrawn: Array
    """`[search, allowance]`: about how much of the log odds each took."""
    log10_lr: Array
    """NaN out of range."""
    p_values: Array


class Calibrator(Struct, frozen=True):
    stage: SecondStage
    standardiser: Standardiser
    ratios: Ratios
    usual_allowance: float = 0
    """The mean of what the second stage allows for in strangers' trials."""
    null: Null | None = None
    """Only a search among many needs one."""
    listed_share: float = 1
    """Of a list that was filled up with decoys."""

    @classmethod
    def for_cases(cls, trials: Trials, prior: Line) -> Self:
        """A case's evidence is standardised already, so the statistic is only put back on that
        scale, which is the prior's."""
        strangers = trials.take(~trials.right).searches
        stage = SecondStage.fit(strangers)
        leads = stage.leads(strangers)
        shift = float(np.mean(leads.statistic - strangers.closeness[:, 0]))
        scale = Standardiser(Trend(shift), Trend(CLOSENESS_A_DEVIATION))
        return cls(stage, scale, _ratios(stage, scale, trials, prior), _usual_allowance(leads))

    @classmethod
    def for_cases_by(cls, ratios: Ratios) -> Self:
        """With ratios of the evidence itself, where there are no trials to show more."""
        return cls(SecondStage(), Standardiser(Trend(0), Trend(CLOSENESS_A_DEVIATION)), ratios)

    @classmethod
    def for_list(cls, non_targets: Trials, targets: Trials) -> Self:
        """The ratio is of the first candidate against a writer who is not on the list."""
        stage = SecondStage.fit(non_targets.searches)
        leads = stage.leads(non_targets.searches)
        scale = Standardiser.fit(leads.statistic, leads.sizes)
        wrong, found = scale.scores(leads.statistic, leads.sizes), targets.take(targets.right)
        trials = Trials.join(
            [found._replace(searches=found.searches.with_whole_authors()), non_targets]
        )
        # A writer who doesn't come first gives no such statistic at all.
        prior, share = Line(1, float(np.quantile(wrong, 0.8))), float(targets.right.mean())
        ratios = _ratios(stage, scale, trials, prior, share)
        traits = found.searches.traits[:, 0]
        suspected = colleagues_effect(traits[:, TYPING]) if found.searches.has_traits else 0
        null = Null.fit(wrong, non_targets.writers, suspected)
        return cls(stage, scale, ratios, _usual_allowance(leads), null)

    def assess(self, leads: Leads) -> Assessment:
        """What strangers could owe a likeness to is no evidence of two authors, so the allowances
        draw a ratio down to 1 and no further.

        Among decoys, a stranger comes near someone on the list only `listed_share` as often. The
        p-value takes no credit for that, since a list's strangers may be more like it than the
        decoys are.
        """
        values = np.array([leads.leads - self.usual_allowance, leads.statistic, leads.beyond_kind])
        standard = self.standardiser.scores(values, leads.sizes)
        whole, fitted = self.ratios.at(standard[:2], leads.sizes) - math.log(self.listed_share)
        allowed = np.maximum(fitted, 0) + np.minimum(whole, 0)
        final = allowing_for_kind(allowed, of_both_sides(leads.log_g))
        parts = np.maximum(leads.allowances, 0)
        withdrawn = (
            parts * (np.maximum(whole - allowed, 0) / np.maximum(parts.sum(axis=1), 1e-12))[:, None]
        )
        withdrawn[:, BY_ATYPICALITY] += abs(allowed - final)
        withheld = out_of_range(leads.log_g.max(axis=1))
        log10_lr = np.where(withheld, np.nan, self.ratios.log10_lr(final))
        p_values = self.null.p_values(standard[2]) if self.null else np.full(len(final), np.nan)
        return Assessment(standard[1], whole, final, withdrawn, log10_lr, p_values)


def _usual_allowance(leads: Leads) -> float:
    return float(leads.allowances.sum(axis=1).mean())


def _ratios(
    stage: SecondStage, scale: Standardiser, trials: Trials, prior: Line, share: float = 1
) -> Ratios:
    leads, right = stage.leads(trials.searches), trials.right
    scored = Scored(
        scale.scores(leads.statistic, leads.sizes), right, leads.sizes, trials.shortened
    )
    independent = trials.take(right).independent, trials.take(~right).independent
    return Ratios.fit(scored, independent, prior, share)
