"""One DataFrame function per job."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from lngspark.api import Background, Model, make_verifier
from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Shards
from lngspark.execution.spark.frames import Rows, engine_of, find_columns, row_batches, to_frame
from lngspark.methods import screener_type
from lngspark.methods.screener import Screener
from lngspark.pipelines.stages import linking, screening, verification
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.passages import cut_passages
from lngspark.pipelines.stages.repeats import drop_repeats
from lngspark.pipelines.stages.sampling import anonymous
from lngspark.reading.documents import Role, settle_ids
from lngspark.reading.problems import Case, make_case, settle_cases
from lngspark.reading.records import Record, document_tables, skipped
from lngspark.reading.rows import Columns
from lngspark.reading.statistics import InputStatistics
from lngspark.reading.tables import cell_name, cell_text, document_columns
from lngspark.settings import Settings, make_settings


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
    settings, engine = make_settings(top=top, **options), engine_of(questioned)
    given = None if model is None else make_verifier(model, None, settings)
    screener = screener_type(given.method if given else settings.method).of(settings, given)
    listed = _authors(authors, "authors", screener, settings, engine)
    others = None
    if background is not None:
        others = _authors(background, "background", screener, settings, engine)
    texts = _documents(questioned, "questioned", "texts", screener, settings, engine)
    batches = screening.screen(texts, listed, screener, settings, given, others).batches
    results = to_frame(batches.map(lambda tables: tables["results"]), screening.RESULTS, questioned)
    return results.unionByName(to_frame(texts.map(_unranked), screening.RESULTS, questioned))


def link(authors: DataFrame, **options: Any) -> DataFrame:
    """Pairs of accounts, from rows of `author` and `text`. Keywords are settings."""
    settings, engine = make_settings(**options), engine_of(authors)
    screener = screener_type(settings.method).of(settings, None)
    accounts = _authors(authors, "authors", screener, settings, engine, keep_shared=False)
    results = linking.link(accounts, screener, settings)["results"]
    return to_frame(engine.spread([results]), linking.RESULTS, authors)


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
    settings, engine = make_settings(**options), engine_of(problems)
    verifier = make_verifier(model, background, settings)
    batches = row_batches(_problem_columns(problems), engine)
    cases = settle_cases(batches.flat_map(_cases), _partitions(batches, settings, engine))
    tables = verification.verify(cases, verifier, engine)
    return to_frame(tables.map(lambda batch: batch["results"]), verification.RESULTS, problems)


def _documents(
    frame: DataFrame, name: str, role: Role, screener: Screener, settings: Settings, engine: Engine
) -> Shards[pa.Table]:
    wanted = document_columns(settings)
    found = find_columns(frame, wanted, name)
    if role == "authors" and settings.author_column not in found:
        raise InputError(f"`{name}` has no column {settings.author_column!r}: {frame.columns}.")
    # As bytes, since Spark lets invalid UTF-8 into strings.
    cells = [found.get(key, F.lit(None)).cast("string").cast("binary") for key in wanted.names]
    cells.append(F.sha2(F.coalesce(cells[0], F.lit(b"")), 256))
    batches = row_batches(frame.select([c.alias(f"c{i}") for i, c in enumerate(cells)]), engine)
    tables = batches.flat_map(lambda rows: document_tables(_records(rows), settings.language))
    tables = settle_ids(tables, role, _partitions(batches, settings, engine))
    return tables.map(partial(screening.skip_tiny, screener=screener)).keep()


def _authors(
    frame: DataFrame,
    name: str,
    screener: Screener,
    settings: Settings,
    engine: Engine,
    keep_shared: bool = True,
) -> Authors:
    role: Role = "authors" if name == "authors" else "either"
    documents = _documents(frame, name, role, screener, settings, engine).map(anonymous)
    documents, shared = drop_repeats(documents, engine, keep_shared)
    ledger = documents.map(InputStatistics.of_documents).reduce(InputStatistics.total, "Reading")
    ledger.require_something(f"`{name}`", "texts with authors")
    ledger.skip((text.filings[0][1], "filed under several authors") for text in shared)
    ledger.warn(f"`{name}`")
    return Authors(
        documents.map(partial(cut_passages, chars=screener.passage_chars)).keep(), engine
    )


def _partitions(batches: Shards[Rows], settings: Settings, engine: Engine) -> int:
    return settings.partitions or max(batches.partitions, engine.slots)


def _records(rows: Rows) -> Iterator[Record]:
    for text, doc_id, author, source, digest in rows:
        given = cell_name(doc_id)
        filing = cell_name(author), cell_name(source)
        yield Record(given or digest, cell_text(text), *filing, numbered=given is None)


def _unranked(documents: pa.Table) -> pa.Table:
    rows = [row | {"decision": "undecided"} for row in skipped(documents).to_pylist()]
    return pa.Table.from_pylist(rows, screening.RESULTS)


def _problem_columns(frame: DataFrame) -> DataFrame:
    if "pair" in frame.columns and "id" in frame.columns:
        first, second = F.get("pair", 0).alias("known"), F.get("pair", 1).alias("questioned")
        frame = frame.select(F.col("id").alias("problem_id"), first, second)
    names = ("questioned", "known", "problem_id")
    found = find_columns(frame, Columns(names), "problems")
    if len(found) < len(names):
        raise InputError(
            f"`problems` needs the columns {', '.join(names)}; it has {frame.columns}."
        )
    known = found["known"]
    if not isinstance(frame.select(known).schema[0].dataType, ArrayType):
        known = F.array(known)
    return frame.select(
        F.coalesce(found["problem_id"].cast("string"), F.lit("(no id)")).alias("problem_id"),
        known.cast("array<binary>").alias("known"),
        found["questioned"].cast("binary").alias("questioned"),
    )


def _cases(rows: Rows) -> Iterator[Case]:
    for problem_id, known, questioned in rows:
        records = [Record(f"known {i}", cell_text(text)) for i, text in enumerate(known or [], 1)]
        yield make_case(
            problem_id or "(no id)", records, [Record("questioned", cell_text(questioned))]
        )
