"""Verification by HyTAI, and the paper's two experiments."""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from lngspark.errors import InputError
from lngspark.execution.engine import Engine
from lngspark.methods.delta import DEFAULT_WORDS
from lngspark.methods.hytai.classifiers import CLASSIFIERS
from lngspark.methods.hytai.features import MOST_WORDS, Features, Others, features_of
from lngspark.methods.hytai.subcorpus import NO_OTHERS, Choice, margin_of, prepare
from lngspark.methods.hytai.trials import Scale, Trials
from lngspark.methods.pairing import can_pair, make_problems
from lngspark.methods.verifier import Verdict, Verifier, Vote, cautious
from lngspark.settings import Settings
from lngspark.text.problems import Problem, Text
from lngspark.text.tagging import has_tagger

_WORD_COUNTS = range(50, MOST_WORDS + 1, 50)


class HytaiVerifier(Verifier, frozen=True, kw_only=True):
    method: ClassVar[str] = "hytai"
    others: dict[str, Others]
    choice: Choice
    scale: Scale
    band: tuple[float, float]

    @classmethod
    def untrained(cls, background: Sequence[Text], settings: Settings, engine: Engine) -> Self:
        if not background:
            raise InputError(NO_OTHERS)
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

    def _verify(self, problem: Problem) -> Verdict:
        language = problem.language(self.language)
        if language not in self.others:
            return Verdict.unscored(
                f"there are no other authors' texts in its language, {language}"
            )
        features = {text: features_of(text, language) for text in problem.texts}
        prepared = prepare(problem, language, self.others[language], features)
        if not prepared.allowed.any():
            return Verdict.unscored("every other text is a copy of one of its own")
        margin = margin_of(self.others, (prepared, self.choice))
        score = float(self.scale.scores(np.array(margin)))
        votes = [Vote(f"{self.choice.classifier} m={self.choice.words}", None, margin, 1.0)]
        if self.band[0] <= score <= self.band[1]:
            reason = f"the score is in the undecided band, {self.band[0]} to {self.band[1]}"
            return Verdict(score, "undecided", reason, abstains=True, votes=votes)
        verdict = Verdict(score, "same" if score > self.band[1] else "different", votes=votes)
        return cautious(verdict, problem)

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
        trials = Trials(problems, languages, features, others, settings.folds, band, engine)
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
