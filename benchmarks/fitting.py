"""Fits `fusion`'s weights and default thresholds, and prints them for `parameters.py`.

The weights minimise the sum of the log losses of the tasks in `trials.py`. Each task has its
own offset and a slightly free scale, as a user's calibration would give it. A single pair's
evidence is divided by a deviation that depends on the weights in use, so run it until they settle.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit, softmax

from benchmarks.common import header, row
from benchmarks.trials import all_trials
from lngspark.evidence.logistic import fit_logistic
from lngspark.evidence.metrics import auc
from lngspark.execution.engine import one_thread
from lngspark.methods.fusion.core import NOT_IN_REFERENCE
from lngspark.methods.fusion.features import channel_names
from lngspark.methods.fusion.impostors import Impostors
from lngspark.methods.fusion.pairs import Pairs, matches_of
from lngspark.methods.fusion.parameters import MODEL_VIEWS, PARAMETERS
from lngspark.methods.fusion.retrieval import discounted, uses_in
from lngspark.settings import Settings

IMPORTANCE = {
    "bloggers": 8,
    "reporters": 6,
    "novelists": 6,
    "tweeters": 3,
    "genres": 2,
    "pairs": 6,
    "30 bloggers": 0.5,
}
"""Any other screening has 1, and any other verification 4."""
SHORTLIST = Settings().shortlist
CHANNELS = channel_names(MODEL_VIEWS)
COLUMNS = 4
SLIP = 0.05
"""Added to the right author's chance, so that a hopeless text can't outweigh several close ones."""
L1, L2, SCALE_PENALTY = 0.1, 0.05, 0.3


def main():
    trials = list(all_trials())
    scored = score_all(trials, PARAMETERS)
    weights = fit(scored)
    header("task", "top-1 or AUC")
    for name, figure in figures(scored, weights).items():
        row(name, figure)
    print("\nWEIGHTS: dict[str, tuple[float, ...]] = {")
    for name, own in zip(CHANNELS, weights.T.round(2).tolist(), strict=True):
        if any(own):
            print(f'    "{name}": {tuple(own)},')
    print("}")
    print_thresholds(scored, weights)


def score(trial, p):
    """Saturated scores `[text, candidate, channel]`, which candidate is right, and each
    column's share of the weights."""
    impostors = Impostors.fit(replace(trial.reference, listed=len(trial.sampled)), p)
    core, right = impostors.core, trial.truth[:, None]
    known, asked = core.represent(*trial.known), core.represent(*trial.asked)
    if trial.pairs is None:
        writers = np.full(known.rows, NOT_IN_REFERENCE)
        writers[trial.sampled] = np.arange(len(trial.sampled))
        enrolled = core.enrol(known, writers)
        nearest = np.argsort(core.retrieve(asked, enrolled), axis=1, kind="stable")
        matches = matches_of(asked, enrolled.profiles, Pairs.where(nearest[:, : p.neighbours]))
        asked = discounted(asked, uses_in(asked, matches), p.neighbours)
        pairs, right = Pairs.where(nearest[:, :SHORTLIST]), nearest[:, :SHORTLIST] == right
        scores = core.scores(asked, enrolled, pairs)
    else:
        scores = impostors.compare(asked, known, trial.pairs).leads * p.usual_evidence_deviation
    scores = np.pad(scores, ((0, 0), (0, len(CHANNELS) - scores.shape[1])))
    return scores.reshape(*right.shape, -1), right, np.tile(core.regimes, (len(right), 1))


def score_all(trials, p):
    with one_thread(), ThreadPoolExecutor(2) as pool:
        scored = list(pool.map(lambda trial: score(trial, p), trials))
    by_task = {}
    for trial, own in zip(trials, scored, strict=True):
        by_task.setdefault(trial.task, []).append(own)
    return {k: [np.concatenate(a) for a in zip(*own, strict=True)] for k, own in by_task.items()}


def evidence(task, weights):
    scores, right, regimes = task
    each = scores.reshape(-1, scores.shape[2]) @ weights.T.astype(np.float32)
    return np.einsum("tcr,tr->tc", each.reshape(*right.shape, -1), regimes)


def fit(scored):
    """`[column, channel]`, none negative."""
    size = COLUMNS * next(iter(scored.values()))[0].shape[2]

    def loss(values):
        weights, own = values[:size], values[size:].reshape(-1, 2)
        total = L1 * weights.sum() + L2 * weights @ weights + SCALE_PENALTY * own[:, 0] @ own[:, 0]
        slopes, own_slopes = L1 + 2 * L2 * weights, own * [2 * SCALE_PENALTY, 0]
        for number, (name, task) in enumerate(scored.items()):
            scores, right, regimes = task
            scale, found = np.exp(own[number, 0]), evidence(task, weights.reshape(COLUMNS, -1))
            cost, errors = _log_loss(scale * found + own[number, 1], right)
            importance = IMPORTANCE.get(name, 1 if right.shape[1] > 1 else 4)
            total, errors = total + importance * cost, importance * errors
            shares = (regimes.T[..., None] * errors.astype(np.float32)).reshape(COLUMNS, -1)
            slopes += scale * (shares @ scores.reshape(-1, scores.shape[2])).ravel()
            own_slopes[number] += scale * np.sum(errors * found), errors.sum()
        return total, np.append(slopes, own_slopes)

    start = np.append(np.full(size, 0.1), np.zeros(2 * len(scored)))
    bounds = [(0, None)] * size + [(None, None)] * 2 * len(scored)
    best = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6})
    return best.x[:size].reshape(COLUMNS, -1)


def _log_loss(log_odds, right):
    """And its gradient. A text whose author missed the shortlist teaches nothing."""
    if right.shape[1] > 1:
        chances = softmax(log_odds, axis=1)
        own = np.sum(chances * right, axis=1, keepdims=True)
        errors = (chances - right) * own / (own + SLIP)
        return -np.log(own + SLIP).mean(dtype=float), errors / len(right)
    shares = np.where(right, 0.5 / right.sum(), 0.5 / (~right).sum())
    costs = np.logaddexp(0, np.where(right, -log_odds, log_odds))
    return np.sum(shares * costs), shares * (expit(log_odds) - right)


def figures(scored, weights):
    found = {}
    for name, task in scored.items():
        scores, right = evidence(task, weights), task[1]
        if right.shape[1] > 1:
            found[name] = float(np.take_along_axis(right, scores.argmax(1)[:, None], 1).mean())
        else:
            found[name] = auc(right.ravel(), scores.ravel())
    return found


def print_thresholds(scored, weights):
    """From PAN's sets, whose references are small, as those that need these thresholds are."""
    sets = [
        (evidence(task, weights).ravel() / PARAMETERS.usual_evidence_deviation, task[1].ravel())
        for name, task in scored.items()
        if name.startswith("pan")
    ]
    scores, truth = map(np.concatenate, zip(*sets, strict=True))
    slope, offset = fit_logistic(scores, truth, len(truth), np.zeros(2), np.full(2, 1e-6), 1000)
    same = max(np.quantile(own[~right], 0.975) for own, right in sets)
    different = min(np.quantile(own[right], 0.05) for own, right in sets)
    print(
        f"LEARNT = Thresholds({slope:.2f}, {-offset / slope:.2f}, same={same:.1f}, "
        f"different={different:.1f}, least_words=300)"
    )
