"""Parquet folders, written by tasks: one file per partition, whole or absent."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from lngspark.errors import InputError
from lngspark.reading.rows import open_parquet

_ROW_GROUP_BYTES = 16 * 2**20


class PartWriter:
    """A retried task writes the same file again, so a failure never doubles or loses rows."""

    def __init__(self, folder: Path, name: str, schema: pa.Schema | None = None) -> None:
        """With a `schema`, the file is written even if it gets no rows."""
        if not folder.is_dir():
            raise InputError(
                f"A task can't see {folder}. On a cluster, the output must be on a file system "
                "that the driver and the executors share."
            )
        self.rows = 0
        self._path = folder / f"part-{name}.parquet"
        self._partial = folder / f".{uuid.uuid4().hex}"
        self._waiting = [] if schema is None else [schema.empty_table()]
        self._waiting_bytes = 0
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> Self:
        return self

    def write(self, table: pa.Table) -> None:
        if len(table):
            self.rows += len(table)
            self._waiting.append(table)
            self._waiting_bytes += table.nbytes
            if self._waiting_bytes >= _ROW_GROUP_BYTES:
                self._flush()

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if error is None:
            self._flush()
        if self._writer is not None:
            self._writer.close()
            if error is None:
                self._partial.replace(self._path)

    def _flush(self) -> None:
        if self._waiting:
            table = pa.concat_tables(self._waiting)
            self._writer = self._writer or pq.ParquetWriter(
                self._partial, table.schema, write_page_checksum=True
            )
            self._writer.write_table(table)
            self._waiting, self._waiting_bytes = [], 0


def seal(folder: Path, schema: pa.Schema) -> None:
    """Drop failed attempts, and give a folder that got no rows a file with its columns."""
    for partial in folder.glob(".*"):
        partial.unlink()
    if not any(folder.iterdir()):
        with PartWriter(folder, "empty", schema):
            pass


def read_batches(folder: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """The rows of a Parquet folder, a bounded number at a time."""
    paths = sorted(folder.glob("part-*.parquet"))
    try:
        if not paths:
            raise FileNotFoundError
        for path in paths:
            with path.open("rb") as stream:
                file = open_parquet(stream)
                yield file.schema_arrow.empty_table().select(columns or file.schema_arrow.names)
                for batch in file.iter_batches(columns=columns, use_threads=False):
                    yield pa.Table.from_batches([batch])
    except pa.ArrowException, OSError:
        raise InputError(f"{folder} is missing or damaged.") from None


def read_rows(folder: Path) -> pa.Table:
    return pa.concat_tables(read_batches(folder))


def in_order(results: pa.Table, names: list[str]) -> pa.Table:
    """By these columns: the highest score first, and the lowest of any other."""
    return results.sort_by(
        [(name, "descending" if name == "score" else "ascending") for name in names]
    )


def best_first(results: pa.Table) -> pa.Table:
    return in_order(
        results, [name for name in ("q_value", "score") if name in results.column_names]
    )
