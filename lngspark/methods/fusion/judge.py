"""What fusion knows of one language, and the verdict that follows for a problem."""

from msgspec import Struct

from lngspark.evidence.calibration import Calibration, score_of
from lngspark.evidence.verbal import in_words
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.matching import compare, cut, passage_chars
from lngspark.methods.fusion.plain import compare_plainly
from lngspark.methods.fusion.sides import Sides
from lngspark.methods.fusion.space import Space
from lngspark.methods.verifier import Verdict

LEAST_WORDS_TO_SCORE = 25
LEAST_WORDS_TO_DECIDE = 100
_PLAIN_PASSAGE_CHARS = 6000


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

    @property
    def habit(self) -> Habit:
        return LEARNT if self.space else PLAIN

    @property
    def passage_chars(self) -> int:
        return passage_chars(self.space) if self.space else _PLAIN_PASSAGE_CHARS

    def compare(self, sides: Sides) -> Comparison | None:
        known, questioned = (cut(t, self.passage_chars) for t in (sides.known, [sides.questioned]))
        if self.space:
            return compare(self.space, known, questioned)
        return compare_plainly(known, questioned)

    def log_odds(self, evidence: float, words: float) -> float:
        if self.calibration:
            return float(self.calibration.log_odds(evidence, words))
        return self.habit.slope * (evidence - self.habit.threshold)

    def verdict(self, sides: Sides, comparison: Comparison) -> Verdict:
        evidence, calibration = comparison.evidence, self.calibration
        log_odds = self.log_odds(evidence, sides.words)
        log10_lr, abstains = None, False
        if calibration:
            log10_lr, abstains = (
                float(calibration.log10_lr(log_odds)),
                abs(log_odds) < calibration.band(),
            )
            least, decisive = LEAST_WORDS_TO_DECIDE, calibration.decisive(evidence, log10_lr)
            decisive &= log_odds < 0 or evidence > self.habit.floor
            doubt = f"the evidence is too weak to decide: {in_words(log10_lr)}"
            if log10_lr in calibration.bounds:
                doubt += ", which is the most that so few training problems can show"
        else:
            least = self.habit.least_words
            decisive = not self.habit.different < evidence < self.habit.same
            doubt = "the evidence is too weak to decide: there are no labelled texts to weigh it by"
        if sides.fewest_words < least:
            decisive = False
            found = f"{sides.fewest_words} words on one side"
            doubt = f"too little text to decide: {found}, of at least {least}"
        return Verdict(
            float(score_of(log_odds)),
            "undecided" if not decisive else "same" if log_odds > 0 else "different",
            None if decisive else doubt,
            log10_lr,
            abstains,
            comparison.votes,
        )
