"""The one table of views, and counting them.

A feature's key is its view's number and 20 bits of its hash, so counts need no vocabulary. Within a
view, two features share a key with probability 2^-20. Numbers and names are stored, and are fixed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array
from lngspark.kernels.symbols import Sequences, count_keys
from lngspark.methods.fusion.readings import Readings
from lngspark.text.tokens import Tokens

HASH_BITS = 20
KEY_BITS = HASH_BITS + 4


class View(NamedTuple):
    name: str
    read: Callable[[Readings], Iterable[Sequences]]
    label: Callable[[Readings, int, int], str]
    """How to show a feature, from the characters of one of its uses."""


def _single(reading: Callable[[Readings], Sequences]) -> Callable[[Readings], list[Sequences]]:
    return lambda readings: [reading(readings)]


def _grams(
    reading: Callable[[Readings], Sequences], *lengths: int, salt: int = 0
) -> Callable[[Readings], list[Sequences]]:
    def read(readings: Readings) -> list[Sequences]:
        sequences = reading(readings)
        return [sequences.grams(n, salt) for n in lengths]

    return read


VIEWS = (
    View("words", _single(Readings.words), Readings.as_typed),
    View("word pairs", _single(Readings.word_pairs), Readings.as_typed),
    View("affixes", Readings.affixes, Readings.as_typed),
    View("patterns", Readings.patterns, Readings.as_skeleton),
    View("strings", _single(Readings.strings), Readings.as_typed),
    View("typography", _grams(Readings.typography, 2, 4), Readings.as_typography),
    View("gaps", _single(Readings.gaps), Readings.as_typography),
    View("short words", _grams(Readings.short_words, 1, 2, salt=1), Readings.as_skeleton),
    View("characters", _grams(Readings.characters, 3, salt=2), Readings.as_typed),
    View("masked characters", _grams(Readings.masked_characters, 3, 4, salt=3), Readings.as_masked),
    View("skeleton", _grams(Readings.skeleton, 4, salt=4), Readings.as_skeleton),
    View("word lengths", _grams(Readings.word_lengths, 1, 2, salt=5), Readings.as_lengths),
    View("punctuation", _grams(Readings.punctuation, 1, 2, 3, salt=6), Readings.as_marks),
    View("clause lengths", _grams(Readings.clause_lengths, 1, salt=7), Readings.as_clause),
    View("clause openings", _grams(Readings.clause_openings, 1, salt=8), Readings.as_skeleton),
)
NUMBERS = {view.name: number for number, view in enumerate(VIEWS)}


@cache
def among(names: tuple[str, ...]) -> Array:
    """By each view's number, whether it is one of these."""
    return np.array([view.name in names for view in VIEWS])


def in_views(counts: Counts, *names: str) -> Counts:
    return counts.only(among(names)[counts.keys[:, 0] >> HASH_BITS])


def occurrences(tokens: Tokens, views: Iterable[str]) -> dict[int, list[Sequences]]:
    """Every use of a feature in the texts, by the number of its view."""
    readings = Readings(tokens)
    return {NUMBERS[name]: list(VIEWS[NUMBERS[name]].read(readings)) for name in views}


def count(tokens: Tokens, views: Sequence[str], groups: Array | None = None) -> Counts:
    """A row per text, or per group of texts between these bounds."""
    groups = np.arange(len(tokens.bounds)) if groups is None else groups
    return count_keys(occurrences(tokens, views), groups, HASH_BITS)
