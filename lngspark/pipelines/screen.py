"""`screen`: rank the listed authors for every questioned text."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.evidence.searches import RIVALS
from lngspark.execution.engine import Shards, one_thread
from lngspark.methods.screener import FitContext, Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Input, Job, Tables
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import decoys, on_the_list, outputs
from lngspark.pipelines.stages.authors import Authors, CountedAuthors
from lngspark.pipelines.stages.calibrating import calibrate, run_trials
from lngspark.pipelines.stages.decisions import ANSWERS, RESULTS, VOTES, decide, queries
from lngspark.pipelines.stages.gallery import Gallery, gallery_of
from lngspark.pipelines.stages.objections import Range
from lngspark.reading.collection import (
    UNKNOWN_AUTHOR,
    AttributionProblem,
    Prediction,
    attribution_problems,
    without_descriptions,
)
from lngspark.reading.records import Record, rows_of, skipped, with_column, with_reasons
from lngspark.reading.statistics import InputStatistics
from lngspark.reasons import Reason
from lngspark.storage.parts import read_rows

_SCHEMAS = {"results": RESULTS, "votes": VOTES}


class Screening(NamedTuple):
    batches: Shards[Tables]
    """Of `results`, `votes` and `answers`."""
    unranked: Shards[pa.Table]
    """A row of `results` for each questioned text that can't be used, with its reason."""
    record: dict[str, Any]


def screen(
    texts: str, authors: str | None, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    """The command: paths in, a whole output folder out."""
    with running("screen", call, [texts, authors, background], [model], texts) as run:
        given = prepare.model(run, model)
        others = run.input("background", background) if background else None
        if authors:
            listed = run.input("authors", authors)
            screening = rank_authors(run, run.input("texts", texts), listed, given, others)
            run.write(screening.batches, _SCHEMAS, "Screening")
            run.record |= screening.record
        else:
            _screen_collection(run, texts, given, others)
        results = outputs.summarise(run, ["doc_id", "rank"])
    return run, results


def rank_authors(
    job: Job,
    questioned: Input[Record],
    authors: Input[Record],
    model: Verifier | None = None,
    background: Input[Record] | None = None,
) -> Screening:
    """The job, for every shell."""
    listed, screener = prepare.listed_authors(job, authors, model)
    others = prepare.background_authors(job, background, screener)
    check = partial(prepare.skip_tiny, screener=screener)
    texts = partial(prepare.documents, job, questioned, "texts", check)
    return _rank(job, texts, listed, screener, model, others)


def _rank(
    job: Job,
    read_texts: Callable[[prepare.Cut], Shards[pa.Table]],
    authors: Authors,
    screener: Screener,
    model: Verifier | None,
    background: Authors | None,
) -> Screening:
    """Fit a scorer and profile the authors, calibrate on their own texts, search, and decide."""
    settings, engine, names = job.settings, job.engine, authors.names
    others = CountedAuthors(background, screener) if background else None
    with job.stage("screening"):
        given = FitContext(settings, model, others)
        lineup = decoys.lineup(authors, screener, given)
        searched, corpus, context, unnamed = lineup[:4]
        # Reading a file and fitting the scorer take one core, so these three run side by side.
        with one_thread(), ThreadPoolExecutor(2) as beside:
            for own in filter(None, (corpus, context.background)):
                own.sample  # noqa: B018  # Drawn once, before several threads want it.
            trials = beside.submit(run_trials, corpus, screener, context, engine)
            scorer = beside.submit(screener.learn, corpus, context)
            texts = read_texts(prepare.known_texts_copies(job, screener, authors, background))
        gallery = Gallery(
            searched, searched.together(screener), screener, scorer.result(), settings
        )
        calibrator = calibrate(trials.result(), corpus, gallery, engine)
        calibrator = calibrator and lineup.for_the_list(calibrator)
        refit = partial(gallery_of, screener=screener, context=context)
        top, asked = corpus.listed if unnamed else max(settings.top, RIVALS), texts.map(queries)
        rankings = on_the_list.search(asked, searched, gallery, refit, top, len(names) > 1)
        if unnamed:
            rankings = rankings.map(partial(decoys.without, listed=len(names)))
        everyone = engine.share(pa.concat_arrays([names, pa.nulls(unnamed, names.type)]))
        within = Range.of(corpus.drawn, authors, screener, lineup.hindrance or Reason.UNCALIBRATED)
        batches = decide(rankings, calibrator, within, everyone, settings)
    if authors.shingles is None:
        job.note(f"No claims from {Reason.HIDES_COPIES.worded()}.")
    counts = {"authors": len(names), "blocks": gallery.blocks, "calibrated": bool(calibrator)}
    return Screening(batches, texts.map(_unranked), {"counts": counts, "method": screener.method})


def _unranked(documents: pa.Table) -> pa.Table:
    rows = [row | {"decision": "undecided"} for row in skipped(documents).to_pylist()]
    return pa.Table.from_pylist(rows, RESULTS)


def _screen_collection(
    run: Run, location: str, model: Verifier | None, background: Input[Record] | None
) -> None:
    """PAN's attribution problems, each of which lists its own candidates."""
    screener, collection = prepare.screener(run, model), attribution_problems(run.tree(location))
    if not collection:
        raise InputError("Give --authors: a folder with a sub-folder per author, or a table.")
    others = prepare.background_authors(run, background, screener)
    texts: Input[Record] = Input("texts", location, without_descriptions(run.tree(location)))
    tables = prepare.read(run, texts, "texts").map(partial(prepare.skip_tiny, screener=screener))
    tables = tables.keep()
    strays = tables.map(partial(_strays, collection=collection))
    statistics = [prepare.audit(run, texts.name, strays, were_cut=False)]

    def part(documents: Shards[pa.Table], cut: prepare.Cut) -> Shards[pa.Table]:
        documents = cut(documents).keep()
        statistics.append(prepare.audit(run, texts.name, documents, were_cut=True))
        return documents

    for problem in collection:
        known = tables.map(partial(_candidates_texts, problem=problem))
        known = part(known, prepare.each_others_copies(run, screener))
        listed = prepare.as_authors(run, known, screener)
        if not len(listed.names):
            raise InputError(f"{problem.name} in {location} has no usable text by any candidate.")
        asked = tables.map(partial(_below, prefix=f"{problem.name}/{problem.unknown_folder}/"))
        screening = _rank(run, partial(part, asked), listed, screener, model, others)
        run.write(screening.batches, _SCHEMAS | {"answers": ANSWERS}, "Screening")
        run.record |= screening.record
    run.account(texts, InputStatistics.total(statistics))
    _write_predictions(run, collection)


def _strays(documents: pa.Table, collection: list[AttributionProblem]) -> pa.Table:
    folders = {
        (problem.name, folder)
        for problem in collection
        for folder in [problem.unknown_folder, *problem.candidates]
    }
    strays = documents.filter(pa.array([own not in folders for own in _folders(documents)], "bool"))
    return with_reasons(strays, dict.fromkeys(range(len(strays)), Reason.OUTSIDE_COLLECTION))


def _folders(documents: pa.Table) -> list[tuple[str, ...]]:
    """The first two that each is in: its problem's, and its candidate's."""
    return [tuple(doc_id.split("/")[:-1][:2]) for doc_id in documents["doc_id"].to_pylist()]


def _below(documents: pa.Table, prefix: str) -> pa.Table:
    return documents.filter(pc.starts_with(documents["doc_id"], prefix))


def _candidates_texts(documents: pa.Table, problem: AttributionProblem) -> pa.Table:
    candidates: dict[object, str] = {
        (problem.name, folder): folder for folder in problem.candidates
    }
    table = with_column(documents, "author", [candidates.get(own) for own in _folders(documents)])
    table = table.filter(pc.is_valid(table["author"]))
    return with_column(table, "source", pa.nulls(len(table), pa.string()))


def _write_predictions(run: Run, collection: list[AttributionProblem]) -> None:
    ranked, unread = outputs.take_answers(run), read_rows(run.tables.sealed("skipped"))
    for problem in collection:
        prefix = f"{problem.name}/{problem.unknown_folder}/"
        answers = dict.fromkeys(_below(unread, prefix)["doc_id"].to_pylist())
        answers.update(rows_of(_below(ranked, prefix), "doc_id", "author"))
        rows = [
            Prediction(doc_id.removeprefix(prefix), answers[doc_id] or UNKNOWN_AUTHOR)
            for doc_id in sorted(answers)
        ]
        data = msgspec.json.format(msgspec.json.encode(rows))
        (run.folder / f"answers-{problem.name}.json").write_bytes(data)
