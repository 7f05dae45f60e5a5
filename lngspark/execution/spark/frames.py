"""DataFrames to the engine's batches, and back."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.classic.dataframe import DataFrame as ClassicFrame
from pyspark.sql.pandas.types import from_arrow_schema

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards
from lngspark.execution.spark import connect
from lngspark.execution.spark.classic import ClassicEngine, RddShards
from lngspark.reading.records import rows_of
from lngspark.reading.rows import Columns

Rows = list[tuple[Any, ...]]
_BATCH_ROWS = 2000


def engine_of(frame: DataFrame) -> Engine:
    if not isinstance(frame, ClassicFrame):
        return connect.ConnectEngine(frame.sparkSession)
    return ClassicEngine(frame.sparkSession.sparkContext)


def find_columns(frame: DataFrame, columns: Columns, name: str) -> dict[str, Column]:
    try:
        places = columns.locate(frame.columns)
    except Unreadable as error:
        raise InputError(f"In `{name}`, {error}.") from None
    quoted = {key: frame.columns[place].replace("`", "``") for key, place in places.items()}
    return {key: F.col(f"`{column}`") for key, column in quoted.items()}


def row_batches(frame: DataFrame, engine: Engine) -> Shards[Rows]:
    if isinstance(engine, connect.ConnectEngine):
        return engine.wrap(frame.mapInArrow(_pickled, connect.ROWS))
    assert isinstance(engine, ClassicEngine)
    return engine.wrap(frame.rdd.mapPartitions(_batched))


def to_frame(tables: Shards[pa.Table], schema: pa.Schema, like: DataFrame) -> DataFrame:
    if not isinstance(tables, RddShards):
        return connect.unpacked(tables, from_arrow_schema(schema))
    rows = tables.rdd.flatMap(lambda table: rows_of(table, *schema.names))
    return like.sparkSession.createDataFrame(rows, from_arrow_schema(schema), verifySchema=False)


def _pickled(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield connect.as_row(0, list(rows_of(batch, *batch.schema.names)))


def _batched(rows: Iterable[Any]) -> Iterator[Rows]:
    waiting = iter(rows)
    return iter(lambda: list(map(tuple, islice(waiting, _BATCH_ROWS))), [])
