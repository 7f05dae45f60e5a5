"""What screening counts: features of tokens, hashed so that an index needs no vocabulary.

They ranked authors better in training than character n-grams did, and there are a third as many.
A key's top bits are its view. Within a view, two features share a key with probability 2^-20.
"""

from collections.abc import Sequence

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, inlined, kernel
from lngspark.kernels.lookup import mix
from lngspark.kernels.symbols import count_rows
from lngspark.methods.fusion.views import SHORT_WORD
from lngspark.text.characters import DIGIT, LETTER, LOWER, UNSPACED
from lngspark.text.tokens import tokenise

WORDS, PAIRS, AFFIXES, PATTERNS = range(4)
VIEW_SHIFT = 20
KEY_BITS = VIEW_SHIFT + 2
_MOST_PER_TOKEN = 6


def count_features(texts: Sequence[str]) -> Counts:
    tokens = tokenise(texts)
    keys, bounds = _keys(
        tokens.codes, tokens.starts, tokens.ends, tokens.kinds, tokens.hashes, tokens.bounds, LOWER
    )
    return count_rows(keys, bounds, np.uint32)


@inlined
def _key(view: int, state: np.uint64) -> np.uint32:
    return np.uint32(np.uint64(view << VIEW_SHIFT) | state >> np.uint64(64 - VIEW_SHIFT))


@kernel
def _keys(
    codes: Array,
    starts: Array,
    ends: Array,
    kinds: Array,
    prints: Array,
    bounds: Array,
    lower: Array,
) -> tuple[Array, Array]:
    """Tokens; a long word's first 4 and last 3 letters; pairs of tokens; runs of 2 and 3 shapes,
    and of 2 and 3 marks. A shape is a token with its case and spacing, masked if it is long."""
    keys = np.empty(_MOST_PER_TOKEN * len(starts) + 2, np.uint32)
    key_bounds = np.zeros(len(bounds), np.int64)
    zero, one, two = np.uint64(0), np.uint64(1), np.uint64(2)
    end = zero
    for row in range(len(bounds) - 1):
        last_token = last_shape = last_shapes = last_mark = last_marks = zero
        last_end = -1
        for i in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            start, stop, kind, token = starts[i], ends[i], kinds[i], prints[i]
            is_word = (kind == LETTER) | (kind == UNSPACED)
            is_long = is_word & (stop - start > SHORT_WORD)
            spaced, capital = (
                np.uint64(start != last_end),
                np.uint64(lower[codes[start]] != codes[start]),
            )
            shape = one if is_long else np.uint64(stop - start) + two if kind == DIGIT else token
            shape = (shape * two + capital) * two + spaced
            shapes = mix(last_shape, shape)
            keys[end] = _key(WORDS, token)
            keys[end + one] = _key(PAIRS, mix(mix(last_token, spaced), token))
            keys[end + two] = _key(PATTERNS, shapes)
            keys[end + two + one] = _key(PATTERNS, mix(last_shapes, shape))
            end += two + two
            if is_long:
                head, tail = one, two
                for place in range(4):
                    head = mix(head, codes[start + place])
                for place in range(1, 4):
                    tail = mix(tail, lower[codes[stop - place]])
                keys[end], keys[end + one] = _key(AFFIXES, head), _key(AFFIXES, tail)
                end += two
            elif not is_word:
                marks = mix(last_mark, shape)
                keys[end] = _key(PATTERNS, marks)
                keys[end + one] = _key(PATTERNS, mix(last_marks, shape))
                end += two
                last_mark, last_marks = mix(one, shape), marks
            last_token, last_shape, last_shapes, last_end = token, mix(two, shape), shapes, stop
        key_bounds[row + 1] = end
    return keys[: key_bounds[-1]], key_bounds
