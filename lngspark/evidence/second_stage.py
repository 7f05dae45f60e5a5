"""One statistic for a text's first candidate, from its neighbourhood and from how typical each is.

A high score is weak evidence where the rivals have it too. It is also weak between two members of a
rare kind, such as the only two who write in Danish or paste source code, who stand out together
whoever they are. So the statistic adds the candidate's leads, and takes off for atypical sides.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.evidence.names import without_names
from lngspark.kernels.jit import Array

RIVALS = 10
"""A neighbourhood is this many best candidates."""
TRAITS = 6
HABITS, COMMON, TEXT_USUAL, AUTHOR_USUAL, AUTHOR_SHARED, OTHER_KIND = range(TRAITS)
"""What a method may know of a pair: its closeness in features that can hold no name, and in common
features; how near each side is to everyone; how much of the author's rare features others use; and
the log odds that the author's writing is of another kind than the other authors'."""
COEFFICIENTS = {
    "lead over the second": 0.7,
    "lead over the field": 2.78,
    "atypical text": -0.18,
    "atypical author": -0.23,
    "isolated author": -0.65,
}
"""`python -m benchmarks fit-claims` fits them. A method with no traits has only the first two."""
_FIELD = np.arange(4, RIVALS)
"""Its ranks, from 0."""
_SHORT_LIST = 30
_MOST_TYPICAL = 2
_LEAST_SHARED = 1e-5
_NORMAL_DEVIATIONS = 1.48
"""A normal distribution's standard deviation, in median absolute deviations."""


class Searches(NamedTuple):
    """Some texts' best candidates, nearest first."""

    closeness: Array
    """`[text, rank]`"""
    traits: Array
    """`[text, rank, trait]`, with all traits or none."""
    chars: Array
    candidates: Array
    """How many authors each text was compared with."""

    @classmethod
    def join(cls, parts: "list[Searches]") -> "Searches":
        width = min(part.closeness.shape[1] for part in parts)
        narrowed = ((p.closeness[:, :width], p.traits[:, :width], *p[2:]) for p in parts)
        return cls(*map(np.concatenate, zip(*narrowed, strict=True)))

    @property
    def other_kind(self) -> Array:
        """`[text, rank]`"""
        if not self.traits.shape[2]:
            return np.full(self.closeness.shape, -np.inf)
        return self.traits[..., OTHER_KIND].astype(float)

    def take(self, rows: Array) -> "Searches":
        return Searches(*(column[rows] for column in self))

    def at_ranks(self, ranks: Array) -> "Searches":
        """With these candidates of each text, by `[text, place]`."""
        texts = np.arange(len(self.chars))[:, None]
        return self._replace(
            closeness=self.closeness[texts, ranks], traits=self.traits[texts, ranks]
        )

    def with_whole_authors(self) -> "Searches":
        """For target trials, whose first candidate has lost a source and seems atypical for that
        alone. The second candidate's typicality stands in for theirs."""
        traits = self.traits.copy()
        traits[:, 0, AUTHOR_USUAL:] = traits[:, 1, AUTHOR_USUAL:]
        return self._replace(traits=traits)


class Trend(Struct, frozen=True):
    """A line in the sampling noise of a text, 1 / sqrt(chars), so that it levels off."""

    level: float
    slope: float

    @classmethod
    def fit(cls, values: Array, chars: Array) -> Self:
        noise = chars**-0.5
        centred = noise - noise.mean()
        slope = float(centred @ values / (centred @ centred + 0.001 * noise @ noise))
        return cls(float(values.mean() - slope * noise.mean()), slope)

    def at(self, chars: Array) -> Array:
        return np.asarray(self.level + self.slope * chars**-0.5)


class SecondStage(Struct, frozen=True):
    usual_text: Trend
    medians: np.ndarray
    deviations: np.ndarray
    """Of the three measures of typicality."""

    @classmethod
    def fit(cls, searches: Searches) -> Self:
        """From the list's own texts, which show what is typical."""
        if not searches.traits.shape[2]:
            return cls(Trend(0, 0), np.zeros(0), np.zeros(0))
        trend = Trend.fit(searches.traits[:, 0, TEXT_USUAL], searches.chars)
        measures = _typicality(searches, trend)
        medians = np.median(measures, axis=(0, 1))
        deviations = _NORMAL_DEVIATIONS * np.median(abs(measures - medians), axis=(0, 1))
        return cls(trend, medians, deviations + 1e-9)

    def features(self, searches: Searches) -> list[Array]:
        """In the order of COEFFICIENTS."""
        closeness, traits = searches.closeness[:, :RIVALS], searches.traits[:, :RIVALS]
        own, rivals = closeness[:, 0], -np.sort(-closeness[:, 1:])
        field = _field(rivals, searches.candidates)
        if not len(self.medians):
            return [own - rivals[:, 0], own - field]
        own = without_names(own, traits[:, 0, HABITS])
        scores = (self.medians - _typicality(searches, self.usual_text)[:, 0]) / self.deviations
        text, author, isolated = np.maximum(scores, -_MOST_TYPICAL).T
        return [
            own - rivals[:, 0],
            own - field,
            text,
            author,
            np.log(np.maximum(isolated, 1)),
        ]

    def statistic(self, searches: Searches) -> Array:
        terms = zip(COEFFICIENTS.values(), self.features(searches), strict=False)
        return np.asarray(sum(weight * feature.astype(float) for weight, feature in terms))


def _field(rivals: Array, candidates: Array) -> Array:
    """The mean closeness of the field. On a short list its ranks shrink in proportion, so that
    trials without some of the authors have the same."""
    places = (_FIELD * np.minimum(1, candidates / _SHORT_LIST)[:, None] - 1).clip(0)
    below = places.astype(int)
    near, far = (np.take_along_axis(rivals, own, 1) for own in (below, np.ceil(places).astype(int)))
    return np.asarray((near + (places - below) * (far - near)).mean(axis=1))


def _typicality(searches: Searches, usual_text: Trend) -> Array:
    """`[text, rank, measure]`"""
    traits = searches.traits.astype(float)
    text = traits[..., TEXT_USUAL] - usual_text.at(searches.chars)[:, None]
    shared = np.log(np.maximum(traits[..., AUTHOR_SHARED], _LEAST_SHARED))
    return np.stack([text, traits[..., AUTHOR_USUAL], shared], axis=2)
