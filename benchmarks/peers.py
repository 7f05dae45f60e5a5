"""lngspark against other stylometry packages, in one process, from raw texts to scores."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import WORK, corpora, header, lngspark, read_problems, row, timed
from lngspark import load_model, verify
from lngspark.evidence.metrics import auc
from lngspark.kernels.counts import stack_tallies
from lngspark.methods.delta import DeltaScreener
from lngspark.methods.screener import NOBODY, Chunks, FitContext, ProfileShard, Sample
from lngspark.pipelines.run import Call
from lngspark.pipelines.screen import screen
from lngspark.pipelines.stages.passages import runs
from lngspark.settings import Settings


def delta():
    """Reuters C50's test texts against its 50 reporters.

    faststylometry takes deviations over authors, so each author is one text here, for both. The
    texts are reduced to the words that its tokeniser keeps, so that both tools see the same.
    """
    from faststylometry import Corpus, calculate_burrows_delta, tokenise_remove_pronouns_en

    def plain(paths):
        words = re.findall("[a-z]+", " ".join(path.read_text() for path in paths).lower())
        return " ".join(tokenise_remove_pronouns_en(" ".join(words)))

    known = {p.name: plain(sorted(p.iterdir())) for p in sorted(corpora().glob("c50/C50train/*"))}
    asked = {f"{n:04}": plain([p]) for n, p in enumerate(sorted(corpora().glob("c50/C50test/*/*")))}
    paths = WORK / "delta-texts.parquet", WORK / "delta-authors.parquet"
    pq.write_table(pa.table({"doc_id": list(asked), "text": list(asked.values())}), paths[0])
    pq.write_table(pa.table({"author": list(known), "text": list(known.values())}), paths[1])

    def peer():
        train, test = Corpus(), Corpus()
        for corpus, texts in ((train, known), (test, asked)):
            for name, text in texts.items():
                corpus.add_book(name, name, text)
            corpus.tokenise(tokenise_remove_pronouns_en)
        return calculate_burrows_delta(train, test, vocab_size=150, tok_match_pattern=None)

    def method():
        screener = DeltaScreener()
        listed = Sample.of(count_in_runs(list(known.values())), np.arange(len(known)))
        scorer = screener.learn(listed, FitContext(Settings()))
        block = [
            ProfileShard(
                listed.authors,
                scorer.profile([Chunks(listed.tally, np.arange(len(known) + 1))], listed.numbers),
            )
        ]
        search = scorer.begin(np.full(len(asked), NOBODY), len(known), len(known))
        texts = Chunks(count_in_runs(list(asked.values())), np.arange(len(asked) + 1))
        scorer.scan([texts], block, search, range(scorer.passes))
        return scorer.conclude(search).authors

    def count_in_runs(texts):
        spans = runs(np.array([len(text) for text in texts]))
        return stack_tallies([DeltaScreener().count(texts[start:stop]) for start, stop in spans])

    def job():
        screen(*map(str, paths), None, None, Call(Settings(method="delta", master="none"), None))

    theirs, table = timed(peer, repeats=2)
    table.columns = [name.split(" - ")[0] for name in table.columns]
    expected = np.argsort(table.loc[list(known), list(asked)].to_numpy().T, axis=1)
    header("lngspark's part", "lngspark", "faststylometry", "ratio")
    for name, work in (
        ("texts to ranking, one core", method),
        ("the whole job, files to files", job),
    ):
        ours = timed(work, repeats=3)[0]
        row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x")
    agree = (expected == method()).all(axis=1)
    print(f"\nThe order of all 50 authors is the same for {agree.sum():,} of {len(agree):,} texts.")


def impostors():
    """PAN 2014's English essays. Fitting on the training set is outside the clock, for both."""
    from bitig.corpus import Corpus, Document
    from bitig.features import FeatureMatrix, MFWExtractor
    from bitig.forensic import GeneralImpostors

    train, test = (
        read_problems(corpora() / f"pan14/{part}/english-essays") for part in ("train", "test")
    )
    own = {text for problem in test for text in problem.texts}
    pool = sorted({text for problem in train for text in problem.texts} - own)

    def as_corpus(texts):
        return Corpus([Document(str(number), text) for number, text in enumerate(texts)])

    extractor = MFWExtractor(lowercase=True)
    others = extractor.fit_transform(as_corpus(pool))

    def peer():
        for problem in test:
            found = extractor.transform(as_corpus(problem.texts))
            known, asked = (
                FeatureMatrix(found.X[part], found.document_ids[part], found.feature_names, "mfw")
                for part in (slice(-1), slice(-1, None))
            )
            yield (
                GeneralImpostors()
                .verify(questioned=asked, known=known, impostors=others)
                .values["score"]
            )

    folder = lngspark("train", corpora() / "pan14/train/english-essays", output="model")
    model = load_model(folder)

    def ours():
        return (verify(p.known, p.questioned, model=model).score for p in test)

    header("tool", "per problem", "AUC")
    times = []
    for name, work in (("lngspark", ours), ("bitig", peer)):
        seconds, scores = timed(lambda work=work: np.array(list(work())), repeats=3)
        times.append(seconds)
        row(
            name,
            f"{seconds / len(test) * 1000:.1f} ms",
            auc(np.array([p.same for p in test]), scores),
        )
    print(f"\nRatio: {times[1] / times[0]:.1f}x")
