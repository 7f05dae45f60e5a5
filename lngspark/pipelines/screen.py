"""`screen`: rank the listed authors for every questioned text."""

from functools import partial

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.execution.engine import Shards
from lngspark.methods.screener import Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import outputs, screening
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.sampling import anonymous
from lngspark.reading.collection import (
    UNKNOWN_AUTHOR,
    AttributionProblem,
    Prediction,
    attribution_problems,
    without_descriptions,
)
from lngspark.reading.documents import read_documents
from lngspark.reading.records import SKIPPED, rows_of, with_column, with_reasons
from lngspark.storage.parts import read_rows, write_empty

_SCHEMAS = {"results": screening.RESULTS, "votes": screening.VOTES}


def screen(
    texts: str, authors: str | None, model: str | None, background: str | None, call: Call
) -> tuple[Run, pa.Table]:
    with running("screen", call, [texts, authors, background], [model]) as run:
        given = prepare.model(run, model)
        screener = prepare.screener(run, authors, given)
        collection = [] if authors else attribution_problems(run.tree(texts))
        if not authors and not collection:
            raise InputError("Give --authors: a folder with a sub-folder per author, or a table.")
        check = partial(screening.skip_tiny, screener=screener)
        others = None
        if background:
            tables = prepare.documents(run, "background", background, "either", check)
            others = prepare.as_authors(run, tables.map(anonymous), screener)
        if authors:
            listed = prepare.listed_authors(run, authors, screener)
            questioned = prepare.documents(run, "texts", texts, "texts", check)
            _score(run, questioned, listed, screener, given, others)
        else:
            _screen_collection(run, texts, collection, screener, given, others)
        run.record["method"] = screener.method
        results = outputs.summarise(run, ["doc_id", "rank"])
    return run, results


def _score(
    run: Run,
    questioned: Shards[pa.Table],
    authors: Authors,
    screener: Screener,
    model: Verifier | None,
    background: Authors | None,
) -> None:
    with run.stage("screening"):
        batches, figures = screening.screen(
            questioned, authors, screener, run.settings, model, background
        )
    outputs.write_results(run, batches, _SCHEMAS, "Screening")
    run.record["counts"] = figures


def _screen_collection(
    run: Run,
    location: str,
    collection: list[AttributionProblem],
    screener: Screener,
    model: Verifier | None,
    background: Authors | None,
) -> None:
    folders = {
        f"{problem.name}/{folder}"
        for problem in collection
        for folder in [problem.unknown_folder, *problem.candidates]
    }

    def check(table: pa.Table) -> pa.Table:
        places = ("/".join(doc_id.split("/")[:2]) for doc_id in table["doc_id"].to_pylist())
        strays = [row for row, place in enumerate(places) if place not in folders]
        table = with_reasons(table, dict.fromkeys(strays, "in no folder that the collection lists"))
        return screening.skip_tiny(table, screener)

    tree = without_descriptions(run.tree(location))
    tables = read_documents(tree, "texts", run.settings, run.engine).map(check).keep()
    prepare.account_for(run, "texts", location, tables)
    for problem in collection:
        listed = prepare.as_authors(
            run, tables.map(partial(_candidates_texts, problem=problem)), screener
        )
        if not len(listed.names):
            raise InputError(f"{problem.name} in {location} has no usable text by any candidate.")
        questioned = tables.map(partial(_below, prefix=f"{problem.name}/{problem.unknown_folder}/"))
        _score(run, questioned, listed, screener, model, background)
    _write_predictions(run, collection)


def _below(documents: pa.Table, prefix: str) -> pa.Table:
    return documents.filter(pc.starts_with(documents["doc_id"], prefix))


def _candidates_texts(documents: pa.Table, problem: AttributionProblem) -> pa.Table:
    """The folders were read as author/source, but in a collection they are problem/author."""
    table = _below(documents, f"{problem.name}/")
    table = table.filter(pc.is_in(table["source"], pa.array(problem.candidates, pa.string())))
    table = with_column(table, "author", table["source"])
    return with_column(table, "source", pa.nulls(len(table), pa.string()))


def _write_predictions(run: Run, collection: list[AttributionProblem]) -> None:
    results = read_rows(run.folder / "results")
    firsts = results.filter(pc.equal(results["rank"], 1)).sort_by("doc_id")
    write_empty(run.folder, {"skipped": SKIPPED})
    unread = read_rows(run.folder / "skipped")
    for problem in collection:
        prefix = f"{problem.name}/{problem.unknown_folder}/"
        answers = dict.fromkeys(_below(unread, prefix)["doc_id"].to_pylist(), UNKNOWN_AUTHOR)
        for doc_id, author, reason in rows_of(_below(firsts, prefix), "doc_id", "author", "reason"):
            answers[doc_id] = UNKNOWN_AUTHOR if (reason or "").startswith("rejected") else author
        rows = [Prediction(key.removeprefix(prefix), answers[key]) for key in sorted(answers)]
        data = msgspec.json.format(msgspec.json.encode(rows))
        (run.folder / f"answers-{problem.name}.json").write_bytes(data)
