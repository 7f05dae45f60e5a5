"""Verification by fusion: a judge for each language, and the checks before it is asked."""

import dataclasses
from collections.abc import Sequence
from itertools import compress
from typing import ClassVar, Self

import numpy as np

from lngspark.execution.engine import Engine
from lngspark.methods.explanation import Explanation
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.explaining import explain
from lngspark.methods.fusion.judge import LEAST_WORDS_TO_SCORE, Judge
from lngspark.methods.fusion.sides import Sides
from lngspark.methods.fusion.training import Validation, train_judge
from lngspark.methods.pairing import can_pair, make_problems
from lngspark.methods.verifier import Figures, Verdict, Verifier, too_little_text
from lngspark.settings import Settings
from lngspark.text.language import UNKNOWN, language_of, main_language
from lngspark.text.problems import Problem, Text

_SET_ASIDE = "the background was set aside, as its texts are of another kind than these"
_STRAY_SHARE = 0.02
"""A language this rare in training is a slip of detection, or too little to learn from."""


class FusionVerifier(Verifier, frozen=True, kw_only=True):
    method: ClassVar[str] = "fusion"
    judges: dict[str, Judge]
    """By language, the commonest first. With none, any language is compared plainly."""

    @classmethod
    def untrained(cls, background: Sequence[Text], settings: Settings, engine: Engine) -> Self:
        if not background:
            return cls(language=settings.language, judges={})
        problems = make_problems(background) if can_pair(background) else []
        return cls.train(problems, background, settings, engine)

    @classmethod
    def train(
        cls,
        problems: Sequence[Problem],
        background: Sequence[Text],
        settings: Settings,
        engine: Engine,
    ) -> Self:
        found = [problem.language(settings.language) for problem in problems]
        found += [text.language for text in background]
        main = main_language(found)
        languages = [main if language == UNKNOWN else language for language in found]
        judges, tables = {}, []
        for language in sorted(set(languages), key=lambda name: (-languages.count(name), name)):
            if language == main or languages.count(language) >= _STRAY_SHARE * len(languages):
                own = [each == language for each in languages]
                judges[language], validation = train_judge(
                    list(compress(problems, own)),
                    list(compress(background, own[len(problems) :])),
                    settings.folds,
                    engine,
                )
                tables += [_figures(language, validation)] if validation else []
        return cls(language=settings.language, judges=judges, validation=tables)

    @property
    def notes(self) -> list[str]:
        notes = []
        for language, judge in self.judges.items():
            if judge.space is None:
                notes.append(
                    f"Too few texts in {language} to learn style from: cases will be compared "
                    "plainly, and these texts serve only to calibrate that."
                )
            if judge.calibration is None:
                notes.append(
                    f"No likelihood ratio in {language}: that needs several authors, and some with "
                    "two texts from different sources."
                )
        return notes

    def judge_for(self, sides: Sides) -> Judge | str:
        """Who can judge these texts, or why nobody can."""
        if sides.fewest_words < LEAST_WORDS_TO_SCORE:
            found = f"{sides.fewest_words} words on one side"
            return f"too little text: {found}, of at least {LEAST_WORDS_TO_SCORE}"
        language = self.language
        if language is None:
            known, language = list(map(language_of, sides.known)), language_of(sides.questioned)
            if UNKNOWN not in (language, main_language(known)) and language not in known:
                return f"the languages differ: known {main_language(known)}, questioned {language}"
            language = main_language(known) if language == UNKNOWN else language
        if language == UNKNOWN or not self.judges:
            return self.judges.get(language) or next(iter(self.judges.values()), Judge())
        unmatched = f"the texts' language, {language}, is not the model's: {', '.join(self.judges)}"
        return self.judges.get(language) or self.judges.get(UNKNOWN) or unmatched

    def explain(self, problem: Problem) -> Explanation:
        return self.examine(problem)[1]

    def examine(self, problem: Problem) -> tuple[Verdict, Explanation]:
        sides = Sides.of(problem)
        verdict, heard = self._hear(sides)
        if shortfall := too_little_text(problem):
            verdict = Verdict.unscored(shortfall.reason)
        return verdict, explain(problem, sides, *heard or (None, None))

    def _verify(self, problem: Problem) -> Verdict:
        return self._hear(Sides.of(problem))[0]

    def _hear(self, sides: Sides) -> tuple[Verdict, tuple[Judge, Comparison] | None]:
        judge, notes, heard = self.judge_for(sides), [], None
        if isinstance(judge, str):
            verdict = Verdict.unscored(judge)
        elif heard := judge.hear(sides):
            verdict = heard[0].verdict(sides, heard[1])
            notes += [] if heard[0] is judge else [_SET_ASIDE]
        else:
            verdict = Verdict.unscored("the model's texts are nearly all copies of these")
        if words := sum(passage.words for passage in sides.left_out):
            notes.append(f"left out {words:,} words that the known and questioned texts share")
        reason = "; ".join(filter(None, [verdict.reason, *notes])) or None
        return dataclasses.replace(verdict, reason=reason, left_out=sides.left_out), heard


def _figures(language: str, validation: Validation) -> Figures:
    from lngspark.evidence.metrics import auc, c_at_1, cllr

    truth, folds, log_odds, log10_lr, answers = validation
    parts = [(f"fold {fold + 1}", folds == fold) for fold in np.unique(folds)]
    rows: list[list[str | int | float | None]] = [
        [
            name,
            int(held.sum()),
            auc(truth[held], log_odds[held]),
            c_at_1(truth[held], answers[held]),
            cllr(truth[held], log10_lr[held]),
        ]
        for name, held in [*parts, ("all", folds >= 0)]
    ]
    return Figures(
        f"Cross-validation ({language})", ["fold", "problems", "AUC", "c@1", "Cllr"], rows
    )
