"""Learning one language's scorer, and measuring it on problems that it has not seen."""

from collections.abc import Hashable, Sequence
from itertools import compress, cycle
from typing import NamedTuple

import numpy as np

from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.searches import Searches, Trials
from lngspark.execution.engine import Engine
from lngspark.kernels.jit import Array
from lngspark.methods.folds import assign_folds, components
from lngspark.methods.fusion.cohort import LEAST_CHUNKS, Cohort
from lngspark.methods.fusion.pair_scorer import Measured, PairScorer
from lngspark.methods.fusion.parameters import LEAST_WORDS_TO_SCORE, TRIAL_WORDS
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.training_texts import MOST_TEXTS, TrainingTexts
from lngspark.methods.fusion.validation import Validation
from lngspark.text.problems import Problem, Text

_TEXTS_TO_LEARN_FROM = 16
_MOST_SHORTENED = 600


class _Trial(NamedTuple):
    problem: int
    """Its place in its fold."""
    shortened: bool
    measured: Measured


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
    step = 1 + len(problems) // (_MOST_SHORTENED + 1)
    tasks = [(np.ones(len(texts), bool), []), *zip(unseen, held_out, strict=True)]
    (cohort, _), *results = engine.run_each(_fit_and_try, (counted, step), tasks, "Training")
    found = [(fold, trial) for fold, (_, own) in enumerate(results) for trial in own]
    tried = [held_out[fold][trial.problem] for fold, trial in found]
    if len({problem.same for problem in tried}) < 2:
        return PairScorer(cohort), None
    fold_of, measured = np.array([fold for fold, _ in found]), [own.measured for _, own in found]
    trials = Trials(
        Searches.join([own.search for own in measured]),
        np.array([writer_of[problem.questioned] for problem in tried]),
        np.array([problem.same for problem in tried]),
        np.array([trial.shortened for _, trial in found]),
    )

    def scorer(rows: Array) -> PairScorer:
        own = trials.take(rows) if len(set(trials.right[rows])) == 2 else trials
        return PairScorer(cohort, Calibrator.for_cases(own, PairScorer(cohort).thresholds))

    without = {fold: scorer(fold_of != fold) for fold in np.unique(fold_of)}
    verdicts = [without[fold].verdict(own) for fold, own in zip(fold_of, measured, strict=True)]
    return scorer(fold_of >= 0), Validation(trials, fold_of, verdicts)


def _fit_and_try(
    common: tuple[TrainingTexts | None, int], task: tuple[Array, list[Problem]]
) -> tuple[Cohort | None, list[_Trial]]:
    """With no problems to try, the cohort itself is what is wanted. One in `step` of each kind of
    problem is tried again with less text, at each length in turn."""
    (counted, step), (kept, problems) = common, task
    scorer, trials = PairScorer(counted.cohort(kept) if counted else None), []
    lengths = [own for words in TRIAL_WORDS for own in [words, *[None] * (step - 1)]]
    turns = {same: cycle(lengths) for same in (True, False)}
    for number, problem in enumerate(problems):
        whole, words = TextPair.of(problem), next(turns[bool(problem.same)])
        shorter = [whole.cut(words)] if counted and words and 1.5 * words < whole.words else []
        for pair in [whole, *shorter] if whole.fewest_words >= LEAST_WORDS_TO_SCORE else []:
            if not (comparison := scorer.compare(pair)):
                break
            trials.append(_Trial(number, pair is not whole, Measured.of(pair, comparison)))
    return None if problems else scorer.cohort, trials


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
