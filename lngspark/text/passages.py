"""Cutting a text into passages, and grouping short passages into chunks of about one size."""

from itertools import pairwise

import numpy as np

from lngspark.kernels.jit import Array

_SPACE_WITHIN = 40
_WIDE = bytes(range(0xE3, 0xEA))
"""In UTF-8, the first bytes of U+3000 to U+9FFF: kana, Han characters, and their marks."""
_LETTERS_MORE = 2
"""A word of Japanese or Chinese has about two characters, and an English one five or six."""


def size_of(text: str) -> int:
    """Its length, where kana and Han characters count as three each. So equal sizes hold about
    equally many words."""
    data = b"" if text.isascii() else text.encode(errors="surrogatepass")
    return len(text) + _LETTERS_MORE * (len(data) - len(data.translate(None, _WIDE)))


def passages(text: str, chars: int | None, most_chars: int | None = None) -> list[str]:
    """Equal passages with a size of about `chars`, cut at spaces where there are any.

    Of a text larger than `most_chars`, evenly spaced ones that hold no more than that.
    """
    size = size_of(text)
    parts = max(1, round(size / chars)) if chars else 1
    cuts = [0]
    for part in range(1, parts):
        cut = len(text) * part // parts
        cuts.append(max(cut, text.find(" ", cut, cut + _SPACE_WITHIN)))
    step = max(1, -(-size // most_chars)) if most_chars else 1
    return [text[start:stop] for start, stop in list(pairwise([*cuts, len(text)]))[::step]]


def chunks(sizes: Array, bounds: Array, chars: int) -> tuple[Array, Array]:
    """Groups the passages of each item, `sizes[bounds[i]:bounds[i + 1]]`, without splitting any.

    An item gets equal chunks of about `chars` characters, and at least two if it has two passages,
    so that its variation shows. Returns the chunks' bounds among the passages, and the items' among
    the chunks. Every item must have a passage.
    """
    sizes = np.maximum(sizes, 1)
    before = np.append(0, np.cumsum(sizes))
    items = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    totals = np.diff(before[bounds])[items]
    middles = before[:-1] - before[bounds[:-1]][items] + sizes / 2
    places = (middles * np.maximum(2, np.rint(totals / chars)) // totals).astype(np.int64)
    opens = (np.diff(places, prepend=-1) != 0) | (np.diff(items, prepend=-1) != 0)
    starts = np.append(np.flatnonzero(opens), len(sizes))
    return starts, np.searchsorted(starts, bounds)
