"""PAN's measures, as its evaluators define them."""

from collections.abc import Mapping

import numpy as np
from sklearn import metrics

from lngspark.evidence.logistic import balanced_loss
from lngspark.kernels.jit import Array

NO_ANSWER = 0.5
Figures = dict[str, float | int | None]


def c_at_1(truth: Array, answers: Array) -> float:
    """(correct + unanswered * correct / n) / n (Peñas and Rodrigo, 2011)."""
    correct = float(np.mean((answers != NO_ANSWER) & ((answers > NO_ANSWER) == truth)))
    return correct * (1 + float(np.mean(answers == NO_ANSWER)))


def auc(truth: Array, scores: Array) -> float | None:
    """None with only one class. A score that is NaN loses every comparison, as in PAN 2013."""
    if truth.all() or not truth.any():
        return None
    scores = np.where(np.isnan(scores), np.where(truth, -1.0, 2.0), scores)
    return float(metrics.roc_auc_score(truth, scores))


def cllr(truth: Array, log10_lr: Array) -> float | None:
    """Half the sum of the mean log2(1 + 1 / LR) of targets and the mean log2(1 + LR) of non-targets
    (Brümmer and du Preez, 2006). 0 is perfect, and 1 is the cost of always saying LR = 1."""
    if truth.all() or not truth.any():
        return None
    return balanced_loss(truth, log10_lr * np.log(10))


def verification_figures(truth: Array, answers: Array, scores: Array | None = None) -> Figures:
    """`scores` is what AUC ranks by, where that is not the answers themselves."""
    answered = answers != NO_ANSWER
    said_same = answers > NO_ANSWER
    hits = int(np.sum(said_same & truth))
    false_alarms = int(np.sum(said_same & ~truth))
    misses = int(np.sum(answered & ~said_same & truth))
    unanswered = int(np.sum(~answered))
    correct = len(truth) - unanswered - false_alarms - misses
    area, c1 = auc(truth, answers if scores is None else scores), c_at_1(truth, answers)
    f1 = _ratio(2 * hits, 2 * hits + false_alarms + misses)
    f05u = _ratio(1.25 * hits, 1.25 * hits + 0.25 * (misses + unanswered) + false_alarms)
    brier = 1 - float(metrics.mean_squared_error(truth.astype(float), answers))
    return {
        "n": len(truth),
        "unanswered": unanswered,
        "accuracy": correct / len(truth),
        "auc": area,
        "c_at_1": c1,
        "f1": f1,
        "f05u": f05u,
        "brier": brier,
        "overall": None if area is None else (area + c1 + f05u + f1 + brier) / 5,
        "overall_2020": None if area is None else (area + c1 + f05u + f1) / 4,
        "auc_x_c_at_1": None if area is None else area * c1,
        "f1_2013": _ratio(2 * correct, 2 * len(truth) - unanswered),
    }


def attribution_figures(
    truth: Mapping[str, str], predicted: Mapping[str, str], unknown: str
) -> Figures:
    """Macro-F1 over the authors in the truth. `unknown` stands for none of the candidates."""
    true_authors = list(truth.values())
    present = set(true_authors)
    guesses = [predicted.get(text, unknown) for text in truth]
    named = [guess if guess in present else unknown for guess in guesses]
    authors = sorted(present - {unknown})
    macro_f1 = None
    if authors:
        macro_f1 = float(
            metrics.f1_score(true_authors, named, labels=authors, average="macro", zero_division=0)
        )
    accuracy = float(metrics.accuracy_score(true_authors, guesses))
    return {"n": len(truth), "accuracy": accuracy, "macro_f1": macro_f1}


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
