"""What fusion knows of one language, and the verdict that follows for a problem."""

from msgspec import Struct

from lngspark.evidence.calibration import LEAST_LOG10_LR, Calibration, score_of
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.parameters import (
    FAR_BEYOND_UNUSUAL,
    LEARNT,
    PLAIN,
    PLAIN_WEIGHTS,
    Thresholds,
)
from lngspark.methods.fusion.plain import compare_plainly
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.verifier import LEAST_WORDS_TO_DECIDE, Decision, Verdict
from lngspark.reasons import Reason

_PLAIN_PASSAGE_CHARS = 6000


class PairScorer(Struct, frozen=True):
    cohort: Cohort | None = None
    calibration: Calibration | None = None
    plain_bar: float = PLAIN.threshold
    """What a plain comparison must reach to back a `same`."""
    unusual: float = 1.0
    """A cohort distance that hardly any validation problem had."""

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

    def compare_in_range(self, pair: TextPair) -> tuple["PairScorer", Comparison] | None:
        """The comparison, and the scorer that made it: a plain one, far outside the cohort."""
        comparison = self.compare(pair)
        if comparison and comparison.cohort_distance > FAR_BEYOND_UNUSUAL * self.unusual:
            return PairScorer().compare_in_range(pair)
        return (self, comparison) if comparison else None

    def verdict(self, pair: TextPair, comparison: Comparison) -> Verdict:
        evidence, calibration, thresholds = comparison.evidence, self.calibration, self.thresholds
        log10_lr, abstains = None, False
        if calibration:
            log_odds = float(calibration.log_odds(evidence, pair.words))
            log10_lr, abstains = (
                float(calibration.log10_lr(log_odds)),
                abs(log_odds) < calibration.band(),
            )
            least, decisive = LEAST_WORDS_TO_DECIDE, calibration.decisive(evidence, log10_lr)
            decisive &= log_odds < 0 or evidence > thresholds.floor
            doubt = "the evidence is too weak to decide"
        else:
            log_odds = thresholds.slope * (evidence - thresholds.threshold)
            least, decisive = (
                thresholds.least_words,
                not thresholds.different < evidence < thresholds.same,
            )
            doubt = "the evidence is too weak to decide: add a background, filed by author"
        if self.cohort and log_odds > 0 and (decisive or (log10_lr or 0) >= LEAST_LOG10_LR):
            objection = self._objection(pair, comparison)
            decisive, doubt = decisive and not objection, objection or doubt
            log10_lr = None if objection else log10_lr
        if pair.fewest_words < least:
            decisive, doubt = (
                False,
                Reason.TOO_FEW_WORDS.worded(words=pair.fewest_words, least=least),
            )
        decision: Decision = (
            "undecided" if not decisive else "same" if log_odds > 0 else "different"
        )
        bounded = calibration and log10_lr in calibration.bounds
        reason = (
            "; ".join([doubt] * (not decisive) + [Reason.BOUNDED.worded()] * bool(bounded)) or None
        )
        return Verdict(
            float(score_of(log_odds)), decision, reason, log10_lr, abstains, comparison.votes
        )

    def _objection(self, pair: TextPair, comparison: Comparison) -> str | None:
        """Two texts of a kind that the cohort lacks differ from it in the same ways, whoever wrote
        them. A plain comparison has no cohort to be misled by."""
        if comparison.cohort_distance > self.unusual:
            return Reason.UNLIKE_BACKGROUND.worded()
        if (plain := PairScorer().compare(pair)) and plain.evidence < self.plain_bar:
            return "the texts stand out from the background alike, but differ much from each other"
        return None
