"""What fusion knows of one language, and the verdict that follows for a problem."""

from msgspec import Struct

from lngspark.evidence.calibration import LEAST_LOG10_LR, Calibration, score_of
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.matching import compare, cut
from lngspark.methods.fusion.plain import compare_plainly
from lngspark.methods.fusion.sides import Sides
from lngspark.methods.fusion.space import Space
from lngspark.methods.verifier import Decision, Verdict

LEAST_WORDS_TO_SCORE = 25
LEAST_WORDS_TO_DECIDE = 100
_PLAIN_PASSAGE_CHARS = 6000
_FAR_BEYOND_UNUSUAL = 1.45
_CONTESTED_LOG10_LR = 0.9


class Habit(Struct, frozen=True):
    """How evidence of one kind behaved across the training corpora, for use when there is no
    validation at hand. `same` and `different` lie beyond nearly all errors in any of them."""

    slope: float
    threshold: float
    same: float
    different: float
    least_words: int
    floor: float
    """No `same` below this, whatever validation says: a few writers can make it look too easy."""


PLAIN = Habit(slope=2.5, threshold=-1.05, same=-0.3, different=-2.8, least_words=500, floor=-0.7)
LEARNT = Habit(slope=1.7, threshold=1.5, same=4.5, different=-1.5, least_words=300, floor=2.7)


class Judge(Struct, frozen=True):
    space: Space | None = None
    calibration: Calibration | None = None
    plain_bar: float = PLAIN.threshold
    """What a plain comparison must reach to back a `same`."""
    unusual: float = 1.0
    """A strangeness that hardly any validation problem had."""

    @property
    def habit(self) -> Habit:
        return LEARNT if self.space else PLAIN

    @property
    def passage_chars(self) -> int:
        return self.space.passage_chars if self.space else _PLAIN_PASSAGE_CHARS

    def compare(self, sides: Sides) -> Comparison | None:
        known, questioned = (cut(t, self.passage_chars) for t in (sides.known, [sides.questioned]))
        if self.space:
            return compare(self.space, known, questioned)
        return compare_plainly(known, questioned)

    def hear(self, sides: Sides) -> tuple["Judge", Comparison] | None:
        """The comparison, and the judge who made it: a plain one, if the cohort is no guide."""
        comparison = self.compare(sides)
        if comparison and comparison.strangeness > _FAR_BEYOND_UNUSUAL * self.unusual:
            return Judge().hear(sides)
        return (self, comparison) if comparison else None

    def verdict(self, sides: Sides, comparison: Comparison) -> Verdict:
        evidence, calibration, habit = comparison.evidence, self.calibration, self.habit
        log10_lr, abstains = None, False
        if calibration:
            log_odds = float(calibration.log_odds(evidence, sides.words))
            log10_lr, abstains = (
                float(calibration.log10_lr(log_odds)),
                abs(log_odds) < calibration.band(),
            )
            least, decisive = LEAST_WORDS_TO_DECIDE, calibration.decisive(evidence, log10_lr)
            decisive &= log_odds < 0 or evidence > habit.floor
            doubt = "the evidence is too weak to decide"
            if log10_lr in calibration.bounds:
                doubt += ": so few training texts can show no more"
        else:
            log_odds = habit.slope * (evidence - habit.threshold)
            least, decisive = habit.least_words, not habit.different < evidence < habit.same
            doubt = "the evidence is too weak to decide: add a background, filed by author"
        if self.space and log_odds > 0 and (decisive or (log10_lr or 0) >= LEAST_LOG10_LR):
            objection = self._objection(sides, comparison)
            decisive, doubt = decisive and not objection, objection or doubt
            log10_lr = min(log10_lr, _CONTESTED_LOG10_LR) if objection and log10_lr else log10_lr
        if sides.fewest_words < least:
            found = f"{sides.fewest_words} words on one side"
            decisive, doubt = False, f"too little text to decide: {found}, of at least {least}"
        decision: Decision = (
            "undecided" if not decisive else "same" if log_odds > 0 else "different"
        )
        reason = None if decisive else doubt
        return Verdict(
            float(score_of(log_odds)), decision, reason, log10_lr, abstains, comparison.votes
        )

    def _objection(self, sides: Sides, comparison: Comparison) -> str | None:
        """Two texts of a kind that the cohort lacks differ from it in the same ways, whoever wrote
        them. A plain comparison has no cohort to be misled by."""
        if comparison.strangeness > self.unusual:
            return "both sides are unusual for the background, which may be all that they share"
        if (plain := Judge().compare(sides)) and plain.evidence < self.plain_bar:
            return "the texts stand out from the background alike, but differ much from each other"
        return None
