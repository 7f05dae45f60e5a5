"""Ways of reading tokens as sequences of symbols, and of showing a stretch of one to a person.

Long words carry the topic, so most readings mask them. Masking by length needs no word list and
works in any language. Stored indexes and models hold counts of these hashes, so none may change.
"""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.lookup import mix
from lngspark.kernels.symbols import Sequences, mixed
from lngspark.text.characters import DIGIT, LOWER, STOP, UNSPACED
from lngspark.text.tokens import Tokens

SHORT_WORD = 4
_LONGEST_COUNTED = 14
_LONGEST_LABEL = 60
# Stand-ins are below any character that a token can have.
_MASK, _CAPITAL_MASK, _NUMBER = 1, 2, 20
_PREFIX, _SUFFIX = 4, 3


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
        self._spaced = np.append(True, tokens.starts[1:] != tokens.ends[:-1])[: len(tokens.starts)]
        self._spaced[tokens.bounds[tokens.bounds < len(tokens.starts)]] = True

    def words(self) -> Sequences:
        return self._tokens.sequence()

    def word_pairs(self) -> Sequences:
        """Each token with the one before it, and whether a space parts them."""
        gaps = self._as(self._spaced.astype(np.uint64)).after(self.words())
        return gaps._replace(symbols=mixed(gaps.symbols, self._tokens.hashes))

    def strings(self) -> Sequences:
        """All that is typed between two spaces: a word with its capitals and marks, an emoticon, a
        handle. In a script without spaces, each character with the two before it."""
        tokens = self._tokens
        alone, typed = tokens.kinds == UNSPACED, self._as(mixed(tokens.hashes, self._typing))
        if alone.any():
            # Mixing is symmetric, so without a salt the first two could change places.
            salted = self._as(mixed(np.ones(len(alone), np.uint64), typed.symbols))
            triples = typed.after(typed.after(salted))
            typed = Sequences(
                np.where(alone, triples.symbols, typed.symbols),
                typed.bounds,
                np.where(alone, triples.starts, typed.starts),
                typed.ends,
            )
        return typed.runs(np.append(self._spaced | alone, True)[1:] | alone)

    def affixes(self) -> tuple[Sequences, Sequences]:
        """The first letters of each long word as typed, and its last letters in lower case."""
        words = self.words().only(self._is_long)
        prefixes, suffixes = _affixes(self._tokens.codes, words.starts, words.ends, LOWER)
        return (
            words._replace(symbols=prefixes, ends=words.starts + np.uint32(_PREFIX)),
            words._replace(symbols=suffixes, starts=words.ends - np.uint32(_SUFFIX)),
        )

    def patterns(self) -> Iterator[Sequences]:
        """Runs of two and three masked tokens, and of two and three that are not words. A token
        keeps its initial capital and its spacing, and a number its length."""
        short = np.where(self._is_number, self._lengths + np.uint64(2), self._tokens.hashes)
        masked = np.where(self._is_long, np.uint64(_MASK), short)
        shapes = self._as((masked * np.uint64(2) + self._capitals) * np.uint64(2) + self._spaced)
        for salt, own in ((2, shapes), (1, shapes.only(~self._is_word))):
            salts = np.full(len(own.symbols), salt, np.uint64)
            pairs = own.after(own._replace(symbols=mixed(salts, own.symbols)))
            yield from (pairs, own.after(pairs))

    def typography(self) -> Sequences:
        """Marks, capitals and spaces alone: of a word, only whether it has one letter is kept."""
        sizes = np.where(self._is_word, self._lengths == 1, self._lengths + np.uint64(2))
        return self._as(np.where(self._is_mark, self._tokens.hashes, sizes) * 8 + self._typing)

    def gaps(self) -> Sequences:
        """All the marks and spaces before a word or number, and whether that has a capital."""
        kinds = np.where(self._is_mark, self._tokens.hashes, self._is_number)
        return self._as((kinds * 2 + self._capitals) * 2 + self._spaced).runs(~self._is_mark)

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

    def as_typography(self, start: int, stop: int) -> str:
        typed = self._tokens.codes[start:stop].tobytes().decode("utf-32-le", "surrogatepass")
        shrunk = re.sub(r"[^\W\d_]+", lambda word: "A*" if word[0][0].isupper() else "*", typed)
        return shrunk[:_LONGEST_LABEL].replace(" ", "␣")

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
    def _typing(self) -> Array:
        """Three bits for each token: a first capital, a last capital, and a space before it."""
        last = self._tokens.codes[self._tokens.ends - 1]
        bits = self._capitals + 2 * (LOWER[last] != last) + 4 * self._spaced
        return np.asarray(bits, np.uint64)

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
    return "".join(shown.get(code) or chr(code) for code in codes[:_LONGEST_LABEL].tolist())


@kernel
def _mask(codes: Array, starts: Array, ends: Array, capitals: Array) -> tuple[Array, Array]:
    masked, first_of_run = codes.copy(), np.ones(len(codes), np.bool_)
    for word in range(len(starts)):
        masked[starts[word]] = _CAPITAL_MASK if capitals[word] else _MASK
        for i in range(starts[word] + 1, ends[word]):
            masked[i], first_of_run[i] = _MASK, False
    return masked, first_of_run


@kernel
def _affixes(codes: Array, starts: Array, ends: Array, lower: Array) -> tuple[Array, Array]:
    prefixes, suffixes = np.ones(len(starts), np.uint64), np.full(len(starts), 2, np.uint64)
    for word in range(len(starts)):
        for place in range(_PREFIX):
            prefixes[word] = mix(prefixes[word], codes[starts[word] + place])
        for place in range(_SUFFIX):
            suffixes[word] = mix(suffixes[word], lower[codes[ends[word] - 1 - place]])
    return prefixes, suffixes
