"""What fusion knows of one language, and the verdict that follows for a problem."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from lngspark.evidence.calibration import LEAST_LOG10_LR, Calibration, score_of
from lngspark.evidence.kind import allowing_for_kind, likelier_unlike, out_of_range
from lngspark.evidence.names import allowing_for_names
from lngspark.evidence.verbal import LEAST_SUPPORT
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.parameters import LEARNT, PLAIN, PLAIN_WEIGHTS, Thresholds
from lngspark.methods.fusion.plain import compare_plainly
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.verifier import LEAST_WORDS_TO_DECIDE, Decision, Verdict, too_few_words
from lngspark.reasons import Reason

_PLAIN_PASSAGE_CHARS = 6000


class Measured(NamedTuple):
    """All that a verdict follows from."""

    evidence: float
    habits: float
    rare_words: float
    other_kind: tuple[float, float]
    words: float
    fewest_words: int

    @classmethod
    def of(cls, pair: TextPair, comparison: Comparison) -> "Measured":
        evidence, sizes = comparison.evidence, (pair.words, pair.fewest_words)
        habits, rare_words = comparison.habits_and_rare_words or (evidence, evidence)
        return cls(evidence, habits, rare_words, comparison.other_kind, *sizes)


class PairScorer(Struct, frozen=True):
    cohort: Cohort | None = None
    calibration: Calibration | None = None

    @property
    def thresholds(self) -> Thresholds:
        return LEARNT if self.cohort else PLAIN

    @property
    def views(self) -> tuple[str, ...]:
        return self.cohort.reference.views if self.cohort else tuple(PLAIN_WEIGHTS)

    @property
    def passage_chars(self) -> int:
        return self.cohort.reference.chunk_chars if self.cohort else _PLAIN_PASSAGE_CHARS

    def compare(self, pair: TextPair) -> Comparison | None:
        known, questioned = pair.passages(self.passage_chars)
        return (self.cohort.compare if self.cohort else compare_plainly)(known, questioned)

    def verdict(self, measured: Measured) -> Verdict:
        """With no calibration there is no ratio, and default thresholds decide."""
        evidence, habits, rare_words, log_g, words, fewest_words = measured
        calibration = self.calibration and self.calibration.at(words)
        line = calibration or self.thresholds
        log_odds, of_habits = line.log_odds(np.array([evidence, habits])).tolist()
        unnamed = allowing_for_names(log_odds, of_habits, rare_words - habits)
        final = float(allowing_for_kind(unnamed, sum(log_g) / 2))
        least = LEAST_WORDS_TO_DECIDE if calibration else self.thresholds.least_words
        unlike = _unlike_background(*log_g)
        doubt = (
            unlike or too_few_words(fewest_words, least) or self._doubt(log_odds, unnamed, final)
        )
        decision: Decision = "undecided" if doubt else "same" if final > 0 else "different"
        score = float(score_of(log_odds))
        if not self.calibration:
            return Verdict(score, decision, doubt)
        log10_lr = None if unlike else float(self.calibration.log10_lr(final))
        reasons = doubt, Reason.BOUNDED.worded() if log10_lr in self.calibration.bounds else None
        reason = "; ".join(filter(None, reasons)) or None
        return Verdict(score, decision, reason, log10_lr, abs(log_odds) < self.calibration.band)

    def _doubt(self, log_odds: float, unnamed: float, final: float) -> str | None:
        """An allowance is named if it cost the decision, or a step of the verbal scale."""
        if self._decisive(final):
            return None
        if self._decisive(log_odds) or abs(log_odds - final) > LEAST_SUPPORT * math.log(10):
            by_names = abs(log_odds - unnamed) > abs(unnamed - final)
            return (Reason.RESTS_ON_NAMES if by_names else Reason.PARTLY_UNLIKE).worded()
        return (Reason.TOO_WEAK if self.calibration else Reason.NEEDS_BACKGROUND).worded()

    def _decisive(self, log_odds: float) -> bool:
        if self.calibration:
            return bool(abs(self.calibration.log10_lr(log_odds)) >= LEAST_LOG10_LR)
        usual = self.thresholds
        return not usual.different < usual.threshold + log_odds / usual.slope < usual.same


def _unlike_background(known: float, questioned: float) -> str | None:
    """Why a case is out of its cohort's range, if it is, from each side's log g."""
    if not out_of_range(max(known, questioned)):
        return None
    side = "the known texts are" if known > questioned else "the questioned text is"
    return Reason.UNLIKE_BACKGROUND.worded(
        sides="both sides are" if likelier_unlike(min(known, questioned)) else side
    )
