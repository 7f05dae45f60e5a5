"""What the calibration's second stage is told of each pair, beside its evidence."""

from functools import cache

import numpy as np

from lngspark.evidence import second_stage
from lngspark.kernels.jit import Array
from lngspark.methods.fusion.core import Core, Enrolled
from lngspark.methods.fusion.features import BANDS, SPARSE, channel_names
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.vectors import Vectors

_LEXICAL_VIEWS = ("words", "word pairs", "affixes", "strings", "characters")


def traits_of(core: Core, texts: Vectors, authors: Enrolled, pairs: Pairs, scores: Array) -> Array:
    """`[pair, trait]`, from the pairs' saturated scores."""
    habits, form, common, words = _channels(core.views)
    traits = np.empty((len(scores), second_stage.TRAITS), np.float32)
    weights = core.weights * habits
    traits[:, second_stage.HABITS] = (scores * weights).sum(axis=1) / weights.sum()
    traits[:, second_stage.FORM] = (scores * form).sum(axis=1) / form.sum()
    traits[:, second_stage.TEXT_USUAL] = (texts.usual * common).sum(axis=1)[pairs.texts]
    traits[:, second_stage.AUTHOR_USUAL] = authors.means[pairs.authors, words]
    traits[:, second_stage.AUTHOR_SHARED] = authors.means[pairs.authors, SPARSE]
    return traits


@cache
def _channels(views: tuple[str, ...]) -> tuple[Array, Array, Array, int]:
    """Those in which a name has no weight of its own, the common ones that hold no word, all the
    common ones, and that of the common words."""
    names = channel_names(views)
    lexical = np.isin(names, [f"{band} {view}" for band in BANDS for view in _LEXICAL_VIEWS])
    common = np.isin(names, [f"{BANDS[0]} {view}" for view in views])
    habits = (common | ~lexical) & (np.arange(len(names)) != SPARSE)
    return habits, common & ~lexical, common, names.index(f"{BANDS[0]} words")
