"""Trying classifiers on the training problems, and fitting the scale of their scores."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.errors import InputError
from lngspark.evidence.logistic import best_band, fit_logistic, sigmoid
from lngspark.evidence.metrics import NO_ANSWER, auc, c_at_1
from lngspark.execution.engine import Engine
from lngspark.kernels.jit import Array
from lngspark.methods.folds import assign_folds
from lngspark.methods.hytai.features import Features, Others
from lngspark.methods.hytai.subcorpus import NO_OTHERS, Choice, Prepared, margin_of, prepare
from lngspark.methods.verifier import Figures
from lngspark.text.problems import Problem

_PAPER_BAND_EDGE = math.log(0.6 / 0.4)
_RIDGE = np.array([1 / 3, 0])
"""The penalty on the slope, for standardised margins, and none on the offset."""
_STEPS = 2000


class Scale(Struct, frozen=True):
    """From a classifier's margin to a score.

    Calibrated probabilities from this method nearly all fall inside the paper's undecided band of
    0.4 to 0.6. So only the threshold comes from a logistic fit. The slope maps onto that band the
    margins that are best left unanswered for c@1.
    """

    threshold: float = 0.0
    slope: float = 1.0

    @classmethod
    def fit(cls, margins: Array, truth: Array) -> Self:
        if not len(margins):
            return cls()
        threshold = float(np.clip(_even_odds(margins, truth), *np.quantile(margins, [0.3, 0.7])))
        width = max(best_band(margins - threshold, truth), 0.05 * margins.std(), 1e-6)
        return cls(threshold, _PAPER_BAND_EDGE / float(width))

    def scores(self, margins: Array) -> Array:
        # The logarithm keeps far margins apart in PAN's three decimals, where they would all be 1.
        units = (margins - self.threshold) * self.slope / _PAPER_BAND_EDGE
        return sigmoid(np.sign(units) * np.log2(1 + abs(units)) * _PAPER_BAND_EDGE)


def _even_odds(margins: Array, truth: Array) -> float:
    """The margin at which a logistic regression favours neither side."""
    if truth.all() or not truth.any():
        return 0.0
    centre, scale = margins.mean(), max(margins.std(), 1e-9)
    standardised = (margins - centre) / scale
    slope, offset = fit_logistic(standardised, truth, len(truth), np.zeros(2), _RIDGE, _STEPS)
    return float(centre - scale * offset / slope if slope > 0 else np.median(margins))


class Trials:
    """The training problems, each facing only the texts of other folds."""

    def __init__(
        self,
        problems: Sequence[Problem],
        languages: Sequence[str],
        features: dict[str, dict[str, Features]],
        others: dict[str, Others],
        folds: int,
        band: tuple[float, float],
        engine: Engine,
    ) -> None:
        self._others, self._band, self._engine = others, band, engine
        self._margins: dict[Choice, Array] = {}
        self._prepared: list[Prepared] = []
        fold_of = assign_folds(problems, folds)
        held: dict[int, set[str]] = defaultdict(set)
        for problem, fold in zip(problems, fold_of, strict=True):
            held[fold].update(problem.texts)
        kept = []
        for number, (problem, language) in enumerate(zip(problems, languages, strict=True)):
            prepared = prepare(problem, language, others[language], features[language])
            elsewhere = prepared.allowed & [
                t not in held[fold_of[number]] for t in features[language]
            ]
            if prepared.allowed.any():
                kept.append(number)
                self._prepared.append(
                    prepared._replace(allowed=elsewhere) if elsewhere.any() else prepared
                )
        if problems and not kept:
            raise InputError(NO_OTHERS)
        self._folds = fold_of[kept]
        self.truth = np.array([problems[number].same for number in kept], bool)

    def margins(self, choice: Choice) -> Array:
        if choice not in self._margins:
            tasks = [(prepared, choice) for prepared in self._prepared]
            stage = f"Trying {choice.classifier}, m = {choice.words}"
            self._margins[choice] = np.array(
                self._engine.run_each(margin_of, self._others, tasks, stage)
            )
        return self._margins[choice]

    def compare(self, title: str, choices: list[Choice]) -> tuple[Choice, Figures]:
        figures = [self._cross_validate(self.margins(choice)) for choice in choices]
        best = choices[figures.index(max(figures))]
        rows: list[list[str | int | float | None]] = [
            [choice.classifier, choice.words, *own, "kept" if choice == best else ""]
            for choice, own in zip(choices, figures, strict=True)
        ]
        return best, Figures(title, ["classifier", "m", "c@1", "AUC", "undecided", ""], rows)

    def _cross_validate(self, margins: Array) -> tuple[float, float, float]:
        scores = np.zeros(len(margins))
        for fold in np.unique(self._folds):
            held = self._folds == fold
            scores[held] = Scale.fit(margins[~held], self.truth[~held]).scores(margins[held])
        unsure = (self._band[0] <= scores) & (scores <= self._band[1])
        answers = np.where(unsure, NO_ANSWER, scores)
        return c_at_1(self.truth, answers), auc(self.truth, margins) or 0.5, float(unsure.mean())
