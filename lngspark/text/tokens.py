"""Tokens, words and sentences, for every script and every method that needs them.

A word is a run of letters with their combining marks, and any apostrophes between letters. In a
script written without spaces, each character is a word. A number is a run of digits. Any other
visible character is a token of its own.

Tokens are read from the text as it was typed, without what software does to it: quotes are
straight, dashes are hyphens, and any run of white space is one space, or none where a line may be
wrapped without one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.lookup import mix
from lngspark.kernels.ngrams import code_points
from lngspark.kernels.symbols import Sequences
from lngspark.text import characters
from lngspark.text.characters import DIGIT, INVISIBLE, LETTER, MARK, SPACE, STOP, UNSPACED

_BLANK, _APOSTROPHE, _HYPHEN, _DOT, _ELLIPSIS = map(ord, " '-.…")
_FIRST_UNSPACED = 0xE00
_EM_DASH = 0x2014


class Tokens(NamedTuple):
    """The tokens of some texts, end to end."""

    codes: Array
    """The characters as typed."""
    origins: Array
    """Where each of `codes` stands in its original text."""
    code_bounds: Array
    starts: Array
    ends: Array
    """Token i is `codes[starts[i]:ends[i]]`."""
    kinds: Array
    """The kind of a token's first character."""
    hashes: Array
    """A 64-bit hash of the token in lower case."""
    bounds: Array

    @property
    def is_word(self) -> Array:
        words: Array = (self.kinds == LETTER) | (self.kinds == UNSPACED)
        return words

    @property
    def is_capitalised(self) -> Array:
        first = self.codes[self.starts]
        capitalised: Array = characters.LOWER[first] != first
        return capitalised

    @property
    def ends_sentence(self) -> Array:
        """The last of a run of stops, unless a number or a word in lower case goes on from it."""
        first = self.codes[self.starts]
        cased = np.isin(first, [code for code in np.unique(first) if chr(code).islower()])
        touches = np.append(self.ends[:-1] == self.starts[1:], False)
        following = np.append(self.kinds[1:], SPACE)
        goes_on = (following == STOP) | (
            touches & ((following == DIGIT) | np.append(cased[1:], False))
        )
        ends: Array = (self.kinds == STOP) & ~goes_on
        ends[self.bounds[1:][np.diff(self.bounds) > 0] - 1] = True
        return ends

    def sequence(self) -> Sequences:
        return Sequences(self.hashes, self.bounds, self.starts, self.ends)

    def words(self) -> Sequences:
        return self.sequence().only(self.is_word)

    def characters(self) -> Sequences:
        places = np.arange(len(self.codes) + 1, dtype=np.uint32)
        return Sequences(self.codes, self.code_bounds, places[:-1], places[1:])

    def strings(self) -> list[str]:
        typed = self.codes.tobytes().decode("utf-32-le", "surrogatepass")
        return [typed[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


def tokenise(texts: Sequence[str]) -> Tokens:
    raw, raw_bounds = code_points(texts)
    characters.describe(raw)
    codes, origins, code_bounds = _as_typed(raw, raw_bounds, characters.KINDS, characters.PLAIN)
    tokens = _split(codes, code_bounds, characters.KINDS, characters.LOWER)
    return Tokens(codes, origins, code_bounds, *tokens)


@inlined
def _is_wide(code: np.uint32) -> bool:
    """East Asian punctuation, which has its spacing built in."""
    return bool(0x3000 <= code < 0x3040 or 0xFF00 <= code < 0xFFF0)


@kernel
def _as_typed(raw: Array, bounds: Array, kinds: Array, plain: Array) -> tuple[Array, Array, Array]:
    room = len(raw) + 1
    for code in raw:
        room += 2 * (code == _ELLIPSIS)
    codes, origins = np.empty(room, np.uint32), np.empty(room, np.uint32)
    typed_bounds = np.zeros(len(bounds), np.int64)
    one = np.uint64(1)
    end = np.uint64(0)
    for row in range(len(bounds) - 1):
        text = raw[bounds[row] : bounds[row + 1]]
        last, spaced = np.uint32(0), False
        for i in range(len(text)):
            code, kind = plain[text[i]], kinds[text[i]]
            if (
                max(code, last) < _FIRST_UNSPACED
                and _HYPHEN not in (code, last)
                and kind != INVISIBLE
            ):
                # The common case, kept free of branches that depend on where words end.
                codes[end], origins[end] = _BLANK, i - 1
                end += np.uint64(spaced & (kind != SPACE))
                codes[end], origins[end] = code, i
                end += np.uint64(kind != SPACE)
                spaced = (kind == SPACE) & (last != 0)
                last = last if kind == SPACE else code
                continue
            if kind == SPACE:
                spaced = last != 0
            if kind in (SPACE, INVISIBLE) or code == last == _HYPHEN:
                continue
            # Lines are wrapped after a hyphen, before a dash, and anywhere in unspaced scripts.
            dash = code == _HYPHEN and (
                text[i] >= _EM_DASH or (i + 1 < len(text) and text[i + 1] == code)
            )
            unspaced = (
                kind == UNSPACED or kinds[last] == UNSPACED or _is_wide(code) or _is_wide(last)
            )
            if spaced and not (last == _HYPHEN or dash or unspaced):
                codes[end], origins[end] = _BLANK, i - 1
                end += one
            for _ in range(3 if code == _ELLIPSIS else 1):
                codes[end], origins[end] = _DOT if code == _ELLIPSIS else code, i
                end += one
            last, spaced = last if kind == MARK else codes[end - one], False
        typed_bounds[row + 1] = end
    return codes[: typed_bounds[-1]], origins[: typed_bounds[-1]], typed_bounds


@kernel
def _split(
    codes: Array, code_bounds: Array, kinds: Array, lower: Array
) -> tuple[Array, Array, Array, Array, Array]:
    room = len(codes) + 1
    starts, ends = np.empty(room, np.uint32), np.empty(room, np.uint32)
    hashes = np.empty(room, np.uint64)
    bounds = np.zeros(len(code_bounds), np.int64)
    count = np.uint64(0)
    for row in range(len(code_bounds) - 1):
        offset = code_bounds[row]
        text = codes[offset : code_bounds[row + 1]]
        inside, state = SPACE, np.uint64(0)
        for i in range(len(text)):
            kind = kinds[text[i]]
            if text[i] == _APOSTROPHE and inside == LETTER and i + 1 < len(text):
                kind = LETTER if kinds[text[i + 1]] == LETTER else kind
            joins = (kind == inside) & ((kind == LETTER) | (kind == DIGIT))
            joins |= (kind == MARK) & (inside != SPACE)
            opens = ~joins & (kind != SPACE)
            starts[count] = offset + i
            count += np.uint64(opens)
            inside = inside if joins else kind
            state = mix(state * np.uint64(joins), lower[text[i]])
            # A space writes to the slot after the last token, which the next one overwrites.
            token = count - np.uint64(kind != SPACE)
            ends[token], hashes[token] = offset + i + 1, state
        bounds[row + 1] = count
    token_kinds = np.empty(bounds[-1], np.uint8)
    for i in range(len(token_kinds)):
        token_kinds[i] = kinds[codes[starts[i]]]
    size = len(token_kinds)
    return starts[:size].copy(), ends[:size].copy(), token_kinds, hashes[:size].copy(), bounds
