"""The few operations that every job is written in.

`local` and `spark` carry them out. An item is always a batch (a table of
documents, a block of profiles), never a row or a pair, so moving items costs little on any engine.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Protocol

from threadpoolctl import ThreadpoolController

PARTITION_BYTES = 64 * 2**20
_USUAL_SHARE_MB = 1500
_REDUCE_FAN_IN = 32

Progress = Callable[[str, int, int], None]
"""Told a stage's name, its finished tasks, and all its tasks."""


def silent(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def one_thread() -> AbstractContextManager[Any]:
    """BLAS on one thread. An engine already has a task on every core, and the last bits of a
    solved system depend on the number of threads."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> ThreadpoolController:
    # The controller knows only the libraries loaded before it. This loads both copies of BLAS.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


class Shared[T](Protocol):
    """A value sent once to each worker: Spark's broadcast."""

    @property
    def value(self) -> T: ...

    def unpersist(self) -> None: ...


@dataclass(frozen=True)
class Held[T]:
    """A shared value that needs no sending, or that travels with the function using it."""

    value: T

    def unpersist(self) -> None:
        """Nothing was copied, so there is nothing to free."""


class Shards[T](ABC):
    """A lazy, partitioned collection."""

    partitions: int

    @abstractmethod
    def map_partitions[U](self, function: Callable[[int, Iterator[T]], Iterable[U]]) -> Shards[U]:
        """`function` gets a partition's number and its items."""

    @abstractmethod
    def shuffle(self, partitions: int) -> Shards[Any]:
        """From pairs of a partition's number and an item, each item in that partition."""

    @abstractmethod
    def union(self, other: Shards[T]) -> Shards[T]: ...

    @abstractmethod
    def keep(self) -> Shards[T]:
        """Compute these items once, however often they are used."""

    @abstractmethod
    def release(self) -> None:
        """Free what `keep` holds, once it is no longer needed."""

    @abstractmethod
    def collect(self, stage: str) -> list[T]: ...

    @abstractmethod
    def stream(self) -> Iterator[T]:
        """Like `collect`, holding at most one partition at a time."""

    def finish(self, stage: str) -> Shards[T]:
        """`keep` these items and compute them now, so that what they are made from can be freed."""
        kept = self.keep()
        kept.map(lambda _: None).collect(stage)
        return kept

    def flat_map[U](self, function: Callable[[T], Iterable[U]]) -> Shards[U]:
        return self.map_partitions(lambda _, items: (new for old in items for new in function(old)))

    def map[U](self, function: Callable[[T], U]) -> Shards[U]:
        return self.map_partitions(lambda _, items: map(function, items))

    def reduce(self, combine: Callable[[list[T]], T], stage: str) -> T:
        """`combine` must not care how items are grouped or ordered. There must be an item."""

        def fold(number: int, items: Iterator[T], groups: int) -> Iterator[tuple[int, T]]:
            waiting: list[T] = []
            for item in items:
                waiting.append(item)
                if len(waiting) == _REDUCE_FAN_IN:
                    waiting = [combine(waiting)]
            if waiting:
                yield number % groups, combine(waiting)

        groups = -(-self.partitions // _REDUCE_FAN_IN)
        partials = self.map_partitions(partial(fold, groups=groups))
        if groups > 1:
            regrouped: Shards[T] = partials.shuffle(groups)
            return regrouped.reduce(combine, stage)
        return combine([item for _, item in partials.collect(stage)])


class Engine(ABC):
    name: str
    largest_share = 2**31
    """The most bytes that one shared value may have."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many tasks run at once."""

    @abstractmethod
    def spread[T](self, items: Sequence[T]) -> Shards[T]:
        """One partition per item."""

    @abstractmethod
    def share[T](self, value: T) -> Shared[T]: ...

    def share_budget(self, megabytes: float | None) -> int:
        """The most bytes of shared values that a task may hold."""
        return int((megabytes or _USUAL_SHARE_MB) * 2**20)

    def partitions_for(self, size: int, asked: int | None = None) -> int:
        """Enough partitions for `size` bytes, in whole waves of tasks."""
        return asked or self.slots * max(1, -(-size // (PARTITION_BYTES * self.slots)))

    def run_each[T, U](
        self, function: Callable[[Any, T], U], common: Any, items: Sequence[T], stage: str
    ) -> list[U]:
        """`function(common, item)` for each item, in parallel and in order."""
        shared = self.share(common)
        size = max(1, -(-len(items) // (4 * self.slots)))
        chunks = self.spread([items[start : start + size] for start in range(0, len(items), size)])
        results = chunks.flat_map(lambda chunk: [function(shared.value, item) for item in chunk])
        try:
            return results.collect(stage)
        finally:
            shared.unpersist()
