"""What fusion knows of one language, and the verdict that follows for a problem."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from lngspark.evidence.calibration import LEAST_LOG10_LR, Calibration, score_of
from lngspark.evidence.kind import allowing_for_kind, other_kind, out_of_range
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
    other_kind: float
    words: float
    fewest_words: int

    @classmethod
    def of(cls, pair: TextPair, comparison: Comparison) -> "Measured":
        return cls(comparison.evidence, comparison.other_kind, pair.words, pair.fewest_words)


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
        evidence, log_g, words, fewest_words = measured
        log10_lr, abstains, notes = None, False, []
        if self.calibration:
            calibration, least = self.calibration.at(words), LEAST_WORDS_TO_DECIDE
            log_odds, doubt = float(calibration.log_odds(evidence)), Reason.TOO_WEAK.worded()
            abstains = abs(log_odds) < calibration.band()
            plainly, log10_lr = (
                float(calibration.log10_lr(own))
                for own in (log_odds, allowing_for_kind(log_odds, log_g))
            )
            would, decides = (abs(own) >= LEAST_LOG10_LR for own in (plainly, log10_lr))
            notes = [Reason.BOUNDED.worded()] * (log10_lr in calibration.bounds)
        else:
            slope, threshold, same, different, least = astuple(self.thresholds)
            log_odds, doubt = slope * (evidence - threshold), Reason.NEEDS_BACKGROUND.worded()
            would, decides = (
                not different < threshold + own / slope < same
                for own in (log_odds, float(allowing_for_kind(log_odds, log_g)))
            )
        if out_of_range(log_g):
            log10_lr, decides, notes = None, False, []
        elif would and not decides:
            doubt = Reason.PARTLY_UNLIKE.worded()
        if shortfall := too_few_words(fewest_words, least):
            decides, doubt = False, shortfall
        decision: Decision = "undecided" if not decides else "same" if log_odds > 0 else "different"
        reason = "; ".join([doubt] * (not decides) + notes) or None
        return Verdict(float(score_of(log_odds)), decision, reason, log10_lr, abstains)


def unlike_background(comparison: Comparison) -> str | None:
    """Why a case is out of its cohort's range, if it is."""
    if comparison.atypicality is None or not out_of_range(comparison.other_kind):
        return None
    known, questioned = other_kind(comparison.atypicality) > 0
    sides = (
        "both sides are"
        if known and questioned
        else "the known texts are"
        if known
        else "the questioned text is"
    )
    return Reason.UNLIKE_BACKGROUND.worded(sides=sides)
