"""The engine in this process."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lngspark.execution.engine import Engine, Held, Progress, Shards, Shared, one_thread, silent


class LocalEngine(Engine):
    """Runs in this process. The kernels release the GIL, so threads use every core."""

    name = "in-process"

    def __init__(self, progress: Progress = silent) -> None:
        self.progress = progress
        self._slots = os.process_cpu_count() or 1

    @property
    def slots(self) -> int:
        return self._slots

    def spread[T](self, items: Sequence[T]) -> Shards[T]:
        return _LocalShards(self, len(items), lambda number: [items[number]], [])

    def share[T](self, value: T) -> Shared[T]:
        return Held(value)

    def share_budget(self, megabytes: float | None) -> int:
        """Threads share memory, so blocks would save none."""
        return super().share_budget(megabytes) if megabytes else sys.maxsize


class _LocalShards[T](Shards[T]):
    def __init__(
        self,
        engine: LocalEngine,
        partitions: int,
        compute: Callable[[int], Iterable[T]],
        shuffles: list[Callable[[], None]],
    ) -> None:
        self.partitions = partitions
        self._engine, self._compute, self._shuffles = engine, compute, shuffles
        self._kept: dict[int, list[T]] = {}

    def map_partitions[U](self, function: Callable[[int, Iterator[T]], Iterable[U]]) -> Shards[U]:
        def compute(number: int) -> Iterable[U]:
            return function(number, iter(self._compute(number)))

        return _LocalShards(self._engine, self.partitions, compute, self._shuffles)

    def shuffle(self, partitions: int) -> Shards[Any]:
        buckets: list[list[Any]] = []

        def fill() -> None:
            if not buckets:
                moved: list[Any] = self._run(silent, "")
                buckets.extend([] for _ in range(partitions))
                for number, item in moved:
                    buckets[number].append(item)

        return _LocalShards(self._engine, partitions, buckets.__getitem__, [fill])

    def union(self, other: Shards[T]) -> Shards[T]:
        assert isinstance(other, _LocalShards)

        def compute(number: int) -> Iterable[T]:
            later = number - self.partitions
            return self._compute(number) if later < 0 else other._compute(later)

        shuffles = self._shuffles + other._shuffles
        return _LocalShards(self._engine, self.partitions + other.partitions, compute, shuffles)

    def keep(self) -> Shards[T]:
        sources = dict.fromkeys(range(self.partitions), self._compute)

        def compute(number: int) -> list[T]:
            if source := sources.get(number):
                kept._kept[number] = list(source(number))
                # Once all is here, what it was made from can be freed.
                sources.pop(number, None)
                if not sources:
                    kept._shuffles.clear()
            return kept._kept[number]

        kept = _LocalShards(self._engine, self.partitions, compute, list(self._shuffles))
        return kept

    def release(self) -> None:
        self._kept.clear()

    def collect(self, stage: str) -> list[T]:
        return self._run(self._engine.progress, stage)

    def stream(self) -> Iterator[T]:
        return iter(self._run(silent, ""))

    def _run(self, progress: Progress, stage: str) -> list[T]:
        progress(stage, 0, self.partitions)
        for fill in self._shuffles:
            fill()
        abandoned = threading.Event()

        def task(number: int) -> list[T]:
            items = []
            for item in self._compute(number):
                if abandoned.is_set():
                    break
                items.append(item)
            return items

        items: list[T] = []
        with one_thread(), ThreadPoolExecutor(self._engine.slots) as pool:
            try:
                for done, part in enumerate(pool.map(task, range(self.partitions)), 1):
                    items += part
                    progress(stage, done, self.partitions)
            finally:
                abandoned.set()
        return items
