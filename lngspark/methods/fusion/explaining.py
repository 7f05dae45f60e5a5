"""Tracing fusion's evidence back to the features, and to where they are in the texts."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from msgspec.structs import replace

from lngspark.kernels.jit import Array
from lngspark.kernels.keyset import KeySet
from lngspark.kernels.symbols import Sequences, keys_of
from lngspark.methods.explanation import Explanation, Feature, Stretch, shown
from lngspark.methods.fusion.comparison import Comparison
from lngspark.methods.fusion.pair_scorer import PairScorer
from lngspark.methods.fusion.readings import Readings
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.views import HASH_BITS, KEY_BITS, NUMBERS, VIEWS, occurrences
from lngspark.text.left_out import LeftOut
from lngspark.text.passages import passages, size_of
from lngspark.text.problems import Problem
from lngspark.text.tokens import Tokens, tokenise

_FEATURES_A_SIDE = 12
_LEAST_WINDOW_WORDS = 400
_MOST_WINDOWS = 40
_SHADES = (0.6, 0.85, 0.96)
_QUOTED_CHARS = 400


def explain(
    problem: Problem, pair: TextPair, scorer: PairScorer | None, comparison: Comparison | None
) -> Explanation:
    """With no comparison, it is only the texts and what was left out of them."""
    whole = sorted(set(problem.known)), [problem.questioned]
    texts = [*shown(whole[0]), *shown(whole[1])]
    spans = [*pair.known_left_out[: len(texts) - 1], pair.left_out]
    weights = [np.zeros(len(text)) for text in texts]
    explanation = Explanation([], [], shortened=texts != [*whole[0], *whole[1]])
    if scorer and comparison:
        trace = _Trace(pair, scorer, comparison)
        weights = trace.along(texts)
        explanation = replace(
            explanation,
            evidence=comparison.evidence,
            features=trace.features(),
            rolling=list(_rolling(pair, scorer)),
        )
        explanation = _with_validation(explanation, pair, scorer, comparison)
    steps = np.quantile(np.abs(np.concatenate([*weights, [0]])), _SHADES)
    *known, questioned = (
        _stretches(*own, steps) for own in zip(texts, weights, spans, strict=True)
    )
    left_out = [problem.questioned[a : min(b, a + _QUOTED_CHARS)] for a, b, _ in pair.left_out[:50]]
    return replace(explanation, known=known, questioned=questioned, left_out=left_out)


def _with_validation(
    explanation: Explanation, pair: TextPair, scorer: PairScorer, comparison: Comparison
) -> Explanation:
    """Each validation case, as the evidence that would give this case the same ratio."""
    shift = comparison.evidence - float(scorer.assess(comparison.search(pair)).standard[0])
    if not scorer.calibrator:
        return replace(explanation, even_at=scorer.thresholds.threshold + shift)
    ratios = scorer.calibrator.ratios
    even_at, same, different = (
        (ratios.reach.values(margins, pair.words, ratios.threshold) + shift).tolist()
        for margins in (np.zeros(()), ratios.same, ratios.different)
    )
    return replace(
        explanation, even_at=even_at, same=same, different=different, bounds=ratios.bounds
    )


class _Trace:
    def __init__(self, pair: TextPair, scorer: PairScorer, comparison: Comparison) -> None:
        keys, weights = comparison.features()
        self._keys, places = np.unique(keys, return_inverse=True)
        self._weights = np.append(0.0, np.bincount(places, weights))
        self._evidence, self._views = comparison.evidence, scorer.views
        self._reference = scorer.cohort.reference.counts if scorer.cohort else None
        known, questioned = pair.passages(scorer.passage_chars)
        self._tokens = tokens = tokenise([*known, *questioned])
        split = tokens.bounds[len(known)]
        self._words = [max(1, int(part.sum())) for part in np.split(tokens.is_word, [split])]
        self._uses = np.zeros((2, len(self._weights)))
        self._examples = np.zeros((len(self._weights), 3), np.int64)
        for view, numbers, grams in self._occurrences(tokens):
            for side, own in enumerate(np.split(numbers, [grams.bounds[len(known)]])):
                self._uses[side] += np.bincount(own, minlength=len(self._weights))
            self._examples[numbers] = np.transpose(
                [np.full(len(numbers), view), grams.starts, grams.ends]
            )

    def _occurrences(self, tokens: Tokens) -> Iterator[tuple[int, Array, Sequences]]:
        """Each use's view, and its feature's place in `_weights`: 0 if it has no weight."""
        known = KeySet.of(self._keys, KEY_BITS)
        for view, own in occurrences(tokens, self._views).items():
            for grams in own:
                yield view, known.numbers(keys_of(grams.symbols, view, HASH_BITS)), grams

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
        if self._reference:
            usual = self._evidence - self._weights.sum()
            sums["allowance for how near each side is to strangers"] = usual
        return features + [
            Feature(label, "", float(total)) for label, total in sums.items() if total
        ]

    def _rates(self, number: int) -> list[float]:
        rates: list[float] = (1000 * self._uses[:, number] / self._words).tolist()
        if self._reference:
            keys, counts = self._reference.keys.ravel(), self._reference.counts
            uses = counts[keys == self._keys[number - 1]].sum()
            rates.append(float(1000 * uses / self._reference_words))
        return rates

    @cached_property
    def _reference_words(self) -> float:
        """The reference has a count of tokens, not of words. Take the share in this case."""
        assert self._reference
        own = self._reference.keys.ravel() >> HASH_BITS == NUMBERS["words"]
        return float(self._reference.counts[own].sum() * self._tokens.is_word.mean())

    def along(self, texts: list[str]) -> list[Array]:
        """For each character, the weight of its word: each feature's is shared among its uses."""
        tokens = tokenise(texts)
        per_use, steps = (
            self._weights / np.maximum(self._uses.sum(axis=0), 1),
            np.zeros(len(tokens.codes) + 1),
        )
        for _, numbers, grams in self._occurrences(tokens):
            shares = per_use[numbers] / (grams.ends - grams.starts)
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


def _rolling(pair: TextPair, scorer: PairScorer) -> Iterator[tuple[int, float]]:
    """Windows overlap by half."""
    halves = min(_MOST_WINDOWS + 1, 2 * pair.questioned_words // _LEAST_WINDOW_WORDS)
    if halves >= 4:
        parts = passages(pair.questioned, size_of(pair.questioned) // halves)
        for number, (first, second) in enumerate(pairwise(parts), 1):
            window = (first + second)[: 4 * scorer.passage_chars]
            if comparison := scorer.compare(pair._replace(questioned=window)):
                yield number * pair.questioned_words // len(parts), comparison.evidence
