"""A problem's two sides, as they are compared: without retweets, links, and what they share."""

from typing import NamedTuple

from lngspark.methods.fusion.parameters import MOST_CHUNKS
from lngspark.text.left_out import LeftOut, blanked, retweets_and_links
from lngspark.text.overlap import without_shared
from lngspark.text.passages import passages, size_of
from lngspark.text.problems import Problem


class TextPair(NamedTuple):
    known: list[str]
    questioned: str
    known_words: int
    questioned_words: int
    left_out: list[LeftOut]
    known_left_out: list[list[LeftOut]]
    shared_words: int
    """Of those left out of the questioned text."""

    @classmethod
    def of(cls, problem: Problem) -> TextPair:
        # In a fixed order, so that the order in which known texts are given changes nothing.
        whole = [*sorted(set(problem.known)), problem.questioned]
        relayed = list(map(retweets_and_links, whole))
        *own_known, own_questioned = map(blanked, whole, relayed, strict=True)
        texts, words, shared = without_shared(own_known, own_questioned)
        known = [text for text, count in zip(texts[:-1], words, strict=False) if count]
        *in_known, in_questioned = (sorted(a + b) for a, b in zip(relayed, shared, strict=True))
        copied = sum(passage.words for passage in shared[-1])
        return cls(known, texts[-1], sum(words[:-1]), words[-1], in_questioned, in_known, copied)

    def passages(self, chars: int) -> tuple[list[str], list[str]]:
        """Each side's, evenly spaced over no more text than a profile is made of."""
        known, questioned = (
            [passage for text in side for passage in passages(text, chars)][
                :: 1 + sum(map(size_of, side)) // (MOST_CHUNKS * chars)
            ]
            for side in (self.known, [self.questioned])
        )
        return known, questioned

    def cut(self, words: int) -> TextPair:
        """With about the first so many words of each side."""
        room, known = sum(map(len, self.known)) * words // self.known_words, []
        for text in self.known:
            known += [text[:room]] if room > 0 else []
            room -= len(text)
        return self._replace(
            known=known,
            questioned=self.questioned[: len(self.questioned) * words // self.questioned_words],
            known_words=min(words, self.known_words),
            questioned_words=min(words, self.questioned_words),
        )

    @property
    def fewest_words(self) -> int:
        return min(self.known_words, self.questioned_words)

    @property
    def words(self) -> float:
        """The harmonic mean, which is what the noise in a comparison follows."""
        return 2 / (1 / max(1, self.known_words) + 1 / max(1, self.questioned_words))
