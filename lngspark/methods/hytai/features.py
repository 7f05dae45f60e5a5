"""The paper's features, for each passage of a text."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Counts, Tally, stack_tallies
from lngspark.kernels.jit import Array
from lngspark.kernels.symbols import commonest, relative_frequencies
from lngspark.methods.delta import DeltaSpace, Moments
from lngspark.text.characters import LOWER
from lngspark.text.overlap import sketch
from lngspark.text.passages import passages, size_of
from lngspark.text.tagging import PARTS, has_tagger, parts_of_speech
from lngspark.text.tokens import Tokens, tokenise

MOST_WORDS = 400
_PASSAGE_CHARS = 1000
_PASSAGES = (2, 12)
_MOST_TAGGED_CHARS = 3000
_CHARACTERS = 80
_TRIGRAMS = 300


class Features(NamedTuple):
    """What a text has, before any vocabulary is chosen. A row is a passage."""

    tally: Tally
    """Words; letters, punctuation marks and digits; character 3-grams."""
    rates: Array
    """Hapax ratio, sentence length, and the parts of speech where there is a tagger."""
    sketch: Array


@lru_cache(maxsize=2048)
def features_of(text: str, language: str) -> Features:
    count = np.clip(round(len(text) / _PASSAGE_CHARS), *_PASSAGES)
    parts = passages(text, max(1, size_of(text) // int(count)))
    tokens = tokenise(parts)
    words, characters = tokens.words().counted(), tokens.characters()
    letters = characters._replace(symbols=LOWER[tokens.codes]).only(tokens.codes != ord(" "))
    lengths = np.maximum(words.totals(), 1)
    rates = [
        _per_row(words.counts == 1, words.offsets) / lengths,
        lengths / np.maximum(_per_row(tokens.ends_sentence, tokens.bounds), 1),
    ]
    if has_tagger(language):
        rates += _part_rates(tokenise([part[:_MOST_TAGGED_CHARS] for part in parts]), language)
    tally = words, letters.counted(), characters.grams(3).counted()
    return Features(tally, np.transpose(rates), sketch(tokenise([text])))


class Others(Struct, frozen=True):
    """Other people's texts in one language, as rows of features."""

    delta: DeltaSpace
    characters: np.ndarray
    trigrams: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    word_frequencies: np.ndarray
    """A row per text."""
    sketches: np.ndarray
    passages: np.ndarray
    owners: np.ndarray
    """The text that each row of `passages` is from."""

    @classmethod
    def of(cls, texts: Sequence[Features]) -> Self:
        tally = stack_tallies([text.tally for text in texts])
        words, characters, trigrams = map(
            commonest, tally, (MOST_WORDS, _CHARACTERS, _TRIGRAMS), strict=True
        )
        frequencies = np.concatenate([_word_frequencies(text.tally[0], words) for text in texts])
        rows = _rows(texts, (words, characters, trigrams))
        centre, spread = rows.mean(axis=0), rows.std(axis=0)
        spread[spread == 0] = np.inf
        return cls(
            DeltaSpace.of(words, Moments.of(frequencies)),
            characters,
            trigrams,
            centre,
            spread,
            frequencies,
            np.array([text.sketch for text in texts]),
            ((rows - centre) / spread).astype(np.float32),
            np.repeat(np.arange(len(texts)), [len(text.rates) for text in texts]),
        )

    def rows(self, texts: Sequence[Features]) -> Array:
        keys = self.delta.words, self.characters, self.trigrams
        rows: Array = ((_rows(texts, keys) - self.centre) / self.spread).astype(np.float32)
        return rows

    def frequencies(self, text: Features) -> Array:
        return _word_frequencies(text.tally[0], self.delta.words)

    def columns(self, words: int) -> Array:
        """All features, with only the first few words."""
        places = np.arange(len(self.centre))
        return places[(places < words) | (places >= len(self.delta.words))]


def _rows(texts: Sequence[Features], keys: Sequence[Array]) -> Array:
    tally = stack_tallies([text.tally for text in texts])
    # A count's variance is about its mean, so its square root has about the same for all features.
    frequencies = [np.sqrt(relative_frequencies(*pair)) for pair in zip(tally, keys, strict=True)]
    return np.hstack([*frequencies, np.concatenate([text.rates for text in texts])])


def _word_frequencies(passage_words: Counts, words: Array) -> Array:
    return relative_frequencies(passage_words.pool_all(), words)


def _part_rates(tokens: Tokens, language: str) -> list[Array]:
    tags = parts_of_speech(tokens, language)
    words = np.maximum(_per_row(tokens.is_word, tokens.bounds), 1)
    return [_per_row(tags == part, tokens.bounds) / words for part in range(len(PARTS))]


def _per_row(flags: Array, bounds: Array) -> Array:
    return np.diff(np.append(0, np.cumsum(flags))[bounds])
