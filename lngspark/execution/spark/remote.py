"""Inputs behind a URI. The driver lists them, and Spark's readers bring them to the tasks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import IO, Any

from pyspark.sql import SparkSession

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.names import NOT_FOR_SPARK, key_in, key_of, spark_name
from lngspark.reading.lake import refuse_part_of_a_table
from lngspark.reading.places import Place
from lngspark.reading.source import Source
from lngspark.reading.sources import WORK_FOLDER, Tree, folder_trouble

_LARGEST_FILE = 2**31 - 1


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
                if file.trouble or not file.size or NOT_FOR_SPARK.search(file.name):
                    data = b"" if file.trouble else self.read_bytes(file)
                    by_driver.append((number, replace(file, data=data)))
                else:
                    by_spark[key_of(file)] = number, file
        files = engine.context.parallelize(by_driver, 1)
        if by_spark:
            shared = engine.share(by_spark)

            def attach(row: Any) -> tuple[int, Source]:
                number, file = shared.value[key_in(row[0])]
                return number, replace(file, data=bytes(row[1]))

            reader = self._session().read.format("binaryFile")
            frame = reader.load([spark_name(file) for _, file in by_spark.values()])
            files = files.union(frame.select("_metadata.file_path", "content").rdd.map(attach))
        return engine.wrap(files).shuffle(len(groups)).map_partitions(lambda _, part: [list(part)])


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
