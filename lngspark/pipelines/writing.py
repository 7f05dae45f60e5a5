"""The Parquet folders of an output. Each must hold as many rows as the tasks made for it."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from lngspark.execution.engine import PARTITION_BYTES, Shards
from lngspark.pipelines.job import Audited
from lngspark.reading.places import Place
from lngspark.reading.statistics import InputStatistics
from lngspark.storage.parts import PartWriter, count_rows, seal

type SparkWriter = Callable[[Shards[pa.Table], pa.Schema, Place, int], None]
"""Appends tables to a folder, with at most so many rows in a file."""


class _Totals(NamedTuple):
    statistics: InputStatistics
    rows: Counter[str]
    sizes: Counter[str]

    @classmethod
    def of(cls, batch: Audited) -> _Totals:
        tables, statistics = batch
        rows = Counter({name: len(table) for name, table in tables.items()})
        return cls(statistics, rows, Counter({k: table.nbytes for k, table in tables.items()}))

    @classmethod
    def total(cls, parts: list[_Totals]) -> _Totals:
        statistics, rows, sizes = zip(*parts, cls.of(({}, InputStatistics())), strict=True)
        return cls(InputStatistics.total(statistics), sum(rows, Counter()), sum(sizes, Counter()))


class OutputTables:
    def __init__(self, folder: Place) -> None:
        self.schemas: dict[str, pa.Schema] = {}
        self._folder, self._rows = folder, Counter[str]()
        self._sealed: set[str] = set()
        self._prefix, self._writes = uuid.uuid4().hex[:8], 0

    def declare(self, schemas: Mapping[str, pa.Schema]) -> None:
        self.schemas |= schemas
        self._sealed -= schemas.keys()
        for name in schemas:
            (self._folder / name).mkdir(exist_ok=True)

    def write(
        self,
        batches: Shards[Audited],
        schemas: Mapping[str, pa.Schema],
        stage: str,
        spark: SparkWriter | None,
    ) -> InputStatistics:
        """Into the folders that `schemas` names. Adds up the statistics that come with them."""
        self.declare(schemas)
        if spark:
            kept = batches.keep()
            parts = kept.map_partitions(lambda _, part: [_Totals.total([*map(_Totals.of, part)])])
            totals = parts.reduce(_Totals.total, stage)
            for name in filter(totals.rows.get, schemas):
                rows_a_file = 1 + totals.rows[name] * PARTITION_BYTES // totals.sizes[name]
                tables = kept.map(itemgetter(0)).map(itemgetter(name))
                spark(tables, schemas[name], self._folder / name, rows_a_file)
            kept.release()
        else:
            totals = self._write_here(batches, list(schemas)).reduce(_Totals.total, stage)
        self._rows.update({name: totals.rows[name] for name in schemas})
        return totals.statistics

    def sealed(self, name: str) -> Place:
        """One of the folders, ready to be read even if it got no rows."""
        folder = self._folder / name
        if name not in self._sealed:
            seal(folder, self.schemas[name], f"{self._prefix}-empty")
            if (found := count_rows(folder)) != self._rows[name]:
                raise RuntimeError(
                    f"{name}/ got {found:,} rows, but the tasks made {self._rows[name]:,}. On a "
                    "cluster, the output must be where the driver and all executors can reach it."
                )
            self._sealed.add(name)
        return folder

    def _write_here(self, batches: Shards[Audited], names: list[str]) -> Shards[_Totals]:
        folder, prefix = self._folder, f"{self._prefix}-{self._writes:02d}"
        assert isinstance(folder, Path)
        self._writes += 1

        def task(partition: int, part: Iterator[Audited]) -> list[_Totals]:
            totals = _Totals.total([])
            with ExitStack() as stack:
                name = f"{prefix}-{partition:05d}"
                writers = {k: stack.enter_context(PartWriter(folder / k, name)) for k in names}
                for batch in part:
                    for key, writer in writers.items():
                        writer.write(batch[0][key])
                    totals = _Totals.total([totals, _Totals.of(batch)])
            return [totals]

        return batches.map_partitions(task)
