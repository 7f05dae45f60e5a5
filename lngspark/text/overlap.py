"""Copied text: passages that two texts share, and texts that are copies of others."""

from itertools import pairwise

import numpy as np

from lngspark.kernels.jit import Array
from lngspark.kernels.lookup import ABSENT, Vocabulary
from lngspark.kernels.symbols import Sequences
from lngspark.text.characters import STOP, UNSPACED
from lngspark.text.tokens import Tokens, tokenise

RUN_WORDS = 8
"""The shingle length. Independent texts seldom share so long a run, so one marks a copy."""
_CHARACTERS_PER_WORD = 2
"""In scripts without spaces, where a token is one character."""
_SKETCH = 32
_HITS_FOR_A_COPY = 3


def sketch(tokens: Tokens) -> Array:
    """The lowest hashes of a text's shingles: a MinHash sketch (Broder, 1997), to detect copies."""
    runs = np.unique(_runs(tokens).symbols)[:_SKETCH]
    return np.pad(runs, (0, _SKETCH - len(runs)))


def copies(sketches: Array, tokens: Tokens) -> Array:
    """`[text, sketch]`: whether about a tenth or more of the sketched text is in that text."""
    runs = _runs(tokens)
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
) -> tuple[list[str], list[int], list[list[tuple[int, int, int]]]]:
    """The texts as typed, the questioned one last, less the passages that are on both sides.

    Also the words left in each, and the start, end and words of each passage left out of it.
    """
    tokens = tokenise([*known, questioned])
    runs = _runs(tokens)
    theirs, ours = np.split(runs.symbols, [runs.bounds[-2]])
    in_known = Vocabulary(theirs).numbers(ours) != ABSENT
    shared = np.append(Vocabulary(ours[in_known]).numbers(theirs) != ABSENT, in_known)
    dropped = _covered(tokens, runs.only(shared))
    worth = np.where(tokens.kinds == UNSPACED, 1 / _CHARACTERS_PER_WORD, tokens.is_word)
    typed = tokens.codes.tobytes().decode("utf-32-le", "surrogatepass")
    texts, words, spans = [], [], []
    for first, stop in pairwise(tokens.bounds.tolist()):
        edges = first + np.flatnonzero(np.diff(dropped[first:stop], prepend=False, append=False))
        kept = np.concatenate([[first], edges, [stop]]).reshape(-1, 2)
        texts.append(
            " ".join(typed[tokens.starts[a] : tokens.ends[b - 1]] for a, b in kept if b > a)
        )
        words.append(int(worth[first:stop] @ ~dropped[first:stop]))
        firsts, lasts = edges[::2], edges[1::2] - 1
        starts, ends = (
            tokens.origins[tokens.starts[firsts]],
            tokens.origins[tokens.ends[lasts] - 1] + 1,
        )
        sizes = [int(worth[a:b].sum()) for a, b in edges.reshape(-1, 2)]
        spans.append(list(zip(starts.tolist(), ends.tolist(), sizes, strict=True)))
    return texts, words, spans


def _runs(tokens: Tokens) -> Sequences:
    """Punctuation is passed over: a quotation is seldom exact in that."""
    unspaced = 2 * np.count_nonzero(tokens.kinds == UNSPACED) > len(tokens.kinds)
    length = RUN_WORDS * (_CHARACTERS_PER_WORD if unspaced else 1)
    return tokens.sequence().only(tokens.kinds < STOP).grams(length)


def _covered(tokens: Tokens, runs: Sequences) -> Array:
    """The tokens in these runs, and the marks that touch them, such as their closing stop."""
    steps = np.zeros(len(tokens.starts) + 1, np.int64)
    if not len(runs.symbols):
        return steps[:-1] > 0
    np.add.at(steps, np.searchsorted(tokens.starts, runs.starts), 1)
    np.add.at(steps, np.searchsorted(tokens.starts, runs.ends), -1)
    covered = np.cumsum(steps[:-1]) > 0
    touching = np.append(tokens.ends[:-1] == tokens.starts[1:], False)
    touching[tokens.bounds[1:] - 1] = False
    is_mark = tokens.kinds >= STOP
    for _ in range(3):
        covered[1:] |= covered[:-1] & touching[:-1] & is_mark[1:]
        covered[:-1] |= covered[1:] & touching[:-1] & is_mark[:-1] & (tokens.kinds[:-1] != STOP)
    return covered
