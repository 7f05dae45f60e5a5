"""Verification by the weighted vote of local n-gram models."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from lngspark.execution.engine import Engine
from lngspark.kernels.counts import Tally
from lngspark.kernels.jit import Array
from lngspark.methods.folds import assign_folds
from lngspark.methods.lng.ensemble import Comparer, Ensemble
from lngspark.methods.verifier import Figures, Verdict, Verifier, Vote, cautious
from lngspark.settings import Settings
from lngspark.text.problems import Problem, Text

_LEAST_ACCURACY = 0.4


class LngVerifier(Verifier, frozen=True, kw_only=True):
    method: ClassVar[str] = "lng"
    ensemble: Ensemble
    weights: list[float]
    languages: dict[str, Tally]
    """The n-gram counts of each language's texts."""

    @classmethod
    def untrained(cls, background: Sequence[Text], settings: Settings, engine: Engine) -> Self:
        ensemble = Ensemble.of(settings)
        texts = defaultdict(set)
        for text in background:
            texts[text.language].add(text.text)
        return cls(
            language=settings.language,
            ensemble=ensemble,
            weights=[1.0] * len(ensemble.names),
            languages={name: ensemble.total(list(texts[name])) for name in sorted(texts)},
        )

    @classmethod
    def train(
        cls,
        problems: Sequence[Problem],
        background: Sequence[Text],
        settings: Settings,
        engine: Engine,
    ) -> Self:
        texts = list(background)
        for problem in problems:
            language = problem.language(settings.language)
            texts += [Text(text, language) for text in problem.texts]
        model = cls.untrained(texts, settings, engine)
        polls = engine.run_each(cls._poll, model, problems, "Training")
        matches = np.array([matched for _, matched in polls])
        truth = np.array([problem.same for problem in problems])
        weights = _weights(matches, truth)
        validation = _cross_validate(matches, truth, assign_folds(problems, settings.folds))
        accuracies = (matches == truth[:, None]).mean(axis=0)
        rows = zip(model.ensemble.names, accuracies.tolist(), weights, strict=True)
        models = Figures("Models", ["model", "accuracy", "weight"], [list(row) for row in rows])
        return replace(model, weights=weights, validation=[models, validation])

    def _verify(self, problem: Problem) -> Verdict:
        distances, matches = self._poll(problem)
        rows = zip(self.ensemble.names, distances, matches, self.weights, strict=True)
        votes = [Vote(name, float(gap), float(match), weight) for name, gap, match, weight in rows]
        score = _share(matches, self.weights)
        if score == 0.5:
            reason = "the vote is tied" if any(self.weights) else "no model has any weight"
            return Verdict(score, "undecided", reason, votes=votes)
        return cautious(
            Verdict(score, "same" if score > 0.5 else "different", votes=votes), problem
        )

    def _poll(self, problem: Problem) -> tuple[Array, Array]:
        """Each model's distance to the nearest known text, and whether it votes for a match, which
        it does if that distance is below the mean distance between known texts."""
        known, questioned = list(dict.fromkeys(problem.known)), [problem.questioned]
        comparer = self._comparer(problem) or Comparer(
            self.ensemble, self.ensemble.total([*known, *questioned])
        )
        if len(known) == 1:
            known, questioned = _halves(known[0]), _halves(problem.questioned)
        profiles = comparer.profile([self.ensemble.count(known + questioned)])
        count = len(known)
        distances = comparer.distances(profiles, comparer.as_known(profiles))[:, :, :count]
        usual = distances[:, :count][:, ~np.eye(count, dtype=bool)].mean(axis=1)
        nearest = distances[:, count:].min(axis=(1, 2))
        # Equal distances, as SCAP's often are, must not be told apart by rounding.
        return nearest, nearest < usual * (1 - 1e-12)

    def _comparer(self, problem: Problem) -> Comparer | None:
        """For the problem's language, if the model has counts of it."""
        if not self.languages:
            return None
        language = problem.language(self.language)
        if language in self.languages and language not in self._comparers:
            self._comparers[language] = Comparer(self.ensemble, self.languages[language])
        return self._comparers.get(language)

    @cached_property
    def _comparers(self) -> dict[str, Comparer]:
        return {}


def _halves(text: str) -> list[str]:
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _weights(matches: Array, truth: Array) -> list[float]:
    accuracies = (matches == truth[:, None]).mean(axis=0)
    return [float(accuracy) if accuracy >= _LEAST_ACCURACY else 0.0 for accuracy in accuracies]


def _share(matches: Array, weights: Sequence[float]) -> float:
    """The share of the weight that votes for a match; exactly 0.5 for a tie or no weight."""
    matching, total = math.fsum(np.compress(matches, weights)), math.fsum(weights)
    return 0.5 if math.isclose(2 * matching, total) else matching / total


def _cross_validate(matches: Array, truth: Array, folds: Array) -> Figures:
    rows: list[list[str | int | float | None]] = []
    accuracies = []
    for fold in np.unique(folds):
        held = folds == fold
        weights = _weights(matches[~held], truth[~held])
        scores = np.array([_share(row, weights) for row in matches[held]])
        accuracies.append(float(np.mean((scores != 0.5) & ((scores > 0.5) == truth[held]))))
        rows.append([f"fold {len(rows) + 1}", int(held.sum()), accuracies[-1]])
    rows.append(["mean", len(truth), float(np.mean(accuracies))])
    return Figures("Cross-validation", ["fold", "problems", "accuracy"], rows)
