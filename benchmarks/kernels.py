"""The two lng kernels against their baselines, on one core, on 3 KB passages of novels."""

import numpy as np

from benchmarks import baselines
from benchmarks.common import header, row, timed
from benchmarks.synthetic import novels
from lngspark.kernels.cuts import most_frequent
from lngspark.methods.lng.ensemble import Comparer, Ensemble
from lngspark.pipelines.stages.passages import runs
from lngspark.settings import Settings

KNOWN, QUESTIONED = 2000, 500


def main():
    texts = [text[i : i + 3000] for _, _, text in novels() for i in range(9000, 99000, 3000)]
    np.random.default_rng(0).shuffle(texts)
    known, questioned = texts[:KNOWN], texts[KNOWN : KNOWN + QUESTIONED]
    ensemble = Ensemble.of(Settings())

    def profiles():
        for start, stop in runs(np.array([len(text) for text in known])):
            for counts in ensemble.count(known[start:stop]):
                most_frequent(counts, 1000)

    header("work", "lngspark", "baseline", "ratio")
    ours, theirs = (
        timed(profiles, repeats=5)[0],
        timed(baselines.hashed_profiles, known, repeats=2)[0],
    )
    megabytes = sum(map(len, known)) / 1e6
    speeds = (f"{megabytes / seconds:.1f} MB/s" for seconds in (ours, theirs))
    row("profiles, n = 3, 4, 5", *speeds, f"{theirs / ours:.1f}x")

    comparer = Comparer(ensemble, ensemble.total(known), np.float32)
    authors = comparer.as_known(comparer.profile([ensemble.count(known)]))
    asked = comparer.profile([ensemble.count(questioned)])
    ours = timed(comparer.distances, asked, authors, repeats=5)[0]
    left = [baselines.cut_rows(matrix) for matrix in baselines.sparse_profiles(questioned)]
    right = [baselines.cut_rows(matrix).T.tocsr() for matrix in baselines.sparse_profiles(known)]
    theirs = timed(lambda: [a @ b for a, b in zip(left, right, strict=True)], repeats=3)[0]
    speeds = (f"{seconds / KNOWN / QUESTIONED * 1e9:.0f} ns" for seconds in (ours, theirs))
    row("a pair: 15 distances, against 3 dot products", *speeds, f"{theirs / ours:.1f}x")
