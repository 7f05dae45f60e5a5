"""Screening and linking on real corpora."""

import csv
import json
import shutil
from collections import Counter
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks import baselines
from benchmarks.common import WORK, corpora, evaluate, header, lngspark, row
from benchmarks.tasks import novelists, novels, reporters


def attribution():
    header("corpus", "fusion", "attribution baseline", "same first author with a shortlist of 10")
    for name, (known, asked) in (("C50", reporters()), ("novels", novelists())):
        firsts = screen(known, asked)["author"]
        cut, whole = (
            screen(known, asked, *o)["author"] for o in (("--shortlist", 10), ("--exhaustive",))
        )
        guesses = baselines.attribution(
            *([r[k] for r in known] for k in ("text", "author")), [r["text"] for r in asked]
        )
        truth = np.array([r["author"] for r in asked])
        row(name, fmean(firsts == truth), fmean(guesses == truth), fmean(cut == whole))
    collection = corpora() / "pan19"
    out = lngspark("screen", collection, output="out")
    firsts = (
        pq.read_table(out / "results", filters=[("rank", "=", 1)])
        .to_pandas()
        .set_index("doc_id")["author"]
    )
    ours, theirs = [], []
    for problem in sorted(collection.glob("problem*")):
        truth = json.loads((problem / "ground-truth.json").read_text())["ground_truth"]
        listed = {r["unknown-text"]: r["true-author"] for r in truth if r["true-author"] != "<UNK>"}
        known = sorted(problem.glob("candidate*/*.txt"))
        texts = [(problem / "unknown" / name).read_text() for name in listed]
        guesses = baselines.attribution(
            [p.read_text() for p in known], [p.parent.name for p in known], texts
        )
        theirs.append(fmean(guesses == list(listed.values())))
        ours.append(
            fmean(firsts[f"{problem.name}/unknown/{name}"] == a for name, a in listed.items())
        )
    row("PAN 2019, mean of problems", fmean(ours), fmean(theirs), "")
    print(f"\nPAN 2019's macro-F1, with <UNK>: {evaluate(out, collection)['macro_f1']:.3f}")


def claims():
    """Every other author is taken off the list."""
    header("corpus", "claims", "wrong", "listed authors' texts claimed")
    for name, (known, asked) in (("C50", reporters()), ("novels", novelists())):
        row(name, *claim_figures(known, asked))


def claim_figures(known, asked):
    listed = sorted({r["author"] for r in known})[::2]
    found = screen([r for r in known if r["author"] in listed], asked)
    truth, claimed = np.array([r["author"] for r in asked]), found["decision"] == "same"
    right = claimed & (found["author"] == truth)
    return (
        int(claimed.sum()),
        int((claimed & ~right).sum()),
        right.sum() / np.isin(truth, listed).sum(),
    )


def link():
    header("accounts", "links", "wrong", "recall")
    books = [
        {"author": f"{author}/{title}", "text": " ".join(text.split()[1000:21000])}
        for author, title, text in novels()
    ]
    articles = reporters()[1]
    halves = [
        r | {"author": f"{r['author']}/{number % 50 // 25}"} for number, r in enumerate(articles)
    ]
    for name, rows in (
        ("each novel", books),
        ("C50, two for each reporter", halves),
        ("C50, one each", articles),
    ):
        row(name, *link_figures(rows))


def link_figures(rows):
    """An account's name starts with its owner's, and a slash."""
    pq.write_table(pa.Table.from_pylist(rows), WORK / "accounts.parquet")
    out = lngspark("link", WORK / "accounts.parquet", output="out")
    links = pq.read_table(out / "results", filters=[("decision", "=", "same")]).to_pylist()
    right = sum(r["author_a"].split("/")[0] == r["author_b"].split("/")[0] for r in links)
    owners = Counter(account.split("/")[0] for account in {r["author"] for r in rows})
    pairs = sum(accounts * (accounts - 1) // 2 for accounts in owners.values())
    return len(links), len(links) - right, right / pairs if pairs else "no true links"


def aaac():
    """Closed-set accuracy, on the samples whose author is among the candidates."""
    header("problem", "samples", "fusion", "lng", "delta")
    for problem in sorted(corpora().glob("aaac/problem*")):
        truth, folder = {}, WORK / "aaac"
        shutil.rmtree(folder, ignore_errors=True)
        for author, path, note in filter(
            None, csv.reader(next(problem.glob("load*.csv")).read_text().splitlines())
        ):
            target = folder / (f"known/{author}" if author else "asked") / path.rpartition("/")[2]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(problem / target.name, target)
            truth |= {} if author else {target.name: note.split()[-1]}
        truth = {
            name: author for name, author in truth.items() if (folder / "known" / author).exists()
        }
        figures = []
        for method in ("fusion", "lng", "delta"):
            out = lngspark(
                "screen",
                folder / "asked",
                "--authors",
                folder / "known",
                "--method",
                method,
                "--top",
                1,
                output="out",
            )
            figures.append(
                sum(
                    truth.get(r["doc_id"]) == r["author"]
                    for r in pq.read_table(out / "results").to_pylist()
                )
                / len(truth)
            )
        row(problem.name[-1], len(truth), *figures)


def write_sides(known, asked):
    """The paths of the questioned texts, whose ids are in their order, and of the known ones."""
    pq.write_table(pa.Table.from_pylist(known), WORK / "known.parquet")
    texts = {"doc_id": [f"{n:06d}" for n in range(len(asked))], "text": [r["text"] for r in asked]}
    pq.write_table(pa.table(texts), WORK / "asked.parquet")
    return WORK / "asked.parquet", WORK / "known.parquet"


def screen(known, asked, *options):
    texts, authors = write_sides(known, asked)
    out = lngspark("screen", texts, "--authors", authors, *options, output="out")
    return firsts_of(out / "results", len(asked))


def firsts_of(results, texts):
    """The first rank's columns, in the order of the ids. A skipped text has nulls."""
    firsts = pq.read_table(results, filters=[("rank", "=", 1)])
    ids = pa.array([f"{n:06d}" for n in range(texts)])
    firsts = firsts.take(pc.index_in(ids, firsts["doc_id"].combine_chunks().cast(pa.string())))
    return {name: firsts[name].to_numpy() for name in firsts.column_names}
