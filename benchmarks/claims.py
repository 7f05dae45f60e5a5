"""Fits the second stage's coefficients, and measures how many claims are really wrong.

Both use `tune` authors, C50's training half, and other books than are reported for the novelists.
"""

import random
from functools import cache
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from benchmarks import kinds, tasks
from benchmarks.common import header, row
from benchmarks.in_process import as_input, quiet_job
from benchmarks.screening import screen
from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.fdr import PLACES, batch_q_values, places_on_grid
from lngspark.evidence.searches import RIVALS, Searches, Trials
from lngspark.evidence.second_stage import COEFFICIENTS
from lngspark.evidence.verbal import LEAST_SUPPORT
from lngspark.methods.screener import FitContext
from lngspark.pipelines import prepare
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.calibrating import non_target_trials, run_trials
from lngspark.pipelines.stages.decisions import queries
from lngspark.pipelines.stages.gallery import gallery_of

RATES = (0.01, 0.05, 0.1, 0.2)
FITTED_RATES = np.array([0.03, 0.05, 0.08])
WRONG_WEIGHT = 8
"""Of the share of claims that are wrong beyond the rate, against 1 for the share found."""
MARGIN = 0.7
"""New writers will do worse, so the rate to keep here is this share of the stated one."""
STEPS = np.array([0.1, 0.1, 0.02, 0.02, 0.06])
LEAST_GAIN = 0.005
"""In the mean share found. Another draw of the lists would undo a step that gains less."""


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


def few_reporters(split):
    known, asked = reporters(split)
    return listed(known, split // 2), asked


def novelists(split):
    known, asked = tasks.novelists((1 - split % 2, 2), split % 2, 50, 20)
    return listed(known, split), asked


def bloggers(split, count=None, early=2000, late=500, share=2):
    known, asked = tasks.bloggers(count, "tune", early, late)
    return listed(known, split, share), asked


def tweeters(split):
    known, asked = tasks.tweeters("tune")
    return listed(known, split), asked


def fan_fiction(split):
    """Four of each writer's seven stories are known."""
    known, asked = [], []
    for author, own in kinds.writers("fan fiction", "tune").items():
        rows = [{"author": author, "text": text} for (text,) in own[:: 1 - split // 2 % 2 * 2]]
        known, asked = known + rows[:4], asked + rows[4:]
    return listed(known, split), asked


def few_listed(start):
    """500 bloggers, and the late texts of all."""
    sides = list(tasks.early_and_late(1000, 1000, "tune").items())
    return tasks.as_rows(dict(sides[start : start + 500]))[0], tasks.as_rows(dict(sides))[1]


def error_rates():
    header("half of the authors off the list", *(f"--fdr {rate}" for rate in RATES))
    for name, task, splits in (
        ("bloggers", bloggers, 4),
        ("150 bloggers", lambda split: bloggers(split, 300), 6),
        ("tweeters", tweeters, 2),
        ("reporters", reporters, 6),
        ("12 reporters", few_reporters, 12),
        ("novelists", novelists, 6),
        ("fan fiction", fan_fiction, 30),
    ):
        row(f"{name}, {splits} splits", *rates(map(task, range(splits))))


def rates(lists):
    """At each rate: the share of the claims that are wrong, their number, and the share found."""
    right, q_values, findable = [], [], 0
    for known, asked in lists:
        found, truth = screen(known, asked), np.array([r["author"] for r in asked])
        right.append(found["author"] == truth)
        q_values.append(found["q_value"])
        findable += np.isin(truth, [r["author"] for r in known]).sum()
    claims = [np.concatenate(right)[np.concatenate(q_values) <= rate] for rate in RATES]
    return [
        f"{(~own).mean():.1%} of {len(own):,}; {own.sum() / findable:.0%}" if len(own) else 0
        for own in claims
    ]


class Screened(NamedTuple):
    non_targets: Trials
    targets: Trials
    searches: Searches
    right: np.ndarray
    """Whether each questioned text's first candidate is its writer."""
    findable: int

    @classmethod
    def of(cls, known, asked):
        with quiet_job() as job:
            authors, screener = prepare.listed_authors(job, as_input(job, "authors", known))
            cut = prepare.known_texts_copies(job, screener, authors)
            texts = prepare.documents(job, as_input(job, "texts", asked), "texts", cut=cut)
        corpus, context = CountedAuthors(authors, screener), FitContext(job.settings)
        gallery = gallery_of(authors, screener, context)
        tried = run_trials(corpus, screener, context, job.engine)
        searches, firsts, writers = [], [], []
        for labels, ranking in gallery.search(texts.map(queries), RIVALS).collect("Screening"):
            searches.append(ranking.searches(labels["chars"].to_numpy(), corpus.listed))
            firsts += authors.names.take(ranking.authors[:, 0]).to_pylist()
            writers += [asked[int(number)]["author"] for number in labels["doc_id"].to_pylist()]
        trials = non_target_trials(tried, corpus, gallery, job.engine), Trials.join(tried.targets)
        findable = np.isin(writers, authors.names.to_pylist()).sum()
        return cls(*trials, Searches.join(searches), np.equal(firsts, writers), findable)

    def claims(self):
        """`[right | wrong, rate]`"""
        calibrator = Calibrator.for_list(self.non_targets, self.targets)
        *_, log10_lr, p_values = calibrator.assess(calibrator.stage.leads(self.searches))
        places = places_on_grid(p_values, ~(log10_lr >= LEAST_SUPPORT))
        q_values = batch_q_values(np.bincount(places, minlength=PLACES))[places]
        claimed = q_values <= FITTED_RATES[:, None]
        return np.array([(claimed & own).sum(axis=1) for own in (self.right, ~self.right)])


def fit():
    """The coefficients that find the most while they keep the rate, in steps from those that ship.
    A logistic regression ranks a little better, but widens the null, and then claims far less."""
    groups = [
        (1, [bloggers(0, late=120)]),
        (2, [bloggers(1)]),
        (1, map(few_listed, (0, 500, 1000))),
        (1, (bloggers(n, count) for count in (60, 300) for n in range(4))),
        (1, [tweeters(0), *map(reporters, range(4))]),
        (1, map(few_reporters, range(12))),
        (2, map(novelists, range(6))),
        (1, map(fan_fiction, range(30))),
        (1, (kinds.beside_rare_kinds("tune", turn) for turn in range(5))),
    ]
    _climb([(weight, [Screened.of(*sides) for sides in own]) for weight, own in groups])


def _climb(groups):
    @cache
    def gain(steps):
        COEFFICIENTS.update(zip(COEFFICIENTS, STEPS * steps, strict=True))
        total = 0
        for weight, lists in groups:
            right, wrong = sum(own.claims() for own in lists)
            excess = np.maximum(wrong / (right + wrong + 20) - MARGIN * FITTED_RATES, 0)
            found = right / sum(own.findable for own in lists)
            total += weight * np.mean(found - WRONG_WEIGHT * excess)
        return total / sum(weight for weight, _ in groups)

    # Lists do as well with any share for the nearest rival, so it stays where cases do best.
    units = np.eye(len(STEPS), dtype=int)[1:]
    best, last = tuple(np.rint(list(COEFFICIENTS.values()) / STEPS).astype(int)), None
    while best != last:
        moves = (tuple(best + sign * unit) for sign, unit in product((1, -1), units))
        step = max(moves, key=gain)
        best, last = step if gain(step) > gain(best) + LEAST_GAIN else best, best
    print(dict(zip(COEFFICIENTS, (STEPS * best).round(2).tolist(), strict=True)))
