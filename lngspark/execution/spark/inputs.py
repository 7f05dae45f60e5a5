"""The rows of DataFrames as batches of records and of cases."""

from collections.abc import Iterable, Iterator

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Shards
from lngspark.execution.spark.frames import Rows, find_columns, row_batches
from lngspark.reading.problems import Case, make_case
from lngspark.reading.records import Record
from lngspark.reading.rows import Columns, Row
from lngspark.reading.tables import cell_text, document_columns, row_records
from lngspark.settings import Settings


def record_batches(
    frame: DataFrame, name: str, settings: Settings, engine: Engine, needs_authors: bool = False
) -> Shards[Iterable[Record]]:
    wanted = document_columns(settings, "text_column=")
    found = find_columns(frame, wanted, name)
    if needs_authors and settings.author_column not in found:
        raise InputError(f"`{name}` has no column {settings.author_column!r}: {frame.columns}.")
    return table_rows(frame, found, engine).map(lambda rows: row_records(rows, "", settings, set()))


def table_rows(frame: DataFrame, found: dict[str, Column], engine: Engine) -> Shards[list[Row]]:
    """They have no numbers, so one with no id is named by the digest of its first cell, the text.
    Cells come as bytes, since Spark lets invalid UTF-8 into strings."""
    names, cells = list(found), [own.cast("string").cast("binary") for own in found.values()]
    cells.append(F.sha2(F.coalesce(cells[0], F.lit(b"")), 256))
    frame = frame.select([cell.alias(f"c{number}") for number, cell in enumerate(cells)])

    def rows(batch: Rows) -> list[Row]:
        return [Row(0, dict(zip(names, own, strict=True)), name=digest) for *own, digest in batch]

    return row_batches(frame, engine).map(rows)


def case_batches(frame: DataFrame, engine: Engine) -> Shards[Iterable[Case]]:
    return row_batches(_problem_columns(frame), engine).map(_cases)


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
