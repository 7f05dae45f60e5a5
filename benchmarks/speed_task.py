"""The speed task, on every route: bloggers' later posts against all of them, Parquet to Parquet."""

import os
import subprocess
import sys
from statistics import fmean

import numpy as np
import pyarrow.parquet as pq

from benchmarks import baselines, tasks
from benchmarks.common import ROOT, WORK, header, lngspark, record, row, timed
from benchmarks.jobs import warm_up, watched
from benchmarks.screening import firsts_of, write_sides

_WITH_DATAFRAMES = """
import sys, time
from pyspark.sql import SparkSession
from lngspark import spark

how, asked, known, output = sys.argv[1:]
builder = getattr(SparkSession.builder, how)("local[2]").config("spark.ui.enabled", "false")
session = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
asked, known = map(session.read.parquet, (asked, known))
start = time.perf_counter()
spark.screen(asked, known).write.mode("overwrite").parquet(output)
print(time.perf_counter() - start)
"""


def main(times=1):
    """With the posts so many `times`, under other ids. Both tools score every copy."""
    known, asked = tasks.later_posts()
    asked *= times
    (texts, authors), truth = write_sides(known, asked), np.array([r["author"] for r in asked])
    print(f"{len(asked):,} posts, {len({r['author'] for r in known}):,} authors\n")
    warm_up()
    header("tool", "time", "ratio", "top-1", "claims", "wrong", "peak memory", "stages")
    theirs = timed(baselines.screening, texts, authors, WORK / "baseline.parquet")[0]
    accuracy = fmean(firsts_of(WORK / "baseline.parquet", len(asked))["author"] == truth)
    row("baseline", f"{theirs:.1f} s", "", accuracy, "", "", "", "")

    def show(route, seconds, results, *rest):
        firsts = firsts_of(results, len(asked))
        right, claimed = firsts["author"] == truth, firsts["decision"] == "same"
        figures = fmean(right), claimed.sum(), sum(claimed & ~right)
        row(route, f"{seconds:.1f} s", f"{theirs / seconds:.1f}x", *figures, *rest)

    routes = {"command": authors, "spark-submit": authors}
    if times == 1:
        routes["index"] = lngspark("index", authors, output="index")
        lngspark(
            "screen", ROOT / "examples/questioned", "--authors", routes["index"], output="warm"
        )
    for route, listed in routes.items():
        seconds, memory, _ = watched(
            "screen", texts, "--authors", listed, submit=route == "spark-submit"
        )
        stages = record(WORK / "job")["seconds"]
        show(route, seconds, WORK / "job/results", f"{memory:.1f} GB", stages)
    if times == 1:
        seconds = _with_dataframes("master", texts, authors)
        show("DataFrames, on a session that has started", seconds, WORK / "frame", "", "")


def tenfold():
    main(10)


def connect():
    """Each blogger's last post against all their others."""
    header("authors", "on Spark Connect", "the rows of the process")
    posts = [own for own in tasks.posts("blogs").items() if len(own[1]) > 1]
    for some in (posts[:1000], posts[:10_000]):
        known = [{"author": author, "text": text} for author, own in some for text in own[:-1]]
        texts, authors = write_sides(known, [{"text": own[-1]} for _, own in some])
        seconds = _with_dataframes("remote", texts, authors)
        out = lngspark("screen", texts, "--authors", authors, "--master", "none", output="out")
        equal = _ranked(WORK / "frame") == _ranked(out / "results")
        row(f"{len(some):,}", f"{seconds:.0f} s", equal)


def _ranked(results):
    table = pq.read_table(results, filters=[("rank", ">", 0)])
    return table.sort_by([("doc_id", "ascending"), ("rank", "ascending")]).to_pylist()


def _with_dataframes(how, texts, authors):
    """In seconds, on a session with Spark's default settings."""
    line = [sys.executable, "-c", _WITH_DATAFRAMES, how, texts, authors, WORK / "frame"]
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    done = subprocess.run(
        line, capture_output=True, text=True, env=environment, check=False, timeout=1200
    )
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return float(done.stdout.split()[-1])
