"""Whole screening jobs on the synthetic corpus, start-up included."""

import subprocess
import time
from contextlib import suppress

import psutil
import pyarrow.parquet as pq

from benchmarks import baselines, crowd, synthetic
from benchmarks.common import (
    ROOT,
    WORK,
    command_line,
    header,
    lngspark,
    record,
    row,
    timed,
)


def warm_up(*options):
    """Compile the kernels, which happens once per installation."""
    examples = ROOT / "examples"
    lngspark(
        "screen",
        examples / "questioned",
        "--authors",
        examples / "authors",
        *options,
        output="warm",
    )


def lng_job():
    texts, authors = synthetic.corpus(8000, 8000, known_each=1, chars=(3000, 3000))
    warm_up("--method", "lng")
    theirs = timed(baselines.profiles_and_pairs, texts, authors)[0]
    header("8,000 texts, 8,000 authors", "lngspark", "baselines", "ratio", "stages")
    arguments = "screen", texts, "--authors", authors, "--method", "lng", "--exhaustive"
    for name, options, submit in [
        ("command", [], False),
        ("command, --master none", ["--master", "none"], False),
        ("spark-submit", [], True),
    ]:
        ours, out = timed(lngspark, *arguments, *options, output="lng-job", submit=submit)
        row(
            name,
            f"{ours:.1f} s",
            f"{theirs:.1f} s",
            f"{theirs / ours:.1f}x",
            record(out)["seconds"],
        )


def scaling():
    """Ten times the questioned texts, against the same 50,000 authors."""
    texts, authors = synthetic.corpus(100_000, 50_000)
    pq.write_table(pq.read_table(texts)[:10_000], WORK / "tenth.parquet", row_group_size=5000)
    seconds = timed(lngspark, "index", authors, output="index")[0]
    size = sum(path.stat().st_size for path in (WORK / "index").rglob("*")) / 1e9
    print(f"Indexing 100,000 known texts: {seconds:.1f} s, {size:.2f} GB\n")
    header("texts", "authors from", "time", "driver's peak memory")
    for count, path, known in (
        (10_000, WORK / "tenth.parquet", authors),
        (100_000, texts, authors),
        (100_000, texts, WORK / "index"),
    ):
        seconds, _, driver = watched("screen", path, "--authors", known)
        row(f"{count:,}", known.name, f"{seconds:.1f} s", f"{driver:.2f} GB")


def many_accounts():
    warm_up()
    header("accounts of 1,000 words", "time", "peak memory", "stages")
    seconds, memory, _ = watched("link", crowd.known(100_000))
    row("100,000", f"{seconds:.0f} s", f"{memory:.1f} GB", record(WORK / "job")["seconds"])


def watched(command, *arguments, submit=False):
    """Seconds, and the peak gigabytes of all processes and of the first, sharing shared pages."""
    line = command_line(command, *arguments, "-o", WORK / "job", "--overwrite", submit=submit)
    start, total, first = time.perf_counter(), 0, 0
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        try:
            if process.wait(1):
                raise RuntimeError(" ".join(line))
            return time.perf_counter() - start, total / 1e9, first / 1e9
        except psutil.TimeoutExpired:
            with suppress(psutil.Error):
                sizes = [
                    p.memory_full_info().pss for p in [process, *process.children(recursive=True)]
                ]
                total, first = max(total, sum(sizes)), max(first, sizes[0])
