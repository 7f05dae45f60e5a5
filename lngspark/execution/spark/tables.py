"""Tables by Spark's readers, which split a large file among tasks and fetch only wanted columns.

The driver looks at each file's footer or first lines. One that has anything wrong there, or that
Spark would read in another way than the process does, is left to the reader that every route has.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import batched, groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
lazy from pyarrow.orc import ORCFile

from lngspark.errors import Unreadable
from lngspark.execution.engine import PARTITION_BYTES, Shared
from lngspark.execution.spark.blocks import ROWS_AT_ONCE, Block, in_blocks, numbered
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.lines import read_lines, splits_by_lines
from lngspark.execution.spark.names import NOT_FOR_SPARK, key_in, key_of, spark_name
from lngspark.reading.files import LINE_TABLES, open_lines, reason_for, suffix_of
from lngspark.reading.rows import Columns, Row, StoredColumns, open_parquet
from lngspark.reading.source import Source
from lngspark.reading.sources import TableRows, Tree

LEAST_BYTES_TO_SPLIT = PARTITION_BYTES // 4
"""Of CSV or JSON Lines. A smaller file is one task's."""
_TYPES: dict[pa.DataType, T.DataType] = {
    **dict.fromkeys((pa.string(), pa.large_string(), pa.string_view()), T.StringType()),
    **dict.fromkeys((pa.binary(), pa.large_binary()), T.BinaryType()),
    **dict.fromkeys((pa.int8(), pa.int16(), pa.int32(), pa.int64()), T.LongType()),
    pa.float64(): T.DoubleType(),
}
"""The columns whose cells Spark and Arrow give alike."""
type _Files = dict[str, tuple[Source, StoredColumns]]


def read_tables(
    tree: Tree,
    columns: Columns,
    encoding: str | None,
    engine: ClassicEngine,
    session: Callable[[], SparkSession],
) -> tuple[list[TableRows], list[Source]]:
    """Their rows, and the files that are left."""
    alike: dict[tuple[str, tuple[T.StructField, ...]], _Files] = defaultdict(dict)
    texts, troubles = {}, {}
    for file in tree.files:
        kind, key = suffix_of(file.name), key_of(file)
        if NOT_FOR_SPARK.search(key) or file.name.lower().endswith(".gz"):
            continue
        if kind in (".parquet", ".orc"):
            with suppress(pa.ArrowException, OSError, Unreadable):
                if found := _typed(tree, file, columns):
                    alike[kind[1:], found[0]][key] = file, found[1]
        elif kind in LINE_TABLES and file.size >= LEAST_BYTES_TO_SPLIT:
            try:
                with tree.open(file) as stream:
                    table, lines = open_lines(stream, file.name, columns, encoding)
                    if next(table.rows(lines, table.above), None) and splits_by_lines(table):
                        texts[key] = file, table
            except Exception as error:
                troubles[file.name] = reason_for(error)
    tables = [_read_typed(*kind, files, engine, session()) for kind, files in alike.items()]
    taken = {file.name for files in alike.values() for file, _ in files.values()}
    if texts:
        rows, names = read_lines(texts, engine, session())
        tables, taken = [*tables, *filter(None, [rows])], taken | names
    left = (file for file in tree.pieces if file.name not in taken)
    return tables, [replace(file, trouble=troubles.get(file.name, file.trouble)) for file in left]


def _typed(
    tree: Tree, file: Source, columns: Columns
) -> tuple[tuple[T.StructField, ...], StoredColumns] | None:
    with tree.open(file) as stream:
        if suffix_of(file.name) == ".orc":
            stripes = ORCFile(stream)
            schema, rows = stripes.schema, stripes.nrows
        else:
            groups = open_parquet(stream)
            schema, rows = groups.schema_arrow, groups.metadata.num_rows
    stored = StoredColumns.of(schema.names, columns, file.logged)
    kinds = [schema.field(name).type for name in stored.read]
    kinds = [own.value_type if pa.types.is_dictionary(own) else own for own in kinds]
    if not rows or not _TYPES.keys() >= set(kinds):
        return None
    fields = zip(stored.read, kinds, strict=True)
    return tuple(T.StructField(name, _TYPES[kind]) for name, kind in fields), stored


def _read_typed(
    kind: str,
    fields: tuple[T.StructField, ...],
    files: _Files,
    engine: ClassicEngine,
    session: SparkSession,
) -> TableRows:
    """Strings come as bytes, since Spark lets invalid UTF-8 into them."""
    reader = session.read.format(kind).schema(T.StructType(list(fields)))
    reader = reader.option("parquet.page.verify-checksum.enabled", True)
    frame, shared = reader.load([spark_name(own) for own, _ in files.values()]), engine.share(files)
    cells = [
        F.col(f"`{field.name.replace('`', '``')}`").cast(
            T.BinaryType() if field.dataType == T.StringType() else field.dataType
        )
        for field in fields
    ]
    if kind == "parquet":  # Only there does Spark know a row's place in its file.
        rows = frame.select("_metadata.file_path", "_metadata.row_index", *cells).rdd
        return engine.wrap(rows.mapPartitions(partial(_indexed_rows, files=shared)))

    def rows_of(block: Block, found: Iterator[Any]) -> Iterator[Row]:
        return shared.value[block.key][1].rows(enumerate(found))

    return numbered(in_blocks(frame, cells, engine), rows_of, lambda key: shared.value[key][0])


def _indexed_rows(found: Any, files: Shared[_Files]) -> Iterator[tuple[Source, list[Row]]]:
    for uri, rows in groupby(found, itemgetter(0)):
        file, stored = files.value[key_in(uri)]
        for batch in batched(rows, ROWS_AT_ONCE, strict=False):
            yield file, list(stored.rows((row[1], row[2:]) for row in batch))
