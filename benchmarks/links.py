"""Fits `link`'s statistic, and the level at which a list's pairs of strangers lie."""

from collections import Counter
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.linalg import block_diag
from scipy.ndimage import gaussian_filter1d, map_coordinates
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.accounts import lists
from benchmarks.common import header, row
from benchmarks.in_process import as_input, quiet_job
from lngspark.evidence.kind import out_of_range
from lngspark.evidence.links import (
    CIRCLES,
    COEFFICIENTS,
    LEAST_LEVEL,
    link_features,
    link_q_values,
    list_features,
    neighbourhoods,
    null_level,
    through_a_third,
)
from lngspark.evidence.ratios import Line, Ratios, Scored
from lngspark.evidence.second_stage import SecondStage
from lngspark.pipelines.link import nearest_accounts

IMPORTANCE = {
    "bloggers": 3,
    "tweeters": 1,
    "reporters": 2,
    "novels": 1,
    "whole shelf": 0.7,
    "several kinds": 1,
    "essays": 0.2,
    "fan fiction": 0.1,
    "mail": 0.1,
}
BOOKS = ("novels", "whole shelf")
FDR = 0.05
TAIL = 0.03
"""The pairs of strangers to which the tail's scale is fitted, for each account."""
RIGHT_WEIGHT = 0.4
WRONG_WEIGHT = 4
"""Of the share of links that are wrong beyond FDR, against 1 for the share of true pairs found."""
STEP = 0.1
LEVELS = np.arange(-10, 30, STEP)
BLUR = (0.3, 3)
"""A new list's level is known to within the first, and the second over the root of its length."""
RIDGE = 0.001
STARTS = 30
LOWEST_FLOOR = -1.5
"""For the mean list. Only long lists without circles show the floor, and a fit may have none."""


class Measured(NamedTuple):
    corpus: str
    accounts: int
    true_pairs: int
    of_list: np.ndarray
    of_pairs: np.ndarray
    right: np.ndarray
    pairs: np.ndarray

    @classmethod
    def of(cls, corpus, names, neighbours, searches):
        searches = neighbourhoods(searches)
        *pairs, leads, features = link_features(neighbours, searches, SecondStage.fit(searches))
        kept, pairs = ~out_of_range(leads.log_g.max(axis=1)), np.transpose(pairs)
        owners = np.array([name.partition("/")[0] for name in names])
        true_pairs = sum(count * (count - 1) // 2 for count in Counter(owners).values())
        of_pairs = np.column_stack([leads.beyond_kind, features]), np.equal(*owners[pairs.T]), pairs
        of_list = len(owners), true_pairs, list_features(searches)
        return cls(corpus, *of_list, *(own[kept] for own in of_pairs))

    def statistic(self, coefficients):
        return through_a_third(*self.pairs.T, self.of_pairs @ coefficients)

    def links(self, coefficients, levels):
        """`[right | wrong, level]`"""
        # Below 1, q-values are in proportion to exp(level).
        q_values = link_q_values(np.exp(-self.statistic(coefficients) - 50), self.accounts)
        linked = q_values <= FDR * np.exp(-50 - levels[:, None])
        return np.array([(linked & own).sum(axis=1) for own in (self.right, ~self.right)])


def fit():
    report([Measured.of(corpus, *_searched(rows)) for corpus, rows in lists()])


def report(found):
    coefficients, level = fitted(found)
    parts = coefficients, *np.split(level, [len(LEAST_LEVEL)])
    for names, values in zip((COEFFICIENTS, LEAST_LEVEL, CIRCLES), parts, strict=True):
        print(dict(zip(names, values.round(2).tolist(), strict=True)))
    ratios = _ratios(found, coefficients, level)
    lower, upper = ratios.bounds
    print(f"Ratios({ratios.slope:.2f}, {ratios.threshold:.2f}, bounds=({lower:.2f}, {upper:.2f}))")
    header("lists", "true pairs", "found", "wrong", "found, fitted without this corpus", "wrong")
    for corpus in IMPORTANCE:
        unseen = [corpus, "several kinds", *(BOOKS if corpus in BOOKS else ())]
        fits = (coefficients, level), fitted([own for own in found if own.corpus not in unseen])
        for linked in (True, False):
            chosen = [
                own for own in found if own.corpus == corpus and bool(own.true_pairs) == linked
            ]
            counts = (
                sum(own.links(pairs, null_level(own.of_list[None], lists)) for own in chosen)
                for pairs, lists in fits
            )
            if chosen:
                total = sum(own.true_pairs for own in chosen)
                row(f"{corpus}: {len(chosen)}", total, *np.ravel(list(counts)))


def fitted(found):
    sizes = np.sqrt([min(own.accounts, 2000) for own in found])
    corpora = np.array([own.corpus for own in found])
    weights = sizes * [IMPORTANCE[name] / sizes[corpora == name].sum() for name in corpora]
    coefficients = _statistic(found, weights)
    return coefficients, _level(found, weights, coefficients)


def _searched(rows):
    with quiet_job() as job:
        authors, _, _, *found, _ = nearest_accounts(job, as_input(job, "authors", rows))
    return authors.names.to_pylist(), *found


def _statistic(found, weights):
    """Logistic regression, with an offset for each list, gives the direction, and the strangers'
    tail the scale."""
    has_links = [own.right.any() for own in found]
    mixed = list(compress(found, has_links))
    sizes, right = [len(own.right) for own in mixed], np.concatenate([own.right for own in mixed])
    shares = np.repeat(weights[has_links] / [own.true_pairs for own in mixed], sizes)
    offsets = 10 * np.repeat(np.eye(len(mixed)), sizes, axis=0)
    inputs = np.hstack([np.vstack([own.of_pairs for own in mixed]), offsets])
    model = LogisticRegression(alpha=0.001, fit_intercept=False, solver="newton-cholesky")
    model.fit(inputs, right, shares * np.where(right, RIGHT_WEIGHT, 1))
    direction = model.coef_[0][: len(COEFFICIENTS)]
    # Friends are so many among the tweeters' strangers that those have no tail.
    tails = (
        -np.sort(-own.of_pairs[~own.right] @ direction)[: int(TAIL * own.accounts) + 1]
        for own in found
        if own.corpus not in ("tweeters", "several kinds")
    )
    return direction / np.concatenate([tail[:-1] - tail[-1] for tail in tails]).mean()


def _level(found, weights, coefficients):
    """That which finds the most while it keeps the rate. The gain has many local maxima."""
    right, wrong = np.swapaxes([own.links(coefficients, LEVELS) for own in found], 0, 1)
    true_pairs, links = np.array([[own.true_pairs] for own in found]), right + wrong
    excess = np.maximum(wrong - FDR * links, 0) / (2 + 3 * FDR * links)
    gains = right / np.maximum(true_pairs, 3) - WRONG_WEIGHT * np.log1p(excess)
    blurs = [(BLUR[0] + BLUR[1] * own.accounts**-0.5) / STEP for own in found]
    gains = np.array(
        list(map(partial(gaussian_filter1d, mode="nearest"), gains, blurs, strict=True))
    )
    features = np.array([own.of_list for own in found])
    # The search runs on standardised features.
    scaling = np.diag(1 / np.append(1, features.std(axis=0)[1:]))
    scaling[0, 1:] = -features.mean(axis=0)[1:] * scaling.diagonal()[1:]
    scaling = block_diag(scaling[: len(LEAST_LEVEL), : len(LEAST_LEVEL)], scaling)
    slopes = np.isin(range(len(scaling)), (0, len(LEAST_LEVEL)), invert=True)

    def loss(values):
        places = (null_level(features, scaling @ values) - LEVELS[0]) / STEP
        own = map_coordinates(gains, [range(len(gains)), places], order=1, mode="nearest")
        return RIDGE * values[slopes] @ values[slopes] - weights @ own

    starts = np.random.default_rng(0).normal(0, 2, (STARTS, len(scaling)))
    bounds = [(LOWEST_FLOOR, None), *[(None, None)] * (len(scaling) - 1)]
    tried = (minimize(loss, start, bounds=bounds, options={"eps": 1e-3}) for start in starts)
    return scaling @ min(tried, key=lambda result: result.fun).x


def _ratios(found, coefficients, level):
    """As in a screening, a non-target trial is an account's best pair with a stranger. The line is
    fitted to the trials above the level. Any other counts as at the level."""
    targets, non_targets = [], []
    for own in found:
        excess = np.maximum(own.statistic(coefficients) - null_level(own.of_list, level), 0)
        best = np.zeros(own.accounts)
        np.maximum.at(best, own.pairs[~own.right], excess[~own.right, None])
        targets += [*excess[own.right], *[0] * (own.true_pairs - own.right.sum())]
        non_targets += list(best)
    kinds = np.sort(targets), np.sort(non_targets)
    above = [own[own > 0] for own in kinds]
    values, sizes = np.concatenate(above), tuple(map(len, above))
    trials = Scored(values, np.repeat([True, False], sizes), np.ones(len(values)), values < 0)
    line = Ratios.fit(trials, sizes, Line(1, 2), np.mean(kinds[0] > 0) / np.mean(kinds[1] > 0))
    same, different = (own - line.threshold for own in kinds)
    return replace(line, same=same, different=different).bounded(tuple(map(len, kinds)))
