"""The ensemble's models, and all their distances between two sets of texts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Tally, add_up
from lngspark.kernels.cuts import LanguageProfile, Profiles, join_profiles, most_frequent
from lngspark.kernels.jit import Array
from lngspark.kernels.lookup import Vocabulary
from lngspark.kernels.ngrams import count_ngrams
from lngspark.kernels.pairs import Numbered, cosine_distances, frequency_distances, tiles_for
from lngspark.kernels.simd import WIDTH
from lngspark.settings import Measure, Settings, Unit

_KERNEL_ORDER = ("cng", "scap", "d1", "d2", "rlp")


class Ensemble(Struct, frozen=True):
    """One model per n-gram length, profile size and measure, in that order."""

    measures: tuple[Measure, ...]
    lengths: tuple[int, ...]
    sizes: tuple[int, ...]
    unit: Unit

    @classmethod
    def of(cls, settings: Settings) -> Ensemble:
        measures = tuple(dict.fromkeys(settings.measures))
        lengths, sizes = sorted(set(settings.n)), sorted(set(settings.size))
        return cls(measures, tuple(lengths), tuple(sizes), settings.unit)

    @property
    def names(self) -> list[str]:
        models = product(self.lengths, self.sizes, self.measures)
        return [f"{measure} n={n} L={size}" for n, size, measure in models]

    def count(self, texts: Sequence[str]) -> Tally:
        return count_ngrams(texts, self.lengths, in_bytes=self.unit == "bytes")

    def total(self, texts: Sequence[str]) -> Tally:
        """One row of counts for all the texts. No n-gram spans two of them."""
        return add_up([self.count(texts)])


class Questioned(NamedTuple):
    """Questioned texts at one n and L."""

    frequent: Profiles
    language_gaps: Array
    recentred: Profiles


class Known(NamedTuple):
    """Known texts or authors at one n and L."""

    vocabulary: Vocabulary
    frequent: Numbered
    recentred: Numbered


class Comparer:
    """An ensemble bound to a language. Screening runs it in single precision."""

    def __init__(self, ensemble: Ensemble, language: Tally, precision: type = np.float64) -> None:
        self.ensemble = ensemble
        self._language = [LanguageProfile(counts) for counts in language]
        self._precision = precision

    def profile(self, batches: Iterable[Tally]) -> list[Questioned]:
        """One entry per n and L, with a row for each text of every batch."""
        parts = [list(self._cut(tally)) for tally in batches]
        profiles = []
        cuts = product(self._language, self.ensemble.sizes)
        for (language, size), pairs in zip(cuts, zip(*parts, strict=True), strict=True):
            frequent, recentred = map(join_profiles, zip(*pairs, strict=True))
            usual: Array = language.cut_frequencies(frequent.hashes, size).astype(self._precision)
            gaps = (2 * (frequent.values - usual) / (frequent.values + usual)) ** 2
            profiles.append(Questioned(frequent, gaps, recentred))
        return profiles

    def as_known(self, profiles: list[Questioned]) -> list[Known]:
        known = []
        for frequent, _, recentred in profiles:
            vocabulary = Vocabulary(np.concatenate([frequent.hashes, recentred.hashes]))
            known.append(Known(vocabulary, *_number(vocabulary, frequent, recentred)))
        return known

    def distances(self, questioned: list[Questioned], known: list[Known]) -> Array:
        """`[model, questioned, known]`"""
        texts = len(questioned[0].frequent.offsets) - 1
        authors = len(known[0].frequent.offsets) - 1
        tiles, measures = tiles_for(authors), self.ensemble.measures
        tiled: Array = np.empty((len(_KERNEL_ORDER), tiles, texts, WIDTH), self._precision)
        out: Array = np.empty((len(known), len(measures), texts, tiles, WIDTH), self._precision)
        for ours, theirs, models in zip(questioned, known, out, strict=True):
            size = len(theirs.vocabulary)
            frequent, recentred = _number(theirs.vocabulary, ours.frequent, ours.recentred)
            frequency_distances(frequent, ours.language_gaps, theirs.frequent, size, tiled[:4])
            cosine_distances(recentred, theirs.recentred, size, tiled[4])
            for model, measure in zip(models, measures, strict=True):
                model[...] = tiled[_KERNEL_ORDER.index(measure)].swapaxes(0, 1)
        return out.reshape(-1, texts, tiles * WIDTH)[..., :authors]

    def _cut(self, tally: Tally) -> Iterator[list[Profiles]]:
        for counts, language in zip(tally, self._language, strict=True):
            for size in self.ensemble.sizes:
                pair = most_frequent(counts, size), language.recentre(counts, size)
                yield [cut._replace(values=cut.values.astype(self._precision)) for cut in pair]


def _number(vocabulary: Vocabulary, *profiles: Profiles) -> list[Numbered]:
    return [
        Numbered(offsets, vocabulary.numbers(hashes), values)
        for offsets, hashes, values in profiles
    ]
