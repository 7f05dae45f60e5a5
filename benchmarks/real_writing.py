"""Accuracy and speed on real writing by thousands of people. `tasks.py` defines the texts."""

import resource
import shutil
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import baselines, tasks
from benchmarks.accounts import machines
from benchmarks.common import WORK, evaluate, header, lngspark, record, row
from benchmarks.jobs import warm_up
from benchmarks.screening import claim_figures, link_figures, screen

MOST_QUESTIONED = 2000


def ranking():
    """The `report` column is the same run, over the texts of the authors that tuning never saw."""
    header("list", "top-1", "`report` half", "floor", "seconds")
    lists = {f"{n:,} bloggers": tasks.bloggers(n) for n in (300, 1000, 1001, 4515)}
    unseen = [*tasks.posts("blogs", "report"), *tasks.posts("tweets", "report")]
    warm_up()
    for name, (known, asked) in (lists | {"2,060 tweeters": tasks.tweeters()}).items():
        asked = asked[:MOST_QUESTIONED]
        truth = np.array([r["author"] for r in asked])
        right = screen(known, asked)["author"] == truth
        seconds = sum(record(WORK / "out")["seconds"].values())
        floor = fmean(baselines.floor(known, asked) == truth)
        row(name, fmean(right), fmean(right[np.isin(truth, unseen)]), floor, f"{seconds:.1f}")


def genres():
    header("known genre", "top-1")
    figures = []
    for genre, (known, asked) in zip(tasks.WRITTEN_GENRES, tasks.genres(), strict=True):
        known = [{"author": r["author"], "text": r["text"]} for r in known]
        figures.append(fmean(screen(known, asked)["author"] == [r["author"] for r in asked]))
        row(genre, figures[-1])
    row("mean", fmean(figures))


def pairs():
    """500 same-author and 500 different-author problems, and a model of 1,500 other bloggers."""
    keys = "score_auc", "cllr", "undecided_rate", "false_same_rate", "false_different_rate"
    header("bloggers", "accuracy", "AUC", "Cllr", "undecided", "false same", "false different")
    for split in (None, "report"):
        sides, folder = list(tasks.early_and_late(500, 500, split).items()), WORK / "pairs"
        shutil.rmtree(folder, ignore_errors=True)
        for number in range(1000):
            writer = number if number % 2 == 0 else 1000 + number // 2
            problem = folder / f"p{number:04d}"
            problem.mkdir(parents=True)
            for place, text in enumerate(sides[number][1][0]):
                (problem / f"known{place:03d}.txt").write_text(text)
            (problem / "unknown.txt").write_text(sides[writer][1][1])
        (folder / "truth.txt").write_text("".join(f"p{n:04d} {'YN'[n % 2]}\n" for n in range(1000)))
        posts = tasks.posts("blogs")
        others = [{"author": a, "text": text} for a, _ in sides[1500:3000] for text in posts[a]]
        pq.write_table(pa.Table.from_pylist(others), WORK / "others.parquet")
        model = lngspark("train", WORK / "others.parquet", output="model")
        out = lngspark("verify", folder, "--model", model, output="out")
        scores = pq.read_table(out / "results").sort_by("problem_id")["score"].to_numpy()
        accuracy = fmean(np.where(np.arange(1000) % 2, scores < 0.5, scores > 0.5))
        row(split or "all", accuracy, *map(evaluate(out, folder).get, keys))


def open_set():
    header("every other author off the list", "claims", "wrong", "listed authors' texts claimed")
    row("4,515 bloggers", *claim_figures(*tasks.bloggers()))
    row("2,060 tweeters", *claim_figures(*tasks.tweeters()))
    print()
    header("25 hits among all strangers, 500 listed", "found", "wrong")
    for start in range(0, 2000, 500):
        row(f"from blogger {start}", *_rare_hits(start))
    print()
    header("accounts", "links", "wrong", "recall")
    sides = tasks.early_and_late(1000, 1000)
    first = [{"author": f"{a}/1", "text": text} for a, (own, _) in sides.items() for text in own]
    second = [{"author": f"{a}/2", "text": text} for a, (_, text) in list(sides.items())[::10]]
    row(f"{len(sides):,} bloggers, a tenth with two", *link_figures(first + second))
    row("the same, each with one", *link_figures(first))
    row("the same, and 60 accounts by three language models", *link_figures(first + machines(20)))
    posts = list(tasks.posts("tweets").items())
    first = [{"author": f"{a}/1", "text": text} for a, own in posts for text in own[:50]]
    second = [{"author": f"{a}/2", "text": text} for a, own in posts[::10] for text in own[50:]]
    row(f"{len(posts):,} tweeters, a tenth with two", *link_figures(first + second))
    row("the same, each with one", *link_figures(first))


def _rare_hits(start):
    sides = list(tasks.early_and_late(1000, 1000).items())
    known = tasks.as_rows(dict(sides[start : start + 500]))[0]
    asked = tasks.as_rows(dict(sides[: start + 25] + sides[start + 500 :]))[1]
    found = screen(known, asked)
    claims = (found["author"] == [r["author"] for r in asked])[found["decision"] == "same"]
    return int(claims.sum()), int((~claims).sum())


def prolific():
    """20 texts against 500 authors of 1 KB, and then beside one with 5 MB in 2,300 rows."""
    texts = [text for own in tasks.posts("blogs").values() for text in own if len(text) > 2200]
    small = [{"author": str(n), "text": text[:1000]} for n, text in enumerate(texts[:500])]
    large = [{"author": "prolific", "text": text[:2200]} for text in texts[520:2820]]
    asked = [{"text": text[:2000]} for text in texts[500:520]]
    warm_up()
    header("known text", "core seconds")
    for known in (small, small + large):
        before = _core_seconds()
        screen(known, asked)
        row(f"{sum(len(r['text']) for r in known) / 1e6:.1f} MB", f"{_core_seconds() - before:.1f}")


def _core_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
