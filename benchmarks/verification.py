"""The default method's accuracy and calibration."""

import random
import shutil
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import WORK, corpora, evaluate, header, lngspark, read_problems, record, row
from benchmarks.papers import pan_sets
from benchmarks.tasks import novels, word_passages
from lngspark import load_model, verify
from lngspark.evidence.metrics import auc, c_at_1
from lngspark.pipelines.evaluate import read_truth

RESAMPLES = 1000


def pan():
    header(
        "PAN 2014 test",
        "AUC",
        "c@1",
        "AUC × c@1",
        "95% interval",
        "Cllr",
        "false same",
        "false different",
        "undecided",
        "product without recurring texts",
        "untrained: AUC",
        "false same",
    )
    table = []
    for train in pan_sets("pan14/train"):
        test = corpora() / "pan14/test" / train.name
        trained, interval = _train_and_test(train, test), _interval(WORK / "out", test)
        _keep_votes(train.name)
        fresh = _without_recurring(train, test)
        fresh = _train_and_test(fresh, test)["auc_x_c_at_1"] if fresh else trained["auc_x_c_at_1"]
        plain = evaluate(lngspark("verify", test, output="out"), test)
        keys = (
            "auc",
            "c_at_1",
            "auc_x_c_at_1",
            "cllr",
            "false_same_rate",
            "false_different_rate",
            "undecided_rate",
        )
        table.append([*map(trained.get, keys), fresh, plain["score_auc"], plain["false_same_rate"]])
        row(train.name, *table[-1][:3], interval, *table[-1][3:])
    means = np.mean(table, axis=0).tolist()
    row("mean", *means[:3], "", *means[3:])
    _views()

    print()
    header("PAN 2015 training, cross-validated", "AUC", "c@1", "AUC × c@1", "Cllr")
    table = []
    for train in pan_sets("pan15/train"):
        *_, area, c1, cost = record(lngspark("train", train, output="model"))["validation"][0][
            "rows"
        ][-1]
        table.append([area, c1, area * c1, cost])
        row(train.name, *table[-1])
    row("mean", *np.mean(table, axis=0).tolist())


def novelists():
    """Trained on every other novelist; tested on 1,000-word passages of the others' books."""
    shelves = {}
    for author, title, text in novels():
        shelves.setdefault(author, {})[title] = word_passages(text)
    names = sorted(shelves)
    rows = [
        {"author": author, "source": title, "text": passage}
        for author in names[::2]
        for title, passages in shelves[author].items()
        for passage in passages
    ]
    pq.write_table(pa.Table.from_pylist(rows), WORK / "novelists.parquet")
    model = load_model(lngspark("train", WORK / "novelists.parquet", output="model"))
    header("known passages", "AUC", "false same", "false different", "undecided")
    for known_passages in (1, 2, 3, 5):
        chance, truth, results = random.Random(0), [], []
        for number in range(1000):
            author, other = chance.sample(names[1::2], 2)
            held_out, *books = chance.sample(list(shelves[author].values()), 3)
            known = [chance.choice(books[i % 2]) for i in range(known_passages)]
            book = held_out if number % 2 else chance.choice(list(shelves[other].values()))
            truth.append(number % 2 == 1)
            results.append(verify(known, chance.choice(book), model=model))
        truth, decisions = np.array(truth), np.array([result.decision for result in results])
        errors = fmean(decisions[~truth] == "same"), fmean(decisions[truth] == "different")
        row(
            known_passages,
            auc(truth, np.array([r.score for r in results])),
            *errors,
            fmean(decisions == "undecided"),
        )


def _train_and_test(train, test):
    model = lngspark("train", train, output="model")
    return evaluate(lngspark("verify", test, "--model", model, output="out"), test)


def _without_recurring(train, test):
    """A copy of the training set without the problems that share a text with the test set."""
    seen = {text for problem in read_problems(test) for text in problem.texts}
    shared = [p.problem_id for p in read_problems(train) if seen.intersection(p.texts)]
    shutil.rmtree(WORK / "fresh", ignore_errors=True)
    return shared and shutil.copytree(train, WORK / "fresh", ignore=shutil.ignore_patterns(*shared))


def _interval(out, test):
    truth = read_truth(test)
    lines = [line.split() for line in (out / "answers.txt").read_text().splitlines()]
    same, answers = (
        np.array([truth[name] for name, _ in lines]),
        np.array([float(v) for _, v in lines]),
    )
    draws = np.random.default_rng(0).integers(len(same), size=(RESAMPLES, len(same)))
    products = [
        auc(same[draw], answers[draw]) * c_at_1(same[draw], answers[draw]) for draw in draws
    ]
    return "{:.2f}–{:.2f}".format(*np.quantile(products, [0.025, 0.975]))


def _keep_votes(name):
    pq.write_table(pq.read_table(WORK / "out/votes"), WORK / f"votes-{name}.parquet")


def _views():
    """Mean AUC of each vote alone, and what the sum of the votes loses without it."""
    figures = {}
    for test in pan_sets("pan14/test"):
        votes, truth = (
            pq.read_table(WORK / f"votes-{test.name}.parquet").to_pandas(),
            read_truth(test),
        )
        plain = votes.problem_id[votes.model == "clause openings"]  # The background was set aside.
        votes = votes[~votes.problem_id.isin(plain)]
        parts = votes.assign(part=votes.vote * votes.weight).pivot(
            index="problem_id", columns="model", values="part"
        )
        same, total = np.array([truth[name] for name in parts.index]), parts.sum(axis=1).to_numpy()
        for name, part in parts.items():
            own = part.to_numpy()
            figures.setdefault(name, []).append(
                [auc(same, own), auc(same, total) - auc(same, total - own)]
            )
    print()
    header("vote", "AUC alone", "AUC lost without it")
    for name, values in figures.items():
        row(name, *np.mean(values, axis=0).tolist())
