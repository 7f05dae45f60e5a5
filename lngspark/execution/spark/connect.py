"""The engine on Spark Connect, which has no RDDs and no broadcast: `mapInArrow` over the same
functions. A row is one pickled batch with the number of its partition."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lngspark.execution.engine import Engine, Held, Shards, Shared, one_thread
from lngspark.execution.spark.classic import user_errors

Task = Callable[[int, Iterator[Any]], Iterable[Any]]
ROWS = "part long, item binary"
_SCHEMA = pa.schema([("part", pa.int64()), ("item", pa.binary())])


class ConnectEngine(Engine):
    name = "spark connect"
    largest_share = 48 * 2**20  # It travels inside the plan, whose size the server limits.

    def __init__(self, session: SparkSession) -> None:
        self.session = session

    @property
    def slots(self) -> int:
        """Connect doesn't tell. A session's shuffle partitions are its owner's guess at it."""
        setting = self.session.conf.get("spark.sql.shuffle.partitions") or ""
        return min(int(setting), 16) if setting.isdigit() else 16

    def spread[T](self, items: Sequence[T]) -> Shards[T]:
        return _FrameShards(
            _markers(self.session, len(items)), len(items), lambda number, _: [items[number]]
        )

    def share[T](self, value: T) -> Shared[T]:
        return Held(value)

    def wrap(self, frame: DataFrame) -> Shards[Any]:
        """From a DataFrame of ROWS."""
        return _FrameShards(frame, self.slots, _unchanged)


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
        # A checkpoint, not a cache: it also cuts earlier blocks of profiles out of the plan.
        with user_errors():
            return _FrameShards(self._rows().localCheckpoint(), self.partitions, _unchanged)

    def release(self) -> None:
        """The server frees a checkpoint when the client drops it."""

    def collect(self, stage: str) -> list[T]:
        return list(self.stream())

    def stream(self) -> Iterator[T]:
        with user_errors():
            for row in self._rows().where("item is not null").toLocalIterator():
                yield pickle.loads(row.item)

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
