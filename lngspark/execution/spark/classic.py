"""The engine on a classic Spark session: `mapPartitions` and broadcast."""

import gc
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import RDD, SparkContext, StorageLevel
from pyspark.errors import PySparkException

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Progress, Shards, Shared, one_thread, silent

_POLL_SECONDS = 0.5


class ClassicEngine(Engine):
    def __init__(self, context: SparkContext, progress: Progress = silent) -> None:
        self.context, self.progress = context, progress
        self.name = f"spark {context.master}"
        self.largest_share = share_limit(context.getConf().get("spark.driver.maxResultSize"))

    @property
    def slots(self) -> int:
        return self.context.defaultParallelism

    def spread[T](self, items: Sequence[T]) -> Shards[T]:
        return self.wrap(self.context.parallelize(items, max(1, len(items))))

    def share[T](self, value: T) -> Shared[T]:
        return self.context.broadcast(value)

    def wrap[T](self, rdd: RDD[T]) -> RddShards[T]:
        return RddShards(self, rdd, rdd.getNumPartitions())

    @contextmanager
    def watched(self, stage: str) -> Iterator[None]:
        done = threading.Event()

        def watch() -> None:
            tracker = self.context.statusTracker()
            while not done.wait(_POLL_SECONDS):
                for info in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())):
                    self.progress(stage, info.numCompletedTasks, info.numTasks)

        watcher = threading.Thread(target=watch, daemon=True)
        if self.progress is not silent:
            watcher.start()
        try:
            with user_errors():
                yield
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()


class RddShards[T](Shards[T]):
    def __init__(self, engine: ClassicEngine, rdd: RDD[T], partitions: int) -> None:
        self._engine, self.rdd, self.partitions = engine, rdd, partitions

    def map_partitions[U](self, function: Callable[[int, Iterator[T]], Iterable[U]]) -> Shards[U]:
        def task(number: int, items: Iterable[T]) -> Iterable[U]:
            with one_thread():
                _spare_the_collector()
                yield from function(number, iter(items))

        return RddShards(self._engine, self.rdd.mapPartitionsWithIndex(task), self.partitions)

    def shuffle(self, partitions: int) -> Shards[Any]:
        pairs: RDD[Any] = self.rdd
        return RddShards(self._engine, pairs.partitionBy(partitions, int).values(), partitions)

    def union(self, other: Shards[T]) -> Shards[T]:
        assert isinstance(other, RddShards)
        # Mapping drops the partitioner, with which Spark would merge partitions of equal number.
        both = self.rdd.map(lambda item: item).union(other.rdd.map(lambda item: item))
        return RddShards(self._engine, both, self.partitions + other.partitions)

    def keep(self) -> Shards[T]:
        # On disk, the operating system's cache holds it, and the JVM's heap stays small.
        return RddShards(self._engine, self.rdd.persist(StorageLevel.DISK_ONLY), self.partitions)

    def release(self) -> None:
        self.rdd.unpersist()

    def collect(self, stage: str) -> list[T]:
        with self._engine.watched(stage):
            return self.rdd.collect()

    def stream(self) -> Iterator[T]:
        with user_errors():
            yield from self.rdd.toLocalIterator()


def share_limit(result_size: str | None) -> int:
    """A shared value is first collected, so it gets half of what the driver takes from one job."""
    found = re.fullmatch(r"(\d+)([kmgtp]?)b?", (result_size or "1g").strip().lower())
    size: int = int(found[1]) * 1024 ** " kmgtp".index(found[2] or " ") if found else 2**30
    return min(size // 2, Engine.largest_share) if size else Engine.largest_share


@cache
def _spare_the_collector() -> None:
    """A worker collects garbage after each task. Frozen, the modules are not walked every time."""
    gc.freeze()


@contextmanager
def user_errors() -> Iterator[Any]:
    """An InputError raised in a task reaches the driver as text inside Spark's own error."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        if found := re.search(rf"{re.escape(InputError.__module__)}\.InputError: (.*)", str(error)):
            raise InputError(found[1]) from None
        if found := re.search(r"\[FAILED_READ_FILE\.\w+\].* reading file (\S+)\. ", str(error)):
            raise InputError(f"Spark can't read {found[1]}. It is damaged, or has gone.") from error
        raise
