"""Inputs behind a URI. The driver lists them, and Spark's readers bring them to the tasks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched, groupby
from operator import itemgetter
from typing import IO, Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards, Shared
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.frames import literal
from lngspark.reading.lake import refuse_part_of_a_table
from lngspark.reading.places import Place
from lngspark.reading.rows import Columns, StoredColumns
from lngspark.reading.source import Source
from lngspark.reading.sources import WORK_FOLDER, TableRows, Tree, folder_trouble

_LARGEST_FILE = 2**31 - 1
# Spark's readers drop these without a word, or fail on them.
_NOT_FOR_SPARK = re.compile(r"(^|/)[_.][^/]*$|:|\._COPYING_$")
_ROWS_AT_ONCE = 512
_TYPES: dict[pa.DataType, T.DataType] = {
    **dict.fromkeys((pa.string(), pa.large_string(), pa.string_view()), T.StringType()),
    **dict.fromkeys((pa.binary(), pa.large_binary()), T.BinaryType()),
    **dict.fromkeys((pa.int8(), pa.int16(), pa.int32(), pa.int64()), T.LongType()),
    pa.float64(): T.DoubleType(),
}
"""The columns whose cells Spark and Arrow give alike."""


class RemoteTree(Tree):
    def __init__(
        self,
        root: Place,
        pattern: str | None,
        place: Callable[[str], Place],
        session: Callable[[], SparkSession],
    ) -> None:
        self._root, self._place, self._session = root, place, session
        is_file = not root.is_dir()
        if not is_file:
            refuse_part_of_a_table(root)
        files = [_source(root.name, root)] if is_file else list(_walk(root, ""))
        super().__init__(str(root), files, is_file, pattern)

    def beside(self, name: str) -> Source | None:
        if not self.is_file:
            return self.find(name)
        return _source(name, place) if (place := self._root.parent / name).exists() else None

    def open(self, source: Source) -> IO[bytes]:
        if source.trouble:
            raise Unreadable(source.trouble)
        try:
            return self._place(source.location).open("rb")
        except OSError as error:
            raise Unreadable(f"can't be opened: {error.strerror}") from None

    def spread(self, groups: Sequence[list[Source]], engine: Engine) -> Shards[list[Source]]:
        assert isinstance(engine, ClassicEngine)
        by_spark, by_driver = {}, []
        for number, group in enumerate(groups):
            for file in group:
                if file.size > _LARGEST_FILE:
                    file = replace(file, trouble="larger than the limit of 2 GB behind a URI")
                if file.trouble or not file.size or _NOT_FOR_SPARK.search(file.name):
                    data = b"" if file.trouble else self.read_bytes(file)
                    by_driver.append((number, replace(file, data=data)))
                else:
                    by_spark[_path_of(file.location)] = number, file
        files = engine.context.parallelize(by_driver, 1)
        if by_spark:
            shared = engine.share(by_spark)

            def attach(row: Any) -> tuple[int, Source]:
                number, file = shared.value[_decoded_path(row[0])]
                return number, replace(file, data=bytes(row[1]))

            reader = self._session().read.format("binaryFile")
            frame = reader.load([literal(file.location) for _, file in by_spark.values()])
            files = files.union(frame.select("_metadata.file_path", "content").rdd.map(attach))
        return engine.wrap(files).shuffle(len(groups)).map_partitions(lambda _, part: [list(part)])

    def tables(self, columns: Columns, engine: Engine) -> tuple[list[TableRows], list[Source]]:
        """Parquet files are split among tasks, and only the wanted columns are fetched."""
        assert isinstance(engine, ClassicEngine)
        alike, others = defaultdict(list), []
        for file in self.files:
            if found := self._for_spark(file, columns):
                alike[found[0]].append((file, found[1]))
            else:
                others.append(file)
        tables: list[TableRows] = []
        for schema, own in alike.items():
            shared = engine.share({_path_of(entry[0].location): entry for entry in own})
            frame = self._cells([file for file, _ in own], T.StructType(list(schema)))
            tables.append(engine.wrap(frame.rdd.mapPartitions(partial(_rows, files=shared))))
        return tables, others

    def _for_spark(
        self, file: Source, columns: Columns
    ) -> tuple[tuple[T.StructField, ...], StoredColumns] | None:
        """A file that has anything wrong with it is left to the reader that can say what."""
        if not file.name.lower().endswith(".parquet") or _NOT_FOR_SPARK.search(file.name):
            return None
        try:
            with self.open(file) as stream:
                metadata = pq.read_metadata(stream)
            schema = metadata.schema.to_arrow_schema()
            stored = StoredColumns.of(schema.names, columns, file.logged)
        except pa.ArrowException, OSError, Unreadable:
            return None
        kinds = [schema.field(name).type for name in stored.read]
        kinds = [own.value_type if pa.types.is_dictionary(own) else own for own in kinds]
        if not metadata.num_rows or not _TYPES.keys() >= set(kinds):
            return None
        fields = zip(stored.read, kinds, strict=True)
        return tuple(T.StructField(name, _TYPES[kind]) for name, kind in fields), stored

    def _cells(self, files: list[Source], schema: T.StructType) -> DataFrame:
        """Strings come as bytes, since Spark lets invalid UTF-8 into them."""
        frame = (
            self._session().read.schema(schema).parquet(*(literal(own.location) for own in files))
        )
        cells = (F.col(f"`{field.name.replace('`', '``')}`") for field in schema)
        return frame.select(
            "_metadata.file_path",
            "_metadata.row_index",
            *(
                cell.cast("binary") if field.dataType == T.StringType() else cell
                for cell, field in zip(cells, schema, strict=True)
            ),
        )


def _rows(
    found: Iterable[Any], files: Shared[dict[str, tuple[Source, StoredColumns]]]
) -> Iterator[Any]:
    for uri, rows in groupby(found, itemgetter(0)):
        file, stored = files.value[_decoded_path(uri)]
        for batch in batched(rows, _ROWS_AT_ONCE, strict=False):
            yield file, list(stored.rows((row[1], row[2:]) for row in batch))


def _path_of(location: str) -> str:
    """Spark may spell the scheme and the authority another way."""
    return re.sub(r"^[^/]*(//[^/]*)?", "", location)


def _decoded_path(uri: str) -> str:
    return unquote(urlsplit(uri).path)


def list_remote_tree(
    root: Place,
    pattern: str | None,
    place: Callable[[str], Place],
    session: Callable[[], SparkSession],
) -> Tree:
    try:
        if not root.exists():
            raise InputError(f"{root} does not exist.")
        return RemoteTree(root, pattern, place, session)
    except OSError as error:
        raise InputError(f"Spark can't read {root}: {error.strerror}") from None


def _walk(folder: Place, prefix: str) -> Iterator[Source]:
    entries = {entry.name: entry for entry in folder.iterdir()}
    if prefix and entries and (trouble := folder_trouble(folder, entries)):
        yield Source(prefix, str(folder), 0, trouble)
        return
    for name, entry in entries.items():
        if not entry.is_dir():
            yield _source(prefix + name, entry)
        elif name != WORK_FOLDER:
            yield from _walk(entry, f"{prefix}{name}/")


def _source(name: str, place: Place) -> Source:
    return Source(name, str(place), place.stat().st_size)
