"""Sharing more than the driver should hold at once.

It goes through the driver in *pieces*, each a shared value of its own. A *block* is as many pieces
as a task may hold.
"""

from collections.abc import Callable, Iterable, Iterator

from lngspark.execution.engine import Engine, Shards, Shared

_PIECE_BYTES = 192 * 2**20
_BYTES_AT_ONCE, _BYTES_A_TURN = 100 * 2**20, 32 * 2**20

type Block[T] = list[Shared[T]]


def piece_bytes(engine: Engine, budget: int) -> int:
    return min(_PIECE_BYTES, engine.largest_share, budget)


def in_blocks[T, U](
    items: Iterable[T],
    size_of: Callable[[T], int],
    join: Callable[[list[T]], U],
    engine: Engine,
    budget: int,
) -> list[Block[U]]:
    """`join` makes a piece of some items. A block has up to `budget` bytes, by `size_of`."""

    def shared(own: list[T]) -> tuple[Shared[U], int]:
        piece = engine.share(join(own))
        piece.unpersist()  # The driver needs no copy, and tasks will fetch it when they do.
        return piece, sum(map(size_of, own))

    pieces = map(shared, filled(items, size_of, piece_bytes(engine, budget)))
    return [[piece for piece, _ in own] for own in filled(pieces, lambda own: own[1], budget)]


def to_the_driver[T](items: Shards[T], size: int, engine: Engine, stage: str) -> Iterator[T]:
    """Items of about `size` bytes in all. Spark's heap holds a task's result several times over, so
    many are first dealt into small partitions, which are then fetched in turn."""
    if size <= min(_BYTES_AT_ONCE, engine.largest_share):
        return iter(items.collect(stage))
    count = -(-size // _BYTES_A_TURN)
    partitions = items.partitions

    def deal(number: int, own: Iterator[T]) -> Iterator[tuple[int, T]]:
        first = number * count // partitions
        return ((place % count, item) for place, item in enumerate(own, first))

    return items.map_partitions(deal).shuffle(count).stream()


def free[T](block: Block[T]) -> None:
    for piece in block:
        piece.unpersist()


def filled[T](items: Iterable[T], size_of: Callable[[T], int], room: int) -> Iterator[list[T]]:
    """Runs of items that fit in `room`, or single ones that don't."""
    waiting: list[T] = []
    left = room
    for item in items:
        if waiting and size_of(item) > left:
            yield waiting
            waiting, left = [], room
        waiting.append(item)
        left -= size_of(item)
    if waiting:
        yield waiting
