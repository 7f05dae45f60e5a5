"""Fits `fusion`'s weights and default thresholds, and prints them for `parameters.py`.

It sees only training sets, `tune` authors, and other questioned books and topics than are reported
for the novelists and CMCC. The weights minimise the sum of the tasks' log losses. Each task has its
own offset and a slightly free scale, as a user's calibration would give it. A single pair's
evidence is divided by a deviation that depends on the weights in use, so run it until they settle.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit, softmax

from benchmarks import tasks
from benchmarks.common import header, read_problems, row
from benchmarks.papers import pan_sets
from lngspark.evidence.logistic import fit_logistic
from lngspark.evidence.metrics import auc
from lngspark.execution.engine import one_thread
from lngspark.execution.local import LocalEngine
from lngspark.kernels.counts import offsets_of, stack_tallies
from lngspark.methods.folds import assign_folds
from lngspark.methods.fusion.core import NOT_IN_REFERENCE, Core
from lngspark.methods.fusion.features import channel_names
from lngspark.methods.fusion.pairs import Pairs, matches_of
from lngspark.methods.fusion.parameters import DEFAULT_VIEWS, PARAMETERS
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.retrieval import discounted
from lngspark.methods.fusion.scoring import saturated
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.training import writers_of
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Input, LibraryJob
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.passages import IN_ORDER, author_chunks, concat
from lngspark.reading.records import Record
from lngspark.settings import Settings

IMPORTANCE = {
    "bloggers": 8,
    "reporters": 6,
    "novelists": 4,
    "genres": 2,
    "pairs": 6,
    "30 bloggers": 0.5,
}
"""Any other screening has 1, and a PAN set 4."""
SHORTLIST = Settings().shortlist
COLUMNS = 4
SLIP = 0.05
"""Added to the right author's chance, so that a hopeless text can't outweigh several close ones."""
L1, L2, SCALE_PENALTY = 0.1, 0.05, 0.3


class Trial(NamedTuple):
    """Counts, ready for any parameters. `truth` is each text's author in a screening, and in a
    verification whether each of `pairs` is by one author."""

    task: str
    reference: Reference
    sampled: np.ndarray
    known: tuple
    asked: tuple
    truth: np.ndarray
    pairs: Pairs | None = None


def main():
    trials = list(all_trials())
    scored = score_all(trials, PARAMETERS)
    weights = fit(scored)
    header("task", "top-1 or AUC")
    for name, figure in figures(scored, weights).items():
        row(name, figure)
    print("\nWEIGHTS: dict[str, tuple[float, ...]] = {")
    for name, own in zip(channel_names(DEFAULT_VIEWS), weights.T.round(2).tolist(), strict=True):
        if any(own):
            print(f'    "{name}": {tuple(own)},')
    print("}")
    print_thresholds(scored, weights)


def all_trials():
    yield screening("bloggers", *tasks.bloggers(split="tune"))
    yield screening("short posts", *tasks.bloggers(1000, "tune", 1000, 150))
    yield screening("tweeters", *tasks.tweeters("tune"))
    sides = list(tasks.early_and_late(2000, 500, "tune").items())
    for size in (30, 150):
        for start in range(0, 900, max(60, size)):
            yield screening(f"{size} bloggers", *tasks.as_rows(dict(sides[start : start + size])))
    articles = tasks.reporters()[0]
    for places in (np.arange(len(articles)) % 50, 49 - np.arange(len(articles)) % 50):
        known, asked = (list(compress(articles, own)) for own in (places < 34, places >= 38))
        yield screening("reporters", known, asked)
    yield screening("novelists", *tasks.novelists((1, 2), 0, 50, 20))
    yield screening("novelists, little text", *tasks.novelists((0,), 1, 7, 20))
    for topics in ("MPS", "CMS", "GIP"):
        yield from (screening("genres", *sides) for sides in tasks.genres(topics))
    yield blog_pairs()
    for folder in (*pan_sets("pan14/train"), *pan_sets("pan15/train")):
        yield from pan_folds(f"{folder.parts[-3]} {folder.name}", read_problems(folder))


def counted(rows):
    """The authors of these rows as `screen` reads them: its sample, and each one's chunks."""
    job = LibraryJob(Settings(), LocalEngine())
    records = [Record(str(n), r["text"], r["author"], r.get("source")) for n, r in enumerate(rows)]
    with warnings.catch_warnings(action="ignore"):
        authors, screener = prepare.listed_authors(job, Input("", "", job.engine.spread([records])))
    table = concat(authors.together(screener).collect("")).sort_by(IN_ORDER)
    tallies, bounds = zip(*author_chunks(table, screener), strict=True)
    chunks = stack_tallies(tallies)[0], offsets_of(np.concatenate(list(map(np.diff, bounds))))
    sample = CountedAuthors(authors, screener).sample
    return screener.reference(sample), sample.numbers, chunks, authors.names.to_pylist()


def numbered(sides):
    """Each list of texts as an author, in this order."""
    rows = [{"author": f"{n:06d}", "text": text} for n, own in enumerate(sides) for text in own]
    return counted(rows)[2]


def screening(task, known, asked):
    reference, sampled, chunks, names = counted(known)
    truth = np.searchsorted(names, [r["author"] for r in asked])
    return Trial(task, reference, sampled, chunks, numbered([r["text"]] for r in asked), truth)


def blog_pairs(problems=700, strangers=8):
    sides = list(tasks.early_and_late(500, 500, "tune").items())
    others = tasks.posts("blogs", "tune")
    rows = [{"author": a, "text": text} for a, _ in sides[problems:] for text in others[a]]
    early, late = zip(*(own for _, own in sides[:problems]), strict=True)
    wanted = (np.arange(problems)[:, None] + np.arange(1 + strangers)) % problems
    truth = (wanted == np.arange(problems)[:, None]).ravel()
    known, asked = numbered(early), numbered([text] for text in late)
    return Trial("pairs", counted(rows)[0], [], known, asked, truth, Pairs.where(wanted))


def pan_folds(task, problems, folds=5):
    """A fold learns from no text of its problems, and from no writer of them if that leaves any."""
    writer_of, fold_of = writers_of(problems, []), assign_folds(problems, folds)
    for fold in np.unique(fold_of):
        held = list(compress(problems, fold_of == fold))
        own = {text for problem in held for text in problem.texts}
        writers = {writer_of[text] for text in own}
        others = [text for text in writer_of if text not in own]
        strangers = [text for text in others if writer_of[text] not in writers]
        texts = strangers if len(strangers) >= 16 else others
        reference = counted([{"author": str(writer_of[t]), "text": t} for t in texts])[0]
        pairs = [(TextPair.of(problem), problem.same) for problem in held]
        pairs, truth = zip(*(own for own in pairs if own[0].fewest_words >= 25), strict=True)
        known, asked = numbered(p.known for p in pairs), numbered([p.questioned] for p in pairs)
        each = Pairs.where(np.arange(len(pairs))[:, None])
        yield Trial(task, reference, [], known, asked, np.array(truth), each)


def score(trial, p):
    """Saturated scores `[text, candidate, channel]`, which candidate is right, and each
    column's share of the weights."""
    core = Core.fit(replace(trial.reference, rivals=len(trial.sampled) or None), p)
    known, asked = core.represent(*trial.known), core.represent(*trial.asked)
    writers = np.full(known.rows, NOT_IN_REFERENCE)
    writers[trial.sampled] = np.arange(len(trial.sampled))
    enrolled, pairs, right = core.enrol(known, writers), trial.pairs, trial.truth[:, None]
    if pairs is None:
        nearest = np.argsort(core.retrieve(asked, enrolled), axis=1, kind="stable")
        entries = matches_of(asked, enrolled.profiles, Pairs.where(nearest[:, : p.neighbours]))[0]
        uses = np.bincount(entries, minlength=len(asked.sparse.ids)).astype(np.uint8)
        asked = discounted(asked, uses, p.neighbours)
        pairs, right = Pairs.where(nearest[:, :SHORTLIST]), nearest[:, :SHORTLIST] == right
    scores = saturated(core.standard_scores(asked, enrolled, pairs), p.knee)
    if trial.pairs is not None:
        usual, spreads = (own[pairs.texts] for own in core.among_impostors(asked))
        scores = (scores - usual) * (p.usual_evidence_deviation / spreads[:, None])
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
    floor = np.quantile(scores[~truth], 0.975)
    print(
        f"LEARNT = Thresholds({slope:.2f}, {-offset / slope:.2f}, same={same:.1f}, "
        f"different={different:.1f}, least_words=300, floor={floor:.1f})"
    )
