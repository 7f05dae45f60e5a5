"""Whole screening jobs against their baselines, start-up included, on the synthetic corpus."""

from benchmarks import baselines, synthetic
from benchmarks.common import ROOT, header, lngspark, record, row, timed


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
