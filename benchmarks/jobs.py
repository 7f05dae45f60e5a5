"""Whole screening jobs on the synthetic corpus, start-up included."""

import subprocess
import time
from contextlib import suppress

import psutil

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


def millions():
    """With default flags, so the route follows this machine's memory."""
    texts, authors = crowd.questioned(2_000_000, 100_000), crowd.known(100_000)
    warm_up()
    header(
        "posts against 100,000 authors", "route", "time", "peak memory", "the driver's", "stages"
    )
    seconds, *peaks = watched("screen", texts, "--authors", authors)
    run, peaks = record(WORK / "job"), (f"{own:.1f} GB" for own in peaks)
    row(
        f"{run['counts']['results'] // 10:,}",
        run["route"],
        f"{seconds:.0f} s",
        *peaks,
        run["seconds"],
    )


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
