"""What a verification method provides."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from dataclasses import replace as changed
from typing import ClassVar, Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from lngspark.errors import InputError
from lngspark.evidence.verbal import in_words
from lngspark.execution.engine import Engine
from lngspark.methods.explanation import Explanation, Stretch, shown
from lngspark.reasons import Reason, counted_words
from lngspark.settings import Settings
from lngspark.text.left_out import LeftOut
from lngspark.text.overlap import without_shared
from lngspark.text.problems import Problem, Text

Decision = Literal["same", "different", "undecided"]
Side = Literal["questioned", "known"]
MIN_CHARS = 50
"""Below this, not counting white space, no method has anything to measure."""
LEAST_WORDS_TO_DECIDE = 100
"""On each side, for any method."""


class Vote(NamedTuple):
    model: str
    distance: float | None
    vote: float
    weight: float


@dataclass(frozen=True)
class Verdict:
    score: float
    decision: Decision
    reason: str | None = None
    log10_lr: float | None = None
    abstains: bool = False
    """Whether PAN's answer file holds 0.5 in place of the score."""
    votes: Sequence[Vote] = field(default=(), repr=False)
    left_out: Sequence[LeftOut] = ()

    @classmethod
    def unscored(cls, reason: str) -> Verdict:
        return cls(0.5, "undecided", reason)

    @property
    def support(self) -> str | None:
        """The likelihood ratio in words."""
        return None if self.log10_lr is None else in_words(self.log10_lr)

    @property
    def answer(self) -> float:
        return 0.5 if self.abstains else self.score


class Figures(Struct, frozen=True):
    """A table of what training measured."""

    title: str
    columns: list[str]
    rows: list[list[str | int | float | None]]


class Verifier(Struct, frozen=True, dict=True, kw_only=True):
    """A model. Its fields are plain data and arrays, which is all that is stored."""

    method: ClassVar[str]
    language: str | None = None
    """The language to assume, in place of each text's own."""
    validation: list[Figures] = []

    @classmethod
    def untrained(cls, background: Sequence[Text], settings: Settings, engine: Engine) -> Self:
        """The best that the method can do with no labelled problems."""
        raise NotImplementedError

    @classmethod
    def train(
        cls,
        problems: Sequence[Problem],
        background: Sequence[Text],
        settings: Settings,
        engine: Engine,
    ) -> Self:
        raise NotImplementedError

    @property
    def notes(self) -> list[str]:
        """What a user of this model should be told."""
        return []

    def adopt(self, settings: Settings) -> Self:
        """This model under a run's settings. All others were fixed when it was trained."""
        if settings.method not in (None, self.method):
            raise InputError(f"The model's method is {self.method}, not {settings.method}.")
        return replace(self, language=settings.language) if settings.language else self

    def verify(self, problem: Problem) -> Verdict:
        shortfall = too_little_text(problem)
        return Verdict.unscored(shortfall.reason) if shortfall else self._verify(problem)

    def examine(self, problem: Problem) -> tuple[Verdict, Explanation]:
        """`verify` and `explain` together. Override it if they can share one comparison."""
        return self.verify(problem), self.explain(problem)

    def explain(self, problem: Problem) -> Explanation:
        """A method that can't trace its votes to features shows the texts as they are."""
        texts = [*shown(list(problem.known)), *shown([problem.questioned])]
        *known, questioned = ([Stretch(text)] for text in texts)
        return Explanation(known, questioned, shortened=texts != problem.texts)

    def _verify(self, problem: Problem) -> Verdict:
        raise NotImplementedError


def cautious(verdict: Verdict, problem: Problem) -> Verdict:
    """A published method's verdict on whole texts, without a decision that they can't support.
    Its score, and so PAN's answer, stay as its paper has them."""
    if verdict.decision == "undecided":
        return verdict
    _, words, shared = without_shared(sorted(set(problem.known)), problem.questioned)
    reason = too_few_words(min(sum(words[:-1]), words[-1]))
    if verdict.decision == "same" and shared[-1]:
        reason = Reason.COUNTS_COPIES.worded(what="passages that are in the known texts")
    return changed(verdict, decision="undecided", reason=reason) if reason else verdict


def too_few_words(fewest: int, least: int = LEAST_WORDS_TO_DECIDE) -> str | None:
    return (
        Reason.TOO_FEW_WORDS.worded(words=counted_words(fewest), least=least)
        if fewest < least
        else None
    )


class Shortfall(NamedTuple):
    """The side of a problem that has too little text for any method."""

    side: Side
    chars: int

    @property
    def reason(self) -> str:
        return Reason.TOO_LITTLE_TEXT.worded(chars=self.chars, side=self.side, least=MIN_CHARS)


def too_little_text(problem: Problem) -> Shortfall | None:
    sides: dict[Side, Sequence[str]] = {"questioned": [problem.questioned], "known": problem.known}
    for side, texts in sides.items():
        chars = sum(len("".join(text.split(None, MIN_CHARS))) for text in texts)
        if chars < MIN_CHARS:
            return Shortfall(side, chars)
    return None
