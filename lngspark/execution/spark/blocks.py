"""The blocks into which Spark splits a file. A row's number depends on all the blocks before it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame

from lngspark.execution.engine import Shards
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.names import key_in
from lngspark.reading.rows import Row
from lngspark.reading.source import Source
from lngspark.reading.sources import TableRows

ROWS_AT_ONCE = 512


class Block(NamedTuple):
    key: str
    """Its file's."""
    start: int


class Blocks(NamedTuple):
    engine: ClassicEngine
    rows: Shards[Any]

    def each[T](self, function: Callable[[Block, Iterator[Any]], Iterable[T]]) -> Shards[T]:
        """`function` gets a block, and the cells of each of its rows."""

        def task(_: int, rows: Iterator[Any]) -> Iterator[T]:
            for (uri, start), own in groupby(rows, itemgetter(0, 1)):
                yield from function(Block(key_in(uri), start), (row[2:] for row in own))

        return self.rows.map_partitions(task)


def in_blocks(frame: DataFrame, cells: list[Column], engine: ClassicEngine) -> Blocks:
    rows = frame.select("_metadata.file_path", "_metadata.file_block_start", *cells).rdd
    return Blocks(engine, engine.wrap(rows))


def numbered(
    blocks: Blocks,
    rows_of: Callable[[Block, Iterator[Any]], Iterator[Row]],
    file_of: Callable[[str], Source],
) -> TableRows:
    """`rows_of` numbers each block's rows from 1. They come back with their numbers in the file."""

    def read(block: Block, cells: Iterator[Any]) -> Iterator[tuple[Block, tuple[Row, ...]]]:
        return ((block, own) for own in batched(rows_of(block, cells), ROWS_AT_ONCE, strict=False))

    kept, sizes, so_far, before = blocks.each(read).keep(), Counter[Block](), Counter[str](), {}
    for block, count in kept.map(lambda part: (part[0], len(part[1]))).collect("Reading"):
        sizes[block] += count
    for block, count in sorted(sizes.items()):
        before[block] = so_far[block.key]
        so_far[block.key] += count
    shared = blocks.engine.share(before)

    def renumber(part: tuple[Block, tuple[Row, ...]]) -> tuple[Source, list[Row]]:
        (block, rows), more = part, shared.value[part[0]]
        return file_of(block.key), [row._replace(number=row.number + more) for row in rows]

    return kept.map(renumber)
