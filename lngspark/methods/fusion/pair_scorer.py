"""What fusion knows of one language, and the verdict that follows for a problem."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from lngspark.evidence.calibrator import Assessment, Calibrator
from lngspark.evidence.kind import likelier_unlike
from lngspark.evidence.ratios import LEAST_LOG10_LR, Ratios, score_of
from lngspark.evidence.searches import Searches
from lngspark.evidence.verbal import LEAST_SUPPORT
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.parameters import LEARNT, PLAIN, PLAIN_WEIGHTS, Thresholds
from lngspark.methods.fusion.plain import compare_plainly
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.verifier import LEAST_WORDS_TO_DECIDE, Decision, Verdict, too_few_words
from lngspark.reasons import Reason

_PLAIN_PASSAGE_CHARS = 6000
_ALLOWANCES = Reason.RESTS_ON_NAMES, Reason.RESTS_ON_TYPING, Reason.PARTLY_UNLIKE


class Measured(NamedTuple):
    """All that a verdict follows from."""

    search: Searches
    fewest_words: int

    @classmethod
    def of(cls, pair: TextPair, comparison: Comparison) -> Measured:
        return cls(comparison.search(pair), pair.fewest_words)

    @property
    def log_g(self) -> list[float]:
        """Of the known side and of the questioned one."""
        return list(self.search.log_g[0, 0])


class PairScorer(Struct, frozen=True):
    cohort: Cohort | None = None
    calibrator: Calibrator | None = None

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

    def assess(self, search: Searches) -> Assessment:
        usual = Ratios(self.thresholds.slope, self.thresholds.threshold)
        calibrator = self.calibrator or Calibrator.for_cases_by(usual)
        return calibrator.assess(calibrator.stage.leads(search))

    def verdict(self, measured: Measured) -> Verdict:
        """With no calibrator there is no ratio, and default thresholds decide."""
        found = self.assess(measured.search)
        whole, final, log10_lr = (
            float(own[0]) for own in (found.whole, found.final, found.log10_lr)
        )
        least = LEAST_WORDS_TO_DECIDE if self.calibrator else self.thresholds.least_words
        unlike = _unlike_background(*measured.log_g) if math.isnan(log10_lr) else None
        doubt = unlike or too_few_words(measured.fewest_words, least) or self._doubt(found)
        decision: Decision = "undecided" if doubt else "same" if final > 0 else "different"
        score = float(score_of(whole))
        if not self.calibrator:
            return Verdict(score, decision, doubt)
        ratios = self.calibrator.ratios
        reasons = doubt, Reason.BOUNDED.worded() if log10_lr in ratios.bounds else None
        reason = "; ".join(filter(None, reasons)) or None
        ratio = None if unlike else log10_lr
        return Verdict(score, decision, reason, ratio, abs(whole) < ratios.band)

    def _doubt(self, found: Assessment) -> str | None:
        """The largest allowance is named if they cost the decision, or a step of the verbal
        scale."""
        final, withdrawn = float(found.final[0]), float(found.withdrawn.sum())
        if self._decisive(final):
            return None
        before = final + math.copysign(withdrawn, final)
        if self._decisive(before) or withdrawn > LEAST_SUPPORT * math.log(10):
            return _ALLOWANCES[np.argmax(found.withdrawn)].worded()
        return (Reason.TOO_WEAK if self.calibrator else Reason.NEEDS_BACKGROUND).worded()

    def _decisive(self, log_odds: float) -> bool:
        if self.calibrator:
            return bool(abs(self.calibrator.ratios.log10_lr(log_odds)) >= LEAST_LOG10_LR)
        usual = self.thresholds
        return not usual.different < usual.threshold + log_odds / usual.slope < usual.same


def _unlike_background(known: float, questioned: float) -> str:
    """Why a case is out of its cohort's range, from each side's log g."""
    side = "the known texts are" if known > questioned else "the questioned text is"
    return Reason.UNLIKE_BACKGROUND.worded(
        sides="both sides are" if likelier_unlike(min(known, questioned)) else side
    )
