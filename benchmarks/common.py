"""Where the data is, how the product is run, and how figures are printed."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
WORK = Path(os.environ.get("LNGSPARK_BENCH_WORK", ROOT / "build/benchmarks"))
WORK.mkdir(parents=True, exist_ok=True)


def corpora():
    folder = os.environ.get("LNGSPARK_CORPORA")
    if not folder:
        sys.exit(
            "The benchmarks need the public corpora: set LNGSPARK_CORPORA (docs/development.md)."
        )
    return Path(folder)


def command_line(command, *arguments, submit=False):
    if submit:
        properties = ["--properties-file", ROOT / "conf/spark-local.conf"]
        start = ["spark-submit", "--master", "local[2]", *properties, ROOT / f"jobs/{command}.py"]
    else:
        start = [sys.executable, "-m", "lngspark", command]
    return [str(part) for part in (*start, *arguments)]


def lngspark(command, *arguments, output=None, submit=False):
    """Run a command as a user would. Returns its output folder, or what it printed."""
    where = ["-o", WORK / output, "--overwrite"] if output else []
    line = command_line(command, *arguments, *where, submit=submit)
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(line)}\n{done.stdout[-2000:]}{done.stderr}")
    return WORK / output if output else done.stdout


def evaluate(out, truth):
    return json.loads(lngspark("evaluate", out, "--truth", truth, "--json"))


def read_problems(folder):
    from lngspark.execution.local import LocalEngine
    from lngspark.pipelines.evaluate import read_truth
    from lngspark.reading.problems import read_cases
    from lngspark.reading.sources import list_tree
    from lngspark.settings import Settings

    truth, cases = read_truth(folder), read_cases(list_tree(folder), Settings(), LocalEngine())
    found = [
        c.problem._replace(same=truth[c.problem_id]) for c in cases.collect("") if c.problem_id
    ]
    return sorted(found, key=lambda problem: problem.problem_id)


def record(folder):
    return json.loads((folder / "run.json").read_text())


def timed(function, *arguments, repeats=1, **options):
    """The shortest time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times), result


def header(*names):
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells):
    shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(shown) + " |", flush=True)
