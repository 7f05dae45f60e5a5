"""The feature table: which features are held, in which channel, and with what weights."""

from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array
from lngspark.kernels.keyset import KeySet
from lngspark.methods.fusion.parameters import Parameters
from lngspark.methods.fusion.statistics import Origins, Statistics
from lngspark.methods.fusion.views import HASH_BITS, KEY_BITS, NUMBERS, VIEWS, among

BANDS = ("common", "uncommon", "rare")
STYLE, DISCRIMINANTS, SPARSE, FIRST_MATCH = range(4)
"""The channels: a pair has these three cosines, then one for each view's features in each band."""
COLUMN, CHANNEL, RARITY, SHARE = range(4)
TOP_LEVEL = 255
_STEPS_TO_A_USUAL_LEVEL = 40


class FeatureTable(Struct, frozen=True, dict=True):
    vocabulary: KeySet
    """The features that are in two or more of the reference's chunks."""
    rows: np.ndarray
    """`[feature, COLUMN | CHANNEL | RARITY | SHARE]`, by the vocabulary's numbers, and then a row
    for the unknown features of each view. SHARE is that of the writers who use it."""
    keys: np.ndarray
    """Of the frequent features, by their columns, commonest first. Others have their view's."""
    steps: np.ndarray
    """By column: levels are held as whole numbers of steps, in a byte."""
    style: np.ndarray
    """The first columns' weights in the style score."""

    @cached_property
    def style_steps(self) -> Array:
        """What one step of each of the first columns weighs in the style score."""
        return np.asarray(self.style * self.steps[: len(self.style)])

    @cached_property
    def style_products(self) -> Array:
        """By column: what a step on each side adds to the style score's product."""
        return np.pad(np.square(self.style_steps), (0, len(self.keys) - len(self.style)))

    @classmethod
    def fit(
        cls,
        views: tuple[str, ...],
        levels: Counts,
        origins: Origins,
        each: float,
        much: float,
        p: Parameters,
    ) -> Self:
        """A writer has about `each` chunks. The more those are, the rarer the features whose
        levels a profile can show. `much` goes from 0 to 1 as a list's authors have more."""
        in_style = int(np.clip(p.style_features_a_chunk * each, *p.style_features))
        everything = Statistics.of(levels, origins)
        s = everything.only(everything.chunks > 1)
        # What one writer alone uses is mostly a topic, so it is frequent only if there is room.
        frequent = np.lexsort((-s.chunks, s.writers < 2))[: max(p.frequent, in_style)]
        # Features that would have no weight are left unknown, which keeps the table in cache.
        is_open = among(p.open_views)
        kept = is_open[s.keys >> HASH_BITS]
        kept[frequent] = True
        s, frequent = s.only(kept), np.cumsum(kept)[frequent] - 1
        view_of = np.append(s.keys >> HASH_BITS, np.arange(len(VIEWS)))
        columns = len(frequent) + view_of
        columns[frequent] = np.arange(len(frequent))

        shares = (np.pad(s.chunks, (0, len(VIEWS)), constant_values=1) + 0.5) / (levels.rows + 1)
        first_channels = np.zeros(len(VIEWS))
        first_channels[[NUMBERS[name] for name in views]] = np.arange(len(views)) * len(BANDS)
        channels = FIRST_MATCH + first_channels[view_of]
        channels += (shares < p.common_share).astype(int) + (shares < p.rare_share)
        # If a writer who used a feature uses it again with probability share + reliability, a match
        # has a log likelihood ratio of log(1 + reliability / share). Each side has about its root.
        rarities = np.log1p(2 * everything.reliabilities(s, p) / shares) ** p.rarity_power
        rarities[len(s.keys) :] *= is_open
        users = np.pad(s.writers, (0, len(VIEWS))) / (origins.writers[-1] + 1)
        rows = np.stack([columns, channels, rarities, users], axis=1, dtype=np.float32)

        squares = np.append(s.square[frequent], everything.view_squares())
        steps = (np.sqrt(squares) / _STEPS_TO_A_USUAL_LEVEL).astype(np.float32)
        style = _style_weights(s.only(frequent[:in_style]), origins, much, p)
        return cls(KeySet.of(s.keys, KEY_BITS), rows, s.keys[frequent], steps, style)


def channel_names(views: tuple[str, ...]) -> list[str]:
    matches = (f"{band} {view}" for view in views for band in BANDS)
    return ["style", "discriminants", "sparse features", *matches]


def _style_weights(s: Statistics, origins: Origins, much: float, p: Parameters) -> Array:
    """Each view gets a set share of the variance. Within it the reliable features get more, and
    then the bursty ones lose some."""
    view_of, partners, rows = s.keys >> HASH_BITS, origins.partners, len(origins.writers)
    variances = s.spreads(rows)
    shares = np.array([p.style_shares.get(view.name, (1.0, 1.0)) for view in VIEWS])
    shares = shares[:, 0] ** (1 - much) * shares[:, 1] ** much
    # A handful of chunks can't show a feature's variance.
    shown = rows**2 / (rows**2 + p.chunks_to_standardise**2)
    squares = variances ** (-p.standardisation * shown)
    squares *= shares[view_of] / np.bincount(view_of, variances * squares)[view_of]
    correlations = s.covariance / variances / max(partners.sum(), 1)
    usual = np.bincount(view_of, correlations)[view_of] / np.bincount(view_of)[view_of]
    paired = len(np.unique(origins.writers[partners > 0]))
    trust = paired / (paired + p.writers_to_trust)
    relative = 1 + trust * (correlations / np.maximum(usual, 0.005) - 1)
    weights = np.sqrt(squares * np.maximum(relative, 0.5) / s.burstiness(origins, much, p))
    return np.asarray(weights / np.sqrt(max(variances @ weights**2, 1e-12)), np.float32)
