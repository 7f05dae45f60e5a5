"""Copied text: passages that two texts share, and texts that are copies of others."""

from itertools import pairwise

import numpy as np

from lngspark.kernels.counts import row_numbers
from lngspark.kernels.jit import Array
from lngspark.kernels.lookup import ABSENT, Vocabulary
from lngspark.kernels.symbols import Sequences
from lngspark.text.characters import STOP, UNSPACED
from lngspark.text.left_out import LeftOut
from lngspark.text.tokens import Tokens, tokenise

RUN_WORDS = 8
"""The shingle length. Independent texts seldom share so long a run, so one marks a copy."""
_CHARACTERS_PER_WORD = 2
"""In scripts without spaces, where a token is one character."""
_SKETCH = 32
_HITS_FOR_A_COPY = 3


def shingles(tokens: Tokens) -> Sequences:
    """Each text's runs of words. Punctuation is passed over: a quotation is seldom exact in
    that."""
    unspaced = np.searchsorted(np.flatnonzero(tokens.kinds == UNSPACED), tokens.bounds)
    by_character = 2 * np.diff(unspaced) > np.diff(tokens.bounds)
    lengths = RUN_WORDS * np.where(by_character, _CHARACTERS_PER_WORD, 1)
    return tokens.sequence().only(tokens.kinds < STOP).grams(lengths)


def sketch(tokens: Tokens) -> Array:
    """The lowest hashes of a text's shingles: a MinHash sketch (Broder, 1997), to detect copies."""
    runs = np.unique(shingles(tokens).symbols)[:_SKETCH]
    return np.pad(runs, (0, _SKETCH - len(runs)))


def copies(sketches: Array, tokens: Tokens) -> Array:
    """`[text, sketch]`: whether about a tenth or more of the sketched text is in that text."""
    runs = shingles(tokens)
    needed = np.clip(np.count_nonzero(sketches, axis=1), 1, _HITS_FOR_A_COPY)
    vocabulary = Vocabulary(runs.symbols)
    found, own = (
        vocabulary.numbers(sketches.ravel()).reshape(sketches.shape),
        vocabulary.numbers(runs.symbols),
    )
    copied = np.zeros((len(runs.bounds) - 1, len(sketches)), bool)
    for row in np.flatnonzero(np.count_nonzero(found, axis=1) >= needed):
        hits = np.flatnonzero(np.isin(own, found[row]))
        copied[np.searchsorted(runs.bounds, hits, "right") - 1, row] = True
    return copied


def without_shared(
    known: list[str], questioned: str
) -> tuple[list[str], list[int], list[list[LeftOut]]]:
    """The texts as typed, the questioned one last, less the passages that are on both sides.

    Also the words left in each, and the passages left out of it.
    """
    tokens = tokenise([*known, questioned])
    runs = shingles(tokens)
    theirs, ours = np.split(runs.symbols, [runs.bounds[-2]])
    in_known = Vocabulary(theirs).numbers(ours) != ABSENT
    shared = np.append(Vocabulary(ours[in_known]).numbers(theirs) != ABSENT, in_known)
    dropped, worth = covered(tokens, runs.only(shared)), word_worth(tokens)
    typed = tokens.codes.tobytes().decode("utf-32-le", "surrogatepass")
    texts, words = [], []
    for first, stop in pairwise(tokens.bounds.tolist()):
        edges = first + np.flatnonzero(np.diff(dropped[first:stop], prepend=False, append=False))
        kept = np.concatenate([[first], edges, [stop]]).reshape(-1, 2)
        texts.append(
            " ".join(typed[tokens.starts[a] : tokens.ends[b - 1]] for a, b in kept if b > a)
        )
        words.append(int(worth[first:stop] @ ~dropped[first:stop]))
    return texts, words, stretches(tokens, dropped)


def covered(tokens: Tokens, runs: Sequences) -> Array:
    """The tokens in these runs, and the marks that touch them, such as their closing stop."""
    size = len(tokens.starts)
    if not len(runs.symbols):
        return np.zeros(size, bool)
    opened, closed = (
        np.bincount(np.searchsorted(tokens.starts, places), minlength=size + 1)
        for places in (runs.starts, runs.ends)
    )
    inside = np.cumsum((opened - closed)[:-1]) > 0
    touching = np.append(tokens.ends[:-1] == tokens.starts[1:], False)
    touching[tokens.bounds[1:] - 1] = False
    is_mark = tokens.kinds >= STOP
    for _ in range(3):
        inside[1:] |= inside[:-1] & touching[:-1] & is_mark[1:]
        inside[:-1] |= inside[1:] & touching[:-1] & is_mark[:-1] & (tokens.kinds[:-1] != STOP)
    return inside


def stretches(tokens: Tokens, dropped: Array) -> list[list[LeftOut]]:
    """For each text, its runs of dropped tokens, by their places in the original."""
    places = np.flatnonzero(dropped)
    rows = row_numbers(np.searchsorted(places, tokens.bounds))
    firsts = np.flatnonzero(np.diff(places + rows, prepend=-2) > 1)
    lasts = np.append(firsts, len(places))[1:] - 1
    starts = tokens.origins[tokens.starts[places[firsts]]]
    ends = tokens.origins[tokens.ends[places[lasts]] - 1] + 1
    words = np.add.reduceat(word_worth(tokens)[places], firsts).astype(int)
    found: list[list[LeftOut]] = [[] for _ in tokens.bounds[1:]]
    for row, *span in np.transpose([rows[firsts], starts, ends, words]).tolist():
        found[row].append(LeftOut(*span))
    return found


def word_worth(tokens: Tokens) -> Array:
    return np.where(tokens.kinds == UNSPACED, 1 / _CHARACTERS_PER_WORD, tokens.is_word)
