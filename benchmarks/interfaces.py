"""Every command through every interface, on inputs that nothing was tuned to."""

import json
import os
import shutil
import subprocess
import sys

import pyarrow.parquet as pq

from benchmarks import synthetic
from benchmarks.common import ROOT, WORK, corpora, header, lngspark, record, row, timed

_ON_A_SESSION = """
from pyspark.sql import SparkSession
from lngspark import spark as lng
session = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
session = session.config("spark.driver.memory", "2g").getOrCreate()
read = session.read
({}).write.mode("overwrite").parquet({!r})
"""


def commands():
    """Short posts, where the tuning used texts of 2 to 3 KB. Start-up is included everywhere."""
    header("command", "input", "command line", "spark-submit", "Python, on a new session")
    for texts, authors in ((500, 100), (150_000, 10_000)):
        asked, known = synthetic.corpus(texts, authors, known_each=6, chars=(300, 1200), seed=1)
        pairs, count = WORK / "pairs/pairs.jsonl", texts // 25
        pairs.parent.mkdir(exist_ok=True)
        posts = pq.read_table(known)["text"][: 2 * count].to_pylist()
        pairs.write_text(
            "".join(
                json.dumps({"id": str(i), "pair": posts[2 * i : 2 * i + 2]}) + "\n"
                for i in range(count)
            )
        )
        frames = {
            name: f"read.parquet({str(path)!r})"
            for name, path in (("asked", asked), ("known", known))
        }
        accounts, model = f"{6 * authors:,} posts by {authors:,}", WORK / "train"
        for command, size, arguments, python in [
            ("ingest", f"{texts:,} posts", [asked], None),
            ("index", accounts, [known], None),
            ("train", accounts, [known], None),
            (
                "verify",
                f"{count:,} pairs",
                [pairs, "--model", model],
                f"lng.verify(read.json({str(pairs)!r}), {str(model)!r})",
            ),
            ("link", accounts, [known], "lng.link({known})".format(**frames)),
            (
                "screen",
                f"{texts:,} against {authors:,}",
                [asked, "--authors", known],
                "lng.screen({asked}, {known})".format(**frames),
            ),
        ]:
            times = [
                timed(lngspark, command, *arguments, output=command, submit=s)[0]
                for s in (False, True)
            ]
            times += [_python(_ON_A_SESSION.format(python, str(WORK / "frame")))] if python else []
            row(command, size, *(f"{seconds:.1f} s" for seconds in times), *[""] * (not python))
        for command, options in (("evaluate", ["--truth", asked]), ("report", [])):
            row(
                command,
                "that screening",
                f"{timed(lngspark, command, WORK / 'screen', *options)[0]:.1f} s",
                "",
                "",
            )


def start_up():
    papers = corpora() / "federalist"
    known, asked = (
        sorted((papers / "known/madison").iterdir())[:5],
        papers / "disputed/paper-51.txt",
    )
    case = "verify", "--known", *known, "--questioned", asked
    model = lngspark("train", papers / "known", output="model")
    read = f"*known, asked = (open(p).read() for p in {list(map(str, [*known, asked]))})"
    call = f"import lngspark; {read}; lngspark.verify(known, asked)"
    base = _python("import numpy, pyarrow, numba", 7)
    header("what", "time", "times the import of NumPy, pyarrow and Numba")
    for name, seconds in [
        ("those imports", base),
        ("import lngspark", _python("import lngspark", 7)),
        ("lngspark --help", timed(lngspark, "--help", repeats=7)[0]),
        ("one case, from Python", _python(call, 5)),
        ("one case", timed(lngspark, *case, repeats=5)[0]),
        ("one case, with its report", timed(lngspark, *case, output="out", repeats=5)[0]),
        ("one case, with a model", timed(lngspark, *case, "--model", model, repeats=5)[0]),
        (
            "one case, with a model and its report",
            timed(lngspark, *case, "--model", model, output="out", repeats=5)[0],
        ),
    ]:
        row(name, f"{seconds:.2f} s", f"{seconds / base:.1f}")


def reading():
    """`ingest`'s own time for ten times the size, and ten times the files."""
    text = "\n".join(text for _, _, text in synthetic.novels())
    header("input", "once", "ten times", "ratio")
    for name, files, chars in (
        ("one file of 5 MB", (1, 1), (5_000_000, 50_000_000)),
        ("5,000 files of 1 KB", (5000, 50_000), (1000, 1000)),
    ):
        times = []
        for count, size in zip(files, chars, strict=True):
            shutil.rmtree(WORK / "files", ignore_errors=True)
            (WORK / "files").mkdir()
            for number in range(count):
                (WORK / f"files/{number}.txt").write_text(text[number * size : (number + 1) * size])
            times.append(
                record(lngspark("ingest", WORK / "files", "--master", "none", output="out"))[
                    "seconds"
                ]["reading"]
            )
        row(name, *(f"{seconds:.2f} s" for seconds in times), f"{times[1] / times[0]:.1f}")


def _python(program, repeats=1):
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    line = [sys.executable, "-c", program]
    return timed(
        subprocess.run,
        line,
        cwd=ROOT,
        env=environment,
        capture_output=True,
        check=True,
        repeats=repeats,
    )[0]
