"""Logistic curves, and the choice of how much to leave unanswered."""

import numpy as np

from lngspark.kernels.jit import Array

_ABSTENTIONS = (0.02, 0.04, 0.07, 0.1, 0.15, 0.2)


def sigmoid(log_odds: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.asarray(log_odds) / 2))


def fit_log_odds(inputs: Array, truth: Array) -> Array:
    """Weights for the columns of `inputs`, then an offset. With the classes weighted equally, the
    log odds are a log likelihood ratio."""
    from sklearn.linear_model import LogisticRegression

    if truth.all() or not truth.any():
        return np.append(np.ones(inputs.shape[1]), 0)
    scale = np.maximum(inputs.std(axis=0), 1e-9)
    fitted = LogisticRegression(C=3, class_weight="balanced", tol=1e-8).fit(inputs / scale, truth)
    return np.append(fitted.coef_[0] / scale, fitted.intercept_)


def best_band(margins: Array, truth: Array) -> float:
    """The size of margin below which not answering gives the best c@1."""
    from lngspark.evidence.metrics import NO_ANSWER, c_at_1

    widths = np.quantile(abs(margins), _ABSTENTIONS)
    figures = [c_at_1(truth, np.where(abs(margins) <= w, NO_ANSWER, margins > 0)) for w in widths]
    return float(widths[np.argmax(figures)])
