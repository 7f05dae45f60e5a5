"""The tasks on which `fusion`'s weights are fitted, as counts.

They hold only training sets, `tune` authors, and other questioned books and topics than are
reported for the novelists and CMCC.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import tasks
from benchmarks.common import read_problems
from benchmarks.in_process import as_input, quiet_job
from benchmarks.papers import pan_sets
from lngspark.kernels.counts import offsets_of, stack_tallies
from lngspark.methods.folds import assign_folds
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.parameters import CHUNK_CHARS, DEFAULT_VIEWS, MODEL_VIEWS
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.screener import FusionScreener
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.training import writers_of
from lngspark.pipelines import prepare
from lngspark.pipelines.stages.authors import CountedAuthors
from lngspark.pipelines.stages.passages import IN_ORDER, author_chunks, concat
from lngspark.reading.records import usable

STRANGERS = 8


class Trial(NamedTuple):
    """Counts, ready for any parameters. `truth` is each text's author in a screening, and in a
    verification whether each of `pairs` is by one author."""

    task: str
    reference: Reference
    sampled: np.ndarray
    known: tuple
    asked: tuple
    truth: np.ndarray
    pairs: Pairs | None = None


def all_trials():
    yield screening("bloggers", *tasks.bloggers(split="tune"))
    yield screening("short posts", *tasks.bloggers(1000, "tune", 1000, 150))
    yield screening("tweeters", *tasks.tweeters("tune"))
    sides = list(tasks.early_and_late(2000, 500, "tune").items())
    for size in (30, 150):
        for start in range(0, 900, max(60, size)):
            yield screening(f"{size} bloggers", *tasks.as_rows(dict(sides[start : start + size])))
    articles = tasks.reporters()[0]
    for places in (np.arange(len(articles)) % 50, 49 - np.arange(len(articles)) % 50):
        known, asked = (list(compress(articles, own)) for own in (places < 34, places >= 38))
        yield screening("reporters", known, asked)
    for asked in (0, 1):
        yield screening("novelists", *tasks.novelists((1 - asked, 2), asked, 50, 20))
        yield screening("novelists, little text", *tasks.novelists((1 - asked,), asked, 7, 20))
    for topics in ("MPS", "CMS", "GIP"):
        yield from (screening("genres", *sides) for sides in tasks.genres(topics))
    yield from blogger_pairs()
    for sides in tasks.genres("MPS"):
        yield from pairs_by_fold("pairs across genres", *sides, 3)
    for books in (((0,), 1), ((1,), 0)):
        yield from pairs_by_fold("pairs of novelists", *tasks.novelists(*books, 3, 8), 3)
    for folder in (*pan_sets("pan14/train"), *pan_sets("pan15/train")):
        yield from pan_folds(f"{folder.parts[-3]} {folder.name}", read_problems(folder))


def counted(rows, views=DEFAULT_VIEWS):
    """The authors of these rows, uncut: their sample, and each one's chunks."""
    with quiet_job() as job:
        documents = prepare.documents(
            job, as_input(job, "authors", rows), "authors", most_filings=len(rows)
        )
    return _counted(prepare.as_authors(job, documents, FusionScreener(views, CHUNK_CHARS)), views)


def _counted(authors, views=DEFAULT_VIEWS):
    screener = FusionScreener(views, CHUNK_CHARS)
    table = concat(authors.together(screener).collect("")).sort_by(IN_ORDER)
    tallies, bounds = zip(*author_chunks(table, screener), strict=True)
    chunks = stack_tallies(tallies)[0], offsets_of(np.concatenate(list(map(np.diff, bounds))))
    sample = CountedAuthors(authors, screener).sample
    return screener.reference(sample), sample.numbers, chunks, authors.names.to_pylist()


def numbered(sides, views=DEFAULT_VIEWS):
    """Each list of texts as an author, in this order."""
    rows = [{"author": f"{n:06d}", "text": text} for n, own in enumerate(sides) for text in own]
    return counted(rows, views)[2]


def screening(task, known, asked):
    """As `screen` reads them, without what they copy."""
    with quiet_job() as job:
        authors, screener = prepare.listed_authors(job, as_input(job, "authors", known))
        cut = prepare.known_texts_copies(job, screener, authors)
        texts = prepare.documents(job, as_input(job, "texts", asked), "texts", cut=cut)
    texts = pa.concat_tables(texts.map(usable).collect("")).sort_by("doc_id")
    reference, sampled, chunks, names = _counted(authors)
    writers = pa.array([asked[int(number)]["author"] for number in texts["doc_id"].to_pylist()])
    truth = pc.index_in(writers, authors.names).fill_null(len(names)).to_numpy()
    questioned = numbered([text] for text in texts["text"].to_pylist())
    return Trial(task, reference, sampled, chunks, questioned, truth)


def single_pairs(task, background, known, asked):
    """Each questioned row with its writer's known rows, and with those of a few strangers."""
    *_, profiles, names = counted(known, MODEL_VIEWS)
    own = np.searchsorted(names, [r["author"] for r in asked])[:, None]
    wanted = (own + np.arange(min(len(names), 1 + STRANGERS))) % len(names)
    texts = numbered(([r["text"]] for r in asked), MODEL_VIEWS)
    reference, truth = counted(background, MODEL_VIEWS)[0], (wanted == own).ravel()
    return Trial(task, reference, [], profiles, texts, truth, Pairs.where(wanted))


def blogger_pairs():
    sides, posts = (
        list(tasks.early_and_late(500, 500, "tune").items()),
        tasks.posts("blogs", "tune"),
    )
    others = [{"author": a, "text": text} for a, _ in sides[700:] for text in posts[a]]
    yield single_pairs("pairs", others, *tasks.as_rows(dict(sides[:700])))
    for words in (130, 500):
        sides = list(tasks.early_and_late(words, words, "tune").items())
        for start in range(0, 1250, 250):
            early, late = tasks.as_rows(dict(sides[start : start + 80]))
            tried = tasks.as_rows(dict(sides[start + 80 : start + 250]))
            yield single_pairs(f"pairs of {words} words, few writers", early + late, *tried)


def pairs_by_fold(task, known, asked, folds):
    """The other folds' writers, with their texts of both sides, are each fold's background."""
    names = sorted({r["author"] for r in known})
    for own in (names[fold::folds] for fold in range(folds)):
        others = [r for r in known + asked if r["author"] not in own]
        yield single_pairs(
            task, others, *([r for r in s if r["author"] in own] for s in (known, asked))
        )


def pan_folds(task, problems, folds=5):
    """A fold learns from no text of its problems, and from no writer of them if that leaves any."""
    writer_of, fold_of = writers_of(problems, []), assign_folds(problems, folds)
    for fold in np.unique(fold_of):
        held = list(compress(problems, fold_of == fold))
        own = {text for problem in held for text in problem.texts}
        writers = {writer_of[text] for text in own}
        others = [text for text in writer_of if text not in own]
        strangers = [text for text in others if writer_of[text] not in writers]
        texts = strangers if len(strangers) >= 16 else others
        rows = [{"author": str(writer_of[text]), "text": text} for text in texts]
        reference = counted(rows, MODEL_VIEWS)[0]
        pairs = [(TextPair.of(problem), problem.same) for problem in held]
        pairs, truth = zip(*(own for own in pairs if own[0].fewest_words >= 25), strict=True)
        known = numbered((p.known for p in pairs), MODEL_VIEWS)
        asked = numbered(([p.questioned] for p in pairs), MODEL_VIEWS)
        each = Pairs.where(np.arange(len(pairs))[:, None])
        yield Trial(task, reference, [], known, asked, np.array(truth), each)
