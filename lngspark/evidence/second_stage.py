"""One statistic for a text's candidate, from its neighbourhood and from how typical each side is.

A high score is weak evidence where the rivals have it too. It is also weak between two members of a
rare kind, such as the only two who write in Danish or paste source code, who stand out together
whoever they are. So the statistic is the candidate's closeness, less a share of the rivals', and
less allowances for what strangers could owe it to.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.confounds import owed_to_names, owed_to_typing
from lngspark.evidence.kind import lead_by_kind
from lngspark.evidence.searches import (
    AUTHOR_SHARED,
    AUTHOR_USUAL,
    HABITS,
    RIVALS,
    TEXT_USUAL,
    TYPING,
    Searches,
)
from lngspark.evidence.standardiser import Trend
from lngspark.kernels.jit import Array

COEFFICIENTS = {
    "nearest rival": 0.3,
    "field": 0.5,
    "atypical text": 0.06,
    "atypical author": 0.04,
    "isolated author": 0.24,
}
"""What each takes off the closeness. `python -m benchmarks fit-claims` fits them."""
BY_NAMES, BY_TYPING, BY_ATYPICALITY = range(3)
_FIELD = np.arange(4, RIVALS)
"""Its ranks, from 0."""
_SHORT_LIST = 30
_MOST_TYPICAL = 2
_LEAST_SHARED = 1e-5
_NORMAL_DEVIATIONS = 1.48
"""A normal distribution's standard deviation, in median absolute deviations."""


class Leads(NamedTuple):
    """What the second stage makes of some searches."""

    leads: Array
    """Over the rivals."""
    allowances: Array
    """`[search, BY_NAMES | BY_TYPING | BY_ATYPICALITY]`"""
    log_g: Array
    """`[search, author | text]`"""
    sizes: Array

    @property
    def statistic(self) -> Array:
        return np.asarray(self.leads - self.allowances.sum(axis=1))

    @property
    def beyond_kind(self) -> Array:
        """What is left of the statistic if the text is by a stranger of the author's own kind."""
        return np.asarray(self.statistic - lead_by_kind(self.log_g).mean(axis=1))


class Typicality(Struct, frozen=True):
    """What is usual among the trials' texts and authors."""

    usual_text: Trend
    medians: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fit(cls, searches: Searches) -> Self:
        trend = Trend.fit(searches.traits[:, 0, TEXT_USUAL], searches.chars)
        measures = _measures(searches, trend)
        medians = np.median(measures, axis=(0, 1))
        deviations = _NORMAL_DEVIATIONS * np.median(abs(measures - medians), axis=(0, 1))
        return cls(trend, medians, np.where(deviations > 0, deviations, np.inf))

    def shortfalls(self, searches: Searches) -> Array:
        """`[search, text | author | isolation]`, in deviations."""
        scores = (self.medians - _measures(searches, self.usual_text)[:, 0]) / self.deviations
        text, author, isolated = np.maximum(scores, -_MOST_TYPICAL).T
        return np.transpose([text, author, np.log(np.maximum(isolated, 1))])


class SecondStage(Struct, frozen=True):
    """By default, with no trials to learn from, it allows for names and typing alone."""

    rivals: tuple[float, float] = (0, 0)
    """The shares of the nearest rival and of the field."""
    typicality: Typicality | None = None

    @classmethod
    def fit(cls, non_targets: Searches) -> Self:
        """Without traits, closeness has no fixed zero, so that only a lead says anything."""
        nearest, field, *_ = COEFFICIENTS.values()
        if not non_targets.has_traits:
            return cls((nearest, 1 - nearest))
        return cls((nearest, field), Typicality.fit(non_targets))

    def leads(self, searches: Searches) -> Leads:
        own, allowances = searches.closeness[:, 0], np.zeros((len(searches.sizes), 3))
        if searches.has_traits:
            traits = searches.traits[:, 0]
            allowances[:, BY_NAMES] = owed_to_names(own, traits[:, HABITS], searches.candidates)
            allowances[:, BY_TYPING] = owed_to_typing(traits[:, TYPING])
        if self.typicality:
            terms = self.typicality.shortfalls(searches) * list(COEFFICIENTS.values())[2:]
            allowances[:, BY_ATYPICALITY] = terms.sum(axis=1)
        leads = own - (_rivals(searches) * self.rivals).sum(axis=1)
        return Leads(leads, allowances, searches.log_g[:, 0], searches.sizes)


def _rivals(searches: Searches) -> Array:
    """`[search, the nearest one's closeness | the field's mean]`. On a short list the field's ranks
    shrink in proportion, so that trials without some of the authors have the same."""
    rivals = -np.sort(-searches.closeness[:, 1:RIVALS].astype(float))
    places = (_FIELD * np.minimum(1, searches.candidates / _SHORT_LIST)[:, None] - 1).clip(0)
    below = places.astype(int)
    near, far = (np.take_along_axis(rivals, own, 1) for own in (below, np.ceil(places).astype(int)))
    return np.transpose([rivals[:, 0], (near + (places - below) * (far - near)).mean(axis=1)])


def _measures(searches: Searches, usual_text: Trend) -> Array:
    """`[text, rank, measure]`"""
    traits = searches.traits[:, :RIVALS].astype(float)
    text = traits[..., TEXT_USUAL] - usual_text.at(searches.chars)[:, None]
    shared = np.log(np.maximum(traits[..., AUTHOR_SHARED], _LEAST_SHARED))
    return np.stack([text, traits[..., AUTHOR_USUAL], shared], axis=2)
