"""One problem's sub-corpus, and the margin that a classifier fitted on it gives."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from lngspark.kernels.jit import Array
from lngspark.methods.delta import delta
from lngspark.methods.hytai.classifiers import CLASSIFIERS
from lngspark.methods.hytai.features import Features, Others
from lngspark.text.overlap import copies
from lngspark.text.problems import Problem
from lngspark.text.tokens import tokenise

_MOST_ROWS = 120
NO_OTHERS = (
    "`hytai` needs texts by other authors. Give --background with a folder or table of them, "
    "or --model with what `lngspark train --method hytai` wrote."
)


class Choice(Struct, frozen=True):
    classifier: str
    words: int
    cosine: bool


class Prepared(NamedTuple):
    """A problem as rows of features, and the other texts that it may be compared with."""

    language: str
    known: Array
    known_texts: int
    questioned: Array
    word_frequencies: Array
    allowed: Array


def prepare(
    problem: Problem, language: str, others: Others, features: dict[str, Features]
) -> Prepared:
    known = [features[text] for text in dict.fromkeys(problem.known)]
    questioned = features[problem.questioned]
    allowed = copies(others.sketches, tokenise(problem.texts)).sum(axis=0) == 0
    rows = others.rows(known), others.rows([questioned])
    return Prepared(language, rows[0], len(known), rows[1], others.frequencies(questioned), allowed)


def margin_of(by_language: dict[str, Others], task: tuple[Prepared, Choice]) -> float:
    """Fit on the balanced sub-corpus, and average over the questioned passages."""
    problem, choice = task
    others = by_language[problem.language]
    candidates = np.flatnonzero(problem.allowed)
    ours = others.delta.z_scores(problem.word_frequencies[:, : choice.words])
    theirs = others.delta.z_scores(others.word_frequencies[candidates, : choice.words])
    order = np.argsort(delta(ours, theirs.T, choice.cosine)[0], kind="stable")
    nearest = np.isin(others.owners, candidates[order[: problem.known_texts]])
    sides = [
        rows[:: -(-len(rows) // _MOST_ROWS)] for rows in (problem.known, others.passages[nearest])
    ]
    own = np.repeat([True, False], [len(rows) for rows in sides])
    columns = others.columns(choice.words)
    rows, asked = np.concatenate(sides)[:, columns], problem.questioned[:, columns]
    return float(np.nan_to_num(CLASSIFIERS[choice.classifier](rows, own, asked).mean()))
