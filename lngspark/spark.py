"""DataFrame in, DataFrame out, on the caller's session, whose settings are left alone."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.sql import DataFrame

from lngspark.api import Background, make_verifier
from lngspark.errors import InputError
from lngspark.execution.spark.frames import engine_of, fetch, to_frame
from lngspark.execution.spark.inputs import case_batches, record_batches
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import link as linking
from lngspark.pipelines import prepare
from lngspark.pipelines import screen as screening
from lngspark.pipelines import verify as verification
from lngspark.pipelines.job import Input, Job, LibraryJob
from lngspark.pipelines.prepare import Model
from lngspark.pipelines.stages import decisions
from lngspark.reading.places import local_path
from lngspark.reading.records import Record
from lngspark.settings import make_settings

__all__ = ["link", "screen", "verify"]


def screen(
    questioned: DataFrame,
    authors: DataFrame,
    top: int = 10,
    *,
    model: Model | None = None,
    background: DataFrame | None = None,
    **options: Any,
) -> DataFrame:
    """Rank the authors for each questioned text. Other keywords are settings.

    `questioned` has `text` and `doc_id`; without that column, a text's id is `sha2(text, 256)`.
    `authors` has `text`, `author`, and optionally `source`. A questioned row that can't be used
    comes back once, with no rank and with its reason.
    """
    job = LibraryJob(make_settings(top=top, **options), engine_of(questioned))
    texts = _input(job, questioned, "questioned", returned=True)
    listed = _input(job, authors, "authors", needs_authors=True)
    others = None if background is None else _input(job, background, "background")
    found = screening.rank_authors(job, texts, listed, _model(job, model, questioned), others)
    ranked = found.batches.map(lambda tables: tables["results"])
    results = to_frame(ranked, decisions.RESULTS, questioned.sparkSession)
    return results.unionByName(to_frame(found.unranked, decisions.RESULTS, questioned.sparkSession))


def link(
    authors: DataFrame,
    *,
    model: Model | None = None,
    background: DataFrame | None = None,
    **options: Any,
) -> DataFrame:
    """Pairs of accounts, from rows of `author` and `text`. Other keywords are settings."""
    job = LibraryJob(make_settings(**options), engine_of(authors))
    accounts = _input(job, authors, "authors", needs_authors=True)
    others = None if background is None else _input(job, background, "background")
    found = linking.find_links(job, accounts, _model(job, model, authors), others)
    return to_frame(
        job.engine.spread([found.tables["results"]]), linking.RESULTS, authors.sparkSession
    )


def verify(
    problems: DataFrame,
    model: Model | None = None,
    *,
    background: Background | None = None,
    **options: Any,
) -> DataFrame:
    """A verdict for each row of `problem_id`, `known` (a text or an array) and `questioned`.

    PAN's `id` and `pair` columns work too. Other keywords are settings.
    """
    job = LibraryJob(make_settings(**options), engine_of(problems))
    verifier = make_verifier(_model(job, model, problems), background, job.settings)
    given = Input("problems", "`problems`", case_batches(problems, job.engine), returned=True)
    batches = verification.verify_all(prepare.cases(job, given), verifier, job.engine)
    return to_frame(
        batches.map(lambda tables: tables["results"]), verification.RESULTS, problems.sparkSession
    )


def _input(
    job: Job, frame: DataFrame, name: str, needs_authors: bool = False, returned: bool = False
) -> Input[Record]:
    batches = record_batches(frame, name, job.settings, job.engine, needs_authors)
    return Input(name, f"`{name}`", batches, returned)


def _model(job: Job, given: Model | None, frame: DataFrame) -> Verifier | None:
    if not isinstance(given, str) or local_path(given):
        return prepare.model(job, given)
    with TemporaryDirectory(prefix="lngspark-") as folder:
        fetch(given, Path(folder), frame.sparkSession)
        try:
            return prepare.model(job, folder)
        except InputError as error:
            raise InputError(str(error).replace(folder, given)) from None
