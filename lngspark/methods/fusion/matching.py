"""Comparing a problem's two sides in a learnt space, against how each compares with the cohort."""

from collections.abc import Sequence

import numpy as np

from lngspark.kernels.jit import Array
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.space import Embedding, Space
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
_SHORTEST_SHARE = 0.2
_TINY = 1e-9


def compare(space: Space, known: Sequence[str], questioned: Sequence[str]) -> Comparison | None:
    """None if nearly all of the cohort is copies of these texts."""
    tokens = tokenise([*known, *questioned])
    copied = copies(space.cohort.sketches, tokens)
    unrelated = copied.sum(axis=0) == 0
    if unrelated.sum() < LEAST_COHORT:
        return None
    # The features' weights might remember that these very texts were paired in training.
    recur = copied[: len(known)].any() and copied[len(known) :].any()
    weights = space.weights_without(~unrelated) if recur else space.weights
    return _compare(space, tokens, len(known), unrelated, weights)


def cut(texts: Sequence[str], chars: int) -> list[str]:
    """Long texts in passages, and very short ones, such as posts, joined up."""
    parts: list[str] = []
    for part in (part for text in texts for part in passages(text, chars)):
        if parts and len(parts[-1]) < chars * _SHORTEST_SHARE:
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    return parts[:: -(-len(parts) // MOST_PASSAGES)]


def _compare(
    space: Space, tokens: Tokens, known: int, unrelated: Array, weights: Array
) -> Comparison:
    texts, strangeness = space.embed(tokens, weights)
    mixes, reach = _mixes(texts.vectors @ texts.vectors.T, np.diff(tokens.bounds), known)
    sides = Embedding(*(mixes @ rows for rows in texts))
    by_view, (first, second) = space.cohort_products(sides, weights), sides.vectors
    products = by_view.sum(axis=1).astype(np.float32)
    pulls = space.pulls(products, np.flatnonzero(~unrelated))
    *squares, pairwise = space.by_view(np.stack([first * first, second * second, first * second]))
    units = reach / np.sqrt(
        np.maximum(np.sum(squares, axis=1) - np.sum(pulls * products, axis=1), _TINY)
    )
    to_cohort = (units[:, None] * (products - pulls @ space.products) / space.lengths)[:, unrelated]

    scale = 1 / max(float(np.mean(to_cohort.std(axis=1))), _TINY)
    parts = units.prod() * (pairwise - (by_view[0] @ pulls[1] + by_view[1] @ pulls[0]) / 2)
    distances = 1 - pairwise / np.maximum(np.sqrt(squares[0] * squares[1]), _TINY)
    votes = [
        Vote(view.name, float(distance), float(part), scale)
        for view, distance, part in zip(VIEWS, distances, parts, strict=True)
        if view.weight
    ]
    directions = to_cohort / np.maximum(np.linalg.norm(to_cohort, axis=1, keepdims=True), _TINY)
    votes.append(Vote(BASELINE, None, -float(to_cohort.mean()), scale))
    votes.append(Vote(NEIGHBOURS, None, float(directions[0] @ directions[1]), _NEIGHBOURS_WEIGHT))

    def features() -> tuple[Array, Array]:
        shrunk = sides.vectors - np.array([space.combination(pull) for pull in pulls])
        return space.cohort.prints, scale * units.prod() * (
            first * shrunk[1] + second * shrunk[0]
        ) / 2

    return Comparison(
        votes, features, float(min(strangeness[:known].mean(), strangeness[known:].mean()))
    )


def _mixes(cosines: Array, sizes: Array, known: int) -> tuple[Array, Array]:
    """`[side, text]`, the weights of each side's mean; and the length to give each mean.

    More text makes a mean less noisy, and so nearer to everything that is a little like it. The
    training problems had no such sides, so a long side is scaled as if it had only a few passages.
    """
    mixes, reach = np.zeros((2, len(sizes)), np.float32), []
    sides = (slice(known), _KNOWN_PASSAGES_THAT_COUNT), (slice(known, None), 1)
    for mix, (side, most) in zip(mixes, sides, strict=True):
        weights = np.sqrt(np.clip(sizes[side], 1, 1500))
        mix[side] = weights = weights / weights.sum()
        squared, own = max(weights @ cosines[side, side] @ weights, _TINY), weights @ weights
        mutual = (squared - own) / max(1 - own, 1e-3)
        reach.append(np.sqrt(squared / max(squared, mutual + (1 - mutual) / most)))
    return mixes, np.array(reach)
