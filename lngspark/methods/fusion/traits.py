"""What the calibrator's second stage is told of each pair, beside its closeness."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lngspark.evidence import searches
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.core import Core
from lngspark.methods.fusion.features import BANDS, SPARSE, channel_names

_LEXICAL_VIEWS = ("words", "word pairs", "affixes", "strings", "characters")
_TYPED_VIEWS = ("typography", "gaps")


class _Channels(NamedTuple):
    habits: Array
    """Those in which a name has no weight of its own."""
    common: Array
    typing: Array
    words: Array


def traits_of(
    core: Core, text_means: Array, author_means: Array, log_g: Array, scores: Array
) -> Array:
    """`[pair, trait]`, from `[pair, channel]`: each side's mean cosine with strangers, and the
    saturated score. `log_g` is `[pair, author | text]`, or the author's alone."""
    habits, common, typing, words = _channels(core.views)
    traits = np.empty((len(scores), searches.TRAITS), np.float32)
    traits[:, searches.HABITS] = _mean(scores, core.weights * habits)
    traits[:, searches.TYPING] = _mean(scores, typing) - np.maximum(_mean(scores, words), 0)
    traits[:, searches.COMMON] = _mean(scores, common)
    traits[:, searches.TEXT_USUAL] = (text_means * common).sum(axis=1)
    traits[:, searches.AUTHOR_USUAL] = author_means[:, np.argmax(common & words)]
    traits[:, searches.AUTHOR_SHARED] = author_means[:, SPARSE]
    traits[:, [searches.AUTHOR_KIND, searches.TEXT_KIND]] = log_g
    return traits


def _mean(scores: Array, weights: Array) -> Array:
    """0 where the core has none of these channels."""
    return np.asarray((scores * weights).sum(axis=1) / max(weights.sum(), 1e-9))


@cache
def _channels(views: tuple[str, ...]) -> _Channels:
    names = channel_names(views)

    def of(bands: tuple[str, ...], own: tuple[str, ...]) -> Array:
        return np.isin(names, [f"{band} {view}" for band in bands for view in own])

    common = of(BANDS[:1], views)
    habits = (common | ~of(BANDS, _LEXICAL_VIEWS)) & (np.arange(len(names)) != SPARSE)
    return _Channels(habits, common, of(BANDS[:2], _TYPED_VIEWS), of(BANDS, ("words",)))
