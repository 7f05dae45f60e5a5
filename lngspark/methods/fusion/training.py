"""Learning one language's scorer, and measuring it on problems that it has not seen."""

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from lngspark.evidence.calibration import TRIALS_A_WRITER, Calibration, score_of
from lngspark.execution.engine import Engine
from lngspark.kernels.jit import Array
from lngspark.methods.folds import assign_folds, components
from lngspark.methods.fusion.cohort import LEAST_CHUNKS, Cohort
from lngspark.methods.fusion.pair_scorer import PairScorer
from lngspark.methods.fusion.parameters import (
    LEAST_UNUSUAL,
    LEAST_WORDS_TO_SCORE,
    PLAIN_NON_TARGETS_BELOW,
)
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.training_texts import MOST_TEXTS, TrainingTexts
from lngspark.text.problems import Problem, Text

_TEXTS_TO_LEARN_FROM = 16


class Validation(NamedTuple):
    """For each problem that could be scored, what the folds without it made of it."""

    truth: Array
    folds: Array
    log_odds: Array
    log10_lr: Array
    answers: Array


def train_scorer(
    problems: Sequence[Problem], background: Sequence[Text], folds: int, engine: Engine
) -> tuple[PairScorer, Validation | None]:
    writer_of = writers_of(problems, background)
    origins = {text.text: (writer_of[text.text], text.source or text.text) for text in background}
    origins = {text: origins.get(text, (writer_of[text], text)) for text in _fair_sample(writer_of)}
    texts = sorted(origins, key=origins.__getitem__)
    fold_of = assign_folds(problems, folds)
    held_out = [list(compress(problems, fold_of == f)) for f in np.unique(fold_of)]
    unseen = [_unseen(texts, held, writer_of) for held in held_out]
    counted = None
    if len(texts) >= _TEXTS_TO_LEARN_FROM and all(kept.sum() >= LEAST_CHUNKS for kept in unseen):
        writers = np.array([writer_of[text] for text in texts])
        sources = components([[origins[text]] for text in texts])
        counted = TrainingTexts.of(texts, writers, sources, engine)
    tasks = [(np.ones(len(texts), bool), []), *zip(unseen, held_out, strict=True)]
    (cohort, _), *results = engine.run_each(_fit_and_try, counted, tasks, "Training")
    tried, measures = [], []
    for fold, (held, (_, outcomes)) in enumerate(zip(held_out, results, strict=True)):
        tried += list(compress(held, outcomes))
        measures += [(fold, *outcome) for outcome in outcomes if outcome]
    if len({problem.same for problem in tried}) < 2:
        return PairScorer(cohort), None
    fold_numbers, evidence, words, distances = np.transpose(measures)
    truth, thresholds = np.array([problem.same for problem in tried]), PairScorer(cohort).thresholds

    def calibrate(rows: Array) -> Calibration:
        if len(set(truth[rows])) < 2:
            rows = np.ones(len(truth), bool)
        independent = _independent(list(compress(tried, rows)), writer_of)
        prior = thresholds.slope, thresholds.threshold
        return Calibration.fit(evidence[rows], truth[rows], words[rows], independent, prior)

    log_odds, log10_lr, answers = np.zeros((3, len(truth)))
    for fold in np.unique(fold_numbers):
        own, calibration = fold_numbers == fold, calibrate(fold_numbers != fold)
        log_odds[own] = calibration.log_odds(evidence[own], words[own])
        log10_lr[own] = calibration.log10_lr(log_odds[own])
        answers[own] = np.where(abs(log_odds) < calibration.band(), 0.5, score_of(log_odds))[own]
    non_targets = [problem for problem in tried if not problem.same]
    plain = engine.run_each(
        _plain_evidence, None, non_targets[:: 1 + len(non_targets) // 150], "Training"
    )
    bar = float(np.quantile(plain, PLAIN_NON_TARGETS_BELOW))
    margin = 1.05 + 5 / len(set(writer_of.values()))  # A few writers show little of the range.
    unusual = max(LEAST_UNUSUAL, margin * float(np.quantile(distances, 0.95)))
    scorer = PairScorer(cohort, calibrate(np.ones(len(truth), bool)), bar, unusual)
    return scorer, Validation(truth, fold_numbers.astype(int), log_odds, log10_lr, answers)


def _fit_and_try(
    counted: TrainingTexts | None, task: tuple[Array, list[Problem]]
) -> tuple[Cohort | None, list[tuple[float, ...] | None]]:
    """With no problems to try, the cohort itself is what is wanted."""
    kept, problems = task
    scorer = PairScorer(counted.cohort(kept) if counted else None)
    outcomes: list[tuple[float, ...] | None] = []
    for pair in map(TextPair.of, problems):
        comparison = scorer.compare(pair) if pair.fewest_words >= LEAST_WORDS_TO_SCORE else None
        outcomes.append(
            (comparison.evidence, pair.words, comparison.cohort_distance) if comparison else None
        )
    return None if problems else scorer.cohort, outcomes


def _plain_evidence(_: None, problem: Problem) -> float:
    comparison = PairScorer().compare(TextPair.of(problem))
    return comparison.evidence if comparison else 0.0


def writers_of(problems: Sequence[Problem], background: Sequence[Text]) -> dict[str, int]:
    """A number for each text, shared by texts that are known to be by one person."""
    ties: dict[str, list[Hashable]] = {}
    for number, problem in enumerate(problems):
        ties.setdefault(problem.questioned, [])
        for text in problem.texts if problem.same else problem.known:
            ties.setdefault(text, []).append(number)
    for passage in background:
        ties.setdefault(passage.text, []).append(passage.writer)
    return dict(zip(ties, components(list(ties.values())).tolist(), strict=True))


def _fair_sample(writer_of: dict[str, int]) -> list[str]:
    by_writer: dict[int, list[str]] = {}
    for text, writer in writer_of.items():
        by_writer.setdefault(writer, []).append(text)
    quota = max(map(len, by_writer.values()))
    while quota > 4 and sum(min(quota, len(own)) for own in by_writer.values()) > MOST_TEXTS:
        quota -= 1
    return [text for own in by_writer.values() for text in own[:quota]][:MOST_TEXTS]


def _unseen(texts: list[str], held: list[Problem], writer_of: dict[str, int]) -> Array:
    """Which texts a fold may learn from: none of its own, and none by its writers where problems
    were made so that this leaves enough."""
    own = {text for problem in held for text in problem.texts}
    writers = {writer_of[text] for p in held if p.group is not None for text in p.texts}
    others = np.array([text not in own for text in texts])
    strangers = others & [writer_of[text] not in writers for text in texts]
    return np.asarray(strangers if strangers.sum() >= LEAST_CHUNKS else others)


def _independent(problems: list[Problem], writer_of: dict[str, int]) -> tuple[int, int]:
    """Many problems about the same few people are worth only a few."""
    same = [problem for problem in problems if problem.same]
    writers = {writer_of[problem.questioned] for problem in same}
    pairs = {
        frozenset(map(writer_of.get, problem.texts)) for problem in problems if not problem.same
    }
    different = min(len(problems) - len(same), 2 * len(pairs))
    return min(len({p.questioned for p in same}), TRIALS_A_WRITER * len(writers)), different
