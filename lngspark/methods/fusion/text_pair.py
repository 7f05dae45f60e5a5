"""A problem's two sides, as they are compared: without the passages that they share."""

from typing import NamedTuple

from lngspark.methods.fusion.parameters import MOST_CHUNKS
from lngspark.methods.verifier import LeftOut
from lngspark.text.overlap import without_shared
from lngspark.text.passages import passages
from lngspark.text.problems import Problem


class TextPair(NamedTuple):
    known: list[str]
    questioned: str
    known_words: int
    questioned_words: int
    left_out: list[LeftOut]
    known_left_out: list[list[LeftOut]]

    @classmethod
    def of(cls, problem: Problem) -> "TextPair":
        # In a fixed order, so that the order in which known texts are given changes nothing.
        texts, words, spans = without_shared(sorted(set(problem.known)), problem.questioned)
        known = [text for text, count in zip(texts[:-1], words, strict=False) if count]
        *in_known, in_questioned = ([LeftOut(*span) for span in own] for own in spans)
        return cls(known, texts[-1], sum(words[:-1]), words[-1], in_questioned, in_known)

    def passages(self, chars: int) -> tuple[list[str], list[str]]:
        """Each side's, evenly spaced over no more text than a profile is made of."""
        known, questioned = (
            [passage for text in side for passage in passages(text, chars)][
                :: 1 + sum(map(len, side)) // (MOST_CHUNKS * chars)
            ]
            for side in (self.known, [self.questioned])
        )
        return known, questioned

    @property
    def fewest_words(self) -> int:
        return min(self.known_words, self.questioned_words)

    @property
    def words(self) -> float:
        """The harmonic mean, which is what the noise in a comparison follows."""
        return 2 / (1 / max(1, self.known_words) + 1 / max(1, self.questioned_words))
