"""Large files of CSV and JSON Lines. Spark brings their lines in blocks, and each task makes rows
of those as the process would.

A quoted cell can hold line breaks, so a block of CSV may start inside one. A first pass finds where
each block's last row starts, both if it does and if it doesn't. The driver then follows the file
from its top, and hands each unfinished row on to the next block.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from lngspark.execution.spark.blocks import Block, in_blocks, numbered
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.names import spark_name
from lngspark.reading.lines import Delimited, LineTable
from lngspark.reading.rows import Row
from lngspark.reading.source import Source
from lngspark.reading.sources import TableRows

type _Files = dict[str, tuple[Source, LineTable]]


class _Survey(NamedTuple):
    block: Block
    lines: int
    tails: list[list[str] | None]
    """The lines of its unfinished row, if it starts outside a cell and if inside. None if no row
    starts in it."""


class _Share(NamedTuple):
    """What a task reads: the lines handed to it, then its block's from `start` to before `stop`."""

    handed: list[str]
    start: int = 0
    stop: int | None = None
    above: int = 0


def splits_by_lines(table: LineTable) -> bool:
    """Spark looks for the bytes that end a line in ASCII."""
    wrapped = isinstance(table, Delimited) and table.unfinished(table.header, False)
    return b"\r\n".decode(table.encoding, "replace") == "\r\n" and not wrapped


def read_lines(
    files: _Files, engine: ClassicEngine, session: SparkSession
) -> tuple[TableRows | None, set[str]]:
    """The rows, and the names of their files. One with a row longer than a block is left out."""
    frame = session.read.text([spark_name(file) for file, _ in files.values()])
    blocks, shared = in_blocks(frame, [F.col("value").cast("binary")], engine), engine.share(files)

    def lines_of(block: Block, cells: Iterator[Any]) -> Iterator[str]:
        encoding = shared.value[block.key][1].encoding.removesuffix("-sig")
        return (line.decode(encoding, "surrogateescape") + "\n" for (line,) in cells)

    def survey(block: Block, cells: Iterator[Any]) -> Iterator[_Survey]:
        if isinstance(table := shared.value[block.key][1], Delimited):
            yield _survey(block, list(lines_of(block, cells)), table)

    surveys = defaultdict(list)
    if any(isinstance(table, Delimited) for _, table in files.values()):
        for own in sorted(blocks.each(survey).collect("Reading")):
            surveys[own.block.key].append(own)
    shares = {key: _shares(surveys[key], table.above) for key, (_, table) in files.items()}
    plan = engine.share(shares)

    def rows_of(block: Block, cells: Iterator[Any]) -> Iterator[Row]:
        if (own := plan.value[block.key]) is not None:
            handed, start, stop, above = own.get(block.start, _Share([]))
            lines = chain(handed, islice(lines_of(block, cells), start, stop))
            yield from shared.value[block.key][1].rows(lines, above)

    names = {files[key][0].name for key, own in shares.items() if own is not None}
    return numbered(blocks, rows_of, lambda key: shared.value[key][0]) if names else None, names


def _survey(block: Block, lines: list[str], table: Delimited) -> _Survey:
    own = lines if block.start else lines[table.above :]
    counts = (table.unfinished(own, in_a_cell) for in_a_cell in (False, True))
    tails = [own[len(own) - count :] if count < len(own) else None for count in counts]
    return _Survey(block, len(lines), tails)


def _shares(surveys: list[_Survey], header_lines: int) -> dict[int, _Share] | None:
    """By where each of a file's blocks starts."""
    shares, above = {}, 0
    handed: list[str] = []
    for number, (block, lines, tails) in enumerate(surveys, 1):
        tail = [] if number == len(surveys) else tails[bool(handed)]
        if tail is None:
            return None
        start = 0 if block.start else header_lines
        shares[block.start] = _Share(handed, start, lines - len(tail), above + start - len(handed))
        handed, above = tail, above + lines
    return shares
