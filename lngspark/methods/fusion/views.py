"""The views: ways of reading a text as a sequence whose n-grams are counted.

Long words carry the topic, so most views mask them. Masking by length needs no word list, works
in any language, and did as well in training as masking by frequency.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.symbols import Sequences
from lngspark.text.characters import DIGIT, STOP
from lngspark.text.tokens import Tokens

SHORT_WORD = 4
_LONGEST_COUNTED = 14
# Stand-ins are below any character that a token can have.
_MASK, _CAPITAL_MASK, _NUMBER = 1, 2, 20


class Readings:
    """One set of tokens, read in each of the views' ways."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._lengths = tokens.ends - tokens.starts
        self._is_word, self._is_number = tokens.is_word, tokens.kinds == DIGIT
        self._is_long = self._is_word & (self._lengths > SHORT_WORD)
        self._is_mark = tokens.kinds >= STOP
        self._capitals = tokens.is_capitalised
        self._plain = np.where(self._is_number, np.uint64(_NUMBER), tokens.hashes)

    def words(self) -> Sequences:
        return self._tokens.sequence()

    def characters(self) -> Sequences:
        return self._tokens.characters()

    def short_words(self) -> Sequences:
        return self._as(np.where(self._is_long, np.uint64(_MASK), self._plain) + self._capitals)

    def word_lengths(self) -> Sequences:
        lengths = np.minimum(self._lengths, _LONGEST_COUNTED)
        return self._as(np.where(self._is_word, lengths, self._plain))

    def punctuation(self) -> Sequences:
        return self._as(self._plain).only(~self._is_word)

    def clause_openings(self) -> Sequences:
        opens = np.append(True, self._is_mark)
        opens[self._tokens.bounds] = True
        return self.short_words().only(opens[:-1] | ~self._is_word)

    def clause_lengths(self) -> Sequences:
        """Each mark, with the number of tokens since the last one, on a logarithmic scale."""
        marks = np.flatnonzero(self._is_mark)
        text_starts = self._tokens.bounds[np.searchsorted(self._tokens.bounds, marks, "right") - 1]
        firsts = np.maximum(np.append(0, marks + 1)[:-1], text_starts)
        bands = (1.5 * np.log2(marks - firsts + 1)).astype(np.uint64)
        clauses = self._as(self._plain).only(self._is_mark)
        return clauses._replace(symbols=clauses.symbols + bands, starts=self._tokens.starts[firsts])

    def masked_characters(self) -> Sequences:
        return self.characters()._replace(symbols=self._masked[0])

    def skeleton(self) -> Sequences:
        """Masked characters, with each masked word shrunk to one."""
        shrunk = self.masked_characters().only(self._masked[1])
        return shrunk._replace(
            ends=np.append(shrunk.starts, np.uint32(len(self._tokens.codes)))[1:]
        )

    def as_typed(self, start: int, stop: int) -> str:
        return _spelled(self._tokens.codes[start:stop])

    def as_masked(self, start: int, stop: int) -> str:
        return _spelled(self._masked[0][start:stop])

    def as_skeleton(self, start: int, stop: int) -> str:
        return _spelled(self._masked[0][start:stop][self._masked[1][start:stop]])

    def as_lengths(self, start: int, stop: int) -> str:
        inside = self._inside(start, stop)
        return " ".join(
            f"[{self._lengths[i]} letters]" if self._is_word[i] else self._token(i) for i in inside
        )

    def as_marks(self, start: int, stop: int) -> str:
        return " … ".join(self._token(i) for i in self._inside(start, stop) if not self._is_word[i])

    def as_clause(self, start: int, stop: int) -> str:
        *words, mark = self._inside(start, stop)
        return f"{self._token(mark)} " + (
            f"after a run of about {len(words)} tokens" if words else "straight after another mark"
        )

    def _inside(self, start: int, stop: int) -> range:
        return range(*np.searchsorted(self._tokens.starts, [start, stop]))

    def _token(self, i: int) -> str:
        return (
            "[number]"
            if self._is_number[i]
            else self.as_typed(self._tokens.starts[i], self._tokens.ends[i])
        )

    @cached_property
    def _masked(self) -> tuple[Array, Array]:
        tokens = self._tokens
        hidden = np.flatnonzero(self._is_long | self._is_number)
        return _mask(
            tokens.codes, tokens.starts[hidden], tokens.ends[hidden], self._capitals[hidden]
        )

    def _as(self, symbols: Array) -> Sequences:
        return self._tokens.sequence()._replace(symbols=symbols)


def _spelled(codes: Array) -> str:
    shown = {_MASK: "*", _CAPITAL_MASK: "A*", ord(" "): "␣"}
    return "".join(shown.get(code) or chr(code) for code in codes[:60].tolist())


class View(NamedTuple):
    name: str
    read: Callable[[Readings], Sequences]
    lengths: tuple[int, ...]
    weight: float
    """Its weight before training adjusts each of its features."""
    plain_weight: float
    """Its weight when there is nothing to train on."""
    label: Callable[[Readings, int, int], str]
    """How to show a feature, from the characters of one of its uses."""


VIEWS = (
    View("words", Readings.words, (1,), 2, 0.5, Readings.as_typed),
    View("short words", Readings.short_words, (1, 2), 1, 1.5, Readings.as_skeleton),
    View("characters", Readings.characters, (3,), 1, 0, Readings.as_typed),
    View("masked characters", Readings.masked_characters, (3, 4), 1, 5, Readings.as_masked),
    View("skeleton", Readings.skeleton, (4,), 1, 0, Readings.as_skeleton),
    View("word lengths", Readings.word_lengths, (1, 2), 1, 2, Readings.as_lengths),
    View("punctuation", Readings.punctuation, (1, 2, 3), 1, 0, Readings.as_marks),
    View("clause lengths", Readings.clause_lengths, (1,), 1, 2, Readings.as_clause),
    View("clause openings", Readings.clause_openings, (1,), 0, 1, Readings.as_skeleton),
)


def occurrences(tokens: Tokens, plain: bool = False) -> Iterator[tuple[int, Sequences]]:
    """Every feature in the texts, with its view's number. No two views share a fingerprint."""
    readings = Readings(tokens)
    for number, view in enumerate(VIEWS):
        if view.plain_weight if plain else view.weight:
            sequence = view.read(readings)
            for n in view.lengths:
                yield number, sequence.grams(n, salt=number)


@kernel
def _mask(codes: Array, starts: Array, ends: Array, capitals: Array) -> tuple[Array, Array]:
    masked, first_of_run = codes.copy(), np.ones(len(codes), np.bool_)
    for word in range(len(starts)):
        masked[starts[word]] = _CAPITAL_MASK if capitals[word] else _MASK
        for i in range(starts[word] + 1, ends[word]):
            masked[i], first_of_run[i] = _MASK, False
    return masked, first_of_run
