"""What the calibration's second stage is told of each pair, beside its evidence."""

from functools import cache

import numpy as np

from lngspark.evidence import second_stage
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.core import Core
from lngspark.methods.fusion.features import BANDS, SPARSE, channel_names

_LEXICAL_VIEWS = ("words", "word pairs", "affixes", "strings", "characters")


def traits_of(
    core: Core, text_means: Array, author_means: Array, log_g: Array, scores: Array
) -> Array:
    """`[pair, trait]`, from `[pair, channel]`: each side's mean cosine with strangers, and the
    saturated score. `log_g` is each pair's author's."""
    _, common, words = _channels(core.views)
    traits = np.empty((len(scores), second_stage.TRAITS), np.float32)
    traits[:, second_stage.HABITS] = habits_of(core, scores)
    traits[:, second_stage.COMMON] = _mean(scores, common)
    traits[:, second_stage.TEXT_USUAL] = (text_means * common).sum(axis=1)
    traits[:, second_stage.AUTHOR_USUAL] = author_means[:, words]
    traits[:, second_stage.AUTHOR_SHARED] = author_means[:, SPARSE]
    traits[:, second_stage.OTHER_KIND] = log_g
    return traits


def remoteness(core: Core, author_means: Array) -> Array:
    """How far below the usual each author's mean cosine with strangers is, in the common features
    of the view where that is furthest."""
    common = _channels(core.views)[1]
    return np.asarray((-author_means / np.sqrt(core.variances))[:, common].max(axis=1))


def habits_of(core: Core, scores: Array) -> Array:
    """The weighted mean of `[pair, channel]` over the channels of habits."""
    return _mean(scores, core.weights * _channels(core.views)[0])


def rare_words_of(core: Core, scores: Array) -> Array:
    """The same over the other channels."""
    return _mean(scores, core.weights * ~_channels(core.views)[0])


def _mean(scores: Array, weights: Array) -> Array:
    return np.asarray((scores * weights).sum(axis=1) / weights.sum())


@cache
def _channels(views: tuple[str, ...]) -> tuple[Array, Array, int]:
    """Those in which a name has no weight of its own, the common ones, and that
    of the common words."""
    names = channel_names(views)
    lexical = np.isin(names, [f"{band} {view}" for band in BANDS for view in _LEXICAL_VIEWS])
    common = np.isin(names, [f"{BANDS[0]} {view}" for view in views])
    habits = (common | ~lexical) & (np.arange(len(names)) != SPARSE)
    return habits, common, names.index(f"{BANDS[0]} words")
