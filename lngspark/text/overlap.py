"""Copied text: passages that two texts share, and texts that are copies of others."""

import numpy as np

from lngspark.jit import Array
from lngspark.text.tokens import Tokens

RUN_WORDS = 8
"""Two people hardly ever write this many words in the same order by chance."""
_SKETCH = 32
_HITS_FOR_A_COPY = 3


def sketch(tokens: Tokens) -> Array:
    """A few of a text's runs of words: enough to know a copy by, too few to rebuild it from."""
    runs = np.unique(_runs(tokens))[:_SKETCH]
    return np.pad(runs, (0, _SKETCH - len(runs)))


def copies(sketches: Array, texts: list[Tokens]) -> Array:
    """Which of the sketched texts have a tenth or more of their words from these texts."""
    runs = np.sort(np.concatenate([*map(_runs, texts), np.array([2**64 - 1], np.uint64)]))
    hits = (runs[np.searchsorted(runs, sketches)] == sketches).sum(axis=1)
    copied: Array = hits >= np.clip(np.count_nonzero(sketches, axis=1), 1, _HITS_FOR_A_COPY)
    return copied


def _runs(tokens: Tokens) -> Array:
    return tokens.words().grams(RUN_WORDS).symbols
