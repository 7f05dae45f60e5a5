"""Feature statistics: how common and how reliable each feature is, and the weights that follow.

A text's *level* for a feature is the square root of its relative frequency within its view, which
makes sampling noise about equal for all features. A feature's *reliability* is the correlation of
its levels between two sources by one writer.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.counts import Counts
from lngspark.kernels.jit import Array, kernel
from lngspark.kernels.keyset import KeySet
from lngspark.methods.fusion.parameters import Parameters
from lngspark.methods.fusion.views import HASH_BITS, KEY_BITS, NUMBERS, VIEWS

BANDS = ("common", "uncommon", "rare")
STYLE, DISCRIMINANTS, SPARSE, FIRST_MATCH = range(4)
"""The channels: a pair has these three cosines, then one for each view's features in each band."""
COLUMN, CHANNEL, RARITY, SHARE = range(4)
TOP_LEVEL = 255
_STEPS_TO_A_USUAL_LEVEL = 40
_OCTAVES = 32
_RELIABILITY_RANGE = (0.002, 0.9)
_LEAST_RELATIVE_VARIANCE = 1e-3
"""Of a level's square. A feature that never varies would otherwise have no bound on its weight."""
_USES_TO_TRUST_A_KIND = 25


class FeatureTable(Struct, frozen=True):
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

    @property
    def style_steps(self) -> Array:
        """What one step of each of the first columns weighs in the style score."""
        return np.asarray(self.style * self.steps[: len(self.style)])

    @classmethod
    def fit(
        cls, views: tuple[str, ...], levels: Counts, writers: Array, sources: Array, p: Parameters
    ) -> Self:
        everything = _Statistics.of(levels, writers, sources)
        s = everything.only(everything.chunks > 1)
        # What one writer alone uses is mostly a topic, so it is frequent only if there is room.
        frequent = np.lexsort((-s.chunks, s.writers < 2))[: p.frequent]
        # Features that would have no weight are left unknown, which keeps the table in cache.
        sparse_views = np.array([view.name in p.sparse_views for view in VIEWS])
        kept = sparse_views[s.keys >> HASH_BITS]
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
        rarities = np.log1p(2 * _reliabilities(everything, s, p) / shares) ** p.rarity_power
        rarities[len(s.keys) :] *= sparse_views
        users = np.pad(s.writers, (0, len(VIEWS))) / (writers[-1] + 1)
        rows = np.stack([columns, channels, rarities, users], axis=1, dtype=np.float32)

        squares = np.append(s.square[frequent], everything.view_squares())
        steps = (np.sqrt(squares) / _STEPS_TO_A_USUAL_LEVEL).astype(np.float32)
        style = _style_weights(s.only(frequent[: p.style_features]), writers, sources, p)
        return cls(KeySet.of(s.keys, KEY_BITS), rows, s.keys[frequent], steps, style)


def channel_names(views: tuple[str, ...]) -> list[str]:
    matches = (f"{band} {view}" for view in views for band in BANDS)
    return ["style", "discriminants", "sparse features", *matches]


def levels_of(chunks: Counts, bounds: Array) -> Counts:
    """A row for each group of chunks: the mean of their levels, weighted by their sizes' roots."""
    levels = chunks._replace(counts=_weighted_levels(*chunks, bounds))
    return levels if len(bounds) > chunks.rows else levels.pool(np.arange(chunks.rows), bounds)


class _Statistics(NamedTuple):
    """For each feature in the reference."""

    keys: Array
    chunks: Array
    writers: Array
    """How many use it."""
    mean: Array
    square: Array
    """The mean square of its level, where it is used."""
    covariance: Array
    variance: Array
    """Sums over the pairs of one writer's chunks from different sources."""

    @classmethod
    def of(cls, levels: Counts, writers: Array, sources: Array) -> "_Statistics":
        keys = levels.keys.ravel()
        seen = KeySet.of(keys, KEY_BITS)
        pair_weights, partners = _pairing(writers, sources)
        sums = _sums(
            levels.offsets,
            seen.numbers(keys),
            levels.counts,
            np.stack([writers, sources], axis=1),
            np.stack([pair_weights, partners], axis=1, dtype=np.float32),
            seen.size,
        )
        chunks, users, total, squares, paired, paired_squares, products = sums[1:, :7].T
        mean = total / levels.rows
        centring = mean * (np.float32(partners.sum()) * mean - 2 * paired)
        moments = mean, squares / chunks, products + centring, paired_squares + centring
        return cls(seen.keys(), chunks, users, *moments)

    def only(self, features: Array) -> "_Statistics":
        return _Statistics(*(column[features] for column in self))

    def view_squares(self) -> Array:
        """The mean square of a level in each view."""
        view_of = self.keys >> HASH_BITS
        uses = np.bincount(view_of, self.chunks, len(VIEWS))
        return (np.bincount(view_of, self.chunks * self.square, len(VIEWS)) + 1e-3) / (uses + 1)

    @property
    def kinds(self) -> Array:
        """Features of one view that about as many writers use are of a kind."""
        return np.asarray((self.keys >> HASH_BITS) * _OCTAVES + np.log2(self.writers).astype(int))


def _reliabilities(everything: _Statistics, known: _Statistics, p: Parameters) -> Array:
    """Of the known features, and then of each view's unknown ones, by empirical Bayes: a feature's
    own correlation is drawn towards that of its kind. The sums are in units of one use."""
    kinds, size = everything.kinds, len(VIEWS) * _OCTAVES
    excess = np.bincount(kinds, everything.covariance / everything.square, size)
    room = np.bincount(kinds, everything.variance / everything.square, size)
    usual = _shrunk(excess, room, p.usual_reliability, _USES_TO_TRUST_A_KIND)
    sums = known.covariance / known.square, known.variance / known.square
    own = _shrunk(*sums, usual[known.kinds], p.uses_to_trust)
    return np.append(own, usual[::_OCTAVES]).clip(*_RELIABILITY_RANGE)


def _pairing(writers: Array, sources: Array) -> tuple[Array, Array]:
    """For each chunk: the weight of one pair with another by its writer, which is 1 / (n - 1) among
    n chunks; and that of all its pairs with chunks from other sources."""
    own = np.bincount(writers)[writers]
    weights = 1 / np.maximum(own - 1, 1)
    return weights, weights * (own - np.bincount(sources)[sources])


def _shrunk(excess: Array, room: Array, usual: Array | float, trust: float) -> Array:
    return np.asarray((excess + trust * usual) / (room + trust))


def _style_weights(s: _Statistics, writers: Array, sources: Array, p: Parameters) -> Array:
    """Each view gets a set share of the variance, and within it the reliable features get more."""
    view_of, partners = s.keys >> HASH_BITS, _pairing(writers, sources)[1]
    variances = s.square * s.chunks / len(writers) - (1 - _LEAST_RELATIVE_VARIANCE) * s.mean**2
    shares = np.array([p.style_shares.get(view.name, 1.0) for view in VIEWS])
    # A handful of chunks can't show a feature's variance.
    shown = len(writers) ** 2 / (len(writers) ** 2 + p.chunks_to_standardise**2)
    squares = variances ** (-p.standardisation * shown)
    squares *= shares[view_of] / np.bincount(view_of, variances * squares)[view_of]
    correlations = s.covariance / variances / max(partners.sum(), 1)
    usual = np.bincount(view_of, correlations)[view_of] / np.bincount(view_of)[view_of]
    paired = len(np.unique(writers[partners > 0]))
    trust = paired / (paired + p.writers_to_trust)
    relative = 1 + trust * (correlations / np.maximum(usual, 0.005) - 1)
    weights = np.sqrt(squares * np.maximum(relative, 0.5))
    return np.asarray(weights / np.sqrt(max(variances @ weights**2, 1e-12)), np.float32)


@kernel
def _weighted_levels(offsets: Array, keys: Array, counts: Array, bounds: Array) -> Array:
    flat, levels = keys.ravel(), np.empty(len(counts), np.float32)
    views = np.arange(2 ** (KEY_BITS - HASH_BITS) + 1) << HASH_BITS
    for group in range(len(bounds) - 1):
        all_weights = 0.0
        for row in range(bounds[group], bounds[group + 1]):
            all_weights += np.sqrt(counts[offsets[row] : offsets[row + 1]].sum())
        for row in range(bounds[group], bounds[group + 1]):
            start, stop = offsets[row], offsets[row + 1]
            weight = np.sqrt(counts[start:stop].sum()) / all_weights
            edges = start + np.searchsorted(flat[start:stop], views)
            for view in range(len(views) - 1):
                own, target = counts[edges[view] : edges[view + 1]], levels[edges[view] :]
                scale = np.float32(weight / np.sqrt(max(own.sum(), 1)))
                for i in range(len(own)):
                    target[i] = np.sqrt(np.float32(own[i])) * scale
    return levels


@kernel
def _sums(
    offsets: Array, numbers: Array, levels: Array, origins: Array, pairing: Array, size: int
) -> Array:
    """`[feature, sum]`. The last four columns follow its latest writer and source, and its levels
    so far in each, which lets one pass add up the products between sources."""
    sums = np.zeros((size, 11), np.float32)
    for row in range(len(origins)):
        writer, source = np.float32(origins[row, 0] + 1), np.float32(origins[row, 1] + 1)
        pair_weight, partners = pairing[row, 0], pairing[row, 1]
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            n, level = numbers[i], levels[i]
            by_writer = sums[n, 9] * (sums[n, 7] == writer)
            by_source = sums[n, 10] * (sums[n, 8] == source)
            sums[n, 0] += 1
            sums[n, 1] += sums[n, 7] != writer
            sums[n, 2] += level
            sums[n, 3] += level * level
            sums[n, 4] += partners * level
            sums[n, 5] += partners * level * level
            sums[n, 6] += 2 * pair_weight * level * (by_writer - by_source)
            sums[n, 7], sums[n, 8] = writer, source
            sums[n, 9], sums[n, 10] = by_writer + level, by_source + level
    return sums
