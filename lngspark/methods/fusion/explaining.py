"""Tracing fusion's evidence back to the features, and to where they are in the texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from msgspec.structs import replace

from lngspark.kernels.jit import Array
from lngspark.kernels.lookup import Vocabulary
from lngspark.methods.explanation import Explanation, Feature, Stretch, shown
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.judge import Judge
from lngspark.methods.fusion.matching import cut
from lngspark.methods.fusion.sides import Sides
from lngspark.methods.fusion.views import VIEWS, Readings, occurrences
from lngspark.methods.verifier import LeftOut
from lngspark.text.passages import passages
from lngspark.text.problems import Problem
from lngspark.text.tokens import tokenise

_FEATURES_A_SIDE = 12
_LEAST_WINDOW_WORDS = 400
_MOST_WINDOWS = 40
_SHADES = (0.6, 0.85, 0.96)
_QUOTED_CHARS = 400


def explain(
    problem: Problem, sides: Sides, judge: Judge | None, comparison: Comparison | None
) -> Explanation:
    """With no comparison, it is only the texts and what was left out of them."""
    whole = sorted(set(problem.known)), [problem.questioned]
    texts = [*shown(whole[0]), *shown(whole[1])]
    spans = [*sides.known_left_out[: len(texts) - 1], sides.left_out]
    weights = [np.zeros(len(text)) for text in texts]
    explanation = Explanation([], [], shortened=texts != [*whole[0], *whole[1]])
    if judge and comparison:
        trace = _Trace(sides, judge, comparison)
        weights, calibration = trace.along(texts), judge.calibration
        explanation = replace(
            explanation,
            evidence=comparison.evidence,
            even_at=(calibration or judge.habit).threshold,
            features=trace.features(),
            rolling=list(_rolling(sides, judge)),
            same=calibration.same.tolist() if calibration else [],
            different=calibration.different.tolist() if calibration else [],
            bounds=calibration.bounds if calibration else None,
        )
    steps = np.quantile(np.abs(np.concatenate([*weights, [0]])), _SHADES)
    *known, questioned = (
        _stretches(*own, steps) for own in zip(texts, weights, spans, strict=True)
    )
    left_out = [
        problem.questioned[a : min(b, a + _QUOTED_CHARS)] for a, b, _ in sides.left_out[:50]
    ]
    return replace(explanation, known=known, questioned=questioned, left_out=left_out)


class _Trace:
    def __init__(self, sides: Sides, judge: Judge, comparison: Comparison) -> None:
        prints, weights = comparison.features()
        self._comparison, self._plain = comparison, judge.space is None
        self._space = judge.space
        self._vocabulary, self._weights = Vocabulary(prints), np.append(0.0, weights)
        known, questioned = (cut(t, judge.passage_chars) for t in (sides.known, [sides.questioned]))
        self._tokens = tokens = tokenise([*known, *questioned])
        split = tokens.bounds[len(known)]
        self._words = [max(1, int(part.sum())) for part in np.split(tokens.is_word, [split])]
        self._uses = np.zeros((2, len(self._weights)))
        self._examples = np.zeros((len(self._weights), 3), np.int64)
        for view, grams in occurrences(tokens, self._plain):
            numbers = self._vocabulary.numbers(grams.symbols)
            for side, own in enumerate(np.split(numbers, [grams.bounds[len(known)]])):
                self._uses[side] += np.bincount(own, minlength=len(self._weights))
            self._examples[numbers] = np.transpose(
                [np.full(len(numbers), view), grams.starts, grams.ends]
            )

    def features(self) -> list[Feature]:
        used, readings = self._uses.any(axis=0), Readings(self._tokens)
        weights = self._weights * used
        order = np.argsort(weights, kind="stable")
        features = []
        for side in (order[::-1][weights[order[::-1]] > 0], order[weights[order] < 0]):
            # One mark is a feature of several views. It is shown once, with all of its weight.
            merged: dict[tuple[object, ...], Feature] = {}
            for number in side[: 3 * _FEATURES_A_SIDE]:
                view, start, stop = VIEWS[self._examples[number, 0]], *self._examples[number, 1:]
                label, rates = view.label(readings, start, stop), self._rates(number)
                key = (label, *rates[:2])
                if key in merged or len(merged) < _FEATURES_A_SIDE:
                    old = merged.get(key) or Feature(label, view.name, 0.0, *rates)
                    merged[key] = replace(old, weight=old.weight + float(weights[number]))
                    weights[number] = 0
            features += sorted(merged.values(), key=lambda feature: -abs(feature.weight))
        sums = {
            "all other features that favour one author": weights[weights > 0].sum(),
            "all other features that favour two": weights[weights < 0].sum(),
            "features of the background that neither side uses": self._weights[~used].sum(),
        }
        sums |= {v.model: v.vote * v.weight for v in self._comparison.votes if v.distance is None}
        return features + [
            Feature(label, "", float(total)) for label, total in sums.items() if total
        ]

    def _rates(self, number: int) -> list[float]:
        rates: list[float] = (1000 * self._uses[:, number] / self._words).tolist()
        if self._space:
            # The cohort kept its count of tokens, not of words. Take the share in this case.
            words = self._space.cohort.totals[:, 0].sum() * self._tokens.is_word.mean()
            rates.append(float(1000 * self._space.cohort.counts[:, number - 1].sum() / words))
        return rates

    def along(self, texts: list[str]) -> list[Array]:
        """For each character, the weight of its word: each feature's is shared among its uses."""
        tokens = tokenise(texts)
        per_use, steps = (
            self._weights / np.maximum(self._uses.sum(axis=0), 1),
            np.zeros(len(tokens.codes) + 1),
        )
        for _, grams in occurrences(tokens, self._plain):
            shares = per_use[self._vocabulary.numbers(grams.symbols)] / (grams.ends - grams.starts)
            steps += np.bincount(grams.starts, shares, len(steps)) - np.bincount(
                grams.ends, shares, len(steps)
            )
        weights = []
        for text, (start, stop) in zip(texts, pairwise(tokens.code_bounds), strict=True):
            own = np.bincount(tokens.origins[start:stop], np.cumsum(steps)[start:stop], len(text))
            firsts = [
                0,
                *(
                    match.start()
                    for match in re.finditer(r"(?<=\s)\S|(?<=[\u2e80-\u9fff])\S", text)
                ),
            ]
            weights.append(
                np.repeat(np.add.reduceat(own, firsts), np.diff([*firsts, len(text)]))
                if text
                else own
            )
        return weights


def _stretches(
    text: str, weights: Array, left_out: Sequence[LeftOut], steps: Array
) -> list[Stretch]:
    shades = (np.sign(weights) * np.searchsorted(steps, np.abs(weights))).astype(int).astype(object)
    for start, end, _ in left_out:
        shades[start:end] = None
    stretches, start = [], 0
    for shade, run in groupby(shades.tolist()):
        stop = start + len(list(run))
        stretches.append(Stretch(text[start:stop], shade))
        start = stop
    return stretches


def _rolling(sides: Sides, judge: Judge) -> Iterator[tuple[int, float]]:
    """Windows overlap by half."""
    halves = min(_MOST_WINDOWS + 1, 2 * sides.questioned_words // _LEAST_WINDOW_WORDS)
    if halves >= 4:
        parts = passages(sides.questioned, len(sides.questioned) // halves)
        for number, (first, second) in enumerate(pairwise(parts), 1):
            window = (first + second)[: 4 * judge.passage_chars]
            if comparison := judge.compare(sides._replace(questioned=window)):
                yield number * sides.questioned_words // len(parts), comparison.evidence
