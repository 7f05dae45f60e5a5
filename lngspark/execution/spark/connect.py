"""The engine on Spark Connect, which has no RDDs and no broadcast: `mapInArrow` over the same
functions. A row is one pickled batch with the number of its partition."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import pyarrow as pa
from pyspark import SparkFiles, StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lngspark.execution.blocks import filled
from lngspark.execution.engine import Engine, Held, Shards, Shared, one_thread
from lngspark.execution.spark.classic import share_limit, user_errors

Task = Callable[[int, Iterator[Any]], Iterable[Any]]
ROWS = "part long, item binary"
_BYTES_IN_A_PLAN = 2**18
_BYTES_IN_A_RESULT = 40 * 2**20
"""The server holds a query's whole result, several times over, in a heap of 1 GB by default."""
_ON_DISK = StorageLevel.DISK_ONLY
_MOST_SLOTS = 100_000
_SCHEMA = pa.schema([("part", pa.int64()), ("item", pa.binary())])


class ConnectEngine(Engine):
    name = "spark connect"

    def __init__(self, session: SparkSession) -> None:
        self.session, self._sent = session, set[str]()
        result_size = session.conf.get("spark.driver.maxResultSize", None)
        self.largest_share = min(_BYTES_IN_A_RESULT, share_limit(result_size))

    @cached_property
    def slots(self) -> int:
        """Connect doesn't tell, but Spark cuts a range into as many partitions as it has cores."""
        numbers = self.session.range(_MOST_SLOTS).select(F.spark_partition_id().alias("number"))
        last = numbers.select(F.max("number")).first()
        return int(last[0]) + 1 if last else 1

    def spread[T](self, items: Sequence[T]) -> Shards[T]:
        shared = self.share(items)
        return _FrameShards(
            _markers(self.session, len(items)), len(items), lambda number, _: [shared.value[number]]
        )

    def share[T](self, value: T) -> Shared[T]:
        """A plan has a limit on its size, and is sent again with each job. An artifact is not."""
        data = cloudpickle.dumps(value)
        if len(data) <= _BYTES_IN_A_PLAN:
            return Held(value)
        name = f"lngspark-{hashlib.sha256(data).hexdigest()}"
        if name not in self._sent:
            with TemporaryDirectory(prefix="lngspark-") as folder:
                Path(folder, name).write_bytes(data)
                self.session.addArtifact(str(Path(folder, name)), file=True)
            self._sent.add(name)
        return _Artifact(name, value)

    def wrap(self, frame: DataFrame) -> Shards[Any]:
        """From a DataFrame of ROWS."""
        return _FrameShards(frame, self.slots, _unchanged)


class _Artifact[T]:
    """A shared value in a file that the session ships to its executors, and keeps until it ends."""

    def __init__(self, name: str, *held: T) -> None:
        self._name, self._held = name, held

    def __reduce__(self) -> tuple[Any, ...]:
        return _Artifact, (self._name,)

    @property
    def value(self) -> T:
        self._held = self._held or (pickle.loads(Path(SparkFiles.get(self._name)).read_bytes()),)
        return self._held[0]

    def unpersist(self) -> None:
        self._held = ()


class _FrameShards[T](Shards[T]):
    def __init__(self, frame: DataFrame, partitions: int, task: Task) -> None:
        self._frame, self.partitions, self._task = frame, partitions, task

    def map_partitions[U](self, function: Callable[[int, Iterator[T]], Iterable[U]]) -> Shards[U]:
        before = self._task
        return _FrameShards(
            self._frame, self.partitions, lambda n, items: function(n, iter(before(n, items)))
        )

    def shuffle(self, partitions: int) -> Shards[Any]:
        rows = self._rows(keyed=True).unionByName(_markers(self._frame.sparkSession, partitions))
        together = rows.repartition(partitions, "part")
        return _FrameShards(together.sortWithinPartitions("part"), partitions, _unchanged)

    def union(self, other: Shards[T]) -> Shards[T]:
        assert isinstance(other, _FrameShards)
        later = other._rows().withColumn("part", F.col("part") + self.partitions)
        return _FrameShards(
            self._rows().unionByName(later), self.partitions + other.partitions, _unchanged
        )

    def keep(self) -> Shards[T]:
        return _FrameShards(_computed(self._rows()), self.partitions, _unchanged)

    def release(self) -> None:
        """The server frees a checkpoint when the client drops it."""

    def collect(self, stage: str) -> list[T]:
        return _items(self._rows().where("item is not null"))

    def stream(self) -> Iterator[T]:
        """A query for each few items, since the server would not wait for a slow client."""
        rows = self._rows().where("item is not null")
        rows = _computed(rows.withColumn("number", F.monotonically_increasing_id()))
        sizes = sorted(rows.select("number", F.length("item")).collect())
        for some in filled(sizes, itemgetter(1), _BYTES_IN_A_RESULT):
            yield from _items(rows.where(F.col("number").between(some[0][0], some[-1][0])))

    def batches(self, schema: Any) -> DataFrame:
        """Items that are Arrow tables, as one DataFrame of their rows."""
        task = self._task

        def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for _, tables in _run(task, batches):
                yield from (batch for table in tables for batch in table.to_batches())

        return self._frame.mapInArrow(unpack, schema)

    def _rows(self, keyed: bool = False) -> DataFrame:
        task = self._task

        def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for number, items in _run(task, batches):
                if not keyed:
                    yield pa.record_batch([[number], [None]], schema=_SCHEMA)
                yield from (as_row(*item) if keyed else as_row(number, item) for item in items)

        return self._frame.mapInArrow(pack, ROWS)


def _computed(rows: DataFrame) -> DataFrame:
    """A checkpoint, not a cache, which would stay in the caller's session for good."""
    reliable = rows.sparkSession.conf.get("spark.checkpoint.dir", None)
    with user_errors():
        return rows.checkpoint() if reliable else rows.localCheckpoint(storageLevel=_ON_DISK)


def _items(rows: DataFrame) -> list[Any]:
    with user_errors():
        return [pickle.loads(row.item) for row in rows.toLocalIterator()]


def as_row(number: int, item: Any) -> pa.RecordBatch:
    return pa.record_batch([[number], [pickle.dumps(item, 5)]], schema=_SCHEMA)


def unpacked(tables: Shards[pa.Table], schema: Any) -> DataFrame:
    assert isinstance(tables, _FrameShards)
    return tables.batches(schema)


def _markers(session: SparkSession, partitions: int) -> DataFrame:
    """A row with no item for each partition, so that an empty one still runs its task."""
    numbers = session.range(partitions, numPartitions=max(1, partitions))
    return numbers.select(F.col("id").alias("part"), F.lit(None).cast("binary").alias("item"))


def _run(task: Task, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Iterable[Any]]]:
    rows = (
        row
        for batch in batches
        for row in zip(batch["part"].to_pylist(), batch["item"], strict=True)
    )
    with one_thread():
        for number, own in groupby(rows, itemgetter(0)):
            yield number, task(number, (pickle.loads(i.as_buffer()) for _, i in own if i.is_valid))


def _unchanged[T](_: int, items: Iterator[T]) -> Iterator[T]:
    return items
