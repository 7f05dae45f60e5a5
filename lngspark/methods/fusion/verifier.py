"""Verification by fusion: a scorer for each language, and the checks before it is asked."""

import dataclasses
from collections.abc import Sequence
from itertools import compress
from typing import ClassVar, Self

from lngspark.errors import InputError
from lngspark.evidence.kind import out_of_range
from lngspark.execution.engine import Engine
from lngspark.methods.explanation import Explanation
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.explaining import explain
from lngspark.methods.fusion.pair_scorer import Measured, PairScorer
from lngspark.methods.fusion.parameters import LEAST_WORDS_TO_SCORE
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.training import train_scorer
from lngspark.methods.pairing import can_pair, make_problems
from lngspark.methods.verifier import Verdict, Verifier, too_little_text
from lngspark.reasons import Reason, counted_words
from lngspark.settings import Settings
from lngspark.text.language import UNKNOWN, language_of, main_language
from lngspark.text.problems import Problem, Text

_STRAY_SHARE = 0.02
"""A language this rare in training is a slip of detection, or too little to learn from."""


class FusionVerifier(Verifier, frozen=True, kw_only=True):
    method: ClassVar[str] = "fusion"
    scorers: dict[str, PairScorer]
    """By language, the commonest first. With none, any language is compared plainly."""

    @classmethod
    def untrained(cls, background: Sequence[Text], settings: Settings, engine: Engine) -> Self:
        if not background:
            return cls(language=settings.language, scorers={})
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
        scorers, tables = {}, []
        for language in sorted(set(languages), key=lambda name: (-languages.count(name), name)):
            if language == main or languages.count(language) >= _STRAY_SHARE * len(languages):
                own = [each == language for each in languages]
                scorers[language], validation = train_scorer(
                    list(compress(problems, own)),
                    list(compress(background, own[len(problems) :])),
                    settings.folds,
                    engine,
                )
                tables += validation.figures(language) if validation else []
        return cls(language=settings.language, scorers=scorers, validation=tables)

    @property
    def notes(self) -> list[str]:
        notes = []
        for language, scorer in self.scorers.items():
            if scorer.cohort is None:
                notes.append(
                    f"Too few texts in {language} to learn style from: cases will be compared "
                    "plainly, and these texts serve only to calibrate that."
                )
            if scorer.calibrator is None:
                notes.append(
                    f"No likelihood ratio in {language}: that needs several authors, and some with "
                    "two texts from different sources."
                )
        return notes

    def reference_for(self, language: str | None) -> Reference:
        """The training texts' counts in a list's language, or with None, in the model's first."""
        scorers = [self.scorers[name] for name in (language, UNKNOWN) if name in self.scorers]
        if not scorers and language not in (None, UNKNOWN):
            known = ", ".join(self.scorers)
            raise InputError(f"The authors' language, {language}, is not the model's: {known}.")
        for scorer in [*scorers, *self.scorers.values()][:1]:
            if scorer.cohort:
                return scorer.cohort.reference
        raise InputError(
            "The model was trained on too few texts to learn style from, so it can't inform a "
            "screening. Give those texts as --background."
        )

    def scorer_for(self, pair: TextPair) -> PairScorer | str:
        """The scorer for these texts, or why there is none."""
        if pair.fewest_words < LEAST_WORDS_TO_SCORE:
            found = f"{counted_words(pair.fewest_words)} on one side"
            return f"too little text: {found}, of at least {LEAST_WORDS_TO_SCORE}"
        language = self.language
        if language is None:
            known, language = list(map(language_of, pair.known)), language_of(pair.questioned)
            if UNKNOWN not in (language, main_language(known)) and language not in known:
                return f"the languages differ: known {main_language(known)}, questioned {language}"
            language = main_language(known) if language == UNKNOWN else language
        if language == UNKNOWN or not self.scorers:
            return self.scorers.get(language) or next(iter(self.scorers.values()), PairScorer())
        unmatched = (
            f"the texts' language, {language}, is not the model's: {', '.join(self.scorers)}"
        )
        return self.scorers.get(language) or self.scorers.get(UNKNOWN) or unmatched

    def explain(self, problem: Problem) -> Explanation:
        return self.examine(problem)[1]

    def examine(self, problem: Problem) -> tuple[Verdict, Explanation]:
        pair = TextPair.of(problem)
        verdict, compared = self._compare(pair)
        if shortfall := too_little_text(problem):
            verdict = Verdict.unscored(shortfall.reason)
        return verdict, explain(problem, pair, *compared or (None, None))

    def _verify(self, problem: Problem) -> Verdict:
        return self._compare(TextPair.of(problem))[0]

    def _compare(self, pair: TextPair) -> tuple[Verdict, tuple[PairScorer, Comparison] | None]:
        scorer, notes, compared = self.scorer_for(pair), [], None
        if isinstance(scorer, str):
            verdict = Verdict.unscored(scorer)
        elif comparison := scorer.compare(pair):
            verdict, compared = _verdict(scorer, pair, comparison)
        else:
            verdict = Verdict.unscored("the model's texts are nearly all copies of these")
        if words := pair.shared_words:
            notes.append(
                f"left out {counted_words(words)} that the known and questioned texts share"
            )
        if words := sum(passage.words for passage in pair.left_out) - pair.shared_words:
            notes.append(
                Reason.LEFT_OUT.worded(words=counted_words(words), what="retweets and links")
            )
        reason = "; ".join(filter(None, [verdict.reason, *notes])) or None
        return dataclasses.replace(verdict, reason=reason, left_out=pair.left_out), compared


def _verdict(
    scorer: PairScorer, pair: TextPair, comparison: Comparison
) -> tuple[Verdict, tuple[PairScorer, Comparison]]:
    """Two sides that are both out of range score high whoever wrote them. So they get the plain
    comparison's score, which no cohort misleads."""
    measured = Measured.of(pair, comparison)
    verdict = scorer.verdict(measured)
    if out_of_range(min(measured.log_g)) and (plain := PairScorer().compare(pair)):
        scorer, comparison = PairScorer(), plain
        score = scorer.verdict(Measured.of(pair, plain)).score
        verdict = Verdict(score, "undecided", f"{verdict.reason}; {Reason.SET_ASIDE.worded()}")
    return dataclasses.replace(verdict, votes=comparison.votes), (scorer, comparison)
