"""The inner loops of `Space`."""

import numpy as np

from lngspark.kernels.jit import Array, kernel

_TINY = 1e-9


@kernel
def tally(numbers: Array, bounds: Array, counts: Array) -> None:
    for row in range(len(counts)):
        for number in numbers[bounds[row] : bounds[row + 1]]:
            counts[row, number] += 1


@kernel
def unit_vectors(
    counts: Array, totals: Array, bounds: Array, view_weights: Array, centre: Array, weights: Array
) -> tuple[Array, Array, Array]:
    roots, factors = (
        np.empty((len(counts), len(centre)), np.float32),
        np.empty(totals.shape, np.float32),
    )
    vectors = np.empty_like(roots)
    for text in range(len(counts)):
        length = 0.0
        for view in range(len(view_weights)):
            start, stop = bounds[view], bounds[view + 1]
            own, found = roots[text, start:stop], counts[text, start + 1 : stop + 1]
            usual, steadiness = centre[start:stop], weights[start:stop]
            per_total, plain, weighted = np.float32(1 / max(totals[text, view], 1)), _TINY, 0.0
            for i in range(len(own)):
                own[i] = np.sqrt(found[i] * per_total)
            for i in range(len(own)):
                plain += (own[i] - usual[i]) ** 2
                weighted += ((own[i] - usual[i]) * steadiness[i]) ** 2
            factors[text, view] = np.sqrt(view_weights[view] / plain)
            length += weighted * view_weights[view] / plain
        for view in range(len(view_weights)):
            factor = np.float32(factors[text, view] / np.sqrt(max(length, _TINY)))
            factors[text, view] = factor
            for i in range(np.uint64(bounds[view]), np.uint64(bounds[view + 1])):
                roots[text, i] *= factor
                vectors[text, i] = weights[i] * (roots[text, i] - factor * centre[i])
    return roots, factors, vectors


@kernel
def root_levels(counts: Array, per_root: Array) -> Array:
    levels = np.empty((len(per_root), len(counts)), np.uint8)
    for start in range(0, len(per_root), 64):  # Transposing a strip at a time stays in cache.
        for text in range(len(counts)):
            for feature in range(start, min(start + 64, len(per_root))):
                levels[feature, text] = (
                    np.sqrt(np.float32(counts[text, feature])) * per_root[feature] + 0.5
                )
    return levels


@kernel
def level_sums(values: Array, bounds: Array, levels: Array) -> Array:
    """Four features at a time, to load and store each sum less often."""
    sums = np.zeros((len(values), len(bounds) - 1, levels.shape[1]), np.float32)
    used = np.zeros(len(levels) + 4, np.int64)
    amounts = np.zeros(len(levels) + 4, np.float32)
    for text in range(len(values)):
        for view in range(len(bounds) - 1):
            count = 0
            for feature in range(bounds[view], bounds[view + 1]):
                used[count], amounts[count] = feature, values[text, feature]
                count += amounts[count] != 0
            amounts[count : count + 4] = 0
            own = sums[text, view]
            for at in range(0, count, 4):
                a, b, c, d = used[at], used[at + 1], used[at + 2], used[at + 3]
                p, q, r, s = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
                for i in range(len(own)):
                    own[i] += (p * levels[a, i] + q * levels[b, i]) + (
                        r * levels[c, i] + s * levels[d, i]
                    )
    return sums
