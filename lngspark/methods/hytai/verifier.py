"""Verification by HyTAI, and the paper's two experiments."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lngspark.engine import Engine
from lngspark.errors import InputError
from lngspark.evidence.logistic import best_band, fit_log_odds, sigmoid
from lngspark.evidence.metrics import NO_ANSWER, auc, c_at_1
from lngspark.jit import Array
from lngspark.methods.delta import DEFAULT_WORDS, delta
from lngspark.methods.folds import assign_folds
from lngspark.methods.hytai.classifiers import CLASSIFIERS
from lngspark.methods.hytai.features import MOST_WORDS, Features, Others, features_of
from lngspark.methods.pairing import can_pair, make_problems
from lngspark.methods.verifier import Figures, Verdict, Verifier, Vote
from lngspark.problems import Problem, Text
from lngspark.settings import Settings
from lngspark.text.overlap import copies
from lngspark.text.tagging import has_tagger
from lngspark.text.tokens import tokenise

_WORD_COUNTS = range(50, MOST_WORDS + 1, 50)
_MOST_ROWS = 120
_PAPER_BAND_EDGE = math.log(0.6 / 0.4)
_NO_OTHERS = (
    "`hytai` needs texts by other authors. Give --background with a folder or table of them, "
    "or --model with what `lngspark train --method hytai` wrote."
)


class Choice(Struct, frozen=True):
    classifier: str
    words: int
    cosine: bool


class Scale(Struct, frozen=True):
    """From a classifier's margin to a score.

    Calibrated probabilities of so weak a method nearly all fall inside the undecided band. So the
    threshold is fitted, and the slope is set to put in the band only what c@1 gains by leaving.
    """

    threshold: float = 0.0
    slope: float = 1.0

    @classmethod
    def fit(cls, margins: Array, truth: Array) -> Self:
        if not len(margins):
            return cls()
        slope, offset = fit_log_odds(margins[:, None], truth)
        threshold = -offset / slope if slope > 0 else np.median(margins)
        threshold = float(np.clip(threshold, *np.quantile(margins, [0.3, 0.7])))
        width = max(best_band(margins - threshold, truth), 0.05 * margins.std(), 1e-6)
        return cls(threshold, _PAPER_BAND_EDGE / float(width))

    def scores(self, margins: Array) -> Array:
        # The logarithm keeps far margins apart in PAN's three decimals, where they would all be 1.
        units = (margins - self.threshold) * self.slope / _PAPER_BAND_EDGE
        return sigmoid(np.sign(units) * np.log2(1 + abs(units)) * _PAPER_BAND_EDGE)


class _Prepared(NamedTuple):
    """A problem as rows of features, and the other texts that it may be compared with."""

    language: str
    known: Array
    known_texts: int
    questioned: Array
    word_frequencies: Array
    allowed: Array


class HytaiVerifier(Verifier, frozen=True, kw_only=True):
    method: ClassVar[str] = "hytai"
    others: dict[str, Others]
    choice: Choice
    scale: Scale
    band: tuple[float, float]

    @classmethod
    def untrained(cls, background: Sequence[Text], settings: Settings, engine: Engine) -> Self:
        if not background:
            raise InputError(_NO_OTHERS)
        problems = make_problems(background) if can_pair(background) else []
        return cls._fit(problems, background, settings, engine, experiment=False)

    @classmethod
    def train(
        cls,
        problems: Sequence[Problem],
        background: Sequence[Text],
        settings: Settings,
        engine: Engine,
    ) -> Self:
        return cls._fit(problems, background, settings, engine, experiment=True)

    @property
    def notes(self) -> list[str]:
        untagged = [language for language in self.others if not has_tagger(language)]
        note = f"No tagger for {', '.join(untagged)}: the five part-of-speech rates are left out."
        return [note] if untagged else []

    def adopt(self, settings: Settings) -> Self:
        adopted = super().adopt(settings)
        return replace(adopted, band=settings.band) if settings.band else adopted

    def _judge(self, problem: Problem) -> Verdict:
        language = problem.language(self.language)
        if language not in self.others:
            return Verdict.unscored(
                f"there are no other authors' texts in its language, {language}"
            )
        features = {text: features_of(text, language) for text in problem.texts}
        prepared = _prepare(problem, language, self.others[language], features)
        if not prepared.allowed.any():
            return Verdict.unscored("every other text is a copy of one of its own")
        margin = _margin(self.others, (prepared, self.choice))
        score = float(self.scale.scores(np.array(margin)))
        votes = [Vote(f"{self.choice.classifier} m={self.choice.words}", None, margin, 1.0)]
        if self.band[0] <= score <= self.band[1]:
            reason = f"the score is in the undecided band, {self.band[0]} to {self.band[1]}"
            return Verdict(score, "undecided", reason, abstains=True, votes=votes)
        return Verdict(score, "same" if score > self.band[1] else "different", votes=votes)

    @classmethod
    def _fit(
        cls,
        problems: Sequence[Problem],
        background: Sequence[Text],
        settings: Settings,
        engine: Engine,
        experiment: bool,
    ) -> Self:
        languages = [problem.language(settings.language) for problem in problems]
        keys = [
            (text, lang) for p, lang in zip(problems, languages, strict=True) for text in p.texts
        ]
        keys = list(dict.fromkeys(keys + [(text.text, text.language) for text in background]))
        features: dict[str, dict[str, Features]] = defaultdict(dict)
        found = engine.run_each(lambda _, key: features_of(*key), None, keys, "Extracting features")
        for (text, language), own in zip(keys, found, strict=True):
            features[language][text] = own
        others = {name: Others.of(list(features[name].values())) for name in sorted(features)}
        band = settings.band or (0.4, 0.6)
        best = Choice(
            settings.classifier or "svm", settings.words or DEFAULT_WORDS, settings.cosine
        )
        trials = _Trials(problems, languages, features, others, settings.folds, band, engine)
        tables = []
        if experiment:
            names = [settings.classifier] if settings.classifier else CLASSIFIERS
            best, table = trials.compare(
                "Classifiers", [replace(best, classifier=c) for c in names]
            )
            counts = [settings.words] if settings.words else _WORD_COUNTS
            best, sweep = trials.compare("Words", [replace(best, words=m) for m in counts])
            tables = [table, sweep]
        scale = Scale.fit(trials.margins(best), trials.truth)
        return cls(
            language=settings.language,
            others=others,
            choice=best,
            scale=scale,
            band=band,
            validation=tables,
        )


class _Trials:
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
        self._prepared: list[_Prepared] = []
        fold_of = assign_folds(problems, folds) if problems else np.zeros(0, int)
        held: dict[int, set[str]] = defaultdict(set)
        for problem, fold in zip(problems, fold_of, strict=True):
            held[fold].update(problem.texts)
        kept = []
        for number, (problem, language) in enumerate(zip(problems, languages, strict=True)):
            prepared = _prepare(problem, language, others[language], features[language])
            elsewhere = prepared.allowed & [
                t not in held[fold_of[number]] for t in features[language]
            ]
            if prepared.allowed.any():
                kept.append(number)
                self._prepared.append(
                    prepared._replace(allowed=elsewhere) if elsewhere.any() else prepared
                )
        if problems and not kept:
            raise InputError(_NO_OTHERS)
        self._folds = fold_of[kept]
        self.truth = np.array([problems[number].same for number in kept], bool)

    def margins(self, choice: Choice) -> Array:
        if choice not in self._margins:
            tasks = [(prepared, choice) for prepared in self._prepared]
            stage = f"Trying {choice.classifier}, m = {choice.words}"
            self._margins[choice] = np.array(
                self._engine.run_each(_margin, self._others, tasks, stage)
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


def _prepare(
    problem: Problem, language: str, others: Others, features: dict[str, Features]
) -> _Prepared:
    known = [features[text] for text in dict.fromkeys(problem.known)]
    questioned = features[problem.questioned]
    allowed = copies(others.sketches, tokenise(problem.texts)).sum(axis=0) == 0
    rows = others.rows(known), others.rows([questioned])
    return _Prepared(
        language, rows[0], len(known), rows[1], others.frequencies(questioned), allowed
    )


def _margin(by_language: dict[str, Others], task: tuple[_Prepared, Choice]) -> float:
    """Fit on the balanced sub-corpus, and average over the questioned passages."""
    problem, choice = task
    others = by_language[problem.language]
    candidates = np.flatnonzero(problem.allowed)
    ours = others.delta.z_scores(problem.word_frequencies[:, : choice.words])
    theirs = others.delta.z_scores(others.word_frequencies[candidates, : choice.words])
    order = np.argsort(delta(ours, theirs.T, choice.cosine)[0], kind="stable")
    nearest = np.isin(others.owners, candidates[order[: problem.known_texts]])
    sides = [
        rows[:: -(-len(rows) // _MOST_ROWS)] for rows in (problem.known, others.passages[nearest])
    ]
    own = np.repeat([True, False], [len(rows) for rows in sides])
    columns = others.columns(choice.words)
    rows, asked = np.concatenate(sides)[:, columns], problem.questioned[:, columns]
    return float(np.nan_to_num(CLASSIFIERS[choice.classifier](rows, own, asked).mean()))
