"""Logistic curves, and the choice of how much to leave unanswered."""

import numpy as np

from lngspark.kernels.jit import Array
lazy from lngspark.evidence.metrics import NO_ANSWER, c_at_1

_ABSTENTIONS = (0.02, 0.04, 0.07, 0.1, 0.15, 0.2)
_CONVERGED = 1e-14


def sigmoid(log_odds: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds) / 2))


def fit_logistic(
    values: Array,
    truth: Array,
    total_weight: float,
    prior: Array,
    precision: Array,
    steps: int,
    scales: Array | float = 1,
) -> Array:
    """The slope and offset of log odds that are linear in `values`. Both classes must occur.
    Each case's offset is multiplied by its scale.

    They minimise the weighted log loss plus sum(precision * (fitted - prior)²) / 2. Each class has
    half of `total_weight`, which makes the log odds a log likelihood ratio (Brümmer and du Preez,
    2006). A step is Newton's with p(1 - p) replaced by its bound of 1/4, so it never overshoots
    (Böhning and Lindsay, 1988). The fit starts at `prior`, and takes at most `steps`.
    """
    inputs = np.stack([values, np.ones(len(values)) * scales], axis=1)
    weights = total_weight / 2 / np.where(truth, truth.sum(), (~truth).sum())
    curvature = inputs.T * weights @ inputs / 4 + np.diag(precision)
    fitted = prior
    for _ in range(steps):
        errors = weights * (sigmoid(inputs @ fitted) - truth)
        step = np.linalg.solve(curvature, inputs.T @ errors + precision * (fitted - prior))
        fitted = fitted - step
        if abs(step).max() < _CONVERGED:
            break
    return fitted


def balanced_loss(truth: Array, log_odds: Array) -> float:
    """The mean of the two classes' mean log losses, in bits."""
    costs = np.logaddexp(0, np.where(truth, -log_odds, log_odds)) / np.log(2)
    return float(costs[truth].mean() + costs[~truth].mean()) / 2


def best_band(margins: Array, truth: Array) -> float:
    """The size of margin below which not answering gives the best c@1."""
    widths = np.quantile(abs(margins), _ABSTENTIONS)
    figures = [c_at_1(truth, np.where(abs(margins) <= w, NO_ANSWER, margins > 0)) for w in widths]
    return float(widths[np.argmax(figures)])
