"""Comparing a problem's two sides in a learnt space, against how each compares with the cohort."""

from collections.abc import Sequence

import numpy as np

from lngspark.jit import Array
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.space import Space
from lngspark.methods.fusion.views import VIEWS
from lngspark.methods.verifier import Vote
from lngspark.text.overlap import copies
from lngspark.text.passages import passages
from lngspark.text.tokens import Tokens, tokenise

LEAST_COHORT = 8
BASELINE = "background level"
NEIGHBOURS = "shared neighbours"
MOST_PASSAGES = 200
_KNOWN_PASSAGES_THAT_COUNT = 5
_NEIGHBOURS_WEIGHT = 0.7
_TINY = 1e-9


def passage_chars(space: Space) -> int:
    """Texts longer than the cohort's are compared a passage at a time."""
    return max(1000, int(np.quantile(space.cohort.chars, 0.9)))


def compare(space: Space, known: Sequence[str], questioned: Sequence[str]) -> Comparison | None:
    """None if nearly all of the cohort is copies of these texts."""
    tokens = tokenise([*known, *questioned])
    copied = copies(space.cohort.sketches, tokens)
    unrelated = copied.sum(axis=0) == 0
    if unrelated.sum() < LEAST_COHORT:
        return None
    if copied[: len(known)].any() and copied[len(known) :].any():
        # Even the features' weights might remember whether these texts were paired in training.
        space, unrelated = Space.fit(space.cohort.only(unrelated)), unrelated[unrelated]
    return _compare(space, tokens, len(known), unrelated)


def cut(texts: Sequence[str], chars: int) -> list[str]:
    parts = [part for text in texts for part in passages(text, chars)]
    return parts[:: -(-len(parts) // MOST_PASSAGES)]


def _compare(space: Space, tokens: Tokens, known: int, unrelated: Array) -> Comparison:
    vectors, by_view, strangeness = space.embed(tokens)
    correction = space.correction_without(np.flatnonzero(~unrelated))
    products = by_view.sum(axis=1, dtype=np.float64)
    pulls = products @ correction
    shrunk = vectors @ vectors.T - pulls @ products.T
    mixes = _mixes(shrunk, np.diff(tokens.bounds), known)
    sides, side_pulls = mixes.astype(np.float32) @ vectors, mixes @ pulls
    to_cohort = ((mixes @ products - side_pulls @ space.products) / space.lengths)[:, unrelated]

    scale = 1 / max(float(np.mean(to_cohort.std(axis=1))), _TINY)
    pairwise = np.bincount(space.cohort.views, sides[0] * sides[1], len(VIEWS))
    side_by_view = np.tensordot(mixes, by_view, 1)
    parts = pairwise - (side_by_view[0] @ side_pulls[1] + side_by_view[1] @ side_pulls[0]) / 2
    sizes = np.sqrt(np.prod([np.bincount(space.cohort.views, s * s, len(VIEWS)) for s in sides], 0))
    distances = 1 - pairwise / np.maximum(sizes, _TINY)
    votes = [
        Vote(view.name, float(distance), float(part), scale)
        for view, distance, part in zip(VIEWS, distances, parts, strict=True)
        if view.weight
    ]
    directions = to_cohort / np.maximum(np.linalg.norm(to_cohort, axis=1, keepdims=True), _TINY)
    votes.append(Vote(BASELINE, None, -float(to_cohort.mean()), scale))
    votes.append(Vote(NEIGHBOURS, None, float(directions[0] @ directions[1]), _NEIGHBOURS_WEIGHT))

    def features() -> tuple[Array, Array]:
        whitened = sides - side_pulls.astype(np.float32) @ space.columns.T
        return space.cohort.prints, scale * (sides[0] * whitened[1] + sides[1] * whitened[0]) / 2

    return Comparison(
        votes, features, float(min(strangeness[:known].mean(), strangeness[known:].mean()))
    )


def _mixes(shrunk: Array, sizes: Array, known: int) -> Array:
    """`[side, text]`: the weighted mean of each side's texts, of unit length.

    More text makes a mean less noisy, and so nearer to everything that is a little like it. The
    training problems had no such sides, so a long side is scaled as if it had only a few passages.
    """
    lengths = np.sqrt(np.maximum(np.diag(shrunk), _TINY))
    cosines = shrunk / np.outer(lengths, lengths)
    mixes = np.zeros((2, len(sizes)))
    sides = (slice(known), _KNOWN_PASSAGES_THAT_COUNT), (slice(known, None), 1)
    for mix, (side, most) in zip(mixes, sides, strict=True):
        weights = np.sqrt(np.clip(sizes[side], 1, 1500))
        weights /= weights.sum()
        squared, own = weights @ cosines[side, side] @ weights, weights @ weights
        mutual = (squared - own) / max(1 - own, _TINY)
        mix[side] = (
            weights / lengths[side] / np.sqrt(max(squared, mutual + (1 - mutual) / most, _TINY))
        )
    return mixes
