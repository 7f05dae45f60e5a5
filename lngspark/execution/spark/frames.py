"""DataFrames to the engine's batches, and back."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards
from lngspark.execution.spark import connect
from lngspark.execution.spark.classic import ClassicEngine, RddShards
from lngspark.execution.spark.names import literal
from lngspark.reading.records import rows_of
from lngspark.reading.rows import Columns

Rows = list[tuple[Any, ...]]
_BATCH_ROWS = 2000
_PIECE_BYTES = 2**20
_TYPES: dict[pa.DataType, tuple[pa.DataType, T.DataType]] = {
    **dict.fromkeys((pa.string(), pa.large_string()), (pa.string(), T.StringType())),
    pa.int32(): (pa.int32(), T.IntegerType()),
    pa.int64(): (pa.int64(), T.LongType()),
    **dict.fromkeys((pa.binary(), pa.large_binary()), (pa.binary(), T.BinaryType())),
    pa.bool_(): (pa.bool_(), T.BooleanType()),
    pa.float64(): (pa.float64(), T.DoubleType()),
}
"""The nearest that Spark has."""


def engine_of(frame: DataFrame) -> Engine:
    if not hasattr(frame.sparkSession, "sparkContext"):
        return connect.ConnectEngine(frame.sparkSession)
    return ClassicEngine(frame.sparkSession.sparkContext)


def fetch(uri: str, folder: Path, session: SparkSession) -> None:
    """Copy a folder's own files, by Spark's reader, which has the session's credentials."""
    try:
        files = session.read.format("binaryFile").load(literal(uri))
        for path, content in files.select("path", "content").collect():
            (folder / path.rpartition("/")[2]).write_bytes(content)
    except AnalysisException as error:
        raise InputError(f"Spark can't read {uri}: {error.getMessage()}") from None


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


def to_frame(tables: Shards[pa.Table], schema: pa.Schema, session: SparkSession) -> DataFrame:
    """Pieces of tables go as Arrow's bytes, so that no row becomes a Python object."""
    plain, fields = zip(*(_for_spark(own) for own in schema.types), strict=True)
    row = T.StructType(list(map(T.StructField, schema.names, fields, strict=True)))
    sent = pa.schema(zip(schema.names, plain, strict=True))
    tables = tables.map(lambda table: table.cast(sent, safe=False))
    if not isinstance(tables, RddShards):
        return connect.unpacked(tables, row)

    def unpack(pieces: pa.Array) -> pa.Array:
        batches = [pa.ipc.read_record_batch(piece.as_buffer(), sent) for piece in pieces]
        rows = pa.concat_batches(batches).to_struct_array()
        return pa.ListArray.from_arrays([0, *accumulate(map(len, batches))], rows)

    frame = session.createDataFrame(tables.rdd.flatMap(_pieces), "piece binary", verifySchema=False)
    # Unlike `mapInArrow`, this needs no pandas.
    unpacked = F.arrow_udf(unpack, T.ArrayType(row))  # type: ignore[attr-defined]
    return frame.select(F.inline(unpacked("piece")))


def _for_spark(kind: pa.DataType) -> tuple[pa.DataType, T.DataType]:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        plain, own = _for_spark(kind.value_type)
        return pa.list_(plain), T.ArrayType(own)
    return _TYPES[kind]


def _pieces(table: pa.Table) -> Iterator[tuple[bytes]]:
    for batch in table.to_batches(1 + len(table) * _PIECE_BYTES // max(1, table.nbytes)):
        yield (batch.serialize().to_pybytes(),)


def _pickled(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield connect.as_row(0, list(rows_of(batch, *batch.schema.names)))


def _batched(rows: Iterable[Any]) -> Iterator[Rows]:
    waiting = iter(rows)
    return iter(lambda: list(map(tuple, islice(waiting, _BATCH_ROWS))), [])
