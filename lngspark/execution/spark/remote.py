"""Inputs behind a URI, read through Spark's own file systems and credentials."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
lazy from urllib.parse import unquote, urlsplit

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.sql import SparkSession

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Shards
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.reading.sources import Source, Tree

_LARGEST_FILE = 2**31 - 1
# Spark's `binaryFile` drops these without a word, or takes them for patterns.
_NOT_FOR_SPARK = re.compile(r"(^|/)[_.]|[:*?\[\]{}\\]|\._COPYING_$")


class RemoteTree(Tree):
    def __init__(self, uri: str, files: list[Source], is_file: bool, context: SparkContext) -> None:
        super().__init__(uri, files, is_file)
        self._context = context

    def beside(self, name: str) -> Source | None:
        if not self.is_file:
            return self.find(name)
        system, path = _locate(f"{self.root.rpartition('/')[0]}/{name}", self._context)
        return _source(name, system.getFileStatus(path)) if system.exists(path) else None

    def read_bytes(self, source: Source, most: int = -1) -> bytes:
        system, path = _locate(source.location, self._context)
        stream = system.open(path)
        try:
            return bytes(stream.readAllBytes() if most < 0 else stream.readNBytes(most))
        finally:
            stream.close()

    def spread(self, groups: Sequence[list[Source]], engine: Engine) -> Shards[list[Source]]:
        assert isinstance(engine, ClassicEngine)
        by_spark, by_driver = {}, []
        for number, group in enumerate(groups):
            for file in group:
                if file.trouble or not file.size or _NOT_FOR_SPARK.search(file.name):
                    data = b"" if file.trouble else self.read_bytes(file)
                    by_driver.append((number, replace(file, data=data)))
                else:
                    by_spark[file.location] = number, file
        files = self._context.parallelize(by_driver, 1)
        if by_spark:
            files = files.union(_contents(by_spark, self._context))
        return engine.wrap(files).shuffle(len(groups)).map_partitions(lambda _, part: [list(part)])


def list_remote_tree(uri: str, context: SparkContext) -> Tree:
    try:
        system, path = _locate(uri, context)
        if not system.exists(path):
            raise InputError(f"{uri} does not exist.")
        root = system.getFileStatus(path)
        if root.isFile():
            return RemoteTree(uri, [_source(path.getName(), root)], True, context)
        return RemoteTree(uri, list(_walk(system, root.getPath(), "")), False, context)
    except Py4JJavaError as error:
        raise InputError(f"Spark can't read {uri}: {error.java_exception.getMessage()}") from None


def _contents(wanted: dict[str, tuple[int, Source]], context: SparkContext) -> Any:
    # Spark reports a path as an encoded URI, and may spell its authority another way.
    shared = context.broadcast(
        {re.sub(r"^[^/]*(//[^/]*)?", "", location): entry for location, entry in wanted.items()}
    )

    def attach(row: Any) -> tuple[int, Source]:
        number, file = shared.value[unquote(urlsplit(row.path).path)]
        return number, replace(file, data=bytes(row.content))

    frame = SparkSession(context).read.format("binaryFile").load(list(wanted))
    return frame.select("path", "content").rdd.map(attach)


def _locate(uri: str, context: Any) -> tuple[Any, Any]:
    path = context._jvm.org.apache.hadoop.fs.Path(uri)
    return path.getFileSystem(context._jsc.hadoopConfiguration()), path


def _walk(system: Any, folder: Any, prefix: str) -> Iterator[Source]:
    for status in system.listStatus(folder):
        name = prefix + status.getPath().getName()
        if status.isDirectory():
            yield from _walk(system, status.getPath(), f"{name}/")
        else:
            yield _source(name, status)


def _source(name: str, status: Any) -> Source:
    size = status.getLen()
    trouble = (
        "larger than the limit of 2 GB for a file behind a URI" if size > _LARGEST_FILE else None
    )
    return Source(name, status.getPath().toString(), size, trouble)
