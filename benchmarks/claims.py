"""Fits the second stage's coefficients, and measures how many claims are really wrong.

Both use `tune` authors, C50's training half, and other books than are reported for the novelists.
"""

import random
from itertools import compress

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import tasks
from benchmarks.common import header, row
from benchmarks.in_process import as_input, quiet_job
from benchmarks.screening import screen
from lngspark.evidence.second_stage import COEFFICIENTS, RIVALS, Searches, SecondStage
from lngspark.methods.screener import FitContext
from lngspark.pipelines import prepare
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.calibrating import non_target_trials, run_trials
from lngspark.pipelines.stages.decisions import queries
from lngspark.pipelines.stages.gallery import gallery_of

RATES = (0.01, 0.05, 0.1, 0.2)
WRONG_WEIGHT = 3
"""It is the top of the list that matters."""


def listed(known, split, share=2):
    """One in `share` of the authors. Successive splits list different ones."""
    names = sorted({r["author"] for r in known})
    random.Random(split // share).shuffle(names)
    kept = set(names[split % share :: share])
    return [r for r in known if r["author"] in kept]


def reporters(split):
    """Earlier articles against later ones, or the other way round."""
    articles = tasks.reporters()[0]
    places = np.arange(len(articles)) % 50
    places = places if split % 2 else 49 - places
    known, asked = (list(compress(articles, own)) for own in (places < 28, places >= 32))
    return listed(known, split), asked


def novelists(split):
    known, asked = tasks.novelists((1 - split % 2, 2), split % 2, 50, 20)
    return listed(known, split), asked


def bloggers(split, count=None, early=2000, late=500, share=2):
    known, asked = tasks.bloggers(count, "tune", early, late)
    return listed(known, split, share), asked


def tweeters(split):
    known, asked = tasks.tweeters("tune")
    return listed(known, split), asked


def error_rates():
    header("half of the authors off the list", *(f"--fdr {rate}" for rate in RATES))
    for name, task, splits in (
        ("bloggers", bloggers, 4),
        ("150 bloggers", lambda split: bloggers(split, 300), 6),
        ("tweeters", tweeters, 2),
        ("reporters", reporters, 6),
        ("novelists", novelists, 6),
    ):
        right, q_values, findable = [], [], 0
        for known, asked in map(task, range(splits)):
            found, truth = screen(known, asked), np.array([r["author"] for r in asked])
            right.append(found["author"] == truth)
            q_values.append(found["q_value"])
            findable += np.isin(truth, [r["author"] for r in known]).sum()
        claims = [np.concatenate(right)[np.concatenate(q_values) <= rate] for rate in RATES]
        cells = (
            f"{(~own).mean():.1%} of {len(own):,}; {own.sum() / findable:.0%}" if len(own) else 0
            for own in claims
        )
        row(f"{name}, {splits} splits", *cells)


def fit():
    """By logistic regression. Each list has its own offset, as its calibration would give it."""
    lists = [(1, bloggers(n, late=late)) for n, late in enumerate((120, 500, 1000))]
    lists += [(1, bloggers(n, None, 1000, late, 6)) for n, late in enumerate((120, 500, 1000))]
    lists += [(0.4, bloggers(n, count)) for count in (60, 300) for n in range(4)]
    lists += [(1.5, tweeters(0))]
    lists += [(0.5, task(n)) for task in (reporters, novelists) for n in range(4)]
    features, right = zip(*(_features(*sides) for _, sides in lists), strict=True)
    sizes = list(map(len, right))
    weights = np.repeat([importance for importance, _ in lists] / np.array(sizes), sizes)
    offsets, right = 10 * np.repeat(np.eye(len(lists)), sizes, axis=0), np.concatenate(right)
    inputs = np.hstack([np.concatenate(features), offsets])
    model = LogisticRegression(C=300, solver="newton-cholesky")
    model.fit(inputs, right, weights * np.where(right, 1, WRONG_WEIGHT))
    for name, value in zip(COEFFICIENTS, model.coef_[0], strict=False):
        print(f'    "{name}": {value:.2f},')


def _features(known, asked):
    """Of each questioned text's first candidate, and whether that is its writer."""
    with quiet_job() as job:
        authors, screener = prepare.listed_authors(job, as_input(job, "authors", known))
        cut = prepare.known_texts_copies(job, screener, authors)
        texts = prepare.documents(job, as_input(job, "texts", asked), "texts", cut=cut)
    corpus, context = CountedAuthors(authors, screener), FitContext(job.settings)
    gallery = gallery_of(authors, screener, context)
    tried = non_target_trials(
        run_trials(corpus, screener, context, job.engine), corpus, gallery, job.engine
    )
    searches, right = [], []
    for labels, ranking in gallery.search(texts.map(queries), RIVALS).collect("Screening"):
        searches.append(ranking.searches(labels["chars"].to_numpy(), corpus.listed))
        firsts = authors.names.take(ranking.authors[:, 0]).to_pylist()
        writers = [asked[int(number)]["author"] for number in labels["doc_id"].to_pylist()]
        right.append(np.array(firsts) == writers)
    features = SecondStage.fit(tried.searches).features(Searches.join(searches))
    return np.transpose(features), np.concatenate(right)
