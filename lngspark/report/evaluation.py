"""ROC, calibration and Tippett plots, from what `evaluate` found."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lngspark.kernels.jit import Array
from lngspark.report import charts

_POINTS = 200
_SQUARE: dict[str, Any] = {"width": 420, "height": 400, "range": (0, 1)}


def curves(truth: Array, scores: Array, log10_lr: Array) -> dict[str, Any]:
    """A few hundred points, however many problems there are. A missing ratio is NaN."""
    if truth.all() or not truth.any():
        return {}
    cuts = np.append(
        np.unique(np.quantile(scores, np.linspace(0, 1, _POINTS), method="lower")), np.inf
    )
    found: dict[str, Any] = {
        "roc": np.transpose([_at_least(scores[side], cuts) for side in (~truth, truth)]).tolist()
    }
    if scores.min() >= 0 and scores.max() <= 1:
        groups = np.array_split(np.argsort(scores), np.clip(len(scores) // 15, 2, 10))
        found["calibration"] = [[float(scores[g].mean()), float(truth[g].mean())] for g in groups]
    if not np.isnan(log10_lr).all():
        ratios = np.nan_to_num(log10_lr)
        grid = np.linspace(ratios.min() - 0.05, ratios.max() + 0.05, _POINTS)
        found["tippett"] = [
            np.transpose([grid, _at_least(ratios[side], grid)]).tolist() for side in (truth, ~truth)
        ]
    return found


def plots(found: Mapping[str, Any]) -> dict[str, Any]:
    diagonal, drawn = (charts.NEUTRAL, [(0, 0), (1, 1)]), {}
    if "roc" in found:
        series = {"this run": (charts.SAME, found["roc"]), "chance": diagonal}
        drawn["ROC"] = charts.lines(series, "false positive rate", "true positive rate", **_SQUARE)
    if "calibration" in found:
        series = {"this run": (charts.SAME, found["calibration"]), "ideal": diagonal}
        drawn["Calibration"] = charts.lines(
            series, "mean score", "share that is same-author", True, **_SQUARE
        )
    if "tippett" in found:
        same, different = found["tippett"]
        series = {
            "same author": (charts.SAME, same),
            "different authors": (charts.DIFFERENT, different),
        }
        drawn["Tippett plot"] = charts.lines(
            series, "log10 likelihood ratio", "share at or above", **_SQUARE
        )
    return drawn


def _at_least(values: Array, cuts: Array) -> Array:
    return 1 - np.searchsorted(np.sort(values), cuts) / len(values)
