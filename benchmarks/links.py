"""Fits the coefficients of `link`'s statistic, and the scale on which strangers' pairs lie.

It uses `tune` authors, C50's training half, and other parts of the novels than are reported.
"""

from collections import Counter

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import kinds, tasks
from benchmarks.common import header, row
from benchmarks.in_process import as_input, quiet_job
from lngspark.evidence.kind import out_of_range
from lngspark.evidence.links import COEFFICIENTS, link_features, link_q_values
from lngspark.pipelines.link import nearest_accounts

TAIL = 0.03
"""The pairs of strangers to which the tail is fitted, for each account."""
LEVEL = 0.6
"""The share of the lists whose strangers lie below the fitted scale."""
RIGHT_WEIGHT = 0.3


def bloggers(start, count, step=None, words=(1000, 1000)):
    sides = list(tasks.early_and_late(*words, "tune").items())[start : start + count]
    first = [{"author": f"{a}/1", "text": text} for a, (own, _) in sides for text in own]
    return first + [{"author": f"{a}/2", "text": text} for a, (_, text) in sides[::step] if step]


def tweeters(step):
    posts = list(tasks.posts("tweets", "tune").items())
    first = [{"author": f"{a}/1", "text": text} for a, own in posts for text in own[:50]]
    return first + [{"author": f"{a}/2", "text": t} for a, own in posts[::step] for t in own[50:]]


def reporters(first, second, step=1):
    """So many articles in each account."""
    return [
        r | {"author": f"{r['author']}/{int(n % 50 >= first)}"}
        for n, r in enumerate(tasks.reporters()[0])
        if n % 50 < first or (n % 50 >= 50 - second and n // 50 % step == 0)
    ]


def novels(words, kept=slice(None)):
    books = [(a, title, text.split()[22_000:]) for a, title, text in list(tasks.novels())[kept]]
    return [{"author": f"{a}/{t}", "text": " ".join(own[:words])} for a, t, own in books if own]


def halves(kind, step=None):
    """Each writer's first texts, and for one in `step`, the others as a second account."""
    return [
        {"author": f"{author.replace('/', ' ')}/{int(2 * place >= len(own))}", "text": text}
        for number, (author, own) in enumerate(kinds.writers(kind, "tune").items())
        for place, (text,) in enumerate(own)
        if 2 * place < len(own) or (step and number % step == 0)
    ]


def machines(each):
    """So many accounts for each language model. They are different people's."""
    return [
        {"author": f"{model} {number // 2}/1", "text": text}
        for turn, (model, own) in enumerate(kinds.writers(kinds.MACHINE, "tune").items())
        for number, (text,) in enumerate(own[100 * turn :][: 2 * each])
    ]


def lists():
    """The kind of each, its importance, and its rows."""
    yield "3,000 bloggers", 4, bloggers(0, 3000, 5)
    yield from (("270 bloggers", 0.5, bloggers(200 * n, 200, 3)) for n in range(4))
    yield from (("50 bloggers", 0.2, bloggers(800 + 40 * n, 40, 3)) for n in range(6))
    yield from (("12 bloggers", 0.1, bloggers(1100 + 9 * n, 9, 3)) for n in range(16))
    yield from (("8 bloggers, one each", 0.12, bloggers(1300 + 8 * n, 8)) for n in range(30))
    yield from (("25 bloggers, one each", 0.12, bloggers(1600 + 25 * n, 25)) for n in range(20))
    yield "1,500 bloggers, 2,800 words", 2, bloggers(0, 1500, 5, (2800, 1400))
    for n in range(4):
        yield "100 bloggers, 2,800 words", 0.3, bloggers(100 * n, 100, 5, (2800, 1400))
    for each in (2, 4, 20):
        yield "bloggers and machines", 0.3, bloggers(0, 600, 5) + machines(each)
    for kind in ("fan fiction", "mail"):
        yield from ((kind, 0.3, halves(kind, 2)), (f"{kind}, one each", 0.3, halves(kind)))
    yield "tweeters", 0.1, tweeters(5)
    yield from (("reporters, one each", 2, reporters(count, 0)) for count in (50, 15))
    yield from (("reporters", 1, reporters(*own)) for own in ((25, 25), (5, 5, 2)))
    yield from (("novels", 8, novels(20_000)), ("novels, 3,000 words", 1, novels(3000)))
    yield from (("12 novels", 0.1, novels(20_000, slice(n, n + 12))) for n in range(0, 96, 12))
    yield from (("novels, one each", 0.3, novels(20_000, slice(n, None, 3))) for n in range(3))


def measured(rows):
    """The features of the pairs that can be linked, which are right, and the counts of accounts
    and of true pairs."""
    with quiet_job() as job:
        authors, _, _, *found = nearest_accounts(job, as_input(job, "authors", rows))
    first, second, features = link_features(*found)
    kept = ~out_of_range(np.maximum(found[-1][first], found[-1][second]))
    first, second, features = first[kept], second[kept], features[kept]
    owners = np.array([name.partition("/")[0] for name in authors.names.to_pylist()])
    true_pairs = sum(count * (count - 1) // 2 for count in Counter(owners).values())
    return features, owners[first] == owners[second], len(owners), true_pairs


def fit():
    found = [(kind, importance, *measured(rows)) for kind, importance, rows in lists()]
    coefficients = fitted(found)
    for name, value in zip(COEFFICIENTS, coefficients, strict=True):
        print(f'    "{name}": {value:.2f},')
    header(
        "at --fdr 0.05",
        "true pairs",
        "found",
        "wrong",
        "found, fitted without this corpus",
        "wrong",
    )
    totals = {}
    for kind, _, features, right, accounts, true_pairs in found:
        corpus = next(
            name for name in ("blog", "tweet", "report", "novel", "fan", "mail") if name in kind
        )
        without = fitted([own for own in found if corpus not in own[0]])
        links = [
            right[link_q_values(features @ own, accounts) <= 0.05]
            for own in (coefficients, without)
        ]
        counts = [true_pairs, *(side.sum() for own in links for side in (own, ~own))]
        totals[kind] = totals.get(kind, 0) + np.array(counts)
    for kind, counts in totals.items():
        row(kind, *counts)


def fitted(found):
    """Logistic regression gives the direction, and the strangers' tail the scale."""
    _, importance, features, right, accounts, true_pairs = zip(*found, strict=True)
    sizes, shares = list(map(len, right)), np.divide(importance, accounts)
    truth = np.concatenate(right)
    of_right = RIGHT_WEIGHT * np.divide(importance, np.maximum(true_pairs, 1))
    weights = np.where(truth, np.repeat(of_right, sizes), np.repeat(shares, sizes))
    model = LogisticRegression(C=300, fit_intercept=False, solver="newton-cholesky")
    direction = model.fit(np.concatenate(features), truth, weights).coef_[0]
    tails = [
        (-np.sort(-own[~same] @ direction)[: int(TAIL * count) + 1], count)
        for own, same, count in zip(features, right, accounts, strict=True)
        if TAIL * count >= 1
    ]
    decay = np.concatenate([tail[:-1] - tail[-1] for tail, _ in tails]).mean()
    levels = [tail[-1] + decay * np.log((len(tail) - 0.5) / count) for tail, count in tails]
    direction[0] -= np.quantile(levels, LEVEL)
    return direction / decay
