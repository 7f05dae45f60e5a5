"""lngspark against other stylometry packages, in one process, from raw texts to scores."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import WORK, corpora, header, row, timed
from lngspark.commands.run import Call
from lngspark.commands.screen import screen
from lngspark.settings import Settings


def delta():
    """Reuters C50's test texts against its 50 reporters.

    faststylometry takes deviations over authors, so each author is one text here, for both. The
    texts are plain lower-case words, so that both tools see the same tokens.
    """
    from faststylometry import Corpus, calculate_burrows_delta

    def plain(paths):
        return " ".join(re.findall("[a-z]+", " ".join(path.read_text() for path in paths).lower()))

    known = {p.name: plain(sorted(p.iterdir())) for p in sorted(corpora().glob("c50/C50train/*"))}
    asked = {
        f"{n:04d}": plain([p]) for n, p in enumerate(sorted(corpora().glob("c50/C50test/*/*")))
    }
    out = WORK / "delta"
    paths = WORK / "delta-texts.parquet", WORK / "delta-authors.parquet"
    pq.write_table(pa.table({"doc_id": list(asked), "text": list(asked.values())}), paths[0])
    pq.write_table(pa.table({"author": list(known), "text": list(known.values())}), paths[1])

    def peer():
        train, test = Corpus(), Corpus()
        for corpus, texts in ((train, known), (test, asked)):
            for name, text in texts.items():
                corpus.add_book(name, name, text)
            corpus.tokenise(str.split)
        return calculate_burrows_delta(train, test, vocab_size=150)

    def ours():
        call = Call(Settings(method="delta", master="none", top=len(known)), str(out), True)
        screen(*map(str, paths), None, None, call)

    theirs, table = timed(peer)
    seconds = timed(ours, repeats=3)[0]
    found = (
        pq.read_table(out / "results")
        .to_pandas()
        .pivot(index="author", columns="doc_id", values="score")
    )
    table.columns = [name.split(" - ")[0] for name in table.columns]
    expected = table.loc[found.index, found.columns].to_numpy()
    agree = (np.argsort(expected, axis=0) == np.argsort(-found.to_numpy(), axis=0)).all(axis=0)
    header("lngspark", "faststylometry", "ratio", "texts with the same ranking of all 50")
    row(
        f"{seconds:.2f} s",
        f"{theirs:.2f} s",
        f"{theirs / seconds:.1f}x",
        f"{agree.sum()} of {len(agree)}",
    )
